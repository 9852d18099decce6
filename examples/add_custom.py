"""A custom operator, z = xs[0] + xs[1] + ... + scale * y, planned once and run on three sets of addresses."""

import numpy as np

import ascendsim
from ascendsim import aclnn, asc

TILE = 256


@asc.jit
def add_custom(xs, y, z, tiles, scale):
    pipe, memory = asc.TPipe(), asc.GlobalTensor()
    incoming, outgoing = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    for queue in (incoming, outgoing):
        pipe.init_buffer(queue, 2, TILE * z.dtype.sizeof())

    for tile in range(asc.get_block_idx(), tiles, asc.get_block_num()):
        total = outgoing.alloc_tensor(z.dtype)
        for term, source in enumerate([y, *xs]):
            memory.set_global_buffer(source)
            values = incoming.alloc_tensor(z.dtype)
            asc.data_copy(values, memory[tile * TILE :], TILE)
            incoming.enque(values)
            values = incoming.deque(z.dtype)
            if term:
                asc.add(total, total, values, TILE)
            else:
                asc.muls(total, values, scale, TILE)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            incoming.free_tensor(values)
        outgoing.enque(total)
        total = outgoing.deque(z.dtype)
        memory.set_global_buffer(z)
        asc.data_copy(memory[tile * TILE :], total, TILE)
        outgoing.free_tensor(total)


def tiling(xs, y, z, scale):
    if z.size % TILE or any(x.shape != y.shape for x in xs):
        raise ValueError(f"the inputs need one shape, of a multiple of {TILE} elements")
    return aclnn.Tiling(blocks=min(z.size // TILE, 8), data={"tiles": z.size // TILE, "scale": scale})


ADD_CUSTOM = aclnn.Operator(
    "AddCustom",
    add_custom,
    inputs="xs[] y",
    attributes="scale",
    outputs="z",
    dtypes=[np.float32, np.float16],
    infer_shape=lambda xs, y, scale: y.shape,
    tiling=tiling,
)

if __name__ == "__main__":
    values = np.random.default_rng(0).integers(-99, 99, (3, 3, 4, TILE)).astype(np.float32)
    with ascendsim.Machine() as machine:
        first, second, y, z = (aclnn.Tensor(None, (4, TILE), np.float32) for _ in range(4))
        xs = aclnn.TensorList([first, second])
        executor = aclnn.plan(ADD_CUSTOM, xs, y, 2.0, z)
        executor.set_repeatable()
        results = [machine.empty(z.shape) for _ in values]
        for run, result in zip(values, results, strict=True):
            executor.set_dynamic_input_tensor_addr(0, 0, xs, machine.array(run[0]))
            executor.set_dynamic_input_tensor_addr(0, 1, xs, machine.array(run[1]))
            executor.set_input_tensor_addr(2, y, machine.array(run[2]))  # the list counts as inputs 0 and 1
            executor.set_output_tensor_addr(0, z, result)
            executor.run()
        found = [result.numpy() for result in results]
        for each in (executor, xs, y, z):
            each.destroy()
    right = np.array_equal(found, values[:, 0] + values[:, 1] + 2 * values[:, 2]) and not machine.findings
    print("RESULT RIGHT" if right else "RESULT WRONG")
