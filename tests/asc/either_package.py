"""One kernel for both ascendsim.asc and the vendor's pyasc. Saves its inputs and result."""

import sys

import asc
import numpy as np
from asc.runtime import config

TILE, CORES = 256, 4


@asc.jit
def blend(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tile: asc.ConstExpr[int]):
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    start = asc.get_block_idx() * tile
    x_gm.set_global_buffer(x + start)
    y_gm.set_global_buffer(y + start)
    z_gm.set_global_buffer(z + start)
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, tile)
    b = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 4 * tile, tile)
    asc.data_copy(a, x_gm, tile)
    asc.data_copy(b, y_gm, tile)
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.exp(a, a, tile)
    asc.mul(a, a, b, tile)
    asc.add(a, a, b, tile)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(z_gm, a, tile)


if __name__ == "__main__":
    config.set_platform(config.Backend.Model)
    arrays = np.random.default_rng(1).uniform(-2, 2, (3, CORES * TILE)).astype(np.float32)
    blend[CORES](*arrays, TILE)
    np.save(sys.argv[1], arrays)
    print(asc.__name__)
