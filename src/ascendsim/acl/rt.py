"""The runtime: devices, streams, events and memory. `aclrtSetDevice` is `set_device`."""

from __future__ import annotations

from typing import Any

from ascendsim.acl import _calls


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl.rt", name, globals())


def __dir__() -> list[str]:
    return _calls.names_in("acl.rt")
