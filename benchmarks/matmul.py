"""A 1024-cubed half product on all the cube cores, with checks on, against NumPy's float32 product."""

import numpy as np
from harness import PROGRAMS, best_of, launches, run_program


def measure():
    a, b = np.random.default_rng(0).normal(size=(2, 1024, 1024)).astype(np.float32)
    seconds = run_program(PROGRAMS / "matmul.asc")
    baseline = best_of(lambda: a @ b)
    yield launches("1024-cubed half matmul, through Matmul", seconds["library"], baseline, 3)
    yield launches("1024-cubed half matmul, in 128 x 128 x 64 tiles", seconds["basic"], baseline, 8)
