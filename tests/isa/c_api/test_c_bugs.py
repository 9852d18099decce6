from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("bugs.asc"))


@pytest.mark.parametrize("case", ["clean", *PROGRAM.bugs])
def test_mistakes(case):
    PROGRAM.check(case)
