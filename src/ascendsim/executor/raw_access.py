"""A native kernel's raw loads and stores: grants windows before them, and shows them to the checks afterwards."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from ascendsim.executor.fiber import BULK, FOOTPRINT_WORDS, TENSOR, VOLATILE, WINDOWS, WRITE, Fiber
from ascendsim.executor.module import NativeModule
from ascendsim.executor.stops import Stop, Stops
from ascendsim.isa.tensors import check_overrun
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import MARGIN_AFTER, MARGIN_BEFORE, Allocation, Surroundings
from ascendsim.machine.polls.threads import ChipFlags
from ascendsim.machine.polls.writes import POLL_BYTES, HeldBack
from ascendsim.machine.problems.extents import ShortStructure
from ascendsim.machine.regions import Region, Space, any_overlap
from ascendsim.machine.sites import UNKNOWN_SITE, Site

_FIRST_WINDOW: Final = 4096
_MOST_PADDING: Final = 7
_LARGEST_SNAPSHOT: Final = 1 << 16
_MANY_FOOTPRINTS: Final = 48
_FEW_PIECES, _SHORT_PIECE_BYTES = 16, 64
_MOST_LOADS_KEPT: Final = 4096
_UB: Final = BufferKind.UB


class _Snapshot(NamedTuple):
    space: Space
    start: int
    array: NDArray[np.uint8]


@final
class RawAccesses:
    def __init__(self, core: Core, module: NativeModule, fiber: Fiber, stops: Stops) -> None:
        self._core, self._module, self._fiber, self._stops = core, module, fiber, stops
        ub = core.storage.buffers.get(_UB)
        self._ub_start, self._ub_end = (0, 0) if ub is None else (ub.address, ub.address + ub.size)
        self._sites: dict[int, Site] = module.sites
        # Loads from on-chip buffers repeat, so their instructions are kept with those, by footprint.
        self._loads: dict[bytes, Instruction] = core.storage.prepared.setdefault(RawAccesses, {})
        self._latest_pc, self._latest_site = 0, UNKNOWN_SITE
        self._turn = 0
        self._grants = 0  # since the windows were last closed
        self._snapshots: dict[int, _Snapshot] = {}  # of write windows, so that the checks know what was overwritten
        self._held_back: HeldBack | None = None

    def grant(self, stop: Stop) -> None:
        """Open a window on the access that missed, or raise Fault."""
        core, address, size, flags = self._core, stop.address, stop.size, stop.flags
        write = bool(flags & WRITE)
        core.site = self._site(stop.pc)
        backlog = core.has_backlog()
        if not write and not backlog and self._ub_start <= address <= self._ub_end - size:
            self._stops.open_window(self._next_window(stop), self._ub_start, self._ub_end, write=False)
            return
        buffer = core.buffer_at(address)
        space: Space = core.system.memory.locate(address) if buffer is None else buffer
        access = Region(space, address - space.address, size)
        if isinstance(space, Allocation) and not 0 <= access.start <= space.size - size:
            access = check_overrun(core, space, access, write=write)
            space = access.space
        elif buffer is not None:
            buffer.checked(access, write=write)
        if backlog and flags & TENSOR:
            core.await_conflicts(Instruction("", (), [access]) if write else Instruction("", [access]))
        if isinstance(space, Allocation) and not write:
            space.prepare(access.start, access.end)
            if flags & BULK and access.start == 0:
                self._check_structure(space, size)
            core.polls.read(access, core.site, cached=True)
        number = self._next_window(stop)
        # With work still queued, each tensor access needs its own look at what it has to wait for.
        exact = backlog or isinstance(space, Surroundings)
        start, end = (access.start, access.end) if exact else self._window(access, write, number)
        slot = number % WINDOWS
        if not space.on_chip:
            space.prepare(start, end)
            if not write:
                window = Region(space, start, end - start)
                self._held_back = core.system.write_log.hold_back(core.scalar, window) if size <= POLL_BYTES else None
            elif end - start <= _LARGEST_SNAPSHOT:
                self._snapshots[slot] = _Snapshot(space, start, space.array[start:end].copy())
            else:
                self._snapshots.pop(slot, None)
        self._stops.open_window(number, space.address + start, space.address + end, write=write)

    def settle(self, count: int, *, stalled: bool) -> None:
        """Call it first when the fiber comes back. It has `stalled` if it only repeats its `count` footprints."""
        if self._held_back is not None:
            self._held_back.restore()
            self._held_back = None
            self._fiber.close_windows()
        if count == 1 and not stalled:
            self._settle_one()
        elif count:
            self._settle_all(count, stalled)

    def _settle_one(self) -> None:
        words = self._stops.first_footprint()
        access = self._loads.get(words)
        if access is None:
            pc, flags, region = self._region_of(memoryview(words).cast("Q").tolist())
            access = self._access(pc, flags, region)
            if region.space.on_chip and access.reads:
                if len(self._loads) == _MOST_LOADS_KEPT:
                    self._loads.clear()
                self._loads[words] = access
        self._show(access)

    def _settle_all(self, count: int, stalled: bool) -> None:
        words = self._fiber.footprints[: count * FOOTPRINT_WORDS]
        if count > _MANY_FOOTPRINTS:
            found = list(self._gathered(np.frombuffer(words, np.int64).reshape(count, -1)))
        else:
            starts = range(0, len(words), FOOTPRINT_WORDS)
            found = [self._region_of(words[at : at + FOOTPRINT_WORDS].tolist()) for at in starts]
        accesses = [self._access(pc, flags, region) for pc, flags, region in found]
        for access in _in_checking_order(accesses):
            self._show(access)
        if stalled and all(access.flag and access.reads for access in accesses):
            self._core.state(ChipFlags).scalar_spins([access.reads[0] for access in accesses])

    def _show(self, access: Instruction) -> None:
        self._core.site = access.site
        if access.flag:
            self._core.state(ChipFlags).scalar_access(access)
        else:
            self._core.access(access)

    def _site(self, pc: int) -> Site:
        if pc != self._latest_pc:
            site = self._sites.get(pc)
            self._latest_pc, self._latest_site = pc, self._module.site(pc) if site is None else site
        return self._latest_site

    def _next_window(self, stop: Stop) -> int:
        """Its number, since the windows were last closed."""
        is_open = bool(stop.granted) and self._stops.has_windows()
        if is_open and self._core.scheduler.turns != self._turn:
            self._fiber.close_windows()  # others have run since they were granted
            is_open = False
        self._turn = self._core.scheduler.turns
        if not is_open:
            self._grants = 0
            if self._snapshots:
                self._snapshots.clear()
        self._grants += 1
        return self._grants - 1

    def _check_structure(self, allocation: Allocation, size: int) -> None:
        """Tiling data that is shorter than its structure. A few undefined bytes at the end may be padding."""
        edges = self._core.observer.undefined_edges(allocation)
        if len(edges) == 2 and 0 < edges[0] < size <= edges[1] and not self._core.launch.extents:
            fits = size <= allocation.size
            if not fits or size - edges[0] > _MOST_PADDING:
                self._core.report(ShortStructure(size, edges[0], allocation.site, warning=fits))

    def _window(self, access: Region, write: bool, number: int) -> tuple[int, int]:
        space = access.space
        if space.on_chip or (space.ready and not write):
            return 0, len(space.array)
        # Small at first, since a write window is copied and a fresh one filled; then growing with a loop's appetite.
        span = _FIRST_WINDOW << min(number, 30)
        start = access.start // span * span
        return start, max(min(start + span, space.size), access.end)

    def _region_of(self, words: list[int]) -> tuple[int, int, Region]:
        pc, flags, address, width, stride, count = words
        space = self._core.buffer_at(address) or self._core.system.memory.locate(address)
        if count == 1:
            return pc, flags, Region(space, address - space.address, width)
        return pc, flags, Region.strided(space, address - space.address, width, (count, stride - (stride >> 63 << 64)))

    def _gathered(self, prints: NDArray[np.int64]) -> Iterator[tuple[int, int, Region]]:
        """Scattered accesses make a footprint of every few. Each site's become one region, writes first."""
        short = (prints[:, 5] <= _FEW_PIECES) & (prints[:, 3] <= _SHORT_PIECE_BYTES)
        yield from map(self._region_of, prints[~short].view(np.uint64).tolist())
        rest = prints[short]
        rest = rest[np.argsort(~rest[:, 1] & WRITE, kind="stable")]
        while len(rest):
            pc, flags, first = self._region_of(rest[0].view(np.uint64).tolist())
            space, offsets = first.space, rest[:, 2] - first.space.address
            near = (offsets >= -MARGIN_BEFORE) & (offsets < len(space.array) + MARGIN_AFTER)
            alike = (rest[:, 0] == pc) & (rest[:, 1] == flags) & near
            yield pc, flags, _pieces(space, offsets[alike], *rest[alike, 3:].T)
            rest = rest[~alike]

    def _access(self, pc: int, flags: int, region: Region) -> Instruction:
        tensor = bool(flags & TENSOR)
        if isinstance(region.space, Allocation):
            region = region.space.reach(region, write=bool(flags & WRITE))
        if flags & WRITE:
            access = Instruction("SetValue" if tensor else "a store", (), [region], previous=self._overwritten(region))
        else:
            # A copy of a whole structure takes its padding along, which says nothing about its use.
            access = Instruction("GetValue" if tensor else "a load", [region], consumes=not flags & BULK)
        access.site, access.tensors, access.cached = self._site(pc), tensor, not region.space.on_chip
        access.flag = bool(flags & VOLATILE) and region.space.on_chip
        return access

    def _overwritten(self, region: Region) -> NDArray[np.uint8] | None:
        previous = None
        for space, start, array in self._snapshots.values():
            if space is region.space and start <= region.start and region.end <= start + len(array):
                previous = array[region.start - start : region.end - start].copy()
                region.put(array, region.load(), start)
        return previous


def _pieces(space: Space, starts: NDArray[np.int64], *shapes: NDArray[np.int64]) -> Region:
    """Footprints, by their widths, strides and counts, as one region: the same one whatever their order."""
    widths, strides, counts = shapes
    starts = np.repeat(starts, counts) + _places(counts) * np.repeat(strides, counts)
    width = int(np.gcd.reduce(widths))
    parts = np.repeat(widths // width, counts)
    starts = np.unique(np.repeat(starts, parts) + _places(parts) * width)
    if (np.diff(starts) == width).all():
        return Region(space, int(starts[0]), len(starts) * width)
    return Region.scattered(space, starts, width)


def _places(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """0 up to each count, one run after another."""
    return np.asarray(np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts))


def _in_checking_order(accesses: list[Instruction]) -> list[Instruction]:
    """Footprints are in the order of their first access. But a read comes before every write to its bytes."""
    ordered: list[Instruction] = []
    writes: list[Instruction] = []
    for access in accesses:
        later = next((write for write in writes if any_overlap(write.writes, access.reads)), None)
        ordered.insert(len(ordered) if later is None else ordered.index(later), access)
        if access.writes:
            writes.append(access)
    return ordered
