"""Runs a model's stream: any kernel, and the tasks that only a model can have because they may wait."""

from __future__ import annotations

from collections.abc import Callable

from ascendsim.host.aicpu.daemon import logic_kernels
from ascendsim.host.aicpu.daemon.codes import NOT_ERRORS, Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import BUFFER, NUMBER, QUEUE_SLOT, SubEvent
from ascendsim.host.aicpu.daemon.diagnostics import AICPU_ERROR
from ascendsim.host.aicpu.daemon.events import Event
from ascendsim.host.aicpu.daemon.models import Item, Model, Need, State, Stream


def run_stream(event: Event, model: Model, stream: Stream) -> None:
    """Until it ends, waits or fails. A task that had to wait is tried again when the stream resumes."""
    stream.need = None
    outer = event.stream_id, event.task_id
    try:
        while model.state is State.RUNNING and stream.need is None and stream.position < len(stream.tasks):
            event.stream_id, event.task_id = stream.id, stream.position
            _run_task(event, model, stream)
    except Refusal as refusal:
        if refusal.code not in NOT_ERRORS:
            name = f"task {event.task_id} of stream {stream.id}"
            event.scheduler.diagnostics.report_error(event, AICPU_ERROR, name, refusal, model.id)
        event.models.end(event, model, refusal.code, stream.id, event.task_id)
    finally:
        event.stream_id, event.task_id = outer


def _run_task(event: Event, model: Model, stream: Stream) -> None:
    task = stream.tasks[stream.position]
    name = logic_kernels.logic_name(event, task)
    if name in MODEL_TASKS:
        stream.need = MODEL_TASKS[name](event, model, task["param_base"])
        waits = f", and waits for {stream.need.what} {stream.need.id}" if stream.need else ""
        event.trace("model", f"{model.id}, stream {stream.id}: {name}{waits}")
    else:
        logic_kernels.dispatch(event, task)
    if stream.need is None and model.state is State.RUNNING:
        stream.position += 1


def _wait_notify(event: Event, model: Model, arguments: int) -> Need | None:
    notify_id = event.load(NUMBER, arguments)["value"]
    if notify_id not in event.models.signalled:
        return Need("notify", notify_id)
    event.models.signalled.remove(notify_id)
    return None


def _dequeue(event: Event, model: Model, arguments: int) -> Need | None:
    fields = event.load(QUEUE_SLOT, arguments)
    while event.models.queue(fields["queue_id"]).items:
        item = event.models.dequeue(event, fields["queue_id"])
        if item.transaction not in model.failed_transactions:
            fits = model.input_size in (None, item.size)
            require(fits, f"an input of {item.size} bytes, where the model's shape has {model.input_size}")
            model.transaction = item.transaction
            event.write(fields["slot"], BUFFER.pack(address=item.address, size=item.size))
            return None
    return Need("queue", fields["queue_id"])


def _enqueue(event: Event, model: Model, arguments: int) -> Need | None:
    fields = event.load(QUEUE_SLOT, arguments)
    queue = event.models.queue(fields["queue_id"])
    if len(queue.items) >= queue.depth:
        return Need("queue", fields["queue_id"])
    buffer = event.load(BUFFER, fields["slot"])
    require(buffer["size"] < 1 << 32, f"a buffer of {buffer['size']} bytes")
    event.models.enqueue(event, fields["queue_id"], Item(buffer["address"], buffer["size"], model.transaction))
    return None


def _prepare_output(event: Event, model: Model, slot: int) -> Need | None:
    require(model.buffers, f"model {model.id} has no output buffers", Code.INVALID_PARAMETER)
    address = next((address for address, free in model.buffers.items() if free), None)
    if address is None:
        return Need("memory")
    model.buffers[address] = False
    event.write(slot, BUFFER.pack(address=address, size=model.buffer_size))
    return None


def _lock_table(event: Event, model: Model, arguments: int) -> Need | None:
    table = event.load(NUMBER, arguments)["value"]
    return None if event.models.table_owners.setdefault(table, model.id) == model.id else Need("table", table)


def _unlock_table(event: Event, model: Model, arguments: int) -> None:
    table = event.load(NUMBER, arguments)["value"]
    require(event.models.table_owners.get(table) == model.id, f"model {model.id} does not hold table {table}")
    event.models.unlock(event, table)


def _repeat(event: Event, model: Model, arguments: int) -> None:
    event.post(SubEvent.REPEAT_MODEL, model.id)


MODEL_TASKS: dict[str | None, Callable[[Event, Model, int], Need | None]] = {
    "waitNotify": _wait_notify,
    "modelDequeue": _dequeue,
    "modelEnqueue": _enqueue,
    "modelPrepareOutput": _prepare_output,
    "lockTable": _lock_table,
    "unlockTable": _unlock_table,
    "modelRepeat": _repeat,
}
