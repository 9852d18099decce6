"""The kernels of programs/threads.asc, in Python."""

import numpy as np
import pytest
from helpers.kernels import DAV_3510, barrier, bugs, expecting, gm, order, ub
from isa.simt.results import INPUT, RESULTS, THREADS, in_order

import ascendsim
from ascendsim import asc
from ascendsim.asc import simt


def rank(index, extents):
    return (index.z * extents.y + index.y) * extents.x + index.x


@simt.function
def indices(x, out, bug: asc.ConstExpr):
    block, thread = simt.block_idx(), simt.thread_idx()
    digits = int("".join(map(str, [*block[::-1], *thread[::-1]])))
    out[rank(block, simt.grid_dim()) * 24 + rank(thread, simt.block_dim())] = digits


@simt.function(launch_bounds=THREADS)  # ~ over_bound: invalid-argument
def reverse(x, out, bug: asc.ConstExpr):
    fixed, dynamic = simt.ub_array(asc.int32, THREADS), simt.dynamic_ub(asc.int32)
    i, first = simt.thread_idx().x, simt.block_idx().x * THREADS
    fixed[i + (bug == "past_array")] = x[first + i]  # ~ no_barrier: race; past_array: out-of-bounds
    dynamic[i] = x[first + i]  # ~ short_dynamic: out-of-bounds
    if bug == "early_exit" and i == 77:
        return
    if bug == "two_barriers" and i >= 64:
        simt.thread_barrier()  # ~ two_barriers: divergent-barrier
    elif bug != "no_barrier":
        simt.syncthreads()  # ~ early_exit, two_barriers: divergent-barrier
    total = fixed[THREADS - 1 - i] + dynamic[(i + 1) % THREADS]  # ~ no_barrier: race
    assert bug != "assertion" or i != 9
    place = {"one_tile": 0, "past_gm": 1024}.get(bug, first) + i
    out[place] = total  # ~ one_tile: race; past_gm: out-of-bounds
    if bug != "one_element" or first == 0:
        out[2 * THREADS] = i if bug == "one_element" else 1  # ~ one_element: race


@simt.function(launch_bounds=THREADS)
def sort(x, head, following, bug):
    value = x[simt.thread_idx().x]
    simt.atomic_add(head.get_phy_addr(value % 4), 1)
    simt.atomic_or(head.get_phy_addr(4), 1 << value % 29)
    if bug == "wide_in_ub":
        simt.atomic_or(following.reinterpret_cast(asc.uint64), 1)  # ~ wide_in_ub: invalid-argument
    if bug == "tile_in_thread":
        asc.duplicate(head, 0, 8)  # ~ tile_in_thread: invalid-argument
    if bug == "plain_ticket":
        following[0] = (ticket := following[0]) + 1  # ~ plain_ticket: race
    else:
        ticket = simt.atomic_add(following, 1)
    head.set_value(8 + ticket, value)  # ~ no_event: race


@simt.function
def peek(source, target):
    target[0] = source[0]  # ~ unzeroed: uninitialized


@asc.jit
def tickets(x, out, bug: asc.ConstExpr):
    head, following = ub(asc.int32, 0, 8 + THREADS), ub(asc.int32, 1024, 8)
    if bug == "on_scalar":
        simt.syncthreads()  # ~ on_scalar: invalid-argument
    if bug == "unzeroed":
        simt.vf_call(peek, 1, following.get_phy_addr(), out)
        return
    asc.duplicate(head, 0, 8)
    asc.duplicate(following, 0, 8)
    simt.vf_call(sort, THREADS, x, head, following.get_phy_addr(), bug)  # ~ old_chip: invalid-argument
    if bug != "no_event":
        order("V_MTE3")
    asc.data_copy(gm(out), head, 8 + THREADS)  # ~ no_event: race


@simt.function
def atomics(x, out, bug: asc.ConstExpr):
    steps = [("add", 5), ("sub", 2), ("max", 20), ("min", 13), ("or", 6), ("and", 10), ("xor", 3), ("exch", 7)]
    steps += [("cas", 1, 9), ("cas", 7, 2), ("inc", 2), ("inc", 2), ("dec", 5), ("dec", 5), ("dec", 3)]
    for word, results in ((simt.ub_array(asc.uint32, 1), out), (x.reinterpret_cast(asc.uint64), out + 16)):
        word[0] = 6
        for step, (name, *operands) in enumerate(steps):
            results[step] = getattr(simt, f"atomic_{name}")(word, *operands)
        results[15] = word[0]


@simt.function
def warps(x, out, bug: asc.ConstExpr):
    i = simt.thread_idx().x
    value = x[i]
    results = [
        simt.shfl(value, 11, 6 if bug == "odd_width" else 8),  # ~ odd_width: invalid-argument
        simt.shfl_up(value, 2, 16),
        simt.shfl_down(value, 5),
        simt.shfl_xor(value, 16, 16),
        simt.ballot(value % 2),
        2 * simt.warp_all(value > 3) + simt.warp_any(value > 247),
        simt.reduce_add(float(value)),
        simt.reduce_max(value - 100),
        simt.reduce_min(value - 100),
    ]
    for row, result in enumerate(results):
        out[row * THREADS + i] = result


def active():
    return simt.active_mask().bit_count()


@simt.function
def divergent(x, out, bug: asc.ConstExpr):
    i, total = simt.thread_idx().x, 0
    value, turn = x[i], -1
    while (turn := turn + 1) <= value % 4:
        total += simt.reduce_add(value)
        if (simt.lane_id() + turn) % 3 != 0:
            continue
        total += active()
    out[i] = total
    out[THREADS + i] = simt.active_mask()


@simt.function
def handoff(x, out, bug: asc.ConstExpr):
    data, flag, i = simt.ub_array(asc.int32, 32), simt.ub_array(asc.int32, 1), simt.thread_idx().x
    if i == 0:
        flag[0] = 0
    simt.syncthreads()
    if i // 32 == 2:
        data[i % 32] = x[i]  # ~ no_fence: race
        if bug != "no_fence":
            simt.threadfence_block()
        if i == 95 and bug != "never_set":
            simt.atomic_exch(flag, 1)
    elif i == 0:
        while simt.volatile(flag)[0] == 0:  # ~ never_set: deadlock
            pass
        out[0] = sum(data[k] for k in range(32))  # ~ no_fence: race
    elif i == 32 and not bug:
        while flag[0] == 0:
            pass
        out[1] = data[5]


@simt.function
def last_block(x, out, bug: asc.ConstExpr):
    block = simt.block_idx().x
    out[1 + block] = x[block]  # ~ ticket_without_fence: race
    if bug != "ticket_without_fence":
        simt.threadfence()
    if simt.atomic_add(out, 1) == 3:
        out[5] = sum(out[1 + k] for k in range(4))  # ~ ticket_without_fence: race


@simt.function
def lock(x, out, bug: asc.ConstExpr):
    value = x[simt.thread_idx().x]
    while simt.atomic_cas(out, 0, 1) != 0:
        pass
    out[1] += value
    simt.threadfence()
    simt.atomic_exch(out, 0)
    seen = out[2]
    while seen < value and (old := simt.atomic_cas(out + 2, seen, value)) != seen:
        seen = old


@simt.function
def ask(x, out, slot, turn):
    i = simt.thread_idx().x // 32
    if simt.lane_id() != 0:
        return
    while turn[0] != 2 * i:
        pass
    slot[0] = x[i]
    simt.threadfence()
    turn[0] = 2 * i + 1
    while turn[0] != 2 * i + 101:
        pass
    out[i] = slot[0]
    simt.threadfence()
    turn[0] = 2 * i + 2


@asc.jit
def ring(x, out, bug: asc.ConstExpr):
    slot, turn = simt.ub_array(asc.int32, 8), simt.volatile(simt.ub_array(asc.int32, 8))
    turn[0] = 0
    barrier()
    simt.vf_call(ask, 256, x, out, slot, turn)
    for i in range(8):
        while turn[0] != 2 * i + 1:  # ~ no_answer: deadlock
            pass
        slot[0] *= 3
        if bug != "no_answer":
            turn[0] = 2 * i + 101


@simt.function
def relay(out):
    while simt.volatile(out)[0] == 0:
        pass
    out[48] = out[32] + 1
    simt.threadfence()
    out[16] = 1


@asc.jit(kernel_type=asc.KernelType.AIV_ONLY)
def cores(x, out, bug: asc.ConstExpr):
    if asc.get_block_idx() == 0:
        simt.vf_call(relay, 1, out)
        return
    asc.write_gm_by_pass_dcache(out + 32, x[5])
    barrier()
    asc.write_gm_by_pass_dcache(out, 1)
    while asc.read_gm_by_pass_dcache(out + 16) == 0:
        pass
    assert asc.read_gm_by_pass_dcache(out + 48) == x[5] + 1


@simt.function
def vectors(x, out, bug: asc.ConstExpr):
    i = simt.thread_idx().x
    value = simt.load_vector(x + i // 2 * 2 + (bug == "unaligned"), 2)[i % 2]  # ~ unaligned: misaligned
    row = out.reinterpret_cast(asc.uint64) + (0 if bug == "whole_store" else 4 * i)
    simt.store_vector(row, (value, value + 1, value + 2, -1))  # ~ whole_store: race


LAUNCHES = {
    "indices": indices[(2, 3, 2), (4, 3, 2)],
    "reverse": reverse[2, THREADS, 4 * THREADS],
    "tickets": tickets[1],
    "atomics": atomics[1, 1],
    "warps": warps[1, THREADS],
    "divergent": divergent[1, THREADS],
    "handoff": handoff[1, THREADS],
    "last_block": last_block[4, 1],
    "lock": lock[1, 64],
    "ring": ring[1],
    "cores": cores[2],
    "vectors": vectors[1, 8],
}
KERNEL_OF = {
    **dict.fromkeys(["plain_ticket", "no_event", "unzeroed", "wide_in_ub", "on_scalar", "tile_in_thread"], "tickets"),
    **{"old_chip": "tickets", "odd_width": "warps", "no_fence": "handoff", "never_set": "handoff"},
    **{"ticket_without_fence": "last_block", "no_answer": "ring", "unaligned": "vectors", "whole_store": "vectors"},
}
WRONG_LAUNCHES = {"over_bound": reverse[2, THREADS + 1, 1024], "short_dynamic": reverse[2, THREADS, 4 * THREADS - 4]}


@pytest.mark.parametrize("options", [{}, {"seed": 3}], ids=str)
@pytest.mark.parametrize("name", LAUNCHES)
def test_results(name, options):
    out = np.zeros_like(RESULTS[name])
    with expecting(__file__, "clean", soc=DAV_3510, **options):
        LAUNCHES[name](INPUT.copy(), out, "")
    np.testing.assert_array_equal(in_order(name, out), RESULTS[name])


@pytest.mark.parametrize("case", bugs(__file__))
def test_bug(case):
    name, follows = KERNEL_OF.get(case, "reverse"), ["uninitialized"] * (case == "no_barrier")
    with expecting(__file__, case, soc="Ascend910B1" if case == "old_chip" else DAV_3510, allow=follows):
        WRONG_LAUNCHES.get(case, LAUNCHES[name])(INPUT.copy(), np.zeros_like(RESULTS[name]), case)


def test_an_exception_names_its_thread():
    with ascendsim.Machine(soc=DAV_3510), pytest.raises(asc.KernelError, match="thread 9 of block 0: AssertionError"):
        LAUNCHES["reverse"](INPUT.copy(), np.zeros(257, np.int32), "assertion")


@pytest.mark.parametrize(
    ("threads", "message"), [(2049, "a block of 2049 threads"), ((64, 0), "a block of 64 x 0 x 1")]
)
def test_a_block_that_the_chip_would_not_start(threads, message):
    with ascendsim.Machine(soc=DAV_3510), pytest.raises((asc.KernelError, ascendsim.CallFailed), match=message):
        indices[1, threads](INPUT.copy(), INPUT.copy(), "")


def test_polls_work_without_the_checks():
    out = np.zeros(8, np.int32)
    with ascendsim.Machine(soc=DAV_3510, check=False):
        ring[1](INPUT.copy(), out, "")
    np.testing.assert_array_equal(out, RESULTS["ring"])


def test_a_call_runs_when_the_vector_pipe_reaches_it():
    @asc.jit
    def late(out):
        word = ub(asc.int32, 0, 8).get_phy_addr()
        word[0] = 1
        asc.wait_flag(asc.HardEvent.S_V, 0)
        simt.vf_call(peek, 1, word, out)
        word[0] = 2
        asc.set_flag(asc.HardEvent.S_V, 0)

    out = np.zeros(1, np.int32)
    with expecting(__file__, "clean", soc=DAV_3510):
        late[1](out)
    assert out[0] == 2


def test_an_atomic_refuses_a_type_that_the_chip_lacks():
    @simt.function
    def bitwise(x):
        simt.atomic_or(x, 1)

    with ascendsim.Machine(soc=DAV_3510), pytest.raises(asc.KernelError, match="asc_atomic_or does not take float32"):
        bitwise[1, 1](np.zeros(8, np.float32))


def test_a_bounded_poll_ends():
    @simt.function
    def patient(flag):
        for _ in range(2000):
            if simt.volatile(flag)[0]:
                return
        flag[1] = 7

    flag = np.zeros(2, np.int32)
    with expecting(__file__, "clean", soc=DAV_3510):
        patient[1, 1](flag)
    assert flag[1] == 7


@pytest.mark.parametrize("bound", [0, 2049])
def test_launch_bounds_out_of_range(bound):
    with pytest.raises(ValueError, match="1 to 2048"):
        simt.function(launch_bounds=bound)(lambda: None)
