"""Pipes: queues of work. A step runs as it is issued unless a wait ahead of it, or a seeded order, holds it back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mypy_extensions import mypyc_attr

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.findings import Fault, Note, Problem
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.scheduler import Condition, Wait
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.core import Core


@mypyc_attr(allow_interpreted_subclasses=True)
class Semaphore(Condition):
    """Signals given and not yet taken. Events, queue slots, locks and cross-core flags are built on it."""

    __slots__ = ("causes", "givers", "help", "internal", "name", "stamps")

    def __init__(self, name: str, *, internal: bool = True, help: str = "") -> None:
        super().__init__()
        self.name = name  # completes "waits for ..."
        self.internal = internal
        self.help = help
        self.stamps: deque[Stamp] = deque()
        self.givers: Callable[[], Sequence[Note]] | None = None
        self.causes: Callable[[], Sequence[Problem]] | None = None

    def give(self, stamp: Stamp) -> None:
        self.stamps.append(stamp)
        if self.waiters:
            self.notify()

    def wait_of(self, agent: Agent, site: Site) -> Wait:
        return Wait(agent, site, f"for {self.name}", self.internal, self.givers, self.help, self.causes)


# Work for a pipe. It returns False to stay at the head of the queue, after `Pipe.block`.
Step = Callable[["Pipe"], bool | None]


class Pipe(Agent):
    __slots__ = ("backlog", "issued_after", "owner", "queued", "unsettled")

    def __init__(self, core: Core, pipe: PipeId) -> None:
        super().__init__(core.system, "the scalar unit" if pipe is PipeId.S else pipe.name, core.task)
        self.core = self.owner = core
        self.pipe = pipe
        self.backlog: deque[tuple[Step | Instruction, Site]] = deque()
        self.issued_after: Stamp | None = None  # the scalar unit's state that it last caught up with
        self.unsettled = False  # it has had work since the scalar unit last drained it
        self.queued = False

    def take(self, semaphore: Semaphore, site: Site) -> bool:
        if not semaphore.stamps:
            self.block(semaphore, semaphore.wait_of(self, site))
            return False
        self.wait(semaphore.stamps.popleft())
        return True

    def block(self, condition: Condition, wait: Wait) -> None:
        condition.waiters.append(self)
        self.system.scheduler.waits[self] = wait

    def defer(self, step: Step | Instruction, site: Site) -> None:
        self.backlog.append((step, site))
        if len(self.backlog) == 1:
            self.wake()

    def wake(self) -> None:
        if not self.queued:
            self.queued = True
            self.system.scheduler.waits.pop(self, None)
            self.system.scheduler.ready.append(self)

    def resume(self) -> None:
        self.queued = False
        while self.backlog:
            step, site = self.backlog[0]
            try:
                if isinstance(step, Instruction):
                    self.perform(step)
                elif step(self) is False:
                    break
            except Fault as fault:
                self.owner.fail_with(fault, site, self)
                return
            self.backlog.popleft()
            if self.owner.shuffled and self.backlog:
                self.wake()
                break
        self.owner.pipes_moved.notify()

    def abandon(self) -> None:
        self.backlog.clear()
        self.system.scheduler.waits.pop(self, None)
