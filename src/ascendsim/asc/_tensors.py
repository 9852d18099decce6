"""pyasc's tensors and pointers."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from math import prod
from typing import Any, Self

import numpy as np

from ascendsim.asc._operations import running_core
from ascendsim.isa import dtypes, tensors
from ascendsim.isa.basic import allocation
from ascendsim.isa.basic.scalar import access, shapes
from ascendsim.isa.dtypes import DataType, Scalar
from ascendsim.isa.positions import (
    BUFFER_OF,
    DEFAULT_POSITION,
    CacheMode,
    CacheRwMode,
    DataFormat,
    Hardware,
    TPosition,
    placed,
)
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import RUNNING_CORE
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up


def _start_of(index: slice | int) -> int:
    if isinstance(index, slice):
        if index.stop is not None or index.step is not None:
            raise IndexError("a tensor takes only open slices, as in x[offset:]")
        return int(index.start or 0)
    return operator.index(index)


class ShapeInfo(shapes.ShapeInfo):
    def __init__(
        self,
        shape: Sequence[int] = (),
        original_shape: Sequence[int] | None = None,
        data_format: DataFormat = DataFormat.ND,
    ) -> None:
        original = shape if original_shape is None else original_shape
        super().__init__(len(shape), tuple(map(int, shape)), len(original), tuple(map(int, original)), data_format)


class _Shaped:
    __slots__ = ()
    _shape_info: ShapeInfo

    def __copy__(self) -> Self:
        tensor: Self = self.viewed(self.dtype)  # type: ignore[attr-defined]
        for name in ("_shape_info", "_tag"):
            if hasattr(self, name):
                setattr(tensor, name, getattr(self, name))
        return tensor

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        object.__setattr__(self, "_shape_info", shape_info)

    def get_shape_info(self) -> ShapeInfo:
        return getattr(self, "_shape_info", ShapeInfo())


class GlobalAddress(tensors.Pointer):
    """A typed pointer. Adding moves it by elements; indexing is a raw scalar access."""

    __slots__ = ()

    def __init__(self, address: int, dtype: DataType = dtypes.uint8) -> None:
        super().__init__(dtype, operator.index(address))

    def __reduce__(self) -> tuple[Any, ...]:
        return GlobalAddress, (self.address, self.dtype)

    def __add__(self, elements: int) -> GlobalAddress:
        return GlobalAddress(self.address + self.dtype.bytes_of(operator.index(elements)), self.dtype)

    __radd__ = __add__

    def __sub__(self, elements: int) -> GlobalAddress:
        return self + -elements

    def __int__(self) -> int:
        return self.address

    def __getitem__(self, index: int) -> Scalar:
        core = running_core()
        return access.load(core, "a load", self.tensor(core), operator.index(index), raw=True)

    def __setitem__(self, index: int, value: Scalar) -> None:
        core = running_core()
        access.store(core, "a store", self.tensor(core), operator.index(index), value, raw=True)

    def reinterpret_cast(self, dtype: DataType) -> GlobalAddress:
        return GlobalAddress(self.address, dtype)


class GlobalTensor(tensors.GlobalTensor, _Shaped):
    __slots__ = ("_shape_info",)

    def __init__(self) -> None:
        self.dtype, self.address, self.limit = dtypes.void, 0, 0

    def set_global_buffer(self, buffer: tensors.Pointer, buffer_size: int | None = None) -> None:
        if not isinstance(buffer, tensors.Pointer):
            raise TypeError(f"set_global_buffer takes an asc.GlobalAddress, not {type(buffer).__name__}")
        self.dtype, self.address = buffer.dtype, buffer.address
        self.limit = buffer.address + buffer.dtype.bytes_of(int(buffer_size)) if buffer_size else 0

    def __getitem__(self, index: slice | int) -> Self:
        return self.shifted(_start_of(index))

    def __call__(self, index: int) -> Scalar:
        return access.load(running_core(), "GetValue", self, operator.index(index))

    def get_value(self, offset: int) -> Scalar:
        return access.load(running_core(), "GetValue", self, operator.index(offset))

    def set_value(self, offset: int, value: Scalar) -> None:
        access.store(running_core(), "SetValue", self, operator.index(offset), value)

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        return GlobalAddress(self.address, self.dtype) + offset

    def get_size(self) -> int:
        return max(self.limit - self.address, 0) * 8 // self.dtype.bits

    def reinterpret_cast(self, dtype: DataType) -> Self:
        return self.viewed(dtype)

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        """A hint: L2 has no effect on results."""


class LocalTensor(tensors.LocalTensor, _Shaped):
    __slots__ = ("_shape_info", "_tag")

    def __init__(
        self, dtype: DataType = dtypes.void, pos: TPosition | None = None, addr: int = 0, tile_size: int = 0
    ) -> None:
        self.dtype, self.position, self.offset = dtype, TPosition.MAX if pos is None else TPosition(pos), int(addr)
        if pos is not None and (core := RUNNING_CORE.get()) is not None:
            self.position = placed(self.position, core.arch)
        self.limit = self.offset + dtype.bytes_of(int(tile_size)) if tile_size else 0

    def __getitem__(self, index: slice | int) -> Self:
        return self.shifted(_start_of(index))

    def __call__(self, index: int) -> Scalar:
        return access.load(running_core(), "GetValue", self, operator.index(index))

    def get_value(self, index: int) -> Scalar:
        return access.load(running_core(), "GetValue", self, operator.index(index))

    def set_value(self, index: int, value: Scalar) -> None:
        access.store(running_core(), "SetValue", self, operator.index(index), value)

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        return GlobalAddress(running_core().buffer(self.kind).address + self.offset, self.dtype) + offset

    def get_position(self) -> int:
        return self.position

    def get_length(self) -> int:
        return max(self.limit - self.offset, 0)

    def get_size(self) -> int:
        return self.get_length() * 8 // self.dtype.bits

    def set_buffer_len(self, data_len: int) -> None:
        self.set_size(data_len)

    def set_size(self, size: int) -> None:
        self.limit = self.offset + self.dtype.bytes_of(int(size))

    def reinterpret_cast(self, dtype: DataType) -> Self:
        return self.viewed(dtype)

    def set_addr_with_offset(self, src: LocalTensor, offset: int) -> None:
        self.position, self.offset, self.limit = src.position, src.shifted(int(offset)).offset, src.limit

    def set_user_tag(self, tag: int = 0) -> None:
        self._tag = tag

    def get_user_tag(self) -> int:
        return getattr(self, "_tag", 0)

    def numpy(self) -> np.ndarray[Any, Any]:
        """A copy of what it holds now, for print and breakpoint(). The checks do not see this."""
        core = running_core()
        core.settle()
        return self.elements(core, self.get_size(), align=1).load(self.dtype.numpy).copy()


class LocalTensorAuto(LocalTensor):
    __slots__ = ()

    def __init__(self, dtype: DataType, shape: int | Sequence[int]) -> None:
        count = int(prod(shape) if isinstance(shape, Sequence) else shape)
        size = round_up(dtype.bytes_of(count), BLOCK)
        core = running_core()
        offset = core.state(allocation.Allocations).array(BufferKind.UB, core.site, size, BLOCK)
        super().__init__(dtype, TPosition.VECCALC, offset, count)


class LocalMemAllocator:
    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._kind = BufferKind(hard - 1)
        self._head = allocation.unreserved(running_core(), self._kind)[0]

    def get_cur_addr(self) -> int:
        return self._head

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: int) -> LocalTensor:
        if BUFFER_OF.get(pos) is not self._kind:
            raise ValueError(f"this allocator serves {DEFAULT_POSITION[self._kind].name}'s buffer, not {pos.name}'s")
        tensor = LocalTensor(data_type, pos, self._head, tile_size)
        allocation.note_tensor(running_core(), pos, self._head, data_type.bytes_of(int(tile_size)))
        self._head += round_up(data_type.bytes_of(int(tile_size)), BLOCK)
        return tensor
