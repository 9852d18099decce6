"""Facts about other processes. A process that has gone, or is another user's, looks empty."""

from __future__ import annotations

import os
from contextlib import suppress

import psutil


def parse_environment(data: bytes) -> dict[str, str]:
    pairs = (os.fsdecode(entry).partition("=") for entry in data.split(b"\0") if entry)
    return {name: value for name, _, value in pairs}


def environment(pid: int) -> dict[str, str]:
    """The variables that the process started with."""
    with suppress(psutil.Error):
        return psutil.Process(pid).environ()
    return {}


def executable(pid: int) -> str:
    with suppress(psutil.Error):
        return psutil.Process(pid).exe()
    return f"process {pid}"


def parent(pid: int) -> int:
    with suppress(psutil.Error):
        return psutil.Process(pid).ppid()
    return 0


def group(pid: int) -> int:
    with suppress(OSError):
        return os.getpgid(pid)
    return -1


def has_loaded(pid: int, library: str) -> bool:
    with suppress(psutil.Error):
        return any(f"/{library}" in mapping.path for mapping in psutil.Process(pid).memory_maps())
    return False


def is_alive(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    return False


def started_with(name: str, value: str) -> list[int]:
    """The other live processes that started with this variable."""
    return [pid for pid in others() if environment(pid).get(name) == value]


def descendants(ancestor: int) -> list[int]:
    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(ancestor).children(recursive=True) if child.pid != os.getpid()]
    return []


def others() -> list[int]:
    return [pid for pid in psutil.pids() if pid != os.getpid()]
