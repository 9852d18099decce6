"""Where a job's machine listens.

Each job has a folder inside one that only the user can enter. Whoever keeps a job alive holds a shared lock on its
folder, so a folder that nobody holds was left by a crash and is swept away.
"""

from __future__ import annotations

import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SOCKET_NAME = "socket"
# Empty files in a run's folder: it has got a signal to stop; a machine could not save its findings there.
INTERRUPTED_NAME, UNSAVED_NAME = "interrupted", "unsaved"

_LONGEST_RUNTIME_FOLDER = 40  # a socket's whole path has 107 bytes


class JobError(Exception):
    """The job's machine can't be reached or started. The message says why, in one line."""


def private_folder() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    usable = 0 < len(os.fsencode(runtime)) <= _LONGEST_RUNTIME_FOLDER and os.access(runtime, os.W_OK)
    folder = Path(runtime if usable else "/tmp", f"ascendsim-{os.geteuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError as error:
        raise JobError(f"can't make {folder}: {error.strerror}; set XDG_RUNTIME_DIR to a folder of yours") from None
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise JobError(f"{folder} is not private to this user; remove it, or set XDG_RUNTIME_DIR to a folder of yours")
    return folder


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Keep this job's folder and socket from being made or removed by anyone else."""
    descriptor = os.open(folder.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def hold(folder: Path) -> int:
    """Make a job's folder, and keep it from being swept while the returned file is open. Call `exclusively`."""
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def remove(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            path.unlink(missing_ok=True)
        folder.rmdir()


def is_held(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return False


def sweep(parent: Path) -> None:
    """Remove the folders of jobs that died. Call `exclusively`."""
    for folder in parent.iterdir():
        if not is_held(folder):
            remove(folder)


def connect(folder: Path) -> socket.socket | None:
    """A connection to the job's machine, if it has one."""
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(True)  # whatever default timeout the program chose
    try:
        connection.connect(str(folder / SOCKET_NAME))
    except OSError:
        connection.close()
        return None
    return connection


def listen(folder: Path) -> socket.socket:
    """Bind the job's socket before its machine exists, so that hosts can connect at once and wait there."""
    (folder / SOCKET_NAME).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(folder / SOCKET_NAME))
    listener.listen(socket.SOMAXCONN)
    return listener
