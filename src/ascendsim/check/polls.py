"""What a poll means for the race check. machine/polls/ recognises polls, and says what each has waited for.

Method

A write to device memory releases its writer's clock, as a store with release order does in C++. A poll that has waited
for the write acquires that clock. The clock is joined when the poll is shown the write, and is taken out again if the
loop turns out not to have waited for it.

Definitions

A race between a read and a write is excused in these cases:

- The read is one of a library's waits.
- The read's line, on that agent, has waited for bytes of the write. So a counter may run ahead of its reader.
- That line has waited for other bytes of the same copy, and nothing has used the bytes of the write.
- That line's loop tests the bytes of the write, and someone has waited for them.

Limits

Two kinds of write cannot be held back, so a poll may pass on them at once: a large one, and one by the reader's own
core. For these it is enough that the read's line has waited for such a write elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascendsim.check.accesses import Access
from ascendsim.check.caches import LINE_SHIFT
from ascendsim.check.clocks import Clock, Group, VectorClock, joined
from ascendsim.check.shared_ticks import NO_TICKS, Shared
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings
from ascendsim.machine.polls.waits import Polled, flags_in
from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.polls.writes import FLAG_BYTES, POLL_BYTES
from ascendsim.machine.problems.races import MissableFlag
from ascendsim.machine.regions import Region, Space, ranges_of
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet


class AgentPolls:
    """The polls of one core, or of one other agent."""

    def __init__(self) -> None:
        self.polled: dict[tuple[Site, Space], Polled] = {}
        self.waiting_lines: set[Site] = set()
        self.before_trial: Shared | None = None  # its clock, before the writes that it may not have waited for


def polling_side(one: Access, other: Access) -> Access | None:
    """Of two accesses that conflict, the one that could be a try of a poll."""
    for access in (other, one):
        if (
            (not access.write or access.fetches)
            and not access.region.space.on_chip
            and access.region.size <= POLL_BYTES
        ):
            return access
    return None


class Polls:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._spinning_lines: set[Site] = set()
        self._large_flags: set[tuple[Site, Site]] = set()  # a read's line, and that of a large write that it waited for
        self._in_cache: dict[Group, dict[tuple[Space, int], list[Access]]] = {}  # by line; not yet visible to a poll

    def start(self, agent: Agent, polled: Polled) -> None:
        _polls_of(agent).polled[polled.site, polled.space] = polled
        self._spinning_lines.add(polled.site)

    def sees(self, agent: Agent, write: Write) -> None:
        clock: Clock = agent.clock
        polls = _polls_of(agent)
        if polls.before_trial is None:
            polls.before_trial = clock.shared
        clock.learn(write.access.release)

    def waited(self, agent: Agent, site: Site, write: Write) -> None:
        polls, access = _polls_of(agent), write.access
        polls.before_trial = None
        polls.waiting_lines.add(site)
        if access.region.size > FLAG_BYTES:
            self._large_flags.add((site, access.site))

    def goes_on(self, agent: Agent, writes: Sequence[Write]) -> None:
        """Take out of the agent's clocks what only `writes` have put in."""
        polls = _polls_of(agent)
        before, polls.before_trial = polls.before_trial or NO_TICKS, None
        gained = joined([write.access.release for write in writes]).shared
        agents: Sequence[Agent] = [agent] if agent.core is None else agent.core.pipes
        for each in agents:
            clock: Clock = each.clock
            ticks = clock.shared.table()
            for component, tick in ticks.items():
                if tick <= gained.tick_of(component):
                    ticks[component] = min(tick, before.tick_of(component))
            clock.shared = Shared(ticks)

    def end(self, agent: Agent, site: Site, write: Write) -> None:
        """Report a poll that ended on a value which its writer had already taken back."""
        newest = agent.system.write_log.newest(write.region)
        if not newest or write.atomic or newest[0].atomic:  # a lock returns to its old value by design
            return
        latest = newest[0]
        if latest.region.key == write.region.key and latest.value == write.previous != latest.previous:
            self._findings.report(MissableFlag(site, write.site, latest.site), agent=agent)

    def stays_in_cache(self, write: Access) -> None:
        lines = self._in_cache.setdefault(write.component.group, {})
        lines.setdefault((write.region.space, write.region.start >> LINE_SHIFT), []).append(write)

    def written_back(self, group: Group, region: Region | None, release: Callable[[], VectorClock]) -> None:
        lines = self._in_cache.get(group)
        if not lines:
            return
        if region is None:
            writes = [write for writes in self._in_cache.pop(group).values() for write in writes]
        else:
            writes = lines.pop((region.space, region.start >> LINE_SHIFT), [])
        clock = release()
        for write in writes:
            write.release = clock

    def acquire_atomics(self, agent: Agent, region: Region) -> None:
        """An atomic that returns the old value has seen every earlier one, as a ticket or a lock needs."""
        clock: Clock = agent.clock
        for write in agent.system.write_log.newest(region):
            access: Access = write.access
            if access.release is None or access.component.group is clock.group:
                continue
            is_flag = write.atomic or access.flag or _has_been_awaited(access.region)
            if is_flag and not clock.covers(access.component, access.tick):
                clock.learn(access.release)

    def sees_unordered(self, clock: Clock, write: Access, read: Access) -> None:
        """A poll acquires a write that cannot be held back from it."""
        if write.release is None or not (read.flag or read.site in self._spinning_lines):
            return
        is_own = write.component.group is clock.group
        if is_own or not any(part.overlaps(read.region) for part in write.logged or []):
            clock.learn(write.release)

    def is_poll(self, read: Access) -> bool:
        polls = read.component.group.polls
        return read.flag or (polls is not None and (read.site, read.region.space) in polls.polled)

    def is_excused(self, earlier: Access, later: Access, *, by_line: bool = False) -> bool:
        """Whether an unordered pair is a poll and a write of its flag.

        Until the reader has ended, only what cannot change is looked at. `by_line` is the final answer. It also knows a
        poll's line in another copy of the code, at the cost of finding that line.
        """
        if any(
            access.flag and (not access.write or other.write) for access, other in ((earlier, later), (later, earlier))
        ):
            return True
        read = polling_side(earlier, later)
        if read is None:
            return False
        write = earlier if read is later else later
        if (read.site, write.site) in self._large_flags and write.region.size > FLAG_BYTES:
            return True
        if read.fetches and _has_been_awaited(read.region):
            return True
        polls = read.component.group.polls
        if polls is None:
            return False
        polled = polls.polled.get((read.site, read.region.space))
        if polled is not None and (_is_about(polled, read, write) if by_line else _was_awaited(polled, read, write)):
            return True
        if not by_line:
            return False
        if write.component.group is read.component.group and read.site in polls.waiting_lines:
            return True
        others = (each for each in polls.polled.values() if each.space is read.region.space and each is not polled)
        return any(_is_about(each, read, write) and each.site.place == read.site.place for each in others)

    def stale_poll(self, group: Group) -> Site | None:
        """A poll of the group that has passed at once, on a value from an earlier round."""
        polls = group.polls
        return None if polls is None else next((each.site for each in polls.polled.values() if each.stale_passes), None)


def _polls_of(agent: Agent) -> AgentPolls:
    group: Group = agent.clock.group
    if group.polls is None:
        group.polls = AgentPolls()
    return group.polls


def _has_been_awaited(region: Region) -> bool:
    flags = flags_in(region.space)
    return flags is not None and _meets(flags.awaited, ranges_of(region))


def _was_awaited(polled: Polled, read: Access, write: Access) -> bool:
    return not polled.awaited.is_empty and _meets(polled.awaited, _shared_ranges(read.region, write.region))


def _is_about(polled: Polled, read: Access, write: Access) -> bool:
    shared = _shared_ranges(read.region, write.region)
    if _meets(polled.awaited, shared):
        return True
    if not all(polled.loaded.within(start, end) == [(start, end)] for start, end in shared):
        return False
    if not _meets(polled.used, shared):
        return True
    is_own = write.component.group is read.component.group
    return _meets(polled.tested, shared) and (is_own or _has_been_awaited(write.region))


def _shared_ranges(one: Region, other: Region) -> list[tuple[int, int]]:
    ranges = RangeSet()
    for start, end in ranges_of(one):
        ranges.add(start, end)
    return [part for start, end in ranges_of(other) for part in ranges.within(start, end)]


def _meets(ranges: RangeSet, parts: list[tuple[int, int]]) -> bool:
    return any(ranges.intersects(start, end) for start, end in parts)
