"""Prints the table of docs/performance.md, and then which targets were met. Each part runs in a process of its own."""

import argparse
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import CPU_TIME, Figure
from installs import NoSuchInstall, python_of

RELEASE = "bbd0b9b"
# Each section's title and parts. A part is a module beside this one.
SECTIONS = {
    "Kernels shaped like production ones": ["production", "peers", "ascend950"],
    "Launches and builds": ["launches", "builds", "operators"],
    "Small kernels": ["kernels", "polls", "matmul", "registers", "simt"],
    "The rest of the stack": ["hccl", "aicpu", "executors", "pytorch"],
    "Growth": ["growth"],
    "Memory": ["memory"],
}
PARTS = [part for parts in SECTIONS.values() for part in parts]
COMPARED = {"production", "ascend950", "launches", "builds", "kernels", "polls", "registers", "simt"}
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument(
        "--against",
        default=RELEASE,
        metavar="OTHER",
        help=f"a git revision, a virtual environment or a checkout with a .venv; by default, {RELEASE}",
    )
    parser.add_argument("--alone", action="store_true", help="compare with no other install")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, for a computer that is busy")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="run each part N times; take the median")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(PARTS)}")
    arguments.parts = arguments.parts or PARTS
    arguments.other = None
    if not (arguments.worker or arguments.alone) and COMPARED.intersection(arguments.parts):
        try:
            arguments.other = python_of(arguments.against)
        except NoSuchInstall as error:
            parser.error(f"{error}; --alone compares with nothing")
    return arguments


def measure(python: Path | str, part: str) -> list[Figure]:
    done = subprocess.run([python, __file__, "--worker", part], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"the part {part} failed under {python}")
    return [Figure(*fields) for fields in json.loads(done.stdout.splitlines()[-1])]


def medians(runs: list[list[Figure]]) -> list[Figure]:
    rows = zip(*runs, strict=True)
    return [sorted(row, key=lambda figure: figure.seconds or figure.value)[len(row) // 2] for row in rows]


def compare(part: str, other: Path | None, repeat: int) -> Iterator[tuple[Figure, float | None]]:
    """Each figure, and how many times faster it is than in the other install. The two take turns."""
    pythons = [sys.executable, other] if other and part in COMPARED else [sys.executable]
    runs = [[measure(python, part) for python in pythons] for _ in range(repeat)]
    ours, *theirs = (medians(list(each)) for each in zip(*runs, strict=True))
    before = {figure.work: figure.seconds for figures in theirs for figure in figures}
    for figure in ours:
        seconds = before.get(figure.work)
        yield figure, seconds / figure.seconds if seconds and figure.seconds else None


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 10 else f"{value:.2g}"


def targets(figure: Figure, speed_up: float | None) -> Iterator[tuple[bool, str]]:
    if figure.target is not None:
        words = f"{figure.work}: {figure.value:.3g} {figure.unit}, at most {figure.target:.4g}"
        yield figure.value <= figure.target, words
    if figure.speed_up is not None and speed_up is not None:
        yield speed_up >= figure.speed_up, f"{figure.work}: {speed_up:.3g} x as fast, at least {figure.speed_up:g}"


def main() -> None:
    arguments = parse_arguments()
    if arguments.worker:
        print(json.dumps(list(importlib.import_module(arguments.parts[0]).measure())))
        return
    os.environ.update(ONE_THREAD | ({CPU_TIME: "1"} if arguments.cpu else {}))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process of an editable install would compile its sources
    verdicts: list[tuple[bool, str]] = []
    print(f"| Work | Best | First launch | Speed against {Path(arguments.against).name} | Detail |")
    print("|---|---|---|---|---|")
    for title, parts in SECTIONS.items():
        if chosen := [part for part in parts if part in arguments.parts]:
            print(f"| **{title}** | | | | |")
        for part in chosen:
            for figure, speed_up in compare(part, arguments.other, arguments.repeat):
                first = "" if figure.first is None else f"{number(figure.first)} {figure.unit}"
                gain = "" if speed_up is None else f"{number(speed_up)} x"
                cells = figure.work, f"{number(figure.value)} {figure.unit}", first, gain, figure.detail
                print("|", " | ".join(cells), "|", flush=True)
                verdicts += targets(figure, speed_up)
    print("\nTargets")
    for met, words in sorted(verdicts, key=lambda verdict: not verdict[0]):
        print(f"  {'met   ' if met else 'MISSED'}  {words}")


if __name__ == "__main__":
    main()
