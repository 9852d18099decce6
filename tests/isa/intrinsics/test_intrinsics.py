from pathlib import Path

import pytest
from helpers.programs import Program

POINTERS = Program(Path(__file__).with_name("pointers.asc"))


@pytest.mark.parametrize("case", ["clean", *POINTERS.bugs])
def test_intrinsics_on_pointers(case):
    POINTERS.check(case)
