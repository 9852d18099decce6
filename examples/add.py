"""z = x + y through double-buffered queues. Under `ascendsim run`, plain `import asc` works too."""

import numpy as np

from ascendsim import asc


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, total: int, tile: asc.ConstExpr[int]):
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, total)
    y_gm.set_global_buffer(y, total)
    z_gm.set_global_buffer(z, total)
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 2)
    for queue in (x_queue, y_queue, z_queue):
        pipe.init_buffer(queue, 2, tile * x.dtype.sizeof())

    for start in range(asc.get_block_idx() * tile, total, asc.get_block_num() * tile):
        x_tile, y_tile = x_queue.alloc_tensor(x.dtype), y_queue.alloc_tensor(x.dtype)
        asc.data_copy(x_tile, x_gm[start:], tile)
        asc.data_copy(y_tile, y_gm[start:], tile)
        x_queue.enque(x_tile)
        y_queue.enque(y_tile)

        x_tile, y_tile = x_queue.deque(x.dtype), y_queue.deque(x.dtype)
        z_tile = z_queue.alloc_tensor(x.dtype)
        asc.add(z_tile, x_tile, y_tile, tile)
        z_queue.enque(z_tile)
        x_queue.free_tensor(x_tile)
        y_queue.free_tensor(y_tile)

        z_tile = z_queue.deque(x.dtype)
        asc.data_copy(z_gm[start:], z_tile, tile)
        z_queue.free_tensor(z_tile)


if __name__ == "__main__":
    x, y = np.random.default_rng(0).normal(size=(2, 50 * 2048)).astype(np.float32)
    z = np.zeros_like(x)
    add[8](x, y, z, z.size, 2048)
    print("RESULT RIGHT" if np.array_equal(z, x + y) else "RESULT WRONG")
