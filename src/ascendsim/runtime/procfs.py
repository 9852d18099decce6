"""What the threads of a process are doing, as Linux tells it. psutil does not say what a thread waits for."""

from __future__ import annotations

import os
import platform
from enum import Enum, auto

from ascendsim.support.mapping import PAGE


class Activity(Enum):
    RUNNING = auto()
    SLEEPING = auto()  # will go on by itself
    POLLING = auto()  # waits for something, with a timeout
    READING = auto()  # waits for a pipe or a socket, perhaps for the machine's own reply
    PARKED = auto()  # waits with no timeout: a join, a lock, a child
    ENDED = auto()


_SYSCALL_NAMES = {
    "x86_64": {
        **{0: "read", 19: "read", 45: "read", 47: "read", 43: "wait", 288: "wait", 34: "wait", 61: "wait", 247: "wait"},
        **{130: "wait", 73: "wait", 202: "futex", 7: "poll", 271: "ppoll", 23: "select", 270: "select"},
        **{232: "epoll", 281: "epoll", 128: "ppoll"},
    },
    "aarch64": {
        **{63: "read", 65: "read", 207: "read", 212: "read", 202: "wait", 242: "wait", 260: "wait", 95: "wait"},
        **{133: "wait", 32: "wait", 98: "futex", 73: "ppoll", 72: "select", 22: "epoll", 137: "ppoll"},
    },
}.get(platform.machine(), {})

# Which argument is the timeout: a pointer that may be null, or milliseconds that may be negative.
_TIMEOUT_POINTER = {"futex": 3, "ppoll": 2, "select": 4}
_TIMEOUT_MILLISECONDS = {"poll": 2, "epoll": 3}

# Where `syscall` may not be read, the kernel function that a thread waits in says less: no timeouts.
_WAIT_CHANNELS = {
    "nanosleep": Activity.SLEEPING,
    "do_wait": Activity.PARKED,
    "futex": Activity.PARKED,
    "pipe_": Activity.READING,
    "unix_stream": Activity.READING,
    "poll": Activity.POLLING,
    "select": Activity.POLLING,
}


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 8192)
    finally:
        os.close(descriptor)


def thread_ids(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]  # noqa: PTH208 (this is a hot path)
    except OSError:
        return []


def thread_count(pid: int) -> int:
    """Ten times cheaper than listing them."""
    try:
        return os.stat(f"/proc/{pid}/task").st_nlink - 2  # noqa: PTH116
    except OSError:
        return 0


def context_switches(pid: int, tid: int) -> bytes:
    """Equal at two moments only if the thread slept throughout, or ran throughout."""
    try:
        return _read(f"/proc/{pid}/task/{tid}/status").partition(b"\nvoluntary_ctxt_switches")[2]
    except OSError:
        return b""


def cpu_seconds(pid: int, tid: int) -> float:
    try:
        fields = _read(f"/proc/{pid}/task/{tid}/stat").rpartition(b")")[2].split()
    except OSError:
        return 0.0
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def activity(pid: int, tid: int) -> Activity:
    folder = f"/proc/{pid}/task/{tid}"
    try:
        number, *arguments = _read(f"{folder}/syscall").split()
    except (OSError, ValueError):
        return _activity_by_state(folder)
    if number == b"running":
        return Activity.RUNNING
    if number == b"-1":
        return Activity.ENDED if _activity_by_state(folder) is Activity.ENDED else Activity.RUNNING
    return _activity_in(_SYSCALL_NAMES.get(int(number)), [int(argument, 16) for argument in arguments])


def _activity_in(syscall: str | None, arguments: list[int]) -> Activity:
    if syscall == "wait":
        return Activity.PARKED
    if syscall == "read":
        return Activity.SLEEPING if arguments[0] == 0 else Activity.READING  # a person may yet type something
    if syscall == "select" and arguments[0] == 0:
        return Activity.SLEEPING
    if syscall in _TIMEOUT_POINTER:
        return Activity.POLLING if arguments[_TIMEOUT_POINTER[syscall]] else Activity.PARKED
    if syscall in _TIMEOUT_MILLISECONDS:
        return Activity.READING if arguments[_TIMEOUT_MILLISECONDS[syscall]] & 2**31 else Activity.POLLING
    return Activity.SLEEPING


def _activity_by_state(folder: str) -> Activity:
    try:
        state = _read(f"{folder}/stat").rpartition(b")")[2].split()[0]
        channel = _read(f"{folder}/wchan").decode()
    except (OSError, IndexError):
        return Activity.ENDED
    if state in (b"Z", b"X"):
        return Activity.ENDED
    if state != b"S":
        return Activity.RUNNING
    return next((found for name, found in _WAIT_CHANNELS.items() if name in channel), Activity.SLEEPING)


def touched_pages(pid: int, address: int, count: int) -> list[bool]:
    """Which of these pages the process has read or written. All of them, where Linux does not tell."""
    try:
        with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:  # noqa: PTH123
            entries = os.pread(pagemap.fileno(), 8 * count, 8 * (address // PAGE))
    except OSError:
        return [True] * count
    return [entry >> 62 != 0 for entry in memoryview(entries).cast("Q")]  # present, or in swap
