"""A rendezvous of cores: once every sender has signalled, every receiver gets a signal."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ascendsim.machine.agents import Stamp, join_stamps
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.deadlocks import AbsentCores
from ascendsim.machine.sites import Site


class Member(NamedTuple):
    """A core of a launch, whether or not it has started."""

    block: int
    kind: CoreKind
    sub_block: int

    def __str__(self) -> str:
        which = f" {self.sub_block}" * bool(self.sub_block)
        return f"block {self.block}'s {self.kind.value} core{which}"


def member_of(core: Core) -> Member:
    return Member(core.block.index, core.kind, core.sub_block)


def members(run: KernelRun, kinds: Sequence[CoreKind], block: int | None = None) -> list[Member]:
    kernel = run.launch.kernel
    counts = {CoreKind.CUBE: kernel.cubes, CoreKind.VECTOR: kernel.vectors}
    blocks = range(run.launch.blocks) if block is None else [block]
    return [Member(index, kind, sub) for index in blocks for kind in kinds for sub in range(counts[kind])]


class Rendezvous:
    def __init__(self, run: KernelRun, senders: Sequence[Member], inboxes: Sequence[Semaphore]) -> None:
        self._run = run
        self.inboxes = inboxes
        self.arrivals: dict[Member, deque[Stamp]] = {sender: deque() for sender in senders}
        self._absent = len(senders)
        self.site: Site = run.task.site  # of the latest signal

    def signal(self, core: Core, pipe: PipeId) -> None:
        """Arrive once `pipe` has finished its earlier work."""
        self.site = core.site
        core.polls.signalled()
        if pipe is PipeId.S:
            core.fence()
        core.post(pipe, lambda pipe: self._arrive(core.state(member_of), pipe.signal()))

    def absent(self) -> AbsentCores:
        run = self._run
        absent = [sender for sender, stamps in self.arrivals.items() if not stamps]
        returned = [str(member) for member in absent if self._has_returned(member)]
        elsewhere = [str(member) for member in absent if not self._has_returned(member)]
        return AbsentCores(self.site, returned, elsewhere, run.task.site, run.launch.blocks, run.unstarted)

    def _has_returned(self, member: Member) -> bool:
        block = self._run.blocks.get(member.block)
        if block is None:
            return member.block < self._run.launch.blocks - self._run.unstarted
        return any(
            member_of(core) == member and core.process is not None and core.process.ended for core in block.cores
        )

    def _arrive(self, sender: Member, stamp: Stamp) -> None:
        self._absent -= not self.arrivals[sender]
        self.arrivals[sender].append(stamp)
        if not self._absent:
            joined = join_stamps(self._run.task.system, [stamps.popleft() for stamps in self.arrivals.values()])
            self._absent = sum(not stamps for stamps in self.arrivals.values())
            for inbox in self.inboxes:
                inbox.give(joined)


class _Barriers:
    def __init__(self, run: KernelRun) -> None:
        self.rendezvous_table: dict[Hashable, tuple[Rendezvous, dict[Member, Semaphore]]] = {}


def meet(
    core: Core,
    name: str,
    kinds: Sequence[CoreKind],
    *,
    key: Hashable = None,
    count: int | None = None,
    pipes: tuple[PipeId, PipeId] = (PipeId.S, PipeId.S),
) -> None:
    """A barrier among the launch's cores of `kinds`, or the first `count`. One pipe arrives and one waits."""
    run = core.block.run
    rendezvous_table = run.state(_Barriers).rendezvous_table
    key = (name, tuple(kinds), key, count)
    if key not in rendezvous_table:
        everyone = members(run, kinds)[:count]
        advice = (
            "every core must reach it, all at once: launch no more blocks than cores, in batch mode if streams overlap"
        )
        inboxes = {member: Semaphore(f"the other cores at {name}", help=advice) for member in everyone}
        rendezvous = Rendezvous(run, everyone, list(inboxes.values()))
        for inbox in inboxes.values():
            inbox.causes = lambda: [rendezvous.absent()]
        rendezvous_table[key] = rendezvous, inboxes
    rendezvous, inboxes = rendezvous_table[key]
    if member_of(core) in inboxes:
        rendezvous.signal(core, pipes[0])
        core.take(pipes[1], inboxes[member_of(core)])
