"""The JSON report. Fields may be added; none is ever removed or changes meaning within a version."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from ascendsim.report.files import write_whole

if TYPE_CHECKING:
    from ascendsim.machine.findings import Finding, Note
    from ascendsim.report.coverage import Coverage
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


class TensorEntry(TypedDict):
    name: str
    start: int
    end: int
    source: str


class AccessEntry(TypedDict):
    label: str
    ranges: list[list[int]]


class BufferEntry(TypedDict):
    """An on-chip buffer at a finding's first hit. A range is its first byte, and the byte after its last."""

    name: str
    size: int
    tensors: list[TensorEntry]
    accesses: list[AccessEntry]
    fault: str  # what is wrong with the offending bytes
    offending: list[list[int]]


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
    buffer: NotRequired[BufferEntry]  # if it is about bytes on chip
    known: NotRequired[bool]  # with a baseline: whether that has it


class Picture(TypedDict):
    """Where the wrong elements of an output lie. The output is seen as rows of `width` elements."""

    output: str
    shape: list[int]
    width: int
    cell: list[int]  # how many rows and columns of elements one cell stands for
    cells: list[str]  # a digit for each cell, from 0 (all are right) to 9 (all are wrong); a space after the end


class TestEntry(TypedDict):
    kind: str
    name: str
    outcome: str
    own_outcome: str
    verdict: str
    message: str
    kernels: list[str]
    compared: bool
    seconds: float
    findings: list[Entry]
    row: str
    pictures: list[Picture]
    unknown_attributes: list[str]
    reused: bool


class OperatorEntry(TypedDict):
    key: str
    folder: str
    soc: str
    outcome: str
    note: str
    tests: list[TestEntry]
    coverage: Coverage
    missed_keys: list[str]
    sweep: dict[str, int]


class Report(TypedDict):
    version: int
    findings: list[Entry]
    complete: NotRequired[bool]  # this and `operators` are from `ascendsim op`
    operators: NotRequired[list[OperatorEntry]]


class Program(NamedTuple):
    """What `ascendsim run` ran."""

    name: str
    status: int | None  # None if it never started, or if the run was killed


class VersionError(ValueError):
    """The report is from a later release."""


def describe(finding: Finding, sources: Sources) -> Entry:
    entry: Entry = {
        "kind": str(finding.kind),
        "severity": str(finding.severity),
        "message": finding.message,
        "count": finding.count,
        "sites": [_describe_site(note, sources) for note in finding.notes],
        "where": finding.where,
        "cores": len(finding.cores),
        "help": finding.help,
    }
    if finding.buffer is not None:
        entry["buffer"] = finding.buffer
    return entry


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
            if entry.get("known") is False:
                known["known"] = False
    return list(merged.values())


def count_errors(entries: Iterable[Entry]) -> int:
    return sum(entry["severity"] == "error" for entry in entries)


def new_errors(entries: Iterable[Entry]) -> list[Entry]:
    """The errors that no baseline has."""
    return [entry for entry in entries if entry["severity"] == "error" and not entry.get("known")]


def write(path: Path, entries: Sequence[Entry]) -> None:
    write_report(path, {"version": VERSION, "findings": list(entries)})


def write_report(path: Path, report: Report, program: Program | None = None) -> None:
    """As JSON, unless the name ends in .html or .sarif."""
    if path.suffix == ".html":
        from ascendsim.report import page

        write_whole(path, page.render(report))
    elif path.suffix == ".sarif":
        from ascendsim.report import sarif

        write_whole(path, sarif.render(report, program))
    else:
        write_whole(path, json.dumps(report, indent=1) + "\n")


def read(path: Path) -> list[Entry]:
    return read_report(path)["findings"]


def read_report(path: Path) -> Report:
    report: Report = json.loads(path.read_bytes())
    if "findings" in report and report["version"] != VERSION:
        raise VersionError(f"{path} is a report of version {report['version']}, and this release reads {VERSION}")
    return report
