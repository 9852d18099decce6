"""The task scheduler's end of a device's AI CPU: it starts the two schedulers and hands their workers events."""

from __future__ import annotations

import json
import os
import shutil
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.aicpu.configuration import Configuration
from ascendsim.host.aicpu.daemon.codes import describe_code
from ascendsim.host.aicpu.daemon.control import EXECUTE_TIMEOUT
from ascendsim.host.aicpu.daemon.descriptors import CUSTOM_TYPES, KERNEL, NUMBER, TASK, CustomEvent, KernelType, RunMode
from ascendsim.host.aicpu.daemon.link import Frame, FrameKind, ReplyPath
from ascendsim.host.aicpu.daemon.messages import ADAPTERS, MAGIC, Meaning
from ascendsim.host.aicpu.daemon.settings import Settings, worker_count
from ascendsim.host.aicpu.exchanges import Exchange, Outcome
from ascendsim.host.aicpu.processes import SchedulerLost, SchedulerProcess
from ascendsim.machine.tasks import Failure, TaskFailed
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.kernels import Arguments
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.support.log_lines import log_line
from ascendsim.support.mapping import round_up

_SLOT_BYTES = 1 << 16  # of the mailbox, for each worker
_ARGUMENT_ALIGNMENT = 64
_LOCK_SECONDS = 2


class KernelCall(NamedTuple):
    kernel_type: int
    library: str  # empty for a logic kernel
    symbol: str
    arguments: Arguments
    timeout_ms: int = 0  # 0 leaves it to the monitor


class Dispatchers:
    """Those of one machine, and the folder that their schedulers share."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.configuration = Configuration.from_environment(runtime.system.chip)
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="ascendsim-aicpu-", dir=self.configuration.parent_folder))
        except OSError as error:
            raise CallError(RtCode.FILE_WRITE, f"cannot make a folder for the AI CPU scheduler: {error}") from None
        self.folder = self.folder.resolve()
        self.is_closed = False
        self._dispatchers: dict[int, Dispatcher] = {}
        runtime.on_close.append(self._close)

    def of(self, device: int) -> Dispatcher:
        if device not in self._dispatchers:
            self._dispatchers[device] = Dispatcher(self, device)
        return self._dispatchers[device]

    def _close(self) -> None:
        is_locked = self.runtime.lock.acquire(timeout=_LOCK_SECONDS)
        try:
            self.is_closed = True
            processes = [
                process for dispatcher in self._dispatchers.values() for process in dispatcher.processes.values()
            ]
            for process in processes:
                process.ask_to_end()
            for process in processes:
                process.await_end()
                process.kill("was shut down")
            shutil.rmtree(self.folder, ignore_errors=True)
        finally:
            if is_locked:
                self.runtime.lock.release()


def dispatcher_of(run: TaskRun) -> Dispatcher:
    return run.runtime.state(Dispatchers).of(run.stream.device)


class Dispatcher:
    """Every method that takes a run is called on a greenlet of that task, and may raise TaskFailed."""

    def __init__(self, dispatchers: Dispatchers, device: int) -> None:
        self.dispatchers, self.device = dispatchers, device
        self.configuration = dispatchers.configuration
        self.processes: dict[bool, SchedulerProcess] = {}  # by whether it is the custom one
        self.installed: set[tuple[int, str, bool]] = set()  # libraries, by host process, name and whether custom
        self.workers = worker_count(self.configuration.cores)
        self._system = dispatchers.runtime.system
        self._mailbox = self._system.memory.allocate(2 * self.workers * _SLOT_BYTES, None, name="the AI CPU mailbox")
        self._mailbox_bytes = self._mailbox.array.data
        self._told: dict[object, Frame] = {}  # what a new custom scheduler has to catch up on
        self._serial_number = 0
        self._has_timeouts = False  # whether any host has ever set one

    def is_custom(self, kernel_type: int) -> bool:
        return kernel_type in CUSTOM_TYPES and self.configuration.run_mode is not RunMode.THREAD

    def run_block(self, run: TaskRun, call: KernelCall, block: int = 0, blocks: int = 1) -> Outcome:
        def describe(worker: int, slot: int) -> bytes:
            name = self._put(slot, call.symbol.encode() + b"\0")
            library = self._put(name, call.library.encode() + b"\0")
            parameters = self._put_arguments(run, call.arguments, round_up(library, _ARGUMENT_ALIGNMENT), slot)
            self._serial_number += 1
            task = (worker, run.stream.id, self._serial_number, run.submission.task_id & 0xFFFFFFFF, call.timeout_ms)
            kernel = (call.kernel_type, slot, name if call.library else 0, parameters, 0, block, blocks, 0, 0)
            if call.kernel_type == KernelType.FWK:
                kernel = (
                    call.kernel_type,
                    parameters,
                    call.arguments.size or len(call.arguments.data),
                    0,
                    0,
                    0,
                    0,
                    0,
                    0,
                )
            if run.runtime.logs_tasks:
                self._log(
                    run,
                    "message",
                    f"EVENT_TS_HWTS_KERNEL kernelType={call.kernel_type:d} kernelName={call.symbol!r} "
                    f"kernelSo={repr(call.library) if call.library else 0} paramBase={parameters:#x} "
                    f"blockId={block} blockNum={blocks} serial_no={self._serial_number}",
                )
            return TASK.struct.pack(*task) + KERNEL.struct.pack(*kernel)

        return self.send(run, FrameKind.KERNEL, describe, custom=self.is_custom(call.kernel_type), worker=block)

    def control(
        self, run: TaskRun, meaning: Meaning, data: bytes = b"", *, custom: bool = False, **fields: Any
    ) -> Outcome:
        """Send a control message in the scheduler's version. With `data`, its pointer and length lead to that."""
        adapter = ADAPTERS[self.process(run, custom=custom).version]

        def message(worker: int, slot: int) -> bytes:
            self._put(slot, data)
            place = {"pointer": slot, "length": len(data)} if data else {}
            packed = adapter.request(meaning, run.process.pid, **fields, **place)
            if run.runtime.logs_tasks:
                self._log(run, "message", f"EVENT_TS_CTRL_MSG v{adapter.version} {adapter.parse(packed)}")
            return packed

        return self.send(run, FrameKind.CONTROL, message, custom=custom)

    def configure_timeout(self, run: TaskRun, seconds: int, *, custom: bool) -> None:
        """0 is the monitor's own."""
        if not seconds and not self._has_timeouts:
            return
        self._has_timeouts, process = True, self.process(run, custom=custom)
        if process.execute_timeout != seconds:
            self.control(run, Meaning.TIMEOUT_CONFIG, custom=custom, enable=EXECUTE_TIMEOUT, execute_timeout=seconds)
            process.execute_timeout = seconds

    def send(
        self,
        run: TaskRun,
        kind: FrameKind,
        payload: bytes | Callable[[int, int], bytes],
        *,
        detail: int = 0,
        custom: bool = False,
        worker: int = 0,
        pid: int | None = None,
    ) -> Outcome:
        """Give an event to a free worker, `worker` by choice. A `payload` function gets it and its mailbox slot."""
        process, worker = self._take_worker(run, worker, custom=custom)
        try:
            if callable(payload):
                payload = payload(worker, self._mailbox.address + (custom * self.workers + worker) * _SLOT_BYTES)
            with run.task.helper(f"AI CPU worker {worker}") as agent:
                outcome = Exchange(run, agent, process, worker).converse(kind, payload, detail, pid or run.process.pid)
                self._system.observer.unflushed(agent)
        finally:
            process.busy[worker] = False
            process.changed.notify()
        if run.runtime.logs_tasks:
            self._log_replies(run, outcome)
        for frame in outcome.custom_events:
            self._relay(run, frame)
        return outcome

    def start(self, *, custom: bool) -> SchedulerProcess:
        """The scheduler, new if the last one has ended. It may not be ready yet."""
        process = self.processes.get(custom)
        if process is None or not process.is_alive:
            if process is not None:
                process.kill("ended while it was idle")
            if self.dispatchers.is_closed:
                raise SchedulerLost("was shut down")
            process = self.processes[custom] = SchedulerProcess(self._settings(custom=custom), self._system.scheduler)
        return process

    def process(self, run: TaskRun, *, custom: bool = False) -> SchedulerProcess:
        last = self.processes.get(custom)
        if last is not None and not last.ended and not last.is_alive:
            news = f"{last.settings.name} ended while it was idle; a new one starts, with fresh globals"
            run.task.queue.output(f"ascendsim: {news}\n", error=True)
        try:
            process = self.start(custom=custom)
            if process.qos is not None:
                return process
            try:
                process.wait_until_ready(run.task.queue.output)
            except BaseException:
                process.kill("was ended while it started")
                raise
        except SchedulerLost as lost:
            message = f"{run.task.name}, launched at {run.site}, failed: the AI CPU scheduler {lost}"
            run.task.queue.output(f"ascendsim: {message}\n", error=True)
            raise TaskFailed(Failure.TRAP, message) from None
        self._introduce(run, process)
        return process

    def _introduce(self, run: TaskRun, process: SchedulerProcess) -> None:
        custom, version = process.settings.custom, self.configuration.message_version
        self.control(run, Meaning.VERSION, custom=custom, magic_num=MAGIC, version=version)
        process.version = version
        if not custom:
            self.control(run, Meaning.INFO_LOAD, json.dumps(self._platform()).encode())
            return
        standard = NUMBER.pack(value=self.process(run).pid)
        for frame in (Frame(FrameKind.CUSTOM_EVENT, CustomEvent.BIND_SD_PID, 0, standard), *self._told.values()):
            self._tell_custom(run, frame)

    def _relay(self, run: TaskRun, frame: Frame) -> None:
        opens = frame.detail == CustomEvent.OPEN_CUSTOM_SO
        self._told[frame if opens else frame.detail] = frame
        custom = self.processes.get(True)
        if custom is not None and custom.is_alive and custom.qos is not None:
            self._tell_custom(run, frame)
        elif opens:
            self.process(run, custom=True)

    def _tell_custom(self, run: TaskRun, frame: Frame) -> None:
        self.send(run, FrameKind.CUSTOM_EVENT, frame.payload, detail=frame.detail, custom=True, pid=frame.pid)

    def _take_worker(self, run: TaskRun, first: int, *, custom: bool) -> tuple[SchedulerProcess, int]:
        while True:
            process = self.process(run, custom=custom)
            for step in range(self.workers):
                if not process.busy[worker := (first + step) % self.workers]:
                    process.busy[worker] = True
                    return process, worker
            self._wait_for_worker(run, process)

    def _wait_for_worker(self, run: TaskRun, process: SchedulerProcess) -> None:
        reason = f"for one of the {self.workers} AI CPU workers"
        run.wait_until(process.changed, lambda: process.ended or not all(process.busy), reason)

    def _put(self, address: int, data: bytes | bytearray) -> int:
        """Returns the address after it."""
        offset = address - self._mailbox.address
        self._mailbox_bytes[offset : offset + len(data)] = data
        return address + len(data)

    def _put_arguments(self, run: TaskRun, arguments: Arguments, address: int, slot: int) -> int:
        if arguments.address or not arguments.data:
            return arguments.address
        if address + len(arguments.data) > slot + _SLOT_BYTES:
            return arguments.stage(run)[0]
        self._put(address, arguments.data)
        for pointer_offset, data_offset in arguments.placeholders:
            self._put(address + pointer_offset, struct.pack("<Q", address + data_offset))
        return address

    def _platform(self) -> dict[str, object]:
        chip = self._system.chip
        return {
            "soc": chip.name,
            "cube_cores": chip.cube_cores,
            "vector_cores": chip.vector_cores,
            "ub_bytes": chip.arch.reported_ub_bytes,
            "l2_bytes": chip.l2_bytes,
        }

    def _settings(self, *, custom: bool) -> Settings:
        configuration, memory, folder = self.configuration, self._system.memory, self.dispatchers.folder
        return Settings(
            device=self.device,
            cores=configuration.cores,
            custom=custom,
            run_mode=configuration.run_mode,
            scheduling_mode=configuration.scheduling_mode,
            folder=str(folder),
            dump_folder=configuration.dump_folder or str(folder / "dump"),
            verbose=self.dispatchers.runtime.logs_tasks,
            cgroup_hook=configuration.cgroup_hook,
            machine_pid=os.getpid(),
            daemon_fd=-1,
            worker_fds=[],
            memory_fd=memory.fd,
            memory_base=memory.base,
            memory_size=memory.end - memory.base,
            mailbox=self._mailbox.address,
            mailbox_size=self._mailbox.size,
        )

    def _log(self, run: TaskRun, stage: str, text: str) -> None:
        run.task.queue.output(log_line(self.device, stage, text), error=True)

    def _log_replies(self, run: TaskRun, outcome: Outcome) -> None:
        for frame in outcome.messages:
            self._log(run, "reply", f"tsDevSendMsgAsync v{frame.detail} {ADAPTERS[frame.detail].parse_sent(frame[3])}")
        if (ack := outcome.acknowledgement) is not None:
            fields = f"mailbox_id={ack['mailbox_id']} serial_no={ack['serial_no']} status={ack['status']}"
            self._log(run, "reply", f"halEschedAckEvent result={describe_code(ack['result'])} {fields}")
        for response in outcome.queue_responses:
            self._log(
                run, "reply", f"queue response for {ReplyPath(response['path']).name} result={response['result']}"
            )
