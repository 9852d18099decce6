"""Captured and built models. `aclmdlRICaptureBegin` is `ri_capture_begin`."""

from __future__ import annotations

import ctypes
from typing import Any

from ascendsim.acl import _calls


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl.mdl", name, globals())


def __dir__() -> list[str]:
    return _calls.names_in("acl.mdl")


def ri_capture_thread_exchange_mode(mode: int) -> tuple[int, int]:
    """Set the thread's capture mode. Returns the one before, and the status."""
    value = ctypes.c_int32(mode)
    status = _calls.look_up("acl.mdl", "ri_capture_thread_exchange_mode", {})(ctypes.addressof(value))
    return value.value, status
