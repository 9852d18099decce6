"""The operations behind TQue and TQueBind, and what is said when they are misused."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from ascendsim.isa.basic.sync import locks, slots
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.positions import TPosition
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.problems.flags import EmptyQueue, NoFreeBuffer

_OURS: dict[str, Any] = {"namespace": "ascendsim"}
_ENDS = "AscendC::TPosition src, AscendC::TPosition dst"


@enumeration(namespace="ascendsim")
class QueueMisuse(IntEnum):
    NO_BUFFERS = 0
    NONE_FREE = 1
    EMPTY = 2
    FULL = 3
    FOREIGN = 4


alloc = scalar_call(f"void QueueAlloc({_ENDS}, uint32_t slot)", binds=slots.Alloc, **_OURS)(slots.alloc)
put = scalar_call(f"void QueuePut({_ENDS}, uint32_t slot)", binds=slots.Put, **_OURS)(slots.put)
take = scalar_call(f"void QueueTake({_ENDS}, uint32_t slot)", binds=slots.Take, **_OURS)(slots.take)
free = scalar_call(f"void QueueFree({_ENDS}, uint32_t slot)", binds=slots.Free, **_OURS)(slots.free)


@scalar_call(f"void QueuePlaced({_ENDS}, uint32_t slot, bool inPlace, bool staticIds)", **_OURS)
def placed(core: Core, src: TPosition, dst: TPosition, slot: int, in_place: bool, static_ids: bool) -> None:
    """A TPipe has given a queue this buffer. Some queues take its lock or its event ids now, for good."""
    if slots.has_no_buffer(src, core.arch):
        return
    buffers = core.state(slots.Slots)
    state = buffers.get(src, dst, slot)
    if buffers.uses_locks or (static_ids and core.arch.buffer_locks):
        locks.alloc_mutex_id(core)
        state.forward = state.back = None
    elif in_place and state.forward is not None and state.back is not None:
        state.forward.hold(core)
        state.back.hold(core)
        state.forward = state.back = None


@scalar_call(f"void QueueMisused(QueueMisuse what, {_ENDS}, int32_t limit)", **_OURS)
def misused(core: Core, what: QueueMisuse, src: TPosition, dst: TPosition, limit: int) -> None:
    queue = f"a {slots.route(src, dst, core.arch).position.name} queue"
    if what is QueueMisuse.NONE_FREE:
        raise Fault(NoFreeBuffer(queue, limit))
    if what is QueueMisuse.EMPTY:
        raise Fault(EmptyQueue(queue))
    if what is QueueMisuse.FULL:
        raise InvalidArgument(f"EnQue on {queue} that already holds its depth of {limit} tensors")
    if what is QueueMisuse.NO_BUFFERS:
        raise InvalidArgument(f"a {src.name} buffer or queue is used before InitBuffer")
    raise InvalidArgument(f"{queue} is given a tensor that it did not allocate, or that is already free")
