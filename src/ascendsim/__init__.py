"""A virtual Ascend server."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ascendsim import _compiled

if TYPE_CHECKING:
    from ascendsim.scripting import CallFailed, DeviceArray, Finding, Machine, Stream

__all__ = ["CallFailed", "DeviceArray", "Finding", "Machine", "Stream"]

_compiled.prefer_compiled()


def __getattr__(name: str) -> Any:
    """Loads NumPy and the machine only when they are first asked for."""
    if name not in __all__:
        raise AttributeError(f"module 'ascendsim' has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("ascendsim.scripting"), name)
