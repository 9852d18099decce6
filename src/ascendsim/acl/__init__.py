"""pyACL's calls. Pointers and handles are integers; a call returns its outputs first and its status last."""

from __future__ import annotations

from typing import Any

from ascendsim.acl import _calls, mdl, rt, tdt, util

__all__ = ["init", "mdl", "rt", "tdt", "util"]


def init(config_path: str | None = None) -> int:
    """`aclInit`. The path names a JSON file."""
    status: int = _calls.look_up("acl", "init", {})(config_path)
    return status


def __getattr__(name: str) -> Any:
    return _calls.look_up("acl", name, globals())


def __dir__() -> list[str]:
    return sorted({*__all__, *_calls.names_in("acl")})
