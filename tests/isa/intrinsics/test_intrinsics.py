from pathlib import Path

import pytest
from helpers.programs import Program

POINTERS = Program(Path(__file__).with_name("pointers.asc"))
BARRIERS = Program(Path(__file__).with_name("barriers.asc"), options=["--cflags=--npu-arch=dav-3510"])


@pytest.mark.parametrize("case", ["clean", *POINTERS.bugs])
def test_intrinsics_on_pointers(case):
    POINTERS.check(case)


@pytest.mark.parametrize("case", ["clean", *BARRIERS.bugs])
def test_mem_bar_needs_no_header_of_the_c_api(case):
    BARRIERS.check(case)
