"""Conversions of one number, on the scalar unit."""

from __future__ import annotations

import numpy as np

from ascendsim.isa.declare import scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, float16, float32, int32
from ascendsim.isa.numbers.conversions import RoundMode, convert
from ascendsim.isa.numbers.formats import decode
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_MODES = {
    float16: (RoundMode.CAST_ODD,),
    int32: (RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_ROUND),
}


@scalar_call(
    "template <typename T, typename U, RoundMode roundMode> U ScalarCast(T valueIn)",
    python="scalar_cast",
    renames={"dtype": "U"},
)
def scalar_cast(core: Core, value_in: float, dtype: DataType, round_mode: RoundMode) -> Scalar:
    if round_mode not in _MODES.get(dtype, ()):
        raise InvalidArgument(
            f"the scalar unit does not convert to {dtype} with {getattr(round_mode, 'name', round_mode)}",
            help="it takes float to half with CAST_ODD, and to int32 with CAST_RINT, CAST_FLOOR,"
            " CAST_CEIL or CAST_ROUND",
        )
    result: Scalar = convert(np.array([value_in], np.float32), float32, dtype, round_mode).item()
    return result


@scalar_call("template <typename T> float Decode(uint8_t bits)", namespace="ascendsim")
def decode_byte(core: Core, dtype: DataType, bits: int) -> float:
    """Of a pair of 4-bit numbers, the low one."""
    return float(decode(np.array([bits], np.uint8), dtype)[0])
