"""Instructions whose addresses come from data: Gather, Gatherb, Scatter, GatherMask and BilinearInterpolation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.forms import tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import (
    BLOCK_BYTES,
    MASK_MODE,
    Lanes,
    Mask,
    MaskMode,
    counted,
    lanes_in_repeat,
    masked,
)
from ascendsim.isa.basic.vector.operands import Operand, idle
from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.type_sets import BYTES, LONGS, REALS, UNSIGNED, WORDS
from ascendsim.isa.cpp_types import U8, U16, enumeration, record
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import float16
from ascendsim.isa.spreading import everywhere
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.buffers import Buffer
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument, Kind
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.problems.operands import BadOffset
from ascendsim.machine.regions import POISON, Region

_OFFSETS = "uint32_t"
_UNWRITTEN = 0xFFFF_FFFF


def _base(core: Core, tensor: LocalTensor, offset: int = 0) -> tuple[Buffer, int]:
    """Offsets may reach anywhere in UB, beyond the tensor that they count from."""
    return core.buffer(BufferKind.UB), tensor.region(core, 0).start + offset


def _at_offsets(name: str, base: tuple[Buffer, int], offsets: Region, width: int, *, write: bool = False) -> Region:
    ub, start = base
    values = offsets.load(np.uint32)
    places = values.astype(np.int64) + start
    for kind, wrong, limit in (
        (Kind.OUT_OF_BOUNDS, places + width > ub.size, ub.size),
        (Kind.MISALIGNED, places % width != 0, width),
    ):
        if wrong.any():
            index = int(wrong.argmax())
            raise Fault(BadOffset(kind, name, index, int(values[index]), limit, bool(values[index] == _UNWRITTEN)))
    if write and len(np.unique(places)) < len(places):
        raise InvalidArgument(f"two offsets of {name} are equal, and the chip may keep either element")
    return Region.scattered(ub, places, width)


def _first(moved: NDArray[Any], offsets: NDArray[Any]) -> Sequence[NDArray[Any]]:
    return [moved]


def gather_lanes(
    core: Core, lanes: Lanes, dst: Operand, src: LocalTensor, offsets: LocalTensor, base: int
) -> Instruction:
    if not lanes.total:
        return idle("Gather", lanes)
    written, table, origin = (
        dst.region(core, lanes, write=True),
        Operand(offsets).region(core, lanes),
        _base(core, src, base),
    )

    def late() -> Instruction:
        return rearrangement(
            "Gather", (_at_offsets("Gather", origin, table, src.dtype.itemsize), table), (written,), 1, _first
        )

    return Instruction("Gather", pipe=PipeId.V, late=late, modes=lanes.modes)


_GATHER = (
    f"template <typename T> void Gather({tensors('dst', 'src')}, {tensors('srcOffset', of=_OFFSETS)}, uint32_t srcBase"
)


@vector_instruction(f"{_GATHER}, uint32_t count)", python="gather", types=Types(WORDS, REALS))
def gather(
    core: Core, dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int, count: int
) -> Instruction:
    return gather_lanes(core, counted(core, lanes_in_repeat(dst.dtype), count), Operand(dst), src, src_offset, src_base)


@vector_instruction(
    f"{_GATHER}, MASK, uint8_t repeatTimes, uint16_t dstRepStride)",
    python="gather",
    types=Types(WORDS, (*WORDS, *LONGS)),
)
def gather_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    src_offset: LocalTensor,
    src_base: int,
    mask: Mask,
    repeat_times: int,
    dst_rep_stride: int,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times)
    return gather_lanes(core, lanes, Operand(dst, 1, dst_rep_stride), src, src_offset, src_base)


def scatter_lanes(
    core: Core, lanes: Lanes, dst: LocalTensor, src: Operand, offsets: LocalTensor, base: int
) -> Instruction:
    if not lanes.total:
        return idle("Scatter", lanes)
    read, table, origin = src.region(core, lanes), Operand(offsets).region(core, lanes), _base(core, dst, base)

    def late() -> Instruction:
        written = _at_offsets("Scatter", origin, table, dst.dtype.itemsize, write=True)
        return rearrangement("Scatter", (read, table), (written,), 1, _first)

    return Instruction("Scatter", pipe=PipeId.V, late=late, modes=lanes.modes)


_SCATTER = (
    f"template <typename T> void Scatter({tensors('dst', 'src')}, {tensors('dstOffset', of=_OFFSETS)}, uint32_t dstBase"
)


@vector_instruction(f"{_SCATTER}, uint32_t count)", python="scatter", types=Types(WORDS, REALS), needs="scatter")
def scatter(
    core: Core, dst: LocalTensor, src: LocalTensor, dst_offset: LocalTensor, dst_base: int, count: int
) -> Instruction:
    return scatter_lanes(
        core, counted(core, lanes_in_repeat(dst.dtype), count), dst, Operand(src), dst_offset, dst_base
    )


@vector_instruction(
    f"{_SCATTER}, MASK, uint8_t repeatTimes, uint8_t srcRepStride)",
    python="scatter",
    types=Types(WORDS, (*WORDS, *LONGS)),
    needs="scatter",
)
def scatter_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    dst_offset: LocalTensor,
    dst_base: int,
    mask: Mask,
    repeat_times: int,
    src_rep_stride: int,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times)
    return scatter_lanes(core, lanes, dst, Operand(src, 1, src_rep_stride), dst_offset, dst_base)


@record()
@dataclass
class GatherRepeatParams:
    dst_blk_stride: U8 = 1
    dst_rep_stride: U16 = 8


@vector_instruction(
    "template <typename T>"
    f" void Gatherb({tensors('dst', 'src0')}, {tensors('offset', of=_OFFSETS)}, uint8_t repeatTimes,"
    " const GatherRepeatParams& repeatParams)",
    python="gatherb",
    types=Types(UNSIGNED, REALS),
)
def gather_blocks(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    offset: LocalTensor,
    repeat_times: int,
    repeat_params: GatherRepeatParams,
) -> Instruction | None:
    if not repeat_times:
        return None
    result = Operand(dst, repeat_params.dst_blk_stride or 1, repeat_params.dst_rep_stride)
    written = result.region(core, Lanes.repeated(lanes_in_repeat(dst.dtype), repeat_times), write=True)
    table, origin = offset.elements(core, 8 * repeat_times), _base(core, src0)

    def late() -> Instruction:
        return rearrangement(
            "Gatherb", (_at_offsets("Gatherb", origin, table, BLOCK_BYTES), table), (written,), 1, _first
        )

    return Instruction("Gatherb", pipe=PipeId.V, late=late)


@enumeration("uint8_t")
class GatherMaskMode(IntEnum):
    VERSION_V1 = 0
    VERSION_V2 = 1
    DEFAULT = 1


@record()
@dataclass
class GatherMaskParams:
    src0_block_stride: U8 = 1
    repeat_times: U16 = 0
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 8


KEPT = "elements that GatherMask kept"
_FIXED_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}  # one in n, and which


def gather_by_mask(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor | int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> int:
    """Packs the chosen elements and returns how many there are. The reference reserves `gather_mask_mode`."""
    lanes = Lanes.long_repeats(mask if reduce_mode else lanes_in_repeat(dst.dtype), params.repeat_times)
    core.modes.set(MASK_MODE, MaskMode.NORMAL)
    if not lanes.total:
        core.modes.set(KEPT, 0)
        return 0
    size, site = dst.dtype.itemsize, core.site
    # Lanes that the pattern leaves out are not read, so a pattern may make up for a short source.
    block, within = np.divmod(np.arange(lanes.width) * size, BLOCK_BYTES)
    in_repeat = block * params.src0_block_stride * BLOCK_BYTES + within
    places = np.add.outer(np.arange(lanes.repeats) * params.src0_repeat_stride * BLOCK_BYTES, in_repeat)
    patterns: list[Region] = []
    if isinstance(src1_pattern, LocalTensor):
        rows = lanes.repeats, params.src1_repeat_stride * BLOCK_BYTES
        patterns.append(src1_pattern.region(core, -(-lanes.width // 8), rows))
    elif src1_pattern in _FIXED_PATTERNS:
        period, phase = _FIXED_PATTERNS[src1_pattern]
        places = places[:, phase::period]
    else:
        raise InvalidArgument(f"GatherMask has fixed patterns 1 to 7, not {src1_pattern}")
    kept = 0

    def late() -> Instruction:
        nonlocal kept
        chosen = places
        if patterns:
            rows = patterns[0].load().reshape(lanes.repeats, -1)
            chosen = places[np.unpackbits(rows, axis=1, count=lanes.width, bitorder="little").view(np.bool_)]
        kept = chosen.size
        read, written = src0.scattered(core, chosen, size), dst.elements(core, kept, write=True)
        return rearrangement("GatherMask", (read, *patterns), (written,), 1, lambda moved, *_: [moved])

    core.issue(Instruction("GatherMask", pipe=PipeId.V, late=late, site=site))
    core.drain(core.pipes[PipeId.V])
    core.modes.set(KEPT, kept)
    return kept


for _template, _pattern in (("typename U, ", tensors("src1Pattern", of="U")), ("", "uint8_t src1Pattern")):
    scalar_call(
        f"template <typename T, {_template}GatherMaskMode gatherMaskMode = GatherMaskMode::DEFAULT>"
        f" void GatherMask({tensors('dst', 'src0')}, {_pattern}, bool reduceMode, uint32_t mask,"
        " const GatherMaskParams& params, uint64_t& rsvdCnt)",
        python="gather_mask",
        on=CoreKind.VECTOR,
        types=Types(WORDS, (*BYTES, *WORDS)),
    )(gather_by_mask)


@vector_instruction(
    f"template <typename T> void BilinearInterpolation({tensors('dst', 'src0')}, {tensors('src0Offset', of=_OFFSETS)},"
    f" {tensors('src1')}, MASK, uint8_t hRepeat, bool repeatMode, uint16_t dstBlkStride, uint16_t vROffset,"
    f" uint8_t vRepeat, {tensors('sharedTmpBuffer', of='uint8_t')})",
    python="bilinear_interpolation",
    types=Types([float16]),
)
def bilinear_interpolation(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: Mask,
    h_repeat: int,
    repeat_mode: bool,
    dst_blk_stride: int,
    v_r_offset: int,
    v_repeat: int,
    shared_tmp_buffer: LocalTensor,
) -> Instruction:
    """Gathers repeats block by block, weighs them, and sums each `h_repeat` of them into one."""
    name, width, repeats = "BilinearInterpolation", lanes_in_repeat(float16), h_repeat * v_repeat
    if not repeats or v_r_offset < width or v_r_offset % 16:
        raise InvalidArgument(f"{name} needs repeats of at least 1 and a vROffset of 128 or more, by 16s")
    lanes = masked(core, width, mask, v_repeat)
    if not lanes.total:
        return idle(name, lanes)
    written = Operand(dst, dst_blk_stride, v_r_offset // 16).region(core, lanes, write=True)
    table, weights = src0_offset.elements(core, 8 * repeats), src1.elements(core, repeats * (8 if repeat_mode else 1))
    work = (
        [shared_tmp_buffer.region(core, 2 * repeats * width, write=True)] if core.arch.interpolation_uses_work else []
    )
    origin = _base(core, src0)

    def late() -> Instruction:
        blocks = _at_offsets(name, origin, table, BLOCK_BYTES)

        def run() -> None:
            weighted = blocks.load(np.float16).reshape(repeats, 8, 16) * weights.load(np.float16).reshape(
                repeats, -1, 1
            )
            sums = np.add.accumulate(weighted.reshape(v_repeat, h_repeat, width), axis=1)[:, -1]
            for region in work:
                region.load().fill(POISON)
            written.store(sums.reshape(-1)[lanes.numbers()])

        writes = [*work, written]
        spread = everywhere(*(region.size for region in writes)) if lanes.per_repeat == width else None
        return Instruction(name, (blocks, table, weights), writes, run, PipeId.V, spread)

    return Instruction(name, pipe=PipeId.V, late=late, modes=lanes.modes)
