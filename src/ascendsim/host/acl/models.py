"""Capturing streams into a model, building one on persistent streams, and running it."""

from __future__ import annotations

import ctypes
import json
from enum import IntEnum

from ascendsim.runtime import capture, sqe
from ascendsim.runtime.allocations import own_pinned
from ascendsim.runtime.capture import Capture, CaptureMode, Captures, Model, ModelStream
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.events import Milestone
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.host_files import host_path
from ascendsim.runtime.hosts import HostProcess, HostThread, seconds_of
from ascendsim.runtime.replay import EndModel, ExecuteModel, UpdateTasks
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.streams import Stream, StreamFlag
from ascendsim.runtime.task_runs import Submission

_HEAD_STREAM, _OTHER_STREAM = 0, 0x7FFF_FFFF

RT.enum("aclmdlRICaptureMode", "ACL_MODEL_RI_CAPTURE_MODE_")(CaptureMode)
RT.constants("ACL_MODEL_STREAM_FLAG_", HEAD=_HEAD_STREAM, DEFAULT=_OTHER_STREAM)
RT.constants("ACL_MDLRI_DEBUG_JSON_PRINT_", SUMMARY=0, VERBOSE=1)


@RT.enum("aclmdlRICaptureStatus", "ACL_MODEL_RI_CAPTURE_STATUS_")
class CaptureStatus(IntEnum):
    NONE = 0
    ACTIVE = 1
    INVALIDATED = 2


def captured_model_stream(stream: Stream) -> tuple[ModelStream, Capture]:
    model_stream = capture.model_stream_of(stream)
    if model_stream is None or model_stream.model.capture is None:
        raise CallError(RtCode.STREAM_NOT_CAPTURED, f"{stream.label} is not being captured")
    return model_stream, model_stream.model.capture


def _check_capturable(host: HostThread, stream: Stream) -> None:
    require(
        stream is not stream.context.default_stream, "a default stream cannot be captured", RtCode.FEATURE_NOT_SUPPORT
    )
    require(stream.recorder is None, f"{stream.label} already belongs to a model", RtCode.STREAM_CAPTURED)
    stream.check_usable(host)


def _begin(host: HostThread, stream: Stream, model: Model, mode: CaptureMode) -> None:
    model.capture = Capture(host, stream, mode)
    host.process.state(Captures).active.append(model.capture)
    capture.join(model, stream)


@host_call("aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode)", RT)
def begin_capture(host: HostThread, stream: Stream, mode: CaptureMode) -> None:
    _check_capturable(host, stream)
    _begin(host, stream, Model(host), mode)


@host_call("aclError aclmdlRICaptureToModelRIBegin(aclrtStream stream, aclmdlRI modelRI, aclmdlRICaptureMode mode)", RT)
def begin_capture_into(host: HostThread, stream: Stream, model_ri: Model, mode: CaptureMode) -> None:
    require(model_ri.parent and not model_ri.model_streams, "the model is not an empty branch of a conditional task")
    _check_capturable(host, stream)
    _begin(host, stream, model_ri, mode)


@host_call(
    "aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* modelRI)",
    RT,
    optional=("status", "modelRI"),
)
def get_capture_info(host: HostThread, stream: Stream) -> tuple[CaptureStatus, Model | int]:
    if not capture.is_capturing(stream):
        return CaptureStatus.NONE, 0
    model_stream, state = captured_model_stream(stream)
    return CaptureStatus.INVALIDATED if state.invalidated else CaptureStatus.ACTIVE, model_stream.model


@host_call("aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI)", RT)
def end_capture(host: HostThread, stream: Stream) -> Model:
    origin, state = captured_model_stream(stream)
    model = origin.model
    require(origin is model.model_streams[0], "the capture began on another stream", RtCode.STREAM_CAPTURE_UNMATCHED)
    same_thread = state.thread is host or state.mode is CaptureMode.RELAXED
    require(same_thread, "the capture began on another thread", RtCode.STREAM_CAPTURE_WRONG_THREAD)
    host.process.state(Captures).active.remove(state)
    model.capture, model.complete = None, True
    for model_stream in model.model_streams:
        model_stream.stream.recorder = None
    unjoined = [
        model_stream
        for model_stream in model.model_streams[1:]
        if origin.follows.get(model_stream, 0) < len(model_stream.entries)
    ]
    if state.invalidated or unjoined:
        model.retire()
        require(not state.invalidated, f"it was invalidated by {state.invalidated}", RtCode.STREAM_CAPTURE_INVALIDATED)
        message = (
            f"{stream.label} never waits for the last work on {unjoined[0].stream.label}, which joined the capture"
        )
        raise CallError(RtCode.STREAM_UNJOINED, message)
    return model


def exchange_mode(host: HostThread, mode: int) -> CaptureMode:
    require(mode in tuple(CaptureMode), f"{mode} is not a capture mode")
    modes = host.process.state(Captures).thread_modes
    previous, modes[host.tid] = modes.get(host.tid, CaptureMode.GLOBAL), CaptureMode(mode)
    return previous


@host_call("aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode)", RT)
def exchange_mode_in_place(host: HostThread, mode: int) -> None:
    (wanted,) = host.read_records(ctypes.c_int32, mode, 1)
    host.memory.write(mode, bytes(ctypes.c_int32(exchange_mode(host, wanted))))


@host_call("aclError aclmdlRIBuildBegin(aclmdlRI* modelRI, uint32_t flag)", RT)
def begin_build(host: HostThread, flag: int) -> Model:
    require(flag == 0, "flag is reserved, and must be 0")
    model = Model(host)
    model.needs_end_task = True
    return model


@host_call("aclError aclmdlRIBindStream(aclmdlRI modelRI, aclrtStream stream, uint32_t flag)", RT)
def bind_stream(host: HostThread, model_ri: Model, stream: Stream, flag: int) -> None:
    require(model_ri.needs_end_task and not model_ri.complete, "the model is not being built")
    require(flag in (_HEAD_STREAM, _OTHER_STREAM), f"{flag:#x} is not a model stream flag")
    require(stream.flags & StreamFlag.PERSISTENT.value, "the stream is not ACL_STREAM_PERSISTENT", RtCode.STREAM_MODEL)
    require(stream.recorder is None, f"{stream.label} already belongs to a model", RtCode.STREAM_MODEL)
    capture.join(model_ri, stream, starts_with_model=flag == _HEAD_STREAM)


def bound_model_stream(stream: Stream, model: Model | None = None) -> ModelStream:
    model_stream = capture.model_stream_of(stream)
    if model_stream is None or not model_stream.model.needs_end_task or model not in (None, model_stream.model):
        raise CallError(RtCode.STREAM_MODEL, f"{stream.label} is not bound to the model by aclmdlRIBindStream")
    return model_stream


@host_call("aclError aclmdlRIUnbindStream(aclmdlRI modelRI, aclrtStream stream)", RT)
def unbind_stream(host: HostThread, model_ri: Model, stream: Stream) -> None:
    require(not model_ri.replays, "the model is still running", RtCode.MODEL_RUNNING)
    model_ri.model_streams.remove(bound_model_stream(stream, model_ri))
    stream.recorder = None


@host_call("aclError aclrtPersistentTaskClean(aclrtStream stream)", RT)
def clean_persistent_stream(host: HostThread, stream: Stream) -> None:
    require(stream.flags & StreamFlag.PERSISTENT.value, "the stream is not ACL_STREAM_PERSISTENT")
    if (model_stream := capture.model_stream_of(stream)) is not None:
        require(not model_stream.model.replays, "the stream's model is still running", RtCode.MODEL_RUNNING)
        model_stream.entries.clear()
        model_stream.model.complete = False


@host_call("aclError aclmdlRIEndTask(aclmdlRI modelRI, aclrtStream stream)", RT)
def end_task(host: HostThread, model_ri: Model, stream: Stream) -> None:
    bound_model_stream(stream, model_ri)
    stream.submit(host, EndModel())


@host_call("aclError aclmdlRIBuildEnd(aclmdlRI modelRI, void* reserve)", RT)
def end_build(host: HostThread, model_ri: Model, reserve: int) -> None:
    require(not reserve, "reserve must be null", AclCode.INVALID_PARAM)
    require(model_ri.needs_end_task, "the model is not being built")
    model_ri.complete = True


@host_call("aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream)", RT)
def execute_async(host: HostThread, model_ri: Model, stream: Stream) -> None:
    require(model_ri.capture is None, "the model is still being captured", RtCode.MODEL_CAPTURED)
    require(model_ri.complete and model_ri.parent is None, "the model is unfinished, or a branch of another")
    require(model_ri.context is stream.context, "the model belongs to another context", RtCode.MODEL_CONTEXT)
    if stream.recorder is not None:
        raise not_supported("running a model within a model")
    milestones: dict[Milestone, Milestone | None] = {
        template: None if event.latest is None or event.latest.model else event.latest
        for template, event in model_ri.external_waits.items()
    }
    milestones |= {template: Milestone(stream, template.site) for template in model_ri.external_records}
    stream.submit(host, ExecuteModel(model_ri.id, model_ri, milestones))
    live = [use for use in model_ri.pinned_uses if own_pinned(host, use.region.address) is use.region.space]
    host.runtime.pinned.watch(host, stream, live)
    model_ri.replays += 1
    for template, event in model_ri.external_records.items():
        event.latest = milestones[template]


@host_call("aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t timeout)", RT)
def execute(host: HostThread, model_ri: Model, timeout: int) -> None:
    seconds, stream = seconds_of(timeout), Stream(host, host.context)
    try:
        execute_async(host, model_ri, stream)
        stream.synchronize(host, seconds)
    finally:
        stream.close()


@host_call("aclError aclmdlRIAbort(aclmdlRI modelRI)", RT)
def abort(host: HostThread, model_ri: Model) -> None:
    require(model_ri.needs_end_task, "a captured model cannot be aborted", RtCode.FEATURE_NOT_SUPPORT)
    host.settle()
    if model_ri.running is not None:
        model_ri.running.stream.stop_head()


@host_call("aclError aclmdlRIDestroy(aclmdlRI modelRI)", RT)
def destroy(host: HostThread, model_ri: Model) -> None:
    require(model_ri.capture is None, "the model is still being captured", RtCode.MODEL_CAPTURED)
    require(model_ri.parent is None, "a branch ends with the model that holds it", RtCode.FEATURE_NOT_SUPPORT)
    host.wait(lambda: not model_ri.replays, "for the model's queued runs", derived=True)
    for function, argument in list(model_ri.on_destroy.items()):
        host.call_back(function, argument)
    model_ri.destroy(host)


@host_call("aclError aclmdlRIDestroyRegisterCallback(aclmdlRI modelRI, aclrtCallback func, void* userData)", RT)
def register_destroy_callback(host: HostThread, model_ri: Model, func: int, user_data: int) -> None:
    require(func and func not in model_ri.on_destroy, "func is null, or already registered")
    model_ri.on_destroy[func] = user_data


@host_call("aclError aclmdlRIDestroyUnregisterCallback(aclmdlRI modelRI, aclrtCallback func)", RT)
def unregister_destroy_callback(host: HostThread, model_ri: Model, func: int) -> None:
    require(model_ri.on_destroy.pop(func, None) is not None, "func is not registered")


@host_call("aclError aclmdlRISetName(aclmdlRI modelRI, const char* name)", RT)
def set_name(host: HostThread, model_ri: Model, name: str) -> None:
    model_ri.name = name


@host_call("aclError aclmdlRIGetName(aclmdlRI modelRI, uint32_t maxLen, char* name)", RT, counts={"name": "maxLen"})
def get_name(host: HostThread, model_ri: Model) -> str:
    return model_ri.name


@host_call("aclError aclmdlRIGetId(aclmdlRI modelRI, uint32_t* modelRIId)", RT)
def get_id(host: HostThread, model_ri: Model) -> int:
    return model_ri.id


def _describe_tasks(model: Model, *, verbose: bool = False) -> list[dict[str, object]]:
    tasks: list[dict[str, object]] = []
    for model_stream in model.model_streams:
        for index, (entry, submission) in enumerate(model_stream.entries):
            facts: dict[str, object] = {
                "Model Id": model.id,
                "Stream Id": model_stream.stream.id,
                "Task Id": submission.task_id,
            }
            facts |= {"Task Type": sqe.decode(entry, submission.objects).sqe_type.name, "Source": str(submission.site)}
            if verbose:
                facts["Entry"] = entry.hex()
            place = {
                "pid": f"model {model.id}",
                "tid": model_stream.stream.label,
                "ts": 10 * index,
                "dur": 9,
                "ph": "X",
            }
            tasks.append({"name": submission.name, **place, "args": facts})
    return tasks


@host_call("aclError aclmdlRIDebugPrint(aclmdlRI modelRI)", RT)
def print_tasks(host: HostThread, model_ri: Model) -> None:
    for task in _describe_tasks(model_ri):
        host.say(f"{task['name']}: {json.dumps(task['args'])}")


@host_call("aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t flags)", RT)
def write_tasks(host: HostThread, model_ri: Model, path: str, flags: int) -> None:
    """The file is in Chrome's trace format."""
    try:
        host_path(host, path).write_text(json.dumps(_describe_tasks(model_ri, verbose=bool(flags)), indent=1))
    except OSError as error:
        raise CallError(RtCode.FILE_OPEN, f"cannot write {path}: {error.strerror}") from None


class TaskGroup(Resource):
    noun = "task group"

    def __init__(self, host: HostThread, model_stream: ModelStream, start: int) -> None:
        super().__init__(host)
        self.model_stream, self.start, self.end = model_stream, start, len(model_stream.entries)
        model_stream.model.parts.append(self)


class _Update:
    """Collects the tasks that replace a group's."""

    def __init__(self, group: TaskGroup) -> None:
        self.group = group
        self.entries: list[tuple[bytearray, Submission]] = []

    def add(self, entry: bytearray, submission: Submission) -> None:
        self.entries.append((entry, submission))

    def refuse_wait(self, host: HostThread) -> None:
        raise CallError(AclCode.STREAM_TASK_GROUP_STATUS, "the stream is in the middle of a task update")


def _open_groups(process: HostProcess) -> dict[ModelStream, int]:
    return {}


@host_call("aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream)", RT)
def begin_group(host: HostThread, stream: Stream) -> None:
    (model_stream, _), groups = captured_model_stream(stream), host.process.state(_open_groups)
    require(model_stream not in groups, "a task group is already open", AclCode.STREAM_TASK_GROUP_STATUS)
    groups[model_stream] = len(model_stream.entries)


@host_call("aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp* handle)", RT)
def end_group(host: HostThread, stream: Stream) -> TaskGroup:
    (model_stream, _), groups = captured_model_stream(stream), host.process.state(_open_groups)
    require(model_stream in groups, "no task group is open", AclCode.STREAM_TASK_GROUP_STATUS)
    return TaskGroup(host, model_stream, groups.pop(model_stream))


@host_call("aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle)", RT)
def begin_update(host: HostThread, stream: Stream, handle: TaskGroup) -> None:
    require(stream.recorder is None, f"{stream.label} belongs to a model or an update", RtCode.STREAM_CAPTURED)
    stream.recorder = _Update(handle)


@host_call("aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream)", RT)
def end_update(host: HostThread, stream: Stream) -> None:
    update = stream.recorder
    if not isinstance(update, _Update):
        raise CallError(AclCode.STREAM_TASK_GROUP_STATUS, "no task update is open")
    stream.recorder, group = None, update.group
    old, new = (
        [type(sqe.decode(entry, submission.objects)) for entry, submission in entries]
        for entries in (group.model_stream.entries[group.start : group.end], update.entries)
    )
    message = f"an update must match its group in number and kind of tasks: {len(new)} would replace {len(old)}"
    require(old == new, message, RtCode.MODEL_UPDATE_FAILED)
    stream.submit(host, UpdateTasks(group.start, group.model_stream, update.entries))
