"""Races between the pipes of one core, each beside its clean twin."""

import numpy as np
import pytest
from helpers.kernels import DAV_3510, barrier, expecting, gm, order, ub

from ascendsim import asc

N, TILES = 64, 3
X = (np.arange(N * TILES, dtype=np.float32) * 3) % 41 - 20


def twins(*bugs):
    return pytest.mark.parametrize("case", ["clean", *bugs])


def run(kernel, case, want, *, allow=(), soc=None, dtype=np.float32, **options):
    y = np.zeros(len(want), dtype)
    with expecting(__file__, case, soc=soc, allow=allow):
        kernel[1](X, y, case, **options)
    if case == "clean":
        np.testing.assert_array_equal(y, want)


@asc.jit
def reuse_output(x, y, case: asc.ConstExpr[str]):
    data, out = ub(x.dtype, 0, N * TILES), ub(x.dtype, 1024, N)
    asc.data_copy(data, gm(x), N * TILES)
    order("MTE2_V")
    for tile in range(TILES):
        asc.muls(out, data[tile * N :], 2.0, N)  # ~ no_mte3_v: race
        order("V_MTE3")
        asc.data_copy(gm(y + tile * N), out, N)  # ~ no_mte3_v: race
        if case != "no_mte3_v":
            order("MTE3_V")


@twins("no_mte3_v")
def test_a_buffer_is_overwritten_while_it_is_copied_out(case):
    run(reuse_output, case, 2 * X)


@asc.jit
def load_then_cast(x, y, case: asc.ConstExpr[str]):
    data, out = ub(x.dtype, 0, N), ub(y.dtype, 1024, N)
    asc.data_copy(data, gm(x), N)  # ~ no_mte2_v, skipped_branch: race
    if case == "clean" or (case == "skipped_branch" and asc.get_block_num() > 1):
        barrier()
    asc.cast(out, data, asc.RoundMode.CAST_NONE, N)  # ~ no_mte2_v, skipped_branch: race
    order("V_MTE3")
    asc.data_copy(gm(y), out, N)


@twins("no_mte2_v", "skipped_branch")
def test_compute_follows_the_load_at_once(case):
    run(load_then_cast, case, X[:N].astype(np.float16), dtype=np.float16)


@asc.jit
def through_workspace(x, y, case: asc.ConstExpr[str]):
    first, second = ub(x.dtype, 0, N), ub(x.dtype, 1024, N)
    asc.data_copy(first, gm(x), N)
    order("MTE2_MTE3")
    asc.data_copy(gm(y), first, N)  # ~ no_mte3_mte2: race
    if case != "no_mte3_mte2":
        order("MTE3_MTE2")
    asc.data_copy(second, gm(y), N)  # ~ no_mte3_mte2: race
    order("MTE2_MTE3")
    asc.data_copy(gm(y + N), second, N)


@twins("no_mte3_mte2")
def test_a_store_is_loaded_back(case):
    run(through_workspace, case, np.tile(X[:N], 2))


@asc.jit
def fill_and_store(x, y, case: asc.ConstExpr[str]):
    loaded, filled = ub(x.dtype, 0, N), ub(x.dtype, 1024, N)
    asc.data_copy(loaded, gm(y), N)  # ~ no_mte2_mte3: race
    if case != "no_mte2_mte3":
        order("MTE2_MTE3")
    asc.duplicate(filled, 7.0, N)  # ~ no_v_mte3, scalar_for_vector: race
    if case == "scalar_for_vector":
        order("S_MTE3")
    elif case != "no_v_mte3":
        order("V_MTE3")
    asc.data_copy(gm(y), filled, N)  # ~ no_v_mte3, scalar_for_vector, no_mte2_mte3: race


@twins("no_v_mte3", "scalar_for_vector", "no_mte2_mte3")
def test_a_store_needs_both_its_sources_ordered(case):
    run(fill_and_store, case, np.full(N, 7))


@asc.jit
def dependent_vectors(x, y, case: asc.ConstExpr[str], barriers: asc.ConstExpr[bool]):
    data, narrow, total = ub(x.dtype, 0, N), ub(asc.half, 1024, N), ub(asc.half, 2048, N)
    asc.data_copy(data, gm(x), N)
    asc.duplicate(narrow, 0.0, N)  # ~ fill_then_cast: race
    asc.duplicate(total, 1.0, N)
    order("MTE2_V")
    if barriers and case != "fill_then_cast":
        barrier("V")
    asc.cast(narrow, data, asc.RoundMode.CAST_NONE, N)  # ~ fill_then_cast, cast_then_add: race
    if barriers and case != "cast_then_add":
        barrier("V")
    asc.axpy(total, narrow, 2.0, N)  # ~ cast_then_add: race
    order("V_MTE3")
    asc.data_copy(gm(y), total, N)


@twins("fill_then_cast", "cast_then_add")
def test_vector_instructions_need_barriers_without_automatic_synchronisation(case):
    run(dependent_vectors, case, 2 * X[:N] + 1, dtype=np.float16, auto_sync=False, barriers=True)


@pytest.mark.parametrize(("soc", "auto_sync"), [(None, True), (DAV_3510, False)])
def test_vector_instructions_need_none_with_it_or_on_dav_3510(soc, auto_sync):
    run(dependent_vectors, "clean", 2 * X[:N] + 1, dtype=np.float16, soc=soc, auto_sync=auto_sync, barriers=False)


@asc.jit
def refill_one_tensor(x, y, case: asc.ConstExpr[str]):
    pipe, inbox, outbox = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inbox, 1, N * 4)
    pipe.init_buffer(outbox, 1, N * 4)
    for tile in range(TILES):
        if case == "clean" or tile == 0:
            data = inbox.alloc_tensor(x.dtype)
        asc.data_copy(data, gm(x + tile * N), N)  # ~ never_freed: race
        inbox.enque(data)
        data, out = inbox.deque(x.dtype), outbox.alloc_tensor(x.dtype)
        asc.adds(out, data, 1.0, N)  # ~ never_freed: race
        if case == "clean":
            inbox.free_tensor(data)
        outbox.enque(out)
        asc.data_copy(gm(y + tile * N), outbox.deque(x.dtype), N)
        outbox.free_tensor(out)


@twins("never_freed")
def test_a_queue_buffer_is_refilled_without_being_freed(case):
    run(refill_one_tensor, case, X + 1)


@asc.jit
def read_reduction(x, y, case: asc.ConstExpr[str], event: asc.ConstExpr[bool]):
    data, total = ub(x.dtype, 0, N), ub(x.dtype, 1024, 8)
    asc.data_copy(data, gm(x), N)
    order("MTE2_V")
    asc.whole_reduce_sum(total, data, 64, 1, 1, 1, 8)  # ~ only_vector_barrier, raw_pointer: race
    order("V_S") if event else barrier("V")
    if case == "raw_pointer":
        value = total.get_phy_addr()[0]  # ~ raw_pointer: race
        gm(y).set_value(0, value)
    else:
        gm(y).set_value(0, total.get_value(0))  # ~ only_vector_barrier: race


@pytest.mark.parametrize(
    ("case", "event", "auto_sync"),
    [
        ("clean", True, False),
        ("clean", False, True),
        ("only_vector_barrier", False, False),
        ("raw_pointer", False, True),
    ],
)
def test_the_scalar_unit_reads_a_reduction(case, event, auto_sync):
    run(read_reduction, case, X[:64].sum(keepdims=True), event=event, auto_sync=auto_sync)


@asc.jit
def edge_orders_others(x, y, case: asc.ConstExpr[str]):
    first, second = ub(x.dtype, 0, N), ub(x.dtype, 1024, N)
    asc.data_copy(first, gm(x), N)  # ~ no_scalar_read: race
    asc.data_copy(second, gm(x + N), N)
    scale = second.get_value(0) if case == "clean" else 1.0
    asc.muls(first, first, scale, N)  # ~ no_scalar_read: race
    order("V_MTE3")
    asc.data_copy(gm(y), first, N)


@twins("no_scalar_read")
def test_an_inserted_flag_orders_other_accesses_too(case):
    run(edge_orders_others, case, X[:N] * X[N])


@asc.jit
def two_loads(x, y, case: asc.ConstExpr[str]):
    data = ub(x.dtype, 0, N)
    asc.data_copy(data, gm(x), N)  # ~ same_pipe: race
    if case == "clean":
        barrier("MTE2")
    asc.data_copy(data[8:], gm(x + N), 8)  # ~ same_pipe: race
    order("MTE2_MTE3")
    asc.data_copy(gm(y), data, N)


@twins("same_pipe")
def test_two_copies_on_one_pipe_overlap(case):
    run(two_loads, case, np.concatenate([X[:8], X[N : N + 8], X[16:N]]))


@asc.jit
def with_locks(x, y, case: asc.ConstExpr[str]):
    data, pipes = ub(x.dtype, 0, N), asc.PipeID
    for tile in range(TILES):
        asc.lock(pipes.PIPE_MTE2, 0)
        asc.data_copy(data, gm(x + tile * N), N)  # ~ other_lock: race
        asc.unlock(pipes.PIPE_MTE2, 0)
        lock = {"other_lock": 1, "reserved_lock": 30}.get(case, 0)
        asc.lock(pipes.PIPE_MTE3, lock if case == "other_lock" else 0)  # ~ never_unlocked: flag-misuse
        asc.data_copy(gm(y + tile * N), data, N)  # ~ other_lock: race
        if case == "never_unlocked" and tile == TILES - 1:
            return
        asc.unlock(pipes.PIPE_MTE3, lock if case == "other_lock" else 0)
    asc.lock(pipes.PIPE_V, lock)  # ~ reserved_lock: flag-misuse
    asc.unlock(pipes.PIPE_V, lock)


@twins("other_lock", "never_unlocked", "reserved_lock")
def test_buffer_locks(case):
    run(with_locks, case, X, soc=DAV_3510)


@asc.jit
def preset_flags(x, y, case: asc.ConstExpr[str]):
    data, events = ub(x.dtype, 0, N), asc.HardEvent
    if case != "not_preset":
        asc.set_flag(events.MTE3_MTE2, 1)  # ~ set_twice: flag-misuse
    if case == "set_twice":
        asc.set_flag(events.MTE3_MTE2, 1)  # ~ set_twice: flag-misuse
        asc.wait_flag(events.MTE3_MTE2, 1)
    for tile in range(TILES):
        asc.wait_flag(events.MTE3_MTE2, 1)  # ~ not_preset: deadlock
        asc.data_copy(data, gm(x + tile * N), N)
        order("MTE2_MTE3")
        asc.data_copy(gm(y + tile * N), data, N)
        asc.set_flag(events.MTE3_MTE2, 1)  # ~ left_set: flag-misuse
    if case != "left_set":
        asc.wait_flag(events.MTE3_MTE2, 1)
    if case == "bad_id":
        asc.set_flag(events.V_S, 9)  # ~ bad_id: flag-misuse
        asc.wait_flag(events.V_S, 9)


@twins("not_preset", "set_twice", "left_set", "bad_id")
def test_flags_preset_before_a_loop(case):
    run(preset_flags, case, X)


@asc.jit
def misuse_queue(x, y, case: asc.ConstExpr[str]):
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 200_000 if case == "too_large" else N * 4)  # ~ too_large: invalid-argument
    for tile in range(TILES):
        data = queue.alloc_tensor(x.dtype)  # ~ none_free: deadlock
        asc.data_copy(data, gm(x + tile * N), N)
        if case != "empty_queue":
            queue.enque(data)
        asc.data_copy(gm(y + tile * N), queue.deque(x.dtype), N)  # ~ empty_queue: flag-misuse
        if case != "none_free":
            queue.free_tensor(data)


@twins("too_large", "none_free", "empty_queue")
def test_queue_misuse(case):
    run(misuse_queue, case, X)


@asc.jit
def race_often(x, y):
    data = ub(x.dtype, 0, N)
    for _ in range(2000):
        asc.data_copy(data, gm(x), N)  # ~ often: race
        asc.abs(data, data, N)  # ~ often: race


def test_a_race_hit_many_times_on_many_cores_is_one_finding():
    with expecting(__file__, "often") as machine:
        race_often[3](X, X)
    assert machine.findings[0].count >= 6000


@asc.jit(auto_sync=False)
def square_then_double(x, y, case: asc.ConstExpr[str]):
    data, squares = ub(x.dtype, 0, N), ub(x.dtype, 1024, N)
    asc.data_copy(data, gm(x), N)
    order("MTE2_V")
    asc.mul(squares, data, data, N)  # ~ in_place: race
    if case == "clean":
        barrier("V")
    asc.muls(data, data, 2.0, N)  # ~ in_place: race
    order("V_MTE3")
    asc.data_copy(gm(y), squares, N)
    asc.data_copy(gm(y + N), data, N)


@twins("in_place")
def test_an_update_in_place_follows_a_read_of_the_same_bytes(case):
    run(square_then_double, case, np.r_[X[:N] ** 2, 2 * X[:N]])


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def cube_passes_on(x, y, case: asc.ConstExpr[str]):
    data = asc.LocalTensor(x.dtype, asc.TPosition.A1, 0, N)
    asc.data_copy(data, gm(x), N)  # ~ by_mte3: race
    if case == "by_mte3":
        order("MTE2_MTE3")
        order("MTE3_MTE2")
    else:
        order("MTE2_MTE1")
        order("MTE1_MTE2")
    asc.data_copy(data, gm(x + N), N)  # ~ by_mte3: race


@pytest.mark.parametrize(
    ("soc", "events", "case"),
    [(DAV_3510, "by_mte3", "by_mte3"), (DAV_3510, "by_mte1", "clean"), (None, "by_mte3", "clean")],
)
def test_a_cube_core_of_dav_3510_ignores_the_events_of_mte3(soc, events, case):
    with expecting(__file__, case, soc=soc):
        cube_passes_on[1](X, np.zeros(N, np.float32), events)
