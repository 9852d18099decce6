"""Captured and built models. `aclmdlRICaptureBegin` is `ri_capture_begin`."""

from __future__ import annotations

from typing import Any

from ascendsim.acl import _calls


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl.mdl", name, globals())


def __dir__() -> list[str]:
    return _calls.names_in("acl.mdl")
