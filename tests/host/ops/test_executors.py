"""Kinds of executor, their reuse, and each misuse beside its clean twin."""

from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
from helpers.hosts import COUNT, add_to, found, kinds, line, ok, pattern

import ascendsim
from ascendsim import acl, aclnn, aicpu
from ascendsim.remote.calling import checked_call

both = pytest.mark.parametrize("bug", [False, True])


@pytest.fixture
def machine():
    with ascendsim.Machine(devices=1) as machine:
        yield machine


@contextmanager
def refused(code, reason=None):
    with pytest.raises(aclnn.AclnnError, match=reason) as caught:
        yield
    assert caught.value.code == code


def shifting(tiling=lambda x, y, amount: aclnn.Tiling(data={"amount": amount})):
    names = {"inputs": "x", "attributes": "amount", "outputs": "y", "dtypes": [np.float32]}
    return aclnn.Operator("Shift", add_to, infer_shape=lambda x, amount: x.shape, tiling=tiling, **names)


def with_workspace(machine, salt=0):
    """out = x * x, where the cast of x lies in the workspace."""
    x, out = machine.array(pattern(salt, dtype=np.float16)), machine.empty(COUNT)
    return aclnn.plan("Mul", x, machine.array(pattern()), out), out


def test_equal_calls_hit_the_cache(machine):
    x, y, out = machine.array(pattern(1)), machine.array(pattern(2)), machine.empty(COUNT)
    first = aclnn.plan("Muls", x, 2.0, out)
    assert (first.kind, first.magic, first.steps, first.workspace_size) == ("composite", 0x1F2E3D4C5B6A, ("Mul",), 0)
    first.run()
    again = aclnn.plan("Muls", y, 2.0, out)
    assert (again.kind, again.magic) == ("cache wrapper", 0xAFBECDDCEBFA)
    with refused(561000, "wrapper of the cache"):
        again.set_repeatable()
    again.run()
    assert np.array_equal(out.numpy(), 2 * pattern(2))
    assert aclnn.plan("Muls", x, 3.0, out).kind == "composite"


def test_individual_executor_with_strided_tensors(machine):
    tilings = []
    shift = shifting(lambda x, y, amount: tilings.append(x.shape) or aclnn.Tiling(data={"amount": amount}))
    x, y = (aclnn.Tensor(None, (8, 8), np.float32, strides=(1, 8)) for _ in range(2))
    executor = aclnn.plan(shift, x, 5.0, y)
    assert (executor.magic, executor.steps) == (0x19A312F588, ("Contiguous", "Shift", "ViewCopy"))
    executor.set_repeatable()
    workspace, results = machine.empty(executor.workspace_size, np.uint8), [machine.empty(COUNT) for _ in range(2)]
    for salt, result in enumerate(results):
        executor.set_tensor_addr(0, x, machine.array(pattern(salt)))
        executor.set_tensor_addr(1, y, result)
        executor.run(workspace)
    assert np.array_equal([result.numpy() for result in results], [pattern(0) + 5, pattern(1) + 5])
    assert (aclnn.plan(shift, x, 5.0, y).kind, tilings) == ("individual", [(8, 8)])
    with refused(161002, "out of range"):
        executor.set_output_tensor_addr(1, y, results[0])
    with refused(561103):
        executor.set_input_tensor_addr(0, None, results[0])
    executor.destroy()
    assert not machine.findings


def test_ai_cpu_operator_with_lists_an_optional_input_and_a_workspace(machine):
    @aicpu.kernel
    def accumulate(xs, bias, total, workspace):
        total[:] = total[:] + sum(x[:] for x in xs) + len(workspace) + (bias is None)
        aicpu.data_store_barrier()

    operator = aclnn.Operator(
        "Accumulate",
        accumulate,
        inputs="xs[] bias? total",
        outputs="total",
        infer_shape=lambda xs, bias, total: total.shape,
        tiling=lambda *tensors: aclnn.Tiling(workspace=100),
    )
    xs = aclnn.TensorList(aclnn.Tensor(machine.array(pattern(salt))) for salt in range(2))
    total, moved = aclnn.Tensor(machine.empty(COUNT)), machine.array(pattern(7))
    executor = aclnn.plan(operator, xs, None, total)
    executor.set_dynamic_tensor_addr(0, 1, xs, machine.array(pattern(5)))
    executor.set_input_tensor_addr(3, total, moved)
    for wrong, reason in [((0, 2), "relativeIndex 2"), ((3, 0), "irIndex 3")]:
        with refused(161002, reason):
            executor.set_dynamic_input_tensor_addr(*wrong, xs, moved)
    with refused(161002, "bias was null"):
        executor.set_input_tensor_addr(2, total, moved)
    executor.run(machine.empty(100, np.uint8))
    assert np.array_equal(moved.numpy(), pattern(7) + pattern(0) + pattern(5) + 101)
    assert not machine.findings


def test_custom_operators_refuse_bad_calls(machine):
    x = machine.empty(COUNT)
    with refused(161002, r"shapes \[\[3\]\], not \[\[64\]\]"):
        aclnn.plan(shifting(), x, 1.0, machine.empty(3))
    with refused(161002, "takes .*float32"):
        aclnn.plan(shifting(), x, 1.0, machine.empty(COUNT, np.int32))
    with refused(561002, "ZeroDivisionError"):
        aclnn.plan(shifting(lambda x, y, amount: 1 / 0), x, 1.0, x)
    with refused(561003, "amount"):
        aclnn.plan(shifting(lambda x, y, amount: aclnn.Tiling()), x, 1.0, x)


REFUSALS = {
    "MarkOpCacheInvalid.*CopyToNpuSync": lambda l0, x, other: l0.copy_to_npu_sync(pattern(1)),
    "MarkOpCacheInvalid.*DSA": lambda l0, x, other: l0.add(x, l0.mul(l0.random_uniform(x.shape, 1), 0)),
    "MarkOpCacheInvalid.*its shape": lambda l0, x, other: l0.abandon_cache("its shape") or x,
    "relation list": lambda l0, x, other: l0.relate(x) or x,
    "CopyToNpu .*never": lambda l0, x, other: l0.copy_to_npu(pattern(1)),
    "CopyNpuToNpu .*never": lambda l0, x, other: l0.copy_npu_to_npu(x),
    "neither in the workspace": lambda l0, x, other: l0.device_tensor(other.address, x.shape, x.dtype),
    "huge-page": lambda l0, x, other: x,
    "": lambda l0, x, other: x,
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_refused_executor_stays_single_use(machine, reason, capfd):
    x, other, out = machine.array(pattern(1)), machine.array(pattern(1)), machine.empty(COUNT)
    operator = aclnn.CompositeOperator(
        "Twice",
        lambda l0, x, out: l0.view_copy(l0.add(x, REFUSALS[reason](l0, x, other)), out),
        inputs="x",
        outputs="out",
    )
    if reason == "huge-page":
        checked_call("InitHugeMemThreadLocal", 0, False)
    executor = aclnn.plan(operator, x, out)
    with refused(561000, reason) if reason else nullcontext():
        executor.set_repeatable()
    assert ("cannot be made repeatable" in capfd.readouterr().err) == bool(reason)
    executor.run(machine.empty(executor.workspace_size, np.uint8))
    assert np.array_equal(out.numpy(), 2 * pattern(1))
    with refused(561000, "already run") if reason else nullcontext():
        executor.destroy()


def test_an_executor_is_repeatable_again_after_the_huge_page_pool(machine):
    x, out = machine.array(pattern(1)), machine.empty(COUNT)
    checked_call("InitHugeMemThreadLocal", 0, False)
    in_pool = aclnn.plan("Adds", x, 1.0, 1, out)
    checked_call("ReleaseHugeMem", 0, False)
    in_pool.run(machine.empty(in_pool.workspace_size, np.uint8))
    assert np.array_equal(out.numpy(), pattern(1) + 1)
    checked_call("UnInitHugeMemThreadLocal", 0, False)
    executor = aclnn.plan("Abs", x, out)
    executor.set_repeatable()
    executor.destroy()


@both
def test_view_copy_onto_itself_is_not_repeatable(machine, bug):
    x = machine.empty(COUNT)
    executor = aclnn.plan("Cast", x, np.float32, x if bug else machine.empty(COUNT))
    with refused(561000, "ViewCopy") if bug else nullcontext():
        executor.set_repeatable()
    executor.destroy()


@both
@pytest.mark.parametrize("action", ["run", "destroy"])
def test_doing_it_twice(machine, bug, action):
    executor = aclnn.plan("InplaceRelu", machine.array(pattern()))
    if action == "destroy" or not bug:
        executor.set_repeatable()
    _, first = executor.destroy() if bug and action == "destroy" else executor.run(), line()
    with refused(561000) if bug else nullcontext():
        getattr(executor, action)()
    assert [(kind, first in lines) for kind, lines in found(machine)] == [("api-misuse", True)] * bug


@both
def test_another_phase_one_closes_the_window(machine, bug):
    executors = [aclnn.plan("InplaceRelu", machine.empty(8)) for _ in range(2)]
    executors[not bug].set_repeatable()
    assert [(each.kind, each.severity) for each in machine.findings] == [("api-misuse", "warning")] * bug


@both
def test_leak(bug):
    with ascendsim.Machine(devices=1) as machine:
        executor, planned = aclnn.plan("InplaceRelu", machine.empty(8)), line()
        executor.set_repeatable()
        if not bug:
            executor.destroy()
    assert found(machine) == [("leak", {planned})] * bug


@pytest.mark.parametrize("kind", ["", "api-misuse", "out-of-bounds", "use-after-free"])
def test_short_or_freed_workspace(machine, kind):
    executor, out = with_workspace(machine)
    workspace = machine.empty(executor.workspace_size - (kind in ("api-misuse", "out-of-bounds")), np.uint8)
    if kind == "use-after-free":
        workspace.free()
    with refused(161001, "workspace is null"):
        executor.run()
    with refused(161002, "workspace") if kind else nullcontext():
        executor.run(workspace.address if kind == "out-of-bounds" else workspace)
    assert kinds(machine) == [kind] * bool(kind)
    assert kind or np.array_equal(out.numpy(), pattern() ** 2)


@both
def test_workspace_freed_before_the_queued_call_runs(machine, bug):
    executor, _ = with_workspace(machine)
    executor.run(workspace := machine.empty(executor.workspace_size, np.uint8))
    if not bug:
        machine.synchronize()
    workspace.free()
    machine.synchronize()
    assert set(kinds(machine)) == ({"use-after-free"} if bug else set())


@both
def test_workspace_handed_to_another_stream(machine, bug):
    first, second, workspace = machine.stream(), machine.stream(), machine.empty(4 * COUNT, np.uint8)
    executors = [with_workspace(machine, salt)[0] for salt in range(2)]
    _, one = executors[0].run(workspace, first), line()
    if not bug:
        second.wait_for(first)
    _, other = executors[1].run(workspace, second), line()
    machine.synchronize()
    assert found(machine) == [("race", {one, other})] * bug


@both
def test_tensor_larger_than_its_allocation(machine, bug):
    x = aclnn.Tensor(machine.empty(COUNT), (COUNT - 1,), offset=1 + bug)
    with refused(161002, "the tensor selfRef") if bug else nullcontext():
        aclnn.plan("InplaceRelu", x)
    assert kinds(machine) == ["out-of-bounds"] * bug


@pytest.mark.parametrize("kind", ["", "misaligned", "another tensor", "destroyed tensor"])
def test_composite_setters_go_by_the_tensor(machine, kind):
    x, other = (aclnn.Tensor(machine.array(pattern())) for _ in range(2))
    executor, room = aclnn.plan("InplaceRelu", x), machine.array(pattern(3, 2 * COUNT))
    executor.set_input_tensor_addr(
        99, other if kind == "another tensor" else x, room.address + 4 * (kind == "misaligned")
    )
    if kind == "destroyed tensor":
        x.destroy()
    with refused(161002) if kind == "destroyed tensor" else nullcontext():
        executor.run()
    assert kinds(machine) == {"": [], "misaligned": [kind]}.get(kind, ["api-misuse"])
    assert kind or np.array_equal(room.numpy()[:COUNT], np.maximum(pattern(3), 0))


@both
def test_undefined_elements_are_followed(machine, bug):
    x, out = machine.empty((2, 8)), machine.empty(8)
    aclnn.run("Abs", machine.array(pattern(count=8)), aclnn.Tensor(x, (8,)))
    sums = machine.empty(2)
    aclnn.run("ReduceSum", x, [1], False, np.float32, sums)
    aclnn.run("Abs", aclnn.Tensor(sums, (8,), strides=(0,), offset=int(bug)), out)
    out.numpy()
    assert kinds(machine) == ["uninitialized"] * bug


def test_capture_and_replay(machine):
    stream, x, y = machine.stream(), machine.array(pattern()), machine.empty(COUNT)
    ok(acl.mdl.ri_capture_begin(stream, 0))
    aclnn.plan("InplaceMuls", x, 2.0).run(None, stream)
    aclnn.plan(shifting(), x, 1.0, y).run(None, stream)
    model = ok(acl.mdl.ri_capture_end(stream))
    assert np.array_equal(x.numpy(), pattern())
    for _ in range(3):
        ok(acl.mdl.ri_execute_async(model, stream))
    assert np.array_equal(y.numpy(), 8 * pattern() + 1)
    assert not machine.findings
