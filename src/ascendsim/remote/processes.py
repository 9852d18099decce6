"""Facts about other processes. A process that has gone, or is another user's, looks empty."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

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
    return os.fsencode(f"/{library}") in _raw(pid, "maps")


def is_alive(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    return False


def started_with(name: str, value: str) -> list[int]:
    """The other live processes that started with this variable."""
    entry = os.fsencode(f"\0{name}={value}\0")
    return [pid for pid in others() if entry in b"\0" + _raw(pid, "environ")]


def descendants(ancestor: int) -> list[int]:
    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(ancestor).children(recursive=True) if child.pid != os.getpid()]
    return []


def _raw(pid: int, name: str) -> bytes:
    """A running machine searches these for every process, and psutil would take ten times as long to parse them."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""


def others() -> list[int]:
    return [pid for pid in psutil.pids() if pid != os.getpid()]
