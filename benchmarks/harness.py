"""What the benchmarks share. Each module here has `measure()`, which yields a Figure for each of its rows.

A figure is a ratio to a baseline that was timed in the same run, or a size: the machines that we have are noisy.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).with_name("programs")
ASCENDSIM = [sys.executable, "-m", "ascendsim"]


class Figure(NamedTuple):
    work: str
    value: float
    target: float | None
    unit: str = "x NumPy"
    detail: str = ""


def best_of(action: Callable[[], object], times: int = 5) -> float:
    """The shortest of several runs, in seconds."""
    durations = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        durations.append(time.perf_counter() - start)
    return min(durations)


def ratio(work: str, seconds: float, baseline: float, target: float | None, unit: str = "x NumPy") -> Figure:
    return Figure(work, seconds / baseline, target, unit, f"{seconds * 1e3:.1f} ms against {baseline * 1e3:.2f} ms")


def run_program(*arguments: object, env: dict[str, str] | None = None) -> dict[str, float]:
    """`ascendsim run ARGUMENTS`, which must succeed. Gives the least of each `NAME=number` that it prints."""
    command = [*ASCENDSIM, "run", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    figures: dict[str, float] = {}
    for name, number in re.findall(r"(\w+)=([\d.e+-]+)", done.stdout):
        figures[name] = min(float(number), figures.get(name, float("inf")))
    return figures


def resident_megabytes(pid: int | str = "self", *, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", status)[0]) / 1000
