"""Events. Each record is a milestone of its own, so a wait keeps the one it was queued for."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from ascendsim.machine.agents import Stamp
from ascendsim.machine.findings import Note
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

if TYPE_CHECKING:
    from ascendsim.runtime.capture import Model


class EventFlag(IntEnum):
    SYNC = 1
    CAPTURE_STREAM_PROGRESS = 2
    TIME_LINE = 8
    DEVICE_USE_ONLY = 16
    EXTERNAL = 32
    IPC = 64


class Milestone:
    """A point in a stream."""

    __slots__ = ("changed", "error", "model", "reached", "site", "stamp", "stream")

    def __init__(self, stream: Stream, site: Site) -> None:
        self.stream, self.site = stream, site
        self.model: Model | None = None  # that it was recorded into
        self.reached = False
        self.stamp: Stamp | None = None  # None also if its task was dropped
        self.error: CallError | None = None  # of a task before it
        self.changed = Condition()

    def reach(self, stamp: Stamp | None) -> None:
        self.reached, self.stamp = True, stamp
        self.error = self.stream.error or self.stream.context.stopped_by
        self.changed.notify()

    def within(self, run: TaskRun) -> Milestone | None:
        """A milestone in a model stands for another in each replay."""
        found: Milestone | None = self if self.model is None else run.replay.milestone_for(self)
        return found


class EventState:
    """What the handles of one event share, across processes too."""

    def __init__(self) -> None:
        self.latest: Milestone | None = None  # as queued
        self.raised: Stamp | None = None  # as executed: the flag that records set and resets clear
        self.changed = Condition()
        self.queued_waits = 0
        self.last_waited: Stamp | None = None


class Event(Resource):
    noun = "event"

    def __init__(
        self, host: HostThread, number: int, flags: int, state: EventState, *, extended: bool, flagged: bool
    ) -> None:
        self.device = host.device
        super().__init__(host)
        self.number, self.flags = number, flags
        self.state = state
        self.extended = extended  # from aclrtCreateEventExWithFlag
        self.holds_a_flag = flagged  # it owns a hardware flag from its creation, so a wait may precede the record


@task_kind(SqeType.EVENT_RECORD, "HOO")
@dataclass
class RecordEvent(Command):
    number: int
    state: EventState
    milestone: Milestone

    def run(self, run: TaskRun) -> None:
        self.state.raised = stamp = run.agent.signal()
        self.state.changed.notify()
        if (milestone := self.milestone.within(run)) is not None:
            milestone.reach(stamp)

    def abandon(self) -> None:
        self.milestone.reach(None)


@task_kind(SqeType.EVENT_WAIT, "HIOO")
@dataclass
class WaitEvent(Command):
    number: int
    timeout_seconds: int
    state: EventState
    milestone: Milestone | None  # None waits for the event's flag

    def run(self, run: TaskRun) -> None:
        state = self.state
        run.limit(self.timeout_seconds or None, expected=True)
        if self.milestone is None:
            reason = f"for event {self.number}, which no stream records"
            run.wait_until(state.changed, lambda: state.raised, reason, help="record the event before waiting for it")
            stamp = state.raised
        elif (milestone := self.milestone.within(run)) is not None:
            note = Note(milestone.site, f"would be recorded here, on {milestone.stream.label}")
            run.wait_until(
                milestone.changed, lambda: milestone.reached, f"for event {self.number}", givers=lambda: [note]
            )
            stamp = milestone.stamp
        else:
            stamp = None
        if stamp is not None:
            run.agent.wait(stamp)
        state.last_waited = stamp
        self.abandon()

    def abandon(self) -> None:
        self.state.queued_waits = max(0, self.state.queued_waits - 1)


@task_kind(SqeType.WRITE_VALUE, "HO")
@dataclass
class ResetEvent(Command):
    number: int
    state: EventState

    def run(self, run: TaskRun) -> None:
        self.state.raised = None
