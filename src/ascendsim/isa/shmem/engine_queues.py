"""The queues of the engines that work beside the cores. Their work outlives the kernel that posts it."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.isa.shmem.definitions import Engine
from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.core import Core
from ascendsim.machine.devices import Device
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task, TaskQueue

_WAITS = {
    Engine.SDMA: "aclshmemx_sdma_quiet, or the core's notify",
    Engine.ROCE: "aclshmemx_roce_quiet, or aclshmemx_handle_wait",
    Engine.UDMA: "aclshmemx_udma_quiet, or the completion entry",
}


class EngineQueue:
    """Work is done as it is posted, but comes before nothing until somebody waits for it."""

    def __init__(self, device: Device, engine: Engine) -> None:
        self._queue = TaskQueue(device.system, device, f"the {engine.name} engine")
        self._queue.advice = (
            f"a transfer is complete only after {_WAITS[engine]}; "
            "its target must also hear of that, by a signal or a barrier"
        )

    @property
    def finished(self) -> Stamp | None:
        return self._queue.finished

    def post(self, poster: Agent, name: str, site: Site, work: Sequence[Instruction]) -> Stamp:
        with Task(self._queue, name, site, poster).running() as engine:
            for instruction in work:
                instruction.site = site
                engine.perform(instruction)
        assert self._queue.finished is not None
        return self._queue.finished

    def complete(self, core: Core) -> None:
        if self._queue.finished is not None:
            core.scalar.wait(self._queue.finished)
            core.scalar_moved()


def prepare_post(core: Core, *, by_mte3: bool = True) -> None:
    """The library writes a request through MTE3, and waits for that pipe before it tells the engine."""
    if by_mte3:
        core.drain(core.pipes[PipeId.MTE3])
    core.fence()
