"""Control flow within a model: labels, switches between streams, and conditional tasks."""

from __future__ import annotations

import struct

from ascendsim.host.acl.models import bound_model_stream, captured_model_stream
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.capture import Model
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.replay import COMPARISONS, ActivateStream, Branch, Branching, SwitchLabel, SwitchStream, Target
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.streams import Stream

_MOST_BRANCHES = {Branching.IF: 2, Branching.WHILE: 1, Branching.SWITCH: 1024}

RT.enumerators("aclrtCondition", "ACL_RT_", "EQUAL NOT_EQUAL GREATER GREATER_OR_EQUAL LESS LESS_OR_EQUAL")
RT.enumerators("aclrtCompareDataType", "ACL_RT_SWITCH_", "INT32 INT64")
RT.handles("aclmdlRICondHandle")
RT.enumerators("aclmdlRICondHandleFlag", "ACL_MODEL_RI_COND_HANDLE_", "ASSIGN_DEFAULT=1")
RT.enum("aclmdlRICondTaskType", "ACL_MODEL_RI_COND_TYPE_")(Branching)
RT.struct(
    "aclmdlRICondTaskParams",
    "aclmdlRICondHandle handle; aclmdlRICondTaskType type; uint32_t size; aclmdlRI* modelRIArray",
)


class Label(Resource):
    noun = "label"

    def __init__(self, host: HostThread) -> None:
        super().__init__(host)
        self.target = Target()


class LabelList(Resource):
    noun = "label list"

    def __init__(self, host: HostThread, labels: list[Label]) -> None:
        super().__init__(host)
        self.targets = [label.target for label in labels]


@host_call("aclError aclrtCreateLabel(aclrtLabel* label)", RT)
def create_label(host: HostThread) -> Label:
    host.require_context()
    return Label(host)


@host_call("aclError aclrtDestroyLabel(aclrtLabel label)", RT)
def destroy_label(host: HostThread, label: Label) -> None:
    label.retire(host.site)


@host_call("aclError aclrtSetLabel(aclrtLabel label, aclrtStream stream)", RT)
def set_label(host: HostThread, label: Label, stream: Stream) -> None:
    model_stream = bound_model_stream(stream)
    require(label.target.place is None, "the label is already set")
    label.target.place = (model_stream, len(model_stream.entries))


@host_call(
    "aclError aclrtCreateLabelList(aclrtLabel* labels, size_t num, aclrtLabelList* labelList)",
    RT,
    counts={"labels": "num"},
)
def create_label_list(host: HostThread, labels: list[Label]) -> LabelList:
    require(labels, "the list is empty")
    return LabelList(host, labels)


@host_call("aclError aclrtDestroyLabelList(aclrtLabelList labelList)", RT)
def destroy_label_list(host: HostThread, label_list: LabelList) -> None:
    label_list.retire(host.site)


@host_call(
    "aclError aclrtSwitchLabelByIndex(void* ptr, uint32_t maxValue, aclrtLabelList labelList, aclrtStream stream)", RT
)
def switch_label(host: HostThread, ptr: int, max_value: int, label_list: LabelList, stream: Stream) -> None:
    bound_model_stream(stream)
    require(0 < max_value <= len(label_list.targets), f"maxValue is {max_value}, for {len(label_list.targets)} labels")
    require(ptr, "ptr is null", AclCode.INVALID_PARAM)
    host.system.memory.region(ptr, 4)
    stream.submit(host, SwitchLabel(ptr, label_list.targets[:max_value]))


@host_call("aclError aclrtActiveStream(aclrtStream activeStream, aclrtStream stream)", RT)
def activate_stream(host: HostThread, active_stream: Stream, stream: Stream) -> None:
    stream.submit(host, ActivateStream(bound_model_stream(active_stream, bound_model_stream(stream).model)))


@host_call(
    """aclError aclrtSwitchStream(void* leftValue, aclrtCondition cond, void* rightValue, aclrtCompareDataType dataType,
    aclrtStream trueStream, aclrtStream falseStream, aclrtStream stream)""",
    RT,
)
def switch_stream(
    host: HostThread,
    left_value: int,
    cond: int,
    right_value: int,
    data_type: int,
    true_stream: Stream,
    false_stream: int,
    stream: Stream,
) -> None:
    require(
        left_value and right_value and not false_stream, "a value is null, or falseStream is not", AclCode.INVALID_PARAM
    )
    require(0 <= cond < len(COMPARISONS) and data_type in (0, 1), "the condition or the data type is not valid")
    model_stream, size = bound_model_stream(true_stream, bound_model_stream(stream).model), 4 << data_type
    for address in (left_value, right_value):
        host.system.memory.region(address, size)
    stream.submit(host, SwitchStream(left_value, right_value, cond, size, model_stream))


class ConditionValue(Resource):
    noun = "condition handle"

    def __init__(self, host: HostThread, model: Model) -> None:
        allocations = host.process.state(Allocations)
        self.address = allocations.on_device(host, 8).address
        allocations.machine_owned.add(self.address)
        super().__init__(host)
        model.parts.append(self)


@host_call(
    """aclError aclmdlRICondHandleCreate(aclmdlRI modelRI, uint32_t defaultLaunchValue, aclmdlRICondHandleFlag flag,
    aclmdlRICondHandle* handle)""",
    RT,
)
def create_condition(host: HostThread, model_ri: Model, default_launch_value: int, flag: int) -> ConditionValue:
    require(flag in (0, 1), f"{flag} is not a condition flag")
    condition = ConditionValue(host, model_ri)
    if flag:
        model_ri.presets.append((condition.address, default_launch_value))
    return condition


@host_call("aclError aclmdlRICondHandleGetCondPtr(aclmdlRICondHandle handle, uint64_t** ptr)", RT)
def get_condition_address(host: HostThread, handle: ConditionValue) -> int:
    return handle.address


@host_call("aclError aclmdlRIAddCondTask(aclmdlRICondTaskParams params, aclrtStream stream, uint32_t flags)", RT)
def add_conditional_task(host: HostThread, params: Record, stream: Stream, flags: int) -> None:
    (model_stream, _), condition = captured_model_stream(stream), ConditionValue.from_handle(host, params.handle)
    require(flags == 0 and params.modelRIArray, "flags must be 0, and modelRIArray not null", AclCode.INVALID_PARAM)
    require(
        0 < params.size <= _MOST_BRANCHES.get(params.type, 0), f"type {params.type} cannot have {params.size} branches"
    )
    bodies = [Model(host, model_stream.model) for _ in range(params.size)]
    model_stream.model.parts += bodies
    host.memory.write(params.modelRIArray, struct.pack(f"<{len(bodies)}Q", *(body.handle for body in bodies)))
    stream.submit(host, Branch(condition.address, params.type, bodies))
