"""Sweeps one operator: starts the worker, and turns its events into results."""

from collections.abc import Callable
from dataclasses import replace

from ascendsim.host.ops.descriptions import DescriptionError
from ascendsim.optest.case_runs import batch_of, follow_worker, picked_cases
from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.linking import MISSING_FUNCTION
from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.optest.runs import Run, judge_program
from ascendsim.optest.settings import TestKind
from ascendsim.optest.workspace import Workspace
from ascendsim.support.compilers import BuildError

_SUMMARY = -1  # the number of the result that stands for the cases that passed
_LAST = 1000  # that of the case which ended the worker


def sweep(workspace: Workspace, result: OperatorResult, on_result: Callable[[TestResult], None]) -> None:
    """Fills `result`. `on_result` gets each failure when it is found, before it is shrunk."""
    settings = replace(workspace.settings, max_elements=None)  # a large case is still a good template
    cases, others = picked_cases(replace(workspace, settings=settings))
    result.tests = [test for test in others if test.is_failure]
    if not cases:
        result.note = "it has no CSV case to start from" + " that -k picks" * bool(settings.patterns)
        return
    try:
        batch = batch_of(LibraryBuilder(workspace))._replace(cases=cases)
    except (BuildError, DescriptionError, OSError) as error:
        result.tests.append(TestResult(TestKind.CASES, "sweep", Outcome.NOT_BUILT, workspace.with_advice(str(error))))
        return
    tests: dict[int, TestResult] = {}
    kernels: dict[str, None] = {}
    build_errors, (name, row) = [], ("sweep", "")
    for each in follow_worker("ascendsim.optest.sweep.worker", batch, workspace):
        if isinstance(each, Run):
            if each.status or each.timed_out:
                tests[_LAST] = replace(
                    judge_program(TestKind.CASES, name, each._replace(findings=[]), workspace), row=row
                )
            if MISSING_FUNCTION in each.output:
                build_errors.append(each.output[each.output.index(MISSING_FUNCTION) :].strip())
        elif each.get("kernel"):
            kernels[f"{each['step']}:{each['tiling_key']}"] = None
        elif "build_error" in each:
            build_errors.append(each["build_error"])
        elif each.get("result"):
            test = tests[each["number"]] = TestResult.from_fields(each["result"])
            test.kernels = [kernel for kernel in kernels if kernel.endswith(f":{each.get('key')}")]
            on_result(test)
        else:
            result.sweep = each.get("counts", result.sweep)
            name, row = each.get("trying", (name, row))
    if _SUMMARY in tests:
        tests[_SUMMARY].kernels = list(kernels)
    for test in tests.values():
        if test.outcome is Outcome.FAILED and (text := _build_error(test.message, build_errors)):
            test.outcome = test.own_outcome = Outcome.NOT_BUILT
            test.message = workspace.with_advice(text)
    result.tests += {test.name: test for _, test in sorted(tests.items(), reverse=True)}.values()
    result.tests.sort(key=lambda test: (bool(test.row), test.name))


def _build_error(message: str, errors: list[str]) -> str:
    """The one that a failure's message repeats. A function that was not built ends the host with status 2."""
    ended = message.endswith("ended with status 2")
    return next((each for each in errors if each.strip() in message or (ended and MISSING_FUNCTION in each)), "")
