"""Decides how bad a lost write is: an error once another agent reads the bytes, and a warning if none ever does.

A core that reads its own store back from its own cache gets the right value, whatever happens to memory.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import NamedTuple

from ascendsim.check.accesses import Access
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.races import LostWrite
from ascendsim.machine.regions import Space


class _Loss(NamedTuple):
    agent: Agent
    cached: Access
    other: Access


class LostWrites:
    def __init__(self, findings: Findings, line_bytes: int) -> None:
        self._findings, self._line_bytes = findings, line_bytes
        self.unread: dict[Space, dict[int, dict[Hashable, _Loss]]] = {}  # by cache line
        self._errors: set[Hashable] = set()  # the places of cached stores

    def add(self, agent: Agent, cached: Access, other: Access, lines: Collection[int]) -> None:
        """The write-back of `cached` may undo what `other` writes to these lines."""
        loss = _Loss(agent, cached, other)
        if cached.site.place in self._errors:
            self._report(loss, warning=False)
            return
        by_line = self.unread.setdefault(cached.region.space, {})
        key = (cached.site, other.site, cached.region.key, other.region.key)
        for line in lines:
            by_line.setdefault(line, {})[key] = loss

    def access(self, agent: Agent, instruction: Instruction) -> None:
        for region in instruction.reads:
            by_line = self.unread.get(region.space, {})
            lines = range(region.start // self._line_bytes, (region.end - 1) // self._line_bytes + 1)
            touched = [line for line in (lines if len(lines) < len(by_line) else by_line) if line in lines]
            for losses in (by_line[line] for line in touched if line in by_line):
                for key, loss in list(losses.items()):
                    # Of two cached stores, either may be the one that is undone.
                    victims = (loss.other, loss.cached) if loss.other.cached else (loss.other,)
                    if any(each.region.overlaps(region) and not _is_own(each, agent, instruction) for each in victims):
                        del losses[key]
                        self._report(loss, warning=False)

    def end(self, space: Space) -> None:
        """Nobody can read it any more."""
        for losses in self.unread.pop(space, {}).values():
            for loss in losses.values():
                self._report(loss, warning=loss.cached.site.place not in self._errors)

    def _report(self, loss: _Loss, *, warning: bool) -> None:
        place = loss.cached.site.place
        if not warning:
            self._errors.add(place)
        problem = LostWrite(loss.cached.side(), loss.other.side(), self._line_bytes, warning)
        self._findings.report(problem, agent=loss.agent, causes=[place])


def _is_own(write: Access, agent: Agent, read: Instruction) -> bool:
    return write.cached and read.cached and write.component.group is agent.clock.group
