"""One event in a worker's hands: its way to device memory, to the task scheduler and to further sub-events."""

from __future__ import annotations

import ctypes
import heapq
from typing import TYPE_CHECKING, Any

from ascendsim.host.aicpu.daemon import link
from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import SUB_EVENT, CustomEvent, RunMode, SchedulingMode, SubEvent
from ascendsim.host.aicpu.daemon.layout import Fields, Layout
from ascendsim.host.aicpu.daemon.link import FrameKind, Link, ReplyPath
from ascendsim.host.aicpu.daemon.messages import Meaning, adapter_for

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.models import Models
    from ascendsim.host.aicpu.daemon.scheduler import Scheduler

_LONGEST_STRING = 4096


class Event:
    def __init__(self, scheduler: Scheduler, worker: int, channel: Link, pid: int) -> None:
        self.scheduler = scheduler
        self.worker = worker
        self.link = channel
        self.pid = pid
        self.trace = scheduler.journal.trace
        self.stream_id = self.task_id = self.timeout_ms = 0
        self._posted: list[tuple[int, int, SubEvent, bytes]] = []
        self._count = 0

    @property
    def models(self) -> Models:
        return self.scheduler.models_of(self.pid)

    def ask(self, kind: FrameKind, payload: bytes = b"") -> bytes:
        self.link.send(kind, payload)
        while (frame := self.link.receive()).kind in (FrameKind.PEEK, FrameKind.POKE):
            address, size = link.RANGE.struct.unpack_from(frame.payload)
            if frame.kind == FrameKind.POKE:
                ctypes.memmove(address, frame.payload[link.RANGE.size :], size)
            self.link.send(FrameKind.ANSWER, ctypes.string_at(address, size) if frame.kind == FrameKind.PEEK else b"")
        if frame.kind == FrameKind.REFUSAL:
            raise Refusal(Code.INVALID_PARAMETER, frame.payload.decode())
        return frame.payload

    def read(self, address: int, size: int, what: str = "an argument") -> bytes:
        """Device memory. The machine checks, and sees, all but what the task scheduler put in the mailbox."""
        _require_range(address, size, what)
        if size <= self._left_in_mailbox(address):
            return ctypes.string_at(address, size)
        return self.ask(FrameKind.READ, link.RANGE.pack(address=address, size=size))

    def write(self, address: int, data: bytes, what: str = "a result") -> None:
        _require_range(address, len(data), what)
        self.ask(FrameKind.WRITE, link.RANGE.pack(address=address, size=len(data)) + data)

    def load(self, layout: Layout, address: int) -> Fields:
        return layout.unpack(self.read(address, layout.size, layout.name))

    def load_array(self, layout: Layout, address: int, count: int) -> list[Fields]:
        data = self.read(address, layout.size * count, layout.name) if count else b""
        return [layout.unpack(data, index * layout.size) for index in range(count)]

    def string(self, address: int, what: str) -> str:
        if self._left_in_mailbox(address) > 0:
            return ctypes.string_at(address).decode(errors="replace")
        text = bytearray()
        while (letter := self.read(address + len(text), 1, what)) != b"\0":
            require(len(text) < _LONGEST_STRING, f"{what} has no end")
            text += letter
        return text.decode(errors="replace")

    def post(self, sub_event: SubEvent, model_id: int, value: int = 0) -> None:
        """Queue a sub-event. This worker handles it before it lets go of the event, the most urgent model's first."""
        model = self.models.loaded.get(model_id)
        body = SUB_EVENT.pack(model_id=model_id, value=value)
        self._count += 1
        heapq.heappush(self._posted, (model.priority if model else 0, self._count, sub_event, body))

    def next_posted(self) -> tuple[SubEvent, bytes] | None:
        return heapq.heappop(self._posted)[2:] if self._posted else None

    def tell_ts(self, meaning: Meaning, **fields: Any) -> None:
        version = self.scheduler.version
        if message := adapter_for(version).notice(meaning, self.pid, fields):
            self.send_message(version, message, 0)

    def send_message(self, version: int, message: bytes, code: int) -> None:
        self.link.send(FrameKind.MESSAGE, message, version)
        self.replied(ReplyPath(version), code)

    def replied(self, path: ReplyPath, code: int) -> None:
        if self.scheduler.settings.scheduling_mode == SchedulingMode.MESSAGE_QUEUE:
            self.link.send(FrameKind.QUEUE_RESPONSE, link.QUEUE_RESPONSE.pack(path=path, result=code))

    def tell_custom(self, custom_event: CustomEvent, payload: bytes) -> None:
        settings = self.scheduler.settings
        if not settings.custom and settings.run_mode != RunMode.THREAD:
            self.link.send(FrameKind.CUSTOM_EVENT, payload, custom_event, self.pid)

    def _left_in_mailbox(self, address: int) -> int:
        settings = self.scheduler.settings
        return settings.mailbox + settings.mailbox_size - address if address >= settings.mailbox else -1


def _require_range(address: int, size: int, what: str) -> None:
    if not address or address + size >> 64:
        raise Refusal(Code.INVALID_PARAMETER, f"the address of {what} is {hex(address) if address else 'null'}")
