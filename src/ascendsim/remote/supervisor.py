"""One `ascendsim run`: its machine, its programs, and their end, whichever of them goes first."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendsim.remote import job_folders, jobs, processes
from ascendsim.remote.job_folders import JobError
from ascendsim.remote.wire import Disconnected, Message, MessageKind, MessageSocket
from ascendsim.report import document, terminal
from ascendsim.report.outputs import Outputs
from ascendsim.support.options import Options
from ascendsim.support.ranks import ranks_per_server
from ascendsim.support.signals import signal_name

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_MACHINE_LOST = 1
_SECONDS_AFTER_A_RANK_FAILS = 8.0  # for the machine to tell the others, and for them to end by themselves
_SECONDS_TO_END = 3.0  # for each step from asking a process to end to killing it
_SECONDS_TO_TIDY = 1.0  # for the AI CPU schedulers, which remove their folder when the machine has gone
_GDB_SETTINGS = (
    "set breakpoint pending on",
    "set confirm off",
    "set auto-load python-scripts off",
    "set print thread-events off",
    "set print inferior-events off",
    "set debuginfod enabled off",
    r"echo Set a breakpoint in a kernel, as in `break add.asc:31`, then type `run`.\n",
)


class Job:
    """Use it in `with`. On the way out, every process of the job has ended and the report is written."""

    def __init__(self, options: Options, outputs: Outputs | None = None, name: str = "program") -> None:
        """`outputs` stands in for the report of `options`. `name` is what the reports call the program."""
        self._options, self._program = options, document.Program(name, None)
        self._outputs = outputs or Outputs([options.report] if options.report else [])
        self._folder = job_folders.private_folder() / f"run-{os.getpid()}-{os.urandom(4).hex()}"
        self._machine: subprocess.Popen[bytes] | None = None
        self._programs: list[subprocess.Popen[bytes]] = []
        self._stopped_by: int | None = None
        self.errors_found = False

    def __enter__(self) -> Job:
        for path in filter(Path.is_file, self._outputs.files):
            path.resolve().unlink()  # an earlier run's must never pass for this one's
        try:
            with job_folders.exclusively(self._folder):
                job_folders.sweep(self._folder.parent)
                self._held = job_folders.hold(self._folder)
        except OSError as error:
            raise JobError(
                f"can't make {self._folder}: {error.strerror}; set XDG_RUNTIME_DIR to another folder"
            ) from None
        self._guardian, self._leash = self._start_guardian()
        self._environment_before = dict(os.environ)
        os.environ.update(self._options.to_environment() | {jobs.JOB_VARIABLE: str(self._folder), "ASCENDSIM_N": ""})
        return self

    def __exit__(self, *_: object) -> None:
        with self._hearing_signals():
            try:
                self._finish()
            finally:
                with suppress(OSError):
                    os.write(self._leash, b"done")
                os.waitpid(self._guardian, 0)
                os.environ.clear()
                os.environ.update(self._environment_before)

    def prepare_machine(self, environment: Mapping[str, str]) -> None:
        """Start it now, rather than at the first call, so that it is ready by the time the program is."""
        if not self._options.gdb:  # whose prompt should not come before the compiler's messages
            self._start_machine(environment)

    def _start_machine(self, environment: Mapping[str, str]) -> None:
        variables = {**os.environ, **environment, jobs.MACHINE_VARIABLE: str(self._folder)}
        with job_folders.listen(self._folder) as listener:
            command = jobs.machine_command(self._folder, listener, os.getpid())
            if self._options.gdb:
                command = ["gdb", "-q", *(f"-iex={setting}" for setting in _GDB_SETTINGS), "--args", *command]
            # Out of reach of Ctrl-C, so that it can still say where the kernels stood. gdb needs the terminal.
            self._machine = subprocess.Popen(
                command,
                env=variables,
                stdin=None if self._options.gdb else subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                start_new_session=not self._options.gdb,
            )

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """Run the command, once or as each rank, and return the first exit status that isn't 0."""
        status = self._run(command, environment)
        self._program = self._program._replace(status=status)
        return status

    def _run(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        with self._hearing_signals() as wait:
            if self._options.gdb:
                self._start_machine(environment)
            for rank in range(self._options.ranks or 1):
                self._programs.append(self._start_program(command, environment, rank))
            status, deadline, running = 0, None, list(self._programs)
            while self._stopped_by is None:
                for program in [program for program in running if program.poll() is not None]:
                    running.remove(program)
                    self._say_if_killed(program)
                    if program.returncode and not status:
                        status = _shell_status(program.returncode)
                        deadline = time.monotonic() + _SECONDS_AFTER_A_RANK_FAILS
                if self._has_lost_machine():
                    return status or _MACHINE_LOST
                if not running:
                    return status
                if deadline is not None and time.monotonic() > deadline:
                    _say(f"a rank ended with status {status}, so the other {len(running)} are being stopped")
                    self._stopped_by = signal.SIGTERM
                    return status
                wait(None if deadline is None else 0.1)
            _say(f"stopped by {signal_name(self._stopped_by)}")
            return 128 + self._stopped_by

    def _start_program(
        self, command: Sequence[str], environment: Mapping[str, str], rank: int
    ) -> subprocess.Popen[bytes]:
        variables = {**os.environ, **environment}
        if self._options.ranks is not None:
            size, most = self._options.ranks, ranks_per_server(self._options.ranks, self._options.servers)
            numbers = {"RANK": rank, "LOCAL_RANK": rank % most, "WORLD_SIZE": size}
            numbers["LOCAL_WORLD_SIZE"] = min(most, size - rank // most * most)
            variables |= {name: str(number) for name, number in numbers.items()}
        has_terminal = rank == 0 and not self._options.gdb
        try:
            return subprocess.Popen(
                command,
                env=variables,
                stdin=None if has_terminal else subprocess.DEVNULL,
                start_new_session=self._options.gdb,
                close_fds=False,  # the program gets what the shell gave us; our own files are not inheritable
            )
        except OSError as error:
            raise JobError(f"can't run {command[0]}: {error.strerror}") from None

    def _has_lost_machine(self) -> bool:
        if self._machine is None or self._machine.poll() is None:
            return False
        status = self._machine.returncode
        how = f"was killed by {signal_name(-status)}" if status < 0 else f"ended with status {status}"
        _say("gdb has ended" if self._options.gdb else f"the machine {how}")
        self._stopped_by = signal.SIGTERM
        return True

    def _say_if_killed(self, program: subprocess.Popen[bytes]) -> None:
        if program.returncode < 0 and -program.returncode not in (signal.SIGINT, signal.SIGPIPE):
            who = "the program" if self._options.ranks is None else f"rank {self._programs.index(program)}"
            _say(f"{who} was killed by {signal_name(-program.returncode)}")

    @contextmanager
    def _hearing_signals(self) -> Iterator[Callable[[float | None], None]]:
        """Yields a function that sleeps until a child ends, a signal comes or its seconds have passed."""

        def hear(number: int, _: object) -> None:
            if number != signal.SIGCHLD and not (number == signal.SIGINT and self._options.gdb):
                self._stopped_by = self._stopped_by or number
                with suppress(OSError):
                    (self._folder / job_folders.INTERRUPTED_NAME).touch()

        def wait(seconds: float | None) -> None:
            if select.select([reader], [], [], seconds)[0]:
                os.read(reader, 4096)

        reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        heard = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        handlers = {number: signal.signal(number, hear) for number in (*heard, signal.SIGCHLD)}
        previous = signal.set_wakeup_fd(writer)
        try:
            yield wait
        finally:
            signal.set_wakeup_fd(previous)
            for number, handler in handlers.items():
                signal.signal(number, handler)
            os.close(reader)
            os.close(writer)

    def _start_guardian(self) -> tuple[int, int]:
        """A copy of this process that finishes the job if this one is killed outright."""
        watched, leash = os.pipe()
        if guardian := os.fork():
            os.close(watched)
            return guardian, leash
        try:
            os.setsid()
            os.close(leash)
            if not os.read(watched, 1):
                self._stopped_by = signal.SIGKILL
                _say("the run was killed, so its programs are being stopped")
                self._finish()
        finally:
            os._exit(0)

    def _finish(self) -> None:
        self._end_programs()
        self._stop_machine()
        entries = document.merge(entry for path in sorted(self._folder.glob("*.json")) for entry in document.read(path))
        is_whole = not (self._folder / job_folders.UNSAVED_NAME).exists()
        with job_folders.exclusively(self._folder):
            job_folders.remove(self._folder)
        os.close(self._held)
        if self._outputs.baseline:
            entries = self._outputs.baseline.marked(entries)
        self.errors_found = bool(document.new_errors(entries))
        with suppress(OSError):
            print(terminal.summary(entries), end="", file=sys.stderr, flush=True)
        try:
            self._outputs.write({"version": document.VERSION, "findings": entries}, self._program)
        except OSError as error:
            raise JobError(f"can't write the report {error.filename}: {error.strerror}") from None
        if not is_whole and not self.errors_found:
            raise JobError(f"findings may be missing: free some space in {self._folder.parent}, or set XDG_RUNTIME_DIR")

    def _end_programs(self) -> None:
        def remaining() -> list[int]:
            children = [program.pid for program in self._programs if program.poll() is None]
            return list({*children, *jobs.programs_of(self._folder)})

        # Ctrl-C reaches the programs by itself, and a script's last ranks may be about to end.
        if self._stopped_by in (None, signal.SIGINT):
            _wait_for_none(remaining, _SECONDS_TO_END)
        for number in (signal.SIGTERM, signal.SIGKILL):
            if left := remaining():
                _send(left, number)
                _wait_for_none(remaining, _SECONDS_TO_END)

    def _stop_machine(self) -> None:
        def remaining() -> list[int]:
            return processes.started_with(jobs.MACHINE_VARIABLE, str(self._folder))

        has_served = any(self._folder.glob("*.json")) and (self._machine is None or self._machine.poll() is None)
        if has_served and (connection := job_folders.connect(self._folder)):
            with connection, suppress(Disconnected):
                MessageSocket(connection).send(Message(MessageKind.STOP, [self._stopped_by is not None]))
                if self._options.gdb and self._machine is not None and self._stopped_by is None:
                    self._machine.wait()
                seconds = jobs.seconds_to_close(interrupted=self._stopped_by is not None) + _SECONDS_TO_END
                select.select([connection], [], [], seconds)  # it answers by ending
        if self._machine is not None:
            self._machine.kill()
            self._machine.wait()
            _wait_for_none(remaining, _SECONDS_TO_TIDY)
        if left := remaining():
            _send(left, signal.SIGKILL)
            _wait_for_none(remaining, _SECONDS_TO_END)


def _wait_for_none(remaining: Callable[[], list[int]], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while remaining():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def _send(pids: Sequence[int], number: int) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _shell_status(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


def _say(text: str) -> None:
    with suppress(OSError):
        print(f"ascendsim: {text}", file=sys.stderr, flush=True)
