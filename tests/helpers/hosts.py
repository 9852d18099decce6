"""For tests that drive a machine through pyACL."""

import sys

import numpy as np

from ascendsim import acl, asc

H2D, D2H, D2D = 1, 2, 3
COUNT = 64


def ok(result):
    """A call's outputs, after asserting that its status is 0."""
    *outputs, status = result if isinstance(result, tuple) else (result,)
    assert status == 0, f"status {status}: {acl.get_recent_err_msg()}"
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def line():
    """The caller's line number. Write it beside a call, to compare with a finding's sites."""
    return sys._getframe(1).f_lineno


def found(machine):
    """Each finding as its kind and its set of lines."""
    return [(finding.kind, {site.line for site in finding.sites}) for finding in machine.findings]


def kinds(machine):
    return [finding.kind for finding in machine.findings]


def pattern(salt=0, count=COUNT, dtype=np.float32):
    return ((np.arange(count) * 37 + salt * 101) % 113 - 56).astype(dtype)


def copy(destination, source, stream):
    """Queue a copy between two device arrays."""
    return acl.rt.memcpy_async(destination.address, destination.nbytes, source.address, source.nbytes, D2D, stream)


def peek(array):
    """Copy a device array to the host without waiting for anything."""
    values = np.empty(array.shape, array.dtype)
    ok(acl.rt.memcpy(values.ctypes.data, values.nbytes, array.address, values.nbytes, D2H))
    return values


@asc.jit
def add_to(x: asc.GlobalAddress, y: asc.GlobalAddress, amount: float):
    """y = x + amount, for COUNT floats."""
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, COUNT)
    asc.data_copy(tile, source, COUNT)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.adds(tile, tile, amount, COUNT)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, COUNT)


@asc.jit
def raises():
    raise ValueError("on purpose")
