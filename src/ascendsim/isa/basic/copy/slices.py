"""DataCopy of a slice of a tensor with several dimensions, and dav-3510's multi-dimensional DMA."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.grids import Array, Grid, Work, on_grids, transfer
from ascendsim.isa.basic.copy.moves import BLOCK, move, no_path, require
from ascendsim.isa.cpp_types import U16, U32, Cpp, Element, record
from ascendsim.isa.declare import instruction, scalar_call
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region

UNSET_PAD = 0xFFFF
_INWARD = "const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src"
_OUTWARD = "const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src"
_SLICES = "const AscendC::SliceInfo sliceList1[8], const AscendC::SliceInfo sliceList2[8], uint32_t dimValue"


@record()
@dataclass
class SliceInfo:
    start_index: U32 = 0
    end_index: U32 = BLOCK - 1
    stride: U32 = 0
    burst_len: U32 = BLOCK
    shape_value: U32 = 0


@record(constructors=None, members=f"static constexpr uint16_t unsetPad = {UNSET_PAD};")
@dataclass
class NdDmaConfig:
    is_nearest_value_mode: bool = False
    loop_lp_size: U16 = UNSET_PAD
    loop_rp_size: U16 = UNSET_PAD
    asc_optimize: bool = False


@record(name="NdDmaLoops", constructors=None)
@dataclass
class NdDmaLoopInfo:
    """Innermost first. The C++ template of this name has as many items as dimensions."""

    loop_src_stride: Annotated[Sequence[int], Cpp("uint64_t", length=5)] = ()
    loop_dst_stride: Annotated[Sequence[int], Cpp("uint32_t", length=5)] = ()
    loop_size: Annotated[Sequence[int], Cpp("uint32_t", length=5)] = ()
    loop_lp_size: Annotated[Sequence[int], Cpp("uint8_t", length=5)] = ()
    loop_rp_size: Annotated[Sequence[int], Cpp("uint8_t", length=5)] = ()


@record(name="NdDmaRequest", template="typename T", constructors=None)
@dataclass
class NdDmaParams:
    loop_info: NdDmaLoopInfo = field(default_factory=NdDmaLoopInfo)
    constant_value: Element = 0


_DEFAULT_CONFIG = NdDmaConfig()


@instruction(
    f"template <typename T> void DataCopy({_INWARD}, {_SLICES})",
    python="data_copy",
    on=CoreKind.VECTOR,
    namespace="ascendsim",
)
@instruction(
    f"template <typename T> void DataCopy({_OUTWARD}, {_SLICES})",
    python="data_copy",
    on=CoreKind.VECTOR,
    namespace="ascendsim",
)
def copy_slices(
    core: Core,
    dst: Tensor,
    src: Tensor,
    slice_list1: Sequence[SliceInfo],
    slice_list2: Sequence[SliceInfo],
    dim_value: int = 1,
) -> Instruction:
    """The first list describes the target, the second the source."""
    require(dim_value, "dimValue", 1, min(8, len(slice_list1), len(slice_list2)))
    target = _sliced(core, dst, slice_list1[:dim_value], write=True)
    source = _sliced(core, src, slice_list2[:dim_value], write=False)
    if target.size != source.size:
        raise InvalidArgument(f"a slice of {source.size} bytes is copied to one of {target.size}")
    if isinstance(dst, LocalTensor):
        return move("DataCopy", PipeId.MTE2, target, source)
    return to_device_memory(core, move("DataCopy", PipeId.MTE3, target, source))


@instruction(
    f"template <typename T> void DataCopy({_INWARD}, const AscendC::NdDmaRequest<T>& params, "
    "const AscendC::NdDmaConfig& config)",
    python="data_copy",
    on=CoreKind.VECTOR,
    needs="nd_dma",
    namespace="ascendsim",
)
def copy_dimensions(
    core: Core, dst: LocalTensor, src: GlobalTensor, params: NdDmaParams, config: NdDmaConfig = _DEFAULT_CONFIG
) -> Instruction | None:
    if dst.kind is not BufferKind.UB:
        raise no_path(core, "DataCopy", dst, src)
    loops, size = params.loop_info, dst.dtype.itemsize
    sizes = loops.loop_size
    require(len(sizes), "the number of dimensions", 1, 5)
    if not all(sizes):
        return None
    # C++ always sends five dimensions: those that it does not use have one element and no stride.
    used = [index for index, count in enumerate(sizes) if count > 1 or loops.loop_dst_stride[index]] or [0]
    pads = [
        (_pad(config.loop_lp_size, loops.loop_lp_size, index), _pad(config.loop_rp_size, loops.loop_rp_size, index))
        for index in used
    ]
    source = Grid(core, src, size, *((sizes[index], loops.loop_src_stride[index] * size) for index in used))
    dims = (
        (sizes[index] + sum(pad), loops.loop_dst_stride[index] * size) for index, pad in zip(used, pads, strict=True)
    )
    target = Grid(core, dst, size, *dims, write=True, align=size)
    if not any(map(any, pads)):
        return transfer("DataCopy", PipeId.MTE2, [target], [source])

    def padding(bits: int) -> Work:
        def work(targets: Sequence[Array], sources: Sequence[Array]) -> None:
            if config.is_nearest_value_mode:
                targets[0][...] = np.pad(sources[0], pads, "edge")
            else:
                targets[0][...] = np.pad(sources[0], pads, constant_values=bits)

        return work

    constant = dst.dtype.to_bits(params.constant_value)
    return on_grids("DataCopy", PipeId.MTE2, [target], [source], padding(constant), padding(0))


@scalar_call("void NdDmaDci()", python="nd_dma_dci", needs="nd_dma")
def invalidate_dma_cache(core: Core) -> None:
    """The multi-dimensional DMA here has no cache: it always reads what memory holds."""


def _pad(everywhere: int, by_dimension: Sequence[int], index: int) -> int:
    if everywhere != UNSET_PAD:
        return everywhere
    return by_dimension[index] if index < len(by_dimension) else 0


def _sliced(core: Core, tensor: Tensor, slices: Sequence[SliceInfo], *, write: bool) -> Region:
    size = tensor.dtype.itemsize
    width = slices[0].burst_len * BLOCK
    dims: list[tuple[int, int]] = []
    offset, pitch = 0, size
    for index, each in enumerate(slices):
        require(each.burst_len, "burstLen", 1, 1 if index else 65535)
        step = each.stride + (1 if index else width // size)
        count, rest = divmod(each.end_index - each.start_index + 1 + each.stride, step)
        if count < 1 or (rest and not index):
            raise InvalidArgument(
                f"elements {each.start_index} to {each.end_index} are not a whole number of bursts with their gaps"
            )
        dims.insert(0, (count, step * pitch))
        offset += each.start_index * pitch
        pitch *= each.shape_value
    align = 1 if isinstance(tensor, GlobalTensor) else 0
    return tensor.region(core, width, *dims, offset=offset, write=write, align=align)
