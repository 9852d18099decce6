"""Staging buffers, engine contexts, registered memory and channels."""

from __future__ import annotations

import ctypes
import os

from ascendsim.host.hccl.channels import (
    STAGING_TAG,
    ChannelEnd,
    ChannelRequest,
    Endpoint,
    Registration,
    check_engine,
    usable_protocols,
)
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import (
    CHANNEL_MAGIC_WORD,
    CHANNELS,
    EXPERIMENTAL,
    HCCL,
    LONGEST_TAG,
    MEMORY,
    RESOURCES,
    Engine,
    MemoryType,
    Protocol,
    Result,
    require,
)
from ascendsim.host.hccl.tables import HostTables
from ascendsim.host.hccl.transit import Span
from ascendsim.machine.memory import Allocation
from ascendsim.runtime.c_types import Record, build
from ascendsim.runtime.errors import CallError, NegativeAnswer
from ascendsim.runtime.host_calls import host_call, python_call, unsupported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.transfers import Rows, copy_now, fill


def _check_tag(tag: str) -> str:
    require(len(tag) <= LONGEST_TAG, f"the tag is longer than {LONGEST_TAG} characters")
    return tag


@host_call("HcclResult HcclGetHcclBuffer(HcclComm comm, void** buffer, uint64_t* size)", RESOURCES)
def get_staging(host: HostThread, comm: Member) -> Span:
    return comm.state(Endpoint).staging(host.site)


class _Contexts:
    def __init__(self, member: Member) -> None:
        self._chip = member.chip
        self.by_tag: dict[tuple[str, Engine], Allocation] = {}

    def find(self, tag: str, engine: Engine, if_missing: type[CallError] = CallError) -> Allocation:
        key = (tag, check_engine(self._chip, engine))
        if key not in self.by_tag:
            raise if_missing(Result.E_NOT_FOUND, f"the {engine.name} engine has no context {tag!r}")
        return self.by_tag[key]


@host_call(
    "HcclResult HcclEngineCtxCreate(HcclComm comm, const char* ctxTag, CommEngine engine, uint64_t size, void** ctx)",
    RESOURCES,
)
def create_context(host: HostThread, comm: Member, ctx_tag: str, engine: Engine, size: int) -> int:
    contexts, key = comm.state(_Contexts).by_tag, (_check_tag(ctx_tag), check_engine(comm.chip, engine))
    require(size, "the size is 0")
    require(key not in contexts, f"the {engine.name} engine already has a context {ctx_tag!r}")
    name = f"the context {ctx_tag} of rank {comm.rank}"
    if engine in (Engine.CPU, Engine.CPU_TS, Engine.CCU):
        contexts[key] = comm.state(HostTables).allocate(host, size, name)
    else:
        contexts[key] = comm.group.allocate(size, comm.device, host.site, name)
    return contexts[key].address


@host_call(
    "HcclResult HcclEngineCtxGet(HcclComm comm, const char* ctxTag, CommEngine engine, void** ctx, uint64_t* size)",
    RESOURCES,
)
def get_context(host: HostThread, comm: Member, ctx_tag: str, engine: Engine) -> Span:
    context = comm.state(_Contexts).find(ctx_tag, engine, NegativeAnswer)
    return Span(context.address, context.size)


@host_call(
    "HcclResult HcclEngineCtxCopy(HcclComm comm, CommEngine engine, const char* ctxTag, const void* srcCtx,"
    " uint64_t size, uint64_t dstCtxOffset)",
    RESOURCES,
)
def copy_to_context(
    host: HostThread, comm: Member, engine: Engine, ctx_tag: str, src_ctx: int, size: int, dst_ctx_offset: int
) -> None:
    context = comm.state(_Contexts).find(ctx_tag, engine)
    require(src_ctx, "srcCtx is null", Result.E_PTR)
    require(0 < size <= context.size - dst_ctx_offset, f"{size} bytes at {dst_ctx_offset} do not fit in {context.size}")
    copy_now(host, Rows(context.address + dst_ctx_offset, size), Rows(src_ctx, size))


@host_call("HcclResult HcclEngineCtxDestroy(HcclComm comm, const char* ctxTag, CommEngine engine)", RESOURCES)
def destroy_context(host: HostThread, comm: Member, ctx_tag: str, engine: Engine) -> None:
    contexts = comm.state(_Contexts)
    comm.group.free(contexts.find(ctx_tag, engine), host.site)
    del contexts.by_tag[ctx_tag, check_engine(comm.chip, engine)]


@host_call("HcclResult HcclGetHcclBufferCleared(HcclComm comm, void** buffer, uint64_t* size)", RESOURCES)
def get_cleared_staging(host: HostThread, comm: Member) -> Span:
    staging = get_staging(host, comm)
    fill(host.system.host, host.call_name, host.site, staging.address, staging.size, 0, 1)
    return staging


@host_call(
    "HcclResult HcclCommMemReg(HcclComm comm, const char* memTag, const CommMem* mem, HcclMemHandle* memHandle)",
    RESOURCES,
)
def register_memory(host: HostThread, comm: Member, mem_tag: str, mem: Record) -> Registration:
    registrations = comm.state(Endpoint).registrations
    require(mem_tag != STAGING_TAG and mem_tag not in registrations, f"the tag {mem_tag!r} is already registered")
    require(mem.addr, "the memory is null", Result.E_PTR)
    require(mem.size and mem.type in (MemoryType.DEVICE, MemoryType.HOST), "the memory has no size, or no type")
    if mem.type == MemoryType.DEVICE:
        host.system.memory.region(mem.addr, mem.size)
    span = Span(mem.addr, mem.size)
    registrations[mem_tag] = Registration(host, comm, _check_tag(mem_tag), MemoryType(mem.type), span)
    return registrations[mem_tag]


def _request(host: HostThread, description: Record) -> ChannelRequest:
    require(description.header.magicWord == CHANNEL_MAGIC_WORD, "a description was not prepared by HcclChannelDescInit")
    handles = host.read_records(ctypes.c_uint64, description.memHandles, description.memHandleNum)
    memory = [Registration.from_handle(host, handle) for handle in handles]
    return ChannelRequest(description.remoteRank, description.channelProtocol, description.notifyNum, memory)


_DESCRIBED = "HcclComm comm, CommEngine engine, const HcclChannelDesc* channelDescs, uint32_t channelNum"
_ONE_EACH = {"channelDescs": "channelNum", "channels": "channelNum"}


@host_call(f"HcclResult HcclChannelAcquire({_DESCRIBED}, ChannelHandle* channels)", CHANNELS, counts=_ONE_EACH)
def acquire_channels(host: HostThread, comm: Member, engine: Engine, channel_descs: list[Record]) -> list[ChannelEnd]:
    require(channel_descs, "channelNum is 0")
    return comm.state(Endpoint).acquire(host, engine, [_request(host, each) for each in channel_descs])


@host_call(f"HcclResult HcclChannelQuery({_DESCRIBED}, ChannelHandle* channels)", CHANNELS, counts=_ONE_EACH)
def find_channels(host: HostThread, comm: Member, engine: Engine, channel_descs: list[Record]) -> list[int]:
    found = comm.state(Endpoint).find(engine, [_request(host, each) for each in channel_descs])
    return [0 if channel is None else channel.handle for channel in found]


@python_call("connect to ranks", HCCL)
def connect(
    host: HostThread, comm: int, engine: Engine, peers: list[int], notifies: int, handles: list[int]
) -> list[tuple[int, dict[str, Span]]]:
    memory = [Registration.from_handle(host, handle) for handle in handles]
    member = Member.from_handle(host, comm)

    def protocol(peer: int) -> Protocol:
        usable = usable_protocols(member, engine, member.check_rank(peer, "a peer"))
        return Protocol.UB_MEM if Protocol.UB_MEM in usable else next(iter(usable), Protocol.RESERVED)

    requests = [ChannelRequest(peer, protocol(peer), notifies, memory) for peer in peers]
    channels = member.state(Endpoint).acquire(host, engine, requests)
    return [(each.handle, {tag: span for tag, (_, span) in each.remote_memory(host.site).items()}) for each in channels]


@host_call(
    "HcclResult HcclChannelDestroy(HcclComm comm, const ChannelHandle* channels, uint32_t channelNum)",
    CHANNELS,
    counts={"channels": "channelNum"},
)
def destroy_channels(host: HostThread, comm: Member, channels: list[ChannelEnd]) -> None:
    for channel in channels:
        channel.check_owner(comm)
        comm.state(Endpoint).forget(channel)
        channel.retire(host.site)


@host_call(
    "HcclResult HcclChannelGetHcclBuffer(HcclComm comm, ChannelHandle channel, void** buffer, uint64_t* size)", CHANNELS
)
def get_peer_staging(host: HostThread, comm: Member, channel: ChannelEnd) -> Span:
    channel.check_owner(comm)
    return channel.remote_memory(host.site)[STAGING_TAG][1]


@host_call(
    "HcclResult HcclChannelGetRemoteMems(HcclComm comm, ChannelHandle channel, uint32_t* memNum, CommMem** remoteMems,"
    " char*** memTags)",
    CHANNELS,
)
def get_peer_memory(host: HostThread, comm: Member, channel: ChannelEnd) -> tuple[int, int, int]:
    channel.check_owner(comm)
    tables, memory = comm.state(HostTables), channel.remote_memory(host.site)
    records = [build(MEMORY, {"type": kind, "addr": at, "size": size}) for kind, (at, size) in memory.values()]
    tags, _ = tables.publish_numbers(host, [tables.publish(host, os.fsencode(tag) + b"\0") for tag in memory], "<u8")
    return len(memory), tables.publish(host, b"".join(map(bytes, records))), tags


@host_call(
    "HcclResult HcclGetRemoteIpcHcclBuf(HcclComm comm, uint64_t remoteRank, void** addr, uint64_t* size)", EXPERIMENTAL
)
def get_staging_of_rank(host: HostThread, comm: Member, remote_rank: int) -> Span:
    comm.group.has_channels = True
    return get_staging(host, comm.group.members[comm.check_rank(remote_rank, "remoteRank")])


CHANNELS.handles("HcclChannelConfig")
unsupported(
    CHANNELS,
    "HcclResult HcclChannelConfigCreate(HcclChannelConfig* config)",
    "HcclResult HcclChannelConfigDestroy(HcclChannelConfig config)",
    f"HcclResult HcclChannelAcquireWithConfig({_DESCRIBED}, HcclChannelConfig config, ChannelHandle* channels)",
)
unsupported(
    EXPERIMENTAL,
    "HcclResult HcclDevMemAcquire(HcclComm comm, const char* memTag, uint64_t* size, void** addr, bool* newCreated)",
    "HcclResult HcclCommAddExchangeInfo(HcclComm comm, const void* data, uint32_t length)",
    "HcclResult HcclCommResetExchangeInfo(HcclComm comm)",
)
