"""A scheduler's arguments."""

from __future__ import annotations

import json
from typing import NamedTuple

WORKERS_WITHOUT_CORES = 2


class Settings(NamedTuple):
    device: int
    cores: int  # AI CPU cores
    custom: bool
    run_mode: int
    scheduling_mode: int
    folder: str  # all that it writes is in here, but for dumps
    dump_folder: str
    verbose: bool
    cgroup_hook: str  # a program that is given the pid, or ""
    machine_pid: int
    daemon_fd: int
    worker_fds: list[int]
    memory_fd: int
    memory_base: int
    memory_size: int
    mailbox: int  # where the task scheduler puts names and arguments
    mailbox_size: int

    @property
    def name(self) -> str:
        return "aicpu_custom_scheduler" if self.custom else "aicpu_scheduler"

    @property
    def log_path(self) -> str:
        return f"{self.folder}/{self.name}.{self.device}.log"

    def to_argument(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_argument(cls, text: str) -> Settings:
        return cls(**json.loads(text))


def worker_count(cores: int) -> int:
    return cores or WORKERS_WITHOUT_CORES
