"""Findings: what the machine and its checks have to say about a program.

Whoever sees something wrong makes a `Problem`, which holds the facts and no text. The types are in machine/problems/,
and report/wording/ has the words for each. Problems with a cause in common are merged into one `Finding`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, dataclass_transform

from ascendsim.machine.sites import Site
from ascendsim.machine.timeline import track_of

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent


class Kind(StrEnum):
    RACE = "race"
    STALE_READ = "stale-read"
    LOST_WRITE = "lost-write"
    DEADLOCK = "deadlock"
    FLAG_MISUSE = "flag-misuse"
    DIVERGENT_BARRIER = "divergent-barrier"
    OUT_OF_BOUNDS = "out-of-bounds"
    MISALIGNED = "misaligned"
    USE_AFTER_FREE = "use-after-free"
    UNINITIALIZED = "uninitialized"
    INVALID_ARGUMENT = "invalid-argument"
    API_MISUSE = "api-misuse"
    TRUNCATED_COPY = "truncated-copy"
    LEAK = "leak"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Note(NamedTuple):
    """One line of a finding: a site and what happens there, such as "writes, on MTE2"."""

    site: Site
    text: str = ""


@dataclass_transform(eq_default=False)
class Problem:
    """The facts of one thing that is wrong. Each subclass is a dataclass, and sets `kind`."""

    kind: Kind
    warning: bool = False

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)


class Words:
    """A problem as people read it."""

    def __init__(self, message: str, *notes: Note, help: str = "") -> None:
        self.message, self.notes, self.help = message, notes, help


class BadArgument(Problem):
    """An operation's argument breaks a rule of that operation alone, so the rule's text stays with the operation."""

    kind = Kind.INVALID_ARGUMENT
    rule: str
    help: str = ""
    warning: bool = False


class InReplay(Problem):
    """Any other problem, in a task that a graph replays."""

    kind: Kind
    problem: Problem
    task: str
    captured_at: Site
    replayed_at: Site


@dataclass(eq=False)
class Finding:
    kind: Kind
    severity: Severity
    message: str
    notes: list[Note]
    help: str = ""
    where: str = ""  # of the first hit: "kernel twice, device 0, vector core 0"
    count: int = 0
    cores: set[tuple[int, str]] = field(default_factory=set)  # device and core of every hit
    time: float = 0.0  # of the first hit, in estimated nanoseconds
    unit: tuple[object, ...] = ()  # of the first hit: the device, and the core or stream
    buffer: Any = None  # what `Findings.draw` gave at the first hit

    def hit(self, agent: Agent | None) -> None:
        self.count += 1
        if agent is not None and agent.core is not None:
            self.cores.add((agent.core.device.index, agent.core.name))


class Fault(Exception):
    """A finding after which the task cannot go on. Whoever runs the task reports it and fails the task."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.rule if isinstance(problem, BadArgument) else type(problem).__name__)
        self.problem = problem


class InvalidArgument(Fault):
    """An operation refuses its arguments."""

    def __init__(self, rule: str, *, help: str = "") -> None:
        super().__init__(BadArgument(rule, help))


class Findings:
    """Collects findings and merges those with a cause in common."""

    def __init__(self) -> None:
        # The reporter sets these three.
        self.word: Callable[[Problem], Words] = lambda problem: Words(type(problem).__name__)
        self.is_suppressed: Callable[[Finding], bool] = lambda finding: False
        self.draw: Callable[[Problem, Agent | None], object] = lambda problem, agent: None
        # Called by flush() with the findings that are new since the last one.
        self.listeners: list[Callable[[Sequence[Finding]], None]] = []
        self._all: list[Finding] = []
        self._by_cause: dict[Hashable, Finding] = {}
        self._flushed = 0
        self.hits = 0  # of any finding, suppressed ones too

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def report(
        self, problem: Problem, *, at: Site | None = None, agent: Agent | None = None, causes: Iterable[Hashable] = ()
    ) -> Finding:
        """Count one hit. Hits that share any of `causes` are one finding; the default cause is the set of lines.

        `at` becomes the first line, for a problem that does not know where it happened.
        """
        self.hits += 1
        kind, severity = problem.kind, Severity.WARNING if problem.warning else Severity.ERROR
        words = self.word(problem)
        notes = words.notes if at is None else (Note(at), *words.notes)
        finding = Finding(kind, severity, words.message, _distinct(notes), words.help)
        if agent is not None:
            finding.where, finding.time, finding.unit = agent.where, agent.time, track_of(agent)[:2]
            task = agent.task
            if task and task.caller and all(note.site.place != task.caller.place for note in notes):
                finding.notes.append(Note(task.caller, f"launches {task.name}"))
            if task and task.replayed_at:
                replay = self.word(InReplay(kind, problem, task.name, task.site, task.replayed_at))
                finding.notes, finding.help = _distinct((*finding.notes, *replay.notes)), replay.help
        # Suppression comes before merging, so that a comment hides only the hits on its own line.
        if self.is_suppressed(finding):
            return finding
        keys = [(kind, severity, cause) for cause in causes or [frozenset(note.site.place for note in notes)]]
        known = next((self._by_cause[key] for key in keys if key in self._by_cause), None)
        if known is None:
            finding.buffer = self.draw(problem, agent)
            self._all.append(finding)
        else:
            places = {note.site.place for note in known.notes}
            known.notes += [note for note in finding.notes if note.site.place not in places]
            finding = known
        for key in keys:
            self._by_cause.setdefault(key, finding)
        finding.hit(agent)
        return finding

    def forget(self) -> None:
        """Starts afresh, so that a cause that is hit again gives a new finding."""
        self._all, self._by_cause, self._flushed = [], {}, 0

    def message_of(self, fault: Fault) -> str:
        return self.word(fault.problem).message

    def report_fault(self, fault: Fault, site: Site, agent: Agent | None = None) -> Finding:
        return self.report(fault.problem, at=site, agent=agent)

    def flush(self) -> None:
        """Tell the listeners. Called when the machine comes to rest, so that counts are as good as final."""
        new, self._flushed = self._all[self._flushed :], len(self._all)
        if new:
            for listener in self.listeners:
                listener(new)


def _distinct(notes: Iterable[Note]) -> list[Note]:
    return list({(note.site.place, note.text): note for note in notes}.values())
