"""Device memory and pinned host memory: one sparse shared mapping, the same in every process that attaches."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import deque
from typing import TYPE_CHECKING, Final

from mypy_extensions import mypyc_attr

from ascendsim.machine.chips import GIB, KIB, MIB
from ascendsim.machine.findings import Fault
from ascendsim.machine.problems.memory import Overrun, UseAfterFree, WildAddress
from ascendsim.machine.regions import POISON, Region, Space
from ascendsim.machine.sites import UNKNOWN_SITE, Site
from ascendsim.support.mapping import (
    HUGE_PAGE,
    PAGE,
    map_at,
    memory_file,
    release_pages,
    round_up,
    unmap,
    use_huge_pages,
)
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.system import System

# Clear of where Linux and the address sanitizer put things; there is room for eight machines in a process.
FIRST_BASE, MAPPING_BYTES, LAST_BASE = 0x2000_0000_0000, 2048 * GIB, 0x3000_0000_0000
PINNED_OFFSET: Final = 1536 * GIB  # pinned host memory is the mapping from here on

BLOCK: Final = 32
# Unused addresses around each allocation. A card would most likely have them mapped, as part of a huge page, so a
# kernel that reaches into them goes on. An access beyond them stops it.
MARGIN_BEFORE: Final = 64 * KIB
MARGIN_AFTER: Final = 2 * MIB
_GAP: Final = MARGIN_BEFORE + MARGIN_AFTER
_POISON_AT_ONCE: Final = 64 * KIB
_MOST_WASTE: Final = 4  # an allocation's huge pages hold at most this many times the bytes that it has used
# Freed addresses stay out of use, so that a stale pointer is found, until there are this many allocations or bytes.
_QUARANTINED_FREES: Final = 4096
_QUARANTINED_BYTES: Final = 256 * GIB


class OutOfMemoryError(Exception):
    pass


@mypyc_attr(allow_interpreted_subclasses=True)
class Allocation(Space):
    """`size` bytes as asked for, and up to `capacity` the slack that aclrtMalloc documents."""

    __slots__ = (
        "_fresh",
        "_huge_pages",
        "_touched",
        "capacity",
        "device",
        "freed_at",
        "fresh_byte",
        "site",
        "surroundings",
        "writable",
    )

    def __init__(self, name: str, address: int, size: int, capacity: int, device: int | None, site: Site) -> None:
        super().__init__(name, address, size, capacity, on_chip=False)
        self.capacity = capacity
        self.writable = min(round_up(size, BLOCK), capacity)
        self.fresh_byte = POISON
        self.surroundings: Surroundings | None = None  # once it has been overrun
        self.device = device  # None for pinned host memory
        self.site = site
        self.freed_at: Site | None = None
        self._fresh = RangeSet()  # large allocations get their poison on first touch, to stay sparse
        self._touched = 0  # how many of those bytes
        self._huge_pages: set[int] = set()  # by address

    def starts_as_zeros(self) -> bool:
        """Whether its unwritten bytes are promised to be zeros, though they count as undefined."""
        return False

    def poison(self) -> None:
        if self.capacity <= _POISON_AT_ONCE:
            self.array.fill(self.fresh_byte)
        elif self.fresh_byte:
            self.array[self.size :] = self.fresh_byte
            self.refresh(0, self.size)

    def refresh(self, start: int, end: int) -> None:
        """These bytes become fresh ones before their next use."""
        self._fresh.add(start, end)
        self.ready = False

    def prepare(self, start: int, end: int, *, overwritten: bool = False) -> None:
        self.require_live()
        if self._fresh.intersects(start, end):
            if self.size >= 2 * HUGE_PAGE:
                self._use_huge_pages(start, end)
            if overwritten:
                self._fresh.remove(start, end)
            # Whole pages, which are made real anyway. Scattered rows would otherwise each leave a range.
            start, end = start // PAGE * PAGE, round_up(end, PAGE)
            for low, high in self._fresh.within(start, end):
                self.array[low:high] = self.fresh_byte
            self._fresh.remove(start, end)
        self.ready = self._fresh.is_empty and self.watcher is None

    def _use_huge_pages(self, start: int, end: int) -> None:
        """For bytes that are touched for the first time, unless the allocation is proving to be sparse."""
        self._touched += end - start
        page = max((self.address + start) // HUGE_PAGE * HUGE_PAGE, round_up(self.address, HUGE_PAGE))
        while page < self.address + end and page + HUGE_PAGE <= self.address + self.size:
            if page not in self._huge_pages and len(self._huge_pages) * HUGE_PAGE <= _MOST_WASTE * self._touched:
                self._huge_pages.add(page)
                use_huge_pages(page, HUGE_PAGE)
            page += HUGE_PAGE

    def require_live(self) -> None:
        if self.freed_at is not None:
            raise Fault(UseAfterFree(self, self.freed_at))

    def checked(self, region: Region, *, write: bool = False) -> Region:
        """`region`, if it is in bounds. Reads may use all the slack, writes only the rest of the last block."""
        if region.start < 0 or region.end > (self.writable if write else self.capacity):
            raise Fault(self.overrun(region, write))
        return region

    def reach(self, region: Region, *, write: bool = False) -> Region:
        """As `checked`, but an overrun that stays within the margins gives the same bytes in the Surroundings."""
        if region.start >= 0 and region.end <= (self.writable if write else self.capacity):
            return region
        if region.start < -MARGIN_BEFORE or region.end > self.capacity + MARGIN_AFTER:
            return self.checked(region, write=write)
        if self.surroundings is None:
            self.surroundings = Surroundings(self)
        if region.offsets is not None:
            return Region.scattered(self.surroundings, region.offsets + MARGIN_BEFORE, region.width)
        return region.moved(self.surroundings, MARGIN_BEFORE)

    def overrun(self, region: Region, write: bool) -> Overrun:
        is_rounding = write and region.start >= 0 and region.end <= self.writable
        return Overrun(self, region.start, region.end, region.size, write, is_rounding)


class Surroundings(Allocation):
    """An allocation with both its margins. A region that overruns the allocation lies in this space instead."""

    __slots__ = ("allocation",)

    def __init__(self, allocation: Allocation) -> None:
        size = allocation.capacity + _GAP
        super().__init__(
            allocation.name, allocation.address - MARGIN_BEFORE, size, size, allocation.device, allocation.site
        )
        self.allocation, self.ready = allocation, False

    def prepare(self, start: int, end: int, *, overwritten: bool = False) -> None:
        """The margins are filled before every access, which also drops what was written to them."""
        inner = self.allocation
        inner.prepare(max(start - MARGIN_BEFORE, 0), min(end - MARGIN_BEFORE, inner.writable))
        self.array[start : min(end, MARGIN_BEFORE)] = inner.fresh_byte
        self.array[max(start, MARGIN_BEFORE + inner.writable) : end] = inner.fresh_byte
        inner.refresh(inner.writable, inner.capacity)


class _Arena:
    """Hands out rising addresses and reuses none until it wraps, so that a stale pointer stays stale."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end, self.next = start, end, start + _GAP


class Memory:
    def __init__(self, system: System) -> None:
        self._system = system
        self.fd = memory_file("ascendsim")
        os.ftruncate(self.fd, MAPPING_BYTES)
        bases = range(FIRST_BASE, LAST_BASE, MAPPING_BYTES)
        self.base = next((base for base in bases if map_at(base, MAPPING_BYTES, self.fd)), 0)
        if not self.base:
            os.close(self.fd)
            raise OutOfMemoryError(
                "no address space for device memory: close unused machines (a process holds 8), or lift `ulimit -v`"
            )
        self.end = self.base + MAPPING_BYTES
        self.used = [0] * len(system.devices)
        self._device_arena = _Arena(self.base, self.base + PINNED_OFFSET)
        self._pinned_arena = _Arena(self.base + PINNED_OFFSET, self.end)
        self._starts: list[int] = []
        self._allocations: list[Allocation] = []  # by address; with the most recently freed ones
        self._freed: deque[Allocation] = deque()  # in quarantine, oldest first
        self._freed_bytes = 0

    def allocate(
        self,
        size: int,
        device: int | None,
        site: Site = UNKNOWN_SITE,
        *,
        name: str = "",
        slack: bool = True,
        zeroed: bool = False,
        alignment: int = PAGE,
        kind: type[Allocation] = Allocation,
    ) -> Allocation:
        """Device memory, or with `device` None pinned host memory, whose bytes count as defined."""
        capacity = round_up(size, BLOCK) + BLOCK if slack and device is not None else size
        if device is not None and self.used[device] + capacity > self._system.chip.hbm_bytes:
            free = self._system.chip.hbm_bytes - self.used[device]
            raise OutOfMemoryError(f"{size} bytes were asked for, and device {device} has {free} free")
        arena = self._pinned_arena if device is None else self._device_arena
        address = self._place(arena, capacity, max(alignment, PAGE))
        name = name or ("pinned host memory" if device is None else "device memory")
        allocation = kind(name, address, size, capacity, device, site)
        allocation.fresh_byte = self._system.fresh_byte
        index = bisect_left(self._starts, address)
        self._starts.insert(index, address)
        self._allocations.insert(index, allocation)
        if device is not None:
            self.used[device] += capacity
            if not zeroed:
                allocation.poison()
        self._system.observer.allocate(allocation, defined=zeroed or device is None)
        return allocation

    def free(self, allocation: Allocation, site: Site = UNKNOWN_SITE) -> None:
        self._system.observer.free(allocation, site)
        allocation.freed_at, allocation.ready = site, False
        allocation.notes.clear()
        touched = allocation.surroundings or allocation
        release_pages(touched.address, round_up(touched.capacity, PAGE))
        if allocation.device is not None:
            self.used[allocation.device] -= allocation.capacity
        self._freed.append(allocation)
        self._freed_bytes += allocation.capacity
        while len(self._freed) > _QUARANTINED_FREES or self._freed_bytes - allocation.capacity > _QUARANTINED_BYTES:
            self._end_oldest_quarantine()

    def contains(self, address: int) -> bool:
        return self.base <= address < self.end

    def find(self, address: int) -> Allocation | None:
        """The allocation, live or recently freed, that holds `address`."""
        allocation = self._at_or_below(address)
        return allocation if allocation and address < allocation.address + max(allocation.capacity, 1) else None

    def locate(self, address: int) -> Allocation:
        """The live allocation that an access at `address` means, even if it starts a little outside. Else a Fault."""
        allocation = self._at_or_below(address + MARGIN_BEFORE)
        if allocation is None or address >= allocation.address + allocation.capacity + MARGIN_AFTER:
            raise Fault(WildAddress(address, 0 <= address < PAGE, address < 0 or self.contains(address)))
        if not allocation.ready:
            allocation.require_live()
        return allocation

    def region(self, address: int, width: int, *dims: tuple[int, int], write: bool = False) -> Region:
        """A checked region at a device address; `dims` as for Region.strided. Raises Fault."""
        allocation = self.locate(address)
        offset = address - allocation.address
        region = Region.strided(allocation, offset, width, *dims) if dims else Region(allocation, offset, width)
        return (
            region
            if offset >= 0 and region.end <= allocation.size and not dims
            else allocation.checked(region, write=write)
        )

    def live(self) -> list[Allocation]:
        return [allocation for allocation in self._allocations if allocation.freed_at is None]

    def close(self) -> None:
        if self.fd >= 0:
            for allocation in self._allocations:  # a prepared instruction may keep one, and should keep no history
                allocation.notes.clear()
            unmap(self.base, MAPPING_BYTES)
            os.close(self.fd)
            self.fd = -1

    def _at_or_below(self, address: int) -> Allocation | None:
        index = bisect_right(self._starts, address)
        return self._allocations[index - 1] if index else None

    def _end_oldest_quarantine(self) -> None:
        allocation = self._freed.popleft()
        self._freed_bytes -= allocation.capacity
        index = bisect_left(self._starts, allocation.address)
        del self._starts[index], self._allocations[index]

    def _place(self, arena: _Arena, capacity: int, alignment: int) -> int:
        for address in (arena.next, arena.start + _GAP):
            while (address := round_up(address, alignment)) + capacity + _GAP <= arena.end:
                below = self._at_or_below(address + capacity + _GAP)
                if below is None or below.address + below.capacity + _GAP <= address:
                    arena.next = address + capacity + _GAP
                    return address
                address = below.address + below.capacity + _GAP
        if not self._freed:
            raise OutOfMemoryError(f"{capacity} bytes were asked for, and no free range of addresses is that large")
        while self._freed:
            self._end_oldest_quarantine()
        return self._place(arena, capacity, alignment)
