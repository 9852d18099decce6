"""Padding, dropout and selection by a mask of bytes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS, SIGNED, UNSIGNED
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16
from ascendsim.isa.library.declaring import TMP, library_call
from ascendsim.isa.library.matrices import computed, per_block, reading, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

plain_record("PadParams", "h:leftPad h:rightPad i:padValue", __name__)
plain_record("UnPadParams", "h:leftPad h:rightPad", __name__)
for _name in ("DropOutShapeInfo", "SelectWithBytesMaskShapeInfo"):
    plain_record(_name, "firstAxis srcLastAxis maskLastAxis", __name__)

_PADDED = Types((*FLOATS, *SIGNED, *UNSIGNED))
_BITS_ALIGNED, _BITS_MISALIGNED = 3, 4


@library_call(
    "template <typename T> void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    f" const PadParams& params{TMP}, const PadTiling& tiling)",
    "pad",
    _PADDED,
)
def pad(core: Core, dst: Tensor, src: Tensor, params: Any, tiling: Any) -> Instruction | None:
    """Rows of whole blocks keep their width, and the padding replaces their tail."""
    rows, width = tiling.src_height, tiling.src_width
    in_place = width % per_block(src.dtype) == 0
    valid = tiling.src_ori_width if in_place else width
    sides = (0, width - valid) if in_place else (params.left_pad, params.right_pad)
    read, written = reading(core, src, rows, valid, width), writing(core, dst, rows, valid + sum(sides))
    value = params.pad_value
    return computed("Pad", [read], [written], lambda x: [np.pad(x, ((0, 0), sides), constant_values=value)])


@library_call(
    "template <typename T> void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    f" const UnPadParams& params{TMP}, const UnPadTiling& tiling)",
    "unpad",
    _PADDED,
)
def unpad(core: Core, dst: Tensor, src: Tensor, params: Any, tiling: Any) -> Instruction | None:
    rows, left, end = tiling.src_height, params.left_pad, tiling.src_width - params.right_pad
    if end <= left:
        raise InvalidArgument(f"UnPad removes all of a row of {tiling.src_width}")
    read = reading(core, src, rows, end, tiling.src_width)
    return computed("UnPad", [read], [writing(core, dst, rows, end - left)], lambda x: [x[:, left:]])


@library_call(
    "template <typename T, bool isInitBitMode = false, uint32_t mode = 0>"
    " void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    f" const LocalTensor<uint8_t>& mask{TMP}, float keepProb, const DropOutShapeInfo& info)",
    "dropout",
    Types(FLOATS, (*FLOATS, bfloat16)),
)
def dropout(
    core: Core,
    dst: Tensor,
    src: Tensor,
    mask: Tensor,
    keep_prob: float,
    info: Any,
    is_init_bit_mode: bool = False,
    mode: int = 0,
) -> Instruction | None:
    """The mask has a byte or a bit for each element; mode 0 tells from the shape. `is_init_bit_mode` is a hint."""
    rows, width, mask_width = info.first_axis, info.src_last_axis, info.mask_last_axis
    bits = mode in (_BITS_ALIGNED, _BITS_MISALIGNED) if mode else width > mask_width
    flags = reading(core, mask, rows, -(-width // 8) if bits else width, mask_width)

    def formula(x: Array, kept: Array) -> list[Array]:
        kept = np.unpackbits(kept, axis=1, count=width, bitorder="little") if bits else kept
        return [np.where(kept != 0, x * (np.float32(1) / np.float32(keep_prob)), 0)]

    return computed("DropOut", [reading(core, src, rows, width), flags], [writing(core, dst, rows, width)], formula)


def select(core: Core, dst: Tensor, src0: Any, src1: Any, mask: Tensor, info: Any) -> Instruction | None:
    """A mask byte of 0 takes `src0`. One source is a scalar."""
    rows, width, tensor_first = info.first_axis, info.src_last_axis, isinstance(src0, Tensor)
    reads = [
        reading(core, src0 if tensor_first else src1, rows, width),
        reading(core, mask, rows, width, info.mask_last_axis),
    ]

    def formula(x: Array, flags: Array) -> list[Array]:
        return [np.where(flags != 0, src1, x) if tensor_first else np.where(flags != 0, x, src0)]

    return computed("Select", reads, [writing(core, dst, rows, width)], formula, follows=False)


for _name, _python in (("Select", "select"), ("SelectWithBytesMask", "select_with_bytes_mask")):
    for _sources in ("const LocalTensor<T>& src0, T src1", "T src0, const LocalTensor<T>& src1"):
        library_call(
            f"template <typename T, typename U, bool isReuseMask = true> void {_name}(const LocalTensor<T>& dst,"
            f" {_sources}, const LocalTensor<U>& mask,"
            " const LocalTensor<uint8_t>& tempBuffer, const SelectWithBytesMaskShapeInfo& info)",
            _python,
            Types(FLOATS),
        )(select)
