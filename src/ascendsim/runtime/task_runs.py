"""One run of one task: the task scheduler decodes its entry, runs it, and turns a failure into a status."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ascendsim.machine.agents import Stamp
from ascendsim.machine.findings import Note
from ascendsim.machine.scheduler import Condition, Wait
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, Task, TaskFailed
from ascendsim.runtime import sqe
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.sqe import Command
from ascendsim.runtime.task_log import log_end, log_start

if TYPE_CHECKING:
    from ascendsim.runtime.streams import Stream

_LEAST_WALL_SECONDS = 1.0


@dataclass(slots=True, eq=False)
class Submission:
    """What stays beside an entry."""

    task_id: int
    name: str
    site: Site
    objects: list[Any]
    thread_id: int


class TaskRun:
    """What a command's `run` receives."""

    def __init__(self, stream: Stream, task: Task, entry: bytes | bytearray, submission: Submission) -> None:
        self.stream = stream
        self.process = stream.process
        self.runtime = stream.runtime
        self.system = task.system
        self.task = task
        self.agent = task.agent
        self.site = task.site
        self.entry = entry
        self.submission = submission
        self.command = sqe.decode(entry, submission.objects)
        self.replay: Any = None  # the run of a model that it is part of
        self.deadline: float | None = None
        self._latest_time = math.inf  # estimated nanoseconds
        self.may_time_out = False
        self.outlasted_a_host = False  # a host gave up on it when nothing could go on

    @property
    def header(self) -> sqe.SqeHeader:
        return sqe.decode_header(self.entry, self.system.chip.arch)

    def limit(self, seconds: float | None, *, expected: bool = False) -> None:
        """Fail the task after `seconds`. An `expected` timeout is the program's to handle, and no deadlock.

        They pass on the estimated clock, or on the wall clock for work that never advances that one.
        """
        self._latest_time = math.inf if seconds is None else self.agent.time + seconds * 1e9
        self.deadline = None if seconds is None else self.runtime.driver.now() + max(seconds, _LEAST_WALL_SECONDS)
        self.may_time_out = expected

    def has_overrun(self, time: float) -> bool:
        return time > self._latest_time

    def time_out(self) -> None:
        self.deadline = None
        self.task.fail(self._timeout())

    def _timeout(self) -> TaskFailed:
        return TaskFailed(Failure.TIMEOUT, f"{self.task.name} at {self.site} timed out")

    def wait_until(
        self,
        condition: Condition,
        holds: Callable[[], object],
        reason: str,
        *,
        givers: Callable[[], Sequence[Note]] | None = None,
        help: str = "",
    ) -> None:
        """Block the task. `reason` completes "stream 3 waits ..." in a deadlock report."""
        if not holds():
            wait = Wait(self.agent, self.site, reason, givers=givers, help=help)
            self.system.scheduler.wait_until(condition, holds, wait)

    def submit(self, stream: Stream, command: Command, name: str) -> None:
        """Write an entry into a ring from the device, as AI CPU code does."""
        self.wait_until(stream.advanced, lambda: not stream.ring.is_full, f"for room in {stream.label}")
        stream.enqueue(command, name, self.site, self.agent)

    def execute(self, after: Stamp | None = None) -> CallError | None:
        self.runtime.running[self], error = None, None
        if self.runtime.logs_tasks:
            log_start(self)
        try:
            with self.task.running() as agent:
                if after is not None:
                    agent.wait(after)
                self.command.run(self)
                if self.has_overrun(agent.time):
                    raise self._timeout()
        except Exception as cause:
            self.command.abandon()
            error = self._as_call_error(cause)
        finally:
            del self.runtime.running[self]
            self.runtime.finished_tasks += 1
        if self.runtime.logs_tasks:
            log_end(self, error)
        return error

    def _as_call_error(self, cause: Exception) -> CallError:
        if isinstance(cause, CallError):
            return cause
        if not isinstance(cause, TaskFailed):
            self.process.output("".join(traceback.format_exception(cause)), error=True)
            return CallError(RtCode.INTERNAL_ERROR, f"internal error in ascendsim: {cause!r}")
        aborted = cause.failure is Failure.ABORTED
        error = CallError(RtCode.STREAM_ABORT if aborted else self.command.failure_code(cause.failure), cause.message)
        error.__cause__ = cause.__cause__
        return error
