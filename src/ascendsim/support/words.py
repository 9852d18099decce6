"""Native memory as bytes and 64-bit words, and calls of native functions. words.c does the same, faster."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from ascendsim._compiled import extension

_NATIVE = extension("words")
_FUNCTION = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)  # it keeps the interpreter lock


def _words_at(address: int, count: int) -> tuple[int, ...]:
    return tuple(memoryview(ctypes.string_at(address, 8 * count)).cast("Q"))


def _set_words(address: int, *words: int) -> None:
    (ctypes.c_uint64 * len(words)).from_address(address)[:] = list(words)


def _call_with(function: int, pointer: int) -> int:
    return int(_FUNCTION(function)(pointer))


bytes_at: Callable[..., bytes] = getattr(_NATIVE, "bytes_at", ctypes.string_at)
words_at: Callable[..., Any] = getattr(_NATIVE, "words_at", _words_at)
set_words: Callable[..., object] = getattr(_NATIVE, "set_words", _set_words)
call_with: Callable[..., int] = getattr(_NATIVE, "call_with", _call_with)
