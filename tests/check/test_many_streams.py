"""With many streams, clocks keep most of their ticks in the host's snapshots. The verdicts must not change."""

import random

import numpy as np
from helpers.kernels import barrier, gm, ub

import ascendsim
from ascendsim import asc

STREAMS, ROW = 40, 8


@asc.jit
def copy_row(rows, source: int, target: int):
    row = ub(rows.dtype, 0, ROW)
    asc.data_copy(row, gm(rows + source * ROW), ROW)
    barrier()
    asc.adds(row, row, 1, ROW)
    barrier()
    asc.data_copy(gm(rows + target * ROW), row, ROW)


def is_found_to_race(seed):
    """Random waits come between a write on one stream and a read on another. Also says whether they order the two."""
    rng = random.Random(seed)
    with ascendsim.Machine(devices=1) as machine:
        rows = machine.array(np.arange((STREAMS + 2) * ROW, dtype=np.int32))
        streams = [machine.stream() for _ in range(STREAMS)]
        for index, stream in enumerate(streams):
            copy_row.queue[1, stream](rows, index, index)
            stream.synchronize()
        copy_row.queue[1, streams[0]](rows, 0, STREAMS)
        after, host_is_after = {0}, False
        for _ in range(50):
            one, other = rng.sample(range(STREAMS), 2)
            if host_is_after:
                after.add(one)
            copy_row.queue[1, streams[one]](rows, one, one)
            if rng.random() < 0.5:
                streams[one].wait_for(streams[other])
                after |= {one} if other in after else set()
            else:
                streams[one].synchronize()
                host_is_after |= one in after
        reader = rng.randrange(1, STREAMS)
        copy_row.queue[1, streams[reader]](rows, STREAMS, STREAMS + 1)
        machine.synchronize()
    assert {finding.kind for finding in machine.findings} <= {"race"}
    return bool(machine.findings), not (host_is_after or reader in after)


def test_a_race_is_found_exactly_if_no_chain_of_waits_orders_it():
    verdicts = [is_found_to_race(seed) for seed in range(12)]
    assert [found for found, _ in verdicts] == [races for _, races in verdicts]
    assert {races for _, races in verdicts} == {False, True}
