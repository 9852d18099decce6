"""Puts a machine together from its options: the chip, the checks, the runtime and the reporter."""

from __future__ import annotations

import os
import time
from pathlib import Path

from ascendsim.check.checker import Checker
from ascendsim.host.libraries import import_aicpu_calls
from ascendsim.machine.chips import ARCHS, Chip, chip_named, default_chip
from ascendsim.machine.findings import Findings, Kind
from ascendsim.machine.regions import POISON
from ascendsim.machine.system import System
from ascendsim.machine.timeline import Timeline
from ascendsim.remote import job_folders, jobs
from ascendsim.report import trace
from ascendsim.report.document import Entry
from ascendsim.report.progress import Progress
from ascendsim.report.reporter import Reporter, Show, show_on_standard_error
from ascendsim.runtime.runtime import Runtime
from ascendsim.support.options import Options

_OF_HASTE = (Kind.DEADLOCK, Kind.API_MISUSE, Kind.USE_AFTER_FREE, Kind.LEAK)


def choose_chip(options: Options, suits: str) -> Chip:
    """The chip that the options name, else one that `suits` the program: a chip's name, "dav-3510" or nothing."""
    by_arch = {arch.label: default_chip(arch) for arch in ARCHS} | {"": default_chip()}
    return by_arch[suits] if suits in by_arch and not options.soc else chip_named(options.soc or suits)


def job_report(options: Options) -> Path | None:
    """Where a job's machine keeps its findings. Under `ascendsim run`, which merges them, each has its own file."""
    folder = jobs.run_folder()
    return folder / f"{time.monotonic_ns():020}-{os.getpid()}.json" if folder else options.report


def _overlook_what_an_interrupt_causes(findings: Findings, sign: Path) -> None:
    """Ranks that Ctrl-C cuts short leave each other waiting, and tidy up while work is queued. That is no bug."""
    is_accepted = findings.is_suppressed
    findings.is_suppressed = lambda finding: is_accepted(finding) or (finding.kind in _OF_HASTE and sign.exists())


class Assembly:
    def __init__(self, options: Options, chip: Chip, report: Path | None, show: Show = show_on_standard_error) -> None:
        fresh_byte = 0 if options.fresh_memory == "zero" else POISON
        devices, checker = options.servers * options.devices, Checker if options.check else None
        self.system = System(chip, devices, options.seed, checker, fresh_byte, options.servers)
        folder = jobs.run_folder()
        self.reporter = Reporter(
            self.system.findings, report, show, folder / job_folders.UNSAVED_NAME if folder else None
        )
        if folder:
            _overlook_what_an_interrupt_causes(self.system.findings, folder / job_folders.INTERRUPTED_NAME)
        self._trace = options.trace
        # Under `run` the page is made later, from this machine's JSON.
        pages = (options.report, Options.from_environment().report if folder else None)
        if options.trace is not None or any(page is not None and page.suffix == ".html" for page in pages):
            self.system.timeline = self.reporter.timeline = Timeline()
        self.system.scheduler.after_run = Progress(self.system, show).after_slice
        self.runtime = Runtime(self.system, import_aicpu_calls)
        self.runtime.logs_tasks = options.log or Options.from_environment().log

    def close(self) -> list[Entry]:
        """Stop the machine and return all its findings."""
        self.runtime.close()
        entries = self.reporter.update(final=True)
        if self._trace is not None and self.system.timeline is not None:
            self.reporter.say(trace.summary(self.system.timeline))
            try:
                trace.write(self._trace, self.system.timeline)
            except OSError as error:
                self.reporter.say(f"ascendsim: can't write the trace {self._trace}: {error.strerror}\n")
        return entries
