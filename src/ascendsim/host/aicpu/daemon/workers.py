"""A worker: one thread for each AI CPU core, which takes an event, handles it and replies."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from ascendsim.host.aicpu.daemon import control, link, logic_kernels, sub_events
from ascendsim.host.aicpu.daemon.codes import NOT_ERRORS, Code, Refusal, acknowledged, require
from ascendsim.host.aicpu.daemon.descriptors import KERNEL, TASK
from ascendsim.host.aicpu.daemon.diagnostics import AICPU_ERROR
from ascendsim.host.aicpu.daemon.events import Event
from ascendsim.host.aicpu.daemon.link import Frame, FrameKind, Link, LinkClosed, ReplyPath
from ascendsim.host.aicpu.daemon.models import Item
from ascendsim.host.aicpu.daemon.scheduler import Scheduler

_POSTED_BETWEEN_YIELDS = 256


def cpus_for(device: int, cores: int, available: list[int]) -> list[int]:
    """The CPU of each worker, or none if the host has too few. Devices start on different CPUs."""
    if not 0 < cores <= len(available):
        return []
    return [available[(device * cores + index) % len(available)] for index in range(cores)]


class Worker(threading.Thread):
    def __init__(self, scheduler: Scheduler, index: int, cpu: int | None) -> None:
        super().__init__(name=f"worker {index}", daemon=True)
        self._scheduler, self._index, self._cpu = scheduler, index, cpu
        self._link = Link(scheduler.settings.worker_fds[index])

    def run(self) -> None:
        if self._cpu is not None:
            with suppress(OSError):
                os.sched_setaffinity(0, {self._cpu})
        with suppress(LinkClosed):
            while True:
                self._serve(self._link.receive())

    def _serve(self, frame: Frame) -> None:
        event = Event(self._scheduler, self._index, self._link, frame.pid)
        code, text = self._attempt(event, _HANDLERS.get(frame.kind, _unknown), frame)
        handled = 0
        while posted := event.next_posted():
            self._attempt(event, _sub_event, Frame(FrameKind.SUB_EVENT, posted[0], event.pid, posted[1]))
            handled += 1
            if handled % _POSTED_BETWEEN_YIELDS == 0:  # a model that repeats must not shut out its abort
                event.ask(FrameKind.YIELD)
        if frame.kind != FrameKind.KERNEL:
            self._link.send(FrameKind.DONE, link.DONE.pack(code=code) + text)
            return
        mailbox_id, _, serial_no, _, _ = TASK.struct.unpack(frame.payload[: TASK.size].ljust(TASK.size, b"\0"))
        code = acknowledged(code)
        event.replied(ReplyPath.KERNEL_ACK, code)
        self._link.send(FrameKind.ACK, link.ACK.struct.pack(code, mailbox_id, serial_no, code != Code.SUCCESS) + text)

    def _attempt(
        self, event: Event, handler: Callable[[Event, Frame], bytes | None], frame: Frame
    ) -> tuple[int, bytes]:
        try:
            return Code.SUCCESS, handler(event, frame) or b""
        except Refusal as error:
            refusal = error
        except LinkClosed:
            raise
        except Exception as error:
            refusal = Refusal(Code.INTERNAL, f"an internal error: {error!r}")
        if refusal.code not in NOT_ERRORS:
            self._scheduler.diagnostics.report_error(event, AICPU_ERROR, self.name, refusal)
        return refusal.code, refusal.reason.encode(errors="replace")


def _kernel(event: Event, frame: Frame) -> None:
    kernel = KERNEL.unpack(frame.payload, TASK.size)
    _, event.stream_id, _, event.task_id, event.timeout_ms = TASK.struct.unpack_from(frame.payload)
    logic_kernels.dispatch(event, kernel)


def _sub_event(event: Event, frame: Frame) -> None:
    sub_events.handle(event, frame.detail, frame.payload)


def _enqueue(event: Event, frame: Frame) -> None:
    fields = link.QUEUE_ITEM.unpack(frame.payload)
    event.models.enqueue(event, fields["queue_id"], Item(fields["address"], fields["size"], fields["transaction"]))


def _dequeue(event: Event, frame: Frame) -> bytes:
    queue_id = link.QUEUE_ITEM.unpack(frame.payload)["queue_id"]
    item = event.models.dequeue(event, queue_id)
    event.models.release(event, item)
    return link.QUEUE_ITEM.pack(queue_id=queue_id, **item._asdict())


def _unknown(event: Event, frame: Frame) -> None:
    require(False, f"there is no driver event {frame.kind}")


_HANDLERS: dict[int, Callable[[Event, Frame], bytes | None]] = {
    FrameKind.CONTROL: lambda event, frame: control.handle(event, frame.payload),
    FrameKind.KERNEL: _kernel,
    FrameKind.SUB_EVENT: _sub_event,
    FrameKind.CUSTOM_EVENT: lambda event, frame: sub_events.handle_custom(event, frame.detail, frame.payload),
    FrameKind.ENQUEUE: _enqueue,
    FrameKind.DEQUEUE: _dequeue,
}
