"""What TQue and TQueBind mean for the pipes. A front end only picks the buffer; `slot` is its offset."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from ascendsim.isa.positions import BUFFER_OF, TPosition, placed
from ascendsim.machine.chips import Arch, BufferKind
from ascendsim.machine.core import Core, scalar_unit
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore

UB, L1 = BufferKind.UB, BufferKind.L1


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
def route(src: TPosition, dst: TPosition, arch: Arch) -> Route:
    """TQue<position> is the route from a position to itself."""
    if src is dst and src in _FED_FROM:
        src = _FED_FROM[src]
    alone, src, dst = src is dst, placed(src, arch), placed(dst, arch)
    source, target = BUFFER_OF.get(src), BUFFER_OF.get(dst)
    if source is BufferKind.L0C and (target is None or alone or (target is UB and arch.coupled_cores)):
        return Route(src, PipeId.M, PipeId.V if arch.vector_moves_l0c else PipeId.FIX)
    if source is UB and target is BufferKind.L0C and arch.vector_moves_l0c:
        return Route(dst, PipeId.V, PipeId.V)
    if source is UB and target in (None, UB):
        if src is TPosition.VECCALC and dst is not TPosition.GM:
            return Route(src, PipeId.V, PipeId.V)
        bound = src is TPosition.VECIN and dst is TPosition.VECOUT
        if src is TPosition.VECOUT and dst is TPosition.VECIN:
            return Route(dst, PipeId.MTE3, PipeId.MTE2)
        return Route(src, PipeId.MTE2 if bound else PipeId.V, PipeId.MTE3)
    if target is None or source not in _WRITER:
        raise Fault(Kind.INVALID_ARGUMENT, f"no queue leads from {src.name} to {dst.name} on {arch.label}")
    producer = PipeId.FIX if target is BufferKind.FB else _WRITER[source]
    return Route(dst, producer, _READER.get(target, PipeId.M))


class _Slot:
    __slots__ = ("consumer", "filled", "freed", "frees", "producer")

    def __init__(self, way: Route) -> None:
        self.producer, self.consumer = way.producer, way.consumer
        self.filled = Semaphore(f"{way.producer.name} to fill a queue's buffer")
        self.freed = Semaphore(f"{way.consumer.name} to finish with a queue's buffer")
        self.frees = 0


class Slots:
    def __init__(self, core: Core) -> None:
        self._arch = core.arch
        self._slots: dict[tuple[TPosition, TPosition, int], _Slot] = {}

    def get(self, src: TPosition, dst: TPosition, slot: int) -> _Slot:
        found = self._slots.get((src, dst, slot))
        if found is None:
            found = self._slots[src, dst, slot] = _Slot(route(src, dst, self._arch))
        return found

    def clear(self) -> None:
        self._slots.clear()


def alloc(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    state = own.state(Slots).get(src, dst, slot)
    while state.frees:
        state.frees -= 1
        own.take(state.producer, state.freed)


def put(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    state = own.state(Slots).get(src, dst, slot)
    own.give(state.producer, state.filled)


def take(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    state = own.state(Slots).get(src, dst, slot)
    own.take(state.consumer, state.filled)


def free(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    state = own.state(Slots).get(src, dst, slot)
    state.frees += 1
    own.give(state.consumer, state.freed)
