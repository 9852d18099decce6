"""Writes what each operator call launched to the operator log."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.executor.coverage.folder import current_folder
from ascendsim.host.ops.headers import Status
from ascendsim.host.ops.plans import Step
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.operator_log import log_entries


def log_steps(host: HostThread, call: str, steps: Sequence[Step]) -> None:
    entries = ({"call": call, "step": step.name, "kernel": False, **getattr(step, "details", {})} for step in steps)
    log_entries(host, entries, Status.INNER)
    if coverage := current_folder():
        for step in steps:
            if (key := getattr(step, "details", {}).get("tiling_key")) is not None:
                coverage.add_launch(step.name, key)
