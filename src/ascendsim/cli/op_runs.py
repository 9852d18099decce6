"""Runs `op test` or `op sweep` over many operators: starts the work, shows its progress, and ends with the results."""

from __future__ import annotations

import queue
import signal
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import click

from ascendsim.cli.coverage import check_writable, write_coverage
from ascendsim.cli.op_options import operators_in, settings_of, user_errors
from ascendsim.cli.status_line import show_status
from ascendsim.optest import reruns, summary
from ascendsim.optest.cluster import cluster
from ascendsim.optest.folders import Operator
from ascendsim.optest.history import History
from ascendsim.optest.inputs import product_key
from ascendsim.optest.pool import local_pool
from ascendsim.optest.progress import Progress
from ascendsim.optest.results import OperatorResult, exit_status
from ascendsim.optest.settings import Settings
from ascendsim.optest.tasks import Finished, Message, Notice, Refused, Task, Tested
from ascendsim.report.coverage import merge
from ascendsim.report.outputs import Outputs
from ascendsim.report.terminal import wants_colour
from ascendsim.support.interrupts import allow_ctrl_c
from ascendsim.support.options import OptionError, Options
from ascendsim.support.signals import signal_name

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Results(NamedTuple):
    operators: list[OperatorResult]
    status: int


def run_operators(
    *,
    paths: Sequence[Path],
    reports: Sequence[Path],
    junit: Path | None,
    baseline: Path | None,
    scheduler: str | None,
    changed: bool,
    last_failed: bool,
    coverage: Path | None,
    **given: Any,
) -> Results:
    """Takes `test_options`, and any other field of Settings. After Ctrl-C it returns too, with the results so far."""
    stop, messages = _Stop(), queue.SimpleQueue[Message]()
    with user_errors(), stop.listening():
        settings = settings_of(coverage=bool(coverage or given.get("sweep")), **given)
        progress, variables = Progress(Outputs(reports, junit, baseline)), _machine_variables()
        if coverage:
            check_writable(coverage)
        progress.save()  # an earlier run's report must never pass for this one's
        allow_ctrl_c()
        try:
            with suppress(KeyboardInterrupt), stop.at_once():
                history = History(settings, variables)
                plans = _plans(operators_in(paths), history, settings, changed=changed, last_failed=last_failed)
                progress.start(plans, history)
            if not stop.number and (waiting := [plan for plan in plans if not plan.kept.is_finished]):
                share = (given["jobs"] or 1) if scheduler else max(1, settings.jobs // len(waiting))
                task = Task("", settings, variables, Path.cwd(), product_key() if scheduler else "")
                tasks = [
                    task._replace(
                        folder=kept.result.folder, settings=replace(settings, jobs=share, selection=selection)
                    )
                    for kept, selection in waiting
                ]
                post = messages.put
                workers = cluster(tasks, scheduler, post) if scheduler else local_pool(tasks, settings.jobs, post)
                _follow(workers, messages, progress, stop)
        finally:
            progress.save(is_last=True)
        if coverage:
            write_coverage(coverage, merge(result.coverage for result in progress.results()))
        return _conclude(progress, settings, stop)


class _Stop:
    """A signal to stop is only noted, so that it never cuts a write short."""

    def __init__(self) -> None:
        self.number, self._interrupts = 0, False

    @contextmanager
    def listening(self) -> Iterator[None]:
        heard = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        handlers = {number: signal.signal(number, self._hear) for number in heard}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, signal.SIG_IGN if self.number else handler)  # the command is ending already

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For long work that writes nothing: a signal raises KeyboardInterrupt."""
        self._interrupts = True
        try:
            if self.number:
                raise KeyboardInterrupt
            yield
        finally:
            self._interrupts = False

    def _hear(self, number: int, _: object) -> None:
        self.number = self.number or number
        if self._interrupts:
            self._interrupts = False
            raise KeyboardInterrupt


def _machine_variables() -> dict[str, str]:
    return replace(Options.from_environment(), soc=None, report=None, trace=None, ranks=None).to_environment()


def _plans(
    operators: Sequence[Operator], history: History, settings: Settings, *, changed: bool, last_failed: bool
) -> list[reruns.Plan]:
    if changed:
        return [
            reruns.plan_changed(each, history.record(str(each.folder)), settings, failures_too=last_failed)
            for each in operators
        ]
    if not last_failed:
        return list(map(reruns.plan_all, operators))
    failures = {each: history.failures(str(each.folder)) for each in operators}
    if all(failed is None for failed in failures.values()):
        raise OptionError(
            "--last-failed needs an earlier run of these operators, with the same --soc; the cache has none"
        )
    return [reruns.plan_failed(each, set(failed)) for each, failed in failures.items() if failed]


def _follow(
    workers: AbstractContextManager[None], messages: queue.SimpleQueue[Message], progress: Progress, stop: _Stop
) -> None:
    try:
        with workers:
            show_status(f"[{'/'.join(map(str, progress.counts))}] building")
            while not progress.is_complete and not stop.number:
                with suppress(queue.Empty):
                    _hear(messages.get(timeout=0.1), progress)
                if messages.empty():
                    progress.save()
    finally:
        show_status("")
        while not messages.empty():
            if isinstance(message := messages.get(), Tested | Finished):
                progress.add(message)


def _hear(message: Message, progress: Progress) -> None:
    if isinstance(message, Refused):
        raise OptionError(message.reason)
    if isinstance(message, Notice):
        return _say(f"ascendsim: {message.text}")
    progress.add(message)
    done, count = progress.counts
    if isinstance(message, Tested):
        show_status(f"[{done}/{count}] {Path(message.folder).name} {message.test.name}: {message.test.outcome}")
    elif count > 1:
        result = progress.result(message.result.folder)
        _say(f"[{done}/{count}] {summary.shown_path(result.folder)}: {result.outcome}")
    return None


def _conclude(progress: Progress, settings: Settings, stop: _Stop) -> Results:
    results, (done, count) = progress.results(), progress.counts
    if results:
        with suppress(OSError):  # as in `| head`, or after the terminal has closed; the status must still be true
            click.echo(summary.render(results, settings, colour=wants_colour(1)))
    if not progress.is_complete:
        how_far = f", after {done} of {count} operators; --changed runs the rest" if results else ""
        _say(f"ascendsim: stopped by {signal_name(stop.number)}{how_far}")
        return Results(results, 128 + stop.number)
    if not count:
        click.echo("ascendsim: no test failed last time")
    return Results(results, exit_status(results) if count else 0)


def _say(text: str) -> None:
    show_status("")
    with suppress(OSError):
        click.echo(text, err=True)
