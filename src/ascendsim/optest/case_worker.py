"""The program that runs an operator's cases against a machine. A tiling or a golden can crash only this."""

import pickle
import sys
import time
from dataclasses import asdict
from pathlib import Path

from ascendsim import aclnn
from ascendsim.optest.case_run import CaseRun
from ascendsim.optest.case_runs import Batch
from ascendsim.optest.cases import CaseError
from ascendsim.optest.data import UnsupportedError
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import append_event
from ascendsim.optest.settings import TestKind
from ascendsim.remote.calling import CallFailed, checked_call


def main(path: str) -> None:
    batch: Batch = pickle.loads(Path(path).read_bytes())
    seen = 0
    for name, case in batch.cases:
        if case.cores != batch.cases[0][1].cores:  # tiling keeps the count that it first saw
            return
        start, outcome, is_sound, run = time.monotonic(), Outcome.PASSED, True, None
        try:
            if message := (run := CaseRun(batch, case)).run():
                outcome = Outcome.WRONG
        except UnsupportedError as error:
            outcome, message = Outcome.SKIPPED, str(error)
        except (CaseError, MemoryError) as error:
            outcome, message = Outcome.FAILED, str(error) or "the host is out of memory"
        except CallFailed as error:
            outcome, message, is_sound = Outcome.FAILED, str(error), isinstance(error, aclnn.AclnnError)
        findings = checked_call("list findings")[seen:] if run else []
        seen += len(findings)
        compared, seconds = run is not None and run.compared, time.monotonic() - start
        result = TestResult(TestKind.CASES, name, outcome, message, [], compared, seconds, findings)
        if run:
            result.pictures, result.unknown_attributes = run.pictures, run.unknown_attributes
        append_event({"result": asdict(result)})
        # A machine reports each cause once, and a failed kernel leaves its device unusable.
        if result.outcome is Outcome.FINDING or not is_sound:
            return


if __name__ == "__main__":
    main(sys.argv[1])
