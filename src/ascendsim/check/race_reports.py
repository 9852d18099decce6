"""Words for a race, and the wait before a small access is judged: it may yet turn out to be a flag's."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Clock, Lane
from ascendsim.check.flags import Flags
from ascendsim.check.rules import with_stores
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Finding, Findings, Kind, Note, Severity
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.polling import FLAG_BYTES, POLL_BYTES
from ascendsim.machine.tasks import Task

_UNCERTAIN_WITHIN = (PipeId.MTE1, PipeId.FIX)  # whether these pipes keep their own order is not documented
_MOST_SUSPECTS_PER_PAIR = 4096


@dataclass
class _Suspect:
    agent: Agent
    earlier: Access
    later: Access
    count: int = 0


class RaceReports:
    def __init__(self, findings: Findings, flags: Flags) -> None:
        self._findings = findings
        self._flags = flags
        self._known: dict[Hashable, tuple[Finding, Hashable]] = {}  # with its first cause
        self._suspects: dict[Hashable, dict[Hashable, _Suspect]] = {}

    def race(self, agent: Agent, earlier: Access, later: Access) -> None:
        if later.region.space.on_chip or not _may_be_flag(earlier, later):
            self._report(agent, earlier, later)
        elif not self._is_flag(earlier, later):
            suspects = self._suspects.setdefault(_pair(earlier, later), {})
            where: Hashable = (later.region.space, later.region.key)
            if where not in suspects and len(suspects) >= _MOST_SUSPECTS_PER_PAIR:
                where = next(iter(suspects))
            if where not in suspects:
                suspects[where] = _Suspect(agent, earlier, later)
            suspects[where].count += 1

    def judge(self) -> None:
        """Report the suspects whose tasks have ended with no sign of a poll."""
        for pair, suspects in list(self._suspects.items()):
            for where, suspect in list(suspects.items()):
                accesses = (suspect.earlier, suspect.later)
                if any(task is not None and task.process is not None for task in map(_task, accesses)):
                    continue
                del suspects[where]
                if not self._is_flag(*accesses, by_line=True):
                    self._report(suspect.agent, *accesses).count += suspect.count - 1
            if not suspects:
                del self._suspects[pair]

    def _is_flag(self, earlier: Access, later: Access, *, by_line: bool = False) -> bool:
        judged = [earlier, later] if earlier.write and later.write else [later if earlier.write else earlier]
        return any(self._flags.is_flag(access, by_line=by_line) for access in judged)

    def _report(self, agent: Agent, earlier: Access, later: Access) -> Finding:
        pair = _pair(earlier, later)
        if pair in self._known:
            finding, cause = self._known[pair]
            finding.hit(agent)
            self._findings.hits += 1
        else:
            causes = _causes(earlier, later)
            if (explanation := _explanation(agent, earlier)) is not None:
                causes.insert(0, explanation)
            finding, cause = self._known[pair] = self._describe(agent, earlier, later, causes), causes[0]
        _imagine_repaired(agent, earlier, cause)
        return finding

    def _describe(self, agent: Agent, earlier: Access, later: Access, causes: list[Hashable]) -> Finding:
        notes = [earlier.note(later), later.note(earlier)]
        if _task(earlier) is not _task(later):
            places = (earlier.site.place, later.site.place)
            queued = (task for task in map(_task, (earlier, later)) if task and task.site.place not in places)
            notes += [Note(task.site, f"queues {task.name} on {task.queue.label}") for task in queued]
        uncertain = earlier.lane is later.lane and later.lane.pipe in _UNCERTAIN_WITHIN
        return self._findings.report(
            Kind.RACE,
            f"{later.name} {later.verb} {later.region.size} bytes of {later.region.space.name} "
            f"that {earlier.name} may still be {'writing' if earlier.write else 'reading'}",
            *notes,
            severity=Severity.WARNING if uncertain else Severity.ERROR,
            help=_advice(earlier, later),
            agent=agent,
            causes=causes,
        )


def _causes(earlier: Access, later: Access) -> list[Hashable]:
    """Within a task, races between the same pipes that share a line are one. Between tasks, all of that pair are."""
    tasks, places = (_task(earlier), _task(later)), (earlier.site.place, later.site.place)
    if tasks[0] is not tasks[1]:
        return [frozenset(task.site.place if task else place for task, place in zip(tasks, places, strict=True))]
    pipes = frozenset((earlier.lane.pipe, later.lane.pipe)) if earlier.lane.group is later.lane.group else None
    return [(pipes, place) for place in places]


def _imagine_repaired(agent: Agent, earlier: Access, cause: Hashable) -> None:
    """A missing flag also breaks every chain that ran through it. Those races are the same finding.

    So the agent learns what the flag would have told it, on imagined lanes that order nothing.
    """
    clock: Clock = agent.clock
    if agent.core is None or earlier.lane.group is not clock.group or earlier.lane.pipe is None:
        return
    if not agent.core.pipes:  # a suspect, judged after its core has retired: no access is left to explain
        return
    told = with_stores(agent.core.pipes[earlier.lane.pipe].clock)
    imagined = {}
    for lane, known, tick in zip(clock.group.lanes, clock.local, told.local, strict=True):
        ghost, _ = clock.group.imagined.get(lane) or (Lane(clock.group, lane.index, lane.label), None)
        tick = max(tick, told.shared.get(ghost, 0))
        if tick > max(known, clock.shared.get(ghost, 0)):
            clock.group.imagined[lane], imagined[ghost] = (ghost, cause), tick
    if imagined:
        clock.shared = clock.shared | imagined


def _explanation(agent: Agent, earlier: Access) -> Hashable | None:
    clock: Clock = agent.clock
    ghost, cause = clock.group.imagined.get(earlier.lane, (None, None))
    return cause if ghost is not None and clock.shared.get(ghost, 0) >= earlier.tick else None


def _task(access: Access) -> Task | None:
    return access.lane.group.task


def _pair(earlier: Access, later: Access) -> Hashable:
    relation = (earlier.lane.group is later.lane.group, _task(earlier) is _task(later))
    return earlier.site, later.site, earlier.lane.pipe, later.lane.pipe, relation


def _may_be_flag(one: Access, other: Access) -> bool:
    if one.write and other.write:
        return min(one.region.size, other.region.size) <= FLAG_BYTES
    return (other if one.write else one).region.size <= POLL_BYTES


def _advice(earlier: Access, later: Access) -> str:
    first, second = earlier.lane, later.lane
    tasks = (_task(earlier), _task(later))
    if first.group is second.group and first.pipe is not None and second.pipe is not None:
        if first.pipe is second.pipe:
            return f"between them put PipeBarrier<PIPE_{first.pipe.name}>()"
        event = f"<HardEvent::{first.pipe.name}_{second.pipe.name}>(id)"
        return f"between them put SetFlag{event} and WaitFlag{event}"
    if advice := next((task.queue.advice for task in tasks if task and task.queue.advice), ""):
        return advice
    if tasks[0] is None or tasks[1] is None:
        return "synchronise the stream before the host touches this memory, or queue the copy on that stream"
    if tasks[0] is tasks[1]:
        return "order the cores with SyncAll, a cross-core flag or a flag in memory, or give each its own bytes"
    if tasks[0].queue.device is tasks[1].queue.device:
        return "record an event after the one, and then make the other's stream wait for it"
    return "raise a flag only once the data is written, and touch the data only after waiting for this round's flag"
