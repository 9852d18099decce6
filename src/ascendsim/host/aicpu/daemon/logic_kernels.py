"""The third table: the kernels that the scheduler implements itself. A descriptor with no library names one."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable

from ascendsim.host.aicpu.daemon import descriptors
from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import (
    ADDRESS,
    NUMBER,
    CustomEvent,
    KernelType,
    RunMode,
    SchedulingMode,
    SubEvent,
)
from ascendsim.host.aicpu.daemon.dumps import parse_description
from ascendsim.host.aicpu.daemon.events import Event
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.libraries import check_name
from ascendsim.host.aicpu.daemon.models import Model, Queue, State

NAME_LENGTH = 30
_LOG_FREE, _LOG_RESET, _LOG_SET = 0, 1, 2
_PRIORITIES = range(8)
_FRESH, _FILL_STEP = b"\xff", 1 << 20

LogicKernel = Callable[[Event, int], None]  # given the address of its arguments
LOGIC_KERNELS: dict[str, LogicKernel] = {}


def logic_name(event: Event, kernel: Fields) -> str | None:
    """None if the kernel is the engine's."""
    if kernel["kernel_so"] or kernel["kernel_type"] not in (KernelType.CCE, KernelType.AICPU):
        return None
    return event.string(kernel["kernel_name"], "the kernel's name")[:NAME_LENGTH]


def dispatch(event: Event, kernel: Fields) -> None:
    name = logic_name(event, kernel)
    if name is None:
        event.scheduler.engine.run(event, kernel)
        return
    require(name in LOGIC_KERNELS, f"there is no logic kernel {name!r}", Code.UNKNOWN_LOGIC_KERNEL)
    event.trace("table", f"no library, so logic kernel {name}")
    event.trace("worker", f"{event.worker} of {event.scheduler.settings.name} runs it")
    LOGIC_KERNELS[name](event, kernel["param_base"])


def _logic_kernel(name: str) -> Callable[[LogicKernel], LogicKernel]:
    return lambda function: LOGIC_KERNELS.setdefault(name, function)


def _number(event: Event, address: int) -> int:
    return int(event.load(NUMBER, address)["value"])


def _require_interrupt_mode(event: Event) -> None:
    mode = event.scheduler.settings.scheduling_mode
    require(mode == SchedulingMode.INTERRUPT, "message-queue mode has no custom libraries", Code.INTERNAL)


def _library_list(event: Event, arguments: int) -> list[Fields]:
    _require_interrupt_mode(event)
    batch = event.load(descriptors.LIBRARIES, arguments)
    most = descriptors.MOST_LIBRARIES
    require(1 <= batch["count"] <= most, f"a batch has 1 to {most} libraries, not {batch['count']}")
    return event.load_array(descriptors.LIBRARY, batch["libraries"], batch["count"])


def _library_name(event: Event, library: Fields) -> str:
    length, most = library["name_length"], descriptors.MOST_NAME_BYTES
    require(1 <= length <= most, f"a library's name has 1 to {most} bytes, not {length}")
    name = event.read(library["name"], length, "the library's name").decode(errors="replace")
    check_name(name)
    return name


def _install(event: Event, library: Fields) -> None:
    name, scheduler = _library_name(event, library), event.scheduler
    require(library["length"], f"the library {name} is empty")
    content = event.read(library["buffer"], library["length"], f"the library {name}")
    event.trace("library", scheduler.store.install(event.pid, name, content))
    event.tell_custom(CustomEvent.OPEN_CUSTOM_SO, name.encode())
    if scheduler.settings.run_mode == RunMode.THREAD:
        try:
            scheduler.engine.open(event, name, custom=True)
        except Refusal:
            scheduler.store.delete(event.pid, name)
            raise


@_logic_kernel("loadOpFromBuf")
def _load_library(event: Event, arguments: int) -> None:
    _require_interrupt_mode(event)
    _install(event, event.load(descriptors.LIBRARY, arguments))


@_logic_kernel("batchLoadsoFrombuf")
def _load_libraries(event: Event, arguments: int) -> None:
    for library in _library_list(event, arguments):
        _install(event, library)


@_logic_kernel("deleteCustOp")
def _delete_libraries(event: Event, arguments: int) -> None:
    for library in _library_list(event, arguments):
        name = _library_name(event, library)
        event.scheduler.store.delete(event.pid, name)
        event.trace("library", f"deleted {name}")


@_logic_kernel("endGraph")
def _end_graph(event: Event, arguments: int) -> None:
    event.post(SubEvent.END_GRAPH, event.models.model(_number(event, arguments)).id)


@_logic_kernel("recordNotify")
def _record_notify(event: Event, arguments: int) -> None:
    event.models.signal(event, _number(event, arguments))


@_logic_kernel("activeEntryStream")
def _activate_stream(event: Event, arguments: int) -> None:
    stream_id = _number(event, arguments)
    model = event.models.owner_of(stream_id)
    if model is None:
        raise Refusal(Code.INVALID_PARAMETER, f"no model has a stream {stream_id}")
    require(model.state is State.RUNNING, f"model {model.id} is {model.state.value}")
    event.post(SubEvent.ACTIVE_STREAM, model.id, stream_id)


def _listed_models(event: Event, fields: Fields) -> list[Model]:
    entries = event.load_array(NUMBER, fields["model_ids"], fields["count"])
    return [event.models.model(entry["value"]) for entry in entries]


@_logic_kernel("AICPUModelStop")
def _stop_models(event: Event, arguments: int) -> None:
    for model in _listed_models(event, event.load(descriptors.MODEL_LIST, arguments)):
        event.models.halt(event, model, State.STOPPED)


@_logic_kernel("AICPUModelClearInputAndRestart")
def _restart_models(event: Event, arguments: int) -> None:
    for model in _listed_models(event, event.load(descriptors.MODEL_LIST, arguments)):
        event.models.halt(event, model, State.IDLE)
        for queue_id in model.input_queues:
            event.models.queue(queue_id).items.clear()
            event.models.queue_changed(event, queue_id)
        event.post(SubEvent.EXECUTE_MODEL, model.id)


@_logic_kernel("AicpuCfgExtInfo")
def _extend_model(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.EXTENDED_INFO, arguments)
    require(fields["message_type"] == 0, f"there is no extended information of type {fields['message_type']}")
    event.models.model(fields["model_id"]).extended_id = fields["extended_id"]


@_logic_kernel("AicpuModelConfig")
def _configure_model(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.MODEL_CONFIG, arguments)
    model = event.models.model(fields["model_id"])
    buffers = event.load_array(ADDRESS, fields["buffers"], fields["buffer_count"])
    model.buffers, model.buffer_size = {buffer["value"]: True for buffer in buffers}, fields["buffer_size"]
    event.post(SubEvent.PREPARE_MEM, model.id)


@_logic_kernel("AicpuModelShapeConfig")
def _shape_model(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.MODEL_SHAPE, arguments)
    dims = [dim["value"] for dim in event.load_array(ADDRESS, fields["dims"], fields["rank"])]
    event.models.model(fields["model_id"]).input_size = fields["element_size"] * math.prod(dims)


@_logic_kernel("AicpuModelEschedPriority")
def _prioritize_model(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.MODEL_PRIORITY, arguments)
    require(fields["check"] == descriptors.PRIORITY_CHECK, f"a priority with the check code {fields['check']:#x}")
    require(fields["priority"] in _PRIORITIES, f"a priority is 0 to {_PRIORITIES[-1]}, not {fields['priority']}")
    event.models.model(fields["model_id"]).priority = fields["priority"]


@_logic_kernel("CheckKernelSupported")
def _check_kernel(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.KERNEL_QUERY, arguments)
    require(fields["result_length"] >= NUMBER.size, f"a result of {fields['result_length']} bytes, not {NUMBER.size}")
    name = event.read(fields["name"], fields["name_length"], "the name").rstrip(b"\0").decode(errors="replace")
    event.write(fields["result"], NUMBER.pack(value=0 if name in LOGIC_KERNELS else Code.UNKNOWN_LOGIC_KERNEL))


@_logic_kernel("ProcessDataException")
def _data_exception(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.DATA_EXCEPTION, arguments)
    require(fields["expired"] in (0, 1), f"there is no exception notice of type {fields['expired']}")
    for model in _listed_models(event, fields):
        (model.failed_transactions.discard if fields["expired"] else model.failed_transactions.add)(
            fields["transaction"]
        )


@_logic_kernel("CreateQueue")
def _create_queue(event: Event, arguments: int) -> None:
    fields, models = event.load(descriptors.QUEUE_REQUEST, arguments), event.models
    require(fields["depth"], "a queue of depth 0")
    event.write(fields["result"], NUMBER.pack(value=models.queues_made))
    models.queues[models.queues_made] = Queue(fields["depth"], deque())
    models.queues_made += 1


@_logic_kernel("DestroyQueue")
def _destroy_queue(event: Event, arguments: int) -> None:
    queue_id = _number(event, arguments)
    event.models.queue(queue_id)
    del event.models.queues[queue_id]
    event.models.queue_changed(event, queue_id)  # whoever waits for it fails


@_logic_kernel("CfgLogAddr")
def _configure_log(event: Event, arguments: int) -> None:
    fields, diagnostics = event.load(descriptors.LOG_BUFFER, arguments), event.scheduler.diagnostics
    action, size = fields["message_type"], descriptors.ERROR_RECORD.size
    require(action in (_LOG_FREE, _LOG_RESET, _LOG_SET), f"there is no log configuration of type {action}")
    if action == _LOG_SET:
        require(fields["address"] and fields["length"] >= size, f"the error-log buffer needs at least {size} bytes")
        diagnostics.error_buffer = fields["address"]
        diagnostics.error_slots = dict.fromkeys(range(0, fields["length"] - size + 1, size), False)
    elif action == _LOG_RESET:
        require(fields["offset"] in diagnostics.error_slots, f"no error record starts at offset {fields['offset']}")
        diagnostics.error_slots[fields["offset"]] = False
    else:
        diagnostics.error_slots = {}


@_logic_kernel("DumpDataInfo")
def _dump(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.DUMP_REQUEST, arguments)
    for operator in parse_description(event.read(fields["description"], fields["length"], "the description")):
        event.scheduler.dumps.write(event, operator)


@_logic_kernel("SetAicpuDfx")
def _set_diagnostics(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.DIAGNOSTICS, arguments)
    require(fields["custom"] in (0, 1), f"there is no scheduler of type {fields['custom']}")
    if fields["custom"] and event.scheduler.settings.run_mode != RunMode.THREAD:
        event.tell_custom(CustomEvent.SET_DFX_INFO, ADDRESS.pack(value=fields["address"]))
    else:
        event.scheduler.diagnostics.record_address = fields["address"]


@_logic_kernel("CloseAicpuMonitor")
def _close_monitor(event: Event, arguments: int) -> None:
    closed = event.scheduler.monitor.closed = event.read(arguments, 1) == b"\1"
    event.tell_custom(CustomEvent.CLOSE_MONITOR, NUMBER.pack(value=closed))


@_logic_kernel("SomaMemMng")
def _manage_pool(event: Event, arguments: int) -> None:
    fields = event.load(descriptors.POOL_REQUEST, arguments)
    address, size, device = fields["address"], fields["size"], event.scheduler.settings.device
    require(fields["device"] == device, f"a pool of device {fields['device']}, on device {device}")
    require(fields["frees"] in (0, 1), f"there is no pool operation {fields['frees']}")
    pool = event.scheduler.pools.setdefault((event.pid, fields["pool"]), {})
    if fields["frees"]:
        require(address in pool, f"pool {fields['pool']} did not give out {address:#x}")
        for done in range(0, pool[address], _FILL_STEP):  # what it held must not show through to its next user
            event.write(address + done, _FRESH * min(_FILL_STEP, pool[address] - done))
        del pool[address]
    else:
        require(size, "an allocation of 0 bytes")
        is_free = all(address + size <= start or start + taken <= address for start, taken in pool.items())
        require(is_free, f"{size} bytes at {address:#x} overlap what pool {fields['pool']} has given out")
        for edge in (address, address + size - 1):
            event.read(edge, 1, "the allocation")
        pool[address] = size
