"""A Python kernel whose cores do nothing but poll each other's flags."""

from collections.abc import Iterator

import numpy as np
from harness import Figure, durations

import ascendsim
from ascendsim import asc

LINE = 16


@asc.jit
def meet(address, rounds: int):
    flags, flag = asc.GlobalTensor(), asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 8)
    flags.set_global_buffer(address)
    for turn in range(1, rounds + 1):
        asc.duplicate(flag, turn, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(flags[asc.get_block_idx() * LINE :], flag, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for other in range(asc.get_block_num()):
            while True:
                asc.data_copy(flag, flags[other * LINE :], 8)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                if flag.get_value(0) >= turn:
                    break


def meeting(work: str, cores: int, rounds: int) -> Figure:
    with ascendsim.Machine(devices=1) as machine:
        taken = durations(lambda: meet[cores](np.zeros(cores * LINE, np.int32), rounds))
    assert not machine.findings
    return Figure(work, min(taken) * 1e3, None, "ms", "", taken[0] * 1e3, min(taken), 1)


def measure() -> Iterator[Figure]:
    yield meeting("16 cores of a Python kernel meet once, by polling flags", 16, 1)
    yield meeting("8 cores meet 20 times", 8, 20)
