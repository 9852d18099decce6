"""The memory of tensors. Each is an allocation of its own, so that an overrun is seen, and is freed in stream order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ascendsim.host.acl.scripting import order_streams
from ascendsim.host.torch.eras import continue_era
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Frame, Site
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.contexts import Context
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import Rows, copy_now

# A tensor that the program has dropped: its address, the streams whose work must come first, and the line.
Release = tuple[int, tuple[int, ...], tuple[str, int, str]]
Released = list[tuple[Allocation, Site]]
_RELEASE = "the release of a tensor"


@contextmanager
def within(host: HostThread, stream: int) -> Iterator[Stream]:
    """The thread uses the stream's context for a while."""
    queue = Stream.from_handle(host, stream)
    previous, host.current_context = host.current_context, queue.context
    queue.queue.caller = None
    try:
        yield queue
    finally:
        host.current_context = previous


def free_in_task(run: TaskRun, blocks: Released) -> None:
    for block, site in blocks:
        run.runtime.pinned.forget(block)  # or the freeing would seem to be the host's change of it
        # On a card the next tensor of this stream gets the memory, so the release counts as a write.
        run.agent.perform(Instruction(_RELEASE, (), [Region(block, 0, block.size)], lambda: None, site=site))
        block.notes.clear()  # every earlier access has just been judged against the stream, not the host
        run.system.memory.free(block, site)


@task_kind(SqeType.PLACE_HOLDER, "O")
@dataclass
class FreeTensors(Command):
    blocks: Released

    def run(self, run: TaskRun) -> None:
        free_in_task(run, self.blocks)


class Tensors:
    """Get it with `process.state(Tensors)`."""

    def __init__(self, process: HostProcess) -> None:
        self._allocations = process.state(Allocations)
        self._collectors: dict[Context, Stream] = {}

    def allocate(self, host: HostThread, size: int, device: int | None) -> int:
        if device is None:
            block = self._allocations.on_host(host, size, "a pinned tensor")
        else:
            block = self._allocations.on_device(host, size, device=device)
            block.name = "a tensor"
        self._allocations.machine_owned.add(block.address)  # one that is alive at the end is no leak
        return block.address

    def release(self, host: HostThread, releases: Sequence[Release], except_on: int = 0) -> Released:
        """Gives those that only the stream `except_on` has used. The caller's next task there must free them."""
        by_users: dict[tuple[int, ...], Released] = {}
        for address, users, frame in releases:
            if not users:
                self._allocations.free(host, address, pinned=True)
            elif block := self._allocations.live.pop(address, None):
                self._allocations.machine_owned.discard(address)
                by_users.setdefault(users, []).append((block, Site(Frame(*frame))))
        left = by_users.pop((except_on,), [])
        for users, blocks in by_users.items():
            with within(host, users[0] if len(users) == 1 else self._after_all(host, users)) as stream:
                stream.submit(host, FreeTensors(blocks), _RELEASE)
        return left

    def _after_all(self, host: HostThread, users: Sequence[int]) -> int:
        """A stream of its own waits for them. If one of them waited instead, it would gain an order that it lacks."""
        context = Stream.from_handle(host, users[0]).context
        if context not in self._collectors:
            self._collectors[context] = context.create_stream(host)
        for user in users:
            order_streams(host, user, self._collectors[context].handle)
        return self._collectors[context].handle


def wait_for(host: HostThread, queue: Stream) -> None:
    """It also raises a failure on another stream, such as a process group's, which the program never waits for."""
    queue.synchronize(host)
    if queue.context.last_failed is not None:
        for other in queue.context.streams:
            other.raise_error()


@python_call("torch: allocate")
def allocate(host: HostThread, releases: Sequence[Release], size: int, device: int | None) -> int:
    """Pinned host memory if there is no device."""
    continue_era(host)
    tensors = host.process.state(Tensors)
    tensors.release(host, releases)
    return tensors.allocate(host, size, None if device is None else host.check_device(device))


@python_call("torch: copy to the CPU")
def copy_to_cpu(
    host: HostThread, releases: Sequence[Release], target: int, source: int, size: int, stream: int
) -> None:
    continue_era(host)
    host.process.state(Tensors).release(host, releases)
    host.call_name = "a copy to the CPU"
    with within(host, stream) as queue:
        wait_for(host, queue)
        copy_now(host, Rows(target, size), Rows(source, size))
