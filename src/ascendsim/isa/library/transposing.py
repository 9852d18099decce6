"""Changes of layout: Transpose between the layouts of attention heads, and TransData between those of convolutions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.transposing import TransposeType as Kind
from ascendsim.isa.basic.vector.type_sets import BYTES, FLOATS, HALFWORDS, SIGNED, UNSIGNED, WORDS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, float16
from ascendsim.isa.library.declaring import BEHIND_A_TEMPLATE, TMP, library_call
from ascendsim.isa.library.matrices import FRACTAL, from_nz, padded, require, to_nz
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.positions import DataFormat
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import lacking
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction
from ascendsim.support.mapping import round_up

_Arrange = Callable[[Array], Array]
_ON_BOTH_CHIPS = (*SIGNED, *UNSIGNED, *FLOATS)
_AXES = {Kind.TRANSPOSE_ND2ND_021: (0, 2, 1), Kind.TRANSPOSE_ND2ND_102: (1, 0, 2), Kind.TRANSPOSE_ND2ND_210: (2, 1, 0)}
_SPLITS = (Kind.TRANSPOSE_NZ2NZ_012_WITH_N, Kind.TRANSPOSE_NZ2ND_012_WITH_N)
# Each from [B, N, S, H/N].
_FROM_HEADS: dict[Kind, _Arrange] = {
    Kind.TRANSPOSE_NZ2ND_0213: lambda heads: padded(heads, 3).swapaxes(1, 2),
    Kind.TRANSPOSE_NZ2NZ_0213: lambda heads: to_nz(heads.swapaxes(1, 2)),
    Kind.TRANSPOSE_NZ2NZ_012_WITH_N: to_nz,
    Kind.TRANSPOSE_NZ2ND_012_WITH_N: lambda heads: padded(heads, 3),
    Kind.TRANSPOSE_NZ2ND_012_WITHOUT_N: lambda heads: padded(_joined(heads), 2),
    Kind.TRANSPOSE_NZ2NZ_012_WITHOUT_N: lambda heads: to_nz(_joined(heads)),
}


def _joined(heads: Array) -> Array:
    return heads.swapaxes(1, 2).reshape(len(heads), heads.shape[2], -1)


def _moving(
    core: Core, name: str, dst: LocalTensor, src: LocalTensor, shape: Sequence[int], arrange: _Arrange
) -> Instruction | None:
    """`shape` is the source's, with its padding."""
    read, size = src.elements(core, math.prod(shape)), src.dtype.itemsize
    if not read.size:
        return None
    written = dst.elements(core, arrange(read.load(f"u{size}").reshape(shape)).size, write=True)
    return rearrangement(name, [read], [written], size, lambda x: [arrange(x.reshape(shape))])


def _shape(tiling: Any) -> tuple[int, ...]:
    rank, *sizes = astuple(tiling)
    require(2 <= rank <= 4, "a ConfusionTransposeTiling that GetTransposeTilingInfo has not filled")
    return tuple(sizes[:rank])


def _of_heads(kind: Kind, shape: Sequence[int]) -> tuple[Sequence[int], _Arrange]:
    batch, heads, length, width = shape
    require(length % FRACTAL == 0, f"{kind.name} with an S of {length}, which is no multiple of 16, is not supported")
    if kind not in _SPLITS:
        strips = batch, heads, -(-width // FRACTAL), length, FRACTAL
        return strips, lambda x: _FROM_HEADS[kind](from_nz(x)[..., :width])

    def split(x: Array) -> Array:
        return _FROM_HEADS[kind](from_nz(x)[..., : heads * width].reshape(batch, length, heads, width).swapaxes(1, 2))

    return (batch, -(-heads * width // FRACTAL), length, FRACTAL), split


@library_call(
    f"template <typename T> void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src{TMP},"
    " TransposeType transposeType,"
    " const ConfusionTransposeTiling& tiling)",
    "transpose",
    Types(_ON_BOTH_CHIPS, (*BYTES, *WORDS)),
)
def transpose(core: Core, dst: LocalTensor, src: LocalTensor, transpose_type: Kind, tiling: Any) -> Instruction | None:
    """A last axis in strips is padded to 16 elements, and so are the rows of a result that came from strips."""
    kind, shape, name = transpose_type, _shape(tiling), getattr(transpose_type, "name", transpose_type)
    interleaves = kind == Kind.TRANSPOSE_ND2NZ_WITH_INTLV
    newer, plain = interleaves or kind in _AXES, kind == Kind.TRANSPOSE_ND2ND_ONLY
    require(newer or plain or kind in _FROM_HEADS, f"the library's Transpose does not take {name}")
    require(not newer or core.arch.extended_library, lacking(str(name), "extended_library", core.chip))
    allowed = BYTES if interleaves else (*BYTES, *WORDS) if newer else _ON_BOTH_CHIPS
    require(src.dtype in allowed, f"{name} does not take {src.dtype}")
    if kind == Kind.TRANSPOSE_ND2ND_021 and len(shape) == 2:
        shape = 1, *shape
    rank = 2 if plain or interleaves else 3 if newer else 4
    require(len(shape) == rank, f"{name} on a shape of {shape}; it takes {rank} dimensions")
    if kind in _FROM_HEADS:
        return _moving(core, "Transpose", dst, src, *_of_heads(kind, shape))
    if kind in _AXES:
        return _moving(core, "Transpose", dst, src, shape, lambda x: x.transpose(_AXES[kind]))
    (height, width), unit = shape, 2 if interleaves else FRACTAL
    require(height % FRACTAL == width % unit == 0, f"{name} on {height} x {width}; it takes tiles of 16 x {unit}")
    return _moving(
        core, "Transpose", dst, src, shape, lambda x: x.T if plain else x.reshape(height, -1, 2).swapaxes(0, 1)
    )


@library_call(
    "template <typename T> void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    " DataFormat srcFormat, const uint32_t srcShape[7],"
    f" DataFormat dstFormat, const uint32_t dstShape[7]{TMP})",
    "trans_data",
    Types((*HALFWORDS, float16, bfloat16)),
    namespace=BEHIND_A_TEMPLATE,
)
def trans_data(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    src_format: DataFormat,
    src_shape: Sequence[int],
    dst_format: DataFormat,
    dst_shape: Sequence[int],
) -> Instruction | None:
    """In NCDHW, each H x W plane is padded to 16 elements. C++ fills short shapes with zeros."""
    to_blocks, shapes = src_format == DataFormat.NCDHW, {src_format: src_shape, dst_format: dst_shape}
    blocked = dst_format if to_blocks else src_format
    require(
        DataFormat.NCDHW in shapes and blocked in (DataFormat.NDC1HWC0, DataFormat.FRACTAL_Z_3D),
        "TransData goes between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D",
    )
    plain, given = (tuple(int(size) for size in shapes[each] if size) for each in (DataFormat.NCDHW, blocked))
    require(len(plain) == 5, f"an NCDHW shape of {plain}")
    n, c, d, h, w = plain
    n1, c1, fractal = -(-n // FRACTAL), -(-c // FRACTAL), blocked == DataFormat.FRACTAL_Z_3D
    wanted = (d, c1, h, w, n1, FRACTAL, FRACTAL) if fractal else (n, d, c1, h, w, FRACTAL)
    require(given == wanted, f"an NCDHW shape of {plain} is {wanted} in {blocked.name}, not {given}")
    split = (n1 * FRACTAL if fractal else n), c1, FRACTAL, d, h * w
    axes = (3, 1, 4, 0, 2) if fractal else (0, 3, 1, 4, 2)

    def pack(x: Array) -> Array:
        return padded(padded(x[..., : h * w], 1), 0, FRACTAL if fractal else 1).reshape(split).transpose(axes)

    def unpack(x: Array) -> Array:
        channels = x.transpose([axes.index(axis) for axis in range(len(axes))])
        return padded(channels.reshape(split[0], -1, d, h * w)[:n, :c], 3)

    if to_blocks:
        return _moving(core, "TransData", dst, src, (n, c, d, round_up(h * w, FRACTAL)), pack)
    return _moving(core, "TransData", dst, src, [split[axis] for axis in axes], unpack)
