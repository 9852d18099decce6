"""What a server knows during one kernel: its queues of tasks, and how far each task is committed and finished.

A queue runs its tasks in the order of their preparation. A step comes after its Commit, and a Wait after its step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ascendsim.isa.hccl.contexts import Context
from ascendsim.isa.hccl.messages import Message
from ascendsim.machine.agents import Stamp, join_stamps
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.findings import Note, Problem
from ascendsim.machine.problems.mc2 import NotFinalized
from ascendsim.machine.scheduler import Condition, Wait
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import TaskFailed


@dataclass(eq=False)
class Entry:
    """A task in a queue. One with a `gate` has no message, and only holds the queue until the gate gives stamps."""

    name: str
    site: Site
    message: Message | None = None
    gate: Callable[[], Sequence[Stamp] | None] | None = None
    commits: list[Stamp] = field(default_factory=list)  # one for each step
    ends: list[Stamp] = field(default_factory=list)

    @property
    def steps(self) -> int:
        return 1 if self.message is None else self.message.steps

    @property
    def is_done(self) -> bool:
        return len(self.ends) == self.steps


class Queue:
    def __init__(self, index: int) -> None:
        self.index = index
        self.entries: list[Entry] = []
        self.head = 0  # the first entry that is not done
        self.is_running = False
        self.latest: Stamp | None = None  # the end of its latest step
        self.arrivals: list[Stamp] = []  # at each of its barriers that it has reached
        self.barriers: list[Entry] = []


class Session:
    """From the first Init to the submitting core's Finalize."""

    def __init__(self, sessions: Sessions, context: Context) -> None:
        self._sessions, self.context = sessions, context
        self.server = context.server_for(sessions.run.task)
        self.queues: dict[int, Queue] = {}
        self.submitter: tuple[object, str] | None = None  # the client that has prepared tasks, and its core's name
        self.handles: list[Entry] = []  # those of that client
        self.waits: list[tuple[Site, Any]] = []  # of the other cores, each with its signal
        self.finalized_at: Site | None = None

    def queue(self, index: int) -> Queue:
        if index not in self.queues:
            self.queues[index] = Queue(index)
        return self.queues[index]

    def post_barrier(self, index: int, queues: int, site: Site, stamp: Stamp) -> None:
        queue = self.queue(index)
        number = len(queue.barriers)

        def gate() -> list[Stamp] | None:
            if len(queue.arrivals) == number:
                queue.arrivals.append(self._sessions.joined([stamp, queue.latest]))
                self._sessions.has_news = True
            others = [self.queue(each).arrivals for each in range(queues)]
            return [each[number] for each in others] if all(len(each) > number for each in others) else None

        queue.barriers.append(Entry("QueueBarrier", site, gate=gate, commits=[stamp]))
        queue.entries.append(queue.barriers[-1])

    def obstacles(self) -> list[Note]:
        """Why its queues stand still, for a deadlock report."""
        notes = []
        for queue in self.queues.values():
            for entry in queue.entries[queue.head : queue.head + 1]:
                if entry.gate is not None:
                    notes.append(Note(entry.site, f"the server is held by this {entry.name}"))
                elif len(entry.commits) == len(entry.ends):
                    commits = f"{len(entry.commits)} of its {entry.steps} Commit calls"
                    notes.append(Note(entry.site, f"{entry.name} is prepared here, and has had {commits}"))
        return list(dict.fromkeys(notes))


class Sessions:
    """All those of one launch. Get it with `run.state(Sessions)`."""

    def __init__(self, run: KernelRun) -> None:
        self.run, self._system = run, run.task.system
        self._sessions: dict[tuple[Context, int], Session] = {}
        self.changed = Condition()
        self.has_news = False
        self.at_end: list[Problem] = []  # reported unless the kernel fails, which then tells more
        run.at_end.append(self._end)

    def session(self, context: Context, number: int) -> Session:
        """`number` counts the earlier sessions of this context."""
        if (context, number) not in self._sessions:
            self._sessions[context, number] = Session(self, context)
        return self._sessions[context, number]

    def joined(self, stamps: Sequence[Stamp | None]) -> Stamp:
        given = [stamp for stamp in stamps if stamp is not None]
        return given[0] if len(given) == 1 else join_stamps(self._system, given)

    def advance(self) -> None:
        """Starts every step that can run now."""
        self.has_news = True
        while self.has_news:
            self.has_news = False
            for session in list(self._sessions.values()):
                for queue in list(session.queues.values()):
                    self._start(session, queue)
        self.changed.notify()

    def _start(self, session: Session, queue: Queue) -> None:
        if queue.is_running or queue.head == len(queue.entries):
            return
        entry = queue.entries[queue.head]
        if entry.gate is not None:
            if (stamps := entry.gate()) is not None:
                self._finish_step(queue, self.joined([*stamps, *entry.commits, queue.latest]))
        elif len(entry.commits) > len(entry.ends):
            queue.is_running = True
            self._system.scheduler.spawn(partial(self._run_step, session, queue, entry))

    def _run_step(self, session: Session, queue: Queue, entry: Entry) -> None:
        assert entry.message is not None
        if self.run.failure is not None:
            return
        step = len(entry.ends)
        try:
            after = self.joined([entry.commits[step], queue.latest])
            self._finish_step(queue, session.server.perform(queue.index, entry.message, step, after))
        except TaskFailed as failure:
            self.run.task.fail(failure)
            return
        queue.is_running = False
        self.advance()

    def _finish_step(self, queue: Queue, end: Stamp) -> None:
        entry, queue.latest, self.has_news = queue.entries[queue.head], end, True
        entry.ends.append(end)
        queue.head += entry.is_done

    def _end(self) -> None:
        task = self.run.task
        for problem in self.at_end:
            self._system.findings.report(problem, agent=task.agent)
        for session in self._sessions.values():
            used = [queue for queue in session.queues.values() if queue.entries]
            if used and session.finalized_at is None:
                first = used[0].entries[0]
                self._system.findings.report(NotFinalized(first.name, first.site), agent=task.agent)
            # The API reference promises that what comes before a QueueBarrier is complete, even after Finalize<false>.
            for last in (queue.barriers[-1] for queue in used if queue.barriers):
                wait = Wait(task.agent, last.site, "for the other queues to reach this QueueBarrier")
                self._system.scheduler.wait_until(self.changed, partial(len, last.ends), wait)
                task.agent.wait(last.ends[0])
