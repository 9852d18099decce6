import ctypes
from pathlib import Path

import pytest
from helpers.hosts import COUNT, D2H, H2D, found, line, ok, pattern
from helpers.programs import Program

from ascendsim import acl

PROGRAM = Program(Path(__file__).with_name("pinned.cpp"))
CLEAN = ["event", "query", "slots", "same_bytes", "waited", "round_trip", "neighbour", "callbacks", "replayed"]
BYTES = 4 * COUNT


@pytest.mark.parametrize("case", [*CLEAN, *PROGRAM.bugs])
def test_a_built_host(case):
    assert "failed" not in PROGRAM.check(case).out


@pytest.mark.parametrize("waits", [True, False])
def test_a_python_host_rewrites_the_source(machine, waits):
    stream, x, pinned = machine.stream(), machine.empty(COUNT), ok(acl.rt.malloc_host(BYTES))
    for step in range(2):
        values = pattern(step)
        ctypes.memmove(pinned, values.ctypes.data, BYTES)
        copied_at = ok(acl.rt.memcpy_async(x.address, BYTES, pinned, BYTES, H2D, stream)) or line()
        if waits:
            stream.synchronize()
    assert (x.numpy() == pattern(1)).all()
    assert found(machine) == ([] if waits else [("race", {copied_at})])
    ok(acl.rt.free_host(pinned))


@pytest.mark.parametrize("waits", [True, False])
def test_a_python_host_reads_the_destination(machine, waits):
    stream, x, pinned = machine.stream(), machine.array(pattern()), ok(acl.rt.malloc_host(BYTES))
    copied_at = ok(acl.rt.memcpy_async(pinned, BYTES, x.address, BYTES, D2H, stream)) or line()
    if waits:
        stream.synchronize()
    values, read_at = acl.util.ptr_to_numpy(pinned, [COUNT], 11), line()
    stream.synchronize()
    assert found(machine) == ([] if waits else [("race", {copied_at, read_at})])
    assert not waits or (values == pattern()).all()
    ok(acl.rt.free_host(pinned))
