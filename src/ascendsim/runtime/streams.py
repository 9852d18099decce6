"""Streams: a ring of entries that hosts fill and the task scheduler works off in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from enum import IntFlag
from typing import TYPE_CHECKING, Protocol, Self

from ascendsim.machine.agents import Agent
from ascendsim.machine.deadlock import declare_deadlock
from ascendsim.machine.scheduler import Condition, Process
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, Task, TaskFailed, TaskQueue
from ascendsim.runtime import sqe
from ascendsim.runtime.errors import CallError, RtCode, require
from ascendsim.runtime.overflow import DeviceOverflows
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sqe import Command, Ring
from ascendsim.runtime.task_runs import Submission, TaskRun

if TYPE_CHECKING:
    from ascendsim.runtime.contexts import Context
    from ascendsim.runtime.hosts import HostThread
    from ascendsim.runtime.runtime import Runtime

MOST_STREAMS = 1984  # on a device


class StreamFlag(IntFlag):
    FAST_LAUNCH = 1
    FAST_SYNC = 2
    PERSISTENT = 4
    HUGE = 8
    CPU_SCHEDULE = 16
    DEVICE_USE_ONLY = 32


class Recorder(Protocol):
    """Takes a stream's entries in place of its ring, to be replayed."""

    def add(self, entry: bytearray, submission: Submission) -> None: ...

    def refuse_wait(self, host: HostThread) -> None:
        """A host is about to wait for the stream."""


class StreamIds:
    def __init__(self, runtime: Runtime) -> None:
        self.taken: list[set[int]] = [set() for _ in runtime.system.devices]

    def take(self, device: int) -> int:
        taken = self.taken[device]
        require(len(taken) < MOST_STREAMS, f"device {device} has {MOST_STREAMS} streams", RtCode.NO_STREAM_RESOURCE)
        number = len(taken) if len(taken) not in taken else min(set(range(len(taken))) - taken)
        taken.add(number)
        return number


class Stream(Resource):
    """As a host call's parameter, null is the default stream of the thread's context."""

    noun = "stream"
    invalid_code = RtCode.STREAM_CONTEXT

    def __init__(self, host: HostThread, context: Context, priority: int = 0, flags: int = 0) -> None:
        self.id = host.runtime.state(StreamIds).take(context.device)
        super().__init__(host)
        self.runtime = host.runtime
        self.context = context
        self.device = context.device
        self.priority, self.flags = priority, flags
        self.label = f"stream {self.id}"
        self.queue = self.new_queue()
        self.ring = Ring(host.system.chip.arch.queue_depth)
        self.advanced = Condition()  # the head has moved
        self.submitted = self.finished = 0
        self.error: CallError | None = None  # for the next host that waits
        self.recorder: Recorder | None = None
        self.attributes: dict[object, int] = {}
        self.saturates = host.process.state(DeviceOverflows).saturates[context.device]
        self.detects_overflow = False
        self.when_waited_for: list[Callable[[], None]] = []
        self.last_task: Task
        self._task_ids = 0
        self._pending: deque[tuple[Task, Submission]] = deque()
        self._discard_until = 0
        self._running: TaskRun | None = None
        self._worker: Process | None = None
        context.streams.append(self)

    @classmethod
    def from_handle(cls, host: HostThread, handle: int) -> Self:
        return super().from_handle(host, handle or host.context.default_stream.handle)

    def new_queue(self) -> TaskQueue:
        system = self.runtime.system
        queue = TaskQueue(system, system.devices[self.device], self.label)
        queue.output, queue.owner = self.process.output, self.process
        return queue

    @property
    def is_idle(self) -> bool:
        return self.finished == self.submitted

    def submit(self, host: HostThread, command: Command, name: str = "") -> None:
        """Queue a task for the running host call, by default under its name. Blocks while the ring is full."""
        self.check_usable(host)
        if self.ring.is_full and self.recorder is None:
            host.wait(lambda: not self.ring.is_full, f"for room in {self.label}", derived=True)
            self.check_usable(host)
        host.last_task_id = self.enqueue(command, name or host.call_name, host.site, thread_id=host.tid)
        self.runtime.driver.hold(host)

    def check_usable(self, host: HostThread) -> None:
        if host.context is not self.context or not self.alive:
            message = f"{self.label} of device {self.device} is not in the thread's current context"
            raise CallError(RtCode.STREAM_CONTEXT, message)
        if (failure := self.context.stopped_by) is not None:
            raise CallError(failure.code, f"the context has stopped on a failure: {failure.message}")
        if self.recorder is None and self.flags & StreamFlag.PERSISTENT.value:
            raise CallError(RtCode.STREAM_MODEL, "a persistent stream takes tasks only while it is bound to a model")

    def enqueue(
        self, command: Command, name: str, site: Site, submitter: Agent | None = None, thread_id: int = 0
    ) -> int:
        """Write the entry and advance the tail; there must be room. Returns the task's id."""
        entry, objects = sqe.encode(command, self.runtime.system.chip.arch, self.id, self._task_ids)
        submission = Submission(self._task_ids, name, site, objects, thread_id)
        self._task_ids += 1
        if self.recorder is not None:
            self.recorder.add(entry, submission)
            return submission.task_id
        self.ring.push(entry)
        self.last_task = Task(self.queue, name, site, submitter)
        self._pending.append((self.last_task, submission))
        self.submitted += 1
        if len(self._pending) == 1:
            self.runtime.busy_streams[self] = None
            if self._worker is None:
                self._worker = self.runtime.system.scheduler.spawn(self._work)
            self._worker.wake()
        return submission.task_id

    def drain(self, host: HostThread, timeout: float | None = None) -> None:
        """Wait for all that is queued, and order the hosts after it."""
        if self.recorder is not None:
            self.recorder.refuse_wait(host)
        target = self.submitted
        if self.finished < target:
            code = RtCode.STREAM_SYNC_TIMEOUT
            host.wait(lambda: self.finished >= target, f"for {self.label}", timeout=timeout, code=code, derived=True)
        host.follow(self.queue.finished)
        self.order_hosts()

    def order_hosts(self) -> None:
        if self.queue.finished is not None:
            self.runtime.system.host.wait(self.queue.finished)
        while self.when_waited_for:
            self.when_waited_for.pop()()

    def synchronize(self, host: HostThread, timeout: float | None = None) -> None:
        self.drain(host, timeout)
        self.raise_error()

    def raise_error(self) -> None:
        error, self.error = self.error or self.context.stopped_by, None
        if error is not None:
            raise CallError(error.code, error.message) from error.__cause__

    def abort(self) -> None:
        """Stop the running task and drop the queued ones. The head catches up when the machine next runs."""
        if self._running is not None and self._running.outlasted_a_host:
            stuck = [run.task for run in self.runtime.running if run.outlasted_a_host]
            declare_deadlock(self.runtime.system, stuck)
        self._discard_until = self.submitted
        self.stop_head()

    def stop_head(self) -> None:
        """Stop the task at the head, which hardware would be running even if it is held here."""
        self._discard_until = max(self._discard_until, min(self.finished + 1, self.submitted))
        if self._running is not None:
            self._running.task.fail(TaskFailed(Failure.ABORTED, f"{self.label} was aborted"))

    def close(self, site: Site | None = None) -> None:
        self.abort()
        self.retire(site)
        self.context.streams.remove(self)
        self.runtime.state(StreamIds).taken[self.device].discard(self.id)
        if self._worker is not None:
            self._worker.wake()

    def _work(self) -> None:
        while self._pending or self.alive:
            if self._pending:
                self._take_head()
            else:
                self.runtime.system.scheduler.block(None)

    def _take_head(self) -> None:
        task, submission = self._pending[0]
        run = TaskRun(self, task, self.ring.at_head(), submission)
        if self.finished < self._discard_until or self.context.stopped_by is not None:
            task.discard()
            run.command.abandon()
        else:
            self._running = run
            error = run.execute()
            self._running = None
            if error is not None:
                self._failed(run, error)
        self._pending.popleft()
        self.ring.advance()
        self.finished += 1
        if not self._pending:
            del self.runtime.busy_streams[self]
        self.advanced.notify()
        scheduler = self.runtime.system.scheduler
        scheduler.pause() if scheduler.ready and self._pending else scheduler.mind_the_time()

    def _failed(self, run: TaskRun, error: CallError) -> None:
        self.error = self.error or error
        if error.code == RtCode.STREAM_ABORT:
            return
        self.context.last_failed = run.command
        if self.context.stops_on_failure:
            self.context.stopped_by = error
        for listener in self.process.on_task_failure:
            listener(run, error)
