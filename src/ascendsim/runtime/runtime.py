"""The runtime of one machine. Embedded hosts and a server's connections enter it the same way."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ascendsim.machine.findings import Fault
from ascendsim.machine.memory import OutOfMemoryError
from ascendsim.machine.sites import UNKNOWN_SITE, Site
from ascendsim.machine.system import System
from ascendsim.runtime.driver import Driver
from ascendsim.runtime.errors import AclCode, CallError, NegativeAnswer, RtCode
from ascendsim.runtime.host_calls import HostCall, NotSupported, PythonCall, Reply, status_of
from ascendsim.runtime.host_memory import BadHostAddress, HostMemory, LocalMemory
from ascendsim.runtime.hosts import HostProcess, HostThread, StateHolder
from ascendsim.runtime.parking import Parking
from ascendsim.runtime.pinned import PinnedMemory
from ascendsim.runtime.wakeup import Wakeup
from ascendsim.support.log_lines import print_here

if TYPE_CHECKING:
    from ascendsim.runtime.streams import Stream
    from ascendsim.runtime.task_runs import TaskRun

_FIRST_HANDLE = 0x1F00_0000_0000  # looks like a pointer, and is none
_CLOSING_SECONDS = 5.0


class Runtime(StateHolder):
    """One thread at a time holds the lock: a host in a call, or the machine thread while it runs work."""

    def __init__(self, system: System, import_aicpu_calls: Callable[[], None]) -> None:
        super().__init__()
        self.system = system
        self.import_aicpu_calls = import_aicpu_calls  # declares what AI CPU kernels may call, on first need
        self.lock = threading.Lock()
        self.arriving: list[None] = []  # an item for each thread that waits for the lock
        self.to_wake: list[Wakeup] = []
        self.processes: dict[int, HostProcess] = {}
        self.handle_numbers = itertools.count(_FIRST_HANDLE, 64)
        self.busy_streams: dict[Stream, None] = {}
        self.running: dict[TaskRun, None] = {}
        self.finished_tasks = 0
        self.outside_workers = 0
        self.entries = 0  # how often a host has taken the lock
        self.calls = 0  # how many host calls have started
        self.logs_tasks = False
        self.on_close: list[Callable[[], None]] = []
        self._refused: set[str] = set()
        self._closed = False
        self._pid = os.getpid()
        self.parking = Parking(self.processes)
        self.pinned = PinnedMemory(self)
        self.driver = Driver(self)
        self.driver.thread.start()

    def attach(
        self, pid: int, output: Callable[..., None] = print_here, service: HostMemory | None = None
    ) -> HostProcess:
        """`output(text, error=False)` receives what its kernels print; `service` runs its host functions."""
        with self.entered():
            self.processes[pid] = process = HostProcess(self, pid, output, service or LocalMemory())
        return process

    def expect(self, pids: Callable[[], Iterable[int]]) -> None:
        """The job's processes, attached or not. While one of them is busy there is no deadlock."""
        self.parking.expected = pids

    def call(self, thread: HostThread, call: HostCall | PythonCall, arguments: Sequence[Any], site: Site) -> Reply:
        """A Python host's call. Raises TypeError for arguments of the wrong Python type."""
        try:
            return Reply(0, self._perform(thread, call, call.run_for_python, arguments, site))
        except CallError as error:
            return Reply(error.code, call.failure_for_python(), error.message)

    def call_c(self, thread: HostThread, call: HostCall, words: Sequence[int], site: Site) -> int | bytes | None:
        """A C host's call. Outputs are written through the thread's memory."""
        try:
            result: int | bytes | None = self._perform(thread, call, call.run_for_c, words, site)
        except CallError as error:
            return call.failure_for_c(error.code)
        return result

    def end_thread(self, thread: HostThread) -> None:
        with self.entered():
            if thread.process.threads.get(thread.tid) is thread:
                del thread.process.threads[thread.tid]

    def detach(self, process: HostProcess) -> None:
        """The process has ended. What it left queued runs as far as it can; the rest is dropped."""
        with self.entered():
            if not process.attached:
                return
            last_thread = HostThread(process, 0, process.service, 0)
            process.threads.clear()
            if process.has_work:
                last_thread.settle()
            process.attached = False
            self.driver.dismiss(process.pid)
            for stream in process.streams:
                stream.close()
            for action in reversed(process.on_detach):
                action()
            if self.processes.get(process.pid) is process:
                del self.processes[process.pid]
            self.system.findings.flush()

    def close(self) -> None:
        """Detach every process and close the system. Findings are final afterwards."""
        if self._closed or os.getpid() != self._pid:
            return
        with self.paused(_CLOSING_SECONDS) as reachable:
            pass
        if reachable:
            for process in list(self.processes.values()):
                self.detach(process)
        self._closed = True
        for action in reversed(self.on_close):
            action()
        self.driver.stop()
        self.driver.thread.join(_CLOSING_SECONDS if reachable else 0)

    @contextmanager
    def paused(self, patience: float) -> Iterator[bool]:
        """Holds the lock if it comes free in time. A kernel in an endless loop of its own never gives it back."""
        self.arriving.append(None)
        reachable = self.lock.acquire(timeout=patience)
        self.arriving.pop()
        try:
            yield reachable
        finally:
            if reachable:
                self.lock.release()

    def enter(self) -> None:
        if not self.lock.acquire(False):
            if threading.current_thread() is self.driver.thread:
                raise RuntimeError("a kernel cannot make host calls")
            self.arriving.append(None)
            try:
                self.lock.acquire()
            finally:
                self.arriving.pop()
        self.entries += 1

    def leave(self) -> None:
        """Threads are woken only once the lock is free, since that is the first thing they need."""
        wakeups, self.to_wake = self.to_wake, []
        self.lock.release()
        for wakeup in wakeups:
            wakeup.wake()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Holds the lock, for a thread that changes the machine outside any host call, say to wake a task."""
        self.enter()
        try:
            yield
        finally:
            self.driver.after_call()
            self.leave()

    @contextmanager
    def left(self) -> Iterator[None]:
        """Gives the lock up for a while, around something slow in a host call."""
        self.driver.after_call()
        self.leave()
        try:
            yield
        finally:
            self.enter()

    @contextmanager
    def outside_work(self) -> Iterator[None]:
        """Wraps a task's wait for something beyond the machine, such as another process: that is no deadlock."""
        self.outside_workers += 1
        try:
            yield
        finally:
            self.outside_workers -= 1

    def _perform(
        self, thread: HostThread, call: HostCall | PythonCall, run: Callable[..., Any], given: Sequence[Any], site: Site
    ) -> Any:
        self.enter()
        self.calls += 1
        thread.site, thread.call_name, thread.in_call = site, call.name, True
        try:
            if not thread.process.attached:
                raise CallError(AclCode.UNINITIALIZE, "the machine is closed")
            return run(thread, given)
        except (CallError, Fault, BadHostAddress, OutOfMemoryError) as error:
            failure = self._as_call_error(thread, error)
            if isinstance(failure.code, AclCode | RtCode) or call.library.runtime_failure is None:
                thread.last_error = int(failure.code)  # another library's own codes are not the runtime's
            message = f"{call.name}: {failure.message}"
            if not isinstance(failure, NegativeAnswer):
                thread.error_messages.appendleft(message)
            raise CallError(status_of(failure, call.library), message) from None
        finally:
            thread.site, thread.in_call = UNKNOWN_SITE, False
            try:
                thread.update_protection()
                self.system.findings.flush()
                self.driver.after_call()
            finally:
                self.leave()

    def _as_call_error(self, thread: HostThread, error: Exception) -> CallError:
        if isinstance(error, NotSupported) and error.message not in self._refused:
            self._refused.add(error.message)
            thread.say(error.message)
        if isinstance(error, CallError):
            return error
        if isinstance(error, Fault):
            self.system.findings.report_fault(error, thread.site, self.system.host)
            return CallError(RtCode.PARAM_INVALID, self.system.findings.message_of(error))
        is_exhaustion = isinstance(error, OutOfMemoryError)
        return CallError(RtCode.MEMORY_ALLOCATION if is_exhaustion else RtCode.PARAM_INVALID, str(error))
