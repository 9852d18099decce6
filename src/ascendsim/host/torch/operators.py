"""The task of an aten operator.

PyTorch's CPU kernel does the arithmetic, in the host's process. The task then makes the operator's reads and writes on
its stream, so the checks see them as they would a kernel's. The host looks at the inputs unseen, which orders nothing.

Usually the stream can finish its earlier work at once, and the host computes before it queues the task. If the stream
waits for something, such as another rank, the host must not wait with it. The task is then queued first, and calls the
host back when its turn comes.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.host.torch.eras import continue_era, era_if_at_rest
from ascendsim.host.torch.tensors import Release, Released, Tensors, free_in_task, within
from ascendsim.machine.costs import LAUNCH_NANOSECONDS
from ascendsim.machine.instructions import ByteMask, Instruction
from ascendsim.machine.memory import Allocation, Memory, OutOfMemoryError
from ascendsim.machine.regions import Region
from ascendsim.runtime.callbacks import Delivery, ServiceInbox
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

# Ranks usually meet within this time, and computing first is cheaper. The results are the same either way.
_PATIENCE_SECONDS = 0.2
# An address and the width of a piece; then (count, stride) for each dimension, or the offset of each piece.
Footprint = tuple[int, int, "tuple[tuple[int, int], ...] | NDArray[np.int64]"]
Span = tuple[int, int]  # start and end, as addresses


class Effects(NamedTuple):
    """What an operator does to memory. A write at address 0 is to the next of the new tensors."""

    reads: list[Footprint]
    writes: list[Footprint]
    values: list[Any]  # for each write: bytes; or if they are many, a Span of the host's, and then an Allocation
    undefined: list[ByteMask] | None  # for each write; None if all is defined


def _region(memory: Memory, footprint: Footprint, *, write: bool) -> Region:
    address, width, pieces = footprint
    if isinstance(pieces, tuple):
        return memory.region(address, width, *pieces, write=write)
    block = memory.locate(address)
    return block.checked(Region.scattered(block, pieces + (address - block.address), width), write=write)


def _staged(host: HostThread, values: list[Any]) -> list[Any]:
    """Large values wait for their task in the machine's memory. They go there through its file, not in a message."""

    def fetch(start: int, end: int) -> Allocation:
        block = host.system.memory.allocate(end - start, None, name="an operator's result")
        host.memory.copy_to_machine(block.address, start, end - start)
        return block

    return [fetch(*each) if isinstance(each, tuple) else each for each in values]


def _perform(run: TaskRun, effects: Effects) -> None:
    memory, undefined = run.system.memory, effects.undefined
    reads = [_region(memory, footprint, write=False) for footprint in effects.reads]
    writes = [_region(memory, footprint, write=True) for footprint in effects.writes]

    def store() -> None:
        for region, values in zip(writes, effects.values, strict=True):
            if isinstance(values, Allocation):
                region.store(values.array)
                memory.free(values)
            else:
                region.store(np.frombuffer(values, np.uint8))

    run.agent.time += LAUNCH_NANOSECONDS
    spread = None if undefined is None else lambda _: undefined
    run.agent.perform(
        Instruction(run.task.name, reads, writes, store, spread=spread, site=run.site, leaves_undefined=bool(undefined))
    )


@task_kind(SqeType.VECTOR_KERNEL, "OO")
@dataclass
class ComputedOperator(Command):
    effects: Effects
    released: Released  # just before it; a task of their own would cost as much again

    def run(self, run: TaskRun) -> None:
        free_in_task(run, self.released)
        _perform(run, self.effects)


class _Deferred:
    def __init__(self, process: HostProcess) -> None:
        self.last_in: dict[Stream, int] = {}  # how many tasks each stream has finished once its last one has
        self.outcomes: dict[int, Effects | str] = {}  # by ticket; text is a failure


@task_kind(SqeType.VECTOR_KERNEL, "QQ")
@dataclass
class DeferredOperator(Command):
    function: int
    ticket: int

    def run(self, run: TaskRun) -> None:
        delivery = Delivery(None, self.function, self.ticket)
        run.process.state(ServiceInbox).put(delivery)
        run.wait_until(delivery.changed, lambda: delivery.returned, "for PyTorch to compute it")
        outcome = run.process.state(_Deferred).outcomes.pop(self.ticket, "its process has ended")
        if isinstance(outcome, str):
            raise CallError(RtCode.VECTOR_CORE_EXCEPTION, f"{run.task.name} at {run.site} failed: {outcome}")
        _perform(run, outcome)


def _catch_up(host: HostThread, stream: Stream, *, insists: bool) -> bool:
    """Whether the stream has run all its work. The host is not ordered after it."""
    target, driver = stream.submitted, host.runtime.driver

    def is_done() -> bool:
        return stream.finished >= target

    if insists:
        host.wait(is_done, f"for {stream.label}", derived=True)
    elif host.process.has_work and host.process.state(_Deferred).last_in.get(stream, 0) <= stream.finished:
        # Other streams run too, so that after a race the values are most likely the intended ones.
        driver.release()
        while not host.idle(lambda: is_done() and not driver.has_work, _PATIENCE_SECONDS) and not is_done():
            if not driver.has_work:
                break
    return is_done()


@python_call("torch: look at inputs")
def look_at_inputs(
    host: HostThread, releases: Sequence[Release], stream: int, spans: Sequence[Span], insists: bool
) -> tuple[list[Span] | None, int | None]:
    """Makes the spans ready for the host to map. Gives their undefined parts, and the era.

    In place of the parts it gives None if the stream must wait first. With no stream it looks at once.
    """
    continue_era(host)
    host.process.state(Tensors).release(host, releases)
    if stream and spans and not _catch_up(host, Stream.from_handle(host, stream), insists=insists):
        return None, None
    undefined = []
    for start, end in spans:
        region = host.system.memory.region(start, end - start)
        block = region.space
        if not block.ready:
            block.prepare(region.start, region.end)
        edges = host.system.observer.undefined_edges(block)
        for at in range(bisect_right(edges, region.start) & ~1, len(edges), 2):
            if edges[at] >= region.end:
                break
            undefined.append((max(block.address + edges[at], start), min(block.address + edges[at + 1], end)))
    return undefined, era_if_at_rest(host)


@python_call("torch: queue operator")
def queue_operator(
    host: HostThread,
    releases: Sequence[Release],
    name: str,
    stream: int,
    effects: tuple[Any, ...],
    new_sizes: Sequence[int],
    era: int | None,
) -> list[int] | None:
    """Gives the addresses of the new tensors. Queues nothing, and gives None, if `era` is given and is over.

    `effects` has the fields of an Effects, since a plain tuple is much quicker to pickle.
    """
    tensors, (reads, writes, values, undefined) = host.process.state(Tensors), effects
    if era not in (continue_era(host), None):
        tensors.release(host, releases)
        return None
    with within(host, stream) as queue:
        try:
            addresses = [tensors.allocate(host, size, queue.device) for size in new_sizes]
        except OutOfMemoryError:
            tensors.release(host, releases)
            raise
        released = tensors.release(host, releases, except_on=stream)
        unused = iter(addresses)
        writes = [(address or next(unused), width, pieces) for address, width, pieces in writes]
        queue.submit(host, ComputedOperator(Effects(reads, writes, _staged(host, values), undefined), released), name)
    return addresses


@python_call("torch: defer operator")
def defer_operator(host: HostThread, name: str, stream: int, function: int, ticket: int) -> None:
    with within(host, stream) as queue:
        queue.submit(host, DeferredOperator(function, ticket), name)
        host.process.state(_Deferred).last_in[queue] = queue.submitted


@python_call("torch: finish operator")
def finish_operator(host: HostThread, ticket: int, outcome: Effects | str) -> None:
    if isinstance(outcome, Effects):
        outcome = outcome._replace(values=_staged(host, outcome.values))
    host.process.state(_Deferred).outcomes[ticket] = outcome
