"""The part of a vector clock that is about other groups. It never changes, so many clocks can hold the same one.

The host knows a tick of every stream, and each task starts with all that the host knows. So that a task's cost does
not grow with the number of streams, those ticks are kept once, in a *snapshot*. A clock has a snapshot, and a small
dict of what it knows beyond that. Only the host makes snapshots. It forgets nothing, so each includes the earlier ones.
"""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Final, TypeAlias, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from ascendsim.check.clocks import Component

TickTable: TypeAlias = "dict[Component, int]"
_MOST_NEWS: Final = 16  # that the host keeps beside its snapshot
_SERIALS: Final = count()


@final
class _Snapshot:
    def __init__(self, ticks: TickTable) -> None:
        self.ticks: Final = ticks
        self.serial: Final[i64] = next(_SERIALS)


_NO_SNAPSHOT: Final = _Snapshot({})


@final
class Shared:
    def __init__(self, news: TickTable, snapshot: _Snapshot = _NO_SNAPSHOT) -> None:
        """No tick of `news` is before the snapshot's."""
        self.news: Final = news
        self.snapshot: Final = snapshot

    @property
    def size(self) -> int:
        return len(self.news) + len(self.snapshot.ticks)

    def tick_of(self, component: Component) -> int:
        tick = self.news.get(component)
        if tick is not None:
            return tick
        return 0 if self.snapshot is _NO_SNAPSHOT else self.snapshot.ticks.get(component, 0)

    def table(self) -> TickTable:
        return self.snapshot.ticks | self.news

    def with_ticks(self, ticks: TickTable) -> Shared:
        """None of them may be earlier than its own."""
        news = self.news.copy()
        news.update(ticks)
        return Shared(news, self.snapshot)


NO_TICKS: Final = Shared({})


def merged(one: Shared, other: Shared) -> Shared:
    """Gives back one of the two where it can, so that later merges are a comparison of identity."""
    if one is other or other is NO_TICKS:
        return one
    if one is NO_TICKS:
        return other
    if one.snapshot.serial < other.snapshot.serial:
        one, other = other, one
    news: TickTable = {}
    covered = 0  # how many of `one`'s news `other` has reached
    for component, tick in other.news.items():
        own = one.news.get(component)
        if own is not None and own <= tick:
            covered += 1
        if (one.tick_of(component) if own is None else own) < tick:
            news[component] = tick
    if covered == len(one.news) and one.snapshot is other.snapshot:
        return other
    return one.with_ticks(news) if news else one


def all_merged(many: list[Shared], tables: list[TickTable]) -> Shared:
    snapshot = _NO_SNAPSHOT
    for each in many:
        if each.snapshot.serial > snapshot.serial:
            snapshot = each.snapshot
    result = Shared({}, snapshot)
    for table in [each.news for each in dict.fromkeys(many)] + tables:
        for component, tick in table.items():
            if result.tick_of(component) < tick:
                result.news[component] = tick
    return result


def common(one: Shared, other: Shared) -> Shared:
    """What both know."""
    ticks, snapshot = (one.news, one.snapshot) if one.snapshot is other.snapshot else (one.table(), _NO_SNAPSHOT)
    return Shared({component: min(tick, other.tick_of(component)) for component, tick in ticks.items()}, snapshot)


def pruned(shared: Shared) -> Shared:
    """Without the components of tasks that it knows to have ended."""
    news = shared.news
    for component in shared.news:
        group = component.group
        if group.queue is not None and shared.tick_of(group.queue) >= group.task_tick:
            if news is shared.news:
                news = news.copy()
            del news[component]
    return shared if news is shared.news else Shared(news, shared.snapshot)


def compacted(hosts: Shared) -> Shared:
    """For the host's clock alone: pruned, and with a new snapshot if it has much news."""
    hosts = pruned(hosts)
    return hosts if len(hosts.news) <= _MOST_NEWS else Shared({}, _Snapshot(pruned(Shared(hosts.table())).news))
