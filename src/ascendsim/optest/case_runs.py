"""Runs an operator's cases: a batch in one process, and its rest in a new one if that ends early."""

import pickle
import queue
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ascendsim.host.ops.descriptions import Record
from ascendsim.machine.chips import Chip, chip_named
from ascendsim.optest.cases import Case, members, read_cases
from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import Event, Run, follow_program, judge_program, with_events
from ascendsim.optest.settings import Settings, TestKind
from ascendsim.optest.workspace import Workspace

NamedCase = tuple[str, Case]
# It does not vary with -j, since a machine reports a warning only for the first case that meets it.
_CASES_IN_A_BATCH = 25


class Batch(NamedTuple):
    """What a worker is given."""

    library: Path
    operators: list[Record]
    soc: str
    plugin_folders: tuple[Path, ...]
    settings: Settings
    cases: list[NamedCase]

    @property
    def chip(self) -> Chip:
        return chip_named(self.soc)


def picked_cases(workspace: Workspace) -> tuple[list[NamedCase], list[TestResult]]:
    """The cases to run, and results for those that will not."""
    settings, folder = workspace.settings, workspace.operator.folder
    cases = [
        (name, case)
        for path in workspace.operator.case_files(workspace.chip)
        for case in read_cases(path, workspace.chip)
        if settings.picks(name := f"{path.relative_to(folder)}::{case.name}")
    ]
    for _, case in cases:
        if settings.max_elements is not None and case.elements > settings.max_elements:
            case.skipped = "it is larger than --max-elements"
    usable = [case for _, case in cases if not case.skipped and not case.error]
    if settings.max_tests is not None:
        for case in sorted(usable, key=lambda case: case.elements or sys.maxsize)[settings.max_tests :]:
            case.skipped = "it is beyond --max-tests"
    results = [
        TestResult(TestKind.CASES, name, Outcome.FAILED if case.error else Outcome.SKIPPED, case.error or case.skipped)
        for name, case in cases
        if case.error or case.skipped
    ]
    return [(name, case) for name, case in cases if not case.error and not case.skipped], results


def batch_of(builder: LibraryBuilder) -> Batch:
    """With no cases yet. It builds the operator's host code."""
    workspace, library = builder.workspace, builder.build(api=False)
    beside_cases = [path.parent for path in workspace.operator.case_files(workspace.chip)]
    folders = (*beside_cases, workspace.operator.folder / "tests" / "assets")
    return Batch(library.path, library.operators, workspace.chip.name, folders, workspace.settings, [])


def run_cases(builder: LibraryBuilder, cases: list[NamedCase]) -> Iterator[TestResult]:
    """Each result as it comes. Only those of one batch are in order."""
    workspace, batch = builder.workspace, batch_of(builder)
    results = queue.SimpleQueue[TestResult | None]()

    def run(start: int) -> None:
        try:
            for result in _run_batch(batch._replace(cases=cases[start : start + _CASES_IN_A_BATCH]), workspace):
                results.put(result)
        finally:
            results.put(None)

    with ThreadPoolExecutor(workspace.settings.jobs) as pool:
        futures = [pool.submit(run, start) for start in range(0, len(cases), _CASES_IN_A_BATCH)]
        for _ in futures:
            yield from iter(results.get, None)
    for future in futures:
        future.result()


def _run_batch(batch: Batch, workspace: Workspace) -> Iterator[TestResult]:
    own, waiting = [record["name"] for record in batch.operators], list(batch.cases)
    while waiting:
        events: list[Event] = []
        count, seen = len(waiting), 0
        for each in follow_worker("ascendsim.optest.case_worker", batch._replace(cases=waiting), workspace):
            if isinstance(each, Run):
                run = each
            elif "result" not in each:
                events.append(each)
            else:
                result, (_, case) = TestResult.from_fields(each["result"]), waiting.pop(0)
                seen += len(result.findings)
                # An operator with nothing to write launches nothing.
                is_empty = all(0 in (tensor.shape or ()) for operand in case.outputs for tensor in members(operand))
                yield result if is_empty and not events else with_events(result, events, own, workspace)
                events = []
        if waiting and (run.status or run.timed_out or len(waiting) == count):
            ended = run._replace(findings=run.findings[seen:], status=run.status or 1)
            result = judge_program(TestKind.CASES, waiting.pop(0)[0], ended, workspace)
            yield with_events(result, events, own, workspace)


def follow_worker(module: str, batch: Batch, workspace: Workspace) -> Iterator[Event | Run]:
    with tempfile.NamedTemporaryFile(prefix="ascendsim-") as file:
        pickle.dump(batch, file)
        file.flush()
        yield from follow_program([sys.executable, "-P", "-m", module, file.name], workspace)
