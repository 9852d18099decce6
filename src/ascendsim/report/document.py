"""The JSON report. Fields may be added; none is ever removed or changes meaning within a version."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

from ascendsim.report.files import write_whole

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


class SliceEntry(TypedDict):
    track: str
    name: str
    estimated_start_ns: float
    estimated_end_ns: float
    source: str
    involved: bool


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
    timeline: NotRequired[list[SliceEntry]]  # if one was kept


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
    """As JSON, or as a page if the name ends in .html."""
    if path.suffix == ".html":
        from ascendsim.report import page

        write_whole(path, page.render(entries))
    else:
        write_whole(path, json.dumps({"version": VERSION, "findings": entries}, indent=1) + "\n")


def read(path: Path) -> list[Entry]:
    report = json.loads(path.read_bytes())
    if report["version"] != VERSION:
        raise ValueError(f"{path} is a report of version {report['version']}, and this release reads {VERSION}")
    entries: list[Entry] = report["findings"]
    return entries
