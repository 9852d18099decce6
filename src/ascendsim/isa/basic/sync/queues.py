"""What TQue and TQueBind mean for the pipes. A front end only picks the buffer; `slot` is its offset."""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.positions import BUFFER_OF, TPosition
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore

_OURS: dict[str, Any] = {"namespace": "ascendsim"}
_ENDS = "AscendC::TPosition src, AscendC::TPosition dst"
UB, L1 = BufferKind.UB, BufferKind.L1


@enumeration(namespace="ascendsim")
class QueueMisuse(IntEnum):
    NO_BUFFERS = 0
    NONE_FREE = 1
    EMPTY = 2
    FULL = 3
    FOREIGN = 4


class Route(NamedTuple):
    position: TPosition  # of its buffers
    producer: PipeId
    consumer: PipeId


# Where TQue<position> takes its data from, or for a queue that is named after its source, where it goes.
_FED_FROM = {
    **dict.fromkeys((TPosition.VECIN, TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM), TPosition.GM),
    TPosition.A2: TPosition.A1,
    TPosition.B2: TPosition.B1,
    TPosition.C2: TPosition.C1,
    TPosition.C2PIPE2GM: TPosition.C1,
}
_WRITER = {None: PipeId.MTE2, UB: PipeId.MTE3, L1: PipeId.MTE1, BufferKind.L0C: PipeId.FIX}
_READER = {UB: PipeId.V, L1: PipeId.MTE1, BufferKind.FB: PipeId.FIX}


@cache
def route(src: TPosition, dst: TPosition) -> Route:
    """TQue<position> is the route from a position to itself."""
    if src is dst and src in _FED_FROM:
        src = _FED_FROM[src]
    source, target = BUFFER_OF.get(src), BUFFER_OF.get(dst)
    if source is BufferKind.L0C and (target is None or src is dst):
        return Route(src, PipeId.M, PipeId.FIX)
    if source is UB and target in (None, UB):
        if src is TPosition.VECCALC and dst is not TPosition.GM:
            return Route(src, PipeId.V, PipeId.V)
        bound = src is TPosition.VECIN and dst is TPosition.VECOUT
        if src is TPosition.VECOUT and dst is TPosition.VECIN:
            return Route(dst, PipeId.MTE3, PipeId.MTE2)
        return Route(src, PipeId.MTE2 if bound else PipeId.V, PipeId.MTE3)
    if target is None or source not in _WRITER:
        raise Fault(Kind.INVALID_ARGUMENT, f"no queue leads from {src.name} to {dst.name} on these chips")
    producer = PipeId.FIX if target is BufferKind.FB else _WRITER[source]
    return Route(dst, producer, _READER.get(target, PipeId.M))


class _Slot:
    __slots__ = ("consumer", "filled", "freed", "frees", "producer")

    def __init__(self, way: Route) -> None:
        self.producer, self.consumer = way.producer, way.consumer
        self.filled = Semaphore(f"{way.producer.name} to fill a queue's buffer")
        self.freed = Semaphore(f"{way.consumer.name} to finish with a queue's buffer")
        self.frees = 0


class Slots(dict[tuple[TPosition, TPosition, int], _Slot]):
    def __init__(self, core: Core) -> None:
        super().__init__()

    def __missing__(self, key: tuple[TPosition, TPosition, int]) -> _Slot:
        slot = self[key] = _Slot(route(key[0], key[1]))
        return slot


@scalar_call(f"void QueueAlloc({_ENDS}, uint32_t slot)", orders_only=True, **_OURS)
def alloc(core: Core, src: TPosition, dst: TPosition, slot: int) -> None:
    state = core.state(Slots)[src, dst, slot]
    while state.frees:
        state.frees -= 1
        core.take(state.producer, state.freed)


@scalar_call(f"void QueuePut({_ENDS}, uint32_t slot)", orders_only=True, **_OURS)
def put(core: Core, src: TPosition, dst: TPosition, slot: int) -> None:
    state = core.state(Slots)[src, dst, slot]
    core.give(state.producer, state.filled)


@scalar_call(f"void QueueTake({_ENDS}, uint32_t slot)", orders_only=True, **_OURS)
def take(core: Core, src: TPosition, dst: TPosition, slot: int) -> None:
    state = core.state(Slots)[src, dst, slot]
    core.take(state.consumer, state.filled)


@scalar_call(f"void QueueFree({_ENDS}, uint32_t slot)", orders_only=True, **_OURS)
def free(core: Core, src: TPosition, dst: TPosition, slot: int) -> None:
    state = core.state(Slots)[src, dst, slot]
    state.frees += 1
    core.give(state.consumer, state.freed)


@scalar_call(f"void QueueMisused(QueueMisuse what, {_ENDS}, int32_t limit)", **_OURS)
def misused(core: Core, what: QueueMisuse, src: TPosition, dst: TPosition, limit: int) -> None:
    queue = f"a {route(src, dst).position.name} queue"
    if what is QueueMisuse.NONE_FREE:
        raise Fault(
            Kind.DEADLOCK,
            f"AllocTensor waits for ever: all {limit} buffers of {queue} are in use",
            help="call FreeTensor first, or give the queue more buffers",
        )
    if what is QueueMisuse.EMPTY:
        raise Fault(Kind.FLAG_MISUSE, f"DeQue on {queue} that is empty", help="each DeQue needs an earlier EnQue")
    if what is QueueMisuse.FULL:
        raise Fault(Kind.INVALID_ARGUMENT, f"EnQue on {queue} that already holds its depth of {limit} tensors")
    if what is QueueMisuse.NO_BUFFERS:
        raise Fault(Kind.INVALID_ARGUMENT, f"a {src.name} buffer or queue is used before InitBuffer")
    raise Fault(Kind.INVALID_ARGUMENT, f"{queue} is given a tensor that it did not allocate, or that is already free")
