"""What testing an operator gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ascendsim.optest.settings import TestKind
from ascendsim.report.coverage import Coverage
from ascendsim.report.document import ERRORS_FOUND, Entry, count_errors

FAILED, NOT_BUILT = 1, 2  # exit statuses


class Outcome(StrEnum):
    """From the worst to the best."""

    FINDING = "finding"
    NOT_BUILT = "not built"
    WRONG = "wrong"
    FAILED = "failed"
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

    def __post_init__(self) -> None:
        if count_errors(self.findings):
            self.outcome = Outcome.FINDING

    @property
    def is_failure(self) -> bool:
        return self.outcome not in (Outcome.PASSED, Outcome.SKIPPED)


@dataclass
class OperatorResult:
    folder: str
    soc: str
    tests: list[TestResult] = field(default_factory=list)
    note: str = ""  # why it has no tests
    coverage: Coverage = field(default_factory=dict)
    missed_keys: list[str] = field(default_factory=list)  # with coverage: each OPERATOR:KEY that never ran
    sweep: dict[str, int] = field(default_factory=dict)  # how many generated cases passed, failed, and so on

    @property
    def outcome(self) -> Outcome:
        return min((test.outcome for test in self.tests), key=list(Outcome).index, default=Outcome.SKIPPED)


def exit_status(results: Sequence[OperatorResult]) -> int:
    worst = min((result.outcome for result in results), key=list(Outcome).index, default=Outcome.SKIPPED)
    statuses = {Outcome.FINDING: ERRORS_FOUND, Outcome.NOT_BUILT: NOT_BUILT, Outcome.SKIPPED: NOT_BUILT}
    return statuses.get(worst, FAILED * (worst != Outcome.PASSED))
