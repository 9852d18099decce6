"""What a worker process does: it takes one task, and sends each result as it comes."""

import os
import socket
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from ascendsim.optest.folders import Operator
from ascendsim.optest.inputs import InputWatcher, product_key
from ascendsim.optest.results import OperatorResult, TestResult, broken_off
from ascendsim.optest.tasks import Finished, Post, Refused, Task, Tested
from ascendsim.optest.testing import choose_chip, run_tests
from ascendsim.support.cache import INPUT_LOG_VARIABLE, CacheError
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.toolkit import ensure_toolkit


def do_task(descriptor: int, temporary: Path) -> None:
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):  # the starter has gone
        try:
            _test(connection.recv(), temporary, connection.send)
        except (BuildError, CacheError) as error:
            connection.send(Refused(str(error)))


def _test(task: Task, temporary: Path, post: Post) -> None:
    if not Path(task.folder).is_dir():
        return post(Refused(f"the worker on {socket.gethostname()} can't see {task.folder}"))
    if task.product and task.product != product_key():
        return post(Refused(f"the worker on {socket.gethostname()} has another ascendsim; install the same on all"))
    with suppress(OSError):  # a cluster's worker need not have it
        os.chdir(task.working_folder)
    os.environ.update(task.variables)
    toolkit, operator = ensure_toolkit(), Operator(Path(task.folder))
    os.environ[INPUT_LOG_VARIABLE] = str(log := temporary / "inputs")
    watcher, so_far = InputWatcher(operator.folder, log), OperatorResult(task.folder, "")
    with suppress(BuildError):  # run_tests reports it
        so_far.soc = chip.name if (chip := choose_chip(operator, task.settings)) else ""

    def on_result(test: TestResult) -> None:
        so_far.tests.append(test)
        post(Tested(task.folder, so_far.soc, test, watcher.news()))

    try:
        result = run_tests(operator, task.settings, toolkit, on_result)
    except (CacheError, ConnectionError):
        raise
    except Exception:  # a fault of ours must not cost the other operators
        result = broken_off(so_far, task.settings, f"ascendsim itself failed:\n{traceback.format_exc()}")
    return post(Finished(result, watcher.news()))
