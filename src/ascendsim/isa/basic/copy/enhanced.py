"""The enhanced DataCopy. Except between L0C and UB on the 310P, it is the plain copy."""

from __future__ import annotations

from ascendsim.isa.basic.copy.accumulators import copy_accumulators
from ascendsim.isa.basic.copy.blocks import INWARD, OUTWARD, copy_blocks_in, copy_blocks_out
from ascendsim.isa.basic.copy.on_chip import LOCAL, copy_blocks_on_chip
from ascendsim.isa.basic.copy.params import DataCopyEnhancedParams, DataCopyParams
from ascendsim.isa.declare import instruction
from ascendsim.isa.tensors import GlobalTensor, LocalTensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

_PARAMS = "const DataCopyParams& intriParams, const DataCopyEnhancedParams& enhancedParams"


@instruction(f"template <typename T> void DataCopy({INWARD}, {_PARAMS})", python="data_copy")
@instruction(f"template <typename T> void DataCopy({OUTWARD}, {_PARAMS})", python="data_copy")
@instruction(f"template <typename T> void DataCopy({LOCAL}, {_PARAMS})")
@instruction(
    f"template <typename T, typename U> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, {_PARAMS})",
    python="data_copy",
)
def copy_enhanced(
    core: Core,
    dst: LocalTensor | GlobalTensor,
    src: LocalTensor | GlobalTensor,
    intri_params: DataCopyParams,
    enhanced_params: DataCopyEnhancedParams,
) -> Instruction | None:
    if (
        core.arch.vector_moves_l0c
        and isinstance(dst, LocalTensor)
        and isinstance(src, LocalTensor)
        and BufferKind.L0C in (dst.kind, src.kind)
    ):
        return copy_accumulators(core, dst, src, intri_params, enhanced_params)
    if enhanced_params.deq_scale or enhanced_params.is_relu or enhanced_params.pad_mode:
        raise InvalidArgument(
            f"this DataCopy cannot dequantise, rectify or pad on {core.chip.label}",
            help="only what leaves L0C can be quantised and rectified",
        )
    if isinstance(dst, GlobalTensor):
        assert isinstance(src, LocalTensor)
        return copy_blocks_out(core, dst, src, intri_params)
    if isinstance(src, GlobalTensor):
        return copy_blocks_in(core, dst, src, intri_params)
    return copy_blocks_on_chip(core, dst, src, intri_params)
