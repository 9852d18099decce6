"""A block of threads: its shape, the chip's limits on it, and its part of UB."""

from __future__ import annotations

from collections.abc import Hashable
from math import prod
from typing import NamedTuple

from ascendsim.isa.basic.allocation import Allocations
from ascendsim.machine.chips import KIB, BufferKind, CoreKind, lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault, InvalidArgument
from ascendsim.machine.problems.operands import PastArray
from ascendsim.machine.regions import Region

WARP_SIZE, MOST_THREADS, DEFAULT_BOUND = 32, 2048, 1024
# What leaves the data cache its 32 KiB, with the compiler's reserves and with both of them freed.
_USUAL_UB_BYTES, _MOST_UB_BYTES = 216 * KIB, 224 * KIB
_GAP = 128  # after each array of a SIMT kernel, so that an overrun lands in no other


class Dim3(NamedTuple):
    x: int = 1
    y: int = 1
    z: int = 1

    def at(self, rank: int) -> Dim3:
        return Dim3(rank % self.x, rank // self.x % self.y, rank // (self.x * self.y))

    def __str__(self) -> str:
        return str(self.x) if self.y == self.z == 1 else f"{self.x} x {self.y} x {self.z}"


class BlockShape(NamedTuple):
    threads: Dim3
    place: Dim3  # in the grid
    grid: Dim3

    @property
    def size(self) -> int:
        return prod(self.threads)

    def thread_name(self, rank: int) -> str:
        return f"thread {_place(self.threads, self.threads.at(rank))}"

    @property
    def name(self) -> str:
        return f"block {_place(self.grid, self.place)}"


def _place(extents: Dim3, index: Dim3) -> str:
    return str(index.x) if extents.y == extents.z == 1 else f"({index.x}, {index.y}, {index.z})"


def shape_of_call(core: Core, threads: Dim3) -> BlockShape:
    """The block that a vector kernel starts. Raises Fault if the chip would not."""
    _admit(core, threads)
    _check_room(core, core.state(Allocations).end[BufferKind.UB])
    return BlockShape(threads, Dim3(core.block_index, 0, 0), Dim3(core.launch.blocks * core.sub_blocks))


def shape_of_kernel(core: Core) -> BlockShape:
    launch = core.launch
    if launch.threads is None or launch.grid is None:
        raise InvalidArgument(
            f"the SIMT kernel {launch.kernel.name} is launched with no number of threads",
            help="launch it with <<<blocks, threads, dynamic UB bytes, stream>>>",
        )
    threads, grid = Dim3(*launch.threads), Dim3(*launch.grid)
    _admit(core, threads)
    _check_room(core, launch.dynamic_ub_bytes)
    return BlockShape(threads, grid.at(core.block.index), grid)


def _admit(core: Core, threads: Dim3) -> None:
    if not core.arch.simt:
        raise InvalidArgument(
            lacking("SIMT", "simt", core.chip), help="choose such a chip, as with --soc Ascend950PR_9599"
        )
    if core.kind is not CoreKind.VECTOR:
        raise InvalidArgument("SIMT threads run on vector cores, and this is a cube core")
    if min(threads) < 1 or prod(threads) > MOST_THREADS:
        raise InvalidArgument(f"a block of {threads} threads; the chip takes 1 to {MOST_THREADS}")


def _check_room(core: Core, used: int) -> None:
    if used > _USUAL_UB_BYTES:
        message = f"{used} bytes of UB are in use, and SIMT leaves {_USUAL_UB_BYTES} beside its data cache"
        if used > _MOST_UB_BYTES:
            raise InvalidArgument(message)
        core.report(BadArgument(message, warning=True, help="it fits only with the compiler's reserves freed"))


class KernelArrays:
    """The arrays of a whole SIMT kernel, which are all the UB that it has."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._extents: dict[Hashable, tuple[int, int]] = {}
        self._used = core.launch.dynamic_ub_bytes

    def array(self, key: Hashable, size: int, alignment: int) -> int:
        """As Allocations.array."""
        key = key if size else None
        if key not in self._extents:
            self._used += size
            _check_room(self._core, self._used)
            size = size or self._core.launch.dynamic_ub_bytes
            start = self._core.state(Allocations).array(BufferKind.UB, key, size + _GAP, alignment)
            self._extents[key] = (start, start + size)
        return self._extents[key][0]

    def extent(self, access: Region, *, write: bool) -> tuple[int, int]:
        """The bounds of the array that holds an access. Raises Fault if none does."""
        for start, end in self._extents.values():
            if start <= access.start and access.end <= end:
                return start, end
        if not self._extents:
            raise Fault(PastArray(access, write, None))
        key, (start, end) = min(
            self._extents.items(), key=lambda item: max(item[1][0] - access.start, access.end - item[1][1])
        )
        raise Fault(PastArray(access, write, (start, end), is_dynamic=key is None))


def array_offset(core: Core, key: Hashable, size: int, alignment: int) -> int:
    """Where a thread's array in UB is."""
    if core.launch.threads is None:
        return core.state(Allocations).array(BufferKind.UB, key, size, alignment)
    return core.state(KernelArrays).array(key, size, alignment)
