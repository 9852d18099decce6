"""The built-in collectives. Each checks its arguments, and says which bytes its rank gives and gets."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from ascendsim.host.hccl.collectives import Collective, Plan
from ascendsim.host.hccl.elements import element_size, reduction
from ascendsim.host.hccl.groups import Member, Place
from ascendsim.host.hccl.headers import COLLECTIVES, COMM, DataType, ReduceOp, Result, require
from ascendsim.host.hccl.transit import Span
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MOST_ELEMENTS = 2**35 - 1


def _collective(name: str, parameters: str) -> Callable[[_Function], _Function]:
    # A rank with nothing to move may still have to take part in a call whose counts differ by rank.
    empty = () if name.endswith(("V", "VC")) else ("count", "sendCount", "recvCount")
    return host_call(f"HcclResult {name}({parameters}, HcclComm comm, aclrtStream stream)", COLLECTIVES, empty=empty)


def span_of(name: str, address: int, count: int, size: int, displacement: int = 0) -> Span:
    require(address or not count, f"{name} is null", Result.E_PTR)
    require(max(count, displacement) <= _MOST_ELEMENTS, f"{name} cannot have {max(count, displacement)} elements")
    return Span(address + displacement * size, count * size)


def _spans(name: str, address: int, counts: Sequence[int], displacements: Sequence[int], size: int) -> dict[int, Span]:
    places = zip(counts, displacements, strict=True)
    return {rank: span_of(name, address, count, size, start) for rank, (count, start) in enumerate(places)}


def _slices(comm: Member, first: Span) -> dict[int, Span]:
    return {rank: first.part(rank, first.size) for rank in range(comm.size)}


def _numbers(host: HostThread, name: str, address: int, count: int) -> list[int]:
    require(address, f"{name} is null", Result.E_PTR)
    return host.read_records(ctypes.c_uint64, address, count)


def _apart(send_buf: int, recv_buf: int) -> None:
    require(not send_buf or send_buf != recv_buf, "sendBuf and recvBuf must differ")


def _submit(host: HostThread, comm: Member, stream: Stream | None, plan: Plan) -> None:
    Collective(comm, Place(None), plan).submit(host, comm.check_stream(stream), plan.name)


@host_call("HcclResult HcclBarrier(HcclComm comm, aclrtStream stream)", COMM)
def barrier(host: HostThread, comm: Member, stream: Stream | None) -> None:
    _submit(host, comm, stream, Plan(host.call_name, {}))


@_collective("HcclAllReduce", "void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op")
@_collective(
    "HcclReduce", "void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op, uint32_t root"
)
def reduce(
    host: HostThread,
    send_buf: int,
    recv_buf: int,
    count: int,
    data_type: DataType,
    op: ReduceOp,
    comm: Member,
    stream: Stream | None,
    root: int = -1,
) -> None:
    how = reduction(comm.chip, data_type, op)
    plan = Plan(host.call_name, {"count": count, "dataType": data_type, "op": op}, reduction=how)
    if root >= 0:
        plan.terms["root"] = comm.check_rank(root, "root")
    plan.operands = [span_of("sendBuf", send_buf, count, how.element_size)]
    result = span_of("recvBuf", recv_buf, count, how.element_size)
    plan.result = result if root in (-1, comm.rank) else None
    _submit(host, comm, stream, plan)


@_collective(
    "HcclReduceScatter", "void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType, HcclReduceOp op"
)
def reduce_scatter(
    host: HostThread,
    send_buf: int,
    recv_buf: int,
    recv_count: int,
    data_type: DataType,
    op: ReduceOp,
    comm: Member,
    stream: Stream | None,
) -> None:
    how = reduction(comm.chip, data_type, op)
    plan = Plan(host.call_name, {"recvCount": recv_count, "dataType": data_type, "op": op}, reduction=how)
    plan.operands = [span_of("sendBuf", send_buf, recv_count * comm.size, how.element_size)]
    plan.result = span_of("recvBuf", recv_buf, recv_count, how.element_size)
    plan.result_offset = comm.rank * plan.result.size
    _submit(host, comm, stream, plan)


@_collective(
    "HcclReduceScatterV",
    "void* sendBuf, const void* sendCounts, const void* sendDispls, void* recvBuf, uint64_t recvCount,"
    " HcclDataType dataType, HcclReduceOp op",
)
def reduce_scatter_v(
    host: HostThread,
    send_buf: int,
    send_counts: int,
    send_displs: int,
    recv_buf: int,
    recv_count: int,
    data_type: DataType,
    op: ReduceOp,
    comm: Member,
    stream: Stream | None,
) -> None:
    how = reduction(comm.chip, data_type, op)
    is_missing = data_type in (DataType.UINT64, DataType.FP64) or (
        op is ReduceOp.PROD and not comm.chip.arch.scatters_uneven_products
    )
    require(not is_missing, f"on {comm.chip.name} it has no {op.name} of {data_type.name}", Result.E_NOT_SUPPORT)
    _apart(send_buf, recv_buf)
    counts = _numbers(host, "sendCounts", send_counts, comm.size)
    starts = _numbers(host, "sendDispls", send_displs, comm.size)
    require(counts[comm.rank] == recv_count, f"recvCount is {recv_count}, but its sendCounts is {counts[comm.rank]}")
    plan = Plan(host.call_name, {"sendCounts": counts, "dataType": data_type, "op": op}, reduction=how)
    plan.operands = list(_spans("sendBuf", send_buf, counts, starts, how.element_size).values())
    plan.result = span_of("recvBuf", recv_buf, recv_count, how.element_size)
    plan.result_offset = sum(counts[: comm.rank]) * how.element_size
    _submit(host, comm, stream, plan)


@_collective("HcclBroadcast", "void* buf, uint64_t count, HcclDataType dataType, uint32_t root")
def broadcast(
    host: HostThread, buf: int, count: int, data_type: DataType, root: int, comm: Member, stream: Stream | None
) -> None:
    span = span_of("buf", buf, count, element_size(comm.chip, data_type))
    plan = Plan(host.call_name, {"count": count, "dataType": data_type, "root": comm.check_rank(root, "root")})
    if comm.rank == root:
        plan.outgoing = {rank: span for rank in range(comm.size) if rank != root}
    else:
        plan.incoming = {root: span}
    _submit(host, comm, stream, plan)


@_collective("HcclScatter", "void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType, uint32_t root")
def scatter(
    host: HostThread,
    send_buf: int,
    recv_buf: int,
    recv_count: int,
    data_type: DataType,
    root: int,
    comm: Member,
    stream: Stream | None,
) -> None:
    size = element_size(comm.chip, data_type)
    plan = Plan(host.call_name, {"recvCount": recv_count, "dataType": data_type, "root": comm.check_rank(root, "root")})
    if comm.rank == root:
        plan.outgoing = _slices(comm, span_of("sendBuf", send_buf, recv_count, size))
    plan.incoming = {root: span_of("recvBuf", recv_buf, recv_count, size)}
    _submit(host, comm, stream, plan)


@_collective("HcclAllGather", "void* sendBuf, void* recvBuf, uint64_t sendCount, HcclDataType dataType")
def all_gather(
    host: HostThread,
    send_buf: int,
    recv_buf: int,
    send_count: int,
    data_type: DataType,
    comm: Member,
    stream: Stream | None,
) -> None:
    size = element_size(comm.chip, data_type)
    plan = Plan(host.call_name, {"sendCount": send_count, "dataType": data_type})
    plan.outgoing = dict.fromkeys(range(comm.size), span_of("sendBuf", send_buf, send_count, size))
    plan.incoming = _slices(comm, span_of("recvBuf", recv_buf, send_count, size))
    _submit(host, comm, stream, plan)


@_collective(
    "HcclAllGatherV",
    "void* sendBuf, uint64_t sendCount, void* recvBuf, const void* recvCounts, const void* recvDispls,"
    " HcclDataType dataType",
)
def all_gather_v(
    host: HostThread,
    send_buf: int,
    send_count: int,
    recv_buf: int,
    recv_counts: int,
    recv_displs: int,
    data_type: DataType,
    comm: Member,
    stream: Stream | None,
) -> None:
    size = element_size(comm.chip, data_type)
    _apart(send_buf, recv_buf)
    counts = _numbers(host, "recvCounts", recv_counts, comm.size)
    plan = Plan(host.call_name, {"recvCounts": counts, "dataType": data_type}, {"sendCount": send_count})
    plan.outgoing = dict.fromkeys(range(comm.size), span_of("sendBuf", send_buf, send_count, size))
    plan.incoming = _spans("recvBuf", recv_buf, counts, _numbers(host, "recvDispls", recv_displs, comm.size), size)
    _submit(host, comm, stream, plan)


@_collective(
    "HcclAlltoAll",
    "const void* sendBuf, uint64_t sendCount, HcclDataType sendType, const void* recvBuf, uint64_t recvCount,"
    " HcclDataType recvType",
)
def all_to_all(
    host: HostThread,
    send_buf: int,
    send_count: int,
    send_type: DataType,
    recv_buf: int,
    recv_count: int,
    recv_type: DataType,
    comm: Member,
    stream: Stream | None,
) -> None:
    size = element_size(comm.chip, send_type)
    require((send_count, send_type) == (recv_count, recv_type), "it must send and receive the same count and type")
    _apart(send_buf, recv_buf)
    plan = Plan(host.call_name, {"sendCount": send_count, "sendType": send_type})
    plan.outgoing = _slices(comm, span_of("sendBuf", send_buf, send_count, size))
    plan.incoming = _slices(comm, span_of("recvBuf", recv_buf, recv_count, size))
    _submit(host, comm, stream, plan)


@_collective(
    "HcclAlltoAllV",
    "const void* sendBuf, const void* sendCounts, const void* sdispls, HcclDataType sendType, const void* recvBuf,"
    " const void* recvCounts, const void* rdispls, HcclDataType recvType",
)
def all_to_all_v(
    host: HostThread,
    send_buf: int,
    send_counts: int,
    sdispls: int,
    send_type: DataType,
    recv_buf: int,
    recv_counts: int,
    rdispls: int,
    recv_type: DataType,
    comm: Member,
    stream: Stream | None,
) -> None:
    _apart(send_buf, recv_buf)
    arrays = {"sendCounts": send_counts, "sdispls": sdispls, "recvCounts": recv_counts, "rdispls": rdispls}
    sent, sent_at, received, received_at = (_numbers(host, name, at, comm.size) for name, at in arrays.items())
    terms: dict[str, object] = {"sendType": send_type, "recvType": recv_type}
    plan = Plan(host.call_name, terms, {"sendCounts": sent, "recvCounts": received})
    plan.outgoing = _spans("sendBuf", send_buf, sent, sent_at, element_size(comm.chip, send_type))
    plan.incoming = _spans("recvBuf", recv_buf, received, received_at, element_size(comm.chip, recv_type))
    _submit(host, comm, stream, plan)


@_collective(
    "HcclAlltoAllVC",
    "const void* sendBuf, const void* sendCountMatrix, HcclDataType sendType, const void* recvBuf,"
    " HcclDataType recvType",
)
def all_to_all_by_matrix(
    host: HostThread,
    send_buf: int,
    send_count_matrix: int,
    send_type: DataType,
    recv_buf: int,
    recv_type: DataType,
    comm: Member,
    stream: Stream | None,
) -> None:
    _apart(send_buf, recv_buf)
    require(send_count_matrix, "sendCountMatrix is null", Result.E_PTR)
    rows = range(send_count_matrix, send_count_matrix + 8 * comm.size**2, 8 * comm.size)
    matrix = [_numbers(host, "sendCountMatrix", row, comm.size) for row in rows]
    sent, received = matrix[comm.rank], [row[comm.rank] for row in matrix]
    plan = Plan(host.call_name, {"sendCountMatrix": matrix, "sendType": send_type, "recvType": recv_type})
    plan.outgoing = _spans("sendBuf", send_buf, sent, _packed(sent), element_size(comm.chip, send_type))
    plan.incoming = _spans("recvBuf", recv_buf, received, _packed(received), element_size(comm.chip, recv_type))
    _submit(host, comm, stream, plan)


def _packed(counts: list[int]) -> list[int]:
    return list(accumulate(counts[:-1], initial=0))
