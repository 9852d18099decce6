"""pyasc's API: kernels written in Python. Under `ascendsim run` and `ascendsim env` this is also `import asc`.

Operations, enumerations and parameter records are not listed here: each comes from its one declaration.
"""

from __future__ import annotations

import importlib.util
from typing import Any

from ascendsim.asc import _operations
from ascendsim.asc._jit import KernelError, KernelType, jit
from ascendsim.asc._language import ConstExpr, array, ceildiv, inline, number, static_assert, static_range
from ascendsim.asc._language import static_range as range
from ascendsim.asc._properties import Property, property
from ascendsim.asc._queues import TBuf, TBufPool, TPipe, TQue, TQueBind, get_tpipe_ptr
from ascendsim.asc._structs import Field, Struct, StructField
from ascendsim.asc._tensors import (
    GlobalAddress,
    GlobalTensor,
    LocalMemAllocator,
    LocalTensor,
    LocalTensorAuto,
    ShapeInfo,
)
from ascendsim.isa import dtypes
from ascendsim.isa.dtypes import DataType

_ELEMENT_TYPES = {dtype.name: dtype for dtype in dtypes.BY_CODE.values() if dtype is not dtypes.bool8} | {
    "half": dtypes.float16,
    "float_": dtypes.float32,
    "double": dtypes.float64,
    "int_": dtypes.int32,
    "bool_": dtypes.int8,
}
_OF_MATMUL: tuple[str, ...] = (
    "BatchMode",
    "BatchOutMode",
    "CubeFormat",
    "IterateMode",
    "IterateOrder",
    "LayoutMode",
    "ScheduleType",
)
_OF_MATMUL += ("MatmulConfigMode",)

__all__ = [
    "ConstExpr",
    "DataType",
    "Field",
    "GlobalAddress",
    "GlobalTensor",
    "KernelError",
    "KernelType",
    "LocalMemAllocator",
    "LocalTensor",
    "LocalTensorAuto",
    "ShapeInfo",
    "Struct",
    "StructField",
    "TBuf",
    "TBufPool",
    "TPipe",
    "TQue",
    "TQueBind",
    "array",
    "ceildiv",
    "get_tpipe_ptr",
    "inline",
    "jit",
    "number",
    "property",
    "range",
    "static_assert",
    "static_range",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    if name in _ELEMENT_TYPES:
        found: Any = _ELEMENT_TYPES[name]
    elif name in Property.__members__:
        found = Property[name]
    elif importlib.util.find_spec(f"{__name__}.{name}"):
        found = importlib.import_module(f"{__name__}.{name}")
    else:
        found = _operations.lookup("matmul" if name in _OF_MATMUL else "basic", name, __name__)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted({*__all__, *_ELEMENT_TYPES, *_operations.names("basic")})
