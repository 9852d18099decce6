"""One rank of a job: job.py CASE."""

# ruff: noqa: B023 - each lambda is called at once

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from ascendsim import acl, hccl

COUNT = 33


def upload(values):
    address, _ = acl.rt.malloc(values.nbytes, 0)
    assert acl.rt.memcpy(address, values.nbytes, values.ctypes.data, values.nbytes, 1) == 0
    return address


def download(address, like):
    values = np.empty_like(like)
    assert acl.rt.synchronize_device() == 0
    assert acl.rt.memcpy(values.ctypes.data, values.nbytes, address, values.nbytes, 2) == 0
    return values


def agrees_with_mpi():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    rank, size = world.rank, world.size
    acl.rt.set_device(rank)
    comm = hccl.init_root_info(size, world.bcast(hccl.get_root_info() if rank == 0 else None), rank)
    after, before = (rank + 1) % size, (rank - 1) % size
    counts = [peer + 1 for peer in range(size)]
    starts = np.cumsum([0, *counts[:-1]]).tolist()
    to_each, from_each = [rank + 2 * peer for peer in range(size)], [peer + 2 * rank for peer in range(size)]
    apart = [peer * COUNT for peer in range(size)]
    wrong = []
    for dtype in (np.int8, np.int32, np.int64, np.float32):
        data = np.random.default_rng(rank).integers(-3, 4, size * COUNT).astype(dtype)
        send, first = upload(data), data[:COUNT]

        def compare(name, arguments, theirs, data=data):
            """`...` stands for the output buffer. Both start as a copy of the input."""
            recv, expected = upload(data), data.copy()
            getattr(comm, name)(*(recv if each is ... else each for each in arguments))
            theirs(expected)
            wrong.extend([] if (download(recv, data) == expected).all() else [(name, data.dtype)])

        for name, op in {"sum": MPI.SUM, "prod": MPI.PROD, "max": MPI.MAX, "min": MPI.MIN}.items():
            tail = (dtype, name)
            compare("all_reduce", (send, ..., data.size, *tail), lambda out: world.Allreduce(data, out, op))
            compare("reduce", (send, ..., data.size, *tail, 1), lambda out: world.Reduce(data, out, op, 1))
            compare(
                "reduce_scatter",
                (send, ..., COUNT, *tail),
                lambda out: world.Reduce_scatter_block(data, out[:COUNT], op),
            )
        compare(
            "reduce_scatter_v",
            (send, counts, starts, ..., dtype),
            lambda out: world.Reduce_scatter(data[: sum(counts)], out[: counts[rank]], counts),
        )
        compare("broadcast", (..., data.size, dtype, 1), lambda out: world.Bcast(out, 1))
        compare("scatter", (send, ..., COUNT, dtype, 1), lambda out: world.Scatter(data, out[:COUNT], 1))
        compare("all_gather", (send, ..., COUNT, dtype), lambda out: world.Allgather(first, out))
        compare(
            "all_gather_v",
            (send, ..., counts, apart, dtype),
            lambda out: world.Allgatherv(data[: counts[rank]], [out, (counts, apart)]),
        )
        compare("all_to_all", (send, ..., COUNT, dtype), lambda out: world.Alltoall(data, out))
        compare(
            "all_to_all_v",
            (send, to_each, apart, ..., from_each, apart, dtype),
            lambda out: world.Alltoallv([data, (to_each, apart)], [out, (from_each, apart)]),
        )
        passed, expected = upload(first), np.empty_like(first)
        comm.batch_send_recv([(send, COUNT, dtype, after)], [(passed, COUNT, dtype, before)])
        world.Sendrecv(first, after, recvbuf=expected, source=before)
        wrong += [] if (download(passed, first) == expected).all() else ["batch_send_recv"]
    comm.destroy()
    print(f"RESULT WRONG {wrong}" if wrong else "RESULT RIGHT")


def meets_its_fate(case):
    comm = hccl.init()
    Path(f"{comm.rank}.pid").write_text(str(os.getpid()))
    comm.barrier()  # ~ exits, killed, pauses: deadlock
    assert acl.rt.synchronize_device() == 0
    if comm.rank == 1 and case == "exits":
        sys.exit(0)
    if comm.rank == 1 and case == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if comm.rank == 1 and case == "pauses":
        signal.pause()
    if comm.rank == 0 and case == "dies_waiting":
        time.sleep(1)
    for _ in range(2):
        comm.barrier()  # ~ exits, killed, pauses, dies_waiting: deadlock
        if comm.rank == 1 and case == "dies_waiting":
            os.kill(os.getpid(), signal.SIGKILL)
    status = acl.rt.synchronize_device()
    print(f"RESULT {'WRONG' if status else 'RIGHT'}")
    if comm.rank == 0 and case == "pauses":
        os.kill(int(Path("1.pid").read_text()), signal.SIGTERM)


agrees_with_mpi() if sys.argv[1] == "mpi" else meets_its_fate(sys.argv[1])
