"""One scheduler process, as the device's daemon sees it: started, listened to, and ended."""

from __future__ import annotations

import fcntl
import json
import os
import select
import socket
import subprocess
import sys
import time
from codecs import getincrementaldecoder
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ascendsim.host.aicpu.daemon.link import Frame, FrameKind, Link, LinkClosed
from ascendsim.host.aicpu.daemon.settings import Settings, worker_count
from ascendsim.host.aicpu.sites import Sites
from ascendsim.machine.scheduler import Condition, Scheduler
from ascendsim.support.signals import signal_name

# Without `site` it starts faster and smaller. It must be this very copy of ascendsim.
_PROGRAM = (
    f"import sys; sys.path.append({str(Path(__file__).parents[3])!r}); import ascendsim; sys.path.pop(); "
    "from ascendsim.host.aicpu.daemon.main import main; main()"
)
_LOOK_UP_MILLISECONDS = 20
_START_SECONDS, _HEARTBEAT_SECONDS, _EXIT_SECONDS = 60, 10, 2

Output = Callable[..., None]  # (text, error=False)


class SchedulerLost(Exception):
    """The process has ended or does not answer. The message says how, and completes "the scheduler ..."."""

    def __init__(self, message: str, *, hung: bool = False) -> None:
        super().__init__(message)
        self.hung = hung


class SchedulerProcess:
    def __init__(self, settings: Settings, scheduler: Scheduler) -> None:
        """Starts it. `settings` need no descriptors but that of device memory."""
        self._scheduler = scheduler
        sockets = [[end.detach() for end in socket.socketpair()] for _ in range(worker_count(settings.cores) + 1)]
        pipes = [os.pipe(), os.pipe()]
        theirs = [pair[1] for pair in sockets]
        self.settings = settings._replace(daemon_fd=theirs[0], worker_fds=theirs[1:])
        self._fds = [pair[0] for pair in (*sockets, *pipes)]
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-u", "-c", _PROGRAM, self.settings.to_argument()],
                stdin=subprocess.DEVNULL,
                stdout=pipes[0][1],
                stderr=pipes[1][1],
                pass_fds=[*theirs, settings.memory_fd],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                start_new_session=True,  # Ctrl-C is for the program
            )
        except OSError as error:
            self._close_descriptors()
            raise SchedulerLost(f"could not be started: {error}") from None
        finally:
            for fd in (*theirs, pipes[0][1], pipes[1][1]):
                os.close(fd)
        self.pid = self._process.pid
        self.daemon, *self.links = (Link(pair[0]) for pair in sockets)
        self.busy = [False] * len(self.links)
        self.changed = Condition()  # a worker came free, or the process ended
        self.sites = Sites()
        self.qos: dict[str, object] | None = None  # known once it is ready
        self.version = 0  # of control messages
        self.execute_timeout = 0  # as last configured
        self.ended = ""  # how
        self._pipes = {pair[0]: (getincrementaldecoder("utf-8")("replace"), pair is pipes[1]) for pair in pipes}
        self._polls = {link: select.poll() for link in (self.daemon, *self.links)}
        for fd in self._pipes:
            fcntl.fcntl(fd, fcntl.F_SETFL, os.O_NONBLOCK)
        for link, poll in self._polls.items():
            for fd in (link.fd, *self._pipes):
                poll.register(fd, select.POLLIN)

    @property
    def is_alive(self) -> bool:
        return not self.ended and self._process.poll() is None

    def wait_until_ready(self, output: Output) -> None:
        qos = json.loads(self.receive(self.daemon, output, _START_SECONDS).payload)
        self.receive(self.daemon, output, _START_SECONDS)
        self.qos = qos

    def send(self, link: Link, output: Output, kind: int, payload: bytes = b"", detail: int = 0, pid: int = 0) -> None:
        if self.ended:
            raise SchedulerLost(self.ended)
        try:
            link.send(kind, payload, detail, pid)
        except LinkClosed:
            raise self._lost(output) from None

    def receive(self, link: Link, output: Output, patience: float = _HEARTBEAT_SECONDS) -> Frame:
        """The machine stands still meanwhile, so that runs repeat. Only hosts get a turn."""
        silent_since = None
        try:
            while not link.has_more:
                if self.ended:
                    raise SchedulerLost(self.ended)
                ready = self._polls[link].poll(_LOOK_UP_MILLISECONDS)
                if len(ready) == 1 and ready[0][0] == link.fd:
                    break
                self._forward_output(output)
                if any(fd == link.fd for fd, _ in ready):
                    break
                silent_since = silent_since or time.monotonic()
                if time.monotonic() > silent_since + patience:
                    if link is self.daemon:
                        raise self.kill("stopped answering", output, hung=True)
                    self.daemon.send(FrameKind.YIELD)  # a heartbeat: its monitor decides about a long kernel
                    self.receive(self.daemon, output)
                    silent_since = None
                self._scheduler.mind_the_time()
            return link.receive()
        except LinkClosed:
            raise self._lost(output) from None

    def kill(self, how: str, output: Output | None = None, *, hung: bool = False) -> SchedulerLost:
        if not self.ended:
            self.ended = how
            self._process.kill()
            self._process.wait()
            if output is not None:
                self._forward_output(output)
            self._close_descriptors()
            self.changed.notify()
        return SchedulerLost(self.ended, hung=hung)

    def ask_to_end(self) -> None:
        if not self.ended:
            with suppress(LinkClosed):
                self.daemon.send(FrameKind.SHUT_DOWN)

    def await_end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

    def last_words(self) -> str:
        """Of this process: the log also holds its predecessors'."""
        with suppress(OSError):
            log = Path(self.settings.log_path).read_text(errors="replace").rpartition(f", pid {self.pid}: ")[2]
            return log.partition("last words: ")[2].partition("\n")[0]
        return ""

    def _lost(self, output: Output) -> SchedulerLost:
        self.await_end()
        status = self._process.returncode
        how = "closed its link" if status is None else f"exited with status {status}"
        if status is not None and status < 0:
            how = f"was ended by {signal_name(-status)}"
        words = self.last_words()
        return self.kill(f"{how} ({words})" if words else how, output)

    def _forward_output(self, output: Output) -> None:
        for fd, (decoder, is_error) in self._pipes.items():
            with suppress(BlockingIOError):
                if text := decoder.decode(os.read(fd, 1 << 20)):
                    output(text, error=is_error)

    def _close_descriptors(self) -> None:
        while self._fds:
            os.close(self._fds.pop())
