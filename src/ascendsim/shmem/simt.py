"""SHMEM for the threads of Python SIMT functions. As in C++, the threads move the elements themselves."""

from __future__ import annotations

from math import prod
from typing import Literal

from ascendsim.asc import GlobalAddress, simt
from ascendsim.isa.dtypes import Scalar
from ascendsim.shmem import device

Scope = Literal["thread", "warp", "block"]  # all its threads make the call, with the same arguments

my_pe, n_pes, ptr = device.my_pe, device.n_pes, device.ptr


def p(dst: GlobalAddress, value: Scalar, pe: int) -> None:
    ptr(dst, pe)[0] = value


def g(src: GlobalAddress, pe: int) -> Scalar:
    value: Scalar = ptr(src, pe)[0]
    return value


def put(dst: GlobalAddress, src: GlobalAddress, count: int, pe: int, scope: Scope = "thread") -> None:
    _copy(ptr(dst, pe), src, count, scope)


def get(dst: GlobalAddress, src: GlobalAddress, count: int, pe: int, scope: Scope = "thread") -> None:
    _copy(dst, ptr(src, pe), count, scope)


put_nbi, get_nbi = put, get


def _copy(dst: GlobalAddress, src: GlobalAddress, count: int, scope: Scope) -> None:
    first, step = _share(scope)
    _meet(scope)
    for index in range(first, count, step):
        dst[index] = src[index]
    _meet(scope)


def _share(scope: Scope) -> tuple[int, int]:
    index, extents = simt.thread_idx(), simt.block_dim()
    rank, threads = (index.z * extents.y + index.y) * extents.x + index.x, prod(extents)
    lane = rank % simt.WARP_SIZE
    shares = {"thread": (0, 1), "warp": (lane, min(simt.WARP_SIZE, threads - rank + lane)), "block": (rank, threads)}
    if scope not in shares:
        raise ValueError(f"scope is thread, warp or block, not {scope!r}")
    return shares[scope]


def _meet(scope: Scope) -> None:
    if scope == "block":
        simt.syncthreads()
    elif scope == "warp":
        simt.active_mask()
