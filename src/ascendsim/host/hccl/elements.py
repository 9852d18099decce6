"""Element types, and the reductions that each chip has for them."""

from __future__ import annotations

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ascendsim.host.hccl.headers import DataType, ReduceOp, Result, require
from ascendsim.isa.spreading import elementwise
from ascendsim.machine.chips import Chip
from ascendsim.machine.instructions import Instruction, copied
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

# Types that NumPy lacks are only ever moved, so their size is all that matters.
NUMPY_TYPES: dict[DataType, np.dtype[Any]] = {
    DataType.INT8: np.dtype(np.int8),
    DataType.INT16: np.dtype(np.int16),
    DataType.INT32: np.dtype(np.int32),
    DataType.FP16: np.dtype(np.float16),
    DataType.FP32: np.dtype(np.float32),
    DataType.INT64: np.dtype(np.int64),
    DataType.UINT64: np.dtype(np.uint64),
    DataType.UINT8: np.dtype(np.uint8),
    DataType.UINT16: np.dtype(np.uint16),
    DataType.UINT32: np.dtype(np.uint32),
    DataType.FP64: np.dtype(np.float64),
    DataType.BFP16: np.dtype(ml_dtypes.bfloat16),
    DataType.INT128: np.dtype("V16"),
    DataType.HIF8: np.dtype("V1"),
    DataType.FP8E4M3: np.dtype(ml_dtypes.float8_e4m3fn),
    DataType.FP8E5M2: np.dtype(ml_dtypes.float8_e5m2),
    DataType.FP8E8M0: np.dtype(ml_dtypes.float8_e8m0fnu),
}
_SMALL_FLOATS = {DataType.HIF8, DataType.FP8E4M3, DataType.FP8E5M2, DataType.FP8E8M0}
DMA_REDUCIBLE = {DataType.INT8, DataType.INT16, DataType.INT32, DataType.FP16, DataType.FP32, DataType.BFP16}
_REDUCIBLE = DMA_REDUCIBLE | {DataType.INT64}
_WIDE = {DataType.UINT64, DataType.FP64}
UFUNCS: dict[ReduceOp, np.ufunc] = {
    ReduceOp.SUM: np.add,
    ReduceOp.PROD: np.multiply,
    ReduceOp.MAX: np.maximum,
    ReduceOp.MIN: np.minimum,
}


class Reduction(NamedTuple):
    data_type: DataType
    op: ReduceOp

    @property
    def element_size(self) -> int:
        return NUMPY_TYPES[self.data_type].itemsize


def element_size(chip: Chip, data_type: int) -> int:
    """Refuses a type that the chip cannot send."""
    require(data_type in NUMPY_TYPES, f"{data_type:d} is not a data type", Result.E_NOT_SUPPORT)
    known = DataType(data_type)
    is_missing = known is DataType.INT128 or (known in _SMALL_FLOATS and not chip.arch.sends_small_floats)
    require(not is_missing, f"{chip.name} cannot send {known.name}", Result.E_NOT_SUPPORT)
    return NUMPY_TYPES[known].itemsize


def reduction(chip: Chip, data_type: DataType, op: ReduceOp) -> Reduction:
    element_size(chip, data_type)
    require(op in UFUNCS, f"{op:d} is not a reduction")
    reducible = data_type in _REDUCIBLE or (data_type in _WIDE and chip.arch.reduces_uint64_and_float64)
    require(reducible, f"{chip.name} cannot reduce {data_type.name}", Result.E_NOT_SUPPORT)
    lacks_product = op is ReduceOp.PROD and data_type in (DataType.INT16, DataType.BFP16)
    require(not lacks_product, f"{chip.name} has no product of {data_type.name}", Result.E_NOT_SUPPORT)
    return Reduction(data_type, op)


def moving(name: str, site: Site, destination: Region, source: Region, how: Reduction | None = None) -> Instruction:
    """Copies `source`, or reduces it into what `destination` holds."""
    if how is None:
        return Instruction(
            name, [source], [destination], lambda: destination.store(source.load()), site=site, spread=copied
        )
    dtype, size = NUMPY_TYPES[how.data_type], how.element_size

    def combine() -> None:
        total = destination.load(dtype)
        UFUNCS[how.op](total, source.load(dtype), out=total)

    return Instruction(
        name, [source, destination], [destination], combine, site=site, spread=elementwise(size, size, size)
    )
