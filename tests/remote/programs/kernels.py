import os
import sys

import asc
import numpy as np
from kernel_parts import scale

RANK = int(os.environ.get("RANK", "0"))


@asc.jit
def times(x, y):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, 64)
    asc.data_copy(tile, x_gm, 64)
    scale(tile, RANK + 2)
    asc.data_copy(y_gm, tile, 64)
    print("kernel of rank", RANK)


@asc.jit
def forever(x):
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, 64)
    print("ready", flush=True)
    while True:
        asc.duplicate(tile, 1.0, 64)  # @loops


x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
if sys.argv[1] == "forever":
    forever[1](x)
print("host of rank", RANK)
times[1](x, y)
print("right" if (y == x * (RANK + 2)).all() else "wrong", "on rank", RANK)
