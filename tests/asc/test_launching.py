"""What a Python kernel may take and do, and how it fails."""

import runpy
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from helpers.kernels import barrier, expecting, gm, ub
from helpers.programs import ASCENDSIM, finish, start

from ascendsim import acl, asc

N = 32


class Tile(asc.Struct):
    count = asc.Field(asc.uint8, default=N)


class Plan(asc.Struct):
    shift = asc.Field(asc.int64)
    tile = asc.StructField(Tile)


@asc.jit
def copy(x, y, count: int = N):
    tile = ub(x.dtype, 0, N)
    asc.data_copy(tile, gm(x), count)
    barrier()
    asc.data_copy(gm(y), tile, count)


@asc.jit
def follow(y, plan: Plan, scale: float, narrow):
    plan.shift += asc.get_block_idx()  # each core has its own copy
    gm(y).set_value(16 * asc.get_block_idx(), plan.shift + plan.tile.count + scale + narrow)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.float16, ml_dtypes.bfloat16, np.float32, np.int64])
def test_host_arrays_go_in_and_come_back_even_if_strided(dtype):
    x, whole = (np.arange(2 * N) * 3 % 50).astype(dtype), np.zeros(2 * N, dtype)
    with expecting(__file__, "clean"):
        copy[1](x[::-2], whole[::2])
    np.testing.assert_array_equal(whole[::2], x[::-2])
    assert not whole[1::2].any()


@asc.jit
def copy_to_first(y, x):
    copy(x, y)


def test_an_input_that_overlaps_the_output_does_not_undo_the_result():
    whole = np.arange(N + 8, dtype=np.float32)
    copy_to_first[1](whole[:N], whole[8:])
    np.testing.assert_array_equal(whole, np.r_[8 : N + 8, N : N + 8])


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    x, y = torch.arange(N).to(torch.bfloat16), torch.zeros(N, dtype=torch.bfloat16)
    with expecting(__file__, "clean"):
        copy[1](x, y)
    assert torch.equal(x, y)


def test_structs_and_numbers_arrive_by_value_in_their_own_types():
    y, plan = np.zeros(48, np.float64), Plan(shift=100)
    with expecting(__file__, "clean"):
        follow[3](y, plan, 0.1, np.float16(0.1))
    assert y[::16].tolist() == [100 + block + N + float(np.float32(0.1)) + float(np.float16(0.1)) for block in range(3)]
    assert plan.pack() == (100).to_bytes(8, "little") + bytes([N]) + bytes(7)


def test_a_launch_refuses_what_pyasc_refuses():
    x = np.zeros(N, np.float32)
    with expecting(__file__, "clean"):
        with pytest.raises(ValueError, match="at least 1"):
            copy[0](x, x)
        with pytest.raises(TypeError, match="cannot take a str as y"):
            copy[1](x, "y")
        with pytest.raises(TypeError, match="queued launch"):
            copy.queue[1](x, x)
    with pytest.raises(RuntimeError, match="no option fast"):
        asc.jit(fast=True)
    with pytest.raises(RuntimeError, match="only inside a kernel"):
        asc.get_block_idx()
    with pytest.raises(AttributeError, match="teleport is not supported"):
        _ = asc.teleport


@asc.jit
def misbehave(x, case: asc.ConstExpr[str]):
    floats, halves = ub(asc.float32, 0, N), ub(asc.half, 1024, N)
    if case == "two_types":
        asc.add(floats, floats, halves, N)  # ~ two_types: invalid-argument
    elif case == "too_wide":
        asc.abs(floats, floats, 64, 256, asc.UnaryRepeatParams())  # ~ too_wide: invalid-argument
    elif case == "other_chip":
        asc.lock(asc.PipeID.PIPE_V, 0)  # ~ other_chip: invalid-argument
    elif case == "wild":
        gm(asc.GlobalAddress(0x1234_5000, asc.int32)).get_value(0)  # ~ wild: out-of-bounds
    elif case == "no_form":
        asc.add(floats, N)
    elif case == "raises":
        raise KeyError("missing")
    elif case == "traps":
        asc.trap()


@pytest.mark.parametrize("case", ["clean", "two_types", "too_wide", "other_chip", "wild"])
def test_what_the_chip_cannot_do_is_a_finding(case):
    with expecting(__file__, case):
        misbehave[1](np.zeros(N, np.float32), case)


@pytest.mark.parametrize(
    ("case", "cause"),
    [("no_form", r"no form of add takes \(LocalTensor, int\)"), ("raises", "KeyError"), ("traps", "trapped")],
)
def test_a_failing_kernel_names_its_line_and_the_host_lives_on(case, cause):
    x, y = np.arange(N, dtype=np.float32), np.zeros(N, np.float32)
    with expecting(__file__, "clean"):
        with pytest.raises(asc.KernelError, match=rf"test_launching.py:\d+: .*{cause}") as raised:
            misbehave[2](x, case)
        copy[1](x, y)
    assert raised.value.code == 507035
    np.testing.assert_array_equal(y, x)


@asc.jit
def endless(touches_the_machine: bool):
    while touches_the_machine: asc.get_block_idx()  # fmt: skip  # noqa: E701
    while True: pass  # fmt: skip  # noqa: E701


@pytest.mark.parametrize("touches_the_machine", [True, False])
def test_a_timeout_stops_an_endless_kernel_at_its_line(touches_the_machine, capfd, monkeypatch):
    monkeypatch.setattr("ascendsim.host.acl.launches._TIMEOUT_STEP", 1)  # the chip's own step is seconds long
    with expecting(__file__, "clean"):
        assert acl.rt.set_op_execute_time_out_v2(20)[1] == 0
        with pytest.raises(asc.KernelError) as raised:
            endless[1](touches_the_machine)
    line = endless.__wrapped__.__code__.co_firstlineno + (2 if touches_the_machine else 3)
    assert raised.value.code == 507034
    assert f"test_launching.py:{line}: timed out" in capfd.readouterr().err


def test_breakpoint_stops_inside_a_kernel(tmp_path):
    script = tmp_path / "stops.py"
    script.write_text(
        "import asc\n"
        "@asc.jit\n"
        "def kernel(value: int):\n"
        "    tile = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)\n"
        "    asc.duplicate(tile, value, 8)\n"
        "    breakpoint()\n"
        "    print('went on')\n"
        "kernel[1](6)\n"
    )
    outcome = finish(start([*ASCENDSIM, "run", script], stdin=-1), text="p int(tile.numpy().sum())\ncontinue\n")
    assert outcome.status == 0 and "(Pdb) 48" in outcome.out and "went on" in outcome.out, outcome


def test_python_kernels_need_no_compiler(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "from ascendsim import asc\nasc.jit(lambda: asc.printf('%d cores\\n', asc.get_block_num()))[1]()\n"
    )
    outcome = finish(start([sys.executable, script], env={"PATH": tmp_path, "ASCENDSIM_CACHE_DIR": tmp_path / "cache"}))
    assert (outcome.status, outcome.out) == (0, "1 cores\n"), outcome


def test_arrays_of_several_huge_pages_go_there_and_back():
    add = runpy.run_path(str(Path(__file__).parents[2] / "examples/add.py"))["add"]
    x = np.arange(150 * 8192, dtype=np.float32)
    y, z = x[::-1] * 2, np.zeros_like(x)
    with expecting(__file__, "clean"):
        add[8](x, y, z, z.size, 8192)
    assert np.array_equal(z, x + y)
