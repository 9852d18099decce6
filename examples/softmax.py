"""Softmax over the rows of a matrix, a row to a tile, on a machine of its own as a test or a notebook would have."""

import numpy as np

import ascendsim
from ascendsim import asc


@asc.jit
def softmax(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, columns: asc.ConstExpr[int]):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    pipe = asc.TPipe()
    in_queue, out_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    result_buffer, work_buffer = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(in_queue, 2, columns * 4)
    pipe.init_buffer(out_queue, 2, columns * 4)
    pipe.init_buffer(result_buffer, 32)
    pipe.init_buffer(work_buffer, columns * 4)
    result, work = result_buffer.get(asc.float32), work_buffer.get(asc.float32)

    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        values = in_queue.alloc_tensor(asc.float32)
        asc.data_copy(values, x_gm[row * columns :], columns)
        in_queue.enque(values)

        values, out = in_queue.deque(asc.float32), out_queue.alloc_tensor(asc.float32)
        asc.reduce_max(result, values, work, columns)
        asc.adds(out, values, -result.get_value(0), columns)
        asc.exp(out, out, columns)
        asc.reduce_sum(result, out, work, columns)
        asc.muls(out, out, 1 / result.get_value(0), columns)
        out_queue.enque(out)
        in_queue.free_tensor(values)

        out = out_queue.deque(asc.float32)
        asc.data_copy(y_gm[row * columns :], out, columns)
        out_queue.free_tensor(out)


if __name__ == "__main__":
    values = np.random.default_rng(0).normal(90, 4, (50, 320)).astype(np.float32)
    with ascendsim.Machine() as machine:
        result = machine.empty(values.shape)
        softmax[8](machine.array(values), result, *values.shape)
        got = result.numpy()
    wanted = np.exp(values.astype(np.float64))
    right = np.allclose(got, wanted / wanted.sum(axis=1, keepdims=True), rtol=1e-5, atol=0)
    print("RESULT RIGHT" if right and not machine.findings else "RESULT WRONG")
