"""How much memory a machine takes."""

import subprocess
import sys
from collections.abc import Iterator

from harness import PROGRAMS, Figure

_IDLE = """
import ascendsim, ascendsim.acl, harness
with ascendsim.Machine(devices=8) as machine:
    for device in range(8):
        machine.stream(device)
    print(harness.resident_megabytes())
"""
_GIBIBYTE = """
import runpy, numpy as np, ascendsim, ascendsim.acl, harness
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


def in_new_process(script: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", script], cwd=PROGRAMS.parent))


def measure() -> Iterator[Figure]:
    yield Figure("An idle machine of 8 devices", in_new_process(_IDLE), 150, "MB")
    yield Figure("Peak memory with 1 GiB of buffers", in_new_process(_GIBIBYTE), 1.5 * 1074 + 200, "MB")
