"""How cost grows with the job."""

import numpy as np
from harness import PROGRAMS, Figure, best_of, now, ratio, resident_megabytes, run_program
from kernels import native

import ascendsim
from ascendsim import asc


@asc.jit
def move_tile(x, y, index: int):
    tile, source, target = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 8), asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x + index * 8)
    target.set_global_buffer(y + index * 8)
    asc.data_copy(tile, source, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, 8)


@asc.jit
def race(x, times: int):
    tile, source = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 8), asc.GlobalTensor()
    source.set_global_buffer(x)
    asc.data_copy(tile, source, 8)
    for _ in range(times):
        asc.abs(tile, tile, 8)
        asc.data_copy(tile, source, 8)


def launches(count, streams=1):
    """Seconds for that many launches, each on its own bytes, and how many MB the last four fifths added."""
    with ascendsim.Machine() as machine:
        x, y = machine.array(np.zeros(8 * 4096, np.float32)), machine.empty(8 * 4096)
        queues = [machine.stream() for _ in range(streams)]
        start = now()
        for index in range(count):
            if index == count // 5:
                before = resident_megabytes()
            move_tile.queue[1, queues[index % streams]](x, y, index % 4096)
            if index % 1000 == 999:
                machine.synchronize()
        machine.synchronize()
        assert not machine.findings
        return now() - start, resident_megabytes() - before


def measure():
    for work, kind, count in (
        ("Ten times the rows of a gather, 200,000", "gather", 20_000),
        ("Ten times the rows of a scatter, 200,000", "scatter", 20_000),
        ("Ten times the columns that scalar stores fill, 2000", "columns", 200),
        ("Ten times the streams, 1000", "streams", 100),
    ):
        seconds = run_program(PROGRAMS / "growth.asc", "--", kind, count)
        yield ratio(work, min(seconds["large"]), min(seconds["small"]), 12, "x the time")
    few, many = (min(native("add", total=tiles * 256, tile=256, rounds=3)) for tiles in (4096, 40960))
    yield ratio("Ten times the instructions", many, few, 12, "x the time")
    few = best_of(lambda: launches(2000), 2)
    yield ratio("Ten times the launches", launches(20_000)[0], few, 12, "x the time")
    yield Figure("Growth over the last 80,000 of 100,000 launches on 16 streams", launches(100_000, 16)[1], 10, "MB")
    with ascendsim.Machine() as machine:
        race[1](np.zeros(8, np.float32), 500_000)
    yield Figure(
        "A race hit a million times", len(machine.findings), 1, "finding", f"count {machine.findings[0].count}"
    )
