"""A machine inside the Python program that uses it."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from ascendsim.machine.sites import Site
from ascendsim.remote.assembly import Assembly, choose_chip
from ascendsim.remote.job_folders import JobError
from ascendsim.report.document import Entry
from ascendsim.report.reporter import Show, show_on_standard_error
from ascendsim.runtime.host_calls import HostCall, PythonCall, Reply
from ascendsim.runtime.host_memory import LocalMemory
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.log_lines import print_here
from ascendsim.support.options import Options


class _Seat:
    """Lives as long as its thread does."""

    def __init__(self, thread: HostThread) -> None:
        self.thread = thread


class EmbeddedSession:
    """Shows its findings as they come, and writes them to `options.report`."""

    def __init__(self, options: Options, suits: str = "", show: Show = show_on_standard_error) -> None:
        options.check_destinations()
        self._machine = Assembly(options, choose_chip(options, suits), options.report, show)
        self.system, self.runtime, self.reporter = self._machine.system, self._machine.runtime, self._machine.reporter
        self.findings = self.system.findings
        self._pid, self._closed = os.getpid(), False
        self._memory = LocalMemory()
        self._seats = threading.local()
        self._process = self.runtime.attach(self._pid, print_here, self._memory)

    def call(self, call: HostCall | PythonCall, arguments: Sequence[Any], site: Site) -> Reply:
        if self._closed:
            raise JobError("this machine is closed")
        if os.getpid() != self._pid:
            raise JobError("this machine belongs to the process that this one was forked from")
        # No variable for the seat: a traceback would keep it until a collection, which may come under the lock.
        thread = (getattr(self._seats, "seat", None) or self._take_seat()).thread
        return self.runtime.call(thread, call, arguments, site)

    def close(self) -> list[Entry]:
        """Stop the machine and return its findings, leaks among them."""
        if self._closed or os.getpid() != self._pid:
            return self.reporter.entries()
        self._closed = True
        self.runtime.detach(self._process)
        return self._machine.close()

    def _take_seat(self) -> _Seat:
        thread = self._process.thread(threading.get_native_id(), self._memory, threading.get_ident())
        seat = self._seats.seat = _Seat(thread)
        weakref.finalize(seat, _end_thread, weakref.ref(self), thread).atexit = False
        return seat


def _end_thread(reference: weakref.ref[EmbeddedSession], thread: HostThread) -> None:
    session = reference()
    if session is not None and not session._closed and os.getpid() == session._pid:
        session.runtime.end_thread(thread)
