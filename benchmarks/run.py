"""Prints the benchmark table: `python benchmarks/run.py [NAME...]`, where a name is a module beside this one."""

import importlib
import os
import sys
from pathlib import Path

# Before NumPy loads: every baseline is single-threaded.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")


def main() -> None:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in ("run", "harness"))
    print("| Work | Measured | Target | Detail |\n|---|---|---|---|")
    for name in sys.argv[1:] or modules:
        for figure in importlib.import_module(name).measure():
            target = ""
            if figure.target is not None:
                target = f"{figure.target:g}" + " (missed)" * (figure.value > figure.target)
            print(f"| {figure.work} | {figure.value:.3g} {figure.unit} | {target} | {figure.detail} |", flush=True)


if __name__ == "__main__":
    main()
