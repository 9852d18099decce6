"""A built-in AllReduce of 16 MiB on each rank: its time on 8 ranks, and its memory on 64."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import Figure, best_of, ratio, resident_megabytes

import ascendsim
from ascendsim import acl, hccl

COUNT = (16 << 20) // 4


def all_reduce(machine, comms, sent, received):
    for comm in comms:
        acl.rt.set_device(comm.rank)
        comm.all_reduce(sent[comm.rank], received[comm.rank], COUNT, np.float32)
    machine.synchronize()


def time_on_8_ranks():
    inputs = np.random.default_rng(0).integers(0, 1000, (8, COUNT)).astype(np.float32)
    outputs = np.zeros_like(inputs)

    def sum_and_copy():
        np.add(inputs[0], inputs[1], out=outputs[0])
        for row in inputs[2:]:
            outputs[0] += row
        outputs[1:] = outputs[0]

    with ascendsim.Machine(devices=8) as machine:
        comms = hccl.init_all(range(8))
        sent = [machine.array(row, rank) for rank, row in enumerate(inputs)]
        received = [machine.empty(COUNT, device=rank) for rank in range(8)]
        seconds, baseline = best_of(lambda: all_reduce(machine, comms, sent, received)), best_of(sum_and_copy)
        assert all((array.numpy() == outputs[0]).all() for array in received) and not machine.findings
    return ratio("AllReduce of 16 MiB on each of 8 ranks", seconds, baseline, 4)


def peak_on_64_ranks():
    """In place: separate outputs would by themselves take the whole 2 GB."""
    ramp = np.arange(COUNT, dtype=np.float32) % 1000
    with ascendsim.Machine(devices=64) as machine:
        buffers = [machine.array(ramp + rank, rank) for rank in range(64)]
        all_reduce(machine, hccl.init_all(range(64)), buffers, buffers)
        assert all((array.numpy() == 64 * ramp + sum(range(64))).all() for array in buffers) and not machine.findings
        return resident_megabytes(peak=True)


def measure():
    yield time_on_8_ranks()
    peak = float(subprocess.check_output([sys.executable, Path(__file__)]))
    yield Figure("AllReduce of 16 MiB on each of 64 ranks, in place", peak / 1000, 2, "GB", "1.07 GB is the data")


if __name__ == "__main__":
    print(peak_on_64_ranks())
