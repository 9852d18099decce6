"""libascendsim_device.so from Python: the fibers that native kernels run on. device/fiber.h has the layouts."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Final

from ascendsim.machine.launch import Trap
from ascendsim.support.compilers import as_one_unit, build_shared_library
from ascendsim.support.words import bytes_at, call, words_at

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
    # PyDLL and `call` keep the interpreter lock, which is also what keeps two machines' fibers apart.
    loaded = ctypes.PyDLL(str(device_library()))
    loaded.ascendsim_callers.argtypes, loaded.ascendsim_callers.restype = [c_uint64], ctypes.POINTER(c_uint64)
    return loaded


class _Functions(dict[str, int]):
    """The addresses of the library's functions, by their names after `ascendsim_`."""

    def __missing__(self, name: str) -> int:
        address = self[name] = ctypes.cast(library()[f"ascendsim_{name}"], c_void_p).value or 0
        return address


_FUNCTIONS: Final = _Functions()


def callers_of(pc: int) -> list[int]:
    """The return addresses that led to a kernel's code address when it was first seen, innermost first."""
    found = library().ascendsim_callers(pc)
    return list(takewhile(bool, (found[index] for index in count()))) if found else []


_idle: list[Fiber] = []
_idle_for_calls: list[CallFiber] = []


class Fiber:
    def __init__(self) -> None:
        self.address = call(_FUNCTIONS["fiber_new"])
        if not self.address:
            raise Trap("there is no memory for another core's stack")
        self.resume_function = _FUNCTIONS["fiber_resume"]
        self.mailbox = Mailbox.from_address(self.address)
        self.words = memoryview(self.mailbox.words).cast("B")
        self.footprints = memoryview(self.mailbox.footprints).cast("B").cast("Q")

    @classmethod
    def start(cls, module: int, entry: int, arguments: bytes, storage: int) -> Fiber:
        """`module` is the address of a ModuleRecord."""
        fiber = _idle.pop() if _idle else cls()
        call(_FUNCTIONS["fiber_start"], fiber.address, module, entry, arguments, len(arguments), storage)
        return fiber

    def resume(self) -> int:
        return call(self.resume_function, self.address)

    def close_windows(self) -> None:
        call(_FUNCTIONS["fiber_close_windows"], self.address)

    def fingerprint(self) -> int:
        return call(_FUNCTIONS["fiber_fingerprint"], self.address)

    def save(self) -> None:
        """Only one fiber at a time, until `restore`."""
        call(_FUNCTIONS["fiber_save"], self.address)

    def restore(self) -> None:
        call(_FUNCTIONS["fiber_restore"], self.address)

    def end(self) -> None:
        call(_FUNCTIONS["fiber_end"], self.address)
        _idle.append(self)


class CallFiber(Fiber):
    """Runs a core's vector functions, one at a time. device/call.h is the other end."""

    @classmethod
    def take(cls) -> CallFiber:
        return _idle_for_calls.pop() if _idle_for_calls else cls()

    def call(self, scalar: Fiber, function: int, arguments: bytes, shape: bytes | None, *, checked: bool) -> None:
        start = _FUNCTIONS["call_start"]
        call(start, self.address, scalar.address, function, arguments, len(arguments), shape or 0, int(checked))

    def use_registers(self, settings: bytes) -> None:
        call(_FUNCTIONS["call_registers"], self.address, settings, len(settings))

    def undefined_bytes(self) -> int:
        """The address of a register function's shadow of UB, or 0 if all that it stored is defined."""
        return call(_FUNCTIONS["call_undefined"], self.address)

    @property
    def thread(self) -> int:
        """The running thread's place in its block, or -1."""
        return ctypes.c_int(call(_FUNCTIONS["call_thread"], self.address)).value

    def grant(self, space_address: int, start: int, end: int, *, write: bool) -> None:
        call(_FUNCTIONS["call_grant"], self.address, space_address, start, end, int(write))

    def hand_over(self) -> bytes:
        address = call(_FUNCTIONS["call_hand_over"], self.address)
        return bytes_at(address, 8 * words_at(address, 1)[0])

    def spinners_fingerprint(self) -> int:
        return call(_FUNCTIONS["call_fingerprint"], self.address)

    def nudge(self, tries: int) -> None:
        call(_FUNCTIONS["call_nudge"], self.address, tries)

    def end(self) -> None:
        _idle_for_calls.append(self)
