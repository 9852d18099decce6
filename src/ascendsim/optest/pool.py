"""Runs tasks in worker processes on this computer."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from ascendsim.optest import worker
from ascendsim.optest.results import OperatorResult, broken_off
from ascendsim.optest.tasks import Finished, Notice, Post, Refused, Task, Tested
from ascendsim.support.signals import signal_name

_TRIES = 3


@contextmanager
def local_pool(tasks: Sequence[Task], jobs: int, post: Post) -> Iterator[None]:
    """The tasks run during the `with`. On the way out, every process has ended."""
    stopping = threading.Event()

    def run(task: Task) -> None:
        try:
            run_task(task, post, stopping.is_set)
        except Exception as error:  # else the command would wait for ever
            post(Refused(f"can't run a worker: {error}"))

    with ThreadPoolExecutor(jobs) as threads:
        try:
            for task in tasks:
                threads.submit(run, task)
            yield
        finally:
            stopping.set()


def run_task(task: Task, post: Post, should_stop: Callable[[], bool]) -> None:
    """Starts the task again if its worker is killed. Unless it is stopped, the last message is Finished or Refused."""
    so_far = OperatorResult(task.folder, "")
    for tries_left in reversed(range(_TRIES)):
        if should_stop():
            return
        so_far.tests.clear()
        with _worker() as (process, connection), suppress(EOFError, ConnectionError):
            connection.send(task)
            while (has_message := connection.poll(0 if should_stop() else 0.1)) or not should_stop():
                if has_message:
                    post(message := connection.recv())
                    if not isinstance(message, Tested):
                        return
                    so_far.soc = message.soc
                    so_far.tests.append(message.test)
        if should_stop():
            return
        ending = _ending(process.returncode)
        if tries_left:
            post(Notice(f"the worker of {Path(task.folder).name} {ending}, so it starts again"))
    post(Finished(broken_off(so_far, task.settings, f"its worker {ending}, {_TRIES} times"), {}))


@contextmanager
def _worker() -> Iterator[tuple[subprocess.Popen[bytes], Connection]]:
    folder = tempfile.mkdtemp(prefix="ascendsim-")
    ours, theirs = socket.socketpair()
    process = None
    try:
        with Connection(ours.detach()) as connection:
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", worker.__name__, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | {worker.FOLDER_VARIABLE: folder, "TMPDIR": folder},
                    start_new_session=True,  # Ctrl-C reaches only the command, which then stops its workers
                )
            with process:
                yield process, connection
    finally:
        if process is None or Path(folder).exists():  # it was killed before it could clean up
            worker.clean_up(folder)


def _ending(status: int) -> str:
    number = -status if status < 0 else status - 128
    return f"was killed by {signal_name(number)}" if number > 0 else f"ended with status {status}"
