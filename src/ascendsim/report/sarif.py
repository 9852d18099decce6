"""The SARIF 2.1.0 report, which code hosts show on the lines of a pull request."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ascendsim.report.baseline import identity, own_sites
from ascendsim.report.document import Entry, OperatorEntry, Program, Report
from ascendsim.report.explanations import explanations
from ascendsim.report.failure_places import place_of, places_named
from ascendsim.report.sources import Sources
from ascendsim.support.cache import content_key

_Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_TEST_RULES = {  # by the outcome of a test that has no finding
    "wrong": ("wrong-values", "an output differs from the golden's"),
    "failed": ("test-failed", "a test ended badly, was refused or ran out of time"),
    "not built": ("not-built", "a source did not compile, or a function is in no source"),
}
_MOST_LINES = 20  # of a test's message


def render(report: Report, program: Program | None) -> str:
    operators = report.get("operators", [])
    files = [site["file"] for entry in report["findings"] for site in own_sites(entry)]
    places = _Places(_root([each["folder"] for each in operators] or files))
    results = [_finding(entry, places) for entry in report["findings"]]
    results += [result for operator in operators for result in _failures(operator, places)]
    seen: Counter[str] = Counter()
    for result in results:  # two bugs may have the same text
        prints = result["partialFingerprints"]
        seen[key := prints["ascendsim/v1"]] += 1
        prints["ascendsim/v1"] = f"{key}:{seen[key]}"
    rules = _rules()
    driver = {"name": "ascendsim", "version": version("ascendsim"), "rules": list(rules.values())}
    has_run = program is None or program.status is not None
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": has_run and report.get("complete", True)}],
        "originalUriBaseIds": {_ROOT: {"uri": f"{places.root.as_uri().removesuffix('/')}/"}},
        "results": [result | {"ruleIndex": list(rules).index(result["ruleId"])} for result in results],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _root(files: list[str]) -> Path:
    """A code host wants paths from the top of its repository."""
    for start in (*(Path(file) for file in files[:1] if Path(file).is_absolute()), Path.cwd()):
        if top := next((up for up in (start, *start.parents) if (up / ".git").exists()), None):
            return top
    return Path.cwd()


class _Places:
    def __init__(self, root: Path) -> None:
        self.root, self.sources = root, Sources()

    def is_inside(self, file: str) -> bool:
        return Path(file).is_relative_to(self.root)

    def location(self, file: str, line: int, note: str = "") -> _Json:
        path = Path(file)
        if self.is_inside(file):
            artifact = {"uri": quote(os.fsencode(path.relative_to(self.root))), "uriBaseId": _ROOT}
        else:
            artifact = {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(file))}
        region = {"region": {"startLine": line}} if line > 0 else {}
        return {"physicalLocation": {"artifactLocation": artifact, **region}} | (
            {"message": _text(note)} if note else {}
        )


def _finding(entry: Entry, places: _Places) -> _Json:
    # A line in a library outside the repository can't be shown there, but the line that called it can.
    sites = own_sites(entry)
    frames = [*sites, *(frame for site in sites for frame in site["callers"]), *entry["sites"]]
    shown = [frame for frame in frames if places.is_inside(frame["file"])] or frames
    related = [places.location(site["file"], site["line"], site["note"]) for site in entry["sites"]]
    where, help = entry["where"] and f"In {entry['where']}.", entry["help"] and f"Help: {entry['help']}"
    kind, lines = identity(entry)
    return {
        "ruleId": kind,
        "level": entry["severity"],
        "message": _text("\n".join(filter(None, [entry["message"], where, help]))),
        "locations": [places.location(frame["file"], frame["line"]) for frame in shown[:1]],
        "relatedLocations": [{"id": index, **location} for index, location in enumerate(related)],
        "occurrenceCount": max(entry["count"], 1),
        "partialFingerprints": {"ascendsim/v1": content_key(kind, json.dumps(sorted(lines)))},
        **({"baselineState": "unchanged" if entry["known"] else "new"} if "known" in entry else {}),
    }


def _failures(operator: OperatorEntry, places: _Places) -> Iterator[_Json]:
    """Those that no finding explains."""
    for test in operator["tests"]:
        outcome = test["outcome"] if test["verdict"] == "known" else test["verdict"]
        if outcome not in _TEST_RULES:
            continue
        lines = [f"{operator['key']} {test['name']}: {outcome}", *test["message"].splitlines()[:_MOST_LINES]]
        lines += ["This case was generated:", test["row"]] if test["row"] else []
        blamed = [place for place in places_named(test) if places.is_inside(place[0])]
        file, line = place_of(test, operator, places.sources) or (f"{operator['folder']}/CMakeLists.txt", 1)
        own = places.location(file, max(line, 1), "the test")
        yield {
            "ruleId": _TEST_RULES[outcome][0],
            "level": "error",
            "message": _text("\n".join(lines)),
            "locations": [places.location(*blamed[0]) if blamed else own],
            "relatedLocations": [own],
            "partialFingerprints": {"ascendsim/v1": content_key(outcome, operator["key"], test["name"])},
            **({"baselineState": "unchanged"} if test["verdict"] == "known" else {}),
        }


def _rules() -> dict[str, _Json]:
    rules = {
        kind: {"id": kind, "shortDescription": _text(each.summary), "help": _text(each.text())}
        for kind, each in explanations().items()
    }
    return rules | {name: {"id": name, "shortDescription": _text(text)} for name, text in _TEST_RULES.values()}


def _text(text: str) -> _Json:
    """In SARIF, {0} is a placeholder and [a](b) is a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")}
