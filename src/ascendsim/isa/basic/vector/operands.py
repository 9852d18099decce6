"""Where an instruction's lanes lie in each operand, and the instruction that maps a formula over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.masks import BLOCK_BYTES, Lanes
from ascendsim.isa.basic.vector.overlaps import require_apart
from ascendsim.isa.cpp_types import U8, U16, record
from ascendsim.isa.dtypes import DataType, Scalar
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import ByPlace, ByteMask, Instruction, PipeId, Spread
from ascendsim.machine.problems.inner import Overlap, Overlapping
from ascendsim.machine.regions import Region
from ascendsim.machine.steps import Steps

# Called with an array or a number for each source, then the array to fill. That array may be one of the sources.
Formula = Callable[..., object]

_RESERVED_FIELDS = "uint32_t blockNumber = 8; bool repeatStrideMode = false; bool strideSizeMode = false;"
_WORDS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}


@record(
    members=f"{_RESERVED_FIELDS} bool halfBlock = false; "
    "constexpr UnaryRepeatParams(uint16_t a, uint16_t b, uint8_t c, uint8_t d, bool e)"
    " : dstBlkStride(a), srcBlkStride(b), dstRepStride(c), srcRepStride(d), halfBlock(e) {}"
)
@dataclass
class UnaryRepeatParams:
    dst_blk_stride: U16 = 1
    src_blk_stride: U16 = 1
    dst_rep_stride: U8 = 8
    src_rep_stride: U8 = 8

    def operands(self, dst: LocalTensor, src: LocalTensor) -> tuple[Operand, Operand]:
        return (
            Operand(dst, self.dst_blk_stride, self.dst_rep_stride),
            Operand(src, self.src_blk_stride, self.src_rep_stride),
        )


@record(members=_RESERVED_FIELDS)
@dataclass
class BinaryRepeatParams:
    dst_blk_stride: U8 = 1
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8

    def operands(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor) -> tuple[Operand, Operand, Operand]:
        return (
            Operand(dst, self.dst_blk_stride, self.dst_rep_stride),
            Operand(src0, self.src0_blk_stride, self.src0_rep_stride),
            Operand(src1, self.src1_blk_stride, self.src1_rep_stride),
        )


class Operand(NamedTuple):
    """A tensor with its strides, in blocks of 32 bytes. With no repeat stride, each repeat follows the last."""

    tensor: LocalTensor
    block_stride: int = 1
    repeat_stride: int | None = None

    def region(self, core: Core, lanes: Lanes, *, write: bool = False) -> Region:
        """Exactly the bytes of the active lanes, in their order."""
        tensor, bits = self.tensor, self.tensor.dtype.bits
        if bits < 8:
            _require_pairs(lanes)
        repeat_bytes = lanes.width * bits // 8
        pitch = repeat_bytes if self.repeat_stride is None else self.repeat_stride * BLOCK_BYTES
        if self.block_stride == 1 and lanes.is_dense and (pitch == repeat_bytes or lanes.repeats == 1):
            return tensor.region(core, lanes.total * bits // 8, write=write)
        if lanes.is_prefix and lanes.is_uniform:
            row = lanes.per_repeat * bits // 8
            if self.block_stride == 1 or row <= BLOCK_BYTES:
                return tensor.region(core, row, (lanes.repeats, pitch), write=write)
            if row % BLOCK_BYTES == 0:
                blocks = (row // BLOCK_BYTES, self.block_stride * BLOCK_BYTES)
                return tensor.region(core, BLOCK_BYTES, (lanes.repeats, pitch), blocks, write=write)
        step = 2 if bits < 8 else 1
        block, within = np.divmod(lanes.in_repeat()[::step] * bits // 8, BLOCK_BYTES)
        offsets = np.add.outer(np.arange(lanes.repeats) * pitch, block * self.block_stride * BLOCK_BYTES + within)
        return tensor.scattered(core, offsets.reshape(-1)[: lanes.total // step], tensor.dtype.itemsize, write=write)


class Taint(Enum):
    """Which bytes of a result are undefined."""

    LANES = auto()  # each element for which a source is
    BYTES = auto()  # each byte for which a source is: masks are combined as words, whose upper byte may be padding
    DIFFERENCE = auto()  # as LANES, but an integer less itself is 0, and kernels clear buffers so


class Single(NamedTuple):
    """A tensor's first element, standing for a scalar."""

    tensor: LocalTensor

    def region(self, core: Core, lanes: Lanes) -> Region:
        return self.tensor.region(core, self.tensor.dtype.itemsize, align=self.tensor.dtype.itemsize)


class Number(NamedTuple):
    """The call's scalar argument, exactly as it was given. Its instruction then serves for any other."""

    value: Scalar
    dtype: DataType


def idle(name: str, lanes: Lanes) -> Instruction:
    """A call with no active lane still sets the mask registers."""
    return Instruction(name, run=tuple, pipe=PipeId.V, modes=lanes.modes)


def elementwise(
    core: Core, name: str, lanes: Lanes, formula: Formula, dst: Operand, *sources: Any, taint: Taint = Taint.LANES
) -> Instruction:
    """`formula` on each active lane. A source is an Operand, a Single, a Number, or is passed on as it is."""
    if not lanes.total:
        return idle(name, lanes)
    written = dst.region(core, lanes, write=True)
    regions = [source.region(core, lanes) if isinstance(source, Operand | Single) else None for source in sources]
    streamed = [region for region, source in zip(regions, sources, strict=True) if region and type(source) is Operand]
    singles = [region for region, source in zip(regions, sources, strict=True) if region and type(source) is Single]
    require_apart(core, name, [written], singles if streamed else [])
    chained = lanes.repeats > 1 and _chained(core, name, lanes, dst, written, streamed)
    if not chained and any(_partly_overlaps(lanes, written, read) for read in streamed):
        core.report(Overlap(name, Overlapping.WITHIN_REPEAT))
    run: Callable[[], object]
    if chained:
        run = _repeat_by_repeat(lanes, formula, dst, written, sources, regions)
    else:
        run = steps = Steps(written.space)
        arrays = [_operand(steps, source, region) for source, region in zip(sources, regions, strict=True)]
        steps.compute(formula, arrays, written, dst.tensor.dtype.numpy)
    reads = [region for region in regions if region is not None]
    spread = lane_spread(written.size, lanes.total, [source for source in sources if type(source) in (Operand, Single)])
    if taint is Taint.BYTES and not singles:
        spread = _byte_spread
    elif taint is Taint.DIFFERENCE and len(streamed) == 2 and streamed[0].key == streamed[1].key:
        spread = _no_spread
    return Instruction(name, reads, (written,), run, PipeId.V, spread if reads else None, modes=lanes.modes)


def undefined_elements(mask: ByteMask, itemsize: int) -> ByteMask:
    return np.asarray(np.ascontiguousarray(mask).view(_WORDS[itemsize]) != 0)


def lane_spread(result_bytes: int, count: int, sources: Sequence[Operand | Single]) -> Spread:
    """A result is undefined where any of its sources is."""

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        lanes = np.zeros(count, np.bool_)
        for mask, source in zip(undefined, sources, strict=True):
            dtype = source.tensor.dtype
            lanes |= np.repeat(mask, 2) if dtype.bits < 8 else undefined_elements(mask, dtype.itemsize)
        return [np.repeat(lanes, result_bytes // count) if result_bytes >= count else undefined_elements(lanes, 2)]

    return ByPlace(spread)


def _byte_spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
    return [np.logical_or.reduce(np.array(undefined))]


def _no_spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
    return [np.zeros_like(undefined[0])]


def loader(source: Any, region: Region | None) -> Callable[[], Any]:
    if isinstance(source, Number):
        source = source.dtype.convert(source.value)
    return (lambda: source) if region is None else partial(region.load, source.tensor.dtype.numpy)


def _operand(steps: Steps, source: Any, region: Region | None) -> Any:
    if isinstance(source, Number):
        return steps.take_number(source.value, source.dtype)
    return source if region is None else steps.load(region, source.tensor.dtype.numpy)


def _require_pairs(lanes: Lanes) -> None:
    even = ((1 << lanes.width) - 1) // 3
    if lanes.total % 2 or lanes.bits & even != lanes.bits >> 1 & even:
        raise InvalidArgument("two 4-bit elements share a byte, so a count or a mask must take both or none")


def _byte_offsets(region: Region) -> NDArray[np.int64]:
    return np.add.outer(region.piece_starts(), np.arange(region.width)).reshape(-1)


def _repeat_of_bytes(region: Region, lanes: Lanes) -> NDArray[np.int64]:
    return np.arange(region.size) // (region.size * lanes.per_repeat // lanes.total)


def _rewrites_itself(region: Region) -> bool:
    if region.dense:
        return False
    if len(region.dims) == 1:
        return region.dims[0][1] < region.width
    return bool((np.diff(np.sort(region.piece_starts())) < region.width).any())


def _partly_overlaps(lanes: Lanes, written: Region, read: Region) -> bool:
    """Whether a lane reads what another lane of its repeat writes. Types of different sizes may overlap so."""
    if read.size != written.size or read.key == written.key or not read.overlaps(written):
        return False
    stride = written.space.size
    targets, sources = (_repeat_of_bytes(each, lanes) * stride + _byte_offsets(each) for each in (written, read))
    return bool(np.isin(sources[sources != targets], targets).any())


def _chained(core: Core, name: str, lanes: Lanes, dst: Operand, written: Region, reads: Sequence[Region]) -> bool:
    """Whether the order of the repeats matters. Only accumulation is sure to see an earlier repeat's result."""
    rewrites = _rewrites_itself(written)
    shifted = [read for read in reads if read.key != written.key and read.overlaps(written)]
    if not shifted:
        return rewrites
    first_written = np.full(written.space.size, lanes.repeats)
    np.minimum.at(first_written, _byte_offsets(written), _repeat_of_bytes(written, lanes))
    chained = [read for read in shifted if (first_written[_byte_offsets(read)] < _repeat_of_bytes(read, lanes)).any()]
    overruns = written.end > dst.tensor.limit > 0  # that is reported already
    if not rewrites and not overruns and not all(map(_rewrites_itself, chained)):
        core.report(
            BadArgument(
                f"a later repeat of {name} reads what an earlier one writes, "
                "and the chip may not have finished writing it",
                warning=True,
                help="let the destination be the same elements as the source, or apart from them",
            )
        )
    return rewrites or bool(chained)


def _repeat_by_repeat(
    lanes: Lanes,
    formula: Formula,
    dst: Operand,
    written: Region,
    sources: Sequence[Any],
    regions: Sequence[Region | None],
) -> Callable[[], None]:
    def pieces(operand: Operand, region: Region) -> tuple[NDArray[Any], list[NDArray[np.int64]]]:
        dtype = operand.tensor.dtype
        indices = _byte_offsets(region)[:: dtype.itemsize] // dtype.itemsize
        step = len(indices) * lanes.per_repeat // lanes.total
        return region.space.array.view(dtype.numpy), [indices[at : at + step] for at in range(0, len(indices), step)]

    def by_repeat(source: Any, region: Region | None) -> Callable[[int], Any]:
        if region is None or isinstance(source, Single):
            return lambda _: loader(source, region)()
        elements, indices = pieces(source, region)
        return lambda repeat: elements[indices[repeat]]

    results, places = pieces(dst, written)
    loads = [by_repeat(source, region) for source, region in zip(sources, regions, strict=True)]

    def run() -> None:
        for repeat, place in enumerate(places):
            result = np.empty(len(place), results.dtype)
            formula(*[load(repeat) for load in loads], result)
            results[place] = result

    return run
