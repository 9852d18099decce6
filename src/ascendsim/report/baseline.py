"""Tells the findings that an earlier JSON report has from the new ones.

Line numbers, folders, counts and messages change while a bug stays the same. So a line is known by its file's name, its
function and its code. A finding is known if one earlier finding of its kind has all of its lines.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from ascendsim.report import document
from ascendsim.report.document import Entry, Report, SiteEntry, TestEntry
from ascendsim.support.options import OptionError

# These lines only say how a test came to the bug. Another test comes to the same bug by other lines.
_CONTEXT = re.compile(r"launches |allocated here")
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)")


class Line(NamedTuple):
    file: str
    function: str
    code: str


class Baseline:
    def __init__(self, path: Path) -> None:
        """Raises OptionError if the file is not a report."""
        try:
            report = document.read_report(path)
            self._everywhere = _Earlier(report["findings"])
            self._read_operators(report)
        except OSError as error:
            raise OptionError(f"can't read the baseline {path}: {error.strerror}") from None
        except document.VersionError as error:
            raise OptionError(str(error)) from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise OptionError(f"the baseline {path} is not a JSON report of ascendsim; --report writes one") from None

    def marked(self, entries: Sequence[Entry], operator: str | None = None) -> list[Entry]:
        """Copies, each with `known`. What one operator had does not excuse another, though they share the line."""
        if operator is None or self._by_operator is None:
            return self._everywhere.marked(entries)
        return self._by_operator.get(operator, _Earlier([])).marked(entries)

    def test(self, operator: str, soc: str, name: str) -> TestEntry | None:
        return self._tests.get((operator, soc, name))

    def _read_operators(self, report: Report) -> None:
        findings: dict[str, list[Entry]] = defaultdict(list)
        self._tests: dict[tuple[str, str, str], TestEntry] = {}
        for operator in report.get("operators", []):
            for test in operator["tests"]:
                findings[operator["key"]] += test["findings"]
                self._tests[operator["key"], operator["soc"], test["name"]] = test
        self._by_operator = {key: _Earlier(each) for key, each in findings.items()} if "operators" in report else None


def identity(entry: Entry) -> tuple[str, frozenset[Line]]:
    """It stays the same when lines move."""
    return entry["kind"], frozenset(line for line, _ in _lines(entry))


def own_sites(entry: Entry) -> list[SiteEntry]:
    return [site for site in entry["sites"] if not _CONTEXT.match(site["note"])] or entry["sites"]


class _Earlier:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._findings = {(*identity(entry), entry["severity"]) for entry in entries}
        self._numbers = _numbers(entries)

    def marked(self, entries: Sequence[Entry]) -> list[Entry]:
        copies = set(self._copies(entries))

        def is_known(entry: Entry) -> bool:
            kind, lines = identity(entry)
            return not any((kind, *each) in copies for each in _lines(entry)) and any(
                kind == old_kind and lines <= old_lines and severity in (entry["severity"], "error")
                for old_kind, old_lines, severity in self._findings
            )

        return [{**entry, "known": is_known(entry)} for entry in entries]

    def _copies(self, entries: Sequence[Entry]) -> Iterable[tuple[str, Line, int]]:
        """If a line's text has a bug in more places than before, the places farthest from the old ones are new."""
        for (kind, line), numbers in _numbers(entries).items():
            old = self._numbers.get((kind, line), set())
            distances = sorted((min((abs(number - each) for each in old), default=0), number) for number in numbers)
            yield from ((kind, line, number) for _, number in distances[len(old) :])


def _numbers(entries: Sequence[Entry]) -> dict[tuple[str, Line], set[int]]:
    numbers: dict[tuple[str, Line], set[int]] = defaultdict(set)
    for entry in entries:
        for line, number in _lines(entry):
            numbers[entry["kind"], line].add(number)
    return numbers


def _lines(entry: Entry) -> list[tuple[Line, int]]:
    if not entry["sites"]:
        return [(Line("", "", re.sub(r"0x\w+|\d+", "", entry["message"])), 0)]
    return [(_line(site), int(site["line"])) for site in own_sites(entry)]


def _line(site: SiteEntry) -> Line:
    file = PurePath(site["file"]).name.partition("+0x")[0]  # code without debug lines has an offset, which moves
    function = site["function"]
    while _BRACKETS.search(function):  # another test may use other template arguments
        function = _BRACKETS.sub("", function)
    name = re.split(r"::|\.| ", function.removesuffix(" const"))[-1]
    return Line(file, name, "".join(site["code"].split()))
