"""Native memory as bytes and 64-bit words, and calls of native functions. words.c does the same, faster."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from ascendsim._compiled import extension

_NATIVE = extension("words")


def _words_at(address: int, count: int) -> tuple[int, ...]:
    return tuple(memoryview(ctypes.string_at(address, 8 * count)).cast("Q"))


def _set_words(address: int, *words: int) -> None:
    (ctypes.c_uint64 * len(words)).from_address(address)[:] = list(words)


def _copy_into(target: bytearray, offset: int, address: int, size: int) -> None:
    target[offset : offset + size] = ctypes.string_at(address, size)


def _call(function: int, *arguments: int | bytes) -> int:
    """It keeps the interpreter lock. For bytes the function gets their address."""
    return int(ctypes.PYFUNCTYPE(ctypes.c_uint64, *[ctypes.c_void_p] * len(arguments))(function)(*arguments))


bytes_at: Callable[..., bytes] = getattr(_NATIVE, "bytes_at", ctypes.string_at)
words_at: Callable[..., Any] = getattr(_NATIVE, "words_at", _words_at)
set_words: Callable[..., object] = getattr(_NATIVE, "set_words", _set_words)
copy_into: Callable[..., object] = getattr(_NATIVE, "copy_into", _copy_into)
call: Callable[..., int] = getattr(_NATIVE, "call", _call)
