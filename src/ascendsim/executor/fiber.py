"""libascendsim_device.so from Python: the fibers that native kernels run on. device/fiber.h has the layouts."""

from __future__ import annotations

import ctypes
from ctypes import c_bool, c_char_p, c_size_t, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Final

from ascendsim.machine.launch import Trap
from ascendsim.support.compilers import as_one_unit, build_shared_library
from ascendsim.support.words import call_with

WINDOWS: Final = 8
FOOTPRINT_WORDS: Final = 6
FOOTPRINTS, WORDS, RESULTS = 2048, 65536, 32
WRITE: Final = 1
TENSOR: Final = 2
BULK: Final = 4
VOLATILE: Final = 8
ATOMIC, AFTER_FENCE, POLLED = 16, 32, 64


class Reason(IntEnum):
    ENDED = 0
    FULL = 1
    CALL = 2
    MISS = 3
    STALLED = 4
    PREEMPTED = 5
    CRASHED = 6
    ARRAY = 7
    YIELDED = 8
    MISALIGNED = 9
    DIVERGED = 10
    OVER_BOUND = 11
    BAD_ATOMIC = 12
    NO_THREAD = 13
    CROWDED = 14
    REGISTER_PROBLEM = 15
    VARIABLE = 16
    DIVIDED_BY_ZERO = 17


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
    unit = {"device.cpp": as_one_unit(Path(__file__).parent / "device")}
    flags = ["-fvisibility=hidden", "-fno-stack-clash-protection", "-fno-omit-frame-pointer"]
    flags.append("-U_FORTIFY_SOURCE")  # it forbids a jump to another stack
    return build_shared_library("libascendsim_device.so", [], generated=unit, flags=flags, link_flags=["-lrt"])


@cache
def library() -> ctypes.PyDLL:
    # PyDLL keeps the interpreter lock, which is also what keeps two machines' fibers apart.
    loaded = ctypes.PyDLL(str(device_library()))
    loaded.ascendsim_fiber_new.restype = c_void_p
    loaded.ascendsim_fiber_start.argtypes = [c_void_p, c_void_p, c_void_p, c_char_p, c_size_t]
    for name in ("resume", "close_windows", "end", "fingerprint", "save", "restore"):
        getattr(loaded, f"ascendsim_fiber_{name}").argtypes = [c_void_p]
    loaded.ascendsim_call_fingerprint.argtypes = [c_void_p]
    loaded.ascendsim_fiber_fingerprint.restype = loaded.ascendsim_call_fingerprint.restype = c_uint64
    loaded.ascendsim_call_start.argtypes = [c_void_p, c_void_p, c_void_p, c_char_p, c_size_t, c_char_p, c_bool]
    loaded.ascendsim_call_grant.argtypes = [c_void_p, c_uint64, c_uint64, c_uint64, c_bool]
    loaded.ascendsim_call_registers.argtypes = [c_void_p, c_char_p, c_size_t]
    loaded.ascendsim_call_nudge.argtypes = [c_void_p, c_uint64]
    loaded.ascendsim_call_hand_over.restype = loaded.ascendsim_call_undefined.restype = c_void_p
    loaded.ascendsim_callers.argtypes, loaded.ascendsim_callers.restype = [c_uint64], ctypes.POINTER(c_uint64)
    return loaded


def callers_of(pc: int) -> list[int]:
    """The return addresses that led to a kernel's code address when it was first seen, innermost first."""
    found = library().ascendsim_callers(pc)
    return list(takewhile(bool, (found[index] for index in count()))) if found else []


_idle: list[Fiber] = []
_idle_for_calls: list[CallFiber] = []


class Fiber:
    def __init__(self) -> None:
        self._library = library()
        address = self._library.ascendsim_fiber_new()
        if not address:
            raise Trap("there is no memory for another core's stack")
        self.address, self._handle = address, c_void_p(address)
        self.resume_function = ctypes.cast(self._library.ascendsim_fiber_resume, c_void_p).value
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
        return call_with(self.resume_function, self.address)

    def close_windows(self) -> None:
        self._library.ascendsim_fiber_close_windows(self._handle)

    def fingerprint(self) -> int:
        return int(self._library.ascendsim_fiber_fingerprint(self._handle))

    def save(self) -> None:
        """Only one fiber at a time, until `restore`."""
        self._library.ascendsim_fiber_save(self._handle)

    def restore(self) -> None:
        self._library.ascendsim_fiber_restore(self._handle)

    def end(self) -> None:
        self._library.ascendsim_fiber_end(self._handle)
        _idle.append(self)


class CallFiber(Fiber):
    """Runs a core's vector functions, one at a time. device/call.h is the other end."""

    @classmethod
    def take(cls) -> CallFiber:
        return _idle_for_calls.pop() if _idle_for_calls else cls()

    def call(self, scalar: Fiber, function: int, arguments: bytes, shape: bytes | None, *, checked: bool) -> None:
        self.mailbox.pc = function + 1
        start = self._library.ascendsim_call_start
        start(self._handle, scalar._handle, function, arguments, len(arguments), shape, checked)

    def use_registers(self, settings: bytes) -> None:
        self._library.ascendsim_call_registers(self._handle, settings, len(settings))

    def undefined_bytes(self) -> int:
        """The address of a register function's shadow of UB, or 0 if all that it stored is defined."""
        return self._library.ascendsim_call_undefined(self._handle) or 0

    @property
    def thread(self) -> int:
        """The running thread's place in its block, or -1."""
        return int(self._library.ascendsim_call_thread(self._handle))

    def grant(self, space_address: int, start: int, end: int, *, write: bool) -> None:
        self._library.ascendsim_call_grant(self._handle, space_address, start, end, write)

    def hand_over(self) -> bytes:
        address = self._library.ascendsim_call_hand_over(self._handle)
        return ctypes.string_at(address, 8 * c_uint64.from_address(address).value)

    def spinners_fingerprint(self) -> int:
        return int(self._library.ascendsim_call_fingerprint(self._handle))

    def nudge(self, tries: int) -> None:
        self._library.ascendsim_call_nudge(self._handle, tries)

    def end(self) -> None:
        _idle_for_calls.append(self)
