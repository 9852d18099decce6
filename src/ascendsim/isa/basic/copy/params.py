"""The parameter records of plain and padded copies."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any

from ascendsim.isa.cpp_types import EVERY_FIELD, I64, U8, U16, U32, U64, Cpp, Element, enumeration, record
from ascendsim.isa.dtypes import DataType


@record(constructors=EVERY_FIELD)
@dataclass
class DataCopyParams:
    block_count: U16 = 1
    block_len: U16 = 0
    src_stride: Annotated[int, Cpp("uint16_t", aliases=("srcGap",))] = 0
    dst_stride: Annotated[int, Cpp("uint16_t", aliases=("dstGap",))] = 0


@record(constructors=EVERY_FIELD)
@dataclass
class DataCopyExtParams:
    block_count: U16 = 1
    block_len: U32 = 0
    src_stride: I64 = 0  # dav-2201 keeps 32 unsigned bits of each stride
    dst_stride: I64 = 0
    rsv: U32 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class DataCopyPadParams:
    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: U64 = 0


@record(template="typename T")
@dataclass
class DataCopyPadExtParams:
    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: Element = 0


def leading_dtype(record_class: type[Any]) -> None:
    """Lets Python give a record's template argument, as pyasc does. The tensors' type decides, as it must match."""
    by_fields = record_class.__init__

    def initialise(self: Any, *values: Any, dtype: DataType | None = None, **named: Any) -> None:
        if values and isinstance(values[0], DataType):
            dtype, values = values[0], values[1:]
        by_fields(self, *values, **named)
        self.dtype = dtype

    record_class.__init__ = initialise


leading_dtype(DataCopyPadExtParams)


@enumeration("uint8_t")
class PaddingMode(IntEnum):
    Normal = 0
    Compact = 1


@enumeration("uint8_t")
class DataCopyMVType(IntEnum):
    UB_TO_OUT = 0
    OUT_TO_UB = 1


@record(constructors=EVERY_FIELD)
@dataclass
class LoopModeParams:
    loop1_size: U32 = 0
    loop2_size: U32 = 0
    loop1_src_stride: U64 = 0
    loop1_dst_stride: U64 = 0
    loop2_src_stride: U64 = 0
    loop2_dst_stride: U64 = 0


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
