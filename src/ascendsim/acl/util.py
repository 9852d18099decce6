"""Between Python objects and the addresses that the calls take."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.remote.calling import checked_call
from ascendsim.runtime.errors import AclCode
from ascendsim.runtime.host_memory import BadHostAddress, LocalMemory

__all__ = [
    "bytes_to_ptr",
    "numpy_contiguous_to_ptr",
    "numpy_to_ptr",
    "ptr_to_bytes",
    "ptr_to_numpy",
    "start_thread",
    "stop_thread",
]

_TYPES_BY_NUMBER = {np.dtype(code).num: np.dtype(code) for code in "?bBhHiIlLqQefdFD"}
_threads: dict[int, threading.Thread] = {}


def bytes_to_ptr(data: bytes) -> int:
    """The caller keeps `data` alive."""
    return int(np.frombuffer(data, np.uint8).ctypes.data)


def ptr_to_bytes(ptr: int, size: int) -> bytes:
    """A copy of host memory."""
    from ascendsim.machine.memory import FIRST_BASE, LAST_BASE, MAPPING_BYTES, PINNED_OFFSET
    from ascendsim.remote import session

    if FIRST_BASE <= ptr < LAST_BASE:
        if (ptr - FIRST_BASE) % MAPPING_BYTES < PINNED_OFFSET:
            raise ValueError(f"{ptr:#x} is device memory: copy it to the host with acl.rt.memcpy first")
        if session.existing() is not None:
            checked_call("read pinned memory", int(ptr), int(size))
    try:
        return LocalMemory().read(ptr, size)
    except BadHostAddress:
        raise ValueError(f"the {size} bytes at {ptr:#x} are not host memory") from None


def numpy_to_ptr(array: NDArray[Any]) -> int:
    """The caller keeps `array` alive."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    if not array.flags.c_contiguous:
        raise ValueError("the array is not contiguous: use numpy_contiguous_to_ptr")
    return int(array.ctypes.data)


def numpy_contiguous_to_ptr(array: NDArray[Any]) -> tuple[int, NDArray[Any]]:
    contiguous = np.ascontiguousarray(array)
    return numpy_to_ptr(contiguous), contiguous


def ptr_to_numpy(ptr: int, shape: Sequence[int], type_number: int) -> NDArray[Any]:
    """A copy of host memory. `type_number` is NumPy's own: 5 is int32, 11 float32, 23 float16."""
    if type_number not in _TYPES_BY_NUMBER:
        raise ValueError(f"{type_number} is not the number of a numeric NumPy type")
    dtype = _TYPES_BY_NUMBER[type_number]
    return np.frombuffer(bytearray(ptr_to_bytes(ptr, math.prod(shape) * dtype.itemsize)), dtype).reshape(shape)


def start_thread(function: Callable[[Any], object], arguments: Any) -> tuple[int, int]:
    """Runs `function(arguments)`. The id is what `acl.rt.subscribe_report` takes."""
    thread = threading.Thread(target=function, args=(arguments,), daemon=True)
    thread.start()
    assert thread.ident is not None
    _threads[thread.ident] = thread
    return thread.ident, 0


def stop_thread(thread_id: int) -> int:
    """Waits for the thread's function to return."""
    if thread_id not in _threads:
        return int(AclCode.INVALID_PARAM)
    _threads.pop(thread_id).join()
    return 0
