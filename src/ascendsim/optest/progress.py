"""The results of a run so far. They are saved as they come, in the history and in the reports."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ascendsim.optest import verdicts
from ascendsim.optest.history import History, SavedRun
from ascendsim.optest.reruns import Plan
from ascendsim.optest.results import OperatorResult, report_of
from ascendsim.optest.tasks import Finished, Tested
from ascendsim.report.outputs import Outputs

_SHARE_OF_TIME = 0.05  # that saving may take; a report of 20,000 tests takes seconds
_UNFINISHED = "not all of its tests ran"


class Progress:
    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._history: History | None = None
        self._plans: dict[str, Plan] = {}
        self._records: dict[str, SavedRun] = {}
        self._judged: dict[str, OperatorResult] = {}
        self._unsaved: set[str] = set()
        self._are_reports_old, self._reports_due = True, 0.0

    def start(self, plans: Sequence[Plan], history: History) -> None:
        self._history = history
        for plan in plans:
            kept, folder = plan.kept, plan.kept.result.folder
            self._plans[folder] = plan
            self._records[folder] = replace(kept, result=replace(kept.result, tests=list(kept.result.tests)))

    @property
    def counts(self) -> tuple[int, int]:
        """How many operators are finished, and how many there are."""
        return sum(record.is_finished for record in self._records.values()), len(self._records)

    @property
    def is_complete(self) -> bool:
        return self._history is not None and all(record.is_finished for record in self._records.values())

    def add(self, message: Tested | Finished) -> None:
        folder = message.folder if isinstance(message, Tested) else message.result.folder
        if (record := self._records[folder]).is_finished:  # on a cluster, the end can overtake a test's message
            return
        if isinstance(message, Tested):
            # After a worker was killed, a test comes a second time.
            tests = [test for test in record.result.tests if test.name != message.test.name]
            record.result = replace(record.result, soc=message.soc, tests=[*tests, message.test])
        else:
            kept, result = self._plans[folder].kept.result.tests, message.result
            record.result = replace(result, tests=[*kept, *result.tests], note="" if kept else result.note)
            record.is_finished = True
        record.inputs = message.inputs | record.inputs
        self._unsaved.add(folder)
        self._judged.pop(folder, None)
        self._are_reports_old = True

    def result(self, folder: str) -> OperatorResult:
        """As the baseline judges it."""
        if folder not in self._judged:
            record, baseline = self._records[folder], self._outputs.baseline
            result = record.result if record.is_finished else replace(record.result, note=_UNFINISHED)
            self._judged[folder] = verdicts.judged(result, baseline) if baseline else result
        return self._judged[folder]

    def results(self) -> list[OperatorResult]:
        """Of the operators that have any."""
        records = sorted(self._records.items())
        return [self.result(folder) for folder, record in records if record.is_finished or record.result.tests]

    def save(self, *, is_last: bool = False) -> None:
        try:
            self._save_history()
        finally:
            if is_last or (self._are_reports_old and time.monotonic() >= self._reports_due):
                self._save_reports(is_last)

    def _save_history(self) -> None:
        while self._history and self._unsaved:
            record = self._records[folder := self._unsaved.pop()]
            self._history.save_failures(record)
            if self._plans[folder].selection.only is None:
                self._history.save_record(record)

    def _save_reports(self, is_last: bool) -> None:
        start = time.monotonic()
        # A pipe or a terminal can't be written over.
        if self._outputs.files and (
            is_last or all(path.is_file() or not path.exists() for path in self._outputs.files)
        ):
            self._outputs.write(report_of(self.results(), is_complete=self.is_complete))
        self._are_reports_old, self._reports_due = False, start + (time.monotonic() - start) / _SHARE_OF_TIME
