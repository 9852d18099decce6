"""The JUnit XML report, which CI servers show as a list of tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from ascendsim.report import terminal
from ascendsim.report.baseline import own_sites
from ascendsim.report.document import Entry, OperatorEntry, Program, Report, TestEntry, new_errors

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAGS = {"passed": "", "skipped": "skipped", "known": "skipped", "not built": "error"}  # all others are failures
_KNOWN = "the baseline has this failure"


class _Case(NamedTuple):
    name: str
    tag: str = ""  # failure, error or skipped. Empty if it passed.
    kind: str = ""
    message: str = ""
    text: str = ""
    seconds: float = 0.0


def render(report: Report, program: Program | None) -> str:
    """`op` has a suite for each operator. `run` has one, with a test for the program and one for each error."""
    if "operators" in report:
        suites = [(each["key"], list(_operator_cases(each))) for each in report["operators"]]
        if not report["complete"]:
            suites.append(("ascendsim", [_Case("the whole run", "error", "stopped", "it stopped before its end")]))
        elif not any(test["outcome"] != "skipped" for each in report["operators"] for test in each["tests"]):
            suites.append(("ascendsim", [_Case("the whole run", "error", "empty", "no test ran")]))
    else:
        program = program or Program("program", 0)
        suites = [(program.name, list(_program_cases(report["findings"], program)))]
    root = _counted("testsuites", "ascendsim", [case for _, cases in suites for case in cases])
    for name, cases in suites:
        root.append(suite := _counted("testsuite", name, cases))
        suite.extend(_element(name, case) for case in cases)
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _operator_cases(operator: OperatorEntry) -> Iterator[_Case]:
    yield from map(_test_case, operator["tests"])
    if not operator["tests"]:
        yield _Case("all tests", "skipped", message=operator["note"])


def _test_case(test: TestEntry) -> _Case:
    errors, verdict = new_errors(test["findings"]), test["verdict"]
    kind, message = (errors[0]["kind"], errors[0]["message"]) if errors else (verdict, test["message"].split("\n")[0])
    generated = f"This case was generated:\n{test['row']}" if test["row"] else ""
    text = "\n".join(filter(None, [*map(terminal.render, test["findings"]), test["message"], generated]))
    message = _KNOWN if verdict == "known" else message
    return _Case(test["name"], _TAGS.get(verdict, "failure"), kind, message, text, test["seconds"])


def _program_cases(entries: list[Entry], program: Program) -> Iterator[_Case]:
    warnings = "\n".join(terminal.render(entry) for entry in entries if entry["severity"] != "error")
    if program.status is None:
        yield _Case("the program", "error", "not run", "it was not built, or did not run to its end")
    elif program.status:
        yield _Case("the program", "failure", "failed", f"it ended with status {program.status}", warnings)
    else:
        yield _Case("the program", text=warnings)
    seen: list[str] = []
    for entry in (entry for entry in entries if entry["severity"] == "error"):
        # A server follows a test by its name, so the name has no line number.
        code = "".join(f": {site['code'] or site['function']}" for site in own_sites(entry)[:1])
        seen.append(name := entry["kind"] + code)
        name += f" ({seen.count(name)})" * (seen.count(name) > 1)
        tag, message = ("skipped", _KNOWN) if entry.get("known") else ("failure", entry["message"])
        yield _Case(name, tag, entry["kind"], message, terminal.render(entry))


def _counted(tag: str, name: str, cases: list[_Case]) -> ElementTree.Element:
    tags = [case.tag for case in cases]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    numbers = {"tests": len(cases), **counts, "time": f"{sum(case.seconds for case in cases):.3f}"}
    return ElementTree.Element(tag, {"name": name} | {key: str(value) for key, value in numbers.items()})


def _element(suite: str, case: _Case) -> ElementTree.Element:
    element = ElementTree.Element("testcase", classname=suite, name=case.name, time=f"{case.seconds:.3f}")
    if case.tag:
        ElementTree.SubElement(element, case.tag, type=case.kind, message=case.message).text = case.text
    elif case.text:
        ElementTree.SubElement(element, "system-out").text = case.text
    return element
