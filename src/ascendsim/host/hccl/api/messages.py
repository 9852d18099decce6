"""Sends and receives between two ranks."""

from __future__ import annotations

from ascendsim.host.hccl.api.collectives import span_of
from ascendsim.host.hccl.api.grouping import GroupedCalls
from ascendsim.host.hccl.elements import element_size
from ascendsim.host.hccl.groups import Member, Place
from ascendsim.host.hccl.headers import COLLECTIVES, DataType, require
from ascendsim.host.hccl.messages import Exchange, Item
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

_SEND, _RECEIVE = 0, 1


def _item(comm: Member, direction: int, buffer: int, count: int, data_type: int, peer: int) -> Item:
    require(direction in (_SEND, _RECEIVE), f"{direction} is neither HCCL_SEND nor HCCL_RECV")
    span = span_of("the buffer", buffer, count, element_size(comm.chip, data_type))
    return Item(direction == _SEND, comm.check_rank(peer, "the other rank"), span, count, DataType(data_type))


def _submit_one(host: HostThread, comm: Member, stream: Stream | None, item: Item) -> None:
    checked, grouped = comm.check_stream(stream), host.state(GroupedCalls)
    require(grouped.depth or item.peer != comm.rank, f"the other rank is the caller, rank {comm.rank}")
    if item.elements and grouped.depth:
        grouped.messages[comm, checked].append(item)
    elif item.elements:
        Exchange(comm, Place(None), [item]).submit(host, checked, host.call_name, item.sends, item.peer)


@host_call(
    "HcclResult HcclSend(void* sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank, HcclComm comm,"
    " aclrtStream stream)",
    COLLECTIVES,
    empty=("count",),
)
def send(
    host: HostThread, send_buf: int, count: int, data_type: int, dest_rank: int, comm: Member, stream: Stream | None
) -> None:
    _submit_one(host, comm, stream, _item(comm, _SEND, send_buf, count, data_type, dest_rank))


@host_call(
    "HcclResult HcclRecv(void* recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank, HcclComm comm,"
    " aclrtStream stream)",
    COLLECTIVES,
    empty=("count",),
)
def receive(
    host: HostThread, recv_buf: int, count: int, data_type: int, src_rank: int, comm: Member, stream: Stream | None
) -> None:
    _submit_one(host, comm, stream, _item(comm, _RECEIVE, recv_buf, count, data_type, src_rank))


@host_call(
    "HcclResult HcclBatchSendRecv(HcclSendRecvItem* sendRecvInfo, uint32_t itemNum, HcclComm comm, aclrtStream stream)",
    COLLECTIVES,
    counts={"sendRecvInfo": "itemNum"},
)
def send_and_receive(host: HostThread, send_recv_info: list[Record], comm: Member, stream: Stream | None) -> None:
    checked = comm.check_stream(stream)
    require(send_recv_info, "itemNum is 0")
    require(not host.state(GroupedCalls).depth, "it cannot come between HcclGroupStart and HcclGroupEnd")
    items = [_item(comm, it.sendRecvType, it.buf, it.count, it.dataType, it.remoteRank) for it in send_recv_info]
    Exchange(comm, Place(None), [item for item in items if item.elements]).submit(
        host, checked, host.call_name, checked
    )
