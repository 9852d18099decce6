import re

import pytest
from helpers.operation_table import Table
from isa.c_api.cases import PRELUDE, moves, registers, vector

from ascendsim.isa.declare import operations

TABLE = Table([*vector.CASES, *moves.CASES, *registers.CASES], prelude=PRELUDE)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_operation(language, chip, case):
    TABLE.check(language, chip, case)


def test_every_declared_operation_has_a_case():
    called = {name.removesuffix("_sync") for case in TABLE.cases for name in re.findall(r"asc_\w+", case.cpp)}
    assert {operation.name.removesuffix("_sync") for operation in operations("c_api")} - called == set()
