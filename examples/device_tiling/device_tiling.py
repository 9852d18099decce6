"""The AI CPU splits the work, from a length that only the device knows, and vector cores follow its plan.

ascendsim run device_tiling.py            an event orders the two kernels
ascendsim run device_tiling.py -- poll    no event: the vector cores poll a word that the AI CPU sets
"""

import sys

import numpy as np

import ascendsim
from ascendsim import aicpu, asc

CORES, TILE = 4, 256


@aicpu.kernel
def make_plan(length, plan, ready):
    tiles = -(-int(length[0]) // TILE)
    plan[:] = [tiles, -(-tiles // CORES)]
    aicpu.data_store_barrier()
    ready[0] = 1
    aicpu.data_store_barrier()
    print(f"planned {tiles} tiles")


@asc.jit
def double_planned(x: asc.GlobalAddress, plan: asc.GlobalAddress, ready: asc.GlobalAddress, polls: bool):
    values, flag = asc.GlobalTensor(), asc.GlobalTensor()
    values.set_global_buffer(x)
    flag.set_global_buffer(ready)
    while polls and flag.get_value(0) == 0:
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, flag)
    tiles, share = plan[0], plan[1]
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, TILE * 4)
    pipe.init_buffer(outputs, 2, TILE * 4)
    first = asc.get_block_idx() * share
    for tile in range(first, min(first + share, tiles)):
        source = inputs.alloc_tensor(asc.float32)
        asc.data_copy(source, values[tile * TILE :], TILE)
        inputs.enque(source)
        source, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        asc.muls(result, source, 2.0, TILE)
        inputs.free_tensor(source)
        outputs.enque(result)
        result = outputs.deque(asc.float32)
        asc.data_copy(values[tile * TILE :], result, TILE)
        outputs.free_tensor(result)


def main(polls):
    values, used = np.arange(16 * TILE, dtype=np.float32), 11 * TILE
    with ascendsim.Machine() as machine:
        x, length = machine.array(values), machine.array(np.int32([used]))
        plan, ready = machine.empty(2, np.int32), machine.array(np.int32([0]))
        planner, worker = machine.stream(), machine.stream()

        make_plan.queue[1, planner](length, plan, ready)
        if not polls:
            worker.wait_for(planner)
        double_planned.queue[CORES, worker](x, plan, ready, polls)

        is_right = np.array_equal(x.numpy(), np.concatenate([2 * values[:used], values[used:]]))
    print("RESULT RIGHT" if is_right else "RESULT WRONG")
    return 0 if is_right and not machine.findings else 1


if __name__ == "__main__":
    sys.exit(main(polls="poll" in sys.argv))
