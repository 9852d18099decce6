"""The same add in Triton's interpreter and in Pallas's interpret mode, where installed: `pip install '.[peers]'`."""

import importlib.util
import os

import baselines
import numpy as np
from harness import best_of, durations, launches

TOTAL, TILE = 4 << 20, 8192
os.environ["TRITON_INTERPRET"] = "1"


def triton_seconds(x, y):
    global tl  # Triton looks for its language among a kernel's globals
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def add(x, y, z, tile: tl.constexpr):
        offsets = tl.program_id(0) * tile + tl.arange(0, tile)
        tl.store(z + offsets, tl.load(x + offsets) + tl.load(y + offsets))

    z = np.zeros_like(x)
    seconds = durations(lambda: add[(TOTAL // TILE,)](*map(torch.from_numpy, (x, y, z)), TILE), 2)
    assert np.array_equal(z, x + y)
    return seconds


def pallas_seconds(x, y):
    import jax
    from jax.experimental import pallas
    from jax.experimental.pallas import tpu

    def add(x, y, z):
        z[...] = x[...] + y[...]

    x, y = x.reshape(-1, 128), y.reshape(-1, 128)
    tile = pallas.BlockSpec((TILE // 128, 128), lambda index: (index, 0))
    call = pallas.pallas_call(
        add,
        jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=(TOTAL // TILE,),
        in_specs=[tile, tile],
        out_specs=tile,
        interpret=tpu.InterpretParams(detect_races=True),
    )
    assert np.array_equal(call(x, y), x + y)
    return durations(lambda: call(x, y).block_until_ready(), 1)


def measure():
    x, y = np.random.default_rng(0).normal(size=(2, TOTAL)).astype(np.float32)
    for module, name, seconds in (
        ("triton", "Triton's interpreter, which checks nothing", triton_seconds),
        ("jax", "Pallas's interpret mode, with races on", pallas_seconds),
    ):
        if importlib.util.find_spec(module):
            yield launches(f"The same in {name}", seconds(x, y), best_of(baselines.add(TOTAL), 20), None)
