"""What a TPipe hands out: on-chip buffers and event ids."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from ascendsim.isa.basic.sync import locks
from ascendsim.isa.basic.sync.event_ids import EVENT_IDS, EventIds, IdPool
from ascendsim.isa.basic.sync.events import HardEvent, pipes_of, set_flag, wait_flag
from ascendsim.isa.basic.sync.flags import PickId
from ascendsim.isa.basic.sync.pipes import drain_all
from ascendsim.isa.basic.sync.slots import Slots, has_no_buffer, route
from ascendsim.isa.basic.vector.saturation import reset_modes
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.positions import BUFFER_OF, TPosition, placed
from ascendsim.isa.tensors import HANDED_OUT
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.inner import BuffersInReserve
from ascendsim.machine.problems.operands import MisalignedBuffer
from ascendsim.machine.sites import Site
from ascendsim.support.mapping import round_up

MOST_BUFFERS = 64
_WHOLE_FIXPIPE_BUFFER = 16 << 10
_OURS: dict[str, Any] = {"namespace": "ascendsim"}
_CUBE_PRESETS = range(3)  # of M_MTE1


class Reservation(NamedTuple):
    """`parts` adjacent buffers of `size` bytes each."""

    kind: BufferKind
    start: int
    size: int
    parts: int
    site: Site


class Allocations:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._arrays: dict[Hashable, int] = {}
        self.static_end: dict[BufferKind, int] = defaultdict(int)  # of the arrays declared on chip
        self.end: dict[BufferKind, int] = defaultdict(int)  # of what the TPipe has handed out
        self.reserved: dict[tuple[BufferKind, int], Reservation] = {}  # for the map of a buffer in a report
        self.buffers = 0
        self.pipe_alive = False

    def reserve(self, kind: BufferKind, size: int, alignment: int = BLOCK, count: int = 1) -> int:
        start = round_up(max(self.end[kind], self.static_end[kind]), alignment)
        # Libraries reserve the four parts of the fixpipe buffer as one. Accesses to it are still checked.
        capacity = _WHOLE_FIXPIPE_BUFFER if kind is BufferKind.FB else self._core.chip.buffer_bytes[kind]
        if start + size > capacity:
            raise InvalidArgument(
                f"{size} more bytes of {kind.name} make {start + size}, and {self._core.chip.name} has {capacity}",
                help="use smaller tiles or fewer buffers",
            )
        _check_upper_reserves(self._core, kind, start + size)
        self.end[kind] = start + size
        self.note(kind, start, size // count, count)
        if self._core.has(kind):
            self._core.buffer(kind).notes[HANDED_OUT] = start + size
        return start

    def note(self, kind: BufferKind, start: int, size: int, parts: int = 1) -> None:
        self.reserved[kind, start] = Reservation(kind, start, size, parts, self._core.site)

    def array(self, kind: BufferKind, key: Hashable, size: int, alignment: int) -> int:
        """The offset of a static array. The dynamic one, of size 0, has the launch's dynamic bytes."""
        key = (kind, key if size else None)
        if key not in self._arrays:
            self._arrays[key] = self.reserve(kind, size or self._core.launch.dynamic_ub_bytes, max(alignment, BLOCK))
            self.static_end[kind] = self.end[kind]
        return self._arrays[key]

    def forget(self) -> None:
        self.end.clear()
        self.reserved = {key: each for key, each in self.reserved.items() if each.start < self.static_end[each.kind]}
        self.buffers = 0
        self._core.state(Slots).clear()
        self._core.state(EventIds).release_all()
        locks.release_all(self._core)
        if _presets_flags(self._core):
            _ids_of(self._core, HardEvent.M_MTE1).taken = sum(1 << event_id for event_id in _CUBE_PRESETS)


def usable_ub_bytes(core: Core) -> int:
    arch, freed = core.arch, core.launch.kernel.freed_reserves
    return arch.reported_ub_bytes + sum(size for name, size in arch.upper_reserves.items() if name in freed)


def _check_upper_reserves(core: Core, kind: BufferKind, end: int) -> None:
    if kind is BufferKind.UB and end > core.arch.reported_ub_bytes and end > usable_ub_bytes(core):
        core.report(BuffersInReserve(end, usable_ub_bytes(core)))


def _ids_of(core: Core, event: HardEvent) -> IdPool:
    source, target = pipes_of(event)
    return core.state(EventIds).of(source, target)


def _presets_flags(core: Core) -> bool:
    return core.arch.presets_cube_flags and core.has(BufferKind.L0A)


def buffer_kind(core: Core, position: TPosition) -> BufferKind:
    position = placed(position, core.arch)
    if position not in BUFFER_OF:
        raise InvalidArgument(f"position {position.name} is not on the chip")
    return BUFFER_OF[position]


def unreserved(core: Core, kind: BufferKind = BufferKind.UB) -> tuple[int, int]:
    """The start and end of what no buffer has taken: the library's scratch space."""
    allocations = core.state(Allocations)
    end = usable_ub_bytes(core) if kind is BufferKind.UB else core.chip.buffer_bytes[kind]
    return round_up(max(allocations.end[kind], allocations.static_end[kind]), BLOCK), end


@scalar_call("void InitSocState()", python="init_soc_state")
def init_soc_state(core: Core) -> None:
    reset_modes(core)


@scalar_call("void PipeBegin()", **_OURS)
def begin_pipe(core: Core) -> None:
    allocations = core.state(Allocations)
    init_soc_state(core)
    allocations.forget()
    if _presets_flags(core) and not allocations.pipe_alive:
        for event_id in _CUBE_PRESETS:
            set_flag(core, HardEvent.M_MTE1, event_id)
    allocations.pipe_alive = True


@scalar_call("void PipeEnd(bool drain)", **_OURS)
def end_pipe(core: Core, drain: bool) -> None:
    allocations = core.state(Allocations)
    if _presets_flags(core) and allocations.pipe_alive:
        for event_id in _CUBE_PRESETS:
            wait_flag(core, HardEvent.M_MTE1, event_id)
    if not core.state(Slots).uses_locks:
        core.state(Slots).await_frees()
    allocations.pipe_alive = False
    if drain:
        drain_all(core)


@scalar_call("void PipeReset()", **_OURS)
def reset_pipe(core: Core) -> None:
    """It waits only as AllocTensor would. Where queues pass locks on to the next ones, that orders all here."""
    if core.state(Slots).uses_locks:
        drain_all(core)
    core.state(Slots).await_frees()
    core.state(Allocations).forget()
    reset_modes(core)


@scalar_call("void PoolReset(AscendC::TPosition position, uint32_t start, uint32_t bytes)", **_OURS)
def reset_pool(core: Core, position: TPosition, start: int, bytes: int) -> None:
    kind = buffer_kind(core, position)
    if core.arch.buffer_locks and core.has(kind):
        drain_all(core)
    core.state(Slots).await_frees(kind, start, start + bytes)


@scalar_call("bool Flush()", **_OURS)
def flush(core: Core) -> bool:
    """Having a result, it makes a built kernel wait until all that it has issued is seen."""
    return True


@scalar_call("uint32_t ReserveBuffers(AscendC::TPosition position, uint32_t count, uint32_t bytes)", **_OURS)
def reserve_buffers(core: Core, position: TPosition, count: int, bytes: int) -> int:
    """The offset of `count` adjacent buffers, each of `bytes` rounded up to 32. A count of 0 is one pool."""
    _count_buffers(core, count)
    if has_no_buffer(position, core.arch):
        return 0
    kind, parts = buffer_kind(core, position), max(count, 1)
    start = core.state(Allocations).reserve(kind, parts * round_up(bytes, BLOCK), count=parts)
    # Two vector cores share their cube core's L1, half each.
    return start + (position is TPosition.TSCM) * core.sub_block * core.chip.buffer_bytes[BufferKind.L1] // 2


@scalar_call("void PlaceBuffer(AscendC::TPosition position, uint32_t offset, uint32_t bytes)", **_OURS)
def place_buffer(core: Core, position: TPosition, offset: int, bytes: int) -> None:
    """Checks a buffer whose address the kernel chose."""
    kind = buffer_kind(core, position)
    if offset % BLOCK:
        raise Fault(MisalignedBuffer(kind.name, offset, BLOCK))
    require_room(core, offset + bytes, core.chip.buffer_bytes[kind])
    _check_upper_reserves(core, kind, offset + bytes)
    _count_buffers(core, 1)
    core.state(Allocations).note(kind, offset, bytes)


@scalar_call("void NoteTensor(AscendC::TPosition position, uint32_t offset, uint32_t bytes)", **_OURS)
def note_tensor(core: Core, position: TPosition, offset: int, bytes: int) -> None:
    """A LocalMemAllocator has handed out these bytes."""
    core.state(Allocations).note(buffer_kind(core, position), offset, bytes)


def _count_buffers(core: Core, count: int) -> None:
    allocations = core.state(Allocations)
    allocations.buffers += count
    if allocations.buffers > MOST_BUFFERS:
        raise InvalidArgument(f"{allocations.buffers} buffers in one kernel; the limit is {MOST_BUFFERS}")


@scalar_call("AscendC::TPosition QueuePosition(AscendC::TPosition src, AscendC::TPosition dst)", **_OURS)
def queue_position(core: Core, src: TPosition, dst: TPosition) -> int:
    return src if has_no_buffer(src, core.arch) else route(src, dst, core.arch).position


@scalar_call("void Unreserved(AscendC::TPosition position, uint32_t& start, uint32_t& end)", **_OURS)
def unreserved_at(core: Core, position: TPosition) -> tuple[int, int]:
    return unreserved(core, buffer_kind(core, position))


@scalar_call("void RequireRoom(uint64_t needed, uint64_t available)", **_OURS)
def require_room(core: Core, needed: int, available: int) -> None:
    if needed > available:
        raise InvalidArgument(f"{needed} bytes are asked of a buffer or pool that has {available}")


def _pick_id(core: Core, event: HardEvent, keep: bool) -> PickId:
    return PickId(_ids_of(core, event), bool(keep))


@scalar_call("int8_t PickEventId(AscendC::HardEvent event, bool keep)", binds=_pick_id, **_OURS)
def pick_event_id(core: Core, event: HardEvent, keep: bool) -> int:
    return _pick_id(core, event, keep).run(core)


@scalar_call("void ReleaseEventId(AscendC::HardEvent event, int8_t id)", **_OURS)
def release_event_id(core: Core, event: HardEvent, id: int) -> None:
    if 0 <= id < EVENT_IDS:
        _ids_of(core, event).release(1 << int(id))
