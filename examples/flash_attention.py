"""softmax(Q Kᵀ / √d) V without ever holding all the scores: each vector core takes 32 queries through the keys.

The cube cores compute the two products. The vector cores keep each query's running maximum and sum, and rescale.
"""

import numpy as np

from ascendsim import asc
from ascendsim.asc.lib import host

QUERIES, WIDTH = 32, 64  # a block has WIDTH keys of WIDTH channels, so that a row of floats is one vector repeat
BLOCK = QUERIES * WIDTH


@asc.jit
def by_row(operation, matrix, column, spread):
    """matrix[i, :] = operation(matrix[i, :], column[i])"""
    asc.brcb(spread, column, QUERIES // 8, asc.BrcbRepeatParams(1, 8))
    operation(matrix, matrix, spread, WIDTH, QUERIES, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1))


@asc.jit
def attention(q, k, v, out, keys: int, tiling: asc.adv.TCubeTiling, workspace):
    q_gm, k_gm, v_gm, out_gm = (asc.GlobalTensor() for _ in range(4))
    q_gm.set_global_buffer(q + asc.get_block_idx() * BLOCK)
    k_gm.set_global_buffer(k)
    v_gm.set_global_buffer(v)
    out_gm.set_global_buffer(out + asc.get_block_idx() * BLOCK)

    pipe = asc.TPipe()
    in_gm = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.half, is_trans=True)
    in_ub = asc.adv.MatmulType(asc.TPosition.VECOUT, asc.CubeFormat.ND, asc.half)
    to_ub = asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, asc.float32)
    scoring, mixing = asc.adv.Matmul(in_gm, in_gm, to_ub), asc.adv.Matmul(in_ub, in_gm, to_ub)
    asc.adv.register_matmul(pipe, workspace, scoring, tiling, mixing, tiling)

    def tensor(dtype, count):
        buffer = asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buffer, count * dtype.sizeof())
        return buffer.get(dtype)

    scores, part, total = (tensor(asc.float32, BLOCK) for _ in range(3))
    most, new_most, sums, row_sums, decay = (tensor(asc.float32, QUERIES) for _ in range(5))
    weights, spread = tensor(asc.half, BLOCK), tensor(asc.float32, QUERIES * 8)
    asc.duplicate(total, 0.0, BLOCK)
    asc.duplicate(sums, 0.0, QUERIES)
    asc.duplicate(most, -1e30, QUERIES)

    for first in range(0, keys, WIDTH):
        scoring.set_tensor_a(q_gm)
        scoring.set_tensor_b(k_gm[first * WIDTH :], True)
        scoring.iterate_all(scores)
        asc.muls(scores, scores, WIDTH**-0.5, BLOCK)

        asc.whole_reduce_max(new_most, scores, WIDTH, QUERIES, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
        asc.max(new_most, new_most, most, QUERIES)
        asc.sub(decay, most, new_most, QUERIES)
        asc.exp(decay, decay, QUERIES)
        asc.data_copy(most, new_most, QUERIES)
        by_row(asc.sub, scores, most, spread)
        asc.exp(scores, scores, BLOCK)
        asc.whole_reduce_sum(row_sums, scores, WIDTH, QUERIES, 1, 1, 8)
        asc.mul(sums, sums, decay, QUERIES)
        asc.add(sums, sums, row_sums, QUERIES)

        asc.cast(weights, scores, asc.RoundMode.CAST_RINT, BLOCK)
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        mixing.set_tensor_a(weights)
        mixing.set_tensor_b(v_gm[first * WIDTH :])
        mixing.iterate_all(part)
        by_row(asc.mul, total, decay, spread)
        asc.add(total, total, part, BLOCK)

    by_row(asc.div, total, sums, spread)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(out_gm, total, BLOCK)
    scoring.end()
    mixing.end()


def block_tiling():
    """Both products are QUERIES x WIDTH x WIDTH."""
    tiler, tiling = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, True)
    tiler.set_c_type(host.TPosition.VECIN, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_org_shape(QUERIES, WIDTH, WIDTH)
    tiler.get_tiling(tiling)
    return tiling


if __name__ == "__main__":
    random = np.random.default_rng(0)
    q, k, v = (random.normal(size=(rows, WIDTH)).astype(np.float16) for rows in (128, 320, 320))
    out = np.zeros(q.shape, np.float32)
    workspace = np.zeros(host.get_ascendc_platform().get_lib_api_work_space_size(), np.uint8)
    attention[len(q) // QUERIES // 2](q, k, v, out, len(k), block_tiling(), workspace)

    weights = np.exp(q.astype(np.float64) @ k.T / WIDTH**0.5)
    wanted = weights @ v / weights.sum(axis=1, keepdims=True)
    print("RESULT RIGHT" if np.allclose(out, wanted, atol=1e-3) else "RESULT WRONG")
