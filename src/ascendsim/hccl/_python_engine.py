"""Channels and communication threads, for Python. They may be passed to an AI CPU kernel and used there."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ascendsim import aicpu
from ascendsim.hccl._calling import Address, HcclError, Reduction, address_of, call, reduction_code, type_code
from ascendsim.host.aicpu.daemon.python_kernels import RunningKernel

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Buffer(NamedTuple):
    """`size` bytes of device memory."""

    address: int
    size: int


@dataclass(frozen=True)
class Channel:
    """A rank's end of a link to `peer`, with the peer's staging buffer and, by tag, the memory that it shares."""

    handle: int
    peer: int
    staging: Buffer
    memory: Mapping[str, Buffer]


def _in_kernel() -> bool:
    try:
        RunningKernel.current()
    except RuntimeError:
        return False
    return True


def _primitive(name: str, *arguments: int) -> None:
    if not _in_kernel():
        call(f"Hcomm{name}", *arguments)
    elif code := aicpu.call(f"Hcomm{name}", *arguments):
        raise HcclError(code, f"Hcomm{name} was refused")


@contextmanager
def batch(comm_name: str = "") -> Iterator[None]:
    """Queue what the threads are given only when the block ends. In a kernel it also holds the named communicator."""
    name = ctypes.create_string_buffer(comm_name.encode())
    holds = bool(comm_name) and _in_kernel()
    if holds:
        _primitive("AcquireComm", ctypes.addressof(name))
    _primitive("BatchModeStart", 0)
    try:
        yield
    finally:
        _primitive("BatchModeEnd", 0)
        if holds:
            _primitive("ReleaseComm", ctypes.addressof(name))


@dataclass(frozen=True)
class Thread:
    """An ordered queue of transfers, records and waits. Sizes are in bytes, counts in elements, timeouts in seconds."""

    handle: int

    def copy(self, dst: Address, src: Address, size: int) -> None:
        _primitive("LocalCopyOnThread", self.handle, address_of(dst), address_of(src), size)

    def reduce(self, dst: Address, src: Address, count: int, dtype: DTypeLike, op: Reduction = "sum") -> None:
        _primitive("LocalReduceOnThread", self.handle, *_reducing(dst, src, count, dtype, op))

    def write(self, channel: Channel, dst: Address, src: Address, size: int, notify: int | None = None) -> None:
        """To the peer's memory; then it records the peer's `notify`, if one is given."""
        self._send("Write", channel, (address_of(dst), address_of(src), size), notify)

    def write_reduce(
        self,
        channel: Channel,
        dst: Address,
        src: Address,
        count: int,
        dtype: DTypeLike,
        op: Reduction = "sum",
        notify: int | None = None,
    ) -> None:
        self._send("WriteReduce", channel, _reducing(dst, src, count, dtype, op), notify)

    def read(self, channel: Channel, dst: Address, src: Address, size: int) -> None:
        _primitive("ReadOnThread", self.handle, channel.handle, address_of(dst), address_of(src), size)

    def read_reduce(
        self, channel: Channel, dst: Address, src: Address, count: int, dtype: DTypeLike, op: Reduction = "sum"
    ) -> None:
        _primitive("ReadReduceOnThread", self.handle, channel.handle, *_reducing(dst, src, count, dtype, op))

    def record(self, target: Channel | Thread, notify: int) -> None:
        """Set a notify of the peer's end of a channel, or of another thread."""
        kind = "Channel" if isinstance(target, Channel) else "Thread"
        _primitive(f"{kind}NotifyRecordOnThread", self.handle, target.handle, notify)

    def wait(self, source: Channel | None, notify: int, timeout: int = 0) -> None:
        """Wait for a notify of a channel, or with None for one of this thread's own, and clear it."""
        if source is None:
            _primitive("ThreadNotifyWaitOnThread", self.handle, notify, timeout)
        else:
            _primitive("ChannelNotifyWaitOnThread", self.handle, source.handle, notify, timeout)

    def _send(self, name: str, channel: Channel, arguments: tuple[int, ...], notify: int | None) -> None:
        if notify is None:
            _primitive(f"{name}OnThread", self.handle, channel.handle, *arguments)
        else:
            _primitive(f"{name}WithNotifyOnThread", self.handle, channel.handle, *arguments, notify)


def _reducing(dst: Address, src: Address, count: int, dtype: DTypeLike, op: Reduction) -> tuple[int, ...]:
    return address_of(dst), address_of(src), count, type_code(dtype), reduction_code(op)
