"""pyasc's Struct: a record, such as tiling data, that a kernel receives by value."""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Self

import numpy as np

from ascendsim.isa.dtypes import DataType, Scalar


class _Integer(int):
    """pyasc's values have this method."""

    def ceildiv(self, divisor: int) -> int:
        return -(-self // divisor)


class Field:
    """`name` is the field's name in generated C++, a hint here."""

    def __init__(self, dtype: DataType, default: Scalar = 0, name: str | None = None) -> None:
        self.dtype, self.default = dtype, default

    def _held(self, value: Any) -> Any:
        held = self.dtype.convert(self.default if value is None else value).item()
        return _Integer(held) if type(held) is int else held

    def _layout(self) -> np.dtype[Any]:
        return self.dtype.numpy


class StructField:
    def __init__(self, struct_cls: type[Struct], default: Struct | None = None, name: str | None = None) -> None:
        self.struct_cls, self.default = struct_cls, default

    def _held(self, value: Any) -> Any:
        return copy.deepcopy(value or self.default or self.struct_cls())

    def _layout(self) -> np.dtype[Any]:
        return self.struct_cls._layout


class Struct:
    _fields: ClassVar[dict[str, Field | StructField]] = {}
    _layout: ClassVar[np.dtype[Any]]
    _alignment: ClassVar[int]

    def __init_subclass__(cls, pack: int = 8) -> None:
        own = {name: field for name, field in vars(cls).items() if isinstance(field, Field | StructField)}
        if not own:
            return  # cloudpickle makes a class empty, and fills it afterwards
        cls._fields = {**cls._fields, **own}
        offsets, end, cls._alignment = [], 0, 1
        for field in cls._fields.values():
            natural = field.struct_cls._alignment if isinstance(field, StructField) else field.dtype.itemsize
            alignment = min(natural, pack)
            offsets.append(end + -end % alignment)
            end, cls._alignment = offsets[-1] + field._layout().itemsize, max(cls._alignment, alignment)
        formats = [field._layout() for field in cls._fields.values()]
        size = end + -end % cls._alignment
        cls._layout = np.dtype({"names": list(cls._fields), "formats": formats, "offsets": offsets, "itemsize": size})

    def __init__(self, **fields: Any) -> None:
        for name in {**self._fields, **fields}:
            setattr(self, name, fields.get(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        super().__setattr__(name, self._fields[name]._held(value))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def create_local(self) -> Self:
        return copy.deepcopy(self)

    def pack(self) -> bytes:
        packed = np.zeros((), self._layout)
        packed[()] = self._values()
        return packed.tobytes()

    def _values(self) -> tuple[Any, ...]:
        values = (getattr(self, name) for name in self._fields)
        return tuple(value._values() if isinstance(value, Struct) else value for value in values)
