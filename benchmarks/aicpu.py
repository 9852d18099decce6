"""What an AI CPU launch costs, against a bare round trip between two Python processes, and what a scheduler holds."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from harness import PROGRAMS, Figure, best_of, resident_megabytes, run_program

import ascendsim
from ascendsim import aicpu

LAUNCHES, ROUNDS = 200, 15
ECHO = "import os\nwhile data := os.read(0, 64): os.write(0, data)"


@aicpu.kernel
def empty() -> None:
    pass


@aicpu.kernel
def tell_pid(out: aicpu.GlobalArray) -> None:
    out[0] = os.getpid()
    aicpu.data_store_barrier()


def measure() -> Iterator[Figure]:
    ours, theirs = socket.socketpair()
    with subprocess.Popen([sys.executable, "-c", ECHO], stdin=theirs), theirs, ours, ascendsim.Machine() as machine:
        launch = empty[1, machine.stream()]

        def round_trips() -> None:
            for _ in range(LAUNCHES):
                ours.send(bytes(64))
                ours.recv(64)

        def launches() -> None:
            for _ in range(LAUNCHES):
                launch()

        # In turns, so that both meet the same load.
        rounds = [(best_of(launches, 1), best_of(round_trips, 1)) for _ in range(ROUNDS)]
        seconds, baseline = (float(np.median(each)) / LAUNCHES for each in zip(*rounds, strict=True))
        pid = machine.empty(1, np.int64)
        tell_pid[1](pid)
        megabytes = resident_megabytes(int(pid.numpy()[0]), peak=True)
    compiled = run_program(PROGRAMS / "aicpu_launch.asc", PROGRAMS / "aicpu_launch.aicpu")
    for host, each in (("Python", seconds), ("C++", compiled["seconds"][0])):
        detail = f"{each * 1e6:.0f} us against {baseline * 1e6:.0f} us"
        yield Figure(f"Empty AI CPU launch and wait, {host}", each / baseline, 10, "x a round trip", detail)
    yield Figure("AI CPU scheduler with a compiled kernel", compiled["megabytes"][0], 60, "MB")
    yield Figure("AI CPU scheduler with a Python kernel and NumPy", megabytes, 60, "MB")
