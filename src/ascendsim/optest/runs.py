"""Runs a test program against a machine of its own, and collects what happened."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.optest.folders import source_text
from ascendsim.optest.linking import MISSING_FUNCTION
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.settings import TestKind
from ascendsim.optest.workspace import Workspace
from ascendsim.report import document
from ascendsim.support.options import Options
from ascendsim.toolchain.operators.first_use import LOG_VARIABLE

Event = dict[str, Any]  # a step that ran, a kernel's build_error, or a case's result
_MOST_LINES_SHOWN = 25
_MC2_DEVICES = 16  # the largest single server


class Run(NamedTuple):
    status: int
    timed_out: bool
    output: str
    events: list[Event]
    findings: list[document.Entry]
    seconds: float


def append_event(event: Event) -> None:
    """From within a run."""
    with Path(os.environ[LOG_VARIABLE]).open("a") as file:
        print(json.dumps(event), file=file)


def run_program(command: Sequence[str | Path], workspace: Workspace, folder: Path | None = None) -> Run:
    return next(each for each in list(follow_program(command, workspace, folder)) if isinstance(each, Run))


def follow_program(
    command: Sequence[str | Path], workspace: Workspace, folder: Path | None = None
) -> Iterator[Event | Run]:
    """Each event as it is logged, and last the run. The timeout starts again with each result of a case."""
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as name:
        log, report, output = (Path(name, file) for file in ("log", "report.json", "output"))
        log.touch()
        (work := Path(name, "work")).mkdir()
        options = replace(Options.from_environment(), soc=workspace.chip.name, report=report, trace=None, ranks=None)
        if options.devices < _MC2_DEVICES and _communicates(workspace):
            options = replace(options, devices=_MC2_DEVICES)
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"}
        environment |= workspace.toolkit.environment(environment) | options.to_environment() | {LOG_VARIABLE: str(log)}
        start = time.monotonic()
        with output.open("wb") as sink:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ascendsim.optest.job", *command],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                cwd=folder or work,
                env=environment,
            )
        events: list[Event] = []
        try:
            for event in _logged_events(process, log, workspace.settings.timeout):
                events.append(event)
                yield event
        finally:
            if timed_out := process.poll() is None:
                process.terminate()  # the job says where its kernels stood, and ends its processes
                process.wait()
        findings = document.read(report) if report.exists() else []
        text = output.read_text(errors="replace")
    yield Run(process.returncode, timed_out, text, events, findings, time.monotonic() - start)


def _communicates(workspace: Workspace) -> bool:
    return any("HcclGroup" in source_text(path) for path in workspace.operator.definitions)


def _logged_events(process: subprocess.Popen[bytes], log: Path, timeout: float) -> Iterator[Event]:
    """Until the process ends, or its time does."""
    deadline, rest = time.monotonic() + timeout, b""
    with log.open("rb") as file:
        while process.returncode is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            *lines, rest = (rest + file.read()).split(b"\n")
            for event in map(json.loads, lines):
                yield event
                if "result" in event:
                    deadline = time.monotonic() + timeout


def judge_program(kind: TestKind, name: str, run: Run, workspace: Workspace) -> TestResult:
    """By how it ended."""
    outcome, message = Outcome.FAILED, ""
    if run.timed_out:
        message = f"it did not end within {workspace.settings.timeout:g} s (--timeout)\n{last_lines(run.output)}"
    elif MISSING_FUNCTION in run.output:
        outcome, message = Outcome.NOT_BUILT, run.output[run.output.index(MISSING_FUNCTION) :].strip()
    elif run.status:
        message = f"it ended with status {run.status}\n{last_lines(run.output)}"
    else:
        outcome = Outcome.PASSED
    return TestResult(kind, name, outcome, message, seconds=run.seconds, findings=run.findings)


def with_events(result: TestResult, events: Sequence[Event], own: Sequence[str], workspace: Workspace) -> TestResult:
    """Names the kernels that ran. A test that reached none of the operator's `own` has not tested it."""
    launched = [event for event in events if event.get("kernel")]
    result.kernels = list(dict.fromkeys(f"{event['step']}:{event['tiling_key']}" for event in launched))
    if errors := [event["build_error"] for event in events if "build_error" in event]:
        return replace(result, outcome=Outcome.NOT_BUILT, message=workspace.with_advice(errors[0]))
    if result.outcome is Outcome.PASSED and not any(event["step"] in own for event in launched):
        steps = ", ".join(dict.fromkeys(event["step"] for event in events if "step" in event)) or "nothing"
        message = f"it reached no kernel of {' or '.join(own)} on {workspace.chip.name}; it ran {steps}"
        return replace(result, outcome=Outcome.FAILED, message=message)
    return result


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-_MOST_LINES_SHOWN:])
