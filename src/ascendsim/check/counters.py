"""Checks that a cross-core flag's counter cannot overflow.

A counter holds a few sets that have not been waited for. If it holds 15, set number 16 must happen after wait number 1,
set 17 after wait 2, and so on. That is judged by the clocks, so it does not matter which core ran ahead in this run.
"""

from __future__ import annotations

from ascendsim.check.clocks import Clock, Component
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings
from ascendsim.machine.observer import CounterSet
from ascendsim.machine.problems.flags import CounterOverflow
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task


class Counters:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._waits: dict[Task | None, dict[object, list[tuple[Component, int, Site]]]] = {}  # by counter, in order

    def taken(self, agent: Agent, counter: object, site: Site) -> None:
        clock: Clock = agent.clock
        clock.tick += 1  # so that later signals tell of this wait
        self._waits.setdefault(agent.task, {}).setdefault(counter, []).append((clock.component, clock.tick, site))

    def set(self, agent: Agent, it: CounterSet) -> None:
        needed = it.number - it.limit
        if needed <= 0:
            return
        clock: Clock = agent.clock
        now = clock.signal()
        for counter in it.counters:
            waits = self._waits.get(agent.task, {}).get(counter, [])
            if len(waits) < needed or not now.covers(*waits[needed - 1][:2]):
                problem = CounterOverflow(it.flag_id, it.limit, it.site, waits[-1][2] if waits else None)
                self._findings.report(problem, agent=agent, causes=[it.site.place])
                return

    def task_end(self, task: Task) -> None:
        self._waits.pop(task, None)
