"""A register-level kernel with every check on, against NumPy."""

import numpy as np
from harness import PROGRAMS, best_of, launches, run_program
from kernels import numpy_softmax


def measure():
    seconds = run_program("--cflags=--npu-arch=dav-3510", PROGRAMS / "registers.asc", "--", 5)["seconds"]
    matrix = np.random.default_rng(0).normal(size=(1024, 1024)).astype(np.float32)
    baseline = best_of(lambda: numpy_softmax(matrix), 20)
    yield launches("Softmax 1024 x 1024 in registers, eight rows to a tile", seconds, baseline, 20)
