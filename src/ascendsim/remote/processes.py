"""What /proc tells of other processes. A process that has gone, or is another user's, looks empty."""

from __future__ import annotations

import os
from pathlib import Path


def parse_environment(data: bytes) -> dict[str, str]:
    pairs = (os.fsdecode(entry).partition("=") for entry in data.split(b"\0") if entry)
    return {name: value for name, _, value in pairs}


def environment(pid: int) -> dict[str, str]:
    """The variables that the process started with."""
    return parse_environment(_read(pid, "environ"))


def parent(pid: int) -> int:
    fields = _status(pid)
    return int(fields[1]) if fields else 0


def group(pid: int) -> int:
    fields = _status(pid)
    return int(fields[2]) if fields else -1


def has_loaded(pid: int, library: str) -> bool:
    return os.fsencode(f"/{library}") in _read(pid, "maps")


def is_alive(pid: int) -> bool:
    fields = _status(pid)
    return bool(fields) and fields[0] not in (b"Z", b"X")


def started_with(name: str, value: str) -> list[int]:
    """The other live processes that started with this variable."""
    entry = os.fsencode(f"\0{name}={value}\0")
    return [pid for pid in others() if entry in b"\0" + _read(pid, "environ")]


def descendants(ancestor: int) -> list[int]:
    parents = {pid: parent(pid) for pid in others()}
    found = [ancestor]
    for known in found:
        found += [pid for pid, its_parent in parents.items() if its_parent == known]
    return found[1:]


def others() -> list[int]:
    return [int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit() and int(path.name) != os.getpid()]


def _status(pid: int) -> list[bytes]:
    return _read(pid, "stat").rpartition(b")")[2].split()


def _read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""
