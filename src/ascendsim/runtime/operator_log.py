"""The file that ASCENDSIM_OPERATOR_LOG names: a line of JSON for each step of an operator that was launched."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_files import host_path
from ascendsim.runtime.hosts import HostThread

VARIABLE = "ASCENDSIM_OPERATOR_LOG"


def log_entries(host: HostThread, entries: Iterable[Mapping[str, object]], failure: int) -> None:
    """`failure` is the status of the call if the file can't be written."""
    if not (name := host.process.environment.get(VARIABLE)):
        return
    try:
        with host_path(host, name).open("a") as file:
            file.write("".join(f"{json.dumps(entry)}\n" for entry in entries))
    except OSError as error:
        host.say(message := f"{VARIABLE} names {name}, which cannot be written: {error.strerror}")
        raise CallError(failure, message) from None
