"""Which job a process belongs to, and where that job's machine listens.

Each job has a folder inside one that only the user can enter. Whoever keeps a job alive holds a shared lock on its
folder, so a folder that nobody holds was left by a crash and is swept away.

The C++ client runs this module to find or start its machine, so it imports little.
"""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import stat
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendsim.remote import processes
from ascendsim.support.options import OptionError, Options

JOB_VARIABLE = "ASCENDSIM_JOB"  # the folder of the `ascendsim run` that this process is under
MACHINE_VARIABLE = "ASCENDSIM_MACHINE_OF"  # marks a job's machine, and its children
SOCKET_NAME = "socket"
# Empty files in a run's folder: it has got a signal to stop; a machine could not save its findings there.
INTERRUPTED_NAME, UNSAVED_NAME = "interrupted", "unsaved"

# Set by Open MPI, PMIx launchers, MPICH and torchrun in each rank, and absent from the launcher itself.
_LAUNCHER_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "TORCHELASTIC_RUN_ID")
_MEMBERS_SECONDS = 0.1  # listing them reads all of /proc
_LONGEST_RUNTIME_FOLDER = 40  # a socket's whole path has 107 bytes


class JobError(Exception):
    """The job's machine can't be reached or started. The message says why, in one line."""


class Members:
    """Call it for the processes of a job that are hosts or about to be, whether or not they have joined yet."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: list[int] = []
        self._listed_at = -_MEMBERS_SECONDS

    def __call__(self) -> list[int]:
        if time.monotonic() - self._listed_at > _MEMBERS_SECONDS:
            self._known = [pid for pid in self._candidates() if self._is_host(pid)]
            self._listed_at = time.monotonic()
        return self._known

    def _candidates(self) -> list[int]:
        if run_folder() is not None:
            return programs_of(self._folder)
        kind, owner, _ = self._folder.name.split("-", 2)  # the host that started the machine may be gone by now
        if kind == "launcher":
            # A rank that has lost its launcher takes init for it, whose other descendants are not its job.
            return [pid for pid in processes.descendants(int(owner)) if _is_of_this_launch(processes.environment(pid))]
        return [pid for pid in processes.others() if processes.group(pid) == int(owner)]

    @staticmethod
    def _is_host(pid: int) -> bool:
        variables = processes.environment(pid).keys()
        is_rank = not variables.isdisjoint(("RANK", *_LAUNCHER_VARIABLES))
        return MACHINE_VARIABLE not in variables and (is_rank or processes.has_loaded(pid, "libascendcl.so"))


def _is_of_this_launch(variables: Mapping[str, str]) -> bool:
    is_rank = any(name in variables for name in _LAUNCHER_VARIABLES)
    return is_rank and variables.get("PMIX_NAMESPACE") == os.environ.get("PMIX_NAMESPACE")


def is_launched() -> bool:
    """Whether this process is a rank that `mpirun` or the like started."""
    return any(name in os.environ for name in _LAUNCHER_VARIABLES)


def seconds_to_close(*, interrupted: bool) -> float:
    """How long a machine may take over its last findings."""
    return 4.0 if interrupted else 30.0


def run_folder() -> Path | None:
    """The job's folder, if this process is under `ascendsim run`."""
    name = os.environ.get(JOB_VARIABLE)
    return Path(name) if name else None


def private_folder() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    usable = 0 < len(os.fsencode(runtime)) <= _LONGEST_RUNTIME_FOLDER and os.access(runtime, os.W_OK)
    folder = Path(runtime if usable else "/tmp", f"ascendsim-{os.geteuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError as error:
        raise JobError(f"can't make {folder}: {error.strerror}; set XDG_RUNTIME_DIR to a folder of yours") from None
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise JobError(f"{folder} is not private to this user; remove it, or set XDG_RUNTIME_DIR to a folder of yours")
    return folder


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Keep this job's folder and socket from being made or removed by anyone else."""
    descriptor = os.open(folder.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def hold(folder: Path) -> int:
    """Make a job's folder, and keep it from being swept while the returned file is open. Call `exclusively`."""
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def remove(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            path.unlink(missing_ok=True)
        folder.rmdir()


def is_held(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return False


def sweep(parent: Path) -> None:
    """Remove the folders of jobs that died. Call `exclusively`."""
    for folder in parent.iterdir():
        if not is_held(folder):
            remove(folder)


def programs_of(folder: Path) -> list[int]:
    """Every process under one `ascendsim run`, but for the machine and those that it started."""
    machines = processes.started_with(MACHINE_VARIABLE, str(folder))
    return [pid for pid in processes.started_with(JOB_VARIABLE, str(folder)) if pid not in machines]


def connect(folder: Path) -> socket.socket | None:
    """A connection to the job's machine, if it has one."""
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(True)  # whatever default timeout the program chose
    try:
        connection.connect(str(folder / SOCKET_NAME))
    except OSError:
        connection.close()
        return None
    return connection


def listen(folder: Path) -> socket.socket:
    """Bind the job's socket before its machine exists, so that hosts can connect at once and wait there."""
    (folder / SOCKET_NAME).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(folder / SOCKET_NAME))
    listener.listen(socket.SOMAXCONN)
    return listener


def machine_command(folder: Path, listener: socket.socket, starter: int) -> list[str]:
    return [sys.executable, "-P", "-m", "ascendsim.remote.server", str(folder), str(listener.fileno()), str(starter)]


def find_machine(host: int) -> Path:
    """The folder of the job that process `host` belongs to, with a machine listening in it."""
    options = Options.from_environment()
    options.check_destinations()
    under_run = run_folder()
    if under_run and not under_run.is_dir():
        raise JobError("the `ascendsim run` that started this program has ended")
    folder = under_run or private_folder() / _job_name(host, options)
    try:
        with exclusively(folder):
            if probe := connect(folder):
                probe.close()
            else:
                sweep(folder.parent)
                _start_machine(folder, host, bare=under_run is None)
    except OSError as error:
        raise JobError(f"can't start the machine in {folder}: {error}") from None
    return folder


def _job_name(host: int, options: Options) -> str:
    launcher = _launcher(host)
    owner = f"launcher-{launcher}" if launcher else f"group-{max(processes.group(host), 0)}"
    # Containers may share a folder, and programs that ask for different machines can't share one.
    apart = f"{Path('/proc/self/ns/pid').readlink()} {options} {sys.prefix}"
    return f"{owner}-{zlib.crc32(os.fsencode(apart)):08x}"


def _launcher(host: int) -> int | None:
    """The process that started this rank: the nearest ancestor that isn't the same rank."""
    marks = {name: os.environ[name] for name in _LAUNCHER_VARIABLES if name in os.environ}
    if not marks:
        return None
    ancestor = processes.parent(host)
    while marks.items() <= processes.environment(ancestor).items():
        ancestor = processes.parent(ancestor)
    return ancestor


def _start_machine(folder: Path, host: int, *, bare: bool) -> None:
    import subprocess

    held = hold(folder)
    with listen(folder) as listener:
        # A shell starts it and ends, so that the machine is no child of a program that waits for all of its own.
        command = ["/bin/sh", "-c", '"$@" &', "sh", *machine_command(folder, listener, host)]
        nothing = subprocess.DEVNULL
        files = (listener.fileno(), held) if bare else (listener.fileno(),)
        environment = os.environ | {MACHINE_VARIABLE: str(folder)}
        subprocess.run(command, stdin=nothing, stdout=nothing, env=environment, pass_fds=files, start_new_session=True)
    os.close(held)


def _main(arguments: Sequence[str]) -> int:
    """`find PID` prints the path of that process's machine; `sweep` tidies up after a machine that died."""
    for number in (signal.SIGINT, signal.SIGPIPE):  # either means that the host is ending
        signal.signal(number, signal.SIG_DFL)
    try:
        if arguments[0] == "find":
            sys.stdout.buffer.write(os.fsencode(find_machine(int(arguments[1])) / SOCKET_NAME))
        else:
            with exclusively(private_folder() / "any"):
                sweep(private_folder())
    except (JobError, OptionError) as error:
        print(f"ascendsim: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
