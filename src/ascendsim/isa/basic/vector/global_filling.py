"""Fills device memory: the vector pipe fills spare UB, and MTE3 copies that out as often as needed."""

from __future__ import annotations

from ascendsim.isa.basic import scratch
from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.sync.inner import barrier, flag, with_steps
from ascendsim.isa.basic.vector.forms import vector_instruction
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.tensors import GlobalTensor
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.undefined import FillOnCubeCore
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

_FILL_SCRATCH, _OUTPUT_SCRATCH = 255 * 256, 255 * BLOCK  # bytes, whatever the size to fill


class _LaunchFills:
    """A cube core returns from a fill at once. That is meant only if a vector core fills in its place."""

    def __init__(self, run: KernelRun) -> None:
        self.done = False
        self.skipped: dict[Site, str] = {}
        run.at_end.append(lambda: self._judge(run))

    def _judge(self, run: KernelRun) -> None:
        for site, name in () if self.done else self.skipped.items():
            run.task.system.findings.report(FillOnCubeCore(name), at=site, agent=run.task.agent)


def _skip(core: Core, name: str) -> None:
    core.block.run.state(_LaunchFills).skipped[core.site] = name


class _LastFill:
    def __init__(self, core: Core) -> None:
        self.start = self.end = 0
        self.pattern = b""


@vector_instruction(
    "template <typename T> void Fill(const GlobalTensor<T>& dst, uint64_t size, T value)", skipped=_skip
)
@vector_instruction(
    "template <typename T> void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t size, T value)", skipped=_skip
)
def fill_global(core: Core, dst: GlobalTensor, size: int, value: Scalar = 0) -> Instruction | None:
    return (
        with_steps(_fill(core, "Fill", dst, size, value, _FILL_SCRATCH), after=[barrier(PipeId.MTE3)]) if size else None
    )


@vector_instruction(
    "template <typename T, typename S = T> void InitOutput(const GlobalTensor<T>& dst, uint32_t size, S value = S(0))",
    python="init_output",
    skipped=_skip,
)
def init_output(core: Core, dst: GlobalTensor, size: int, value: Scalar = 0) -> Instruction | None:
    return _fill(core, "InitOutput", dst, size, value, _OUTPUT_SCRATCH) if size else None


def _fill(core: Core, name: str, dst: GlobalTensor, size: int, value: Scalar, most: int) -> Instruction:
    core.block.run.state(_LaunchFills).done = True
    written, element = dst.elements(core, size, write=True), dst.dtype.convert(value)
    spare = scratch.spare(core, name, most)
    reads = [] if spare is None else [Region(spare.space, spare.start, min(spare.size, written.size))]
    pattern = element.tobytes() * (8 // element.itemsize)

    def fill_scratch(core: Core) -> None:
        """Writing the last fill's value over itself harms no copy, so only the bytes beyond it count."""
        if spare is None:
            return
        last = core.state(_LastFill)
        if (last.start, last.pattern) != (spare.start, pattern):
            last.start, last.end, last.pattern = spare.start, spare.start, pattern
        if last.end < spare.end:
            scratch.overwrite(core, name, Region(spare.space, last.end, spare.end - last.end))
            last.end = spare.end

    work = Instruction(name, reads, (written,), lambda: written.load(dst.dtype.numpy).fill(element), PipeId.MTE3)
    return with_steps(to_device_memory(core, work), [fill_scratch, flag(PipeId.V, PipeId.MTE3)])
