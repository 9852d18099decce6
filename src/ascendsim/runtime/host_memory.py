"""How the machine reaches into a host process: its memory and its functions."""

from __future__ import annotations

import ctypes
import errno
import itertools
import os
from collections.abc import Callable
from typing import Protocol


class BadHostAddress(Exception):
    """A host pointer that is not mapped. The call then fails with an invalid-parameter error."""


class HostMemory(Protocol):
    """Used only by the thread that is in the call. Each method may raise `BadHostAddress`."""

    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def read_string(self, address: int) -> str: ...

    def copy_to_machine(self, machine_address: int, host_address: int, size: int) -> None: ...

    def copy_from_machine(self, host_address: int, machine_address: int, size: int) -> None: ...

    def map_pinned(self, address: int, size: int) -> None:
        """Let the host read and write these pages of the machine's memory, at the same address."""

    def unmap_pinned(self, address: int, size: int) -> None: ...

    def protect_pinned(self, address: int, size: int, access: int) -> None:
        """As mprotect. A host that cannot report its faults leaves the pages open."""

    def call(self, function: int, *words: int) -> int:
        """Run a host function on the calling thread. It may make host calls of its own."""


_libc = ctypes.CDLL(None, use_errno=True)
_Span = ctypes.c_uint64 * 2
_libc.process_vm_readv.restype = ctypes.c_ssize_t
_libc.process_vm_readv.argtypes = [ctypes.c_int, _Span, ctypes.c_ulong, _Span, ctypes.c_ulong, ctypes.c_ulong]

# Python functions stand in the table under numbers that no code address can have.
_python_functions: dict[int, Callable[..., object]] = {}
FIRST_PYTHON_FUNCTION = 1 << 62
_function_numbers = itertools.count(FIRST_PYTHON_FUNCTION)


def function_number(function: Callable[..., object]) -> int:
    """The number under which a Python function is passed where C passes a function pointer."""
    for number, known in _python_functions.items():
        if known == function:
            return number
    number = next(_function_numbers)
    _python_functions[number] = function
    return number


def _move(destination: int, source: int, size: int) -> None:
    """Copy through the kernel, so that a wild pointer is an error rather than a crash."""
    while size:
        moved = _libc.process_vm_readv(os.getpid(), _Span(destination, size), 1, _Span(source, size), 1, 0)
        if moved < 0 and ctypes.get_errno() in (errno.EPERM, errno.ENOSYS):
            ctypes.memmove(destination, source, size)
            return
        if moved <= 0:
            raise BadHostAddress(f"cannot copy {size} bytes from {source:#x} to {destination:#x}: not mapped")
        destination, source, size = destination + moved, source + moved, size - moved


class LocalMemory:
    """The memory and functions of this very process."""

    def read(self, address: int, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        _move(ctypes.addressof(buffer), address, size)
        return buffer.raw

    def write(self, address: int, data: bytes) -> None:
        buffer = ctypes.create_string_buffer(data, len(data))
        _move(address, ctypes.addressof(buffer), len(data))

    def read_string(self, address: int) -> str:
        text = b""
        while b"\0" not in text:
            start = address + len(text)
            text += self.read(start, 256 - start % 256)
        return os.fsdecode(text.partition(b"\0")[0])

    def copy_to_machine(self, machine_address: int, host_address: int, size: int) -> None:
        _move(machine_address, host_address, size)

    def copy_from_machine(self, host_address: int, machine_address: int, size: int) -> None:
        _move(host_address, machine_address, size)

    def map_pinned(self, address: int, size: int) -> None:
        """A host that embeds the machine already sees all its memory."""

    def unmap_pinned(self, address: int, size: int) -> None:
        """See `map_pinned`."""

    def protect_pinned(self, address: int, size: int, access: int) -> None:
        """Its pages are the machine's own."""

    def call(self, function: int, *words: int) -> int:
        if function not in _python_functions:
            raise BadHostAddress(f"{function:#x} is not a Python function")
        result = _python_functions[function](*words)
        return result if isinstance(result, int) else 0
