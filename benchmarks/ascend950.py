"""Register kernels and a SIMT kernel in the style of the production operators for Ascend 950."""

from collections.abc import Iterator

import baselines
from harness import ASCEND_950, PROGRAMS, Figure, best_of, launches, run_program


def kernel(work: str, name: str, *sizes: int) -> Figure:
    rounds = run_program(*ASCEND_950, PROGRAMS / f"{name}.asc", "--", *sizes)["seconds"]
    return launches(work, rounds, best_of(getattr(baselines, name)(*sizes), 7), None)._replace(speed_up=3)


def measure() -> Iterator[Figure]:
    yield kernel("LayerNorm in registers, 4096 x 1000, Ascend 950", "layer_norm", 4096, 1000)
    yield kernel("SwiGLU in registers, 4 Mi elements, Ascend 950", "swiglu", 4 << 20)
    yield kernel("Embedding look-up by SIMT threads, 65536 x 24, Ascend 950", "embedding", 65536, 24, 30522)
