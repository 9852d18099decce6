"""Every vector operation against NumPy. The tables are one, so that each chip needs only one C++ build."""

import pytest
from helpers.operation_table import Table
from isa.basic.vector.cases import arithmetic, conversions, movement, reductions, selection

TABLE = Table(
    [case for module in (arithmetic, conversions, selection, reductions, movement) for case in module.cases()],
    prelude=arithmetic.PRELUDE + movement.PRELUDE,
)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_operation(language, chip, case):
    TABLE.check(language, chip, case)
