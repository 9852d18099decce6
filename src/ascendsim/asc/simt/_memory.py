"""A thread's arrays in UB, volatile pointers and short vectors."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Sequence

import numpy as np

from ascendsim.asc._operations import running_core
from ascendsim.asc._tensors import GlobalAddress
from ascendsim.isa.dtypes import DataType, Scalar
from ascendsim.isa.simt.blocks import array_offset
from ascendsim.isa.simt.operations import RunningThread, thread_on
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.polls.threads import ChipFlags
from ascendsim.machine.regions import Region


def ub_array(dtype: DataType, count: int) -> GlobalAddress:
    """A static array, as `__ubuf__ T name[count]`: each place in the source has one, which the block shares."""
    core = running_core()
    if count < 1:
        raise InvalidArgument(f"an array of {count} elements")
    return _array(core, (core.site, dtype, count), dtype, dtype.bytes_of(count))


def dynamic_ub(dtype: DataType) -> GlobalAddress:
    """The bytes of UB that the launch asked for, as `extern __ubuf__ T name[]`."""
    return _array(running_core(), None, dtype, 0)


def _array(core: Core, key: Hashable, dtype: DataType, size: int) -> GlobalAddress:
    return GlobalAddress(core.buffer(BufferKind.UB).address + array_offset(core, key, size, BLOCK), dtype)


def load_vector(address: Pointer, count: int) -> tuple[Scalar, ...]:
    """Read a short vector of 2 or 4 elements, such as a float4."""
    core = running_core()
    thread_on(core)
    return _load(core, address, _vector(core, address, count, write=False), volatile=False)


def store_vector(address: Pointer, values: Sequence[Scalar]) -> None:
    """Write a short vector. Like any store it is not atomic."""
    core = running_core()
    thread_on(core)
    _store(core, address, _vector(core, address, len(values), write=True), values, volatile=False)


def _vector(core: Core, address: Pointer, count: int, *, write: bool) -> Region:
    if count not in (2, 4):
        raise InvalidArgument(f"a short vector of {count} elements; it has 2 or 4")
    size = address.dtype.bytes_of(int(count))
    return address.tensor(core).region(core, size, write=write, align=size)


class VolatileAddress(GlobalAddress):
    __slots__ = ()

    def __add__(self, elements: int) -> VolatileAddress:
        return volatile(super().__add__(elements))

    def __getitem__(self, index: int) -> Scalar:
        core = running_core()
        return _load(core, self, self._element(core, index, write=False), volatile=True)[0]

    def __setitem__(self, index: int, value: Scalar) -> None:
        core = running_core()
        _store(core, self, self._element(core, index, write=True), [value], volatile=True)

    def _element(self, core: Core, index: int, *, write: bool) -> Region:
        size = self.dtype.itemsize
        return self.tensor(core).region(core, size, offset=operator.index(index) * size, write=write, align=size)


def volatile(address: Pointer) -> VolatileAddress:
    """The same pointer, for flags: its accesses synchronise threads with each other and with the scalar unit."""
    return VolatileAddress(address.address, address.dtype)


def _load(core: Core, address: Pointer, region: Region, *, volatile: bool) -> tuple[Scalar, ...]:
    seen: list[Scalar] = []
    access = Instruction("a load", [region], run=lambda: seen.extend(region.load(address.dtype.numpy).tolist()))
    access.consumes = True
    _access(core, access, region, volatile)
    return tuple(seen)


def _store(core: Core, address: Pointer, region: Region, values: Sequence[Scalar], *, volatile: bool) -> None:
    elements = np.array([address.dtype.convert(value) for value in values], address.dtype.numpy)
    _access(core, Instruction("a store", (), [region], lambda: region.store(elements)), region, volatile)


def _access(core: Core, access: Instruction, region: Region, volatile: bool) -> None:
    access.site, access.tensors = core.site, False
    if isinstance(core, RunningThread) or region.space.on_chip:
        access.flag = volatile
    else:
        access.cached = True
    if isinstance(core, RunningThread) or not region.space.on_chip:
        core.access(access)
    else:
        core.state(ChipFlags).before_scalar_access(access, region)
        core.state(ChipFlags).scalar_access(access)
