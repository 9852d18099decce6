"""Queues in both languages: the order of their buffers, the ids that they take, and what a reset waits for."""

import numpy as np
import pytest
from helpers.kernels import DAV_3510, barrier, expecting, gm, order
from helpers.operation_table import Case, Table

from ascendsim import asc

IN, OUT, F32 = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.float32
X = np.arange(64, dtype=np.float32)

# Four buffers. A step is 1 + the index of the held tensor to free, or 0 to allocate one.
STEPS, HANDED_OUT, _held, _cursor = [], [], [], 0
for _draw in np.random.default_rng(0).integers(0, 24, 64):
    if len(_held) == 4 or (_held and _draw < 12):
        STEPS.append(1 + int(_draw) % len(_held))
        del _held[STEPS[-1] - 1]
    else:
        _slot = next(slot % 4 for slot in range(_cursor, _cursor + 4) if slot % 4 not in _held)
        _held, _cursor = [*_held, _slot], _slot + 1
        STEPS.append(0)
        HANDED_OUT.append(32 * _slot)

TABLE = Table(
    [
        Case(
            "order-of-buffers",
            f"""
            pipe, queue, held, at = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), [], 0
            pipe.init_buffer(queue, 4, 32)
            for step in {STEPS}:
                if step:
                    queue.free_tensor(held.pop(step - 1))
                else:
                    held.append(queue.alloc_tensor(asc.int32))
                    z.set_value(at, held[-1].offset)
                    at += 1
            """,
            {"z": np.full(64, -1, np.int32)},
            cpp="TPipe pipe; TQue<TPosition::VECIN, 1> queue; LocalTensor<int32_t> held[4]; int count = 0, at = 0;"
            f" pipe.InitBuffer(queue, 4, 32); for (int step : {{{', '.join(map(str, STEPS))}}}) {{"
            " if (step) { queue.FreeTensor(held[step - 1]);"
            " for (--count; step <= count; ++step) held[step - 1] = held[step]; }"
            " else { held[count] = queue.AllocTensor<int32_t>();"
            " z.SetValue(at++, uint64_t(held[count++].GetPhyAddr()) & 0xFFFF); } }",
            z=HANDED_OUT,
        ),
        *(
            Case(
                "ids-left-for-the-kernel",
                """
                pipe, fixed, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 0), asc.TQue(asc.TPosition.VECIN, 1)
                pipe.init_buffer(fixed, 2, 32)
                pipe.init_buffer(queue, 1, 32)
                queue.enque(queue.alloc_tensor(asc.int32))
                z.set_value(0, pipe.fetch_event_id(asc.HardEvent.MTE2_V))
                queue.free_tensor(queue.deque(asc.int32))
                z.set_value(1, pipe.fetch_event_id(asc.HardEvent.MTE2_V))
                z.set_value(2, pipe.fetch_event_id(asc.HardEvent.V_MTE2))
                queue.free_all_event()
                z.set_value(3, pipe.fetch_event_id(asc.HardEvent.V_MTE2))
                """
                + "z.set_value(4, asc.alloc_mutex_id())" * (chip == 3510),
                {"z": np.full(8, -1, np.int32)},
                cpp="TPipe pipe; TQue<TPosition::VECIN, 0> fixed; TQue<TPosition::VECIN, 1> queue;"
                " pipe.InitBuffer(fixed, 2, 32); pipe.InitBuffer(queue, 1, 32); queue.EnQue(queue.AllocTensor<int>());"
                " z.SetValue(0, pipe.FetchEventID(HardEvent::MTE2_V)); queue.FreeTensor(queue.DeQue<int>());"
                " z.SetValue(1, pipe.FetchEventID(HardEvent::MTE2_V));"
                " z.SetValue(2, pipe.FetchEventID(HardEvent::V_MTE2));"
                " queue.FreeAllEvent(); z.SetValue(3, pipe.FetchEventID(HardEvent::V_MTE2));"
                + " z.SetValue(4, AllocMutexID())"
                * (chip == 3510),
                chips=(chip,),
                z=ids,
            )
            for chip, ids in ((2201, [3, 2, 3, 2]), (3510, [0, 0, 0, 0, 3]))
        ),
    ]
)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_both_languages_hand_out_the_same(language, chip, case):
    TABLE.check(language, chip, case)


def run(case, body, **options):
    @asc.jit(kernel_type=asc.KernelType.AIV_ONLY)
    def kernel(source, target):
        body(asc.TPipe(), gm(source), gm(target))

    result = np.zeros(64, np.float32)
    with expecting(__file__, case, devices=1, **options):
        kernel[1](X, result)
    return result


def queue_of(pipe, position, buffers=1):
    queue = asc.TQue(position, buffers)
    pipe.init_buffer(queue, buffers, 256)  # ~ locks: flag-misuse
    return queue


@pytest.mark.parametrize(
    ("case", "buffers", "soc"),
    [("clean", 8, "Ascend910B1"), ("ninth", 9, "Ascend910B1"), ("clean", 28, DAV_3510), ("locks", 29, DAV_3510)],
)
def test_each_freed_buffer_holds_an_id_or_a_lock(case, buffers, soc):
    def body(pipe, source, target):
        queue = queue_of(pipe, IN, buffers)
        for _ in range(2 * buffers):
            queue.free_tensor(queue.alloc_tensor(F32))  # ~ ninth: flag-misuse

    run(case, body, soc=soc)


@pytest.mark.parametrize("case", ["clean", "id_after_queue", "id_before_queue", "no_deque"])
def test_a_fixed_id_meets_the_queues(case):
    def body(pipe, source, target):
        queue, event = queue_of(pipe, IN), asc.HardEvent.MTE2_V
        tile = queue.alloc_tensor(F32)
        own = 0 if case.startswith("id_") else pipe.alloc_event_id(event)
        if case != "id_after_queue":
            asc.set_flag(event, own)  # ~ id_before_queue: warning flag-misuse
        queue.enque(tile)  # ~ id_after_queue, id_before_queue, no_deque: warning flag-misuse
        if case == "id_after_queue":
            asc.set_flag(event, own)  # ~ id_after_queue: warning flag-misuse
        asc.wait_flag(event, own)
        queue.free_tensor(tile if case == "no_deque" else queue.deque(F32))

    run(case, body)


@pytest.mark.parametrize("source", ["pipe", "pool"])
@pytest.mark.parametrize("case", ["barrier", "same_route", "other_route"])
def test_a_reset_waits_only_as_alloc_tensor_would(case, source):
    def body(pipe, x, target):
        if source == "pool":
            pipe.init_buf_pool(pool := asc.TBufPool(), 256)
            pipe = pool
        queue = queue_of(pipe, OUT)
        tile = queue.alloc_tensor(F32)
        asc.duplicate(tile, 7, 64)
        order("V_MTE3")
        asc.data_copy(target, tile, 64)  # ~ other_route: race
        queue.free_tensor(tile)
        pipe.reset()
        if case == "barrier":
            barrier()
        if case == "same_route":
            asc.duplicate(queue_of(pipe, OUT).alloc_tensor(F32), 8, 64)
        else:
            asc.data_copy(queue_of(pipe, IN).alloc_tensor(F32), x, 64)  # ~ other_route: race

    assert (run(case, body) == 7).all()
