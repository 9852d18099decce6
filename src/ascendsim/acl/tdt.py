"""Channels and queues. `acltdtCreateQueue` is `create_queue`."""

from __future__ import annotations

from typing import Any

from ascendsim.acl import _calls


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl.tdt", name, globals())


def __dir__() -> list[str]:
    return _calls.names_in("acl.tdt")
