"""The enhanced DataCopy. Its conversions belong to older chips: on these two it is the plain copy."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ascendsim.isa.basic.copy.blocks import INWARD, OUTWARD, copy_blocks_in, copy_blocks_out
from ascendsim.isa.basic.copy.on_chip import LOCAL, copy_blocks_on_chip
from ascendsim.isa.basic.copy.params import DataCopyParams
from ascendsim.isa.cpp_types import U8, U64, enumeration, record
from ascendsim.isa.declare import instruction
from ascendsim.isa.tensors import GlobalTensor, LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import Instruction

_PARAMS = "const DataCopyParams& intriParams, const DataCopyEnhancedParams& enhancedParams"


@enumeration("uint8_t")
class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


@enumeration("uint8_t")
class DeqScale(IntEnum):
    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


@enumeration("uint8_t", scoped=False, namespace="")
class pad_t(IntEnum):
    PAD_NONE = 0
    PAD_MODE1 = 1
    PAD_MODE2 = 2
    PAD_MODE3 = 3
    PAD_MODE4 = 4
    PAD_MODE5 = 5
    PAD_MODE6 = 6
    PAD_MODE7 = 7
    PAD_MODE8 = 8


@record()
@dataclass
class DataCopyEnhancedParams:
    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value: U64 = 0
    sid_store_mode: U8 = 0
    is_relu: bool = False
    pad_mode: pad_t = pad_t.PAD_NONE
    pad_value: U64 = 0
    deq_tensor_addr: U64 = 0


@instruction(f"template <typename T> void DataCopy({INWARD}, {_PARAMS})", python="data_copy")
@instruction(f"template <typename T> void DataCopy({OUTWARD}, {_PARAMS})", python="data_copy")
@instruction(f"template <typename T> void DataCopy({LOCAL}, {_PARAMS})", python="data_copy")
def copy_enhanced(
    core: Core,
    dst: LocalTensor | GlobalTensor,
    src: LocalTensor | GlobalTensor,
    intri_params: DataCopyParams,
    enhanced_params: DataCopyEnhancedParams,
) -> Instruction | None:
    if enhanced_params.deq_scale or enhanced_params.is_relu or enhanced_params.pad_mode:
        raise Fault(
            Kind.INVALID_ARGUMENT,
            f"DataCopy cannot dequantise, rectify or pad on {core.arch.label}",
            help="Fixpipe quantises and rectifies what leaves L0C",
        )
    if isinstance(dst, GlobalTensor):
        assert isinstance(src, LocalTensor)
        return copy_blocks_out(core, dst, src, intri_params)
    if isinstance(src, GlobalTensor):
        return copy_blocks_in(core, dst, src, intri_params)
    return copy_blocks_on_chip(core, dst, src, intri_params)
