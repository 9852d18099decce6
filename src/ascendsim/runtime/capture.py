"""Models: streams of entries that are kept, to be replayed. They are captured, or built on persistent streams."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from ascendsim.machine.scheduler import Condition
from ascendsim.machine.tasks import TaskQueue
from ascendsim.runtime.errors import CallError, RtCode, require
from ascendsim.runtime.events import Event, EventFlag, EventState, Milestone
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.pinned import PinnedUse
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import Submission, TaskRun


class CaptureMode(IntEnum):
    GLOBAL = 0
    THREAD_LOCAL = 1
    RELAXED = 2


class Model(Resource):
    noun = "model"

    def __init__(self, host: HostThread, parent: Model | None = None) -> None:
        self.context = host.context
        super().__init__(host)
        self.id = next(host.runtime.state(_model_ids))
        self.parent = parent  # of a branch of a conditional task
        self.name = ""
        self.model_streams: list[ModelStream] = []
        self.complete = False
        self.needs_end_task = False  # as a built model does
        self.capture: Capture | None = None
        self.external_records: dict[Milestone, EventState] = {}
        self.external_waits: dict[Milestone, EventState] = {}
        self.presets: list[tuple[int, int]] = []  # address and value, written before each replay
        self.pinned_uses: list[PinnedUse] = []  # of its tasks
        self.on_destroy: dict[int, int] = {}  # host functions, with their arguments
        self.parts: list[Resource] = []  # that end with it
        self.replays = 0  # queued or running
        self.running: TaskRun | None = None
        self.changed = Condition()

    def destroy(self, host: HostThread) -> None:
        for model_stream in self.model_streams:
            if model_stream.stream.recorder is model_stream:
                model_stream.stream.recorder = None
        for part in self.parts:
            part.destroy(host) if isinstance(part, Model) else part.retire(host.site)
        self.retire(host.site)


def _model_ids(runtime: object) -> Iterator[int]:
    return itertools.count()


@dataclass(eq=False)
class ModelStream:
    """One stream's share of a model."""

    model: Model
    stream: Stream
    queue: TaskQueue
    starts_with_model: bool = True
    entries: list[tuple[bytearray, Submission]] = field(default_factory=list)
    # For each stream, how many of its entries come before this one's end. A capture ends with all streams joined.
    follows: dict[ModelStream, int] = field(default_factory=dict)

    def add(self, entry: bytearray, submission: Submission) -> None:
        capture = self.model.capture
        if capture is not None and capture.invalidated:
            raise CallError(RtCode.STREAM_CAPTURE_INVALIDATED, f"the capture was invalidated by {capture.invalidated}")
        require(not self.model.complete, "the stream's model is already built", RtCode.STREAM_MODEL)
        self.entries.append((entry, submission))

    def refuse_wait(self, host: HostThread) -> None:
        if self.model.capture is not None:
            self.model.capture.invalidate(host)
            raise CallError(RtCode.STREAM_CAPTURED, f"{self.stream.label} is being captured")


@dataclass(eq=False)
class Capture:
    thread: HostThread
    stream: Stream
    mode: CaptureMode
    invalidated: str = ""
    records: dict[Milestone, dict[ModelStream, int]] = field(default_factory=dict)  # what each comes after

    def invalidate(self, host: HostThread) -> None:
        self.invalidated = self.invalidated or f"{host.call_name} at {host.site}"


class Captures:
    def __init__(self, process: HostProcess) -> None:
        self.active: list[Capture] = []
        self.thread_modes: dict[int, CaptureMode] = {}


def model_stream_of(stream: Stream) -> ModelStream | None:
    return stream.recorder if isinstance(stream.recorder, ModelStream) else None


def is_capturing(stream: Stream) -> bool:
    model_stream = model_stream_of(stream)
    return model_stream is not None and model_stream.model.capture is not None


def is_captured(milestone: Milestone) -> bool:
    return milestone.model is not None


def join(model: Model, stream: Stream, *, starts_with_model: bool = True) -> ModelStream:
    stream.recorder = model_stream = ModelStream(model, stream, stream.new_queue(), starts_with_model)
    model.model_streams.append(model_stream)
    return model_stream


def check_immediate_call(host: HostThread) -> None:
    """A call that acts at once is refused during a capture, unless the modes allow it."""
    captures = host.process.state(Captures)
    if not captures.active:
        return
    captures.active = [capture for capture in captures.active if capture.stream.alive]
    own_mode = captures.thread_modes.get(host.tid, CaptureMode.GLOBAL)
    for capture in captures.active:
        is_own = capture.thread is host and capture.mode is not CaptureMode.RELAXED
        is_global = capture.mode is own_mode is CaptureMode.GLOBAL
        if own_mode is not CaptureMode.RELAXED and (is_own or is_global):
            capture.invalidate(host)
            message = f"it acts at once, which a capture in {capture.mode.name} mode forbids"
            raise CallError(RtCode.CAPTURE_MODE_NOT_SUPPORT, message)


def note_record(stream: Stream, event: Event, milestone: Milestone, *, external: bool) -> None:
    """An event was recorded on a stream that has a recorder."""
    model_stream = model_stream_of(stream)
    if model_stream is None:
        return
    milestone.model = model_stream.model
    if external:
        model_stream.model.external_records[milestone] = event.state
    elif not event.flags & EventFlag.EXTERNAL:
        event.state.latest = milestone
        if model_stream.model.capture is not None:
            model_stream.model.capture.records[milestone] = {
                **model_stream.follows,
                model_stream: len(model_stream.entries),
            }


def milestone_to_wait_for(host: HostThread, stream: Stream, event: Event, *, external: bool) -> Milestone | None:
    """Waiting for a captured record draws the stream into the capture."""
    model_stream, milestone = model_stream_of(stream), event.state.latest
    if model_stream is not None and external:
        milestone = Milestone(stream, host.site)
        milestone.model = model_stream.model
        model_stream.model.external_waits[milestone] = event.state
        return milestone
    if milestone is None or (model_stream is not None and event.flags & EventFlag.EXTERNAL):
        return None
    model = milestone.model
    if model is None:
        if model_stream is not None and model_stream.model.capture is not None:
            model_stream.model.capture.invalidate(host)
            raise CallError(RtCode.CAPTURE_DEPENDENCY, "the event was recorded outside the capture")
        return milestone
    if model_stream is None and model.capture is not None:
        model_stream = join(model, stream)
    if model_stream is None or model_stream.model is not model:
        raise CallError(RtCode.EVENT_CAPTURED, "the event was last recorded into another model")
    for other, count in model.capture.records[milestone].items() if model.capture else ():
        model_stream.follows[other] = max(count, model_stream.follows.get(other, 0))
    return milestone
