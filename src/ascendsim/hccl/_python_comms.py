"""Communicators, for Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import TracebackType
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ascendsim.hccl._calling import (
    Address,
    HcclError,
    Reduction,
    StreamHandle,
    address_of,
    call,
    natural,
    reduction_code,
    stream_handle,
    type_code,
)
from ascendsim.hccl._python_engine import Buffer, Channel, Thread
from ascendsim.host.hccl.channels import STAGING_TAG
from ascendsim.host.hccl.headers import (
    CONFIG,
    CONFIG_MAGIC_WORD,
    LONGEST_NAME,
    NOT_SET,
    ROOT_INFO_BYTES,
    Engine,
    MemoryType,
    Result,
)
from ascendsim.host.hccl.settings import CONFIG_START
from ascendsim.runtime.c_types import build

EngineName = Literal["aiv", "aicpu", "host"]
Message = tuple[Address, int, DTypeLike, int]  # buffer, count, type, the other rank
_ENGINES = {"aiv": Engine.AIV, "aicpu": Engine.AICPU_TS, "host": Engine.CPU_TS}
# As `ascendsim run -n`, Open MPI and MPICH set them.
_RANK_VARIABLES = (("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), ("PMI_RANK", "PMI_SIZE"), ("RANK", "WORLD_SIZE"))


def _engine(name: EngineName) -> Engine:
    if name not in _ENGINES:
        raise ValueError(f"engine is one of {', '.join(_ENGINES)}, not {name!r}")
    return _ENGINES[name]


def _config(name: str, buffer_megabytes: int | None) -> bytes:
    if len(name.encode()) > LONGEST_NAME:
        raise ValueError(f"a communicator's name has at most {LONGEST_NAME} bytes")
    if buffer_megabytes is not None and not 0 < buffer_megabytes < NOT_SET:
        raise ValueError(f"buffer_megabytes cannot be {buffer_megabytes}")
    fields = {"hcclCommName": name, "hcclBufferSize": buffer_megabytes or NOT_SET, "hcclExecTimeOut": -1}
    return bytes(build(CONFIG, fields | {"reserved": CONFIG_START.pack(CONFIG_MAGIC_WORD)}))


def get_root_info() -> bytes:
    """A key for `init_root_info`. Make it on one rank, and hand it to the others."""
    return bytes(call("HcclGetRootInfo"))


def init(*, name: str = "", buffer_megabytes: int | None = None) -> Communicator:
    """Join the processes of `ascendsim run -n` or `mpirun`. A thread with no device gets that of its rank."""
    for names in _RANK_VARIABLES:
        if all(os.environ.get(each, "").isdecimal() for each in names):
            rank, size = (int(os.environ[each]) for each in names)
            break
    else:
        rank, size = 0, 1
    here = os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") or os.environ.get("MPI_LOCALNRANKS") or str(size)
    if here != str(size):
        raise HcclError(Result.E_NOT_SUPPORT, f"only {here} of {size} ranks are on this host, and all must share one")
    return Communicator(call("join the job's ranks", size, rank, _config(name, buffer_megabytes)))


def init_root_info(
    size: int, root_info: bytes, rank: int, *, name: str = "", buffer_megabytes: int | None = None
) -> Communicator:
    """Join on the thread's device, and wait for the other ranks."""
    if len(root_info) != ROOT_INFO_BYTES:
        raise ValueError(f"root info has {ROOT_INFO_BYTES} bytes, not {len(root_info)}")
    config = _config(name, buffer_megabytes)
    return Communicator(call("HcclCommInitRootInfoConfig", size, bytes(root_info), rank, config))


def init_rank_table(
    path: str | os.PathLike[str], rank: int, *, name: str = "", buffer_megabytes: int | None = None
) -> Communicator:
    """Join on the thread's device, which the table must give this rank, and wait for the other ranks."""
    return Communicator(call("HcclCommInitClusterInfoConfig", os.fspath(path), rank, _config(name, buffer_megabytes)))


def init_all(devices: Iterable[int]) -> list[Communicator]:
    """All ranks of a communicator at once, one on each device."""
    return [Communicator(handle) for handle in call("HcclCommInitAll", list(devices))]


@contextmanager
def group() -> Iterator[None]:
    """The sends and receives in the block are queued together when it ends, and do not wait for each other."""
    call("HcclGroupStart")
    try:
        yield
    finally:
        call("HcclGroupEnd")


class Communicator:
    """One rank's `HcclComm`. Collectives take the C calls' arguments in their order, and are only queued.

    A buffer is an address or anything with one. Counts are in elements. With no stream they use the default one.
    """

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.rank: int = call("HcclGetRankId", handle)
        self.size: int = call("HcclGetRankSize", handle)
        self.name: str = call("HcclGetCommName", handle)
        self._registered: dict[str, int] = {}

    def __repr__(self) -> str:
        return f"Communicator({self.name!r}, rank={self.rank}, size={self.size})"

    def __index__(self) -> int:
        return self.handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.destroy()

    def destroy(self) -> None:
        call("HcclCommDestroy", self.handle)

    def split(
        self, ranks: Sequence[int], number: int = 0, *, name: str = "", buffer_megabytes: int | None = None
    ) -> Communicator:
        """A sub-communicator of `ranks`, numbered in that order. Those ranks call this, and no others."""
        members = [natural(rank, "a rank") for rank in ranks]
        return Communicator(call("split a communicator", self.handle, members, number, _config(name, buffer_megabytes)))

    def barrier(self, stream: StreamHandle = None) -> None:
        self._queue("HcclBarrier", stream)

    def all_reduce(
        self,
        send: Address,
        recv: Address,
        count: int,
        dtype: DTypeLike,
        op: Reduction = "sum",
        stream: StreamHandle = None,
    ) -> None:
        self._queue("HcclAllReduce", stream, *_both(send, recv, count, dtype), reduction_code(op))

    def reduce(
        self,
        send: Address,
        recv: Address,
        count: int,
        dtype: DTypeLike,
        op: Reduction = "sum",
        root: int = 0,
        stream: StreamHandle = None,
    ) -> None:
        self._queue("HcclReduce", stream, *_both(send, recv, count, dtype), reduction_code(op), root)

    def reduce_scatter(
        self,
        send: Address,
        recv: Address,
        count: int,
        dtype: DTypeLike,
        op: Reduction = "sum",
        stream: StreamHandle = None,
    ) -> None:
        """Each rank receives `count` elements."""
        self._queue("HcclReduceScatter", stream, *_both(send, recv, count, dtype), reduction_code(op))

    def reduce_scatter_v(
        self,
        send: Address,
        counts: Sequence[int],
        displacements: Sequence[int],
        recv: Address,
        dtype: DTypeLike,
        op: Reduction = "sum",
        stream: StreamHandle = None,
    ) -> None:
        with self._by_rank(counts, displacements) as lists:
            sizes = (address_of(recv), counts[self.rank], type_code(dtype), reduction_code(op))
            self._queue("HcclReduceScatterV", stream, address_of(send), *lists, *sizes)

    def broadcast(
        self, buffer: Address, count: int, dtype: DTypeLike, root: int = 0, stream: StreamHandle = None
    ) -> None:
        self._queue("HcclBroadcast", stream, *_one(buffer, count, dtype), root)

    def scatter(
        self, send: Address, recv: Address, count: int, dtype: DTypeLike, root: int = 0, stream: StreamHandle = None
    ) -> None:
        self._queue("HcclScatter", stream, *_both(send, recv, count, dtype), root)

    def all_gather(
        self, send: Address, recv: Address, count: int, dtype: DTypeLike, stream: StreamHandle = None
    ) -> None:
        """Each rank sends `count` elements."""
        self._queue("HcclAllGather", stream, *_both(send, recv, count, dtype))

    def all_gather_v(
        self,
        send: Address,
        recv: Address,
        counts: Sequence[int],
        displacements: Sequence[int],
        dtype: DTypeLike,
        stream: StreamHandle = None,
    ) -> None:
        with self._by_rank(counts, displacements) as lists:
            own = (address_of(send), counts[self.rank])
            self._queue("HcclAllGatherV", stream, *own, address_of(recv), *lists, type_code(dtype))

    def all_to_all(
        self, send: Address, recv: Address, count: int, dtype: DTypeLike, stream: StreamHandle = None
    ) -> None:
        """Each rank sends `count` elements to each."""
        self._queue("HcclAlltoAll", stream, *_one(send, count, dtype), *_one(recv, count, dtype))

    def all_to_all_v(
        self,
        send: Address,
        send_counts: Sequence[int],
        send_displacements: Sequence[int],
        recv: Address,
        recv_counts: Sequence[int],
        recv_displacements: Sequence[int],
        dtype: DTypeLike,
        stream: StreamHandle = None,
    ) -> None:
        code = type_code(dtype)
        with self._by_rank(send_counts, send_displacements, recv_counts, recv_displacements) as lists:
            self._queue("HcclAlltoAllV", stream, address_of(send), *lists[:2], code, address_of(recv), *lists[2:], code)

    def all_to_all_vc(
        self, send: Address, recv: Address, count_matrix: ArrayLike, dtype: DTypeLike, stream: StreamHandle = None
    ) -> None:
        """Rank i sends `count_matrix[i][j]` elements to rank j."""
        code = type_code(dtype)
        with self._by_rank(count_matrix, dimensions=2) as (matrix,):
            self._queue("HcclAlltoAllVC", stream, address_of(send), matrix, code, address_of(recv), code)

    def send(self, buffer: Address, count: int, dtype: DTypeLike, peer: int, stream: StreamHandle = None) -> None:
        self._queue("HcclSend", stream, *_one(buffer, count, dtype), peer)

    def recv(self, buffer: Address, count: int, dtype: DTypeLike, peer: int, stream: StreamHandle = None) -> None:
        self._queue("HcclRecv", stream, *_one(buffer, count, dtype), peer)

    def batch_send_recv(
        self, sends: Sequence[Message], receives: Sequence[Message], stream: StreamHandle = None
    ) -> None:
        """Each is (buffer, count, dtype, peer). None of them waits for another."""
        items = [
            {
                "sendRecvType": kind,
                "buf": address_of(at),
                "count": count,
                "dataType": type_code(dtype),
                "remoteRank": to,
            }
            for kind, messages in enumerate((sends, receives))
            for at, count, dtype, to in messages
        ]
        self._queue("HcclBatchSendRecv", stream, items)

    def staging(self) -> Buffer:
        """This rank's staging buffer, which peers reach through channels."""
        return Buffer(*call("HcclGetHcclBuffer", self.handle))

    def create_context(self, tag: str, size: int, engine: EngineName = "aiv") -> Buffer:
        """Memory that lasts as long as the communicator. Its bytes are undefined."""
        return Buffer(call("HcclEngineCtxCreate", self.handle, tag, _engine(engine), size), size)

    def find_context(self, tag: str, engine: EngineName = "aiv") -> Buffer | None:
        try:
            return Buffer(*call("HcclEngineCtxGet", self.handle, tag, _engine(engine)))
        except HcclError as error:
            if error.code != Result.E_NOT_FOUND:
                raise
        return None

    def register(self, tag: str, buffer: Address, size: int) -> None:
        """Name device memory, so that `connect` can share it."""
        memory = {"type": MemoryType.DEVICE, "addr": address_of(buffer), "size": size}
        self._registered[tag] = call("HcclCommMemReg", self.handle, tag, memory)

    def layers(self) -> dict[int, list[int]]:
        """For each layer of the rank graph, the ranks in this rank's part of it. Layer 0 is its server."""
        layers: dict[int, list[int]] = call("list layers", self.handle)
        return layers

    def links(self, peer: int, layer: int = 0) -> list[str]:
        """The protocols of the rank graph's links to `peer`, such as "HCCS"."""
        return [protocol.name for protocol in call("list links", self.handle, natural(layer, "a layer"), peer)]

    def connect(
        self,
        peers: Iterable[int] | None = None,
        engine: EngineName = "aiv",
        *,
        notifies: int = 0,
        share: Iterable[str] = (),
    ) -> dict[int, Channel]:
        """Channels to `peers`, by default to all. The first time, it waits for each peer to connect too."""
        others = [rank for rank in range(self.size) if rank != self.rank] if peers is None else list(peers)
        tags = list(share)
        if unknown := [tag for tag in tags if tag not in self._registered]:
            raise ValueError(f"no memory is registered as {unknown[0]!r}")
        if not others:
            return {}
        handles = [self._registered[tag] for tag in tags]
        ends = call("connect to ranks", self.handle, _engine(engine), others, notifies, handles)
        return {
            peer: Channel(handle, peer, Buffer(*memory.pop(STAGING_TAG)), {tag: Buffer(*memory[tag]) for tag in memory})
            for peer, (handle, memory) in zip(others, ends, strict=True)
        }

    def threads(self, count: int, engine: EngineName = "aicpu", *, notifies: int = 0) -> list[Thread]:
        """The engine's first `count` threads: the same ones at each call."""
        return [Thread(each) for each in call("HcclThreadAcquire", self.handle, _engine(engine), count, notifies)]

    def thread_of(self, stream: StreamHandle = None, *, notifies: int = 0) -> Thread:
        """A stream, as a thread that others can notify."""
        return Thread(call("HcclThreadAcquireWithStream", self.handle, Engine.CPU_TS, stream_handle(stream), notifies))

    def _queue(self, name: str, stream: StreamHandle, *arguments: object) -> None:
        call(name, *arguments, self.handle, stream_handle(stream))

    @contextmanager
    def _by_rank(self, *lists: ArrayLike, dimensions: int = 1) -> Iterator[list[int]]:
        """The addresses of copies that last for the block."""
        arrays = [np.ascontiguousarray(each, np.int64) for each in lists]
        if any(array.shape != (self.size,) * dimensions or array.min() < 0 for array in arrays):
            raise ValueError(f"counts and displacements need a number, 0 or more, for each of {self.size} ranks")
        yield [array.ctypes.data for array in arrays]


def _one(buffer: Address, count: int, dtype: DTypeLike) -> tuple[int, ...]:
    return address_of(buffer), natural(count, "a count"), type_code(dtype)


def _both(send: Address, recv: Address, count: int, dtype: DTypeLike) -> tuple[int, ...]:
    return address_of(send), *_one(recv, count, dtype)
