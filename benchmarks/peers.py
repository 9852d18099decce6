"""production.py's Python add in Triton's interpreter: the same arrays, the same tiles and the same baseline."""

import importlib.util
import os
from collections.abc import Iterator

import baselines
import numpy as np
from harness import Figure, best_of, durations, launches
from production import TILE, TOTAL

os.environ["TRITON_INTERPRET"] = "1"


def measure() -> Iterator[Figure]:
    if not (importlib.util.find_spec("triton") and importlib.util.find_spec("torch")):
        return
    global tl  # Triton looks for its language among a kernel's globals
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def add(x, y, z, tile: tl.constexpr):
        offsets = tl.program_id(0) * tile + tl.arange(0, tile)
        tl.store(z + offsets, tl.load(x + offsets) + tl.load(y + offsets))

    x, y = np.random.default_rng(0).normal(size=(2, TOTAL)).astype(np.float32)
    z = np.zeros_like(x)
    rounds = durations(lambda: add[(TOTAL // TILE,)](*map(torch.from_numpy, (x, y, z)), TILE), 7)
    assert np.array_equal(z, x + y)
    work = f"The same in the interpreter of Triton {triton.__version__}, which checks nothing"
    yield launches(work, rounds, best_of(baselines.add(TOTAL), 20), None)
