"""Pipes: queues of work. A step runs as it is issued unless a wait ahead of it, or a seeded order, holds it back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Final, final

from mypy_extensions import i64

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.findings import Fault, Note, Problem
from ascendsim.machine.instructions import PIPE_NAMES, SCALAR, Instruction, PipeId
from ascendsim.machine.plans import Plan, Transfer, WriteTransfer
from ascendsim.machine.scheduler import Condition, Wait
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.core import Core

_NO_STAMP: Final[Stamp] = (0.0, None, None)


class Semaphore(Condition):
    """Signals given and not yet taken. Events, queue slots, locks and cross-core flags are built on it."""

    __slots__ = ("_later", "_oldest", "causes", "count", "givers", "help", "internal", "name", "spare")

    def __init__(self, name: str, *, internal: bool = True, help: str = "") -> None:
        super().__init__()
        self.name = name  # completes "waits for ..."
        self.internal = internal
        self.help = help
        self.count: i64 = 0  # of the signals
        self._oldest = _NO_STAMP
        self._later: deque[Stamp] | None = None  # most never hold two
        self.spare: Any = None  # a pipe's signal, which is free for reuse while the count is 0
        self.givers: Callable[[], Sequence[Note]] | None = None
        self.causes: Callable[[], Sequence[Problem]] | None = None

    def give(self, stamp: Stamp) -> None:
        if not self.count:
            self._oldest = stamp
        elif self._later is None:
            self._later = deque([stamp])
        else:
            self._later.append(stamp)
        self.count += 1
        if self.waiters:
            self.notify()

    def take(self) -> Stamp:
        """The oldest signal. There must be one."""
        stamp = self._oldest
        self.count -= 1
        if self.count and self._later is not None:
            self._oldest = self._later.popleft()
        return stamp

    def wait_of(self, agent: Agent, site: Site) -> Wait:
        return Wait(agent, site, f"for {self.name}", self.internal, self.givers, self.help, self.causes)


# Work for a pipe. It returns False to stay at the head of the queue, after `Pipe.block`.
Step = Callable[["Pipe"], bool | None]
_NO_BACKLOG: Final[deque[tuple[Step | Instruction, Site]]] = deque()  # stays empty; most pipes never need their own


@final
class Pipe(Agent):
    __slots__ = ("backlog", "caught_up", "id", "is_backlogged", "owner", "queued", "unsettled")

    def __init__(self, core: Core, pipe: PipeId) -> None:
        super().__init__(core.system, "the scalar unit" if pipe is SCALAR else PIPE_NAMES[pipe], core.task)
        self.core = self.owner = core
        self.pipe = self.id = pipe
        self.backlog = _NO_BACKLOG
        self.is_backlogged = False
        self.caught_up: i64 = -1  # with the scalar unit, after that many of its moves
        self.unsettled = False  # it has had work since the scalar unit last drained it
        self.queued = False

    def take(self, semaphore: Semaphore, site: Site) -> bool:
        if not semaphore.count:
            self.block(semaphore, semaphore.wait_of(self, site))
            return False
        self.wait(semaphore.take())
        return True

    def give(self, semaphore: Semaphore) -> None:
        if semaphore.count:
            semaphore.give(self.signal())
        else:
            signal = semaphore.spare = self.observer.signal_again(self, semaphore.spare)
            semaphore.give((self.time, signal, self.latest))

    def transfer_of(self, plan: Plan) -> Transfer | None:
        space = plan.space
        if space is None:
            return None
        return WriteTransfer(plan, space, self.task, self.serial) if plan.writes_outside else Transfer(plan, space)

    def replay(self, plan: Plan, transfer: Transfer | None) -> bool:
        """Execute a plain plan now, as `perform` would its instruction. False if the observer must see that."""
        system, start = self.system, self.time
        if transfer is not None:
            space = transfer.space
            if plan.writes_outside and system.write_log.is_watched(space):
                return False
            if not space.ready:
                if space.watcher is not None:
                    return False
                space.prepare(plan.start, plan.end, overwritten=plan.writes_outside and plan.is_dense)
        # A read that the observer accepts comes after every write to its bytes, so none is held back from it.
        if not self.observer.accepts(self, plan, transfer):
            return False
        if isinstance(transfer, WriteTransfer) and system.write_log.is_on:
            system.write_log.run_transfer(transfer)
        else:
            plan.run()
        if plan.instruction.cycles:
            self.time = start + plan.instruction.cycles * system.cycle_time
        elif transfer is None:
            self.time = self._end_of(plan.instruction)
        else:
            share = self.owner.memory_share
            if plan.traffic is None:
                plan.traffic = share.traffic(transfer.space)
            self.time = share.end_of(plan.traffic, plan.size, start, write=plan.writes_outside)
        system.replayed += 1
        if system.timeline is not None:
            system.timeline.add(self, start, plan.instruction.name, plan.instruction.site)
        return True

    def block(self, condition: Condition, wait: Wait) -> None:
        condition.waiters.append(self)
        self.system.scheduler.waits[self] = wait

    def hold(self, step: Step | Instruction, site: Site) -> None:
        if self.backlog is _NO_BACKLOG:
            self.backlog = deque()
        self.backlog.append((step, site))
        self.is_backlogged = True

    def defer(self, step: Step | Instruction, site: Site) -> None:
        self.hold(step, site)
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
            self.is_backlogged = bool(self.backlog)
            if self.owner.shuffled and self.backlog:
                self.wake()
                break
        self.owner.pipes_moved.notify()

    def abandon(self) -> None:
        if self.is_backlogged:
            self.backlog.clear()
            self.is_backlogged = False
        if self.system.scheduler.waits:
            self.system.scheduler.waits.pop(self, None)
