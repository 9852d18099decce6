"""Turns races into findings, one for each cause. A race on a small read waits first: the read may be a poll's."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Clock, Component
from ascendsim.check.polls import Polls, polling_side
from ascendsim.check.rules import with_stores
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Finding, Findings
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.problems.races import Race
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task

_UNCERTAIN_WITHIN = (PipeId.MTE1, PipeId.FIX)  # whether these pipes keep their own order is not documented


@dataclass
class _Unordered:
    """Two accesses that race, with what is known only when the second is made."""

    agent: Agent
    earlier: Access
    later: Access
    is_overtaken: bool
    dump: Site | None
    count: int = 1


class RaceReports:
    def __init__(self, findings: Findings, polls: Polls) -> None:
        self._findings = findings
        self._polls = polls
        self._known: dict[Hashable, tuple[Finding, Hashable]] = {}  # with its first cause
        self._first_races: dict[Finding, Race] = {}
        self._suspects: dict[Task, dict[Hashable, _Unordered]] = {}  # by the task that may be polling

    def race(self, agent: Agent, earlier: Access, later: Access) -> None:
        read = polling_side(earlier, later)
        write = earlier if read is later else later
        if not later.region.space.on_chip and self._polls.is_excused(earlier, later):
            return
        race = _Unordered(agent, earlier, later, _is_overtaken(agent, earlier, later), _dump_between(earlier, later))
        task = None if read is None else _task(read)
        if read is None or task is None or task.process is None:
            if read is None or not self._polls.is_excused(earlier, later, by_line=True):
                self._report(race)
            return
        key = (_pair(race), read.component, read.region.space, read.region.key, write.region.key)
        known = self._suspects.setdefault(task, {}).setdefault(key, race)
        known.count += known is not race

    def judge(self, task: Task | None = None) -> None:
        """Report the suspects of a task that has ended, or of all tasks, unless they have turned out to be polls."""
        for each in list(self._suspects) if task is None else [task]:
            for race in self._suspects.pop(each, {}).values():
                if not self._polls.is_excused(race.earlier, race.later, by_line=True):
                    self._report(race).count += race.count - 1

    def _report(self, race: _Unordered) -> Finding:
        agent, earlier, pair = race.agent, race.earlier, _pair(race)
        if pair in self._known:
            finding, cause = self._known[pair]
            finding.hit(agent)
            self._findings.hits += 1
        else:
            causes = _causes(earlier, race.later)
            if (explanation := _explanation(agent, earlier)) is not None:
                causes.insert(0, explanation)
            problem = self._problem(race)
            finding, cause = self._known[pair] = self._findings.report(problem, agent=agent, causes=causes), causes[0]
            first = self._first_races.setdefault(finding, problem)
            if explanation is None and first.events and (news := [e for e in problem.events if e not in first.events]):
                first.events += news
                finding.help = self._findings.word(first).help
        _assume_repaired(agent, earlier, cause)
        return finding

    def _problem(self, race: _Unordered) -> Race:
        first, second = race.earlier.component, race.later.component
        problem = Race(race.earlier.side(), race.later.side(), [], race.is_overtaken, dump=race.dump)
        problem.warning = race.dump is not None or (first is second and second.pipe in _UNCERTAIN_WITHIN)
        if first.group is not second.group:
            problem.stale_poll = self._polls.stale_poll(second.group) or self._polls.stale_poll(first.group)
        elif first.pipe is not None and second.pipe is not None:
            problem.events.append((first.pipe, second.pipe))
        return problem


def _is_overtaken(agent: Agent, earlier: Access, later: Access) -> bool:
    """Whether the read has waited for an earlier round of this write, so what is missing is the signal back."""
    write = earlier if earlier.write else later
    first = write.first_round
    if (earlier.write and later.write) or first is None or earlier.component.group is later.component.group:
        return False
    clock: Clock = agent.clock
    return write is later or clock.now().covers(first.component, first.tick)


def _dump_between(earlier: Access, later: Access) -> Site | None:
    group = later.component.group
    if group.dumped is None or earlier.component.group is not group:
        return None
    ticks, site = group.dumped
    return site if earlier.tick <= ticks[earlier.component.index] else None


def _causes(earlier: Access, later: Access) -> list[Hashable]:
    """Within a task, races between the same pipes that share a line are one. Between tasks, all of that pair are."""
    tasks, places = (_task(earlier), _task(later)), (earlier.site.place, later.site.place)
    if tasks[0] is not tasks[1]:
        return [frozenset(task.site.place if task else place for task, place in zip(tasks, places, strict=True))]
    pipes = (
        frozenset((earlier.component.pipe, later.component.pipe))
        if earlier.component.group is later.component.group
        else None
    )
    return [(pipes, place) for place in places]


def _assume_repaired(agent: Agent, earlier: Access, cause: Hashable) -> None:
    """A missing flag also breaks every chain that ran through it. Those races are the same finding.

    So the agent's clock gets what the flag would have carried, on stand-in components that order nothing.
    """
    clock: Clock = agent.clock
    group = clock.group
    if agent.core is None or earlier.component.group is not group or earlier.component.pipe is None:
        return
    if not agent.core.pipes:  # a suspect, judged after its core has retired: no access is left to explain
        return
    told = with_stores(agent.core.pipes[earlier.component.pipe].clock)
    assumed = {}
    for component in group.components:
        known, tick = clock.local(component.index), told.local(component.index)
        stand_in, _ = group.assumed.get(component) or (Component(group, component.index, component.label), None)
        tick = max(tick, told.shared.tick_of(stand_in))
        if tick > max(known, clock.shared.tick_of(stand_in)):
            group.assumed[component], assumed[stand_in] = (stand_in, cause), tick
    if assumed:
        clock.shared = clock.shared.with_ticks(assumed)


def _explanation(agent: Agent, earlier: Access) -> Hashable | None:
    """The cause of an earlier race whose repair would also order `earlier` before the agent's access."""
    clock: Clock = agent.clock
    stand_in, cause = clock.group.assumed.get(earlier.component, (None, None))
    return cause if stand_in is not None and clock.shared.tick_of(stand_in) >= earlier.tick else None


def _task(access: Access) -> Task | None:
    return access.component.group.task


def _pair(race: _Unordered) -> Hashable:
    earlier, later = race.earlier, race.later
    relation = (earlier.component.group is later.component.group, _task(earlier) is _task(later), race.dump is None)
    return earlier.site, later.site, earlier.component.pipe, later.component.pipe, relation
