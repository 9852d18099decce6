"""What a custom operator builds on: staging buffers, registered memory, and channels to other ranks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import Engine, MemoryType, Protocol, Result, require
from ascendsim.host.hccl.notifies import Notifies
from ascendsim.host.hccl.topology import Topology
from ascendsim.host.hccl.transit import Span
from ascendsim.machine.chips import Chip, lacking
from ascendsim.machine.findings import Note
from ascendsim.machine.memory import Allocation
from ascendsim.machine.sites import Site
from ascendsim.report.wording.ranks import ranks_text
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread, StateHolder
from ascendsim.runtime.resources import Resource

STAGING_TAG = "HcclBuffer"
_MOST_NOTIFIES = 65535


def check_engine(chip: Chip, engine: Engine) -> Engine:
    """The two AI CPU engines share their resources."""
    require(engine is not Engine.RESERVED, "the engine is COMM_ENGINE_RESERVED")
    require(engine is not Engine.CCU or chip.arch.ccu, lacking("the CCU", "ccu", chip), Result.E_NOT_SUPPORT)
    return Engine.AICPU_TS if engine is Engine.AICPU else engine


class Owned(Resource):
    """A resource that ends with its communicator."""

    null_code = Result.E_PTR
    invalid_code = Result.E_PARA

    def __init__(self, host: HostThread, member: Member) -> None:
        super().__init__(host)
        self.member = member
        member.on_destroy.append(lambda destroyer: self.retire(destroyer.site) if self.alive else None)

    def check_owner(self, member: Member) -> None:
        require(self.member is member, f"the {self.noun} belongs to another communicator or rank")


class Registration(Owned):
    noun = "memory registration"

    def __init__(self, host: HostThread, member: Member, tag: str, kind: MemoryType, span: Span) -> None:
        super().__init__(host, member)
        self.tag, self.kind, self.span = tag, kind, span


class ChannelEnd(Owned, StateHolder):
    """One rank's end."""

    noun = "channel"

    def __init__(self, host: HostThread, member: Member, engine: Engine, peer: int, notify_count: int) -> None:
        Owned.__init__(self, host, member)
        StateHolder.__init__(self)
        self.engine, self.peer = engine, peer
        self.other: ChannelEnd | None = None
        self.notifies = Notifies(notify_count, f"the channel from rank {peer} to rank {member.rank}")
        self.shared: dict[str, Registration] = {}
        self.exchanges = 0  # how often it has brought something new

    @property
    def is_settled(self) -> bool:
        return self.other is not None and self.other.exchanges >= self.exchanges

    @property
    def far_end(self) -> ChannelEnd:
        if self.other is None:
            raise CallError(Result.E_PARA, f"rank {self.peer} has not acquired its end of the channel")
        return self.other

    def remote_memory(self, site: Site) -> dict[str, tuple[MemoryType, Span]]:
        """The peer's staging buffer, then what it has shared on this channel."""
        staging = self.far_end.member.state(Endpoint).staging(site)
        shared = {tag: (memory.kind, memory.span) for tag, memory in self.far_end.shared.items()}
        return {STAGING_TAG: (MemoryType.DEVICE, staging), **shared}


@dataclass
class ChannelRequest:
    peer: int
    protocol: int
    notify_count: int
    memory: Sequence[Registration]


class _Key(NamedTuple):
    engine: Engine
    peer: int
    protocol: Protocol
    occurrence: int  # one call may ask for several channels to a peer


class Endpoint:
    """A rank's side of all its channels. Get it with `member.state(Endpoint)`."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._staging: Allocation | None = None
        self._channels: dict[_Key, ChannelEnd] = {}
        self.registrations: dict[str, Registration] = {}

    def staging(self, site: Site) -> Span:
        member = self._member
        if self._staging is None:
            name = f"the staging buffer of rank {member.rank}"
            self._staging = member.group.allocate(member.settings.staging_bytes, member.device, site, name)
        return Span(self._staging.address, self._staging.size)

    def find(self, engine: Engine, requests: Sequence[ChannelRequest]) -> list[ChannelEnd | None]:
        return [self._channels.get(key) for key in self._keys(engine, requests)]

    def forget(self, channel: ChannelEnd) -> None:
        self._channels = {key: each for key, each in self._channels.items() if each is not channel}

    def acquire(self, host: HostThread, engine: Engine, requests: Sequence[ChannelRequest]) -> list[ChannelEnd]:
        """Blocks until each peer has asked for its end, unless there is nothing new to exchange."""
        member, group = self._member, self._member.group
        keys = self._keys(engine, requests)
        self.staging(host.site)
        group.has_channels = True
        member.latest_call = Note(host.site, host.call_name)
        channels = [self._open(host, key, request) for key, request in zip(keys, requests, strict=True)]

        def awaited() -> list[Member]:
            return [group.members[peer] for peer in {channel.peer for channel in channels if not channel.is_settled}]

        def lost() -> list[Member]:
            return [peer for peer in awaited() if peer.is_lost]

        def has_news(known: list[Member]) -> object:
            return len(awaited()) < len(known) or group.failure or lost()

        while peers := awaited():
            reason = f"for {ranks_text(peer.rank for peer in peers)} to acquire a channel to rank {member.rank}"
            if group.failure is not None or lost():
                failure = group.failure.message if group.failure else ""
                message = failure or group.report_lost(host.site, f"the host waits {reason}", lost())
                raise CallError(Result.E_TIMEOUT, message)
            host.wait(
                partial(has_news, peers),
                reason,
                code=Result.E_TIMEOUT,
                patience=member.settings.connect_timeout,
                help="both ranks must ask for the channel, with the same engine and protocol",
            )
        return channels

    def _keys(self, engine: Engine, requests: Sequence[ChannelRequest]) -> list[_Key]:
        member, keys, seen = self._member, [], Counter[tuple[int, Protocol]]()
        engine = check_engine(member.chip, engine)
        for request in requests:
            require(member.check_rank(request.peer, "remoteRank") != member.rank, "remoteRank is the caller's rank")
            require(request.notify_count <= _MOST_NOTIFIES, f"notifyNum is {request.notify_count}")
            require(engine is not Engine.CCU or not request.memory, "a channel of the CCU takes no memHandles")
            for memory in request.memory:
                memory.check_owner(member)
            route = (request.peer, _check_protocol(member, engine, request))
            keys.append(_Key(engine, *route, seen[route]))
            seen[route] += 1
        return keys

    def _open(self, host: HostThread, key: _Key, request: ChannelRequest) -> ChannelEnd:
        member, channel = self._member, self._channels.get(key)
        is_new = channel is None
        if channel is None:
            self._channels[key] = channel = ChannelEnd(host, member, key.engine, key.peer, request.notify_count)
        other = member.group.members[key.peer].state(Endpoint)._channels.get(key._replace(peer=member.rank))
        if is_new and other is not None and other.other is None:
            channel.other, other.other = other, channel
        channel.notifies.grow(request.notify_count)
        brought = {memory.tag: memory for memory in request.memory if memory.tag not in channel.shared}
        channel.shared |= brought
        is_awaited = channel.other is not None and channel.other.exchanges > channel.exchanges
        channel.exchanges += bool(is_new or brought or is_awaited)
        return channel


def usable_protocols(member: Member, engine: Engine, peer: int) -> list[Protocol]:
    """Those of the links to `peer` that the engine can use, from the lowest layer up."""
    links = member.group.state(Topology).links(member.rank, peer)
    lacked = {Engine.AIV: (), Engine.CCU: (Protocol.UB_MEM, Protocol.ROCE)}.get(engine, (Protocol.UB_MEM,))
    return list(dict.fromkeys(each for protocols in links.values() for each in protocols if each not in lacked))


def _check_protocol(member: Member, engine: Engine, request: ChannelRequest) -> Protocol:
    protocol = next((each for each in Protocol if each == request.protocol), Protocol.RESERVED)
    usable = usable_protocols(member, engine, request.peer)
    if protocol is Protocol.HCCS_ONLY:
        protocol = Protocol.HCCS
    names = " and ".join(each.name for each in usable) or "no"
    problem = f"on {member.chip.name} the {engine.name} engine has {names} links to rank {request.peer}"
    require(protocol in usable, f"channelProtocol is {protocol.name}, but {problem}", Result.E_NOT_SUPPORT)
    return protocol
