"""A rank's context, as kernels see it. Hosts make one in host/hccl/mc2/."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ascendsim.isa.declare import scalar_call
from ascendsim.isa.hccl.messages import Message
from ascendsim.machine.agents import Stamp
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.tasks import Task

_SLOTS = 2


class Server(Protocol):
    """Runs the tasks of one kernel, beside that kernel."""

    def check(self, message: Message) -> None:
        """Raises Fault if the server cannot do this."""

    def perform(self, queue: int, message: Message, step: int, after: Stamp) -> Stamp:
        """Blocks until the step is done, and returns its end. Raises TaskFailed."""


class Context(Protocol):
    name: str
    rank: int
    windows: Sequence[tuple[int, int]]  # the addresses of each rank's input and output window

    def server_for(self, kernel: Task) -> Server: ...


def context_at(core: Core, address: int) -> Context:
    context: Context | None = core.device.notes.get((Context, address))
    if context is None:
        raise InvalidArgument(
            f"{address:#x} is not the context of a communicator on device {core.device.index}",
            help="GetHcclContext gives one if the OpDef has MC2().HcclGroup, and the group's name is not empty",
        )
    return context


class ContextSlots:
    def __init__(self, core: Core) -> None:
        self.addresses = dict(enumerate(core.launch.hccl_contexts))


@scalar_call("uint64_t HcclContext(uint32_t index)", namespace="ascendsim")
def get_context(core: Core, index: int) -> int:
    return core.state(ContextSlots).addresses.get(index, 0)


@scalar_call("void HcclSetContext(uint32_t index, uint64_t address)", namespace="ascendsim")
def set_context(core: Core, index: int, address: int) -> None:
    if index >= _SLOTS:
        raise InvalidArgument(f"SetHcclContext takes index 0 or 1, not {index}")
    core.state(ContextSlots).addresses[index] = address
