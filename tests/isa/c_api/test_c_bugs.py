from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("bugs.asc"))


@pytest.mark.parametrize("case", ["clean", *PROGRAM.bugs])
def test_mistakes(case):
    PROGRAM.check(case)


@pytest.mark.parametrize("case", ["clean", "dropped"])
def test_invalidating_the_cache_drops_its_stores(case):
    Program(Path(__file__).with_name("invalidating.asc"), options=["--cflags=--npu-arch=dav-3510"]).check(case)
