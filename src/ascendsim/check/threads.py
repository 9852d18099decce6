"""Checks among the threads of one SIMT block.

Two accesses by different threads, one a write, race unless one of these came between them:

- a block barrier;
- within a warp, a vote, shuffle or reduction;
- a fence and then a flag by the first one's warp, and a read of a flag by the second thread. A read needs no fence.

Flags are atomics, volatile and polled accesses, and the first store after a fence. They do not race with each other,
and neither does a write that changes nothing. For C++ threads native/device/thread_races.cpp applies the same rules.
"""

from __future__ import annotations

from typing import NamedTuple

from ascendsim.isa.simt.blocks import BlockShape
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind, Note
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.regions import Space
from ascendsim.machine.sites import Site


class ThreadAccess(NamedTuple):
    thread: int
    site: Site
    write: bool
    atomic: bool

    @property
    def verb(self) -> str:
        return "atomically changes" if self.atomic else "writes" if self.write else "reads"


class ThreadReports:
    def __init__(self, core: Core, shape: BlockShape, call_site: Site) -> None:
        self._core, self._shape, self._call_site = core, shape, call_site

    def race(self, earlier: ThreadAccess, later: ThreadAccess, space: Space, offset: int, count: int) -> None:
        first, second = self._shape.thread_name(earlier.thread), self._shape.thread_name(later.thread)
        both_write = earlier.write and later.write
        finding = self._core.system.findings.report(
            Kind.RACE,
            f"{second} {later.verb} byte {offset} of {space.name}, which {first} of the same block may still be "
            f"{'writing' if earlier.write else 'reading'}",
            Note(earlier.site, f"{earlier.verb}, in {first}"),
            Note(later.site, f"{later.verb}, in {second}"),
            help="give each thread its own element, use an atomic, or put asc_syncthreads() between them"
            if both_write or earlier.site.place == later.site.place
            else "put asc_syncthreads() between them, or a fence and then a flag",
            agent=self._core.pipes[PipeId.V],
            causes=[("threads", access.site.place) for access in (earlier, later)],
        )
        finding.count += count - 1

    def divergence(self, site: Site, first: int, arrived: int, stray: int, stray_site: Site | None) -> None:
        """`arrived` threads wait at `site`; `stray` waits at another barrier, or has ended."""
        if stray_site is not None and stray_site.frames == site.frames:
            return  # the compiler has made two copies of one barrier
        name = self._shape.thread_name(stray)
        self._core.system.findings.report(
            Kind.DIVERGENT_BARRIER,
            f"{arrived} of the {self._shape.size} threads of {self._shape.name} reach a barrier; "
            f"{name} {'has ended' if stray_site is None else 'waits at another'}",
            Note(site, f"{self._shape.thread_name(first)} waits here"),
            *([] if stray_site is None else [Note(stray_site, f"{name} waits here")]),
            help="every thread must reach the same barrier: guard the work, not the barrier",
            agent=self._core.pipes[PipeId.V],
        )

    def over_bound(self, bound: int) -> Fault:
        return Fault(
            Kind.INVALID_ARGUMENT,
            f"{self._shape.size} threads start a function whose launch bound is {bound}",
            Note(self._call_site, "started here"),
            help="raise __launch_bounds__, which is 1024 unless given and at most 2048",
        )

    def in_thread(self, fault: Fault, thread: int) -> Fault:
        return Fault(fault.kind, f"{fault.message}, in {self.full_name(thread)}", *fault.notes, help=fault.help)

    def full_name(self, thread: int) -> str:
        return f"{self._shape.thread_name(thread)} of {self._shape.name}"
