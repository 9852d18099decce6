"""What the C++ headers for threads leave to Python."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from ascendsim.isa import dtypes
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.numbers.conversions import RoundMode, convert
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_OURS: dict[str, Any] = {"namespace": "ascendsim", "needs": "simt"}


@scalar_call("bool BadShuffleWidth(int32_t width)", **_OURS)
def bad_shuffle_width(core: Core, width: int) -> NoReturn:
    raise InvalidArgument(f"a shuffle's width is {width}; it takes a power of two up to 32")


@scalar_call("bool BadTileSize(uint32_t size)", **_OURS)
def bad_tile_size(core: Core, size: int) -> NoReturn:
    raise InvalidArgument(
        f"a tile of {size} threads; it takes a power of two",
        help="one of more than 32 needs a block that was made with a block_tile_memory",
    )


@scalar_call("template <typename T> uint8_t ToHiFloat8(T value, AscendC::RoundMode mode, bool saturate)", **_OURS)
def to_hifloat8(core: Core, dtype: dtypes.DataType, value: float, mode: RoundMode, saturate: bool) -> int:
    return int(convert(np.array([value], dtype.numpy), dtype, dtypes.hifloat8, mode, saturate).view(np.uint8)[0])


@scalar_call("float FromHiFloat8(uint8_t bits)", **_OURS)
def from_hifloat8(core: Core, bits: int) -> float:
    stored = np.array([bits], np.uint8).view(dtypes.hifloat8.numpy)
    return float(convert(stored, dtypes.hifloat8, dtypes.float32, RoundMode.CAST_NONE, False)[0])
