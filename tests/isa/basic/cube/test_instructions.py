import pytest
from helpers.operation_table import Table
from isa.basic.cube import cases as cube_cases

TABLE = Table(
    [*cube_cases.copies(), *cube_cases.multiplications(), *cube_cases.loads(), *cube_cases.results()],
    prelude=cube_cases.PRELUDE,
    names=cube_cases.NAMES,
)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_instruction(language, chip, case):
    TABLE.check(language, chip, case)
