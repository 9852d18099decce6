"""libascendsim_device.so from Python: the fibers that native kernels run on. device/fiber.h has the layouts."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_size_t, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

from ascendsim.machine.launch import Trap
from ascendsim.support.compilers import build_shared_library

WINDOWS, FOOTPRINTS, FOOTPRINT_WORDS, WORDS, RESULTS = 8, 2048, 6, 8192, 32
WRITE, TENSOR, BULK = 1, 2, 4


class Reason(IntEnum):
    ENDED = 0
    FULL = 1
    CALL = 2
    MISS = 3
    STALLED = 4
    PREEMPTED = 5
    CRASHED = 6
    ARRAY = 7


class Mailbox(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("pc", "address", "size", "flags")),
        *((name, c_uint64) for name in ("used_words", "used_footprints", "granted", "storage")),
        ("results", c_uint64 * RESULTS),
        ("windows", c_uint64 * (2 * WINDOWS * 2)),
        ("footprints", c_uint64 * (FOOTPRINTS * FOOTPRINT_WORDS)),
        ("words", c_uint64 * WORDS),
    )


class ModuleRecord(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("start", "end", "data", "data_bytes")),
        ("initial_data", c_char_p),
        ("owner", c_void_p),
    )


@cache
def device_library() -> Path:
    sources = sorted((Path(__file__).parent / "device").glob("*.cpp"))
    return build_shared_library("libascendsim_device.so", sources, flags=["-fvisibility=hidden"], link_flags=["-lrt"])


@cache
def library() -> ctypes.PyDLL:
    # PyDLL keeps the interpreter lock, which is also what keeps two machines' fibers apart.
    loaded = ctypes.PyDLL(str(device_library()))
    loaded.ascendsim_fiber_new.restype = c_void_p
    loaded.ascendsim_fiber_start.argtypes = [c_void_p, c_void_p, c_void_p, c_char_p, c_size_t]
    for name in ("resume", "close_windows", "end", "fingerprint"):
        getattr(loaded, f"ascendsim_fiber_{name}").argtypes = [c_void_p]
    loaded.ascendsim_fiber_fingerprint.restype = c_uint64
    return loaded


_idle: list[Fiber] = []


class Fiber:
    def __init__(self) -> None:
        self._library = library()
        address = self._library.ascendsim_fiber_new()
        if not address:
            raise Trap("there is no memory for another core's stack")
        self._handle = c_void_p(address)
        self.mailbox = Mailbox.from_address(address)
        self.words = memoryview(self.mailbox.words).cast("B")
        self.footprints = memoryview(self.mailbox.footprints).cast("B").cast("Q")

    @classmethod
    def start(cls, module: ModuleRecord, entry: int, arguments: bytes, storage: int) -> Fiber:
        fiber = _idle.pop() if _idle else cls()
        fiber.mailbox.storage, fiber.mailbox.pc = storage, entry + 1
        fiber._library.ascendsim_fiber_start(fiber._handle, ctypes.addressof(module), entry, arguments, len(arguments))
        return fiber

    def resume(self) -> int:
        reason: int = self._library.ascendsim_fiber_resume(self._handle)
        return reason

    def close_windows(self) -> None:
        self._library.ascendsim_fiber_close_windows(self._handle)

    def fingerprint(self) -> int:
        return int(self._library.ascendsim_fiber_fingerprint(self._handle))

    def end(self) -> None:
        self._library.ascendsim_fiber_end(self._handle)
        _idle.append(self)
