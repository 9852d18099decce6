"""Tasks, and the queues (streams, to the runtime) that run them one after another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Any

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.findings import Fault
from ascendsim.machine.scheduler import Process
from ascendsim.machine.sites import Site
from ascendsim.support.log_lines import print_here

if TYPE_CHECKING:
    from ascendsim.machine.devices import Device
    from ascendsim.machine.system import System


class Failure(Enum):
    FAULT = "fault"  # there is a finding
    TRAP = "trap"  # a trap, a failed assertion, an exception or an unsupported call
    DEADLOCK = "deadlock"
    TIMEOUT = "timeout"
    ABORTED = "aborted"


class TaskFailed(Exception):
    def __init__(self, failure: Failure, message: str) -> None:
        super().__init__(message)
        self.failure, self.message = failure, message


class TaskQueue:
    def __init__(self, system: System, device: Device, label: str) -> None:
        self.system = system
        self.device = device
        self.label = label  # "stream 3"
        self.output: Callable[..., None] = print_here  # (text, error=False): where its kernels print
        self.owner: object = None  # the host process whose work it runs
        self.caller: Site | None = None  # the Python line that its next tasks are launched for, from compiled code
        self.advice = ""  # how to wait for its tasks, if not as for a stream's
        self.finished: Stamp | None = None  # the end of its latest task
        self.clock: Any = None  # for the observer


class Task:
    """Make one when it is submitted: it comes after all that `submitter`, by default the host, has done by then."""

    def __init__(self, queue: TaskQueue, name: str, site: Site, submitter: Agent | None = None) -> None:
        self.system = queue.system
        self.queue = queue
        self.name = name  # "kernel twice", "aclrtMemcpyAsync"
        self.site = site
        self.caller = queue.caller
        self.replayed_at: Site | None = None  # if it is part of a graph, which captured it at `site`
        self.agent = Agent(self.system, queue.label, self)
        self.submitted = (submitter or self.system.host).signal()
        self.process: Process | None = None
        self.has_started = False
        self.uses_network = False  # it moves data as RDMA does, so it reaches the memory of every server
        self.system.observer.task_submit(self)

    @contextmanager
    def running(self) -> Iterator[Agent]:
        """Wraps the task's work, on a process. A Fault inside is reported, and leaves as TaskFailed.

        Afterwards `queue.finished` is what a host or another task waits for.
        """
        self.process, self.has_started = self.system.scheduler.current, True
        self.system.write_log.prune()
        self.system.observer.task_start(self)
        if self.queue.finished is not None:
            self.agent.wait(self.queue.finished)
        self.agent.wait(self.submitted)
        start = self.agent.time
        try:
            yield self.agent
        except Fault as fault:
            self.system.findings.report_fault(fault, self.site, self.agent)
            message = self.system.findings.message_of(fault)
            raise TaskFailed(Failure.FAULT, f"{self.name} at {self.site}: {message}") from None
        finally:
            self.process = None
            self.system.observer.task_end(self)
            if self.system.timeline is not None:
                self.system.timeline.end_task(self, start)
            self.queue.finished = self.agent.signal()

    def discard(self) -> None:
        """It will never run."""
        self.system.observer.task_end(self)

    def fail(self, error: TaskFailed) -> None:
        """End a running task from outside: `error` is raised where it is blocked."""
        if self.process is not None:
            self.process.interrupt(error)

    @contextmanager
    def helper(self, label: str) -> Iterator[Agent]:
        """An agent that works for the task beside its others, unordered with them: an AI CPU worker, a DMA engine."""
        agent = Agent(self.system, label, self)
        agent.time = self.agent.time
        self.system.observer.agents_start(self, [agent])
        try:
            yield agent
        finally:
            self.system.observer.agents_end(self, [agent])
            self.agent.time = max(self.agent.time, agent.time)
