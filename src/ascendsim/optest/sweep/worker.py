"""The program that sweeps one operator against a machine. It logs events, which `sweeping.py` reads."""

import math
import pickle
import sys
import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import asdict, replace
from pathlib import Path

from ascendsim.executor.coverage.folder import current_folder
from ascendsim.host.libraries import host_calls
from ascendsim.host.ops.descriptions import rows_of
from ascendsim.host.ops.host_functions import Tiling
from ascendsim.optest.case_run import declared, load_plugin, record_of
from ascendsim.optest.case_runs import Batch
from ascendsim.optest.cases import CaseError
from ascendsim.optest.data import UnsupportedError
from ascendsim.optest.library import config_for
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import append_event
from ascendsim.optest.settings import Budget, TestKind
from ascendsim.optest.sweep.bench import CUT_SHORT, Bench, Verdict
from ascendsim.optest.sweep.child import Child
from ascendsim.optest.sweep.search import MOST_COST, Search
from ascendsim.optest.sweep.shrinking import shrunk, widened
from ascendsim.optest.sweep.templates import Point, Template, distinct
from ascendsim.optest.sweep.trials import TOO_LARGE, Refusal, Trials
from ascendsim.report import document

_SUMMARY_NAME = "sweep"  # of the test that stands for all the cases that passed
_SIDES = ("input", "output")
_MOST_ELEMENTS = 1 << 21
_SHORTEST_ROUND, _LONGEST_ROUND = 12, 30  # steps with one count of cores; a small budget should vary it too
_MOST_IDLE_STEPS = 200  # in which no case ran
_MOST_FAILURES = 20  # then the rest of the budget would go to the same fault
_MOST_CAUSES = 4
_MOST_SHRINKING_RUNS = 80
_MOST_SHRINKING_COST = 3 * MOST_COST
_SLOWER_THAN_A_HANG = 20  # times its bound, for a case that was cut short


class Sweep:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._most = batch, batch.settings.max_elements or _MOST_ELEMENTS
        self._child = Child(Trials(batch, self._most))
        self._bench = Bench(self._child)
        self._counts = Counter(dict.fromkeys(("passed", "failed", "refused", "too slow"), 0))
        self._refusals: Counter[str] = Counter()
        self._failures: dict[Hashable, Verdict] = {}  # the smallest of each cause
        self._summary = TestResult(TestKind.CASES, _SUMMARY_NAME, Outcome.PASSED)
        self._broken_tilings: list[Point] = []

    def run(self) -> None:
        start = time.monotonic()
        try:
            if templates := self._templates():
                folder, settings = current_folder(), self._batch.settings
                assert folder is not None and settings.sweep is not None
                self._search = Search(templates, self._batch.chip, self._most, settings.seed, self._tile, folder.hits)
                self._explore(settings.sweep)
                slow = self._failures.pop(CUT_SHORT, None)
                for number, failure in enumerate(self._failures.values()):
                    _report(number, self._shrunk(failure))
                self._summarise(time.monotonic() - start)
                if slow:
                    self._see_if_it_hangs(slow)
            else:
                self._summarise(time.monotonic() - start)
        finally:
            self._child.end()

    def _templates(self) -> list[Template]:
        batch, templates = self._batch, []
        value_inputs: dict[str, list[str]] = {}
        for _, case in batch.cases:
            try:
                record = record_of(case, batch.operators)
                load_plugin(batch, case)
                inputs, outputs = (declared(getattr(case, f"{side}s"), record[f"{side}s"], side) for side in _SIDES)
                case = replace(case, inputs=inputs, outputs=outputs, cores=None)
                if record["name"] not in value_inputs:
                    value_inputs[record["name"]] = self._child.ask(Trials.value_inputs, case)
                config = config_for(record, batch.chip.units) or {}
                template = Template(case, record, value_inputs[record["name"]], rows_of(record, config))
                template.structure  # noqa: B018  (it refuses a type that is not supported)
                templates.append(template)
            except (CaseError, UnsupportedError) as error:
                self._refusals[str(error)] += 1
        return distinct(templates)

    def _explore(self, budget: Budget) -> None:
        deadline, steps, idle, round_end = time.monotonic() + (budget.seconds or math.inf), 0, 0, 0
        while idle < _MOST_IDLE_STEPS and self._counts["failed"] < _MOST_FAILURES:
            ran = self._counts.total() - self._counts["refused"]
            if ran >= (budget.cases or math.inf) or (ran and time.monotonic() > deadline):
                return
            if steps == round_end:
                round_end += min(max(steps, _SHORTEST_ROUND), _LONGEST_ROUND)
                self._bench.limit_cores(self._search.next_round())
                append_event({"result": None, "counts": self._counts})
            steps, idle = steps + 1, idle + 1
            if (candidate := self._search.next()) and (verdict := self._try(candidate.point)):
                idle = 0
                self._search.note(candidate, 2 * MOST_COST if verdict.cause == CUT_SHORT else verdict.cost)
                if verdict.lacks_kernel:
                    self._search.avoid_kernel(candidate)
            if self._broken_tilings and self._try(min(self._broken_tilings, key=lambda point: point.elements)):
                idle = 0
            self._broken_tilings.clear()

    def _tile(self, point: Point) -> Tiling | None:
        tiling = self._bench.tile(point)
        if isinstance(tiling, Refusal):
            self._refuse(tiling)
            return None
        if tiling is None:
            self._broken_tilings.append(point)
        return tiling

    def _refuse(self, refusal: Refusal) -> None:
        self._counts["refused"] += refusal != TOO_LARGE
        self._refusals[refusal.reason] += 1

    def _try(self, point: Point) -> Verdict | None:
        verdict = self._bench.run(point, MOST_COST)
        if isinstance(verdict, Refusal):
            self._refuse(verdict)
            return None
        self._counts["passed" if verdict.cause is None else "too slow" if verdict.cause == CUT_SHORT else "failed"] += 1
        if verdict.cause is None:
            self._summary.compared |= verdict.result.compared
            self._summary.findings = document.merge([*self._summary.findings, *verdict.result.findings])
        elif verdict.cause == CUT_SHORT:
            earlier = self._failures.get(CUT_SHORT, verdict)
            self._failures[CUT_SHORT] = min(verdict, earlier, key=lambda each: self._search.costs.bound(each.point))
        else:
            self._keep(verdict)
        return verdict

    def _keep(self, failure: Verdict) -> None:
        """It is reported at once, so that Ctrl-C does not lose it."""
        cause = (failure.cause, failure.key if failure.cause == Outcome.WRONG else None)
        causes = [each for each in self._failures if each != CUT_SHORT]
        if cause in causes:
            self._failures[cause] = min(self._failures[cause], failure, key=_size)
        elif len(causes) < _MOST_CAUSES:
            self._failures[cause] = failure
            _report(len(causes), failure)

    def _shrunk(self, failure: Verdict) -> Verdict:
        """On the whole chip if it can be made to fail there, since a card has no limit on its cores by default."""
        verdicts, spent = {(failure.point, failure.cores): failure}, 0.0

        def fails(point: Point) -> bool:
            nonlocal spent
            place = (point, self._bench.cores)
            if place not in verdicts and len(verdicts) < _MOST_SHRINKING_RUNS and spent < _MOST_SHRINKING_COST:
                verdict = self._bench.run(point, MOST_COST)
                if isinstance(verdict, Refusal):
                    return False
                verdicts[place] = verdict
                spent += MOST_COST if verdict.cause == CUT_SHORT else verdict.cost or 0
            return place in verdicts and verdicts[place].cause == failure.cause

        point, cores = failure.point, failure.cores
        if failure.lacks_kernel:  # each try would compile again
            return failure
        self._bench.limit_cores(None)
        if cores is not None and not fails(point):
            self._bench.limit_cores(cores)
            point = shrunk(point, fails)
            self._bench.limit_cores(None)
            larger = widened(point, self._batch.chip.cube_cores / cores)
            if not (found := next((each for each in larger if each.elements <= self._most and fails(each)), None)):
                return verdicts[point, cores]
            point = found
        return verdicts[shrunk(point, fails), None]

    def _see_if_it_hangs(self, slow: Verdict) -> None:
        """A case that took far longer than its neighbours gets all of --timeout."""
        if self._search.costs.bound(slow.point) * _SLOWER_THAN_A_HANG < MOST_COST:
            self._bench.limit_cores(slow.cores)
            verdict = self._bench.run(slow.point, None)
            if not isinstance(verdict, Refusal) and verdict.cause is not None:
                _report(_MOST_CAUSES, verdict)

    def _summarise(self, seconds: float) -> None:
        summary = replace(self._summary, seconds=seconds)
        reason = max(self._refusals, key=self._refusals.__getitem__, default="each took too long")
        summary.message = f"the most common refusal: {reason}" * bool(self._counts["refused"])
        if not self._counts["passed"] and not self._counts["failed"]:
            summary = replace(summary, outcome=Outcome.FAILED, message=f"no generated case could run: {reason}")
        append_event({"result": None, "counts": self._counts})
        if self._counts["passed"] or summary.is_failure:
            append_event({"result": asdict(summary), "number": -1})


def _size(failure: Verdict) -> tuple[bool, int]:
    return failure.cores is not None, failure.point.elements


def _report(number: int, failure: Verdict) -> None:
    """A later result with the same number replaces this one."""
    append_event({"result": asdict(failure.result), "number": number, "key": failure.key})


if __name__ == "__main__":
    host_calls()  # so that no child has to import them
    Sweep(pickle.loads(Path(sys.argv[1]).read_bytes())).run()
