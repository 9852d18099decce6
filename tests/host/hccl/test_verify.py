"""`hccl.verify`, on the built-in calls, on wrong ones, and on the Python examples."""

import runpy
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from helpers.hosts import ok
from helpers.ranks import A5

from ascendsim import acl, hccl
from ascendsim.hccl import Communicator

EXAMPLES = Path(__file__).parents[3] / "examples"
QUICK = {"ranks": [3], "counts": [20], "repeats": 2}


@pytest.mark.parametrize("name", ["all_reduce", "reduce_scatter", "all_gather", "all_to_all"])
def test_the_built_in_calls_pass(name):
    types, ops = [np.int8, np.float16, np.int64], ["sum", "prod", "min"]
    calls = hccl.verify(getattr(Communicator, name), name, ranks=[1, 4], counts=[5], dtypes=types, ops=ops, repeats=1)
    assert calls == (18 if "reduce" in name else 6)


def test_sums_stay_exact_in_the_narrowest_float():
    assert hccl.verify(Communicator.all_reduce, "all_reduce", ranks=[8], counts=[999], dtypes=[ml_dtypes.bfloat16])


def drops_a_slice(comm, send, recv, count, dtype, stream):
    scratch = comm.staging().address
    comm.all_gather(send, scratch if comm.rank == 2 else recv, count, dtype, stream)
    for index in (0, 2) if comm.rank == 2 else ():
        ok(acl.rt.memcpy_async(recv + index * 4 * count, 4 * count, scratch + index * 4 * count, 4 * count, 3, stream))


def takes_the_first_slice(comm, send, recv, count, dtype, op, stream):
    comm.all_reduce(send, recv, count, dtype, op, stream)


def stages_only_once(comm, send, recv, count, dtype, op, stream):
    if comm.find_context("input") is None:
        ok(acl.rt.memcpy(comm.create_context("input", 4 * count).address, 4 * count, send, 4 * count, 3))
    comm.all_reduce(comm.find_context("input"), recv, count, dtype, op, stream)


def overruns(comm, send, recv, count, dtype, op, stream):
    comm.all_reduce(send, recv, count + 1, dtype, op, stream)


def races(comm, send, recv, count, dtype, op, stream):
    comm.all_reduce(send, recv, count, dtype, op, stream)
    ok(acl.rt.memcpy(comm.staging().address, 4, recv, 4, 3))


def raises(comm, send, recv, count, dtype, op, stream):
    comm.all_reduce(send, recv, count // comm.rank, dtype, op, stream)


@pytest.mark.parametrize(
    ("collective", "definition", "ranks", "said"),
    [
        (
            drops_a_slice,
            "all_gather",
            [2],
            "rank 2: the slice from rank 1 is wrong in 20 of 20 .* held before the call",
        ),
        (takes_the_first_slice, "reduce_scatter", [1, 2], "rank 1: its slice is wrong .* what rank 0 should get"),
        (stages_only_once, "all_reduce", [0, 1, 2], "call 2 of 2, rank 0: .* the result of the call before"),
        (overruns, "all_reduce", [0, 1, 2], "bytes after the end of its output"),
        (races, "all_reduce", [], r"values are right, but\s+error\[race\].*test_verify.py"),
        (raises, "all_reduce", [], "rank 0 failed: ZeroDivisionError"),
    ],
)
def test_a_wrong_collective_is_explained(collective, definition, ranks, said):
    with pytest.raises(hccl.VerificationError, match=said) as failure:
        hccl.verify(collective, definition, **QUICK)
    assert failure.value.ranks == ranks


@pytest.mark.parametrize("wrong", [{"definition": "gather"}, {"ranks": []}, {"ops": ["mean"]}, {"symbol": "f"}])
def test_bad_arguments(wrong):
    with pytest.raises(ValueError):
        hccl.verify(Communicator.all_reduce, **{"definition": "all_reduce"} | wrong)


@pytest.mark.parametrize(
    "cases",
    [
        {"ranks": [2], "counts": [67], "dtypes": ["i1", "i4", "f2", "f4"], "ops": ["sum", "max", "min"], "repeats": 1},
        {"ranks": [1, 3], "counts": [1, 1031], "repeats": 2, "soc": A5},
        {"ranks": [2], "counts": [300_001], "repeats": 1, "buffer_megabytes": 1},
    ],
)
def test_the_python_reduce_scatter(cases):
    assert hccl.verify(runpy.run_path(EXAMPLES / "reduce_scatter.py")["reduce_scatter"], "reduce_scatter", **cases)


def test_the_python_all_gather_on_the_ai_cpu():
    all_gather = runpy.run_path(str(EXAMPLES / "aicpu_all_gather.py"))["all_gather"]
    assert hccl.verify(all_gather, "all_gather", ranks=[2], counts=[600_001], repeats=2, buffer_megabytes=1)
