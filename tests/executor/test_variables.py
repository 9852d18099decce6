import shutil
from pathlib import Path

import pytest
from helpers.kernels import DAV_3510
from helpers.programs import Program

PROGRAMS = Path(__file__).with_name("programs")
SCALAR = Program(PROGRAMS / "variables.asc")
THREADS = Program(PROGRAMS / "thread_variables.asc", options=["--soc", DAV_3510, "--cflags=--enable-simt"])


@pytest.mark.parametrize("case", ["clean", "larger_limit", *SCALAR.bugs])
def test_the_scalar_unit(case):
    outcome = SCALAR.check(case)
    assert "RESULT" in outcome.out, "the kernel should go on"
    assert ("index 8 is outside an array" in outcome.err) == (case in ("local_array", "member_array"))


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
@pytest.mark.parametrize("case", ["clean", "member_array", "through_pointer", "unset_variable", "unset_member"])
def test_with_clang(case):
    SCALAR.check(case, env={"ASCENDSIM_CXX": "clang++"})


@pytest.mark.parametrize("case", ["clean", "structures", *THREADS.bugs])
def test_threads(case):
    outcome = THREADS.check(case)
    assert case != "write_past" or "RESULT RIGHT" in outcome.out
