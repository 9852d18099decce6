"""PyTorch's npu device, with every check on."""

import importlib.util

from harness import PROGRAMS, Figure, run_program


def measure():
    if importlib.util.find_spec("torch") is None:
        return
    seconds = {device: min(rounds) for device, rounds in run_program(PROGRAMS / "aten.py").items()}
    detail = f"{seconds['npu'] / seconds['cpu']:.0f} x the same operator on the CPU"
    yield Figure("A small aten operator, with its allocation and release", seconds["npu"] * 1e3, 0.5, "ms", detail)
