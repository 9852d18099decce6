"""Turns the addresses and extents of a transfer into checked regions, here and on the other PE."""

from __future__ import annotations

from typing import NamedTuple

from ascendsim.isa.shmem.definitions import NonContiguousCopyParam
from ascendsim.isa.shmem.world import pe_of
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.shmem import HeapUseAfterFree, MisalignedElement, PastHeapBlock
from ascendsim.machine.regions import Region
from ascendsim.support.mapping import round_up

Place = Pointer | GlobalTensor | LocalTensor
Extent = int | NonContiguousCopyParam

# How the C++ forms spell their operands.
GLOBAL, LOCAL = "const AscendC::GlobalTensor<T>&", "const AscendC::LocalTensor<T>&"
EXTENTS = ("uint32_t", "const non_contiguous_copy_param&")


class Rows(NamedTuple):
    """In bytes."""

    width: int
    height: int = 1
    target_pitch: int = 0
    source_pitch: int = 0

    @classmethod
    def of(cls, extent: Extent, itemsize: int) -> Rows:
        if isinstance(extent, int):
            return cls(extent * itemsize)
        return cls(extent.length * itemsize, extent.repeat, extent.dst_ld * itemsize, extent.src_ld * itemsize)


class Ends(NamedTuple):
    target: Region
    source: Region


def local_region(core: Core, place: Place, width: int, *dims: tuple[int, int], write: bool = False) -> Region:
    tensor = place.tensor(core) if isinstance(place, Pointer) else place
    return tensor.region(core, width, *dims, write=write, align=0 if isinstance(tensor, LocalTensor) else 1)


def remote_region(core: Core, place: Place, pe: int, width: int, *dims: tuple[int, int], write: bool = False) -> Region:
    """The bytes on `pe` that a symmetric address of the caller stands for."""
    if isinstance(place, LocalTensor) or core.buffer_at(place.address):
        raise InvalidArgument("the remote end of a transfer is in UB, and must be in the symmetric heap")
    me = pe_of(core)
    heap = me.heap_of(place.address)
    region = core.system.memory.region(me.translate(place.address, pe), width, *dims, write=write)
    assert heap is not None
    block = heap.block_at(region.origin)
    if block is None and (freed := heap.freed_at(region.origin)):
        raise Fault(HeapUseAfterFree(freed[0].site, freed[1]))
    if block is not None and region.end > round_up(block.end, BLOCK):
        # The heap is one mapping: this does harm only where another block follows.
        core.report(
            PastHeapBlock(
                pe,
                write,
                region.end - block.end,
                block.end - block.start,
                block.site,
                warning=not any(block.end <= other.start < region.end for other in heap.blocks),
            )
        )
    return region


def remote_element(core: Core, place: Pointer, pe: int, *, write: bool = True) -> Region:
    size = place.dtype.itemsize
    if place.address % size:
        raise Fault(MisalignedElement(str(place.dtype), place.address, size))
    return remote_region(core, place, pe, size, write=write)


def ends_of(core: Core, dst: Place, src: Place, rows: Rows, pe: int, *, put: bool) -> Ends | None:
    """None if there is nothing to move."""
    pe_of(core).peer(pe)
    if not rows.width or not rows.height:
        return None
    to, origin = (rows.height, rows.target_pitch), (rows.height, rows.source_pitch)
    if put:
        return Ends(
            remote_region(core, dst, pe, rows.width, to, write=True), local_region(core, src, rows.width, origin)
        )
    return Ends(local_region(core, dst, rows.width, to, write=True), remote_region(core, src, pe, rows.width, origin))
