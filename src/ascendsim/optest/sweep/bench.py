"""Takes a point through InferShape, tiling, the golden and the kernel, and says what came of it."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ascendsim.host.ops.host_functions import Tiling
from ascendsim.optest.cases import Case
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import append_event
from ascendsim.optest.settings import TestKind
from ascendsim.optest.sweep.child import Child, Crash
from ascendsim.optest.sweep.rows import csv_text
from ascendsim.optest.sweep.templates import Point, Template
from ascendsim.optest.sweep.trials import Refusal, Trial, Trials

CUT_SHORT = "cut short"  # a cause
_LAUNCH_MICROSECONDS = 5
_BLOCK_COST = 6  # of starting one


class Verdict(NamedTuple):
    point: Point
    cores: int | None
    result: TestResult
    cause: Hashable  # None if it passed; equal for failures that look alike
    key: int | None
    cost: float | None
    lacks_kernel: bool  # the source has none for the key, or it does not compile


class Bench:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._infers: dict[Template, bool] = {}
        self.cores: int | None = None

    def limit_cores(self, cores: int | None) -> None:
        if cores != self.cores:
            self._child.end()
        self.cores = cores

    def tile(self, point: Point) -> Tiling | Refusal | None:
        """None if the tiling went wrong."""
        case = self._case(point)
        return case if isinstance(case, Refusal) else self._tiling(case)

    def run(self, point: Point, most_cost: float | None) -> Verdict | Refusal:
        case = self._case(point)
        if isinstance(case, Refusal):
            return case
        if isinstance(tiling := self._tiling(case), Refusal):
            return tiling
        try:
            case = self._child.ask(Trials.prepare, case, self._infers[point.template])
        except Crash as crash:
            return Refusal(f"the golden {crash}")
        if isinstance(case, Refusal):
            return case
        row, blocks = csv_text(case), tiling.blocks if tiling else 1
        append_event({"result": None, "trying": [case.name, row]})  # --timeout starts again
        try:
            trial = self._child.ask(Trials.run, most_cost and most_cost / blocks + _LAUNCH_MICROSECONDS)
        except Crash as crash:
            result = TestResult(TestKind.CASES, case.name, Outcome.FAILED, f"the operator's host code {crash}")
            trial = Trial(result)
        if trial.error:
            self._child.end()
        if trial.result.outcome is Outcome.SKIPPED:
            return Refusal(trial.result.message)
        cost = (
            (max(trial.microseconds - _LAUNCH_MICROSECONDS, 0) + _BLOCK_COST) * blocks if trial.microseconds else None
        )
        result = replace(trial.result, row=row)
        return Verdict(
            point, self.cores, result, _cause(trial), tiling.key if tiling else None, cost, trial.lacks_kernel
        )

    def _case(self, point: Point) -> Case | Refusal:
        template = point.template
        if template not in self._infers:
            self._infers[template] = False
            with suppress(Crash):
                self._infers[template] = self._child.ask(Trials.infers, replace(template.case, cores=self.cores))
        case = replace(template.make(point.sizes, point.types), cores=self.cores)
        try:
            return self._child.ask(Trials.shape, case, self._infers[template], template.explains_outputs)
        except Crash as crash:
            return Refusal(f"InferShape or the golden {crash}")

    def _tiling(self, case: Case) -> Tiling | Refusal | None:
        try:
            return self._child.ask(Trials.tile, case)
        except Crash:
            return None


def _cause(trial: Trial) -> Hashable:
    result = trial.result
    for entry in result.findings:
        if entry["severity"] == "error" and not (trial.is_cut_short and entry["kind"] == "deadlock"):
            return entry["kind"], *((site["file"], site["line"]) for site in entry["sites"][:1])
    if trial.is_cut_short:
        return CUT_SHORT
    if result.outcome is Outcome.FAILED:
        return "".join(each for each in result.message.partition("\n")[0] if not each.isdigit())
    return result.outcome if result.is_failure else None
