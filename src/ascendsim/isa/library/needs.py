"""The least temporary space that each library call needs: what its size call answers for the kernel's arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace as Given
from typing import Any

from ascendsim.isa.library.matrices import size_of
from ascendsim.isa.positions import DataFormat
from ascendsim.isa.tensors import LocalTensor
from ascendsim.isa.tiling.library import ReducePattern, SortConfig, TopKAlgo
from ascendsim.isa.tiling.sizes import axes, elementwise, layout, normalising, quantising, softmax
from ascendsim.isa.tiling.sizes.common import FLOAT, REPEAT
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up

_Need = Callable[[Arch, Given], int]
_NEEDS: dict[str, _Need] = {}
# Register code needs no buffer for the other calls, though their size calls answer as they do for the older chips.
_ALSO_IN_REGISTERS = """Power Lgamma Digamma SinCos SoftMax LogSoftMax SoftmaxFlash SoftmaxFlashV2 SoftmaxFlashV3
    SoftmaxGrad SoftmaxGradFront LayerNorm LayerNormGrad WelfordFinalize TopK Sort"""


def least_bytes(name: str, arch: Arch, given: Given) -> int:
    """`given` has the arguments of the call's Python function, and `is_reuse_source`."""
    promised = getattr(getattr(given, "config", None), "work_local_size", 0)  # AscendQuant's config states a size
    if promised or name not in _NEEDS or (arch.register_vectors and name not in _ALSO_IN_REGISTERS.split()):
        return int(promised)
    return int(_NEEDS[name](arch, given))


def _need(*names: str) -> Callable[[_Need], _Need]:
    def declare(need: _Need) -> _Need:
        _NEEDS.update(dict.fromkeys(names, need))
        return need

    return declare


def _operand(given: Given) -> tuple[int, int]:
    """The count, and the bytes of an element, of a call that works element by element."""
    source = next(each for name in ("src", "src0", "src1") if isinstance(each := getattr(given, name, 0), LocalTensor))
    return size_of(source) if given.count is None else int(given.count), source.dtype.itemsize


def _for_few(least: int, count: int, size: int) -> int:
    """Less than a repeat needs less, as the factor calls promise."""
    return least * min(round_up(count * size, BLOCK), REPEAT) // REPEAT


def _by_buffers(name: str, arch: Arch, given: Given) -> int:
    count, size = _operand(given)
    if name == "Exp" and not given.taylor_expand_level:
        return 0
    least = elementwise.sizes(name, arch, [count], size, given.is_reuse_source).least
    return least if arch.register_vectors else _for_few(least, count, size)


for _name in elementwise.BUFFERS:
    _need(*(("ClampMax", "ClampMin") if _name == "Clamp" else (_name,)))(partial(_by_buffers, _name))


@_need("Gelu", "FasterGelu", "FasterGeluV2")
def _gelu(arch: Arch, given: Given) -> int:
    count, size = _operand(given)
    return _for_few(elementwise.gelu([count]).least, count, size)


@_need("SinCos")
def _radians(arch: Arch, given: Given) -> int:
    return elementwise.radians([_operand(given)[0]]).least


@_need("Power")
def _power(arch: Arch, given: Given) -> int:
    count, size = _operand(given)
    base, exponent = ([1, count] if isinstance(each, LocalTensor) else [1] for each in (given.src0, given.src1))
    least = elementwise.power(arch, base, exponent, given.dst.dtype.is_int(), size).least
    return least if arch.register_vectors else _for_few(least, count, FLOAT)


@_need("DropOut")
def _drop_out(arch: Arch, given: Given) -> int:
    return elementwise.drop_out([given.info.first_axis, given.info.src_last_axis]).least


def _matrix(given: Given) -> list[int]:
    sizes = given.shape if given.shape is not None and given.shape.src_m else given.tiling
    return [sizes.src_m, sizes.src_k]


@_need("SoftMax", "LogSoftMax", "SoftmaxFlash")
def _softmax(arch: Arch, given: Given) -> int:
    return softmax.flash(arch, _matrix(given), given.src.dtype.itemsize, getattr(given, "is_update", False)).least


@_need("SoftmaxGrad", "SoftmaxGradFront")
def _gradient(arch: Arch, given: Given) -> int:
    if arch.register_vectors and not given.data_format_nz:
        return 0
    return softmax.gradient(arch, _matrix(given), given.src.dtype.itemsize, getattr(given, "is_front", True)).least


@_need("SoftmaxFlashV2")
def _flash_v2(arch: Arch, given: Given) -> int:
    matrix, size = _matrix(given), given.src.dtype.itemsize
    # Register code packs several such rows into one register, and passes their statistics through the buffer.
    packs_rows = not given.is_update and (matrix[1] == 16 or (matrix[1], size) == (8, FLOAT))
    if arch.register_vectors and not given.data_format_nz and not packs_rows:
        return 0
    sizes = matrix, size, given.sum.dtype.itemsize, given.is_update
    return min(softmax.flash_v2(arch, *sizes, is_basic_block=each).least for each in (False, True))


@_need("SoftmaxFlashV3")
def _flash_v3(arch: Arch, given: Given) -> int:
    shape = given.params.src_m, given.params.src_k
    return softmax.flash_v3(arch, shape, given.sum.dtype.itemsize, given.is_update).least


def _rows(tiling: Any) -> tuple[int, int, int]:
    return tiling.b_length, tiling.s_length, tiling.h_length


@_need("LayerNorm", "DeepNorm")
def _layer_norm(arch: Arch, given: Given) -> int:
    size = given.src.dtype.itemsize
    if hasattr(given, "para"):
        return normalising.separate_layer_norm(arch, (given.para.a_length, given.para.r_length), size, True).least
    return (
        0 if arch.register_vectors else normalising.layer_norm(_rows(given.tiling), size, given.is_reuse_source).least
    )


@_need("Normalize")
def _normalize(arch: Arch, given: Given) -> int:
    gamma = given.gamma.dtype.itemsize if isinstance(given.gamma, LocalTensor) else FLOAT
    return normalising.normalize(
        arch, (given.para.a_length, given.para.r_length), gamma, given.src.dtype.itemsize
    ).least


@_need("RmsNorm")
def _rms_norm(arch: Arch, given: Given) -> int:
    return normalising.rms_norm(_rows(given.tiling), given.src.dtype.itemsize).least


@_need("BatchNorm")
def _batch_norm(arch: Arch, given: Given) -> int:
    shape = given.tiling.original_b_length, 1, given.tiling.mean_var_size
    return normalising.batch_norm(shape, shape, given.src.dtype.itemsize).least


@_need("GroupNorm")
def _group_norm(arch: Arch, given: Given) -> int:
    tiling, size = given.tiling, given.src.dtype.itemsize
    return normalising.group_norm(
        (tiling.n, tiling.g * tiling.d, 1, tiling.hw), size, given.is_reuse_source, tiling.g
    ).least


@_need("LayerNormGrad")
def _norm_gradient(arch: Arch, given: Given) -> int:
    row = 1, 1, given.tiling.h_length  # the size call's least is for many more rows than the call needs
    return normalising.layer_norm_gradient(arch, row, given.src.dtype.itemsize, given.is_reuse_source).least


@_need("LayerNormGradBeta")
def _beta_gradient(arch: Arch, given: Given) -> int:
    return normalising.beta_gradient(_rows(given.tiling), given.dy.dtype.itemsize).least


@_need("WelfordUpdate")
def _welford_update(arch: Arch, given: Given) -> int:
    shape = given.para.rn_length, given.para.ab_length
    return normalising.welford_update(arch, shape, given.src.dtype.itemsize, given.is_reuse_source).least


@_need("WelfordFinalize")
def _welford_finalize(arch: Arch, given: Given) -> int:
    return normalising.welford_finalize(arch, [given.para.ab_length]).least


def _reduction(kind: str, arch: Arch, given: Given) -> int:
    pattern = ReducePattern.AR if given.last_axis else ReducePattern.RA
    return axes.reduction(kind, list(map(int, given.src_shape)), given.src.dtype, pattern, given.is_reuse_source).least


for _name in ("Sum", "Mean", "Prod", "Max", "Min", "Any", "All"):
    _need(f"Reduce{_name}")(partial(_reduction, _name))


@_need("Sum")
def _sum(arch: Arch, given: Given) -> int:
    return axes.row_sum(given.params.n, given.src.dtype.itemsize).least


@_need("Mean")
def _mean(arch: Arch, given: Given) -> int:
    return axes.row_mean(given.params.n, given.src.dtype.itemsize, given.src.dtype.itemsize).least


@_need("ReduceXorSum")
def _xor_sum(arch: Arch, given: Given) -> int:
    return axes.xor_sum([given.count], given.src0.dtype.itemsize, given.is_reuse_source).least


@_need("CumSum")
def _running_sums(arch: Arch, given: Given) -> int:
    last_axis = given.config is None or given.config.is_last_axis
    return axes.running_sums((given.info.outter, given.info.inner), given.src.dtype.itemsize, last_axis).least


@_need("TopK")
def _top_k(arch: Arch, given: Given) -> int:
    rows, order = (given.info.inner, given.info.outter or 1), (given.is_init_index, given.mode, given.is_largest)
    if given.config is not None and given.config.algo == TopKAlgo.RADIX_SELECT:
        return axes.top_k_by_radix(*rows, given.k, given.is_reuse_source, *order, given.src.dtype, given.config).least
    return axes.top_k(arch, *rows, *order, given.src.dtype.itemsize).least


@_need("Sort")
def _sort(arch: Arch, given: Given) -> int:
    indices, source = getattr(given, "dst_index", None), getattr(given, "src_index", None)
    config = replace(given.config or SortConfig(), has_src_index=source is not None, has_dst_index=indices is not None)
    index_type = given.src.dtype if indices is None else indices.dtype
    return axes.sort([given.count], given.src.dtype, index_type, given.is_reuse_source, config).least


@_need("AscendQuant")
def _quantise(arch: Arch, given: Given) -> int:
    count, _ = _operand(given)
    return _for_few(quantising.quantise([count]).least, count, 2)


@_need("AscendDequant")
def _dequantise(arch: Arch, given: Given) -> int:
    width = given.params.cal_count if given.params is not None else given.count or size_of(given.scale)
    return quantising.dequantise([width]).least


@_need("AscendAntiQuant")
def _antiquantise(arch: Arch, given: Given) -> int:
    n = size_of(given.src) * 8 * given.src.dtype.itemsize // given.src.dtype.bits // given.k
    shape, scales = (
        (n, given.k) if given.is_transpose else (given.k, n),
        n if isinstance(given.scale, LocalTensor) else 1,
    )
    return quantising.antiquantise(shape, [scales], given.is_transpose, given.src.dtype, given.dst.dtype).least


@_need("BroadcastMatrix")
def _broadcast(arch: Arch, given: Given) -> int:
    source, target = ([1, *map(int, shape)][-2:] for shape in (given.src_shape, given.dst_shape))
    return layout.broadcast(arch, source, target, given.src.dtype.itemsize).least


@_need("Pad")
def _pad(arch: Arch, given: Given) -> int:
    return layout.pad((given.tiling.src_height, given.tiling.src_width)).least


@_need("UnPad")
def _unpad(arch: Arch, given: Given) -> int:
    return layout.unpad(arch, (given.tiling.src_height, given.tiling.src_width)).least


@_need("Transpose")
def _transpose(arch: Arch, given: Given) -> int:
    return layout.transpose((1, 1, 1), given.src.dtype.itemsize, given.transpose_type).least


@_need("TransData")
def _trans_data(arch: Arch, given: Given) -> int:
    formats = DataFormat(given.src_format), DataFormat(given.dst_format)
    return layout.trans_data(formats[0], given.src_shape, formats[1], given.dst_shape).least


@_need("Select", "SelectWithBytesMask")
def _select(arch: Arch, given: Given) -> int:
    info = given.info
    shape, mask = (info.first_axis, info.src_last_axis), (info.first_axis, info.mask_last_axis)
    return layout.select(shape, shape, mask, given.mask.dtype.itemsize, is_reuse_mask=True).least
