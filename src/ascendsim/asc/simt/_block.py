"""A block of Python threads, each on a greenlet. It follows the same order as executor/device/threads.cpp."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, cast

import numpy as np
from greenlet import getcurrent, greenlet

from ascendsim.asc._program import as_trap
from ascendsim.asc.simt._footprints import Footprints
from ascendsim.asc.simt._positions import Position, counting_rounds, position
from ascendsim.check.threads import ThreadRaces, ThreadReports, Use
from ascendsim.isa.functions.function_call import Batch, Poll
from ascendsim.isa.simt.blocks import WARP_SIZE, BlockShape, KernelArrays
from ascendsim.isa.simt.operations import RunningThread
from ascendsim.machine.core import RUNNING_CORE, Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.launch import Trap
from ascendsim.machine.observer import Observer
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import UNKNOWN_SITE, Site

_ACCESSES_PER_REST, _TRIES_PER_NUDGE, _MOST_WATCHED = 2048, 500, 256


class _State(Enum):
    READY = auto()
    CONVERGING = auto()
    AT_BARRIER = auto()
    SPINNING = auto()
    RESTING = auto()
    ENDED = auto()


@dataclass(eq=False)
class _Thread:
    rank: int
    runner: greenlet | None = None
    state: _State = _State.READY
    site: Site = UNKNOWN_SITE  # where it waits
    position: Position = ()
    offer: Any = None
    exchanges: bool = False  # or else it only fences
    group: Mapping[int, Any] = field(default_factory=dict)
    just_fenced: bool = False
    accesses: int = 0
    # The reads since memory last changed, each with whether it has come round with nothing new between.
    reads: dict[Hashable, int] = field(default_factory=dict)
    version: int = -1
    states: set[int] = field(default_factory=set)
    polled: Region | None = None
    fingerprint: int = 0  # where it last spun, once it has been nudged


class PythonBlock(RunningThread):
    """The vector pipe runs it as a Function. The operations that its threads call get it as their RunningThread."""

    noun = "SIMT"

    def __init__(self, core: Core, shape: BlockShape, body: Callable[[], object], *, converges: bool) -> None:
        super().__init__(core, shape)
        self._body, self._converges = body, converges
        self._reports = ThreadReports(core, shape, core.site)
        self._races = None if type(core.observer) is Observer else ThreadRaces(self._reports, shape.size)
        self._threads = [_Thread(rank) for rank in range(shape.size)]
        self._warps = [self._threads[first : first + WARP_SIZE] for first in range(0, shape.size, WARP_SIZE)]
        self._thread = self._threads[0]
        self._uses: dict[Hashable, Use] = {}
        self._footprints = Footprints()
        self._version = self._free_tries = 0  # the version rises whenever memory changes
        self._fenced = self._lenient = False

    @property
    def rank(self) -> int:
        return self._thread.rank

    def count_step(self) -> None:
        self._thread.accesses += 1
        if self._thread.accesses % _ACCESSES_PER_REST == 0:
            self._wait(_State.RESTING)

    def access(self, instruction: Instruction) -> None:
        thread, write = self._thread, bool(instruction.writes)
        region = (instruction.writes or instruction.reads)[0]
        if region.space.on_chip and self._core.launch.threads is not None:
            self._core.state(KernelArrays).extent(region, write=write)
        after_fence = write and thread.just_fenced and not instruction.atomic
        kind = (instruction.site, write, instruction.atomic, instruction.flag, after_fence)
        use = self._uses.get(kind) or self._uses.setdefault(kind, Use(*kind))
        self.count_step()
        if instruction.flag and not instruction.atomic:
            self._wait(_State.READY)  # a warp's lanes make a volatile access together
        if instruction.reads:
            self._watch(use, region)
        thread.just_fenced &= not write
        if not region.space.ready:
            region.space.prepare(region.start, region.end)
        self._footprints.add(use, region)
        before = region.load().tobytes()
        assert instruction.run is not None
        instruction.run()
        changed = write and region.load().tobytes() != before
        self._version += changed
        if self._races is not None:
            self._races.access(thread.rank, use, region, changed=changed)

    def meet_block(self) -> None:
        self._wait(_State.AT_BARRIER)

    def meet_warp(self, offer: Any, *, exchanges: bool = True) -> Mapping[int, Any]:
        thread = self._thread
        thread.position, thread.offer, thread.exchanges = position(), offer, exchanges
        self._wait(_State.CONVERGING)
        return thread.group

    def thread_fence(self, *, device: bool) -> None:
        self.meet_warp(None, exchanges=False)
        self._thread.just_fenced = True
        self._fenced |= device
        if self._races is not None:
            self._races.fence(self.rank)

    def advance(self) -> Batch:
        self._version += 1
        version = self._version
        try:
            with counting_rounds() if self._converges else nullcontext():
                spinner = self._run()
        except Fault as fault:
            raise self._reports.in_thread(fault, self.rank) from None
        except Trap as trap:
            raise Trap(f"{self._reports.full_name(self.rank)}: {trap}") from trap.__cause__
        if self._races is not None:
            self._races.judge()
        ended = all(thread.state is _State.ENDED for thread in self._threads)
        batch = Batch(self._footprints.hand_over(), ended, self._version != version, self._fenced)
        batch.yields = not ended and spinner is None
        if spinner is not None and spinner.polled is not None:
            states = [(thread.rank, thread.fingerprint) for thread in self._in_state(_State.SPINNING)]
            state = hash(tuple(states)) if self._lenient else 0
            batch.poll = Poll(spinner.site, spinner.polled, self.shape.thread_name(spinner.rank), state)
        return batch

    def nudge(self) -> None:
        self._free_tries, self._lenient = _TRIES_PER_NUDGE, True

    def close(self) -> None:
        for thread in self._threads:
            runner, thread.runner = thread.runner, None
            if runner:
                runner.parent = getcurrent()
                runner.throw()

    def _run(self) -> _Thread | None:
        """Until the end, or a turn for the others. Returns a thread that spins, if no thread does anything else."""
        while True:
            for warp in self._warps:
                self._run_warp(warp)
            resting, spinning = self._in_state(_State.RESTING), self._in_state(_State.SPINNING)
            if resting:
                for thread in resting:
                    thread.state = _State.READY
                return None
            if spinning and all(thread.version == self._version for thread in spinning):
                return spinning[0]
            if not spinning and not self._open_barrier():
                return None

    def _in_state(self, state: _State) -> list[_Thread]:
        return [thread for thread in self._threads if thread.state is state]

    def _run_warp(self, warp: list[_Thread]) -> None:
        for thread in warp:
            if thread.state is _State.SPINNING and thread.version != self._version:
                thread.state = _State.READY
        while (ready := [thread for thread in warp if thread.state is _State.READY]) or self._converge(warp):
            for thread in ready:
                self._thread = thread
                thread.runner = thread.runner or greenlet(self._main)
                thread.runner.parent = getcurrent()
                thread.runner.switch()

    def _converge(self, warp: list[_Thread]) -> bool:
        states = {thread.state for thread in warp}
        waiting = [thread for thread in warp if thread.state is _State.CONVERGING]
        if _State.SPINNING in states:
            waiting = [thread for thread in waiting if self._lenient and not thread.exchanges]
        if not waiting or _State.RESTING in states:
            return False
        first = min(thread.position for thread in waiting)
        group = [thread for thread in waiting if thread.position == first]
        offers = {thread.rank % WARP_SIZE: thread.offer for thread in group}
        for thread in group:
            thread.state, thread.group = _State.READY, offers
        if self._races is not None:
            self._races.meet([thread.rank for thread in group], exchanged=group[0].exchanges)
        return True

    def _open_barrier(self) -> bool:
        waiting = self._in_state(_State.AT_BARRIER)
        if waiting and self._races is not None:
            first = waiting[0]
            arrived = {thread for thread in waiting if thread.site.place == first.site.place}
            if stray := next((thread for thread in self._threads if thread not in arrived), None):
                elsewhere = None if stray.state is _State.ENDED else stray.site
                self._reports.divergence(first.site, first.rank, len(arrived), stray.rank, elsewhere)
            self._races.barrier()
        for thread in waiting:
            thread.state = _State.READY
        return bool(waiting)

    def _main(self) -> None:
        thread = self._thread
        RUNNING_CORE.set(cast(Core, self))
        with np.errstate(all="ignore"), as_trap(self._core), self.refusing_scalar_operations():
            self._body()
        thread.state, thread.runner = _State.ENDED, None

    def _wait(self, state: _State) -> None:
        thread = self._thread
        thread.state, thread.site = state, self.site
        parent = getcurrent().parent
        assert parent is not None
        parent.switch()
        self.site = thread.site

    def _watch(self, use: Use, region: Region) -> None:
        """Parks a thread that has come round to the same read, with nothing new read and nothing changed."""
        thread, key = self._thread, (use, region.space, region.start)
        if thread.version != self._version or len(thread.reads) > _MOST_WATCHED:
            thread.version = self._version
            thread.reads.clear()
            thread.states.clear()
        known = thread.reads.get(key)
        thread.reads[key] = len(thread.reads) + (known is None)
        if known != len(thread.reads):
            return
        if not use.synchronises and len(thread.states) < _MOST_WATCHED:
            # A plain loop may only be reloading its bound. It is a poll if the thread's state repeats too.
            state = self._core.program.fingerprint()
            use.polled = state in thread.states
            thread.states.add(state)
        if use.synchronises:
            self._free_tries = max(self._free_tries - 1, 0)
            if not self._free_tries:
                thread.polled = region
                thread.fingerprint = self._core.program.fingerprint() if self._lenient else 0
                self._wait(_State.SPINNING)
