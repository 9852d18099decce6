"""SHMEM with buffers in place of addresses. A call that fails raises ShmemError."""

from __future__ import annotations

from dataclasses import dataclass
from typing import SupportsIndex

from ascendsim import shmem
from ascendsim.host.shmem.definitions import VERSION
from ascendsim.shmem._calling import call
from ascendsim.shmem.core import direct
from ascendsim.shmem.core.direct import (
    ComparisonType,
    InitStatus,
    SignalOp,
    init_status,
    my_pe,
    n_pes,
    team_my_pe,
    team_n_pes,
)

__all__ = [
    "Buffer",
    "ComparisonType",
    "InitStatus",
    "SignalOp",
    "buffer",
    "direct",
    "finalize",
    "free",
    "get",
    "get_peer_buffer",
    "get_unique_id",
    "get_version",
    "init",
    "init_status",
    "my_pe",
    "n_pes",
    "put",
    "put_signal",
    "quiet",
    "signal_op",
    "signal_wait",
    "team_my_pe",
    "team_n_pes",
]

Stream = SupportsIndex | None  # None and 0 are the library's own
_DEFAULT_HEAP_BYTES = 1 << 30


@dataclass(frozen=True)
class Buffer:
    addr: int
    length: int  # bytes

    @property
    def address(self) -> int:
        return self.addr


def get_version() -> str:
    return ".".join(map(str, VERSION))


def get_unique_id(empty: bool = False) -> bytes:
    """`empty` gives a placeholder, for the PEs that will receive the real one."""
    return b"" if empty else shmem.aclshmem_get_unique_id()


def init(
    device: int | None = None,
    uid: bytes | None = None,
    rank: int | None = None,
    nranks: int | None = None,
    mpi_comm: object = None,
    initializer_method: str = "",
    mem_size: int | None = None,
) -> None:
    if initializer_method != "uid" or mpi_comm is not None:
        raise ValueError('shmem.core.init takes only initializer_method="uid", and no mpi_comm')
    if uid is None or rank is None or nranks is None:
        raise ValueError("shmem.core.init needs uid, rank and nranks")
    if device is not None:
        call("aclrtSetDevice", device)
    shmem._init(shmem.InitAttr(rank, nranks, "", _DEFAULT_HEAP_BYTES if mem_size is None else mem_size), bytes(uid))


def finalize() -> None:
    call("aclshmem_finalize")


def buffer(size: int, release: bool = False, except_on_del: bool = True) -> Buffer:
    """`release` and `except_on_del` are reserved, and have no effect."""
    if size <= 0:
        raise ValueError(f"a buffer cannot have {size} bytes")
    return Buffer(call("aclshmem_malloc", size), size)


def free(buf: Buffer) -> None:
    call("aclshmem_free", buf)


def get_peer_buffer(buf: Buffer, pe: int) -> Buffer:
    return Buffer(call("aclshmem_ptr", buf, pe), buf.length)


def _size(dst: Buffer, src: Buffer) -> int:
    return min(dst.length, src.length)


def put(dst: Buffer, src: Buffer, remote_pe: int = -1, stream: Stream = None) -> None:
    call("aclshmemx_putmem_on_stream", dst, src, _size(dst, src), remote_pe, stream)


def get(dst: Buffer, src: Buffer, remote_pe: int = -1, stream: Stream = None) -> None:
    call("aclshmemx_getmem_on_stream", dst, src, _size(dst, src), remote_pe, stream)


def put_signal(
    dst: Buffer,
    src: Buffer,
    signal_var: Buffer,
    signal_val: int,
    signal_operation: SignalOp,
    remote_pe: int = -1,
    stream: Stream = None,
) -> None:
    """With no stream it returns when the signal has arrived."""
    put(dst, src, remote_pe, stream)
    signal_op(signal_var, signal_val, signal_operation, remote_pe, stream)
    if not stream:
        call("aclshmem_quiet")


def signal_op(
    signal_var: Buffer, signal_val: int, signal_operation: SignalOp, remote_pe: int = -1, stream: Stream = None
) -> None:
    call("aclshmemx_signal_op_on_stream", signal_var, signal_val, signal_operation, remote_pe, stream)


def signal_wait(signal_var: Buffer, signal_val: int, signal_operation: ComparisonType, stream: Stream) -> None:
    call("aclshmemx_signal_wait_until_on_stream", signal_var, signal_operation, signal_val, stream)


def quiet(stream: Stream) -> None:
    """With no stream it waits for the library's own, which the program could not."""
    call("aclshmemx_quiet_on_stream", stream)
    if not stream:
        call("aclshmem_quiet")
