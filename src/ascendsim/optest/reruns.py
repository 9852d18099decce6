"""Decides what of an operator runs under --changed and --last-failed."""

from dataclasses import replace
from typing import NamedTuple

from ascendsim.optest.folders import Operator
from ascendsim.optest.history import SavedRun
from ascendsim.optest.inputs import affected_kinds, state_of
from ascendsim.optest.results import OperatorResult, Outcome
from ascendsim.optest.settings import Selection, Settings
from ascendsim.support.compilers import BuildError

# The others may have a cause outside the sources, such as a missing library or a slow computer.
_REPEATABLE = (Outcome.PASSED, Outcome.SKIPPED, Outcome.FINDING, Outcome.WRONG)


class Plan(NamedTuple):
    kept: SavedRun  # the earlier results that still hold. If it is finished, nothing runs.
    selection: Selection


def plan_all(operator: Operator) -> Plan:
    return Plan(SavedRun(OperatorResult(str(operator.folder), "")), Selection())


def plan_failed(operator: Operator, failed: set[str]) -> Plan:
    # A failure of a whole CSV file, or of the build, has kept tests from running whose names we don't know.
    are_tests = all("::" in name or name.endswith(".cpp") for name in failed)
    return plan_all(operator)._replace(selection=Selection(only=frozenset(failed) if are_tests else None))


def plan_changed(operator: Operator, earlier: SavedRun | None, settings: Settings, *, failures_too: bool) -> Plan:
    if earlier is None:
        return plan_all(operator)
    affected = affected_kinds(operator.folder, earlier.inputs)
    kept = [
        replace(test, reused=True)
        for test in earlier.result.tests
        if test.kind not in affected and test.outcome in _REPEATABLE and not (failures_too and test.is_failure)
    ]
    has_lost_none = len(kept) == len(earlier.result.tests)
    if earlier.is_finished and has_lost_none and not affected & set(settings.kinds):
        return Plan(replace(earlier, result=replace(earlier.result, tests=kept)), Selection())
    # Coverage and a sweep's counts are of the whole operator.
    if not kept or settings.coverage or settings.sweep or _chip_name(operator, settings) != earlier.result.soc:
        return plan_all(operator)
    result = OperatorResult(earlier.result.folder, earlier.result.soc, kept)
    inputs = {path: state_of(path) for path in earlier.inputs}
    return Plan(SavedRun(result, inputs), Selection(done=frozenset(test.name for test in kept)))


def _chip_name(operator: Operator, settings: Settings) -> str | None:
    """A new test file can change the default."""
    from ascendsim.optest.testing import choose_chip

    try:
        chip = choose_chip(operator, settings)
    except BuildError:
        return None
    return chip.name if chip else None
