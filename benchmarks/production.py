"""Kernels shaped like production ones, with every check on, against NumPy."""

import runpy
from collections.abc import Iterator

import baselines
import numpy as np
from harness import EXAMPLES, PROGRAMS, Figure, best_of, durations, launches, run_program

import ascendsim

TOTAL, TILE, PRIME = 4 << 20, 8192, 7919
RAGGED = 1.25  # how much more a size may cost that divides by nothing


def kernel(work: str, name: str, sizes: tuple[int, ...], target: float | None, *more: int) -> Figure:
    rounds = run_program(PROGRAMS / f"{name}.asc", "--", *sizes, *more)["seconds"]
    return launches(work, rounds, best_of(getattr(baselines, name)(*sizes), 7), target)


def python_add() -> Figure:
    """As a user calls it, and as peers.py calls Triton: with NumPy arrays, which are copied in and out."""
    add = runpy.run_path(str(EXAMPLES / "add.py"))["add"]
    x, y = np.random.default_rng(0).normal(size=(2, TOTAL)).astype(np.float32)
    z = np.zeros_like(x)
    with ascendsim.Machine() as machine:
        rounds = durations(lambda: add[8](x, y, z, TOTAL, TILE), 7)
    assert np.array_equal(z, x + y) and not machine.findings
    return launches("The same as a Python kernel on NumPy arrays", rounds, best_of(baselines.add(TOTAL), 20), 30)


def measure() -> Iterator[Figure]:
    yield kernel("RMSNorm, 4096 x 4096", "rms_norm", (4096, 4096), 5)
    yield kernel("RMSNorm, 4093 x 4001", "rms_norm", (4093, 4001), 5 * RAGGED)
    yield kernel("Rotary embedding, 2048 tokens of 32 heads", "rotary", (2048, 32, 128), 10)
    yield kernel("Rotary embedding, 2048 tokens of 8 heads", "rotary", (2048, 8, 128), 10)
    yield kernel("Rotary embedding, 2039 tokens of 7 heads", "rotary", (2039, 7, 112), 10 * RAGGED)
    yield kernel("Token permutation, 16384 x 1024", "permute", (16384, 1024, 4096), 15)
    yield kernel("Token permutation, 16381 x 1001", "permute", (16381, 1001, 4093), 15 * RAGGED)
    yield kernel("Flash attention, 8 heads of 1024 x 128", "attention", (8, 1024), 10)
    yield kernel("SwiGLU with quantisation, 4096 x 2000", "quantise", (4096, 2000), None)
    yield kernel("Softmax with a mask, 7680 x 1024", "softmax", (7680, 1024), None)
    yield kernel("Add 4,194,301 floats in tiles of 8191", "add", (TOTAL - 3,), 5 * RAGGED, TILE - 1, 1)
    yield kernel("Add 4 Mi floats in tiles of 8192, out of order", "add", (TOTAL,), 5, TILE, PRIME)
    yield kernel("Add 4 Mi floats in tiles of 8192", "add", (TOTAL,), 5, TILE, 1)
    yield python_add()
