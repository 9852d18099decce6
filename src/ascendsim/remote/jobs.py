"""Which job a process belongs to, and how that job's machine is found or started.

The C++ client runs this module to find or start its machine, so it imports little.
"""

from __future__ import annotations

import os
import signal
import socket
import sys
import time
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ascendsim.remote import processes
from ascendsim.remote.job_folders import (
    SOCKET_NAME,
    JobError,
    connect,
    exclusively,
    hold,
    listen,
    private_folder,
    sweep,
)
from ascendsim.support.options import OptionError, Options

JOB_VARIABLE = "ASCENDSIM_JOB"  # the folder of the `ascendsim run` that this process is under
MACHINE_VARIABLE = "ASCENDSIM_MACHINE_OF"  # marks a job's machine, and its children

# Set by Open MPI, PMIx launchers, MPICH and torchrun in each rank, and absent from the launcher itself.
_LAUNCHER_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "TORCHELASTIC_RUN_ID")
_MEMBERS_SECONDS = 0.1  # listing them reads all of /proc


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


def programs_of(folder: Path) -> list[int]:
    """Every process under one `ascendsim run`, but for the machine and those that it started."""
    members = processes.started_with(JOB_VARIABLE, str(folder))
    return [pid for pid in members if processes.environment(pid).get(MACHINE_VARIABLE) != str(folder)]


def machine_command(folder: Path, listener: socket.socket, starter: int) -> list[str]:
    return [sys.executable, "-P", "-m", "ascendsim.remote.server", str(folder), str(listener.fileno()), str(starter)]


def find_machine(host: int) -> Path:
    """The folder of the job that process `host` belongs to, with a machine listening in it."""
    options = Options.from_environment()
    options.check_destinations()
    under_run = run_folder()
    if under_run and not under_run.is_dir():
        raise JobError("the `ascendsim run` that started this program has ended")
    folder = under_run or private_folder() / job_name(host, options)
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


def job_name(host: int, options: Options) -> str:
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
