"""What TQue and TQueBind mean for the pipes. A front end only picks the buffer; `slot` is its offset."""

from __future__ import annotations

from functools import cache
from typing import Final, NamedTuple, final

from mypy_extensions import i64

from ascendsim.isa.actions import Action
from ascendsim.isa.basic.sync.event_ids import EventIds, IdPool
from ascendsim.isa.positions import BUFFER_OF, TPosition, placed
from ascendsim.machine.chips import Arch, BufferKind
from ascendsim.machine.core import Core, scalar_unit
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PIPE_NAMES, PipeId
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.inner import NeverDequeued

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


def has_no_buffer(position: TPosition, arch: Arch) -> bool:
    """Where CO2 is global memory, a kernel may set up its queue, as older ones do, but not use it."""
    return position is TPosition.CO2 and placed(position, arch) not in BUFFER_OF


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
        raise InvalidArgument(f"no queue leads from {src.name} to {dst.name} on {arch.label}")
    producer = PipeId.FIX if target is BufferKind.FB else _WRITER[source]
    return Route(dst, producer, _READER.get(target, PipeId.M))


@final
class _Slot:
    """One buffer. EnQue and FreeTensor each hold an event id until the matching DeQue or AllocTensor."""

    def __init__(self, core: Core, way: Route, ids: EventIds | None) -> None:
        self.position = way.position
        self.producer: Final = core.pipes[way.producer]
        self.consumer: Final = core.pipes[way.consumer]
        self.filled = Semaphore(f"{PIPE_NAMES[way.producer]} to fill a queue's buffer")
        self.freed = Semaphore(f"{PIPE_NAMES[way.consumer]} to finish with a queue's buffer")
        self.frees: i64 = 0
        # None if it takes no id as it goes.
        self.forward: IdPool | None = ids.of(way.producer, way.consumer) if ids else None
        self.back: IdPool | None = ids.of(way.consumer, way.producer) if ids else None
        self.forward_ids: i64 = 0
        self.back_ids: i64 = 0

    def await_frees(self, core: Core) -> None:
        while self.frees:
            self.frees -= 1
            core.take_on(self.producer, self.freed)
        if self.back is not None and self.back_ids:
            self.back.release(self.back_ids)
            self.back_ids = 0


class Slots:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._slots: dict[tuple[TPosition, TPosition, int], _Slot] = {}
        self.uses_locks: bool = core.arch.buffer_locks and core.is_vector
        core.at_exit.append(self._report_still_queued)

    def get(self, src: TPosition, dst: TPosition, slot: int) -> _Slot:
        found = self._slots.get((src, dst, slot))
        if found is None:
            way = route(src, dst, self._core.arch)
            by_events = not self.uses_locks and way.producer is not way.consumer and way.position is not TPosition.TSCM
            ids = self._core.state(EventIds) if by_events else None
            found = self._slots[src, dst, slot] = _Slot(self._core, way, ids)
        return found

    def await_frees(self, kind: BufferKind | None = None, start: int = 0, end: int = 0) -> None:
        """Wait as AllocTensor would, for every buffer, or for those in that range of `kind`."""
        for (_, _, offset), state in self._slots.items():
            if kind is None or (BUFFER_OF[state.position] is kind and start <= offset < end):
                state.await_frees(self._core)

    def clear(self) -> None:
        self._report_still_queued()
        self._slots.clear()
        self._core.storage.unbind()

    def _report_still_queued(self) -> None:
        for state in self._slots.values():
            if state.forward is not None and state.forward_ids:
                problem = NeverDequeued(state.forward.name, state.forward.site_of(state.forward_ids))
                self._core.system.findings.report(problem, agent=self._core.scalar)


class _OnSlot(Action):
    def __init__(self, core: Core, src: TPosition, dst: TPosition, slot: int) -> None:
        self.slot: Final = core.state(Slots).get(src, dst, slot)


@final
class Alloc(_OnSlot):
    def run(self, core: Core) -> object:
        self.slot.await_frees(core)
        return None


@final
class Put(_OnSlot):
    def run(self, core: Core) -> object:
        slot = self.slot
        if slot.forward is not None:
            slot.forward_ids |= slot.forward.hold(core)
        core.give_on(slot.producer, slot.filled)
        return None


@final
class Take(_OnSlot):
    def run(self, core: Core) -> object:
        slot = self.slot
        if slot.forward is not None:
            lowest = slot.forward_ids & -slot.forward_ids
            slot.forward.release(lowest)
            slot.forward_ids ^= lowest
        core.take_on(slot.consumer, slot.filled)
        return None


@final
class Free(_OnSlot):
    def run(self, core: Core) -> object:
        slot = self.slot
        slot.frees += 1
        if slot.back is not None:
            slot.back_ids |= slot.back.hold(core)
        core.give_on(slot.consumer, slot.freed)
        return None


def alloc(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    Alloc(own, src, dst, slot).run(own)


def put(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    Put(own, src, dst, slot).run(own)


def take(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    Take(own, src, dst, slot).run(own)


def free(core: object, src: TPosition, dst: TPosition, slot: int) -> None:
    own = scalar_unit(core)
    Free(own, src, dst, slot).run(own)
