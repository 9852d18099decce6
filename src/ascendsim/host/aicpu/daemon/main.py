"""The start-up of a scheduler, step by step, and its wait for the end."""

from __future__ import annotations

import ctypes
import faulthandler
import json
import os
import resource
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from ascendsim.host.aicpu.daemon.diagnostics import Diagnostics
from ascendsim.host.aicpu.daemon.journal import Journal
from ascendsim.host.aicpu.daemon.link import FrameKind, Link, LinkClosed
from ascendsim.host.aicpu.daemon.monitor import TICK_SECONDS
from ascendsim.host.aicpu.daemon.scheduler import Scheduler
from ascendsim.host.aicpu.daemon.settings import Settings
from ascendsim.host.aicpu.daemon.workers import Worker, cpus_for
from ascendsim.support.mapping import map_at

_PR_SET_NAME = 15
_WORKER_STACK_BYTES = 8 << 20
_HOOK_SECONDS = 10
_SECONDS_FOR_THE_MACHINE_TO_DIE = 0.5


class StartError(Exception):
    pass


def main() -> NoReturn:
    settings = Settings.from_argument(sys.argv[1])
    journal = Journal(settings)
    signal.signal(signal.SIGTERM, lambda *_: _terminate(settings))
    try:
        last_words = _wait_for_the_end(_start(settings, journal))
    except (StartError, OSError, RuntimeError, LinkClosed) as error:
        journal.last_words(f"could not start: {error}")
        os._exit(1)
    journal.last_words(last_words)
    # Not sys.exit: a worker may be inside a kernel.
    os._exit(0)


def _start(settings: Settings, journal: Journal) -> Scheduler:
    def step(text: str) -> None:
        journal.record("start", text)

    ctypes.CDLL(None).prctl(_PR_SET_NAME, b"aicpusd-custom" if settings.custom else b"aicpusd", 0, 0, 0)
    step(f"{settings.name}, pid {os.getpid()}: read its arguments, set the log level")
    step(_join_cgroup(settings.cgroup_hook))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would span all of device memory
    faulthandler.enable(journal.fd, all_threads=False)
    step("made the last-words logger")
    diagnostics = Diagnostics(settings)
    step("started profiling, switched off")
    daemon = Link(settings.daemon_fd)
    for fd in (settings.daemon_fd, settings.memory_fd, *settings.worker_fds):
        os.set_inheritable(fd, False)
    step("started the event manager")
    scheduler = Scheduler(settings, journal, diagnostics)
    cpus = cpus_for(settings.device, settings.cores, sorted(os.sched_getaffinity(0)))
    threading.stack_size(_WORKER_STACK_BYTES)
    for index in range(len(settings.worker_fds)):
        Worker(scheduler, index, cpus[index] if cpus else None).start()
    step(f"started {len(settings.worker_fds)} workers, " + (f"pinned to CPUs {cpus}" if cpus else "not pinned"))
    if not map_at(settings.memory_base, settings.memory_size, settings.memory_fd):
        raise StartError(f"can't attach device memory: {os.strerror(ctypes.get_errno())}")
    step(f"attached device memory at {settings.memory_base:#x}")
    daemon.send(FrameKind.QOS, json.dumps({"workers": len(settings.worker_fds), "cpus": cpus}).encode())
    step("reported QoS")
    step("ready")
    daemon.send(FrameKind.READY)
    return scheduler


def _join_cgroup(hook: str) -> str:
    if not hook or not os.access(hook, os.F_OK):
        return "no cgroup hook, so no cgroup to join"
    import subprocess

    try:
        status = subprocess.run([hook, str(os.getpid())], timeout=_HOOK_SECONDS).returncode
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StartError(f"the cgroup hook failed: {error}") from None
    if status:
        raise StartError(f"the cgroup hook {hook} failed with status {status}")
    return f"joined its cgroup through {hook}"


def _wait_for_the_end(scheduler: Scheduler) -> str:
    """The main thread is the monitor meanwhile. Returns the last words."""
    settings = scheduler.settings
    daemon, arrivals = Link(settings.daemon_fd), select.poll()
    arrivals.register(daemon.fd, select.POLLIN)
    with suppress(LinkClosed):
        # A forked child of the machine may keep the socket open, so the parent is watched too.
        while os.getppid() == settings.machine_pid:
            if not arrivals.poll(TICK_SECONDS * 1000):
                scheduler.monitor.tick()
            elif daemon.receive().kind == FrameKind.SHUT_DOWN:
                return "told to shut down"
            else:
                daemon.send(FrameKind.READY)  # its heartbeat
    _remove_folder(settings)
    return "the machine is gone"


def _terminate(settings: Settings) -> None:
    """A signal to a whole job ends the machine too, which then can't tidy up."""
    time.sleep(_SECONDS_FOR_THE_MACHINE_TO_DIE)
    if os.getppid() != settings.machine_pid:
        _remove_folder(settings)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def _remove_folder(settings: Settings) -> None:
    import shutil

    shutil.rmtree(settings.folder, ignore_errors=True)
