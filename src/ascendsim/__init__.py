"""A virtual Ascend server."""
# ruff: noqa: E402

from __future__ import annotations

from ascendsim.support.interrupts import guard_start

guard_start()  # before anything that takes time to load

from typing import TYPE_CHECKING

from ascendsim import _compiled
from ascendsim.support.lazy_names import lazy_names

if TYPE_CHECKING:
    from ascendsim.scripting import CallFailed, DeviceArray, Finding, Machine, SourceLine, Stream

__all__ = ["CallFailed", "DeviceArray", "Finding", "Machine", "SourceLine", "Stream"]

_compiled.prefer_compiled()

__getattr__, __dir__ = lazy_names(globals(), ".scripting")  # NumPy and the machine load on first use
