"""Writes what each operator call launched to the file that ASCENDSIM_OPERATOR_LOG names."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ascendsim.host.ops.headers import Status
from ascendsim.host.ops.plans import Step
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_files import host_path
from ascendsim.runtime.hosts import HostThread

VARIABLE = "ASCENDSIM_OPERATOR_LOG"


def log_steps(host: HostThread, call: str, steps: Sequence[Step]) -> None:
    if not (name := host.process.environment.get(VARIABLE)):
        return
    entries = ({"call": call, "step": step.name, "kernel": False, **getattr(step, "details", {})} for step in steps)
    try:
        with host_path(host, name).open("a") as file:
            file.write("".join(f"{json.dumps(entry)}\n" for entry in entries))
    except OSError as error:
        host.say(message := f"{VARIABLE} names {name}, which cannot be written: {error.strerror}")
        raise CallError(Status.INNER, message) from None
