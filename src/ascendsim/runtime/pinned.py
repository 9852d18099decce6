"""Finds a host that uses pinned memory between queuing a copy and waiting for it.

The machine does not see a host's loads and stores. So until the hosts have waited for the task, it keeps a checksum of
the bytes that the task reads, and has the host's pages protected. The first touch then gives its line, and lifts the
protection. The verdict does not depend on when the task happens to run.
"""

from __future__ import annotations

import mmap
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.observer import Observer
from ascendsim.machine.problems.pinned import EarlyHostAccess
from ascendsim.machine.regions import Region, Space, any_overlap
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task
from ascendsim.support.mapping import PAGE

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation
    from ascendsim.runtime.hosts import HostProcess, HostThread
    from ascendsim.runtime.runtime import Runtime
    from ascendsim.runtime.streams import Stream

_OPEN = mmap.PROT_READ | mmap.PROT_WRITE
_NO_TIME = 1e-9  # cycles


class PinnedUse(NamedTuple):
    """Pinned bytes that a task reads or fills."""

    region: Region
    fills: bool
    name: str
    site: Site


class Protection(NamedTuple):
    address: int
    size: int
    access: int  # as mprotect takes it


@dataclass(eq=False)
class _Watch:
    use: PinnedUse
    task: Task
    number: int  # of the task in its stream, from 1
    after_submit: Stamp  # the first thing that a host could do once it is queued
    checksum: int
    pages: range  # that are protected for it
    touched_at: Site | None = None


class _Buffer:
    """The watches on one allocation, and the protection of its pages."""

    def __init__(self, process: HostProcess, space: Space) -> None:
        self.process, self._space = process, space
        self.watches: dict[_Watch, None] = {}
        pages = -(-space.size // PAGE)
        self._counts = np.zeros((2, pages), np.int32)  # of the watches that read each page, and that fill it
        self._access = np.full(pages, _OPEN, np.int8)  # as the host has it

    def count(self, watch: _Watch, change: int) -> None:
        self._counts[int(watch.use.fills), watch.pages.start : watch.pages.stop] += change

    def changes(self) -> Iterator[Protection]:
        wanted = np.where(self._counts[1], 0, np.where(self._counts[0], mmap.PROT_READ, _OPEN)).astype(np.int8)
        changed, self._access = np.where(wanted != self._access, wanted, -1), wanted
        edges = np.flatnonzero(np.diff(changed, prepend=-1, append=-1)).tolist()
        for first, end in pairwise(edges):
            if changed[first] >= 0:
                yield Protection(self._space.address + first * PAGE, (end - first) * PAGE, int(changed[first]))

    def after_write(self, agent: Agent, instruction: Instruction) -> None:
        """What the machine writes is not the host's doing."""
        for watch in self.watches:
            if not watch.use.fills and any_overlap([watch.use.region], instruction.writes):
                watch.checksum = _checksum(watch.use)


class PinnedMemory:
    """The runtime has one."""

    def __init__(self, runtime: Runtime) -> None:
        self._system = runtime.system
        self._queued: dict[Stream, deque[_Watch]] = {}
        self._buffers: dict[Space, _Buffer] = {}
        self._changed: dict[_Buffer, None] = {}

    def watch(self, host: HostThread, stream: Stream, uses: list[PinnedUse]) -> None:
        """Call it just after submitting the task."""
        if not uses or type(self._system.observer) is Observer:
            return
        self._system.host.perform(Instruction(host.call_name, site=host.site, cycles=_NO_TIME))
        after_submit = self._system.host.signal()
        for use in uses:
            space = use.region.space
            if space not in self._buffers:
                self._buffers[space] = _Buffer(host.process, space)
                space.watch(self._buffers[space].after_write)
            watch = _Watch(use, stream.last_task, stream.submitted, after_submit, _checksum(use), _pages(use.region))
            self._queued.setdefault(stream, deque()).append(watch)
            buffer = self._buffers[space]
            buffer.watches[watch] = self._changed[buffer] = None
            buffer.count(watch, 1)

    def touch(self, region: Region, site: Site, *, write: bool) -> None:
        """A host is about to use these bytes. Their pages must be open to it, whatever else is on them."""
        buffer = self._buffers.get(region.space)
        for watch in buffer.watches if buffer else ():
            if write or watch.use.fills:
                if watch.touched_at is None and watch.use.region.overlaps(region):
                    watch.touched_at = site
                if region.start < watch.pages.stop * PAGE and watch.pages.start * PAGE < region.end:
                    self._unprotect(watch)

    def update(self, process: HostProcess) -> list[Protection]:
        """Ends the watches that the hosts have waited for. The process must apply the result before it goes on."""
        observer, host = self._system.observer, self._system.host
        for stream, watches in list(self._queued.items()):
            while watches and stream.finished >= watches[0].number:
                task = watches[0].task
                if task.has_started and not observer.follows(host, task.agent.signal()[1]):
                    break
                self._end(watches.popleft(), judged=task.has_started)
            if not watches:
                del self._queued[stream]
        own = [buffer for buffer in self._changed if buffer.process is process]
        for buffer in own:
            del self._changed[buffer]
        return [change for buffer in own for change in buffer.changes()]

    def forget(self, allocation: Allocation) -> None:
        """Before it is freed, or its process ends."""
        if (buffer := self._buffers.get(allocation)) is not None:
            for watch in list(buffer.watches):
                self._end(watch, judged=watch.task.has_started)
            del self._buffers[allocation]
            self._changed.pop(buffer, None)
            allocation.watcher = None

    def _unprotect(self, watch: _Watch) -> None:
        buffer = self._buffers[watch.use.region.space]
        buffer.count(watch, -1)
        watch.pages, self._changed[buffer] = range(0), None

    def _end(self, watch: _Watch, *, judged: bool) -> None:
        use, task = watch.use, watch.task
        buffer = self._buffers.get(use.region.space)
        if buffer is None or watch not in buffer.watches:
            return
        self._unprotect(watch)
        del buffer.watches[watch]
        # A task that waits for something that a host does later, such as a callback, may wait for this very access.
        if not judged or self._system.observer.follows(task.agent, watch.after_submit[1]):
            return
        if watch.touched_at is not None if use.fills else _checksum(use) != watch.checksum:
            replayed_at = None if task.site is use.site else task.site
            what = use.name, use.fills, use.region.size, use.region.space.name, task.queue.label
            problem = EarlyHostAccess(*what, use.site, replayed_at, watch.touched_at)
            self._system.findings.report(problem, agent=self._system.host, causes=[use.site.place])


def _checksum(use: PinnedUse) -> int:
    return 0 if use.fills else zlib.crc32(use.region.load().data)


def _pages(region: Region) -> range:
    """Those wholly within it if there are any, since a touch of its neighbours would lift the protection."""
    end = -(-region.end // PAGE) if region.end == region.space.size else region.end // PAGE
    return range(-(-region.start // PAGE), end) or range(region.start // PAGE, -(-region.end // PAGE))
