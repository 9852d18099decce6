"""A call of a vector function: it runs when the vector pipe reaches it, and shows the checks its footprints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, final

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.core import RUNNING_CORE, Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import VECTOR, ByteMask, Instruction
from ascendsim.machine.launch import Trap
from ascendsim.machine.pipes import Pipe
from ascendsim.machine.polls.parking import Parking
from ascendsim.machine.polls.threads import ChipFlags, MemoryFlags
from ascendsim.machine.polls.waits import Waits, whole
from ascendsim.machine.polls.writes import POLL_BYTES
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site


@final
class Footprint:
    """The bytes that one site has accessed. A read leaves out what the same batch wrote before it."""

    def __init__(
        self,
        site: Site,
        region: Region,
        write: bool = False,
        atomic: bool = False,  # reads and writes
        flag: bool = False,  # volatile, polled, or the first store after a fence
        consumes: bool = False,  # undefined bytes are an error
        previous: NDArray[np.uint8] | None = None,  # as for Instruction
    ) -> None:
        self.site, self.region, self.write, self.atomic = site, region, write, atomic
        self.flag, self.consumes, self.previous = flag, consumes, previous
        self.undefined: ByteMask | None = None  # those of the written bytes that stem from undefined ones


class Poll(NamedTuple):
    site: Site
    region: Region
    who: str  # "thread 3"
    state: int  # a hash of every spinning thread's variables, or 0 if that is not known


@final
class Batch:
    """What a function did in one go, with nothing else running."""

    def __init__(self, footprints: list[Footprint], ended: bool, changed: bool = True, fenced: bool = False) -> None:
        self.footprints, self.ended = footprints, ended
        self.changed = changed  # some byte of memory
        self.fenced = fenced  # for the whole device, now or earlier
        self.yields = False  # it may be waiting for others
        self.poll: Poll | None = None  # if nothing is left running but polls, one of them


class VectorFunction(Protocol):
    noun: str  # completes "a ... load"

    def advance(self) -> Batch:
        """Run on. A Fault or a Trap is reported at `core.site`."""

    def nudge(self) -> None:
        """Nothing else can happen: let polls go on for a while, since they may be bounded."""

    def close(self) -> None:
        """The call is over, however it went."""


def call_function(core: Core, function: VectorFunction) -> None:
    if function.noun == "register":
        core.polls.computed()
    else:
        core.polls.progress()
    core.post(VECTOR, _Call(core, function).step)


class _Call:
    def __init__(self, core: Core, function: VectorFunction) -> None:
        self._core, self._function = core, function
        self._pipe = core.pipes[VECTOR]
        self._batch: Batch | None = None
        self._polled = self._spawned = self._nudged = False

    def step(self, pipe: Pipe) -> bool:
        core = self._core
        if self._batch is None and core.scheduler.current is core.process:
            self._advance()  # most calls end at once, and need no process of their own
        if self._batch is not None and self._batch.ended:
            return True
        if not self._spawned:
            self._spawned = True
            core.block.processes.append(core.scheduler.spawn(self._run))
        return False

    def _run(self) -> None:
        core, parking = self._core, Parking(self._pipe)
        RUNNING_CORE.set(core)
        try:
            while self._batch is None or not self._batch.ended:
                if self._batch is not None and self._batch.changed:
                    parking.restart()
                self._advance()
                self._wait(parking)
        except Fault as fault:
            core.fail_with(fault, core.site, self._pipe)
        except Trap as trap:
            assert core.process is not None
            core.process.interrupt(trap)
        else:
            assert core.scheduler.current is not None
            core.block.processes.remove(core.scheduler.current)
            self._pipe.wake()
        finally:
            self._function.close()

    def _wait(self, parking: Parking) -> None:
        batch = self._batch
        assert batch is not None
        if batch.poll is not None and not batch.changed:
            # Every poller has just gone round once, so these are all the bytes that they watch.
            poll, watched = batch.poll, [each.region for each in batch.footprints]
            wait = parking.wait_for_change([poll.region], poll.site, poll.region, f"in {poll.who} ")
            # The first nudge also frees the lanes that a poll of their warp holds up.
            endless = self._nudged and bool(poll.state) and parking.repeats(poll.state)
            if parking.park(watched, wait, endless=endless):
                parking.restart()
            else:
                self._nudged = True
                self._function.nudge()
        elif batch.yields:
            self._core.scheduler.recheck_pollers()
            self._core.scheduler.pause()
        else:
            self._core.scheduler.mind_the_time()

    def _advance(self) -> None:
        scalar_site = self._core.site
        try:
            batch = self._batch = self._function.advance()
        except BaseException:
            self._function.close()
            raise
        self._core.site = scalar_site
        self._show(batch)
        self._polled |= batch.poll is not None
        if batch.ended:
            self._function.close()

    def _show(self, batch: Batch) -> None:
        pipe = self._pipe
        flags: dict[Space, list[Footprint]] = {}
        for each in batch.footprints:
            if not (each.flag or each.write or each.region.space.on_chip):
                each.flag = MemoryFlags.holds_flag(each.region)
            if each.flag or each.atomic:
                flags.setdefault(each.region.space, []).append(each)
        for space, accesses in flags.items():
            self._acquire(space, accesses)
        for each in sorted(batch.footprints, key=_checking_order):
            # A poll of UB would seem to race with the store that ends it.
            if each.write or not (each.flag and each.region.space.on_chip):
                pipe.perform(self._instruction(each))
        if batch.poll is not None and not batch.poll.region.space.on_chip:
            # Whatever the batch wrote is defined by now.
            poll = Footprint(batch.poll.site, batch.poll.region, flag=True)
            pipe.perform(self._instruction(poll).but(consumes=True))
        for space, accesses in flags.items():
            if space.on_chip:
                self._core.state(ChipFlags).release(pipe)
            elif batch.fenced or any(each.flag for each in accesses):
                MemoryFlags.of(space).release(pipe, [each.region for each in accesses if each.write and each.flag])
            else:
                MemoryFlags.of(space).note_atomics(pipe)

    def _acquire(self, space: Space, accesses: Sequence[Footprint]) -> None:
        pipe = self._pipe
        if space.on_chip:
            self._core.state(ChipFlags).acquire(pipe, polled=self._polled)
            return
        MemoryFlags.of(space).acquire(pipe, only_atomics=not any(each.flag for each in accesses))
        reads = [each for each in accesses if (self._polled if each.atomic else not each.write)]
        for each in reads:
            if each.region.size <= POLL_BYTES:
                self._core.state(_thread_waits).accept(whole(each.site, each.region))

    def _instruction(self, footprint: Footprint) -> Instruction:
        regions, kind = [footprint.region], "atomic" if footprint.atomic else "store" if footprint.write else "load"
        undefined = footprint.undefined
        return Instruction(
            f"a {self._function.noun} {kind}{'' if undefined is None else ' of undefined lanes'}",
            regions if footprint.atomic or not footprint.write else (),
            regions if footprint.write else (),
            pipe=VECTOR,
            spread=None if undefined is None else lambda _: [undefined],
            leaves_undefined=undefined is not None,
            site=footprint.site,
            # In device memory, what an atomic adds to stays undefined, and is reported where it is next read.
            consumes=(footprint.consumes or (footprint.atomic and regions[0].space.on_chip)) and not footprint.flag,
            atomic=footprint.atomic and not footprint.flag,
            flag=footprint.flag,
            tensors=False,
            in_order=True,
            previous=footprint.previous,
        )


def _thread_waits(core: Core) -> Waits:
    return Waits(core.pipes[VECTOR])


def _checking_order(footprint: Footprint) -> int:
    if not footprint.write:
        return 0 if footprint.flag else 1
    if footprint.atomic and not footprint.flag:
        return 4
    return 3 if footprint.flag else 2
