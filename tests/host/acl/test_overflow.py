"""Saturation mode and the overflow status."""

import numpy as np
import pytest
from helpers.hosts import ok
from helpers.kernels import DAV_3510, barrier, gm, ub

from ascendsim import acl, asc

SATURATION, INFNAN = 0, 1
SMALL = np.arange(-64, 64, dtype=np.float32)
LARGE = SMALL * 1000


@asc.jit
def doubled_half(x: asc.GlobalAddress, y: asc.GlobalAddress):
    floats, halves = ub(asc.float32, 0, 128), ub(asc.float16, 512, 128)
    asc.data_copy(floats, gm(x), 128)
    barrier()
    asc.cast(halves, floats, asc.RoundMode.CAST_NONE, 128)
    barrier()
    asc.add(halves, halves, halves, 128)
    barrier()
    asc.data_copy(gm(y), halves, 128)


def doubled(machine, stream, values):
    x, y = machine.array(values), machine.empty(128, np.float16)
    doubled_half[1, stream](x, y)
    ok(acl.rt.synchronize_stream(stream))
    return y.numpy()


def status(machine, stream):
    words = machine.empty(16, np.uint32)
    ok(acl.rt.get_overflow_status(words.address, 64, stream))
    ok(acl.rt.synchronize_stream(stream))
    return words.numpy()[0]


def saturating_stream(switch):
    ok(acl.rt.set_device_sat_mode(SATURATION))
    stream = ok(acl.rt.create_stream())
    ok(acl.rt.set_stream_overflow_switch(stream, switch))
    return stream


def test_only_the_streams_created_afterwards_saturate(machine):
    earlier, later = ok(acl.rt.create_stream()), saturating_stream(0)
    assert ok(acl.rt.get_device_sat_mode()) == SATURATION
    with np.errstate(over="ignore"):
        exact = LARGE.astype(np.float16) * np.float16(2)
    for stream, expected in [(earlier, exact), (later, np.clip(exact, -65504, 65504)), (earlier, exact)]:
        np.testing.assert_array_equal(doubled(machine, stream, LARGE), expected)
    assert status(machine, later) == 0, "its switch is off"


@pytest.mark.parametrize("values", [LARGE, np.where(SMALL == 3, np.nan, SMALL)], ids=["in the sum", "in the cast"])
def test_the_status_is_the_devices_and_stays_until_it_is_reset(machine, values):
    stream, other = saturating_stream(1), ok(acl.rt.create_stream())
    doubled(machine, stream, SMALL)
    assert status(machine, other) == 0
    doubled(machine, stream, values)
    doubled(machine, stream, SMALL)
    assert status(machine, other) == 1
    ok(acl.rt.reset_overflow_status(other))
    assert status(machine, other) == 0
    assert machine.findings == []


@pytest.mark.parametrize("machine", [DAV_3510], indirect=True)
def test_the_newer_chip_has_no_saturation_mode(machine):
    assert acl.rt.set_device_sat_mode(SATURATION) == 207000
    assert ok(acl.rt.get_device_sat_mode()) == INFNAN
