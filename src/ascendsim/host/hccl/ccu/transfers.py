"""The CCU's copies and reductions, and the memory tokens that they need.

Each runs at once, as a task on a queue of its own. So nothing is ordered after it until a wait takes its event.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ascendsim.host.hccl.ccu.program import Buffer, MemoryPlace, ReduceBuffers, Transfer
from ascendsim.host.hccl.ccu.registers import BUFFER_BYTES, Completion, Register
from ascendsim.host.hccl.elements import NUMPY_TYPES, UFUNCS, Reduction, moving
from ascendsim.host.hccl.groups import Group
from ascendsim.host.hccl.headers import DataType, ReduceOp
from ascendsim.host.hccl.transit import Span
from ascendsim.isa.spreading import elementwise
from ascendsim.machine.agents import Agent
from ascendsim.machine.chips import MIB
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region
from ascendsim.machine.tasks import Task, TaskQueue
from ascendsim.runtime.task_runs import TaskRun

MOST_BUFFERS = 8  # in one reduction, or one local copy
_LONGEST = 256 * MIB
_FIRST_TOKEN = 0x5A70_0000_0001_0000
_ADVICE = (
    "a CCU transfer is complete only after EventWait, on a bit that nothing else sets; "
    "a peer must then hear of that, by NotifyRecord and NotifyWait"
)

Read = Callable[[Register, str], int]  # a register's value, given what it is used as


def token_of(device: int) -> int:
    """A token says only whose memory it is: the vendor's examples use one buffer's token for another."""
    return _FIRST_TOKEN + device


@dataclass(eq=False)
class Sequencer:
    """What runs steps one after another: the kernel itself, or one copy of a Loop."""

    agent: Agent
    idle_queues: list[TaskQueue] = field(default_factory=list)  # whose transfers it has waited for
    address_offset: int = 0
    buffer_offset: int = 0
    event_offset: int = 0


class _Queues:
    """All that a communicator's transfers have run on."""

    def __init__(self, group: Group) -> None:
        self.all: list[TaskQueue] = []


def abandon_all(group: Group, agent: Agent) -> None:
    """A kernel has failed before its waits. The transfers that it leaves behind are no further mistake."""
    for queue in group.state(_Queues).all:
        if queue.finished is not None:
            agent.wait(queue.finished)


def start(
    run: TaskRun, group: Group, sequencer: Sequencer, step: Transfer | ReduceBuffers, read: Read
) -> Completion | None:
    """None if there was nothing to move."""
    group.raise_failure()
    length = read(step.length, f"the length of {step.name}")
    if not length:
        problem = BadArgument(f"the length of {step.name} is 0", "what the CCU then does is undefined: use CCU_IF")
        run.system.findings.report(problem, at=step.site, agent=sequencer.agent)
        return None
    if length > _LONGEST:
        raise InvalidArgument(f"{step.name} moves at most 256 MiB, not {length} bytes")
    if step.reduction is not None and length % step.reduction.element_size:
        raise InvalidArgument(f"{length} bytes are not a whole number of {step.reduction.data_type.name} elements")
    if isinstance(step, Transfer):
        instruction = _transfer(run, sequencer, step, length, read)
    else:
        instruction = _reduce_buffers(sequencer, step, length)
    queue = sequencer.idle_queues.pop() if sequencer.idle_queues else _new_queue(run, group)
    task = Task(queue, step.name, step.site, sequencer.agent)
    with task.running() as engine:
        engine.perform(instruction)
    assert queue.finished is not None
    return Completion(queue.finished, queue)


def _new_queue(run: TaskRun, group: Group) -> TaskQueue:
    queue = TaskQueue(run.system, run.task.queue.device, "the CCU")
    queue.advice = _ADVICE
    group.state(_Queues).all.append(queue)
    return queue


def _transfer(run: TaskRun, sequencer: Sequencer, step: Transfer, length: int, read: Read) -> Instruction:
    places = (step.destination, step.source)
    is_local = not any(isinstance(place, MemoryPlace) and place.channel is not None for place in places)

    def region(place: MemoryPlace | Buffer, role: str) -> Region:
        if not isinstance(place, MemoryPlace):
            return _buffer_region(sequencer, step.name, place, length, MOST_BUFFERS if is_local else 1)
        what = f"the {role} of {step.name}"
        address = read(place.address, f"the address of {what}") + sequencer.address_offset
        found = Span(address, length).region(run, write=role == "destination", how=step.reduction)
        _check_owner(run, place, what, found, read(place.token, f"the token of {what}"))
        return found

    destination, source = region(step.destination, "destination"), region(step.source, "source")
    if destination.space is source.space and destination.overlaps(source):
        problem = BadArgument(f"the source and the destination of {step.name} overlap")
        run.system.findings.report(problem, at=step.site, agent=sequencer.agent)
    instruction = moving(step.name, step.site, destination, source, step.reduction)
    instruction.atomic = step.reduction is not None
    return instruction


def _check_owner(run: TaskRun, place: MemoryPlace, what: str, region: Region, token: int) -> None:
    device = run.stream.device if place.channel is None else place.channel.far_end.member.device
    whose = "this rank" if place.channel is None else f"rank {place.channel.peer}"
    holder = getattr(region.space, "device", None)
    if holder not in (None, device):
        raise InvalidArgument(f"{what} must be memory of {whose}, on device {device}, but it is on device {holder}")
    if token != token_of(device):
        raise InvalidArgument(f"{what} needs a token that {whose} got from HcommCcuGetMemToken, and has another")


def _buffer_region(sequencer: Sequencer, name: str, buffer: Buffer, length: int, most_buffers: int) -> Region:
    if length > most_buffers * BUFFER_BYTES:
        raise InvalidArgument(
            f"with a CcuBuffer, {name} moves at most {most_buffers * BUFFER_BYTES} bytes, not {length}"
        )
    first, *_ = buffer.run(-(-length // BUFFER_BYTES), sequencer.buffer_offset)
    return Region(first.space, first.start, length)


def _reduce_buffers(sequencer: Sequencer, step: ReduceBuffers, length: int) -> Instruction:
    """In the buffers' order. A sum of 8- or 16-bit floats is kept in float, and rounded once."""
    how, result_type = step.reduction, NUMPY_TYPES[step.result_type]
    sources = [_buffer_region(sequencer, step.name, buffer, length, 1) for buffer in step.buffers]
    result_length = length // how.element_size * result_type.itemsize
    result = _buffer_region(sequencer, step.name, step.buffers[0], result_length, MOST_BUFFERS)
    is_widened = how.op is ReduceOp.SUM and step.result_type in (DataType.FP16, DataType.BFP16, DataType.FP32)

    def reduce() -> None:
        result.store(_folded(sources, how, is_widened).astype(result_type))

    spread = elementwise(result_type.itemsize, *[how.element_size] * len(sources))
    return Instruction(step.name, sources, [result], reduce, site=step.site, spread=spread)


def _folded(sources: list[Region], how: Reduction, is_widened: bool) -> np.ndarray:
    dtype = NUMPY_TYPES[how.data_type]
    total, *others = (source.load(dtype).astype(np.float32 if is_widened else dtype) for source in sources)
    for other in others:
        UFUNCS[how.op](total, other, out=total)
    return total
