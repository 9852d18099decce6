"""Tensors and pointers as operations receive them, and the checked regions that they give."""

from __future__ import annotations

from typing import Any, Protocol, Self

import numpy as np
from mypy_extensions import mypyc_attr
from numpy.typing import NDArray

from ascendsim.isa.dtypes import DataType
from ascendsim.isa.positions import BUFFER_OF, DEFAULT_POSITION, TPosition
from ascendsim.machine.blocks import Block, KernelRun
from ascendsim.machine.buffers import Buffer
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.extents import meant_by
from ascendsim.machine.findings import Fault, InvalidArgument, Problem
from ascendsim.machine.launch import Launch
from ascendsim.machine.memory import BLOCK, Allocation
from ascendsim.machine.problems.extents import PastDeclaredSize, PastExtent, PastLocalTensor
from ascendsim.machine.problems.operands import MisalignedGlobal, MisalignedLocal
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.machine.system import System
from ascendsim.machine.tasks import Task
from ascendsim.support.mapping import round_up

HANDED_OUT = "handed out"  # in a buffer's notes: where the last of a TPipe's buffers in it ends
_FRACTAL_BUFFERS = (BufferKind.L0A, BufferKind.L0B, BufferKind.L0C, BufferKind.BT)


class Accessor(Protocol):
    """A core, or a thread that stands in for one."""

    system: System
    block: Block
    launch: Launch
    task: Task
    site: Site
    consulted: bool

    def buffer(self, kind: BufferKind) -> Buffer: ...

    def buffer_at(self, address: int) -> Buffer | None: ...

    def report(self, problem: Problem) -> None: ...


@mypyc_attr(allow_interpreted_subclasses=True)
class Tensor:
    """What the two kinds share. Offsets, widths and strides are bytes; `dims` are as for Region.strided."""

    __slots__ = ("dtype", "limit")
    dtype: DataType
    limit: int  # where it was declared to end; 0 if it never was

    def region(
        self, core: Accessor, width: int, *dims: tuple[int, int], offset: int = 0, write: bool = False, align: int = 0
    ) -> Region:
        """Bytes from the tensor's start. `align` is what that start must be a multiple of, if not the usual."""
        raise NotImplementedError

    def scattered(
        self, core: Accessor, offsets: NDArray[np.integer[Any]], width: int, *, write: bool = False, align: int = 0
    ) -> Region:
        raise NotImplementedError

    def elements(self, core: Accessor, count: int, *, write: bool = False, align: int = 0) -> Region:
        if count < 0:
            raise InvalidArgument(f"a count of {count} elements")
        return self.region(core, (count * self.dtype.bits + 7) // 8, write=write, align=align)


@mypyc_attr(allow_interpreted_subclasses=True)
class LocalTensor(Tensor):
    __slots__ = ("offset", "position")
    position: TPosition
    offset: int

    @classmethod
    def at(cls, dtype: DataType, position: TPosition, offset: int, limit: int = 0) -> Self:
        tensor = cls.__new__(cls)
        tensor.dtype, tensor.position, tensor.offset, tensor.limit = dtype, position, offset, limit
        return tensor

    def __repr__(self) -> str:
        return f"<{self.dtype} tensor at byte {self.offset} of {self.position.name}>"

    @property
    def kind(self) -> BufferKind:
        if self.position not in BUFFER_OF:
            raise InvalidArgument(
                "a local tensor that has no buffer",
                help="get it from a queue, a TBuf or an allocator, or give it a position and an address",
            )
        return BUFFER_OF[self.position]

    @property
    def capacity(self) -> int | None:
        """Bytes from its start to its declared end."""
        return self.limit - self.offset if self.limit else None

    def shifted(self, elements: int) -> Self:
        return self.at(self.dtype, self.position, self.offset + elements * self.dtype.bits // 8, self.limit)

    def viewed(self, dtype: DataType) -> Self:
        return self.at(dtype, self.position, self.offset, self.limit)

    def region(
        self, core: Accessor, width: int, *dims: tuple[int, int], offset: int = 0, write: bool = False, align: int = 0
    ) -> Region:
        buffer = self._aligned_buffer(core, align)
        start = self.offset + offset
        region = Region.strided(buffer, start, width, *dims) if dims else Region(buffer, start, width)
        return self._checked(core, buffer, region, write)

    def scattered(
        self, core: Accessor, offsets: NDArray[np.integer[Any]], width: int, *, write: bool = False, align: int = 0
    ) -> Region:
        buffer = self._aligned_buffer(core, align)
        return self._checked(
            core, buffer, Region.scattered(buffer, offsets.astype(np.int64) + self.offset, width), write
        )

    def _aligned_buffer(self, core: Accessor, align: int) -> Buffer:
        buffer = core.buffer(self.kind)
        if self.offset % (align or buffer.alignment):
            raise Fault(MisalignedLocal(buffer.name, self.offset, align or buffer.alignment))
        return buffer

    def _checked(self, core: Accessor, buffer: Buffer, region: Region, write: bool) -> Region:
        if region.start < 0 or region.end > buffer.size:
            buffer.checked(region, write=write)
        if region.end > self.limit > 0 and region.end > round_up(self.limit, BLOCK) and region.width:
            # The cube works in whole fractals, and kernels leave their padding out of a tensor's size. And the
            # reference does not say whether the size of a tensor of 4-bit floats counts numbers or pairs.
            is_vague = buffer.kind in _FRACTAL_BUFFERS or (buffer.kind is BufferKind.L1 and "float4" in self.dtype.name)
            if is_vague and self.limit >= buffer.notes.get(HANDED_OUT, 0):
                core.consulted = True
                return region
            left = max(self.limit - self.offset, 0)
            core.report(PastLocalTensor(region, write, region.end - self.limit, left))
        return region


@mypyc_attr(allow_interpreted_subclasses=True)
class GlobalTensor(Tensor):
    __slots__ = ("address",)
    address: int

    @classmethod
    def at(cls, dtype: DataType, address: int, limit: int = 0) -> Self:
        tensor = cls.__new__(cls)
        tensor.dtype, tensor.address, tensor.limit = dtype, address, limit
        return tensor

    def __repr__(self) -> str:
        return f"<{self.dtype} tensor at {self.address:#x}>"

    def shifted(self, elements: int) -> Self:
        return self.at(self.dtype, self.address + elements * self.dtype.bits // 8, self.limit)

    def viewed(self, dtype: DataType) -> Self:
        return self.at(dtype, self.address, self.limit)

    def region(
        self, core: Accessor, width: int, *dims: tuple[int, int], offset: int = 0, write: bool = False, align: int = 0
    ) -> Region:
        allocation = self._aligned_allocation(core, align)
        start = self.address + offset - allocation.address
        region = Region.strided(allocation, start, width, *dims) if dims else Region(allocation, start, width)
        region.alignment = align or self.dtype.itemsize
        if region.start < 0 or region.end > allocation.size:
            return check_overrun(core, allocation, region, write=write)
        if write and self.limit and allocation.address + region.end > self.limit:
            past_declared_size(core, allocation.address + region.end - self.limit)
        return region

    def scattered(
        self, core: Accessor, offsets: NDArray[np.integer[Any]], width: int, *, write: bool = False, align: int = 0
    ) -> Region:
        allocation = self._aligned_allocation(core, align)
        region = Region.scattered(allocation, offsets.astype(np.int64) + (self.address - allocation.address), width)
        return check_overrun(core, allocation, region, write=write)

    def _aligned_allocation(self, core: Accessor, align: int) -> Allocation:
        allocation = core.system.memory.locate(self.address)
        if self.address % (align or self.dtype.itemsize):
            raise Fault(
                MisalignedGlobal(str(self.dtype), self.address - allocation.address, align or self.dtype.itemsize)
            )
        return allocation


@mypyc_attr(allow_interpreted_subclasses=True)
class Pointer:
    """A raw pointer, into device memory or on chip."""

    __slots__ = ("address", "dtype")

    def __init__(self, dtype: DataType, address: int) -> None:
        self.dtype, self.address = dtype, address

    def __repr__(self) -> str:
        return f"<{self.dtype} pointer {self.address:#x}>"

    def tensor(self, core: Accessor) -> LocalTensor | GlobalTensor:
        buffer = core.buffer_at(self.address)
        if buffer is None:
            return GlobalTensor.at(self.dtype, self.address)
        return LocalTensor.at(self.dtype, DEFAULT_POSITION[buffer.kind], self.address - buffer.address)


def check_overrun(core: Accessor, allocation: Allocation, region: Region, *, write: bool) -> Region:
    """Reports an access that leaves its allocation, and gives the region to go on with. Raises Fault if it is wild."""
    reached = allocation.reach(region, write=write)
    if reached is region and not (write and region.end > allocation.size):
        return region
    extent = meant_by(region, core.launch.extents)
    if extent is not None:
        core.report(PastExtent.of(extent, region, write, core.task.site))
    else:
        core.report(allocation.overrun(region, write))
    return reached


def sites_past_declared_size(run: KernelRun) -> set[Site]:
    return set()


def past_declared_size(core: Accessor, excess: int) -> None:
    """Once for each site of a launch, so that a correct loop with a wrong size keeps its speed."""
    warned = core.block.run.state(sites_past_declared_size)
    if core.site not in warned:
        warned.add(core.site)
        core.report(PastDeclaredSize(excess))
