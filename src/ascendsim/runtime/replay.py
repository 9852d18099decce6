"""Replays a model: each of its streams decodes and runs its kept entries."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from operator import eq, ge, gt, le, lt, ne

from ascendsim.machine.agents import Stamp
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.tasks import Failure, Task, TaskFailed
from ascendsim.runtime.capture import Model, ModelStream
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.events import Milestone
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.task_runs import Submission, TaskRun
from ascendsim.runtime.transfers import load_bytes, store_bytes

Place = tuple[ModelStream, int]  # a stream, and an index into its entries
COMPARISONS: tuple[Callable[[int, int], bool], ...] = (eq, ne, gt, ge, lt, le)


class Replay:
    def __init__(self, model: Model, milestones: dict[Milestone, Milestone | None]) -> None:
        self._model = model
        self._milestones = milestones
        self._starts: dict[ModelStream, deque[tuple[int, Stamp | None]]] = {}  # of the streams at work
        self._running: dict[ModelStream, TaskRun] = {}
        self._left: set[ModelStream] = set()
        self._changed = Condition()
        self._error: CallError | None = None
        self._stopped = False
        self._parent: TaskRun
        self.ended = not model.needs_end_task

    def milestone_for(self, template: Milestone) -> Milestone | None:
        if template not in self._milestones:
            self._milestones[template] = Milestone(template.stream, template.site)
        return self._milestones[template]

    def run(self, parent: TaskRun) -> None:
        self._parent = parent
        for address, value in self._model.presets:
            store_bytes(parent.agent, parent.task.name, parent.site, address, value.to_bytes(8, "little"))
        try:
            for model_stream in self._model.model_streams:
                if model_stream.starts_with_model:
                    self.start((model_stream, 0), None)
            parent.system.scheduler.wait_until(self._changed, lambda: not self._starts, None)
            reason = "for the task of aclmdlRIEndTask, which no stream of the model reaches"
            parent.wait_until(self._changed, lambda: self.ended or self._error, reason)
        finally:
            self._stop()
            for model_stream in self._model.model_streams:
                if model_stream.queue.finished is not None:
                    parent.agent.wait(model_stream.queue.finished)
        if self._error is not None:
            raise CallError(RtCode.MODEL_EXECUTE, self._error.message) from self._error.__cause__

    def start(self, place: Place, after: Stamp | None) -> None:
        model_stream, index = place
        if model_stream not in self._starts:
            self._starts[model_stream] = deque()
            self._parent.system.scheduler.spawn(partial(self._work, model_stream))
        self._starts[model_stream].append((index, after))

    def jump(self, run: TaskRun, place: Place) -> None:
        """The stream of `run` stops, and work goes on at `place`."""
        self._left.update(model_stream for model_stream, running in self._running.items() if running is run)
        self.start(place, run.agent.signal())

    def _stop(self) -> None:
        self._stopped = True
        for run in self._running.values():
            run.task.fail(TaskFailed(Failure.ABORTED, "its model was stopped"))

    def _work(self, model_stream: ModelStream) -> None:
        starts = self._starts[model_stream]
        while starts:
            index, after = starts.popleft()
            self._left.discard(model_stream)
            while index < len(model_stream.entries) and not self._stopped and model_stream not in self._left:
                self._run_entry(model_stream, *model_stream.entries[index], after)
                index, after = index + 1, None
                self._parent.system.scheduler.pause()
        del self._starts[model_stream]
        self._changed.notify()

    def _run_entry(
        self, model_stream: ModelStream, entry: bytearray, submission: Submission, after: Stamp | None
    ) -> None:
        task = Task(model_stream.queue, submission.name, submission.site, self._parent.agent)
        task.replayed_at = self._parent.task.replayed_at or self._parent.site
        run = self._running[model_stream] = TaskRun(model_stream.stream, task, entry, submission)
        run.replay = self
        error = run.execute(after)
        del self._running[model_stream]
        if error is not None and not self._stopped:
            self._error = error
            self._stop()


@task_kind(SqeType.PLACE_HOLDER, "IOO")
@dataclass
class ExecuteModel(Command):
    model_id: int
    model: Model
    milestones: dict[Milestone, Milestone | None]  # for its external records and waits

    def run(self, run: TaskRun) -> None:
        model = self.model
        run.wait_until(model.changed, lambda: model.running is None, "for an earlier run of the same model")
        model.running = run
        try:
            Replay(model, self.milestones).run(run)
        finally:
            model.running = None
            model.changed.notify()
        self.abandon()

    def abandon(self) -> None:
        self.model.replays -= 1
        for template in self.model.external_records:
            if (milestone := self.milestones[template]) is not None and not milestone.reached:
                milestone.reach(None)


@task_kind(SqeType.PLACE_HOLDER)
@dataclass
class EndModel(Command):
    def run(self, run: TaskRun) -> None:
        run.replay.ended = True


@task_kind(SqeType.COND, "O")
@dataclass
class ActivateStream(Command):
    model_stream: ModelStream

    def run(self, run: TaskRun) -> None:
        run.replay.start((self.model_stream, 0), run.agent.signal())


def _load_integer(run: TaskRun, address: int, size: int, *, signed: bool = False) -> int:
    return int.from_bytes(load_bytes(run.agent, run.task.name, run.site, address, size), "little", signed=signed)


@task_kind(SqeType.COND, "QQBBO")
@dataclass
class SwitchStream(Command):
    left: int
    right: int
    comparison: int
    size: int
    model_stream: ModelStream

    def run(self, run: TaskRun) -> None:
        left, right = (_load_integer(run, address, self.size, signed=True) for address in (self.left, self.right))
        if COMPARISONS[self.comparison](left, right):
            run.replay.jump(run, (self.model_stream, 0))


@dataclass(eq=False)
class Target:
    """Where a label is set, which may be after the jump to it was queued."""

    place: Place | None = None


@task_kind(SqeType.COND, "QO")
@dataclass
class SwitchLabel(Command):
    index_address: int
    targets: list[Target]

    def run(self, run: TaskRun) -> None:
        index = min(_load_integer(run, self.index_address, 4), len(self.targets) - 1)
        place = self.targets[index].place
        if place is None:
            raise CallError(RtCode.LABEL_CONTEXT, f"label {index} of the switch at {run.site} is set on no stream")
        run.replay.jump(run, place)


class Branching(IntEnum):
    IF = 0
    WHILE = 1
    SWITCH = 2


@task_kind(SqeType.COND, "QBO")
@dataclass
class Branch(Command):
    condition_address: int
    branching: int
    bodies: list[Model]

    def run(self, run: TaskRun) -> None:
        while True:
            value = _load_integer(run, self.condition_address, 8)
            index = value if self.branching == Branching.SWITCH else int(value == 0)
            if index >= len(self.bodies):
                return
            Replay(self.bodies[index], {}).run(run)
            if self.branching != Branching.WHILE:
                return
            run.system.scheduler.pause()


@task_kind(SqeType.SDMA, "IOO")
@dataclass
class UpdateTasks(Command):
    index: int
    model_stream: ModelStream
    entries: list[tuple[bytearray, Submission]]

    def run(self, run: TaskRun) -> None:
        self.model_stream.entries[self.index : self.index + len(self.entries)] = self.entries
