"""One core's `Hccl<>` object. Every core counts its own calls, and only the submitting core's reach the server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ascendsim.isa.hccl.contexts import Context
from ascendsim.isa.hccl.messages import Command, Message, Share, TaskTiling
from ascendsim.isa.hccl.sessions import Entry, Session, Sessions
from ascendsim.machine.agents import Stamp
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument, Note
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.mc2 import BrokenRule, EarlyFinalize, TwoSubmitters, WaitBeforeCommit
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.sites import Site

MOST_MESSAGES = 63
SUCCESS, FAILED = 0, -1


@dataclass(eq=False)
class Handle:
    """A core's own count of what it has done with one task, in steps."""

    number: int
    message: Message
    committed: int = 0
    waited: int = 0
    queried: int | None = None  # the latest answer of Query
    slices: int = 0  # that Iterate has given

    @property
    def stride(self) -> int:
        return self.message.step_size or 1


@dataclass(eq=False, kw_only=True)
class Client:
    core: Core
    session: Session
    form: int  # as in hccl.h
    submits: bool
    is_muted: bool  # debug mode 1 turns communication off
    queues: int  # of each core. With queues every core submits, and nothing is committed or waited for
    blocks: int
    tilings: dict[int, TaskTiling] = field(default_factory=dict)  # by command
    shares: list[Share] = field(default_factory=list)  # for the next AlltoAllV
    handles: list[Handle] = field(default_factory=list)
    messages: Counter[int] = field(default_factory=Counter)  # by queue
    latest_wait: tuple[Handle, Site] | None = None
    finalized_at: Site | None = None

    @property
    def context(self) -> Context:
        return self.session.context

    @property
    def sessions(self) -> Sessions:
        return self.core.block.run.state(Sessions)

    def require(self, call: str) -> None:
        """That the chip has the call, and that the object is still in use."""
        facts = self.core.chip.kernel_hccl
        if facts is None or call in facts.missing:
            raise InvalidArgument(f"Hccl has no {call} on {self.core.chip.label}")
        if self.finalized_at is not None:
            raise Fault(BrokenRule(f"{call} is called after Finalize", Note(self.finalized_at, "finalized here")))

    def tiling_of(self, command: Command) -> TaskTiling:
        self.require(command.name)
        if not self.form:
            return TaskTiling()
        if command not in self.tilings:
            raise InvalidArgument(
                f"{command.name} has no tiling",
                help=f"give SetCcTiling or SetCcTilingV2 an Mc2CcTiling whose opType is {command.value}",
            )
        return self.tilings[command]

    def handle(self, call: str, number: int) -> Handle:
        self.require(call)
        if not 0 <= number < len(self.handles):
            raise InvalidArgument(f"{call} takes a handle that this core has prepared, and {number} is none")
        return self.handles[number]

    def queue_index(self, queue: int) -> int:
        if queue >= max(self.queues, 1):
            raise InvalidArgument(f"there is no queue {queue}", help="SetQueueNum gives each core its queues")
        if self.queues and self.core.block_index >= self.blocks:
            raise InvalidArgument(f"block {self.core.block_index} has no queues: SetCommBlockNum gave {self.blocks}")
        return self.core.block_index * self.queues + queue

    def count_message(self, queue: int = 0) -> bool:
        """Whether this one goes to the server."""
        self.messages[queue] += 1
        if self.messages[queue] > MOST_MESSAGES:
            raise InvalidArgument(
                f"a kernel prepares {MOST_MESSAGES} tasks at most for one communicator", help="use `repeat`"
            )
        if self.is_muted or not (self.submits or self.queues):
            return False
        if not self.queues:
            first, name = self.session.submitter = self.session.submitter or (self, self.core.name)
            if first is not self:
                raise Fault(TwoSubmitters(name, self.core.name, self.session.queue(0).entries[0].site))
        return True

    def prepare(self, message: Message, commit: bool, queue: int = 0) -> int:
        index = self.queue_index(queue)
        self.handles.append(handle := Handle(len(self.handles), message))
        handle.committed = message.steps * commit
        if self.count_message(queue):
            self.session.server.check(message)
            entry = Entry(message.command.name, message.site, message)
            entry.commits += [self.signal()] * handle.committed
            self.session.queue(index).entries.append(entry)
            if not self.queues:
                self.session.handles.append(entry)
            self.sessions.advance()
        return handle.number

    def commit(self, handle: Handle) -> None:
        message = handle.message
        if handle.committed >= message.steps:
            if message.command is not Command.BatchWrite:
                rule = f"Commit is called more often than {message.command.name} repeats"
                self.core.report(BrokenRule(rule, Note(message.site, f"prepared here, with repeat {message.repeat}")))
            return
        steps = min(handle.stride, message.steps - handle.committed)
        handle.committed += steps
        if self.submits and not self.is_muted:
            self.session.handles[handle.number].commits += [self.signal()] * steps
            self.sessions.advance()

    def wait(self, handle: Handle) -> int:
        core, message = self.core, handle.message
        if self.queues:
            return SUCCESS
        if handle.waited >= handle.committed:
            self.sessions.at_end.append(WaitBeforeCommit(message.command.name, core.site, message.site))
            return FAILED
        if self.latest_wait is not None and self.latest_wait[0].number > handle.number:
            note = Note(self.latest_wait[1], "a later task is waited for here")
            core.report(BrokenRule("Wait must follow the order in which the tasks were prepared", note))
        handle.waited, self.latest_wait = min(handle.waited + handle.stride, message.steps), (handle, core.site)
        if not self.is_muted:
            self.block(lambda: len(self.ends(handle)) >= handle.waited, f"for {message.command.name} to finish")
            self.follow(self.ends(handle)[handle.waited - 1])
        return SUCCESS

    def finalize(self, sync: bool) -> None:
        core, session = self.core, self.session
        self.finalized_at = core.site
        core.state(Clients).finalized[self.context] += 1
        is_submitter = session.submitter is not None and session.submitter[0] is self
        if self.is_muted or not (self.queues or is_submitter):
            return
        first = core.block_index * self.queues
        queues = [session.queue(index) for index in range(first, first + max(self.queues, 1))]
        if sync:
            self.block(lambda: all(each.head == len(each.entries) for each in queues), "in Finalize for every task")
            for stamp in filter(None, (each.latest for each in queues)):
                self.follow(stamp)
        session.finalized_at = core.site
        for site, signal in session.waits:
            if not core.observer.follows(core.scalar, signal):
                core.system.findings.report(EarlyFinalize(core.site, site), agent=core.scalar)

    def ends(self, handle: Handle) -> list[Stamp]:
        handles = self.session.handles
        return handles[handle.number].ends if handle.number < len(handles) else []

    def signal(self) -> Stamp:
        """The library completes the scalar unit's stores, and waits for no pipe."""
        self.core.fence()
        self.core.polls.signalled()
        return self.core.scalar.signal()

    def follow(self, end: Stamp) -> None:
        """The core has read from the server's counters that a step has ended."""
        core, session = self.core, self.session
        core.scalar.wait(end)
        if not self.submits and not self.queues:
            # Finalize clears those counters, so it must come after this read.
            core.scalar.perform(Instruction("Hccl::Wait", site=core.site, cycles=1))
            session.waits.append((core.site, core.observer.issue(core)))
            if session.finalized_at is not None:
                core.system.findings.report(EarlyFinalize(session.finalized_at, core.site), agent=core.scalar)
        core.scalar_moved()

    def block(self, holds: Callable[[], bool], reason: str) -> None:
        self.core.polls.signalled()
        self.core.scheduler.wait_until(self.sessions.changed, holds, self.blocked(reason))

    def blocked(self, reason: str) -> Wait:
        advice = "every repeat of a task needs one Commit on the submitting core, and every rank must run the task"
        return Wait(self.core.scalar, self.core.site, reason, givers=self.session.obstacles, help=advice)


class Clients:
    """Those of one core. Get it with `core.state(Clients)`."""

    def __init__(self, core: Core) -> None:
        self.all: list[Client] = []
        self.finalized: Counter[Context] = Counter()

    def session_of(self, core: Core, context: Context) -> Session:
        return core.block.run.state(Sessions).session(context, self.finalized[context])


def client_of(core: Core, number: int) -> Client:
    clients = core.state(Clients).all
    if not 1 <= number <= len(clients):
        raise InvalidArgument("an Hccl object is used before its Init or InitV2")
    return clients[number - 1]
