from pathlib import Path

import pytest
from helpers.kernels import DAV_3510
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("programs") / "cores.asc", options=["--soc", DAV_3510])


@pytest.mark.parametrize(
    "case", ["software", "ib", "mode_0", "timed_poll", "ticket", "locks", "no_write_back", "narrow_output"]
)
def test_case(case):
    PROGRAM.check(case)


def test_stores_are_lost_only_if_the_kernels_end_does_not_flush():
    PROGRAM.check("dropped_cache", clean=True)
    PROGRAM.check("dropped_cache", "--cflags=--cce-no-dcache-flush")
