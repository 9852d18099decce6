"""The host's side of a launch: its calls to the machine, and the arrays that it lends to a kernel."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.asc._tensors import GlobalAddress
from ascendsim.isa.dtypes import from_numpy
from ascendsim.remote.calling import CallFailed, checked_call
from ascendsim.support.arrays import without_torch


class KernelError(CallFailed):
    """A launch was refused, or its kernel failed."""


def call(name: str, *arguments: object) -> Any:
    return checked_call(name, *arguments, error=KernelError)


def current_device() -> int:
    """The calling thread's device; the first, if it has chosen none."""
    try:
        return int(call("aclrtGetDevice"))
    except KernelError:
        call("aclrtSetDevice", 0)
        return 0


def as_host_array(value: Any) -> NDArray[Any] | None:
    """A NumPy view of a NumPy array or a CPU torch tensor."""
    value = without_torch(value)
    return value if isinstance(value, np.ndarray) else None


class LentArrays:
    """Device copies of host arrays, for one launch. An array that is passed twice has one copy."""

    def __init__(self, device: int) -> None:
        self._device = device
        self._copies: dict[tuple[object, ...], tuple[NDArray[Any], int]] = {}

    def lend(self, array: NDArray[Any]) -> GlobalAddress:
        dtype = from_numpy(array.dtype)
        key = (array.ctypes.data, array.shape, array.strides, array.itemsize)
        if key not in self._copies:
            packed = np.ascontiguousarray(array)
            self._copies[key] = (array, call("lend array", self._device, packed.ctypes.data, packed.nbytes))
        return GlobalAddress(self._copies[key][1], dtype)

    def copy_back(self) -> None:
        """Of arrays that overlap on the host, only those that the kernel has changed: the others would undo that."""
        lent = list(self._copies.values())
        results = []
        for array, address in lent:
            if array.flags.writeable:
                overlaps = any(other is not array and np.may_share_memory(array, other) for other, _ in lent)
                packed = array if array.flags.c_contiguous and not overlaps else np.empty(array.shape, array.dtype)
                call("read array", packed.ctypes.data, address, packed.nbytes)
                if packed is not array and packed.tobytes() != array.tobytes():
                    results.append((array, packed))
        for array, packed in results:
            array[...] = packed

    def free(self) -> None:
        while self._copies:
            call("aclrtFree", self._copies.popitem()[1][1])
