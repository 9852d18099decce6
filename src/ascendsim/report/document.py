"""The JSON report. Fields may be added; none is ever removed or changes meaning within a version."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from ascendsim.machine.findings import Finding, Note
    from ascendsim.report.sources import Sources

VERSION = 1
ERRORS_FOUND = 66  # the exit status


class FrameEntry(TypedDict):
    file: str
    line: int
    function: str


class SiteEntry(FrameEntry):
    code: str
    note: str
    callers: list[FrameEntry]


class Entry(TypedDict):
    """A finding as the report holds it."""

    kind: str
    severity: str
    message: str
    count: int
    sites: list[SiteEntry]
    where: str
    cores: int
    help: str


def describe(finding: Finding, sources: Sources) -> Entry:
    return {
        "kind": str(finding.kind),
        "severity": str(finding.severity),
        "message": finding.message,
        "count": finding.count,
        "sites": [_describe_site(note, sources) for note in finding.notes],
        "where": finding.where,
        "cores": len(finding.cores),
        "help": finding.help,
    }


def _describe_site(note: Note, sources: Sources) -> SiteEntry:
    file, line, function = note.site.frame
    return {
        "file": file,
        "line": line,
        "function": function,
        "code": sources.code(file, line),
        "note": note.text,
        "callers": [{"file": at.file, "line": at.line, "function": at.function} for at in note.site.frames[1:]],
    }


def merge(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each cause, where several machines of a job met the same."""
    merged: dict[object, Entry] = {}
    for entry in entries:
        places = frozenset((site["file"], site["line"]) for site in entry["sites"])
        known = merged.setdefault((entry["kind"], entry["severity"], places or entry["message"]), entry)
        if known is not entry:
            known["count"] += entry["count"]
    return list(merged.values())


def count_errors(entries: Iterable[Entry]) -> int:
    return sum(entry["severity"] == "error" for entry in entries)


def write(path: Path, entries: Sequence[Entry]) -> None:
    """A reader, or a crash, meets the old report or the new, never part of one."""
    text = json.dumps({"version": VERSION, "findings": entries}, indent=1) + "\n"
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        path.write_text(text, encoding="ascii")
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="ascii")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> list[Entry]:
    report = json.loads(path.read_bytes())
    if report["version"] != VERSION:
        raise ValueError(f"{path} is a report of version {report['version']}, and this release reads {VERSION}")
    entries: list[Entry] = report["findings"]
    return entries
