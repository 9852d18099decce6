"""The runtime: devices, streams, events and memory. `aclrtSetDevice` is `set_device`."""

from __future__ import annotations

import ctypes
from typing import Any

from ascendsim.acl import _calls


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl.rt", name, globals())


def __dir__() -> list[str]:
    return _calls.names_in("acl.rt")


def mem_pool_set_attr(pool: int, attribute: int, value: int) -> int:
    number = ctypes.c_uint64(value)
    status: int = _calls.look_up("acl.rt", "mem_pool_set_attr", {})(pool, attribute, ctypes.addressof(number))
    return status


def mem_pool_get_attr(pool: int, attribute: int) -> tuple[int, int]:
    data, status = _calls.look_up("acl.rt", "mem_pool_get_attr", {})(pool, attribute)
    return int.from_bytes(data or b"", "little"), status
