"""The program that tests one operator, for a local run or for a cluster. Its argument is a socket to its starter.

It forks. The child does the work. The parent waits until the child ends or standard input closes, and then ends all
that the child started. So the starter stops a worker by closing that pipe, and stops it too by being killed.
"""

import ctypes
import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from ascendsim.remote import processes

FOLDER_VARIABLE = "ASCENDSIM_WORKER_FOLDER"  # its temporary folder; every process that it starts inherits this
_SET_PARENT_DEATH_SIGNAL = 1
_SECONDS_TO_END = 8.0  # from asking a process to end to killing it


def end_with_parent(number: signal.Signals) -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(number))


def clean_up(folder: str) -> None:
    """Ends the other processes of the worker that has this folder, and removes the folder."""
    deadline, asked = time.monotonic() + _SECONDS_TO_END, set[int]()
    while left := processes.started_with(FOLDER_VARIABLE, folder):
        is_late = time.monotonic() > deadline
        for pid in left if is_late else set(left) - asked:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL if is_late else signal.SIGTERM)
        asked.update(left)
        if is_late:
            break
        time.sleep(0.05)
    shutil.rmtree(folder, ignore_errors=True)


def main(descriptor: int) -> int:
    folder = os.environ[FOLDER_VARIABLE]
    child_has_ended, held_by_child = os.pipe()
    if not (child := os.fork()):
        end_with_parent(signal.SIGKILL)
        from ascendsim.optest.worker_task import do_task

        do_task(descriptor, Path(folder))
        os._exit(0)
    os.close(held_by_child)
    os.close(descriptor)
    select.select([sys.stdin, child_has_ended], [], [])
    # First, so that it never reports a compiler that we ended as a failed build.
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    clean_up(folder)
    return 128 - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
