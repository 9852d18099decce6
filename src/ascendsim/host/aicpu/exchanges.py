"""One event's way through a worker: the machine serves the worker's requests until it replies."""

from __future__ import annotations

import os
import signal
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn

import numpy as np

from ascendsim.host.aicpu import shards
from ascendsim.host.aicpu.accesses import Windows, load, store
from ascendsim.host.aicpu.daemon import link
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.link import Frame, FrameKind
from ascendsim.host.aicpu.device_calls import AicpuCaller, UnknownCall, perform_call, support_libraries
from ascendsim.host.aicpu.processes import SchedulerLost, SchedulerProcess
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Fault
from ascendsim.machine.polls.aicpu import AicpuPolls
from ascendsim.machine.polls.writes import POLL_BYTES
from ascendsim.machine.problems.memory import AicpuWildAddress
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, TaskFailed
from ascendsim.runtime.host_memory import BadHostAddress
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.support.signals import signal_name

_WORD = struct.Struct("<Q")
_LARGEST_SCALAR = 8
_STRING_STEP = 64


@dataclass(slots=True)
class Outcome:
    code: int = 0
    data: bytes = b""  # the reason for a failure, or what was dequeued
    acknowledgement: Fields | None = None
    messages: list[Frame] = field(default_factory=list)  # to the task scheduler
    queue_responses: list[Fields] = field(default_factory=list)
    custom_events: list[Frame] = field(default_factory=list)

    @property
    def reason(self) -> str:
        return self.data.decode(errors="replace")


class Exchange:
    def __init__(self, run: TaskRun, agent: Agent, process: SchedulerProcess, worker: int) -> None:
        self.run, self.agent = run, agent
        self._process, self._link = process, process.links[worker]
        self._output = run.task.queue.output
        self._outcome = Outcome()
        self._windows: Windows | None = None
        self._polls = AicpuPolls(agent, process.changed, lambda: bool(process.ended))
        self._polled: list[tuple[Region, Site]] = []
        self._fault: TaskFailed | None = None
        self._site = run.site  # of the latest request
        self._shards = shards.Shards(run.task, agent)

    def converse(self, kind: FrameKind, payload: bytes, detail: int, pid: int) -> Outcome:
        """Raises TaskFailed. A worker that is left in the middle of a kernel takes its process with it."""
        name, process = self.run.task.name, self._process
        try:
            process.send(self._link, self._output, kind, payload, detail, pid)
            while not self._serve(self._receive()):
                pass
        except SchedulerLost as lost:
            message = f"{name}, launched at {self.run.site}, failed: {process.settings.name} {lost}"
            self._output(f"ascendsim: {message}\n", error=True)
            raise TaskFailed(Failure.TIMEOUT if lost.hung else Failure.TRAP, message) from None
        except Fault as fault:
            process.kill(f"was ended by a fault in {name}", self._output)
            raise self._report(fault, self._windows.site if self._windows else self._site) from None
        except BaseException:
            process.kill(f"was ended with {name}")
            raise
        finally:
            self._polls.stop()
            self._shards.close()
            if self._windows is not None:
                self._windows.abandon()
        if self._fault is not None:
            raise self._fault
        if kind is FrameKind.KERNEL and self._caller_messages and self._outcome.code:
            self._outcome.data += f", after {self._caller_messages}".encode()
        return self._outcome

    def peek(self, address: int, size: int) -> bytes:
        self._answer(link.RANGE.struct.pack(address, size), FrameKind.PEEK)
        return self._private_answer()

    def poke(self, address: int, data: bytes) -> None:
        self._answer(link.RANGE.struct.pack(address, len(data)) + data, FrameKind.POKE)
        self._private_answer()

    def read_device(self, address: int, size: int, site: Site, *, by_kernel: bool = False) -> bytes:
        region = self.run.system.memory.region(address, size)
        if by_kernel:
            self._polls.before_read(region, site)
        self.agent.perform(load(region, site, bulk=not by_kernel or size > _LARGEST_SCALAR))
        may_poll = by_kernel and size <= POLL_BYTES
        held_back = self.run.system.write_log.hold_back(self.agent, region) if may_poll else None
        data = region.load().tobytes()
        if held_back is not None:
            held_back.restore()
        return data

    def write_device(self, address: int, data: bytes, site: Site, *, by_kernel: bool = False) -> None:
        region = self.run.system.memory.region(address, len(data), write=True)
        self._polls.progress()
        instruction = store(region, site, cached=by_kernel)
        instruction.run = lambda: region.store(np.frombuffer(data, np.uint8))
        self.agent.perform(instruction)

    @property
    def _caller_messages(self) -> str:
        return self._caller.error_messages[0] if "_caller" in vars(self) and self._caller.error_messages else ""

    @cached_property
    def _caller(self) -> AicpuCaller:
        return AicpuCaller(self.run, self.agent, _SchedulerMemory(self, self._process))

    def _receive(self) -> Frame:
        calls = self.run.runtime.entries
        frame = self._process.receive(self._link, self._output)
        if self._windows is not None and calls != self.run.runtime.entries:
            self._windows.disturbed = True
        return frame

    def _serve(self, frame: Frame) -> bool:
        """True once the worker has replied."""
        outcome = self._outcome
        if frame.kind == FrameKind.ACK:
            outcome.acknowledgement = link.ACK.unpack(frame.payload)
            outcome.code, outcome.data = outcome.acknowledgement["result"], frame.payload[link.ACK.size :]
        elif frame.kind == FrameKind.DONE:
            outcome.code, outcome.data = link.DONE.unpack(frame.payload)["code"], frame.payload[link.DONE.size :]
        else:
            answer = _HANDLERS[frame.kind](self, frame)
            if answer is not None:
                self._answer(answer)
            return False
        self._settle()
        self._polls.progress()
        return True

    def _answer(self, payload: bytes, kind: FrameKind = FrameKind.ANSWER) -> None:
        self._process.send(self._link, self._output, kind, payload)

    def _private_answer(self) -> bytes:
        frame = self._receive()
        if frame.kind == FrameKind.CRASH:
            self._crash(frame)
        return frame.payload

    def _site_of(self, packed: bytes) -> Site:
        self._site = self._process.sites.get(packed) or self.run.site
        return self._site

    def _settle(self) -> None:
        if self._windows is not None:
            self._windows.close()

    def _report(self, fault: Fault, site: Site) -> TaskFailed:
        self.run.system.findings.report_fault(fault, site, self.agent)
        return TaskFailed(
            Failure.FAULT, f"{self.run.task.name} at {site}: {self.run.system.findings.message_of(fault)}"
        )

    def _refuse(self, fault: Fault, packed_site: bytes) -> None:
        """A Python kernel's access is a finding. The scheduler's own, which has no site, only gets a code."""
        if packed_site:
            self._fault = self._fault or self._report(fault, self._site)
        self._answer(self.run.system.findings.message_of(fault).encode(), FrameKind.REFUSAL)

    def _read(self, frame: Frame) -> bytes | None:
        self._settle()
        address, size = link.RANGE.struct.unpack_from(frame.payload)
        packed_site = frame.payload[link.RANGE.size :]
        try:
            return self.read_device(address, size, self._site_of(packed_site), by_kernel=bool(packed_site))
        except Fault as fault:
            self._refuse(fault, packed_site)
            return None

    def _write(self, frame: Frame) -> bytes | None:
        self._settle()
        address, size = link.RANGE.struct.unpack_from(frame.payload)
        data, packed_site = frame.payload[link.RANGE.size :][:size], frame.payload[link.RANGE.size + size :]
        try:
            self.write_device(address, data, self._site_of(packed_site), by_kernel=bool(packed_site))
        except Fault as fault:
            self._refuse(fault, packed_site)
            return None
        return b""

    def _open(self, frame: Frame) -> bytes:
        self._windows = self._windows or Windows(self.agent, self._polls)
        address, size, flags = link.OPEN.struct.unpack_from(frame.payload)
        return self._windows.open(address, size, flags, self._site_of(frame.payload[link.OPEN.size :]))

    def _accesses(self, frame: Frame) -> None:
        assert self._windows is not None
        self._windows.record(frame.payload, self._site_of)

    def _publish(self, site: Site) -> None:
        self._settle()
        self.agent.observer.write_back(self.agent, None, site)
        self.agent.observer.barrier(self.agent)

    def _barrier(self, frame: Frame) -> bytes:
        self._publish(self._site_of(frame.payload))
        return b""

    def _polled_read(self, frame: Frame) -> None:
        region = self.run.system.memory.region(*link.RANGE.struct.unpack_from(frame.payload))
        self._polled.append((region, self._site_of(frame.payload[link.RANGE.size :])))

    def _spin(self, frame: Frame) -> bytes:
        self._settle()
        reads, self._polled = self._polled or (self._windows.polled if self._windows else []), []
        fingerprint, may_leave = link.POLL.struct.unpack_from(frame.payload)
        declared = self._windows is not None and self._windows.polls_atomically
        return _WORD.pack(self._polls.spin(reads, fingerprint, may_leave=bool(may_leave), declared=declared))

    def _yield(self, frame: Frame) -> bytes:
        self._settle()
        scheduler = self.run.system.scheduler
        if frame.kind == FrameKind.YIELD:
            scheduler.recheck_pollers()
            scheduler.pause()
        scheduler.mind_the_time()
        return b""

    def _call(self, frame: Frame) -> bytes | None:
        name, count = link.CALL.struct.unpack_from(frame.payload)
        words = struct.unpack_from(f"<{count}Q", frame.payload, link.CALL.size)
        site = self._site_of(frame.payload[link.CALL.size + count * _WORD.size :])
        self._publish(site)
        if self._windows is not None:
            self._windows.site = site
        if (name := name.rstrip(b"\0").decode(errors="replace")) == shards.CALL_NAME:
            self._hand_over(self._shards.hear(*words))
            return _WORD.pack(0)
        try:
            return _WORD.pack(perform_call(self._caller, name, words, site))
        except UnknownCall as error:  # only a Python kernel can name one
            self._answer(str(error).encode(), FrameKind.REFUSAL)
            return None

    def _hand_over(self, agent: Agent) -> None:
        """The next accesses are `agent`'s. No window is open."""
        self._polls.stop()
        self.agent, self._windows = agent, None
        self._polls = AicpuPolls(agent, self._process.changed, lambda: bool(self._process.ended))

    def _support(self, frame: Frame) -> bytes | None:
        try:
            return support_libraries(self.run.process.runtime)
        except (BuildError, CacheError) as error:
            self._answer(str(error).encode(), FrameKind.REFUSAL)
            return None

    def _crash(self, frame: Frame) -> NoReturn:
        number, address = link.CRASH.struct.unpack_from(frame.payload)
        site = self._site_of(frame.payload[link.CRASH.size :])
        if self._windows is not None:
            self._windows.site = site
        if number in (signal.SIGSEGV, signal.SIGBUS):
            raise Fault(AicpuWildAddress(address))
        hung = number == signal.SIGXCPU
        how = f"timed out at {site} ({self._process.last_words()})" if hung else f"got {signal_name(number)} at {site}"
        raise self._process.kill(how, self._output, hung=hung)


_HANDLERS: dict[int, Callable[[Exchange, Frame], bytes | None]] = {
    FrameKind.MESSAGE: lambda self, frame: self._outcome.messages.append(frame),
    FrameKind.QUEUE_RESPONSE: lambda self, frame: self._outcome.queue_responses.append(
        link.QUEUE_RESPONSE.unpack(frame[3])
    ),
    FrameKind.CUSTOM_EVENT: lambda self, frame: self._outcome.custom_events.append(frame),
    FrameKind.MODULE: lambda self, frame: self._process.sites.add_module(frame.payload),
    FrameKind.ACCESSES: Exchange._accesses,
    FrameKind.CRASH: Exchange._crash,
    FrameKind.POLLED: Exchange._polled_read,
    FrameKind.READ: Exchange._read,
    FrameKind.WRITE: Exchange._write,
    FrameKind.OPEN: Exchange._open,
    FrameKind.BARRIER: Exchange._barrier,
    FrameKind.POLL: Exchange._spin,
    FrameKind.CALL: Exchange._call,
    FrameKind.YIELD: Exchange._yield,
    FrameKind.SETTLE: Exchange._yield,
    FrameKind.SUPPORT: Exchange._support,
}


class _SchedulerMemory:
    """What a kernel's pointers mean: device memory, or the scheduler's own."""

    def __init__(self, exchange: Exchange, process: SchedulerProcess) -> None:
        self._exchange = exchange
        self._mailbox = range(process.settings.mailbox, process.settings.mailbox + process.settings.mailbox_size)

    def read(self, address: int, size: int) -> bytes:
        if self._is_device(address):
            return self._exchange.read_device(address, size, self._exchange._site)
        return self._exchange.peek(address, size)

    def write(self, address: int, data: bytes) -> None:
        if self._is_device(address):
            self._exchange.write_device(address, data, self._exchange._site)
        else:
            self._exchange.poke(address, data)

    def read_string(self, address: int) -> str:
        text = b""
        while b"\0" not in text:
            start = address + len(text)
            text += self.read(start, 1 if self._is_device(start) else _STRING_STEP - start % _STRING_STEP)
        return os.fsdecode(text.partition(b"\0")[0])

    def copy_to_machine(self, machine_address: int, host_address: int, size: int) -> None:
        self.write(machine_address, self.read(host_address, size))

    def copy_from_machine(self, host_address: int, machine_address: int, size: int) -> None:
        self.write(host_address, self.read(machine_address, size))

    def map_pinned(self, address: int, size: int) -> None:
        """A scheduler has all of the machine's memory mapped."""

    def unmap_pinned(self, address: int, size: int) -> None:
        """See `map_pinned`."""

    def protect_pinned(self, address: int, size: int, access: int) -> None:
        """A kernel's own accesses are seen."""

    def call(self, function: int, *words: int) -> int:
        raise BadHostAddress("the machine cannot call a function of an AI CPU kernel")

    def _is_device(self, address: int) -> bool:
        return self._exchange.run.system.memory.contains(address) and address not in self._mailbox
