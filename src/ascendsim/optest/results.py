"""What testing an operator gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

from ascendsim.optest.folders import Operator
from ascendsim.optest.settings import Settings, TestKind
from ascendsim.report import document
from ascendsim.report.coverage import Coverage
from ascendsim.report.document import ERRORS_FOUND, Entry, OperatorEntry, Picture, Report, count_errors

FAILED, NOT_BUILT = 1, 2  # exit statuses


class Outcome(StrEnum):
    """From the worst to the best."""

    FINDING = "finding"
    NOT_BUILT = "not built"
    WRONG = "wrong"
    FAILED = "failed"
    KNOWN = "known"  # a failure that the baseline has too
    PASSED = "passed"
    SKIPPED = "skipped"


@dataclass
class TestResult:
    __test__ = False

    kind: TestKind
    name: str  # FILE or FILE::NAME, which -k picks by
    outcome: Outcome
    message: str = ""
    kernels: list[str] = field(default_factory=list)  # those that ran, each with its tiling key
    compared: bool = False  # its outputs were compared with a golden's
    seconds: float = 0.0
    findings: list[Entry] = field(default_factory=list)
    row: str = ""  # of a case that a sweep generated: its CSV text, with the headings
    pictures: list[Picture] = field(default_factory=list)  # of each wrong output
    unknown_attributes: list[str] = field(default_factory=list)  # that its case gives, and the operator lacks
    own_outcome: Outcome = Outcome.PASSED  # what `outcome` would be without the findings
    against_baseline: Outcome | None = None
    reused: bool = False  # it is from an earlier run, and no edit since could affect it

    def __post_init__(self) -> None:
        if self.outcome is not Outcome.FINDING:
            self.own_outcome = self.outcome
        if count_errors(self.findings):
            self.outcome = Outcome.FINDING

    @property
    def is_failure(self) -> bool:
        return self.outcome not in (Outcome.PASSED, Outcome.SKIPPED)

    @property
    def verdict(self) -> Outcome:
        """The outcome that counts for the exit status."""
        return self.against_baseline or self.outcome

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """After they went through JSON."""
        fields = fields | {name: Outcome(fields[name]) for name in ("outcome", "own_outcome")}
        fields["kind"] = TestKind(fields["kind"])
        return cls(**fields)


@dataclass
class OperatorResult:
    folder: str
    soc: str
    tests: list[TestResult] = field(default_factory=list)
    note: str = ""  # why it has no tests, or not all
    coverage: Coverage = field(default_factory=dict)
    missed_keys: list[str] = field(default_factory=list)  # with coverage: each OPERATOR:KEY that never ran
    sweep: dict[str, int] = field(default_factory=dict)  # how many generated cases passed, failed, and so on

    @property
    def outcome(self) -> Outcome:
        return _worst(test.verdict for test in self.tests)

    @property
    def key(self) -> str:
        """It names the operator in any checkout."""
        return _key(self.folder)

    def fields(self) -> dict[str, Any]:
        return vars(self) | {"tests": list(map(vars, self.tests))}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), tests=list(map(TestResult.from_fields, fields["tests"])))


def broken_off(so_far: OperatorResult, settings: Settings, reason: str) -> OperatorResult:
    """The results so far, and one failure that stands for the tests that did not run."""
    return replace(so_far, tests=[*so_far.tests, TestResult(settings.kinds[0], "all tests", Outcome.FAILED, reason)])


def exit_status(results: Sequence[OperatorResult]) -> int:
    statuses = {Outcome.FINDING: ERRORS_FOUND, Outcome.NOT_BUILT: NOT_BUILT, Outcome.SKIPPED: NOT_BUILT}
    statuses |= {Outcome.KNOWN: 0, Outcome.PASSED: 0}
    return statuses.get(_worst(result.outcome for result in results), FAILED)


def report_of(results: Sequence[OperatorResult], *, is_complete: bool) -> Report:
    """A report as `ascendsim run` writes it, with the operators added."""
    findings = document.merge(entry.copy() for result in results for test in result.tests for entry in test.findings)
    operators = list(map(_entry, results))
    return {"version": document.VERSION, "findings": findings, "complete": is_complete, "operators": operators}


def _entry(result: OperatorResult) -> OperatorEntry:
    tests = [vars(test) | {"verdict": test.verdict} for test in result.tests]
    for test in tests:
        del test["against_baseline"]
    return cast(OperatorEntry, {"key": result.key, "outcome": result.outcome, **vars(result), "tests": tests})


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(set(outcomes), key=list(Outcome).index, default=Outcome.SKIPPED)


@cache
def _key(folder: str) -> str:
    """A folder outside a repository is often the top of a checkout, whose name varies. Its definitions' do not."""
    operator = Operator(Path(folder))
    if operator.root:
        return str(operator.folder.relative_to(operator.root))
    return "+".join(path.stem.removesuffix("_def") for path in operator.definitions) or operator.name
