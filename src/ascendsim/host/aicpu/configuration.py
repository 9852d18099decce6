"""How the AI CPU schedulers of a machine are set up, from the environment."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ascendsim.host.aicpu.daemon.descriptors import RunMode, SchedulingMode
from ascendsim.machine.chips import Chip
from ascendsim.runtime.errors import AclCode, CallError

_Value = TypeVar("_Value")
_RUN_MODES = {"process": RunMode.PROCESS_PCIE, "socket": RunMode.PROCESS_SOCKET, "thread": RunMode.THREAD}
_SCHEDULING_MODES = {"interrupt": SchedulingMode.INTERRUPT, "queue": SchedulingMode.MESSAGE_QUEUE}


@dataclass(frozen=True)
class Configuration:
    cores: int
    run_mode: RunMode
    scheduling_mode: SchedulingMode
    message_version: int
    cgroup_hook: str
    parent_folder: str | None  # of the schedulers' own; by default the system's for temporary files
    dump_folder: str | None

    @classmethod
    def from_environment(cls, chip: Chip) -> Configuration:
        run_mode = _choice("ASCENDSIM_AICPU_MODE", _RUN_MODES, RunMode.PROCESS_PCIE)
        return cls(
            chip.aicpu_cores,
            run_mode,
            _choice("ASCENDSIM_AICPU_SCHEDULING", _SCHEDULING_MODES, SchedulingMode.INTERRUPT),
            chip.arch.aicpu_message_version,
            _path("ASCENDSIM_AICPU_CGROUP_HOOK") or "",
            _path("ASCEND_CUST_AICPU_KERNEL_CACHE_PATH") if run_mode is RunMode.THREAD else None,
            _path("ASCEND_DUMP_PATH"),
        )


def _choice(variable: str, choices: Mapping[str, _Value], default: _Value) -> _Value:
    text = os.environ.get(variable, "")
    if text and text not in choices:
        raise CallError(AclCode.INVALID_PARAM, f"{variable} must be one of {', '.join(choices)}, not {text!r}")
    return choices[text] if text else default


def _path(variable: str) -> str | None:
    return str(Path(os.environ[variable]).absolute()) if os.environ.get(variable) else None
