"""What the page of `ascendsim op` shows: operators, their tests, wrong elements and coverage."""

from __future__ import annotations

import base64
import gzip
import itertools
import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ascendsim.report.document import OperatorEntry, Picture, TestEntry
from ascendsim.report.failure_places import place_of, places_named
from ascendsim.report.page.findings import View, finding_view, listings
from ascendsim.report.sources import Sources

_VERDICTS = ("finding", "not built", "wrong", "failed", "known", "passed", "skipped")  # the worst first
_FAILURES = _VERDICTS[:4]
_KINDS = ("examples", "cases", "units")
_MOST_OPEN = 5  # operators, or failures in one
_MOST_PLACES = 3
_MOST_MESSAGE_LINES = 200


class OperatorViews:
    def __init__(self, operators: Sequence[OperatorEntry]) -> None:
        self._sources, self._numbers = Sources(), itertools.count()
        self._covered: dict[str, int] = {}  # many operators share a file, and the page holds it once
        self._top = Path(os.path.commonpath([Path(each["folder"]).parent for each in operators] or [Path("/")]))
        counts = Counter(test["verdict"] for each in operators for test in each["tests"])
        self.tally = [(verdict, counts[verdict]) for verdict in _VERDICTS if counts[verdict]]
        self.has_coverage = any(each["coverage"] for each in operators)
        ordered = sorted(operators, key=lambda each: _VERDICTS.index(each["outcome"]))
        failing = sum(each["outcome"] in _FAILURES for each in operators)
        self.operators = [
            self._operator(each, len(operators) == 1 or (each["outcome"] in _FAILURES and failing <= _MOST_OPEN))
            for each in ordered
        ]

    def packed_sources(self) -> list[str]:
        """The text of each covered file. A repository's sources are too large for a page unless they are compressed."""
        texts = ("\n".join(self._sources.lines(file)).encode(errors="replace") for file in self._covered)
        return [base64.b64encode(gzip.compress(text, 4, mtime=0)).decode() for text in texts]

    def _operator(self, operator: OperatorEntry, is_open: bool) -> View:
        shown: dict[object, int] = {}
        ordered = sorted(operator["tests"], key=lambda test: _VERDICTS.index(test["verdict"]))
        tests = [self._test(test, operator, shown) for test in ordered]
        with_news = [test for test in tests if test["verdict"] in _FAILURES and test["has_news"]]
        for test in with_news[:_MOST_OPEN]:
            test["is_open"] = True
        files: list[View] = [
            {"file": file, "name": self._short(file, operator), **lines, **_share(lines["ran"], lines["missed"])}
            | {"source": self._covered.setdefault(file, len(self._covered))}
            for file, lines in operator["coverage"].items()
        ]
        ran, missed = ([line for each in files for line in each[kind]] for kind in ("ran", "missed"))
        counts = {kind: _count([test for test in ordered if test["kind"] == kind]) for kind in _KINDS}
        if sweep := operator["sweep"]:
            counts["cases"] = f"{sweep['passed']}/{sweep['passed'] + sweep['failed']}"
        return {
            **operator,
            "name": str(Path(operator["folder"]).relative_to(self._top)),
            "is_open": is_open,
            "counts": list(counts.values()),
            "tests": tests,
            "files": files,
            "lines": _share(ran, missed),
        }

    def _test(self, test: TestEntry, operator: OperatorEntry, shown: dict[object, int]) -> View:
        """A finding is shown in full once for each operator. Later tests link to it."""
        findings = []
        for entry in test["findings"]:
            cause = (entry["kind"], entry["severity"], *((site["file"], site["line"]) for site in entry["sites"]))
            if cause in shown:
                findings.append({**entry, "number": shown[cause], "is_repeat": True})
            else:
                shown[cause] = next(self._numbers)
                findings.append({**finding_view(entry, self._sources), "number": shown[cause], "is_repeat": False})
        lines, has_failed = test["message"].splitlines(), test["outcome"] not in ("passed", "skipped")
        if (excess := len(lines) - _MOST_MESSAGE_LINES) > 0:
            lines[_MOST_MESSAGE_LINES:] = [f"... {excess} more lines are in the JSON report"]
        headlines = [f"{entry['severity']}[{entry['kind']}] {entry['message']}" for entry in test["findings"]]
        return {
            **test,
            "headline": next(iter(headlines + lines), ""),
            "message": "\n".join(lines) if has_failed else "",
            "findings": findings,
            "has_details": has_failed or bool(findings),
            "has_news": not findings or not all(each["is_repeat"] for each in findings),
            "is_open": False,
            "listings": self._listings(test, operator) if has_failed else [],
            "pictures": list(map(_picture, test["pictures"])),
        }

    def _listings(self, test: TestEntry, operator: OperatorEntry) -> list[View]:
        note = "writes the first wrong element" if test["own_outcome"] == "wrong" else "named in the message"
        views = listings(((*place, note) for place in places_named(test)[:_MOST_PLACES]), self._sources)
        if (place := place_of(test, operator, self._sources)) and place[1]:
            views += listings([(*place, "")], self._sources, context=0)
        return views

    def _short(self, file: str, operator: OperatorEntry) -> str:
        near = [
            folder for folder in (operator["folder"], self._top, self._top.parent) if Path(file).is_relative_to(folder)
        ]
        return str(Path(file).relative_to(near[0])) if near else file


def _count(tests: Sequence[TestEntry]) -> str:
    outcomes = [test["outcome"] for test in tests if test["outcome"] != "skipped"]
    return f"{outcomes.count('passed')}/{len(outcomes)}" if outcomes else "-"


def _share(ran: Sequence[int], missed: Sequence[int]) -> View:
    total = len(ran) + len(missed)
    return {"count": len(ran), "total": total, "percent": 100 * len(ran) // max(total, 1)}


def _picture(picture: Picture) -> View:
    """One SVG path for each shade, with a rectangle for each run of equal cells."""
    paths: dict[str, str] = {}
    for row, cells in enumerate(picture["cells"]):
        column = 0
        for shade, run in itertools.groupby(cells):
            length = len(list(run))
            paths[shade] = f"{paths.get(shade, '')}M{column} {row}h{length}v1h-{length}z"
            column += length
    return {
        **picture,
        "paths": sorted((int(shade), path) for shade, path in paths.items() if shade != " "),
        "rows": len(picture["cells"]),
        "columns": len(picture["cells"][0]),
        "height": -(-math.prod(picture["shape"]) // picture["width"]),
        "is_wrapped": sum(length > 1 for length in picture["shape"]) < 2,
    }
