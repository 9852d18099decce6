"""What a server does in one step of a kernel's task."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ascendsim.host.hccl.collectives import Collective, Plan
from ascendsim.host.hccl.elements import NUMPY_TYPES, Reduction
from ascendsim.host.hccl.groups import Member, Place, RankCommand
from ascendsim.host.hccl.headers import DataType, ReduceOp
from ascendsim.host.hccl.transit import Span, carry
from ascendsim.isa.hccl.messages import Command, Message
from ascendsim.machine.findings import InvalidArgument
from ascendsim.runtime.sqe import SqeType, task_kind
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import load_bytes

_WINDOW_ITEM = struct.Struct("<QQQII")  # source, target, count, data type, the target's rank
_COPY_ITEM = struct.Struct("<IQQ")  # bytes, source, target
_COPY_ITEM_START, _COPY_ITEM_BYTES = 28, 64  # the rest is reserved, and need not be written


def name_of(message: Message) -> str:
    return f"Hccl::{message.command.name}"


def plan_of(message: Message, step: int, rank: int, size: int) -> Plan:
    """Of a collective."""
    data_type = DataType(message.data_type)
    width = NUMPY_TYPES[data_type].itemsize
    plan = Plan(name_of(message), {"dataType": data_type})
    if message.command is Command.AlltoAllV:
        repeat, distance = divmod(step, size) if message.step_size else (step, None)
        plan.terms["step size"] = message.step_size
        for peer, (sent, sent_from, received, received_at) in enumerate(message.shares):
            if distance is None or peer == (rank + distance) % size:
                plan.outgoing[peer] = Span(message.send + (sent_from + repeat * sent) * width, sent * width)
            if distance is None or peer == (rank - distance) % size:
                start = received_at + repeat * received
                plan.incoming[peer] = Span(message.receive + start * width, received * width)
        return plan

    plan.terms["count"] = message.count
    length, pitch = message.count * width, (message.stride or message.count) * width
    send, receive = (
        [Span(address + step * length + peer * pitch, length) for peer in range(size)]
        for address in (message.send, message.receive)
    )
    if message.command in (Command.AllReduce, Command.ReduceScatter):
        scatters = message.command is Command.ReduceScatter
        plan.terms["op"] = ReduceOp(message.op)
        plan.reduction, plan.result = Reduction(data_type, ReduceOp(message.op)), receive[0]
        plan.operands, plan.result_offset = (send, rank * length) if scatters else (send[:1], 0)
        return plan
    for peer in range(size):
        if peer != rank or not message.tiling.skips_local_copy:
            plan.outgoing[peer] = send[peer if message.command is Command.AlltoAll else 0]
            plan.incoming[peer] = receive[peer]
    return plan


@task_kind(SqeType.SDMA, "OOOO")
@dataclass
class Writes(RankCommand):
    """BatchWrite or AlltoAllvWrite: copies straight into the memory of peers, from lists in device memory."""

    member: Member
    place: Place
    message: Message
    windows: Sequence[tuple[int, int]]

    def work(self, run: TaskRun) -> None:
        is_batch, run.task.uses_network = self.message.command is Command.BatchWrite, True
        for target, source in self._batch(run) if is_batch else self._slices(run):
            if source.size:
                carry(run, Span(target, source.size).region(run, write=True), source.region(run))
        if not is_batch:  # it ends once every rank's data has arrived
            Collective(self.member, self.place, Plan(run.task.name, {})).work(run)

    def _load(self, run: TaskRun, address: int, size: int) -> bytes:
        return load_bytes(run.agent, run.task.name, run.site, address, size)

    def _batch(self, run: TaskRun) -> Iterator[tuple[int, Span]]:
        member, facts = self.member, self.member.chip.kernel_hccl
        assert facts is not None
        for index in range(self.message.count):
            if facts.batch_queues:
                address = self.message.send + index * _COPY_ITEM_BYTES + _COPY_ITEM_START
                size, source, target = _COPY_ITEM.unpack(self._load(run, address, _COPY_ITEM.size))
                yield target, Span(source, size)
                continue
            item = self._load(run, self.message.send + index * _WINDOW_ITEM.size, _WINDOW_ITEM.size)
            source, target, count, data_type, peer = _WINDOW_ITEM.unpack(item)
            if peer >= member.size or data_type not in NUMPY_TYPES:
                raise InvalidArgument(f"item {index} of BatchWrite has remoteRankId {peer} and dataType {data_type}")
            if peer == member.rank:
                continue  # the vendor's own operators list their rank, and copy its share themselves
            size = count * NUMPY_TYPES[DataType(data_type)].itemsize
            for name, place, rank in (("localBuf", source, member.rank), ("remoteBuf", target, peer)):
                found = run.system.memory.find(place)
                if size and (found is None or found.address not in self.windows[rank]):
                    raise InvalidArgument(f"{name} of item {index} of BatchWrite is in no window of rank {rank}")
            yield target, Span(source, size)

    def _slices(self, run: TaskRun) -> Iterator[tuple[int, Span]]:
        message, size = self.message, self.member.size
        offsets, sizes = (struct.unpack(f"<{size}Q", self._load(run, each, 8 * size)) for each in message.lists)
        for peer in range(size):
            yield self.windows[peer][0] + message.receive, Span(message.send + offsets[peer], sizes[peer])
