"""The bits of the CTRL register that choose between overflow and saturation."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.operands import Formula
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.dtypes import DataType, bfloat16, float16
from ascendsim.isa.numbers.conversions import saturated
from ascendsim.isa.saturation_mode import overflow_status
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_MODE = "CTRL register"
FLOATS_OVERFLOW, KEEP_NAN, INTEGERS_SATURATE, CASTS_WRAP, GLOBAL_SATURATION = 48, 50, 53, 59, 60
_RESET = 1 << GLOBAL_SATURATION
_AT_START = _RESET | 1 << FLOATS_OVERFLOW  # in the runtime's infinity and NaN mode
_BITS = "template <int8_t startBit, int8_t endBit>"


@enumeration("uint8_t")
class SaturationMode(IntEnum):
    FLOAT = 0
    CAST = 1


_OFF_BIT = {SaturationMode.FLOAT: FLOATS_OVERFLOW, SaturationMode.CAST: CASTS_WRAP}


def control_bit(core: Core, bit: int) -> bool:
    return bool(control_register(core) >> bit & 1)


def conversion_saturates(core: Core, target: DataType) -> bool:
    if target.is_float() and target.bits > 16:
        return False
    if not control_bit(core, GLOBAL_SATURATION):
        return True  # each instruction chooses, and those on tensors choose to
    return not control_bit(core, CASTS_WRAP if target.is_int() else FLOATS_OVERFLOW)


def saturating(core: Core, dtype: DataType, formula: Formula, *, integers: bool) -> Formula:
    """`formula`, saturating its results if the core is set to."""

    def on_floats(*arrays: NDArray[Any]) -> None:
        formula(*arrays)
        results = arrays[-1].astype(np.float32)
        if status is not None and not np.isfinite(results).all():
            status.raised = True
        arrays[-1][...] = saturated(results, dtype)

    def on_integers(*arrays: NDArray[Any]) -> None:
        *sources, result = arrays
        exact = np.empty(len(result), object)
        formula(*(np.asarray(source).astype(object) for source in sources), exact)
        result[...] = np.clip(exact, np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)

    if control_register(core) == _AT_START:
        return formula
    status = overflow_status(core)
    if dtype.is_int():
        return on_integers if integers and control_bit(core, INTEGERS_SATURATE) else formula
    governed = dtype is float16 or (dtype is bfloat16 and core.arch.saturates_bfloat16)
    saturates = control_bit(core, GLOBAL_SATURATION) and not control_bit(core, FLOATS_OVERFLOW)
    return on_floats if governed and saturates else formula


def noting_overflows(core: Core, source: DataType, target: DataType, conversion: Formula) -> Formula:
    """A saturating `conversion` that raises the overflow status too."""
    status = overflow_status(core)
    if status is None or target not in (float16, bfloat16) or source.bits < 16:
        return conversion

    def convert(stored: NDArray[Any], result: NDArray[Any]) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            status.raised |= not np.isfinite(stored.astype(np.float32).astype(target.numpy)).all()
        conversion(stored, result)

    return convert


def control_register(core: Core) -> int:
    at_start = _AT_START if overflow_status(core) is None and not core.arch.always_saturates else _RESET
    return core.modes.own(_MODE, at_start)


def reset_modes(core: Core) -> None:
    """As InitSocState does. It keeps whether floats overflow, and where there are saturation flags, all of them."""
    register = control_register(core) if _MODE in core.modes.values else None
    core.modes.reset()
    if register is not None:
        core.modes.set(_MODE, register if core.arch.saturation_flags else _RESET | register & 1 << FLOATS_OVERFLOW)


def _set_bits(core: Core, first: int, last: int, value: int) -> None:
    field = (2 << last) - (1 << first)
    core.modes.set(_MODE, control_register(core) & ~field | value << first & field)


def _require_settable(core: Core, first: int, last: int) -> None:
    allowed = core.arch.control_bits
    if first > last or any(bit not in allowed for bit in range(first, last + 1)):
        raise InvalidArgument(
            f"CTRL[{last}:{first}] is not supported on {core.arch.label}",
            help=f"the supported bits are {', '.join(map(str, allowed))}; SetAtomicAdd and its kin set atomic modes",
        )


@scalar_call(f"{_BITS} void SetCtrlSpr(int64_t value)", python="set_ctrl_spr")
def set_control(core: Core, start_bit: int, end_bit: int, value: int) -> None:
    _require_settable(core, start_bit, end_bit)
    _set_bits(core, start_bit, end_bit, value)


@scalar_call(f"{_BITS} int64_t GetCtrlSpr()", python="get_ctrl_spr")
def get_control(core: Core, start_bit: int, end_bit: int) -> int:
    _require_settable(core, start_bit, end_bit)
    return control_register(core) % (2 << end_bit) >> start_bit


@scalar_call(f"{_BITS} void ResetCtrlSpr()", python="reset_ctrl_spr")
def reset_control(core: Core, start_bit: int, end_bit: int) -> None:
    set_control(core, start_bit, end_bit, _RESET >> start_bit)


@scalar_call(
    "template <SaturationMode mode> void SetSaturationFlag(bool enableSat)",
    python="set_saturation_flag",
    needs="saturation_flags",
)
def set_saturation(core: Core, mode: SaturationMode, enable_sat: bool) -> None:
    _set_bits(core, _OFF_BIT[mode], _OFF_BIT[mode], not enable_sat)


@scalar_call(
    "template <SaturationMode mode> bool GetSaturationFlag()", python="get_saturation_flag", needs="saturation_flags"
)
def get_saturation(core: Core, mode: SaturationMode) -> bool:
    return not control_bit(core, _OFF_BIT[mode])
