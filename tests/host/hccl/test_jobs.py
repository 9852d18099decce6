"""Ranks in processes of their own, and compiled programs."""

import importlib.util
import shutil
import sys
from pathlib import Path

import pytest
from helpers.programs import Program, finish, run, start
from helpers.ranks import A5, MPI_VARIABLES, needs_mpi

from ascendsim import hccl
from ascendsim.toolchain.toolkit import ensure_toolkit

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLES = Path(__file__).parents[3] / "examples"
JOB = Program(PROGRAMS / "job.py", options=["-n", 2])
CALLS = Program(PROGRAMS / "calls.asc", options=["--soc", A5])


def in_a_shell(*command):
    """As after `ascendsim env`."""
    outcome = finish(start(command, env=ensure_toolkit().environment() | MPI_VARIABLES))
    assert outcome.status == 0, outcome
    return outcome


def sums(outcome):
    return sorted(line for line in outcome.out.splitlines() if line.startswith("rank"))


@pytest.mark.parametrize("case", ["clean", *JOB.bugs])
def test_a_rank_that_ends_or_is_stuck_is_named(case):
    outcome = JOB.check(case)
    assert case == "clean" or "rank 1: " in outcome.err


@needs_mpi
@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_results_agree_with_mpis_own_collectives():
    outcome = in_a_shell("mpirun", "-n", 3, sys.executable, PROGRAMS / "job.py", "mpi")
    assert outcome.out.count("RESULT RIGHT") == 3, outcome


@pytest.mark.parametrize("case", ["clean", *CALLS.bugs])
def test_the_c_calls(case):
    CALLS.check(case, allow=["uninitialized"] * (case == "no_wait"))


def test_python_kernels_run_from_every_process():
    outcome = run("-n", 2, EXAMPLES / "reduce_scatter.py")
    assert (sums(outcome), outcome.findings) == ([f"rank {rank}: 4053, RESULT RIGHT" for rank in range(2)], []), outcome


def test_the_compiled_all_gather_on_the_ai_cpu():
    folder = EXAMPLES / "aicpu_all_gather"
    Program(folder / "main.asc", folder / "all_gather.aicpu").check(2)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not shutil.which("cmake"):
        pytest.skip("CMake is not installed")
    folder = tmp_path_factory.mktemp("reduce_scatter")
    in_a_shell(EXAMPLES / "reduce_scatter/build.sh", f"--output={folder}", "--vendor=mine", "-DKERNEL_ARCHS=c220")
    return folder


@needs_mpi
@pytest.mark.parametrize(("ranks", "total"), [(2, 4053), (4, 8110), (8, 16236)])
def test_the_packaged_reduce_scatter_under_a_bare_mpirun(built, ranks, total):
    outcome = in_a_shell("mpirun", "-n", ranks, built / "test_mpi", 300)
    assert sums(outcome) == [f"rank {rank}: {total}, RESULT RIGHT" for rank in range(ranks)]


def test_the_packaged_reduce_scatter_on_threads(built):
    assert in_a_shell(built / "test_threads", 3, 1031).out.count("RESULT RIGHT") == 3


def test_the_installed_library_meets_the_definition(built, tmp_path):
    (installer,) = built.glob("*.run")
    in_a_shell(installer, "--install", f"--install-path={tmp_path}")
    assert (tmp_path / "opp/vendors/mine/include/mesh_reduce_scatter.h").exists()
    library = tmp_path / "opp/vendors/mine/lib64/libmesh_reduce_scatter.so"
    cases = {"ranks": [2], "symbol": "MeshReduceScatter", "buffer_megabytes": 1}
    types, ops = ["int8", "int32", "float16", "float32"], ["sum", "max", "min"]
    assert hccl.verify(library, "reduce_scatter", counts=[67], dtypes=types, ops=ops, repeats=1, **cases) == 12
    with pytest.raises(hccl.VerificationError, match=r"count 300001, float32, prod:\s+.* refused the call"):
        hccl.verify(library, "reduce_scatter", counts=[300_001], ops=["sum", "prod"], repeats=2, **cases)
