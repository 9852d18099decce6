"""A ReduceScatter on vector cores, as a 1-D mesh: every rank reads its own slice straight from every other.

    ascendsim run -n 4 reduce_scatter.py       one rank to a process
    ascendsim run reduce_scatter.py            holds it against the definition, on 2 to 8 ranks

Each block works alone, with the same block of the other ranks, in rounds that fit its part of the staging buffer:
stage a piece of every slice, raise READY, reduce this rank's piece from each rank, raise DONE, and wait for the
others' DONE. The flags count rounds and are never cleared, so no call can mistake an earlier one's flag for its own.
"""

import os

import numpy as np

from ascendsim import acl, asc, hccl

TAG = "mesh_reduce_scatter"
TYPES = {"int8": asc.int8, "int32": asc.int32, "float16": asc.float16, "float32": asc.float32}
ATOMICS = {"sum": "set_atomic_add", "max": "set_atomic_max", "min": "set_atomic_min"}
MOST_BLOCKS, BYTES_PER_BLOCK = 8, 2048  # a block is added for each 2 KiB of a slice
TILE_BYTES, ALIGNMENT = 64 * 1024, 32
READY, DONE, FLAGS_PER_BLOCK = 0, 512, 1024  # byte offsets; each flag has a cache line of its own
FLAG_BYTES = MOST_BLOCKS * FLAGS_PER_BLOCK  # of the context; a table of addresses follows them


def tensor_at(address, dtype):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(asc.GlobalAddress(address, dtype))
    return tensor


class Block:
    """One core's part of the mesh."""

    def __init__(self, context, rank, ranks):
        table = tensor_at(context + FLAG_BYTES, asc.uint64)
        self.rank = rank
        self.staging = [table.get_value(2 * peer) for peer in range(ranks)]
        self.flags = [table.get_value(2 * peer + 1) + asc.get_block_idx() * FLAGS_PER_BLOCK for peer in range(ranks)]
        self.word = asc.LocalTensor(asc.uint32, asc.TPosition.VECCALC, TILE_BYTES, 8)
        self.round = self.read_flag(rank, DONE)

    def read_flag(self, peer, flag):
        asc.data_copy(self.word, tensor_at(self.flags[peer] + flag, asc.uint32), 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        return self.word.get_value(0)

    def raise_flag(self, flag):
        asc.duplicate(self.word, self.round, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(tensor_at(self.flags[self.rank] + flag, asc.uint32), self.word, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    def await_flag(self, peer, flag):
        while self.read_flag(peer, flag) == (self.round - 1) % 2**32:
            pass

    def copy(self, destination, source, size, dtype):
        """From device memory to device memory, through UB."""
        tile = asc.LocalTensor(dtype, asc.TPosition.VECCALC, 0, TILE_BYTES // dtype.sizeof())
        for done in range(0, size, TILE_BYTES):
            shape = asc.DataCopyExtParams(1, min(TILE_BYTES, size - done), 0, 0, 0)
            asc.data_copy_pad(tile, tensor_at(source + done, dtype), shape, asc.DataCopyPadExtParams(dtype))
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy_pad(tensor_at(destination + done, dtype), tile, shape)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit(kernel_type=asc.KernelType.AIV_ONLY)
def mesh_kernel(
    send: int,
    recv: int,
    slice_bytes: int,
    context: int,
    staging_bytes: int,
    rank: int,
    ranks: int,
    dtype: asc.ConstExpr[asc.DataType],
    op: asc.ConstExpr[str],
):
    asc.set_atomic_none()
    block, blocks = Block(context, rank, ranks), asc.get_block_num()
    share = asc.ceildiv(slice_bytes, blocks * ALIGNMENT) * ALIGNMENT
    start = asc.get_block_idx() * share
    end = min(start + share, slice_bytes)
    piece = staging_bytes // (blocks * ranks * ALIGNMENT) * ALIGNMENT
    area = asc.get_block_idx() * ranks * piece

    for offset in range(start, end, piece):
        size = min(piece, end - offset)
        block.round = (block.round + 1) % 2**32
        for peer in range(ranks):
            block.copy(block.staging[rank] + area + peer * piece, send + peer * slice_bytes + offset, size, dtype)
        block.raise_flag(READY)

        for peer in range(ranks):
            block.await_flag(peer, READY)
            if peer == 1:  # the first rank's piece replaces what the output held
                getattr(asc, ATOMICS[op])(dtype)
            block.copy(recv + offset, block.staging[peer] + area + rank * piece, size, dtype)
        asc.set_atomic_none()

        block.raise_flag(DONE)
        for peer in range(ranks):
            block.await_flag(peer, DONE)


def checked(*results):
    *values, status = results
    if status:
        raise RuntimeError(acl.get_recent_err_msg())
    return values[0] if values else None


def connect(comm):
    """The first call on a communicator: clear the flags, share them, and note where every rank keeps what."""
    context = comm.create_context(TAG, FLAG_BYTES + 16 * comm.size)
    checked(acl.rt.memset(context.address, context.size, 0, FLAG_BYTES))
    comm.register(TAG, context, context.size)
    places = {peer: (channel.staging, channel.memory[TAG]) for peer, channel in comm.connect(share=[TAG]).items()}
    places[comm.rank] = (comm.staging(), context)
    table = np.array([[buffer.address for buffer in places[peer]] for peer in range(comm.size)], np.uint64)
    upload(context.address + FLAG_BYTES, table)
    return context


def reduce_scatter(comm, send, recv, count, dtype, op="sum", stream=None):
    """Takes what `comm.reduce_scatter` takes."""
    dtype = np.dtype(dtype)
    if dtype.name not in TYPES or op not in ATOMICS:
        raise ValueError(f"there is no {op} of {dtype}")
    context = comm.find_context(TAG) or connect(comm)
    size = count * dtype.itemsize
    if size:
        launch = mesh_kernel.queue[min(MOST_BLOCKS, -(-size // BYTES_PER_BLOCK)), stream]
        launch(send, recv, size, context.address, comm.staging().size, comm.rank, comm.size, TYPES[dtype.name], op)


def upload(address, values):
    checked(acl.rt.memcpy(address, values.nbytes, values.ctypes.data, values.nbytes, acl.ACL_MEMCPY_HOST_TO_DEVICE))


def run_one_rank(count=1024):
    with hccl.init() as comm:
        values, result = np.full(count * comm.size, 2026 + comm.rank, np.float32), np.empty(count, np.float32)
        send, recv = (checked(*acl.rt.malloc(array.nbytes, 0)) for array in (values, result))
        upload(send, values)
        reduce_scatter(comm, send, recv, count, np.float32)
        checked(acl.rt.synchronize_device())
        checked(acl.rt.memcpy(result.ctypes.data, result.nbytes, recv, result.nbytes, acl.ACL_MEMCPY_DEVICE_TO_HOST))
        is_right = (result == sum(range(2026, 2026 + comm.size))).all()
        print(f"rank {comm.rank}: {result[0]:.0f}, RESULT {'RIGHT' if is_right else 'WRONG'}\n", end="")
        for address in (send, recv):
            checked(acl.rt.free(address))


if __name__ == "__main__":
    if {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"} & os.environ.keys():
        run_one_rank()
    else:
        print(f"{hccl.verify(reduce_scatter, 'reduce_scatter')} calls verified, RESULT RIGHT")
