"""SHMEM in Python kernels. Each function is the C++ one without its `aclshmem_`, `aclshmemx_` or type prefix.

They are not listed here: each comes from its one declaration.
"""

from __future__ import annotations

from typing import Any

from ascendsim.asc import _operations
from ascendsim.isa.shmem.definitions import TEAM_WORLD, ComparisonType, SignalOp

__all__ = ["TEAM_WORLD", "ComparisonType", "SignalOp"]

_CONSTANTS = {**ComparisonType.__members__, **SignalOp.__members__}


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    value = globals()[name] = _CONSTANTS[name] if name in _CONSTANTS else _operations.lookup("shmem", name, __name__)
    return value


def __dir__() -> list[str]:
    return sorted({*__all__, *_CONSTANTS, *_operations.names("shmem")})
