"""Runs a built-in collective: ranks arrive, are compared, contribute in the order of their ranks, and take results."""

from __future__ import annotations

from dataclasses import dataclass, field

from ascendsim.host.hccl.elements import Reduction
from ascendsim.host.hccl.groups import Group, Member, Place, RankCommand
from ascendsim.host.hccl.transit import Span, Transit, carry, deliver, dispatch
from ascendsim.machine.agents import Stamp
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.ranks import CollectivesDiffer
from ascendsim.machine.regions import Region
from ascendsim.machine.scheduler import Condition
from ascendsim.runtime.sqe import SqeType, task_kind
from ascendsim.runtime.task_runs import TaskRun


@dataclass
class Plan:
    """One rank's part in a collective. It either moves spans between ranks, or reduces them."""

    name: str
    terms: dict[str, object]  # what every rank must agree on
    details: dict[str, object] = field(default_factory=dict)  # what else a report should show
    outgoing: dict[int, Span] = field(default_factory=dict)  # by the rank that it goes to
    incoming: dict[int, Span] = field(default_factory=dict)
    reduction: Reduction | None = None
    operands: list[Span] = field(default_factory=list)  # laid end to end, and reduced over all ranks
    result: Span | None = None
    result_offset: int = 0  # where in the reduced operands the result starts

    def __str__(self) -> str:
        shown = {**self.terms, **self.details}.items()
        return f"{self.name}({', '.join(f'{name}={_short(value)}' for name, value in shown)})"


def _short(value: object) -> str:
    text = str(getattr(value, "name", value))
    return text if len(text) <= 80 else f"{text[:76]} ..."


@dataclass(eq=False)
class _Arrival:
    run: TaskRun
    plan: Plan
    sent: dict[Span, Transit]


class _Round:
    """One collective of a group, on all its ranks."""

    def __init__(self, group: Group) -> None:
        self.group = group
        self.arrivals: dict[int, _Arrival] = {}
        self.turn = -1  # the rank that may contribute; the group's size once all have
        self.turns = [Condition() for _ in range(group.size + 1)]
        self.stamp: Stamp | None = None  # of the latest contribution
        self.total: Transit | None = None
        self._departures = 0

    def missing(self) -> list[int]:
        return [rank for rank in range(self.group.size) if rank not in self.arrivals]

    def pass_turn(self) -> None:
        self.turn += 1
        self.turns[self.turn].notify()

    def wait_for_turn(self, run: TaskRun, turn: int, why: str) -> None:
        self.group.wait(run, self.turns[turn], lambda: self.turn >= turn, why, self.missing)
        if self.stamp is not None:
            run.agent.wait(self.stamp)

    def leave(self) -> None:
        self._departures += 1
        if self._departures == self.group.size:
            for transit in (
                self.total,
                *(each for arrival in self.arrivals.values() for each in arrival.sent.values()),
            ):
                if transit is not None:
                    transit.release()

    def disagreement(self) -> str:
        plans = [self.arrivals[rank].plan for rank in range(self.group.size)]
        first = plans[0]
        if any(plan.name != first.name for plan in plans):
            return "which collective comes next"
        if differing := [name for name, value in first.terms.items() if any(p.terms[name] != value for p in plans)]:
            return f"the {' and '.join(differing)} of {first.name}"
        for sender, plan in enumerate(plans):
            for receiver, span in plan.outgoing.items():
                if span.size != (expected := plans[receiver].incoming[sender].size):
                    sizes = f"rank {sender} sends {span.size} bytes to rank {receiver}, which expects {expected}"
                    return f"the counts of {first.name}: {sizes}"
        return ""

    def open(self) -> None:
        """Every rank has arrived."""
        if subject := self.disagreement():
            calls = [(rank, each.run.site, str(each.plan)) for rank, each in sorted(self.arrivals.items())]
            self.group.disagree(CollectivesDiffer(subject, calls))
        else:
            self.pass_turn()


class _Rounds:
    def __init__(self, group: Group) -> None:
        self.gathering: list[_Round] = []


@task_kind(SqeType.SDMA, "OOO")
@dataclass
class Collective(RankCommand):
    member: Member
    place: Place
    plan: Plan

    def work(self, run: TaskRun) -> None:
        plan, rank = self.plan, self.member.rank
        operands = [span.region(run, how=plan.reduction) for span in plan.operands if span.size]
        if operands and rank:
            # Hardware may read them at once, though the fixed order of reduction makes this rank wait its turn.
            run.agent.perform(Instruction(run.task.name, operands, (), lambda: None, site=run.site, cycles=1))
        sent = {span: dispatch(run, span) for span in dict.fromkeys(plan.outgoing.values()) if span.size}
        rendezvous = self._arrive(_Arrival(run, plan, sent))
        why = f"in {plan.name} for the other ranks of {self.member.name}"
        rendezvous.wait_for_turn(run, rank, why)
        self._contribute(run, rendezvous, operands)
        rendezvous.stamp = run.agent.signal()
        rendezvous.pass_turn()
        rendezvous.wait_for_turn(run, self.member.size, why)
        self._collect(run, rendezvous)
        rendezvous.leave()

    def _arrive(self, arrival: _Arrival) -> _Round:
        group, rank = self.member.group, self.member.rank
        gathering = group.state(_Rounds).gathering
        rendezvous = next((each for each in gathering if rank not in each.arrivals), None)
        if rendezvous is None:
            gathering.append(rendezvous := _Round(group))
        rendezvous.arrivals[rank] = arrival
        if len(rendezvous.arrivals) == group.size:
            gathering.remove(rendezvous)
            rendezvous.open()
        return rendezvous

    def _contribute(self, run: TaskRun, rendezvous: _Round, operands: list[Region]) -> None:
        how = None if rendezvous.total is None else self.plan.reduction
        if operands and rendezvous.total is None:
            rendezvous.total = Transit(run, sum(operand.size for operand in operands))
        offset = 0
        for operand in operands:
            assert rendezvous.total is not None
            carry(run, Region(rendezvous.total, offset, operand.size), operand, how)
            offset += operand.size

    def _collect(self, run: TaskRun, rendezvous: _Round) -> None:
        plan = self.plan
        if rendezvous.total is not None and plan.result is not None and plan.result.size:
            deliver(run, plan.result, rendezvous.total, plan.result_offset, plan.reduction)
        for sender, span in plan.incoming.items():
            if span.size:
                arrival = rendezvous.arrivals[sender]
                deliver(run, span, arrival.sent[arrival.plan.outgoing[self.member.rank]])
