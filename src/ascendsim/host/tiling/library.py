"""The tiling and size calls of the high-level vector library, each declared once for C++ and Python hosts.

A function takes the parameters that it needs by their snake_case names, and `arch` if it wants the chip's. It returns
the prototype's outputs, or its result. It raises ValueError for arguments that have no answer; C++ then gets false, or
zeros. A tiling holds only the shape, since the operations need nothing else of it.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ascendsim.isa.declare import operations
from ascendsim.isa.tiling import library as records
from ascendsim.isa.tiling import temporaries
from ascendsim.isa.tiling.library import TopKMode
from ascendsim.isa.tiling.temporaries import USUAL_BYTES
from ascendsim.machine.chips import Arch, Chip
from ascendsim.support.signatures import Parameter, Signature, parse_signature

_Function = TypeVar("_Function", bound=Callable[..., Any])
Shape = Sequence[int]
_SHORTHANDS = {
    "PLATFORM": "const platform_ascendc::PlatformAscendC& platform",
    "SHAPE": "const TensorShape& srcShape",
    "ORIGINAL": "const TensorShape& originalShape",
    "SIZE": "uint32_t typeSize",
    "ROOM": "uint32_t stackBufferSize",
    "REUSE": "bool isReuseSource",
    "RANGE": "uint32_t& maxValue, uint32_t& minValue",
}
_RECORD_BYTES = 8


@dataclass(frozen=True)
class TilingCall:
    signature: Signature
    function: Callable[..., Any]

    @cached_property
    def outputs(self) -> list[Parameter]:
        return [each for each in self.signature.parameters if each.type.endswith("&") and "const" not in each.type]

    @cached_property
    def inputs(self) -> list[Parameter]:
        return [each for each in self.signature.parameters if each not in self.outputs]

    @cached_property
    def taken(self) -> list[Parameter]:
        return [each for each in self.inputs if each.python_name in inspect.signature(self.function).parameters]

    def answer(self, chip: Callable[[], Chip], values: Sequence[Any]) -> Any:
        named = {each.python_name: value for each, value in zip(self.taken, values, strict=True)}
        if "arch" in inspect.signature(self.function).parameters:
            named["arch"] = chip().arch
        return self.function(**named)


CALLS: dict[str, list[TilingCall]] = {}


def _call(prototype: str) -> Callable[[_Function], _Function]:
    for short, whole in _SHORTHANDS.items():
        prototype = prototype.replace(short, whole)

    def declare(function: _Function) -> _Function:
        signature = parse_signature(prototype)
        CALLS.setdefault(signature.name, []).append(TilingCall(signature, function))
        return function

    return declare


def _leading(shape: Shape, count: int) -> Shape:
    if len(shape) < count:
        raise ValueError(f"a shape of {list(shape)}, where {count} dimensions are needed")
    return shape[:count]


def _range(needed: int) -> tuple[int, int]:
    return (max(needed, USUAL_BYTES),) * 2


@_call("void GetArangeMaxMinTmpSize(RANGE)")
@_call("void GetArithProgressionMaxMinTmpSize(RANGE)")
@_call("void GetSiluTmpSize(SHAPE, SIZE, REUSE, RANGE)")
@_call("void GetSwishTmpSize(SHAPE, SIZE, REUSE, RANGE)")
def _no_sizes() -> tuple[int, int]:
    return 0, 0


@_call("uint32_t GetConcatTmpSize(PLATFORM, uint32_t elemCount, SIZE)")
def _no_size() -> int:
    return 0


@_call("uint32_t GetSortTmpSize(PLATFORM, uint32_t elemCount, SIZE)")
def _sort_size(elem_count: int) -> int:
    return _RECORD_BYTES * elem_count


@_call(
    "void GetSortMaxMinTmpSize(SHAPE, TensorDataType valueType, TensorDataType indexType, REUSE,"
    " const SortConfig& config, RANGE)"
)
def _sort_sizes(src_shape: Shape) -> tuple[int, int]:
    return (_sort_size(math.prod(src_shape)),) * 2


@_call(
    "bool GetTopKMaxMinTmpSize(PLATFORM, int32_t inner, int32_t outter, REUSE, bool isInitIndex, TopKMode mode,"
    " bool isLargest, SIZE, RANGE)"
)
@_call(
    "bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t k, REUSE, bool isInitIndex, TopKMode mode,"
    " bool isLargest, TensorDataType dataType, const TopKConfig& config, RANGE)"
)
def _top_k_sizes(arch: Arch, inner: int, mode: TopKMode) -> tuple[int, int]:
    return _range(temporaries.top_k_bytes(arch, inner, mode))


@_call(
    "bool TopKTilingFunc(PLATFORM, int32_t inner, int32_t outter, int32_t k, SIZE, bool isInitIndex, TopKMode mode,"
    " bool isLargest, tiling::TopkTiling& tiling)"
)
def _top_k(arch: Arch, inner: int, outter: int, k: int, mode: TopKMode) -> Any:
    if not 1 <= k <= inner:
        raise ValueError(f"a k of {k}; the range is 1 to {inner}")
    return records.TopkTiling(_top_k_sizes(arch, inner, mode)[1], inner * outter, inner)


@_call("uint32_t GetSoftMaxGradMinTmpSize(SHAPE, SIZE, bool isFront, REUSE)")
@_call("uint32_t GetSoftMaxGradMaxTmpSize(SHAPE, SIZE, bool isFront, REUSE)")
def _softmax_gradient_size(arch: Arch, src_shape: Shape, type_size: int) -> int:
    return _range(temporaries.softmax_gradient_bytes(arch, _softmax(src_shape).src_k, type_size))[1]


_SOFTMAX = "ROOM, tiling::SoftMaxTiling& tiling"
_FLASH = f"SHAPE, SIZE, uint32_t sumTypeSize, {_SOFTMAX}, bool isUpdate, bool isBasicBlock = false"


@_call(f"void SoftMaxTilingFunc(SHAPE, SIZE, {_SOFTMAX})")
@_call(f"void SoftMaxGradTilingFunc(SHAPE, SIZE, {_SOFTMAX}, bool isFront = false)")
@_call(f"void SoftMaxFlashTilingFunc(SHAPE, SIZE, {_SOFTMAX}, bool isUpdate = false)")
@_call(f"void SoftMaxFlashV2TilingFunc({_FLASH}, bool isFlashOutputBrc = false)")
@_call(f"void SoftMaxFlashV3TilingFunc({_FLASH})")
def _softmax(src_shape: Shape) -> Any:
    _leading(src_shape, 1)
    return records.SoftMaxTiling(math.prod(src_shape[:-1]), src_shape[-1], math.prod(src_shape))


@_call("void LogSoftMaxTilingFunc(SHAPE, SIZE, ROOM, tiling::LogSoftMaxTiling& tiling)")
def _log_softmax(src_shape: Shape) -> Any:
    return records.LogSoftMaxTiling(**vars(_softmax(src_shape)))


def _rows(record: Any, shape: Shape, original: Shape) -> Any:
    """From [B, S, H]; `original` may give H before its padding."""
    batch, length, width = _leading(shape, 3)
    return record(b_length=batch, s_length=length, h_length=width, original_h_length=sum(original[:1]))


def _declare_layer_norm(name: str, record: Any, ending: str = "NDTilingInfo") -> None:
    @_call(f"void Get{name}{ending}(SHAPE, ROOM, SIZE, REUSE, tiling::{name}Tiling& tiling)")
    def tiling(src_shape: Shape) -> Any:
        return _rows(record, src_shape, src_shape[3:])


for _name in ("LayerNorm", "LayerNormGrad", "LayerNormGradBeta"):
    _declare_layer_norm(_name, getattr(records, f"{_name}Tiling"))
_declare_layer_norm("LayerNorm", records.LayerNormTiling, "NDTillingInfo")  # its older spelling


@_call(
    "void GetLayerNormNDTilingInfo(SHAPE, ROOM, SIZE, REUSE, bool isComputeRstd,"
    " tiling::LayerNormSeparateTiling& tiling)"
)
def _separate_layer_norm(src_shape: Shape) -> Any:
    return records.LayerNormSeparateTiling(*_leading(src_shape, 2))


@_call(
    "bool GetDeepNormTilingInfo(SHAPE, ORIGINAL, ROOM, SIZE, REUSE, bool isBasicBlock, tiling::DeepNormTiling& tiling)"
)
def _deep_norm(src_shape: Shape, original_shape: Shape) -> Any:
    return _rows(records.DeepNormTiling, src_shape, original_shape[2:])


@_call(
    "bool GetRmsNormTilingInfo(SHAPE, ORIGINAL, ROOM, SIZE, tiling::RmsNormTiling& tiling, bool isBasicBlock = false)"
)
def _rms_norm(src_shape: Shape, original_shape: Shape) -> Any:
    return _rows(records.RmsNormTiling, src_shape, original_shape[2:])


@_call(
    "bool GetBatchNormNDTilingInfo(SHAPE, ORIGINAL, ROOM, SIZE, REUSE, tiling::BatchNormTiling& tiling,"
    " bool isBasicBlock = false)"
)
def _batch_norm(src_shape: Shape, original_shape: Shape) -> Any:
    return records.BatchNormTiling(_leading(original_shape, 3)[0], math.prod(_leading(src_shape, 3)[1:]))


@_call("void GetGroupNormNDTilingInfo(SHAPE, ROOM, SIZE, REUSE, uint32_t groupNum, tiling::GroupNormTiling& tiling)")
def _group_norm(src_shape: Shape, group_num: int) -> Any:
    batch, channels, height, width = _leading(src_shape, 4)
    if not group_num or channels % group_num:
        raise ValueError(f"{channels} channels do not make {group_num} groups")
    return records.GroupNormTiling(batch, channels, height * width, group_num, channels // group_num)


@_call("void PadTilingFunc(SHAPE, ORIGINAL, ROOM, SIZE, tiling::PadTiling& tiling)")
def _pad(src_shape: Shape, original_shape: Shape) -> Any:
    return records.PadTiling(*_leading(src_shape, 2), _leading(original_shape, 2)[1])


@_call("void UnPadTilingFunc(SHAPE, ROOM, SIZE, tiling::UnPadTiling& tiling)")
def _unpad(src_shape: Shape) -> Any:
    return records.UnPadTiling(*_leading(src_shape, 2))


@_call("void GetTransposeMaxMinTmpSize(SHAPE, SIZE, uint32_t transposeType, RANGE)")
@_call("void GetConfusionTransposeMaxMinTmpSize(SHAPE, SIZE, uint32_t transposeType, RANGE)")
def _transpose_sizes(arch: Arch, src_shape: Shape, type_size: int, transpose_type: int) -> tuple[int, int]:
    return _range(temporaries.transpose_bytes(arch, transpose_type, src_shape, type_size))


_TRANSPOSE = "tiling::ConfusionTransposeTiling& tiling"


@_call(f"void GetTransposeTilingInfo(SHAPE, ROOM, SIZE, uint32_t transposeType, {_TRANSPOSE})")
@_call(f"void GetConfusionTransposeTilingInfo(SHAPE, ROOM, SIZE, uint32_t transposeType, {_TRANSPOSE})")
@_call(f"void GetConfusionTransposeOnlyTilingInfo(SHAPE, ROOM, SIZE, {_TRANSPOSE})")
def _transpose(src_shape: Shape) -> Any:
    if not 2 <= len(src_shape) <= 4:
        raise ValueError(f"a shape of {list(src_shape)}; Transpose takes 2 to 4 dimensions")
    return records.ConfusionTransposeTiling(len(src_shape), *src_shape)


# Size calls whose names are not their operations'.
_OTHER_SIZES = {"BroadCast", "SoftMaxFlash", "SoftMaxFlashV2", "SoftMaxFlashV3", "SoftMaxGrad"}
# What each kind of size call answers where nothing is sure.
USUAL_ANSWERS: dict[str, Any] = {
    "MaxMinTmpSize": (USUAL_BYTES, USUAL_BYTES),
    "TmpBufferFactorSize": (0, USUAL_BYTES),
    "MinTmpSize": USUAL_BYTES,
    "MaxTmpSize": USUAL_BYTES,
}


def usual_calls() -> dict[str, str]:
    """The size calls that need none of their arguments, each with its kind."""
    names = sorted({operation.name for operation in operations("library")} | _OTHER_SIZES)
    calls = {f"Get{name}{kind}": kind for name in names for kind in USUAL_ANSWERS}
    return {name: kind for name, kind in calls.items() if name not in CALLS}
