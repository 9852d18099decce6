"""SIMT threads with every check on."""

import subprocess
import sys

import numpy as np
from harness import ASCEND_950, ASCENDSIM, PROGRAMS, Figure, best_of, launches, run_program

TOTAL = 1 << 20
PROGRAM = [*ASCEND_950, "--cflags=--enable-simt", str(PROGRAMS / "simt.asc"), "--"]
# From a small process of its own: a child starts with its parent's peak.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measure():
    table = np.arange(TOTAL, dtype=np.float32)
    indices = np.random.default_rng(0).integers(0, TOTAL, TOTAL, np.int32)

    def take():
        return best_of(lambda: np.take(table, indices), 20)

    yield launches(
        "A gather by 1 Mi SIMT threads, in blocks of 2048", run_program(*PROGRAM, "gather", 5)["seconds"], take(), 100
    )
    yield launches("The same by 8 blocks, in a loop", run_program(*PROGRAM, "striding", 5)["seconds"], take(), None)
    command = [sys.executable, "-c", PEAK, *ASCENDSIM, "run", *PROGRAM, "rotate", "1"]
    kilobytes = int(subprocess.run(command, capture_output=True, check=True).stdout)
    yield Figure(
        "2048 threads that meet at 128 barriers", kilobytes / 1000, 100, "MB", "peak of the machine's whole process"
    )
