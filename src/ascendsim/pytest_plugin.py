"""The pytest plugin: a fresh machine as a fixture, and tests that fail on an error finding.

It loads in every pytest run where ascendsim is installed, so it imports nothing more until a test asks.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ascendsim.report.document import Entry
    from ascendsim.scripting import Finding, Machine

_MARKERS = (
    "ascendsim(soc, devices, seed, check): give the test a fresh machine with these options",
    "expect_finding(kind, severity=None): the test's machine must make such a finding, which then doesn't fail it",
)


@dataclass(frozen=True)
class _Expectation:
    kind: str = ""
    severity: str | None = None

    def is_met_by(self, finding: Finding) -> bool:
        return finding.kind == self.kind and self.severity in (None, finding.severity)


@dataclass
class _Trial:
    """One test's machine, and how many of its findings have been judged."""

    machine: Machine
    expected: list[_Expectation]
    judged: int = 0
    ran_to_its_end: bool = False
    met: set[_Expectation] = field(default_factory=set)

    def judge(self, *, closed: bool) -> list[str]:
        findings = self.machine.findings
        new, self.judged = findings[self.judged :], len(findings)
        self.met |= {wanted for wanted in self.expected if any(map(wanted.is_met_by, findings))}
        problems = [
            _describe(finding.kind, finding.message, finding.sites)
            for finding in new
            if finding.severity == "error" and not any(wanted.is_met_by(finding) for wanted in self.expected)
        ]
        # A leak is known only once the machine has closed, and everything else by the end of the test.
        due = [wanted for wanted in self.expected if (wanted.kind == "leak") == closed and self.ran_to_its_end]
        return problems + [
            f"expected a finding of kind {each.kind}, and got none" for each in due if each not in self.met
        ]


_TRIAL = pytest.StashKey[_Trial]()


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_itemcollected(item: pytest.Item) -> None:
    names: list[str] | None = getattr(item, "fixturenames", None)
    is_marked = item.get_closest_marker("ascendsim") or item.get_closest_marker("expect_finding")
    if is_marked and names is not None and "ascendsim_machine" not in names:
        item.fixturenames = ["ascendsim_machine", *names]  # type: ignore[attr-defined]


@pytest.fixture
def ascendsim_machine(request: pytest.FixtureRequest) -> Iterator[Machine]:
    """A fresh `ascendsim.Machine`, which the test's launches and `acl` calls go to. An error finding fails the test."""
    from ascendsim.scripting import CallFailed, Machine

    trial = _Trial(Machine(**_machine_options(request.node)), _expectations(request.node))
    request.node.stash[_TRIAL] = trial
    trial.machine._reports_to_run = False  # the test's verdict covers its findings
    with suppress(CallFailed), trial.machine:  # what the test left queued was judged with it
        yield trial.machine
    del request.node.stash[_TRIAL]
    _fail_for(trial.judge(closed=True))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    trial = item.stash.get(_TRIAL, None)
    if trial is None:
        before = [entry["count"] for entry in _findings_of_the_process()]
        try:
            yield
        except Exception as error:
            for problem in _errors_since(before):
                error.add_note(problem)
            raise
        _fail_for(_errors_since(before))
        return
    from ascendsim.scripting import CallFailed

    try:
        yield
        trial.machine.synchronize()
    except BaseException as error:
        problems = trial.judge(closed=False)
        if not (isinstance(error, CallFailed) and trial.met):  # an expected fault also fails its task
            for problem in problems:
                error.add_note(problem)
            raise
        _fail_for(problems)
    trial.ran_to_its_end = True
    _fail_for(trial.judge(closed=False))


def _machine_options(item: pytest.Item) -> dict[str, Any]:
    chosen: dict[str, Any] = dict.fromkeys(("soc", "devices", "seed", "check"))
    for marker in reversed(list(item.iter_markers("ascendsim"))):
        if marker.args or marker.kwargs.keys() - chosen.keys():
            _fail_for([f"the ascendsim marker takes only the keywords {', '.join(chosen)}"])
        chosen |= marker.kwargs
    return chosen


def _expectations(item: pytest.Item) -> list[_Expectation]:
    from ascendsim.machine.findings import Kind, Severity

    expected = [_Expectation(*marker.args, **marker.kwargs) for marker in item.iter_markers("expect_finding")]
    for wanted in expected:
        if wanted.kind not in set(Kind) or wanted.severity not in {None, *Severity}:
            _fail_for([f"expect_finding takes one of {', '.join(Kind)}, and perhaps error or warning"])
    return expected


def _errors_since(counts: Sequence[int]) -> list[str]:
    _finish_torch_work()
    hit = [entry for at, entry in enumerate(_findings_of_the_process()) if counts[at : at + 1] != [entry["count"]]]
    return [_describe_entry(entry) for entry in hit if entry["severity"] == "error"]


def _findings_of_the_process() -> list[Entry]:
    """Those of the machine that starts by itself when a test launches a kernel without the fixture."""
    session = sys.modules.get("ascendsim.remote.session")
    if session is None or (machine := session.self_started()) is None:
        return []
    from ascendsim.remote.calling import checked_call

    return list(checked_call("list findings", machine=machine))


def _finish_torch_work() -> None:
    """What a test has queued on the npu device is judged with that test, and its failure stops no later one."""
    if streams := sys.modules.get("ascendsim.torch_npu._streams"):
        from ascendsim.remote.calling import CallFailed

        for device in streams.used_devices():
            with suppress(CallFailed):  # the finding says why
                sys.modules["torch"].npu.synchronize(device)


def _describe_entry(entry: Entry) -> str:
    return _describe(entry["kind"], entry["message"], [(site["file"], site["line"]) for site in entry["sites"]])


def _describe(kind: str, message: str, sites: Sequence[tuple[str, int]]) -> str:
    return "\n".join([f"error[{kind}]: {message}", *(f"  {file}:{line}" for file, line in sites)])


def _fail_for(problems: Sequence[str]) -> None:
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
