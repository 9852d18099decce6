"""How cost grows with instructions and launches, and how much memory a machine takes."""

import subprocess
import sys
import time

import numpy as np
from harness import Figure, best_of, ratio, resident_megabytes
from kernels import native

import ascendsim
from ascendsim import asc

_IDLE = """
import ascendsim, harness
with ascendsim.Machine(devices=8) as machine:
    for device in range(8):
        machine.stream(device)
    print(harness.resident_megabytes())
"""
_GIBIBYTE = """
import runpy, numpy as np, ascendsim, harness
add = runpy.run_path("../examples/add.py")["add"]
count = (1 << 30) // 12 // 8192 * 8192
with ascendsim.Machine() as machine:
    x, y, z = (machine.empty(count) for _ in range(3))
    ascendsim.acl.rt.set_device(0)
    for array in (x, y):
        assert ascendsim.acl.rt.memset(array.address, array.nbytes, 1, array.nbytes) == 0
    add[8](x, y, z, count, 8192)
    assert not machine.findings
    print(harness.resident_megabytes(peak=True))
"""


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
        start = time.perf_counter()
        for index in range(count):
            if index == count // 5:
                before = resident_megabytes()
            move_tile.queue[1, queues[index % streams]](x, y, index % 4096)
            if index % 1000 == 999:
                machine.synchronize()
        machine.synchronize()
        assert not machine.findings
        return time.perf_counter() - start, resident_megabytes() - before


def in_new_process(script):
    folder = sys.modules["harness"].PROGRAMS.parent
    script = "import ascendsim.acl\n" + script
    return float(subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, check=True).stdout)


def measure():
    few, many = (native("add", total=tiles * 256, tile=256, rounds=3) for tiles in (4096, 40960))
    yield ratio("Ten times the instructions", many, few, 12, "x the time")
    few = best_of(lambda: launches(2000), 2)
    yield ratio("Ten times the launches", launches(20_000)[0], few, 12, "x the time")
    yield Figure("Growth over the last 80,000 of 100,000 launches on 16 streams", launches(100_000, 16)[1], 10, "MB")
    with ascendsim.Machine() as machine:
        race[1](np.zeros(8, np.float32), 500_000)
    yield Figure(
        "A race hit a million times", len(machine.findings), 1, "finding", f"count {machine.findings[0].count}"
    )
    yield Figure("An idle machine of 8 devices", in_new_process(_IDLE), 150, "MB")
    yield Figure("Peak memory with 1 GiB of buffers", in_new_process(_GIBIBYTE), 1.5 * 1074 + 200, "MB")
