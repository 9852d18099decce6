"""Memory mappings at fixed addresses, which the standard mmap module cannot make."""

from __future__ import annotations

import ctypes
import mmap
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PAGE = mmap.PAGESIZE
HUGE_PAGE = 2 << 20
_MADV_COLLAPSE = 25
_MFD_CLOEXEC = 1
_MAP_NORESERVE = 0x4000
_MAP_FIXED, _MAP_FIXED_NOREPLACE = 0x10, 0x100000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
_libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def memory_file(name: str) -> int:
    """As os.memfd_create, which conda's builds of Python lack."""
    descriptor: int = _libc.memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def map_at(address: int, size: int, fd: int = -1, offset: int = 0, *, faults: bool = False, over: bool = False) -> bool:
    """Map a file shared, or private zero pages, exactly at `address`. False if the place is taken, unless `over`."""
    sharing = mmap.MAP_SHARED if fd >= 0 else mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    flags = sharing | _MAP_NORESERVE | (_MAP_FIXED if over else _MAP_FIXED_NOREPLACE)
    placed = _libc.mmap(address, size, 0 if faults else mmap.PROT_READ | mmap.PROT_WRITE, flags, fd, offset)
    if placed not in (address, ctypes.c_void_p(-1).value):
        unmap(placed, size)  # kernels before 4.17 take the address as a hint
    return bool(placed == address)


def unmap(address: int, size: int) -> None:
    _libc.munmap(address, size)


def release_pages(address: int, size: int) -> None:
    """Give back the whole pages of a shared mapping that lie inside the range."""
    start, end = round_up(address, PAGE), (address + size) // PAGE * PAGE
    if start < end:
        _libc.madvise(start, end - start, mmap.MADV_REMOVE)


def use_huge_pages(address: int, size: int) -> None:
    """For a range that is about to be filled. Linux makes and frees a huge page ten times faster than its small ones.

    It has done so for shared memory since release 6.1. If it refuses, small pages serve.
    """
    start, end = round_up(address, HUGE_PAGE), (address + size) // HUGE_PAGE * HUGE_PAGE
    for page in range(start, end, HUGE_PAGE):
        ctypes.string_at(page, 1)  # it passes over a range with no page at all
    if start < end:
        _libc.madvise(start, end - start, _MADV_COLLAPSE)


def array_at(address: int, size: int) -> NDArray[np.uint8]:
    import numpy as np  # the AI CPU scheduler maps memory without it

    return np.asarray(_Bytes(address, size))


def ceil_div(value: int, unit: int) -> int:
    return -(-value // unit)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class _Bytes:
    # Not a ctypes array: ctypes keeps a type for each length for ever.
    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {"data": (address, False), "shape": (size,), "typestr": "|u1", "version": 3}


def keep_freed_memory() -> None:
    """By default glibc hands large temporary arrays back at once, and faulting in the next costs more than its sums."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        _libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
