"""For tests with several ranks."""

import shutil
import threading

import numpy as np
import pytest
from helpers.hosts import ok

from ascendsim import acl, hccl

A5 = "Ascend950PR_9599"
# Open MPI as root, with more ranks than cores, and with no network but loopback.
MPI_VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")


def each_rank(comms):
    """One thread plays every rank in turn, each on its device."""
    for comm in comms:
        ok(acl.rt.set_device(comm.rank))
        yield comm


def on_threads(size, work):
    """`work(rank)` on a thread and a device each. Gives each result, or the HcclError that it raised."""
    results = [None] * size

    def run(rank):
        ok(acl.rt.set_device(rank))
        try:
            results[rank] = work(rank)
        except Exception as error:
            results[rank] = error

    threads = [threading.Thread(target=run, args=(rank,)) for rank in range(size)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for result in results:
        if isinstance(result, Exception) and not isinstance(result, hccl.HcclError):
            raise result
    return results


def values(ranks, count, dtype=np.float32, salt=0):
    """By rank and position; small enough for a sum over 8 ranks to fit any type."""
    return np.random.default_rng([ranks, count, salt]).integers(1, 15, (ranks, count)).astype(dtype)


def on_devices(machine, rows):
    return [machine.array(row, rank) for rank, row in enumerate(rows)]
