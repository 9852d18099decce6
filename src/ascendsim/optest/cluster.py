"""Runs tasks on a Dask cluster. Each Dask task starts the same worker process as a local run does."""

import logging
import pickle
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ascendsim.optest.pool import run_task
from ascendsim.optest.results import OperatorResult, broken_off
from ascendsim.optest.tasks import Finished, Message, Notice, Post, Refused, Task
from ascendsim.support.options import OptionError

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 5


@contextmanager
def cluster(tasks: Sequence[Task], address: str, post: Post) -> Iterator[None]:
    """The tasks run during the `with`. Dask gives a killed worker's tasks to another."""
    try:
        import distributed
    except ImportError:
        raise OptionError("--scheduler needs Dask: pip install 'ascendsim[cluster]'") from None
    logging.disable()  # Dask logs tracebacks for what is reported here in one line
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False, name="ascendsim")
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise OptionError(f"can't reach a Dask scheduler at {address}: {error}") from None
    stopping, topic = threading.Event(), f"ascendsim-{uuid.uuid4().hex}"

    try:
        client.subscribe_topic(topic, lambda event: post(pickle.loads(event[1])))
        # In a partial, since Dask would take a tuple apart.
        futures = {client.submit(partial(_run_on_worker, task, topic), key=_key(task)): task for task in tasks}
        # Daemons, since a call on a client that has closed never returns.
        threading.Thread(target=_collect, args=(futures, address, post), daemon=True).start()
        threading.Thread(target=_watch, args=(client, address, post, stopping), daemon=True).start()
        yield
    finally:
        stopping.set()
        with suppress(OSError):
            client.close(timeout=_SECONDS_TO_CONNECT)


def _key(task: Task) -> str:
    return f"{Path(task.folder).name}-{uuid.uuid4().hex}"


def _collect(futures: dict[Any, Task], address: str, post: Post) -> None:
    import distributed

    try:
        for future in distributed.as_completed(futures, loop=next(iter(futures)).client.loop):
            try:
                post(future.result())
            except distributed.KilledWorker:
                task, reason = futures[future], "each Dask worker that took it was killed"
                post(Finished(broken_off(OperatorResult(task.folder, ""), task.settings, reason), {}))
            future.release()
    except BaseException as error:  # cancelling is no Exception
        post(Refused(f"the cluster at {address} has failed: {type(error).__name__}: {error}"))


def _run_on_worker(task: Task, topic: str) -> Message:
    import distributed

    worker = distributed.get_worker()
    key, last = worker.get_current_task(), list[Message]()

    def post(message: Message) -> None:
        if isinstance(message, Finished | Refused):
            last.append(message)
        else:
            worker.log_event(topic, pickle.dumps(message))

    def should_stop() -> bool:
        """Dask cancels the tasks of a client that has gone, but leaves it to them to end."""
        state = worker.state.tasks.get(key)
        return state is None or state.state == "cancelled" or worker.status.name in ("closing", "closed")

    run_task(task, post, should_stop)
    if not last:
        raise distributed.Reschedule
    return last[0]


def _watch(client: Any, address: str, post: Post, stopping: threading.Event) -> None:
    """Says why nothing happens."""
    had_workers = True
    while not stopping.wait(_SECONDS_BETWEEN_LOOKS):
        try:
            has_workers = bool(client.nthreads())
        except Exception:
            return post(Refused(f"lost the Dask scheduler at {address}"))
        if had_workers and not has_workers:
            post(Notice(f"the scheduler at {address} has no workers; waiting for one"))
        had_workers = has_workers
    return None
