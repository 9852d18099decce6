"""Holds an operator's results against a baseline, so that only new failures count."""

from copy import copy
from dataclasses import replace

from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.report.baseline import Baseline
from ascendsim.report.document import TestEntry, new_errors


def judged(result: OperatorResult, baseline: Baseline) -> OperatorResult:
    """A copy, in which each finding has `known` and each test has `against_baseline`."""
    key, tests = result.key, list(map(copy, result.tests))
    marked = iter(baseline.marked([entry for test in tests for entry in test.findings], key))
    for test in tests:
        test.findings = [next(marked) for _ in test.findings]
        test.against_baseline = _verdict(test, baseline.test(key, result.soc, test.name))
    return replace(result, tests=tests)


def _verdict(test: TestResult, earlier: TestEntry | None) -> Outcome:
    if not test.is_failure or new_errors(test.findings):
        return test.outcome
    if test.outcome is not Outcome.FINDING:
        return Outcome.KNOWN if earlier and earlier.get("own_outcome") == test.outcome else test.outcome
    # An old finding often makes its test fail too. But it must not hide that the values were right until now.
    was_right = earlier is not None and earlier.get("own_outcome") == Outcome.PASSED
    return test.own_outcome if was_right and test.own_outcome is not Outcome.PASSED else Outcome.KNOWN
