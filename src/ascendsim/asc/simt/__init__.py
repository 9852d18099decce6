"""SIMT for Python kernels, on dav-3510. pyasc has none, so the names follow the C API's.

Barriers, fences, atomics and warp operations are not listed here: each comes from its declaration.
"""

from __future__ import annotations

from typing import Any

from ascendsim.asc import _operations
from ascendsim.asc.simt._functions import function, vf_call
from ascendsim.asc.simt._memory import dynamic_ub, load_vector, store_vector, ub_array, volatile
from ascendsim.isa.simt.blocks import WARP_SIZE, Dim3
from ascendsim.isa.simt.operations import thread_on as _thread_on

__all__ = [
    "WARP_SIZE",
    "Dim3",
    "block_dim",
    "block_idx",
    "dynamic_ub",
    "function",
    "grid_dim",
    "load_vector",
    "store_vector",
    "thread_idx",
    "ub_array",
    "vf_call",
    "volatile",
]


def thread_idx() -> Dim3:
    thread = _thread_on(_operations.running_core())
    return thread.shape.threads.at(thread.rank)


def block_dim() -> Dim3:
    return _thread_on(_operations.running_core()).shape.threads


def block_idx() -> Dim3:
    return _thread_on(_operations.running_core()).shape.place


def grid_dim() -> Dim3:
    return _thread_on(_operations.running_core()).shape.grid


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return globals().setdefault(name, _operations.lookup("simt", name, __name__))


def __dir__() -> list[str]:
    return sorted({*__all__, *_operations.names("simt")})
