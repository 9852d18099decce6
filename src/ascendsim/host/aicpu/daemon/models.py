"""Models: streams of tasks that the scheduler runs by itself, and the queues, notifies and tables they wait for."""

from __future__ import annotations

from collections import deque
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.host.aicpu.daemon import descriptors
from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import SubEvent
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.messages import Meaning

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.events import Event

_NOTIFY_RECORD = 2


class State(Enum):
    IDLE = "idle"
    RUNNING = "running"
    STOPPED = "stopped"


class Need(NamedTuple):
    """What a stream waits for."""

    what: str  # "notify", "queue", "table" or "memory"
    id: int = 0


class Item(NamedTuple):
    address: int
    size: int
    transaction: int


class Queue(NamedTuple):
    depth: int
    items: deque[Item]


class Stream:
    def __init__(self, stream_id: int, flags: int, tasks: list[Fields]) -> None:
        self.id, self.flags, self.tasks = stream_id, flags, tasks
        self.position = 0
        self.need: Need | None = None


class Model:
    def __init__(self, model_id: int, streams: list[Stream], input_queues: list[int]) -> None:
        self.id = self.extended_id = model_id
        self.streams = {stream.id: stream for stream in streams}
        self.input_queues = input_queues
        self.state = State.IDLE
        self.priority = 0  # lower goes first
        self.input_size: int | None = None
        self.buffer_size = 0
        self.buffers: dict[int, bool] = {}  # whether the output buffer at each address is free
        self.transaction = 0  # of the latest input
        self.failed_transactions: set[int] = set()

    def stream(self, stream_id: int) -> Stream:
        require(stream_id in self.streams, f"model {self.id} has no stream {stream_id}")
        return self.streams[stream_id]


class Models:
    def __init__(self) -> None:
        self.loaded: dict[int, Model] = {}
        self.queues: dict[int, Queue] = {}
        self.queues_made = 0
        self.signalled: set[int] = set()
        self.table_owners: dict[int, int] = {}

    def model(self, model_id: int) -> Model:
        require(model_id in self.loaded, f"model {model_id} is not loaded")
        return self.loaded[model_id]

    def queue(self, queue_id: int) -> Queue:
        require(queue_id in self.queues, f"there is no queue {queue_id}")
        return self.queues[queue_id]

    def owner_of(self, stream_id: int) -> Model | None:
        return next((model for model in self.loaded.values() if stream_id in model.streams), None)

    def load(self, event: Event, model_id: int, address: int) -> None:
        require(model_id not in self.loaded, f"model {model_id} is loaded already")
        head = event.load(descriptors.MODEL, address)
        require(head["version"] == descriptors.MODEL_VERSION, f"there is no model version {head['version']}")
        require(head["stream_count"], f"model {model_id} has no stream")
        streams = []
        for info in event.load_array(descriptors.MODEL_STREAM, head["streams"], head["stream_count"]):
            require(self.owner_of(info["stream_id"]) is None, f"stream {info['stream_id']} is another model's")
            require(info["stream_id"] <= 0xFFFF, f"there is no stream {info['stream_id']}")
            tasks = event.load_array(descriptors.KERNEL, info["tasks"], info["task_count"])
            streams.append(Stream(info["stream_id"], info["flags"], tasks))
        queues = [entry["value"] for entry in event.load_array(descriptors.NUMBER, head["queues"], head["queue_count"])]
        for queue_id in queues:
            self.queue(queue_id)
        self.loaded[model_id] = Model(model_id, streams, queues)

    def start(self, event: Event, model: Model) -> None:
        self.halt(event, model, State.RUNNING)
        for stream in model.streams.values():
            if stream.flags & descriptors.HEAD_STREAM:
                event.post(SubEvent.ACTIVE_STREAM, model.id, stream.id)

    def halt(self, event: Event, model: Model, state: State) -> None:
        """Rewind its streams, and give up what it holds."""
        model.state = state
        for stream in model.streams.values():
            stream.position, stream.need = 0, None
        for table, owner in list(self.table_owners.items()):
            if owner == model.id:
                self.unlock(event, table)

    def end(self, event: Event, model: Model, result: int, stream_id: int = 0, task_id: int = 0) -> None:
        """End a run, and record the notify on which the task scheduler waits for the model."""
        self.halt(event, model, State.IDLE)
        fault = {"ret_code": result & 0xFFFF, "fault_stream_id": stream_id, "fault_task_id": task_id}
        event.tell_ts(Meaning.RECORD, record_id=model.id, record_type=_NOTIFY_RECORD, **fault)

    def signal(self, event: Event, notify_id: int) -> None:
        self.signalled.add(notify_id)
        for model, stream in self.waiting_for(Need("notify", notify_id)):
            event.post(SubEvent.RECOVERY_STREAM, model.id, stream.id)

    def unlock(self, event: Event, table: int) -> None:
        del self.table_owners[table]
        for model, _ in self.waiting_for(Need("table", table)):
            event.post(SubEvent.TABLE_UNLOCK, model.id, table)

    def enqueue(self, event: Event, queue_id: int, item: Item) -> None:
        queue = self.queue(queue_id)
        if len(queue.items) >= queue.depth:
            raise Refusal(Code.WAIT, f"queue {queue_id} is full")
        queue.items.append(item)
        self.queue_changed(event, queue_id)

    def dequeue(self, event: Event, queue_id: int) -> Item:
        queue = self.queue(queue_id)
        if not queue.items:
            raise Refusal(Code.WAIT, f"queue {queue_id} is empty")
        self.queue_changed(event, queue_id)
        return queue.items.popleft()

    def release(self, event: Event, item: Item) -> None:
        """An output buffer that has left the device's queues goes back to its model's pool."""
        for model in self.loaded.values():
            if item.address in model.buffers:
                model.buffers[item.address] = True
                event.post(SubEvent.PREPARE_MEM, model.id)

    def queue_changed(self, event: Event, queue_id: int) -> None:
        for model, _ in self.waiting_for(Need("queue", queue_id)):
            event.post(SubEvent.SUPPLY_ENQUEUE, model.id)

    def waiting_for(self, need: Need) -> list[tuple[Model, Stream]]:
        models = self.loaded.values()
        return [(model, stream) for model in models for stream in model.streams.values() if stream.need == need]
