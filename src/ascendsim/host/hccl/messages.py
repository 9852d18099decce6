"""Runs sends and receives. Each blocks its stream until the other side has come, and pairs are matched in order."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.host.hccl.groups import Group, Member, Place, RankCommand
from ascendsim.host.hccl.headers import DataType
from ascendsim.host.hccl.transit import Span, Transit, deliver, dispatch
from ascendsim.machine.agents import Stamp
from ascendsim.machine.problems.ranks import MessagesDiffer
from ascendsim.machine.scheduler import Condition
from ascendsim.report.wording.ranks import ranks_text
from ascendsim.runtime.sqe import SqeType, task_kind
from ascendsim.runtime.task_runs import TaskRun


class Item(NamedTuple):
    sends: bool
    peer: int
    span: Span
    elements: int
    data_type: DataType

    def __str__(self) -> str:
        action = "sends {} to" if self.sends else "receives {} from"
        return f"{action.format(f'{self.elements} x {self.data_type.name}')} rank {self.peer}"


@dataclass(eq=False)
class _End:
    """One side of a message, in one run of its task."""

    rank: int
    item: Item
    run: TaskRun
    changed: Condition
    other: _End | None = None
    data: Transit | None = None
    stamp: Stamp | None = None  # the sender's, once it has sent; the receiver's, once it has received

    @property
    def can_finish(self) -> bool:
        return self.other is not None and self.other.stamp is not None


class _Mail:
    def __init__(self, group: Group) -> None:
        self._group = group
        self._unmatched: dict[tuple[int, int], deque[_End]] = defaultdict(deque)  # by sender and receiver

    def post(self, end: _End) -> None:
        item = end.item
        queue = self._unmatched[(end.rank, item.peer) if item.sends else (item.peer, end.rank)]
        if not queue or queue[0].item.sends == item.sends:
            queue.append(end)
            return
        other = queue.popleft()
        if (other.item.elements, other.item.data_type) == (item.elements, item.data_type):
            end.other, other.other = other, end
            other.changed.notify()
            return
        subject = "count" if other.item.data_type == item.data_type else "dataType"
        calls = [(each.rank, each.run.site, f"{each.run.task.name} {each.item}") for each in (other, end)]
        self._group.disagree(MessagesDiffer(subject, calls))


@task_kind(SqeType.SDMA, "OOO")
@dataclass
class Exchange(RankCommand):
    """Its items never block each other."""

    member: Member
    place: Place
    items: list[Item]

    def work(self, run: TaskRun) -> None:
        group, changed = self.member.group, Condition()
        ends = [_End(self.member.rank, item, run, changed) for item in self.items]
        for end in ends:
            if end.item.sends:
                end.data = dispatch(run, end.item.span)
                end.stamp = run.agent.signal()
            group.state(_Mail).post(end)

        def missing() -> list[int]:
            return sorted({end.item.peer for end in ends if end.other is None})

        while ends:
            awaited = "a receive" if ends[0].item.sends else "a send"
            why = f"in {run.task.name} for {awaited} on {ranks_text([ends[0].item.peer])}"
            group.wait(run, changed, lambda: any(end.can_finish for end in ends), why, missing)
            # Receives first: one that came after a finished send would be ordered as hardware does not order it.
            for end in sorted((end for end in ends if end.can_finish), key=lambda end: end.item.sends):
                self._finish(run, end)
                ends.remove(end)

    @staticmethod
    def _finish(run: TaskRun, end: _End) -> None:
        other = end.other
        assert other is not None and other.stamp is not None
        run.agent.wait(other.stamp)
        if other.data is not None:
            deliver(run, end.item.span, other.data)
            other.data.release()
            end.stamp = run.agent.signal()
            other.changed.notify()
