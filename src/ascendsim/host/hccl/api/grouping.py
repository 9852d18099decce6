"""HcclGroupStart and HcclGroupEnd, between which one thread's calls do not wait for each other."""

from __future__ import annotations

from collections import defaultdict

from ascendsim.host.hccl.groups import Member, Place
from ascendsim.host.hccl.headers import COMM, require
from ascendsim.host.hccl.messages import Exchange, Item
from ascendsim.host.hccl.rendezvous import RendezvousTable
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream


class GroupedCalls:
    """Get it with `host.state(GroupedCalls)`."""

    def __init__(self, host: HostThread) -> None:
        self.depth = 0
        self.joining: list[Member] = []
        self.messages: dict[tuple[Member, Stream], list[Item]] = defaultdict(list)


@host_call("HcclResult HcclGroupStart()", COMM)
def start_group(host: HostThread) -> None:
    host.state(GroupedCalls).depth += 1


@host_call("HcclResult HcclGroupEnd()", COMM)
def end_group(host: HostThread) -> None:
    grouped = host.state(GroupedCalls)
    require(grouped.depth, "no HcclGroupStart came before it")
    grouped.depth -= 1
    while grouped.joining and not grouped.depth:
        host.runtime.state(RendezvousTable).wait_for_all(host, grouped.joining.pop(0))
    current = host.current_context
    try:
        while grouped.messages and not grouped.depth:
            member, stream = first = next(iter(grouped.messages))
            host.current_context = stream.context
            Exchange(member, Place(None), grouped.messages.pop(first)).submit(host, stream, "HcclGroupEnd", stream)
    finally:
        host.current_context = current


@host_call("HcclResult HcclGroupStatusGet(bool* isGroupEnabled)", COMM)
def is_grouping(host: HostThread) -> bool:
    return host.state(GroupedCalls).depth > 0
