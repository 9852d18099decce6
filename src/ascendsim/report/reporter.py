"""Follows one machine's findings: suppresses, shows and saves them as they come, so that a crash loses none."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Finding, Findings, Problem
from ascendsim.machine.timeline import Timeline
from ascendsim.report import document, terminal
from ascendsim.report.document import Entry
from ascendsim.report.excerpts import excerpt
from ascendsim.report.sources import Sources
from ascendsim.report.wording import word

Show = Callable[[Callable[[bool], str]], None]
"""Shows the text that its argument makes, given whether colour is wanted."""


def show_on_standard_error(text: Callable[[bool], str]) -> None:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    with suppress(OSError, ValueError):
        sys.stderr.write(text(sys.stderr.isatty() and terminal.wants_colour(2)))
        sys.stderr.flush()


class Reporter:
    def __init__(
        self,
        findings: Findings,
        report: Path | None,
        show: Show = show_on_standard_error,
        if_unsaved: Path | None = None,
    ) -> None:
        """`if_unsaved` is an empty file to make if the report can't be written, which a full disk still allows."""
        self._findings, self._report, self._show, self._if_unsaved = findings, report, show, if_unsaved
        self.timeline: Timeline | None = None
        self._sources = Sources()
        self._lock = threading.RLock()
        self._sites_shown: dict[Finding, int] = {}
        findings.word = word
        findings.draw = self._draw
        findings.is_suppressed = self._is_suppressed
        findings.listeners.append(self._hear)
        self._save([])

    @property
    def has_news(self) -> bool:
        return len(self._findings) > len(self._sites_shown)

    @property
    def is_busy(self) -> bool:
        """Whether another thread is in the middle of showing or saving."""
        if is_free := self._lock.acquire(blocking=False):
            self._lock.release()
        return not is_free

    def entries(self) -> list[Entry]:
        return [document.describe(finding, self._sources) for finding in list(self._findings)]

    def update(self, *, final: bool = False) -> list[Entry]:
        """Save all findings and show the new ones; at the end, also those that have gained sites since."""
        with self._lock:
            described = {finding: document.describe(finding, self._sources) for finding in list(self._findings)}
            if final and self.timeline is not None:
                for finding, entry in described.items():
                    entry["timeline"] = excerpt(finding, self.timeline)
            self._save(list(described.values()))
            for finding, entry in described.items():
                shown = self._sites_shown.get(finding)
                if shown is None:
                    self._show_entry(entry)
                    self._sites_shown[finding] = len(entry["sites"])
                elif final and shown < len(entry["sites"]):
                    self._show_entry({**entry, "message": f"{entry['message']} (as above, with more lines)"})
                    self._sites_shown[finding] = len(entry["sites"])
            return list(described.values())

    def say(self, text: str) -> None:
        if text:
            self._show(lambda _: text)

    def _hear(self, _: Sequence[Finding]) -> None:
        self.update()

    def _show_entry(self, entry: Entry) -> None:
        self._show(lambda colour: terminal.render(entry, colour=colour))

    def _save(self, entries: list[Entry]) -> None:
        if self._report is not None:
            try:
                document.write(self._report, entries)
            except OSError as error:
                self.say(f"ascendsim: can't write the report {self._report}: {error.strerror}\n")
                if self._if_unsaved is not None:
                    with suppress(OSError):
                        self._if_unsaved.touch()

    def _draw(self, problem: Problem, agent: Agent | None) -> document.BufferEntry | None:
        from ascendsim.report.buffer_maps import buffer_map  # a correct program never needs it

        return buffer_map(problem, agent, self._sources)

    def _is_suppressed(self, finding: Finding) -> bool:
        return any(finding.kind in self._sources.suppressed_kinds(*note.site.place) for note in finding.notes)
