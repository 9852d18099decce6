"""What `--log` shows of every task: its entry, decoded, and the task scheduler taking it."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from ascendsim.support.log_lines import log_line

if TYPE_CHECKING:
    from ascendsim.runtime.errors import CallError
    from ascendsim.runtime.task_runs import TaskRun


def log_start(run: TaskRun) -> None:
    header, command, ring = run.header, run.command, run.stream.ring
    values = [(field.name, getattr(command, field.name)) for field in dataclasses.fields(command)]  # type: ignore[arg-type]
    body = "".join(f" {name}={text}" for name, value in values if (text := _shown(value)))
    _log(
        run,
        "SQE",
        f"type={header.type} ({command.sqe_type.name}) block_dim={header.block_count} "
        f"stream_id={header.stream_id} task_id={header.task_id}{body}",
    )
    _log(run, "TS", f"{run.stream.label}, head {ring.head}, tail {ring.tail}: starts {run.task.name}, from {run.site}")


def log_end(run: TaskRun, error: CallError | None) -> None:
    outcome = "has finished" if error is None else f"has failed with {error.code:d}"
    _log(run, "TS", f"{run.stream.label}: {run.task.name} {outcome}")


def _shown(value: object) -> str:
    """Nothing for the objects that stand in for a block of memory."""
    if isinstance(value, int):
        return f"{value:#x}" if value >> 32 else f"{value:d}"
    name = value if isinstance(value, str) else getattr(value, "name", None)
    return repr(name) if isinstance(name, str) else ""


def _log(run: TaskRun, stage: str, text: str) -> None:
    run.task.queue.output(log_line(run.stream.device, stage, text), error=True)
