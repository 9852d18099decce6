"""ShapeInfo, and the shapes of a built kernel's tensors that do not fit the table in tensor.h."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from ascendsim.isa.cpp_types import U8, Cpp, record
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.positions import DataFormat
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_MOST_DIMENSIONS = 8
_SHAPE_CONSTRUCTORS = """
constexpr ShapeInfo(uint8_t dims, const uint32_t* sizes, uint8_t originalDims, const uint32_t* originalSizes,
                    DataFormat format) : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format)
{
    for (int i = 0; i < dims; ++i) shape[i] = sizes[i];
    for (int i = 0; i < originalDims; ++i) originalShape[i] = originalSizes[i];
}
constexpr ShapeInfo(uint8_t dims, const uint32_t* sizes, DataFormat format = DataFormat::ND)
    : ShapeInfo(dims, sizes, dims, sizes, format) {}
constexpr ShapeInfo() {}
"""


@record(constructors=None, members=_SHAPE_CONSTRUCTORS)
@dataclass
class ShapeInfo:
    shape_dim: U8 = 0
    shape: Annotated[Sequence[int], Cpp("uint32_t", length=_MOST_DIMENSIONS)] = ()
    original_shape_dim: U8 = 0
    original_shape: Annotated[Sequence[int], Cpp("uint32_t", length=_MOST_DIMENSIONS)] = ()
    data_format: DataFormat = DataFormat.ND


class _KeptShapes:
    def __init__(self, core: Core) -> None:
        self.shapes: list[ShapeInfo] = []
        self.numbers: dict[str, int] = {}  # by a shape's repr


@scalar_call("uint32_t KeepShape(const AscendC::ShapeInfo& info, uint32_t most)", namespace="ascendsim")
def keep_shape(core: Core, info: ShapeInfo, most: int) -> int:
    kept = core.state(_KeptShapes)
    number = kept.numbers.setdefault(repr(info), len(kept.shapes))
    if number == len(kept.shapes):
        if number > most:
            raise InvalidArgument("SetShapeInfo is not supported with more than 65535 different shapes on one core")
        kept.shapes.append(info)
    return number


@scalar_call(
    "void KeptShape(uint32_t number, uint32_t& rank, uint32_t& originalRank, uint32_t& format)", namespace="ascendsim"
)
def kept_shape(core: Core, number: int) -> tuple[int, int, int]:
    info = core.state(_KeptShapes).shapes[number]
    return info.shape_dim, info.original_shape_dim, int(info.data_format)


@scalar_call(
    "void KeptShapeAxis(uint32_t number, uint32_t axis, uint32_t& size, uint32_t& originalSize)", namespace="ascendsim"
)
def kept_shape_axis(core: Core, number: int, axis: int) -> tuple[int, int]:
    info = core.state(_KeptShapes).shapes[number]
    return info.shape[axis], info.original_shape[axis]
