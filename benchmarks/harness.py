"""What the benchmarks share. Each part has `measure()`, which yields a Figure for each of its rows.

A figure is a ratio to a baseline that was timed in the same run, or a size: the machines that we have are noisy.
"""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLES = Path(__file__).parents[1] / "examples"
ASCENDSIM = [sys.executable, "-m", "ascendsim"]
ASCEND_950 = ["--soc", "Ascend950PR_9599"]
CPU_TIME = "BENCHMARK_CPU_TIME"  # programs/timing.h reads it too


class Figure(NamedTuple):
    work: str
    value: float
    target: float | None  # the most that `value` may be
    unit: str = "x NumPy"
    detail: str = ""
    first: float | None = None  # the value of the process's first launch, if `value` is the best of several
    seconds: float | None = None  # what is compared with another install
    speed_up: float | None = None  # the least that it must gain on the last release


def now() -> float:
    """The time of day, or under `run.py --cpu` the CPU time of this process and of the children that have ended."""
    if not os.environ.get(CPU_TIME):
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def durations(action: Callable[[], object], times: int = 5) -> list[float]:
    """The seconds that each of several runs takes."""
    taken = []
    for _ in range(times):
        start = now()
        action()
        taken.append(now() - start)
    return taken


def best_of(action: Callable[[], object], times: int = 5) -> float:
    return min(durations(action, times))


def ratio(work: str, seconds: float, baseline: float, target: float | None, unit: str = "x NumPy") -> Figure:
    detail = f"{seconds * 1e3:.1f} ms against {baseline * 1e3:.2f} ms"
    return Figure(work, seconds / baseline, target, unit, detail, seconds=seconds)


def launches(
    work: str, rounds: Sequence[float], baseline: float, target: float | None, unit: str = "x NumPy"
) -> Figure:
    """The best of a kernel's launches, and the first."""
    return ratio(work, min(rounds), baseline, target, unit)._replace(first=rounds[0] / baseline)


def run_program(*arguments: object, env: dict[str, str] | None = None) -> dict[str, list[float]]:
    """`ascendsim run ARGUMENTS`, which must succeed. Gives the numbers that it prints as `NAME=number`, by name."""
    command = [*ASCENDSIM, "run", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    figures: dict[str, list[float]] = {}
    for name, number in re.findall(r"(\w+)=([\d.e+-]+)", done.stdout):
        figures.setdefault(name, []).append(float(number))
    return figures


def resident_megabytes(pid: int | str = "self", *, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", status)[0]) / 1000
