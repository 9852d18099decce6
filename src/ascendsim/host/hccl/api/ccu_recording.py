"""The calls beneath the classes of include/ccu/. Each adds to the program that the calling thread is recording."""

from __future__ import annotations

from ascendsim.host.hccl.ccu import program as steps
from ascendsim.host.hccl.ccu.headers import RECORDING, BodyKind, Code, ResourceType
from ascendsim.host.hccl.ccu.instances import Reservation
from ascendsim.host.hccl.ccu.recorder import NOUNS, Recorder, current_recorder
from ascendsim.host.hccl.ccu.registers import (
    CHANNEL_NOTIFIES,
    CHANNEL_VARIABLES,
    Array,
    Element,
    EventBits,
    Register,
    channel_registers,
)
from ascendsim.host.hccl.ccu.transfers import MOST_BUFFERS
from ascendsim.host.hccl.channels import ChannelEnd
from ascendsim.host.hccl.elements import Reduction
from ascendsim.host.hccl.headers import DataType, ReduceOp
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

_ENDING = "uint64_t length, uint64_t event, uint16_t mask"
_OPS = (ReduceOp.SUM, ReduceOp.MAX, ReduceOp.MIN)
_FLOATS = (DataType.FP16, DataType.BFP16, DataType.FP32)
_REDUCIBLE = (*_FLOATS, DataType.INT8, DataType.UINT8, DataType.INT16, DataType.INT32)
_SUMMED_AS_FLOATS = (DataType.INT8, DataType.FP8E4M3, DataType.FP8E5M2)  # in buffers


@host_call("CcuResult ascendsimCcuAllocate(int kind, uint32_t count, uint64_t* first)", RECORDING)
def allocate(host: HostThread, kind: ResourceType, count: int) -> int:
    return current_recorder(host).allocate(kind, count)


@host_call(
    "CcuResult ascendsimCcuBind(int kind, uint64_t reservation, uint32_t index, uint32_t count, uint64_t* first)",
    RECORDING,
)
def bind(host: HostThread, kind: ResourceType, reservation: int, index: int, count: int) -> int:
    recorder, found = current_recorder(host), host.process.resources.get(reservation)
    if not isinstance(found, Reservation) or found.kind is not kind:
        recorder.refuse(f"{reservation:#x} is not a handle from HcommCcu{NOUNS[kind]}Alloc", Code.E_INTERNAL)
    size = len(found.array.items)
    recorder.require(recorder.instance in (None, found.instance), "the reservation is of another instance")
    recorder.require(index + count <= size, f"only {size} were reserved, so there is no {index + count - 1}")
    return recorder.hand_out(found.array, index, count)


@host_call("CcuResult ascendsimCcuChannelVariable(uint64_t channel, uint32_t index, uint64_t* handle)", RECORDING)
def get_channel_variable(host: HostThread, channel: int, index: int) -> int:
    recorder = current_recorder(host)
    return recorder.hand_out(_variables(recorder, recorder.channel(channel), index), index, 1)


def _variables(recorder: Recorder, end: ChannelEnd, index: int) -> Array[Register]:
    recorder.require(index < CHANNEL_VARIABLES, f"a channel has {CHANNEL_VARIABLES} variables, so there is no {index}")
    return end.state(channel_registers).variables


@host_call("CcuResult ascendsimCcuAssign(uint64_t target, uint64_t left, uint64_t right, uint64_t number)", RECORDING)
def assign(host: HostThread, target: int, left: int, right: int, number: int) -> None:
    """The sum of those that are given."""
    recorder = current_recorder(host)
    terms: list[steps.Operand] = [number, *(recorder.register(handle) for handle in (left, right) if handle)]
    recorder.add(steps.Assign("an assignment", host.site, recorder.register(target), terms))


@host_call("CcuResult ascendsimCcuRefuse(const char* what)", RECORDING)
def refuse(host: HostThread, what: str) -> None:
    """For what the vendor's headers declare for a later chip."""
    current_recorder(host).refuse(f"the CCU of {host.system.chip.name} has no {what}", Code.E_NOT_SUPPORT)


@host_call("CcuResult ascendsimCcuLoadArg(uint64_t variable, uint32_t number)", RECORDING)
def load_argument(host: HostThread, variable: int, number: int) -> None:
    recorder = current_recorder(host)
    recorder.program.arguments.append((number, recorder.register(variable)))


@host_call(
    "CcuResult ascendsimCcuMoveWords(bool stores, uint64_t address, uint64_t variable, uint64_t first, uint32_t count)",
    RECORDING,
)
def move_words(host: HostThread, stores: bool, address: int, variable: int, first: int, count: int) -> None:
    """The address is in `variable`, if there is one."""
    recorder, name = current_recorder(host), "ccu::Store" if stores else "ccu::Load"
    start = recorder.element(first, ResourceType.VARIABLE)
    most = len(start.array.items) - start.index
    recorder.require(0 < count <= most, f"num of {name} must be 1 to {most}, the size of the Array, not {count}")
    where = recorder.register(variable) if variable else address
    recorder.add(steps.MoveWords(name, host.site, stores, where, start.run(count)))


def _signal(recorder: Recorder, kind: str, waits: bool, event: Element[EventBits], mask: int, is_cloned: bool) -> None:
    if waits:
        recorder.add(steps.Wait(f"ccu::{kind}Wait", recorder.host.site, event, mask, is_cloned))
    else:
        recorder.forbid_inside(f"ccu::{kind}Record", BodyKind.LOOP)
        recorder.add(steps.SetBits(f"ccu::{kind}Record", recorder.host.site, event, mask))


@host_call("CcuResult ascendsimCcuEvent(bool waits, uint64_t event, uint16_t mask)", RECORDING)
def signal_event(host: HostThread, waits: bool, event: int, mask: int) -> None:
    recorder = current_recorder(host)
    _signal(recorder, "Event", waits, recorder.element(event, ResourceType.EVENT), mask, is_cloned=True)


@host_call("CcuResult ascendsimCcuTag(bool waits, const char* tag, uint16_t mask)", RECORDING)
def signal_tag(host: HostThread, waits: bool, tag: str | None, mask: int) -> None:
    recorder = current_recorder(host)
    if tag is None:
        recorder.refuse("notifyTag is null", Code.E_PTR)
    array = recorder.tags.setdefault(tag, Array("Event", host.site, [EventBits(f"the tag {tag!r}")]))
    _signal(recorder, "Event", waits, Element(array, 0), mask, is_cloned=False)


@host_call("CcuResult ascendsimCcuNotify(bool waits, uint64_t channel, uint32_t index, uint16_t mask)", RECORDING)
def signal_peer(host: HostThread, waits: bool, channel: int, index: int, mask: int) -> None:
    recorder = current_recorder(host)
    end = recorder.channel(channel)
    recorder.require(index < CHANNEL_NOTIFIES, f"a channel has {CHANNEL_NOTIFIES} notifies, so there is no {index}")
    notifies = (end if waits else end.far_end).state(channel_registers).notifies
    _signal(recorder, "Notify", waits, Element(notifies, index), mask, is_cloned=False)


@host_call("CcuResult ascendsimCcuSendVariable(uint64_t channel, uint64_t variable, uint32_t index)", RECORDING)
def send_variable(host: HostThread, channel: int, variable: int, index: int) -> None:
    recorder, name = current_recorder(host), "ccu::WriteVariableWithNotify"
    recorder.forbid_inside(name, BodyKind.LOOP)
    target = _variables(recorder, recorder.channel(channel).far_end, index).items[index]
    recorder.add(steps.SendVariable(name, host.site, target, recorder.register(variable)))


def _reduction(recorder: Recorder, name: str, data_type: int, op: int, types: tuple[DataType, ...]) -> Reduction:
    type_name = next((each.name for each in DataType if each == data_type), f"type {data_type}")
    recorder.require(op in _OPS, f"{name} has only SUM, MAX and MIN", Code.E_NOT_SUPPORT)
    listed = ", ".join(each.name for each in types)
    recorder.require(data_type in types, f"{name} reduces {listed}, not {type_name}", Code.E_NOT_SUPPORT)
    return Reduction(DataType(data_type), ReduceOp(op))


@host_call(
    "CcuResult ascendsimCcuTransfer(const char* name, uint64_t channel, ascendsimCcuPlace to, ascendsimCcuPlace source,"
    f" bool reduces, int dataType, int op, {_ENDING})",
    RECORDING,
)
def transfer(
    host: HostThread,
    name: str,
    channel: int,
    to: Record,
    source: Record,
    reduces: bool,
    data_type: int,
    op: int,
    length: int,
    event: int,
    mask: int,
) -> None:
    recorder = current_recorder(host)

    def place(given: Record) -> steps.MemoryPlace | steps.Buffer:
        if given.buffer:
            return recorder.element(given.buffer, ResourceType.CCU_BUF)
        end = recorder.channel(channel) if given.isRemote else None
        return steps.MemoryPlace(recorder.register(given.address), recorder.register(given.token), end)

    how = _reduction(recorder, name, data_type, op, _REDUCIBLE) if reduces else None
    size, done = recorder.register(length), recorder.element(event, ResourceType.EVENT)
    recorder.add(steps.Transfer(name, host.site, size, done, mask, place(to), place(source), how))


@host_call(
    "CcuResult ascendsimCcuReduceBuffers(const uint64_t* buffers, uint32_t count, int dataType, int resultType, int op,"
    f" {_ENDING})",
    RECORDING,
    counts={"buffers": "count"},
)
def reduce_buffers(
    host: HostThread, buffers: list[int], data_type: int, result_type: int, op: int, length: int, event: int, mask: int
) -> None:
    recorder, name = current_recorder(host), "ccu::LocalReduce"
    recorder.require(2 <= len(buffers) <= MOST_BUFFERS, f"{name} takes 2 to {MOST_BUFFERS} buffers, not {len(buffers)}")
    recorder.require(data_type != DataType.HIF8, f"{name} of HIF8 is not supported by ascendsim", Code.E_NOT_SUPPORT)
    is_widened = op == ReduceOp.SUM and data_type in _SUMMED_AS_FLOATS
    how = _reduction(recorder, name, data_type, op, _SUMMED_AS_FLOATS if is_widened else _REDUCIBLE)
    results = _FLOATS if is_widened else (how.data_type,)
    rule = f"the {how.op.name} of {how.data_type.name} buffers is {' or '.join(each.name for each in results)}"
    recorder.require(result_type in results, f"{rule}, and outputDataType is another", Code.E_NOT_SUPPORT)
    sources = [recorder.element(handle, ResourceType.CCU_BUF) for handle in buffers]
    size, done = recorder.register(length), recorder.element(event, ResourceType.EVENT)
    recorder.add(steps.ReduceBuffers(name, host.site, size, done, mask, sources, how, DataType(result_type)))


@host_call(
    "CcuResult ascendsimCcuOpenIf(ascendsimCcuBody kind, uint64_t variable, uint64_t number, bool isEqual)", RECORDING
)
def open_conditional(host: HostThread, kind: BodyKind, variable: int, number: int, is_equal: bool) -> None:
    recorder = current_recorder(host)
    recorder.open_conditional(kind, steps.Comparison(recorder.register(variable), number, is_equal))


@host_call("CcuResult ascendsimCcuOpen(ascendsimCcuBody kind)", RECORDING)
def open_body(host: HostThread, kind: BodyKind) -> None:
    current_recorder(host).open(kind)


@host_call("CcuResult ascendsimCcuClose(ascendsimCcuBody kind, uint64_t* body)", RECORDING, optional=("body",))
def close_body(host: HostThread, kind: BodyKind) -> int:
    return current_recorder(host).close(kind)


@host_call("CcuResult ascendsimCcuOpenFunction(const void* key, uint64_t first, uint32_t count)", RECORDING)
def open_function(host: HostThread, key: int, first: int, count: int) -> None:
    """Its parameters are the `count` variables from `first`."""
    recorder = current_recorder(host)
    recorder.functions[key] = body = recorder.open(BodyKind.FUNCTION)
    body.parameters = [recorder.register(first + index) for index in range(count)]


@host_call(
    "CcuResult ascendsimCcuCall(const void* key, uint32_t wanted, const uint64_t* arguments, uint32_t count,"
    " bool* isKnown)",
    RECORDING,
    counts={"arguments": "count"},
)
def call_function(host: HostThread, key: int, wanted: int, arguments: list[int]) -> bool:
    """False, with no call, if the function's body is not recorded yet."""
    recorder, name = current_recorder(host), "ccu::CallFunc"
    recorder.require(len(arguments) == wanted, f"the Func takes {wanted} variables, and {name} gives {len(arguments)}")
    recorder.forbid_inside(name, BodyKind.LOOP, BodyKind.FUNCTION)
    if (body := recorder.functions.get(key)) is None:
        return False
    for parameter, argument in zip(body.parameters, arguments, strict=True):
        recorder.add(steps.Assign(name, host.site, parameter, [recorder.register(argument)]))
    recorder.add(steps.Call(name, host.site, body.steps))
    return True


@host_call("CcuResult ascendsimCcuOpenLoop(uint32_t parameters)", RECORDING)
def open_loop(host: HostThread, parameters: int) -> None:
    recorder = current_recorder(host)
    recorder.require(not parameters, "the Func of a ccu::Loop takes no variables")
    recorder.open(BodyKind.LOOP)


def _packed(recorder: Recorder, fields: steps.Fields, config: Record, **more: int) -> int:
    """A word from a configuration. As on the card, it takes a variable."""
    recorder.program.needs[ResourceType.VARIABLE] += 1
    word = 0
    for name, (lowest, width) in fields.items():
        value = more[name] if name in more else getattr(config, name)
        recorder.require(value < 2**width, f"{name} must be below {2**width}, not {value}")
        word |= value << lowest
    return word


@host_call(
    "CcuResult ascendsimCcuLoopGroup(const CcuLoopGroupConfig* config, uint64_t parallel, uint64_t offsets,"
    " uint32_t mostLoops, const ascendsimCcuLoop* loops, uint32_t count)",
    RECORDING,
    counts={"loops": "count"},
)
def add_loop_group(
    host: HostThread, config: Record | None, parallel: int, offsets: int, most_loops: int, loops: list[Record]
) -> None:
    """Without `config`, it has the two variables."""
    recorder, name = current_recorder(host), "ccu::LoopGroup"
    recorder.forbid_inside(name, BodyKind.LOOP)
    recorder.require(max(len(loops), 1) <= most_loops, f"maxLoopNum is {most_loops}, and there are {len(loops)} loops")
    members = [
        steps.Loop(
            recorder.loop_body(loop.body),
            recorder.register(loop.variable) if loop.variable else _packed(recorder, steps.LOOP_WORD, loop.config),
        )
        for loop in loops
    ]
    if config is None:
        words: list[steps.Operand] = [recorder.register(parallel), recorder.register(offsets)]
    else:
        parallel_word = _packed(recorder, steps.PARALLEL_WORD, config, loopNum=len(loops))
        words = [parallel_word, _packed(recorder, steps.OFFSET_WORD, config)]
    needs = recorder.program.needs
    needs[ResourceType.LOOP] = max(needs[ResourceType.LOOP], most_loops)  # groups run one after another
    recorder.add(steps.LoopGroup(name, host.site, members, words[0], words[1], most_loops))
