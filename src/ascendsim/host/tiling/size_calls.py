"""The size calls of the vector library, with CANN's names and parameters. Their figures are in isa/tiling/sizes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from ascendsim.host.tiling.declaring import ORIGINAL, PLATFORM, REUSE, SHAPE, TYPE_SIZE, tiling_call
from ascendsim.isa.tiling.sizes import axes, elementwise, layout, normalising, quantising, softmax
from ascendsim.isa.tiling.sizes.common import Factors, Shape, Sizes, exactly

_RANGE = "uint32_t& maxValue, uint32_t& minValue"
_FACTORS = "uint32_t& maxLiveNodeCount, uint32_t& extraBuf"
_USUAL = f"{SHAPE}, {TYPE_SIZE}, {REUSE}"
_ALL_USUAL = "srcShape typeSize isReuseSource"
_BASIC, _SUM_SIZE = "bool isBasicBlock = false", "uint32_t sumTypeSize"
_Formula = Callable[..., Sizes]


def _sizes(
    name: str, inputs: str, formula: _Formula, no_effect: str = "", *, after: str = "", result: str = "void"
) -> None:
    parameters = ", ".join(filter(None, (inputs, _RANGE, after)))
    tiling_call(f"{result} Get{name}MaxMinTmpSize({parameters})", no_effect)(formula)


def _each_size(name: str, inputs: str, formula: _Formula, no_effect: str = "") -> None:
    """A call for the most, and one for the least."""
    for index, which in enumerate(("Max", "Min")):
        tiling_call(f"uint32_t Get{name}{which}TmpSize({inputs})", no_effect)(_part(formula, index))


def _part(formula: _Formula, index: int) -> Callable[..., int]:
    return wraps(formula)(lambda **given: formula(**given)[index])


def _factors(name: str, inputs: str, formula: Callable[..., Factors], no_effect: str = "") -> None:
    tiling_call(f"void Get{name}TmpBufferFactorSize({', '.join(filter(None, (inputs, _FACTORS)))})", no_effect)(formula)


def _no_sizes() -> Sizes:
    return exactly(0)


# Element by element
for _name in elementwise.BUFFERS:
    _first, _formula = f"{PLATFORM}, " * (_name == "Round"), partial(elementwise.sizes, _name)
    if _name == "SwiGLU":
        _sizes(_name, f"{SHAPE}, {TYPE_SIZE}", _formula, after=REUSE)
    else:
        _sizes(_name, _first + _USUAL, _formula, result="bool" if _name == "Exp" else "void")
    if _name not in ("ReGlu", "Sigmoid"):
        _factors(_name, _first + TYPE_SIZE, partial(elementwise.factors, _name))
for _name in ("Sin", "Cos"):
    _sizes(_name, f"const {_name}Config& config, {_USUAL}", elementwise.radians, "typeSize isReuseSource")
    _factors(_name, f"const {_name}Config& config, {TYPE_SIZE}", elementwise.radian_factors)
_sizes("SinCos", f"{PLATFORM}, {_USUAL}", elementwise.radians, "typeSize isReuseSource")
_factors("SinCos", f"{PLATFORM}, {TYPE_SIZE}", elementwise.radian_factors)
_IN_REGISTERS = """BitwiseAnd BitwiseNot BitwiseOr BitwiseXor LogicalAnd LogicalAnds LogicalNot LogicalOr LogicalOrs
    LogicalXor Fma IsInf IsNan Rint Where"""
for _name in _IN_REGISTERS.split():
    _sizes(_name, f"{PLATFORM}, {_USUAL}", _no_sizes, _ALL_USUAL)
    _factors(_name, f"{PLATFORM}, {TYPE_SIZE}", lambda: Factors(0), "typeSize")
for _name in ("Silu", "Swish"):
    tiling_call(f"void Get{_name}TmpSize({_USUAL}, {_RANGE})", _ALL_USUAL)(_no_sizes)
for _name in ("Arange", "ArithProgression"):
    _sizes(_name, "", _no_sizes)
for _declare in (_sizes, _each_size):
    _declare("Gelu", f"{SHAPE}, {TYPE_SIZE}", elementwise.gelu, "typeSize")
    _declare("DropOut", _USUAL, elementwise.drop_out, "typeSize isReuseSource")
_POWER = f"const TensorShape& baseShape, const TensorShape& exponentShape, bool typeIsInt, {TYPE_SIZE}, {REUSE}"
_sizes("Power", _POWER, elementwise.power, "isReuseSource")
_factors("Power", f"bool baseIsTensor, bool expIsTensor, bool typeIsInt, {TYPE_SIZE}", elementwise.power_factors)

# Softmax
for _name in ("SoftMax", "LogSoftMax"):
    _each_size(_name, _USUAL, softmax.softmax, "isReuseSource")
_each_size("SoftMaxFlash", f"{SHAPE}, {TYPE_SIZE}, bool isUpdate, {REUSE}", softmax.flash, "isReuseSource")
_each_size("SoftMaxGrad", f"{SHAPE}, {TYPE_SIZE}, bool isFront, {REUSE}", softmax.gradient, "isReuseSource")
_FLASH = f"{SHAPE}, {TYPE_SIZE}, {_SUM_SIZE}"
_each_size("SoftMaxFlashV2", f"{_FLASH}, bool isUpdate, {_BASIC}, bool isFlashOutputBrc = false", softmax.flash_v2)
_sizes("SoftMaxFlashV3", _FLASH, softmax.flash_v3, "typeSize isBasicBlock", after=f"bool isUpdate, {_BASIC}")

# Normalisation
_OUTPUTS = "bool isComputeRstd, bool isOnlyOutput"
_sizes("LayerNorm", _USUAL, normalising.layer_norm)
_sizes("LayerNorm", f"{_USUAL}, {_OUTPUTS}", normalising.separate_layer_norm, "isReuseSource isOnlyOutput")
_sizes(
    "Normalize",
    f"{SHAPE}, uint32_t gammaTypeSize, {TYPE_SIZE}, {REUSE}, {_OUTPUTS}",
    normalising.normalize,
    "isReuseSource isComputeRstd isOnlyOutput",
)
_sizes("DeepNorm", f"{_USUAL}, bool isBasicBlock", normalising.deep_norm, result="bool")
_sizes("RmsNorm", f"{SHAPE}, {TYPE_SIZE}", normalising.rms_norm, after=_BASIC, result="bool")
_BATCH = f"{SHAPE}, {ORIGINAL}, {TYPE_SIZE}, {REUSE}"
_sizes("BatchNorm", _BATCH, normalising.batch_norm, "isReuseSource", after=_BASIC, result="bool")
_sizes("GroupNorm", f"{_USUAL}, uint32_t groupNum", normalising.group_norm)
_sizes("LayerNormGrad", _USUAL, normalising.layer_norm_gradient)
_sizes("LayerNormGradBeta", _USUAL, normalising.beta_gradient, "isReuseSource")
_WELFORD = f"{SHAPE}, {TYPE_SIZE}, uint32_t meanTypeSize, {REUSE}, bool isInplace"
_sizes("WelfordUpdate", _WELFORD, normalising.welford_update, "meanTypeSize isInplace")
_sizes("WelfordFinalize", _USUAL, normalising.welford_finalize, "typeSize isReuseSource")

# Along an axis
_REDUCE = f"{SHAPE}, TensorDataType dataType, ReducePattern pattern, bool isSrcInnerPad, {REUSE}"
for _name in ("Sum", "Mean", "Prod", "Max", "Min", "Any", "All"):
    _sizes(f"Reduce{_name}", _REDUCE, partial(axes.reduction, _name), "isSrcInnerPad")
_sizes("Sum", f"uint32_t n, {TYPE_SIZE}, {REUSE}", axes.row_sum, "isReuseSource")
_sizes("Mean", f"uint32_t n, {TYPE_SIZE}, {_SUM_SIZE}, {REUSE}", axes.row_mean, "isReuseSource")
_factors("Mean", TYPE_SIZE, lambda: Factors(1), "typeSize")
_sizes("ReduceXorSum", _USUAL, axes.xor_sum)
_sizes("CumSum", f"{SHAPE}, {TYPE_SIZE}, bool isLastAxis, {REUSE}", axes.running_sums, "isReuseSource")
tiling_call(f"uint32_t GetConcatTmpSize({PLATFORM}, uint32_t elemCount, {TYPE_SIZE})")(axes.concat)
tiling_call(f"uint32_t GetSortTmpSize({PLATFORM}, uint32_t elemCount, {TYPE_SIZE})")(axes.sort_records)
_SORT = f"{SHAPE}, TensorDataType valueType, TensorDataType indexType, {REUSE}, const SortConfig& config"
_sizes("Sort", _SORT, axes.sort)
_ROWS, _ORDER = "int32_t inner, int32_t outter", f"{REUSE}, bool isInitIndex, TopKMode mode, bool isLargest"
_sizes("TopK", f"{PLATFORM}, {_ROWS}, {_ORDER}, {TYPE_SIZE}", axes.top_k, "isReuseSource", result="bool")
_RADIX = f"{_ROWS}, int32_t k, {_ORDER}, TensorDataType dataType, const TopKConfig& config"
_sizes("TopK", _RADIX, axes.top_k_by_radix, result="bool")

# Quantisation
for _name in ("AscendQuant", "Quantize"):
    _sizes(_name, f"{SHAPE}, {TYPE_SIZE}", quantising.quantise, "typeSize")
    _factors(_name, "", lambda: Factors(2))
for _name in ("AscendDequant", "Dequantize"):
    _sizes(_name, f"{SHAPE}, {TYPE_SIZE}", quantising.dequantise, "typeSize")
    _factors(_name, SHAPE, quantising.dequantise_factors)
_SCALED, _TYPES = (
    f"{SHAPE}, const TensorShape& scaleShape",
    "TensorDataType inputDataType, TensorDataType outputDataType",
)
_ANTI, _ALL_ANTI = f"{_SCALED}, bool isTranspose, {_TYPES}", "srcShape scaleShape inputDataType outputDataType"
_sizes("AscendAntiQuant", _ANTI, quantising.antiquantise)
_each_size("AscendAntiQuant", _ANTI, quantising.antiquantise)
_factors("AscendAntiQuant", _ANTI, quantising.antiquantise_factors)
_sizes("AntiQuantize", _ANTI, _no_sizes, f"{_ALL_ANTI} isTranspose")
_factors("AntiQuantize", f"{_SCALED}, {_TYPES}", lambda: Factors(0), _ALL_ANTI)

# Layout
_TO_SHAPE = f"{PLATFORM}, {SHAPE}, const TensorShape& dstShape"
_sizes("BroadCast", f"{_TO_SHAPE}, {TYPE_SIZE}, {REUSE}", layout.broadcast, "isReuseSource")
_sizes("Pad", f"{SHAPE}, {TYPE_SIZE}", layout.pad, "typeSize")
_sizes("UnPad", f"{PLATFORM}, {SHAPE}, {TYPE_SIZE}", layout.unpad, "typeSize")
for _name in ("Transpose", "ConfusionTranspose"):
    _sizes(_name, f"{SHAPE}, {TYPE_SIZE}, uint32_t transposeType", layout.transpose)
_SELECT = (
    "const TensorShape& src0Shape, const TensorShape& src1Shape, uint32_t srcTypeSize, const TensorShape& maskShape,"
    " uint32_t maskTypeSize, bool isReuseMask"
)
for _name in ("Select", "SelectWithBytesMask"):
    _sizes(_name, _SELECT, layout.select, "srcTypeSize")
    _each_size(_name, _SELECT, layout.select, "srcTypeSize")


@tiling_call(
    f"bool GetTransDataMaxMinTmpSize({_TO_SHAPE}, TensorDataType dataType, const TransDataConfig& config, {_RANGE})",
    "dataType",
)
def _trans_data(src_shape: Shape, dst_shape: Shape, config: Any) -> Sizes:
    return layout.trans_data(config.src_format, src_shape, config.dst_format, dst_shape)
