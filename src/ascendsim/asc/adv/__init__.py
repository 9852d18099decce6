"""pyasc's high-level API."""

from __future__ import annotations

import importlib
from typing import Any

from ascendsim.asc import _operations

# Modules of this package, and groups of operations, whose public names are this package's too.
_MODULES = ("matmul", "matmul_configs")
_GROUPS = ("matmul", "library", "tiling")


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    for module in (importlib.import_module(f"{__name__}._{each}") for each in _MODULES):
        if name in module.__all__:
            return globals().setdefault(name, getattr(module, name))
    group = next((each for each in _GROUPS if name in _operations.names(each)), _GROUPS[0])
    return globals().setdefault(name, _operations.lookup(group, name, __name__))
