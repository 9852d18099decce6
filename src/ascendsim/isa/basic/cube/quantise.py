"""How results are converted as they leave L0C: cast, or scaled by 64-bit quantisation words."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ascendsim.isa.basic.copy.grids import Array
from ascendsim.isa.basic.cube.arithmetic import narrow
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.dtypes import DataType, bfloat16, float8_e4m3, float16, float32, hifloat8, int8, int32, uint8
from ascendsim.machine.chips import Arch, archs_with, labels
from ascendsim.machine.findings import InvalidArgument


@enumeration("int32_t", name="QuantMode_t", scoped=False, namespace="")
class QuantModes(IntEnum):
    """Each mode with one word for all is followed by its form with a word for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8
    QF322FP8_PRE = 9
    VQF322FP8_PRE = 10
    QF322HIF8_PRE = 11
    VQF322HIF8_PRE = 12
    QF322HIF8_PRE_HYBRID = 13
    VQF322HIF8_PRE_HYBRID = 14
    QS322BF16_PRE = 15
    VQS322BF16_PRE = 16
    QF322F16_PRE = 17
    VQF322F16_PRE = 18
    QF322BF16_PRE = 19
    VQF322BF16_PRE = 20
    QF322F32_PRE = 21
    VQF322F32_PRE = 22


_BYTES = (int8, uint8)
_CONVERSIONS: dict[QuantModes, tuple[DataType, tuple[DataType, ...]]] = {
    QuantModes.F322F16: (float32, (float16,)),
    QuantModes.F322BF16: (float32, (bfloat16,)),
    QuantModes.DEQF16: (int32, (float16,)),
    QuantModes.QF322B8_PRE: (float32, _BYTES),
    QuantModes.REQ8: (int32, _BYTES),
    QuantModes.QF322FP8_PRE: (float32, (float8_e4m3,)),
    QuantModes.QF322HIF8_PRE: (float32, (hifloat8,)),
    QuantModes.QF322HIF8_PRE_HYBRID: (float32, (hifloat8,)),
    QuantModes.QS322BF16_PRE: (int32, (bfloat16,)),
    QuantModes.QF322F16_PRE: (float32, (float16,)),
    QuantModes.QF322BF16_PRE: (float32, (bfloat16,)),
    QuantModes.QF322F32_PRE: (float32, (float32,)),
}
_CASTS = (QuantModes.NoQuant, QuantModes.F322F16, QuantModes.F322BF16)


def takes_tensor(mode: QuantModes) -> bool:
    return mode not in _CASTS and mode % 2 == 0


def per_column(mode: QuantModes) -> QuantModes:
    return QuantModes(mode + 1)


def mode_for(source: DataType, target: DataType, *, scaled: bool) -> QuantModes | None:
    """The mode that makes one type from the other, with one word for all if it is `scaled`."""
    if source is target and not scaled:
        return QuantModes.NoQuant
    fitting = (mode for mode, (given, made) in _CONVERSIONS.items() if given is source and target in made)
    return next((mode for mode in fitting if (mode not in _CASTS) == scaled), None)


def check_conversion(mode: QuantModes, source: DataType, target: DataType, arch: Arch) -> None:
    if not isinstance(mode, QuantModes):
        raise InvalidArgument(f"{mode} is not a QuantMode_t")
    if mode > QuantModes.VREQ8 and not arch.fixpipe_c310:
        others = labels(archs_with("fixpipe_c310"))
        raise InvalidArgument(f"quantPre {mode.name} exists on {others}, not on {arch.label}")
    given, made = _CONVERSIONS.get(QuantModes(mode - takes_tensor(mode)), (source, (source,)))
    if source is not given or target not in made or source.bits != 32:
        fitting = mode_for(source, target, scaled=False)
        fitting = mode_for(source, target, scaled=True) if fitting is None else fitting
        raise InvalidArgument(
            f"quantPre {mode.name} does not turn {source} into {target}",
            help="" if fitting is None else f"set quantPre to {fitting.name}: it is not inferred from the types",
        )


def convert(values: Array, mode: QuantModes, words: Array, target: DataType, arch: Arch, *, relu: bool) -> Array:
    """`words` is one quantisation word, or one for each column."""
    if relu:
        values = np.maximum(values, values.dtype.type(0))
    if mode is QuantModes.NoQuant:
        return values
    if mode in _CASTS:
        return narrow(values, target)
    words = np.atleast_1d(words).astype(np.int64)
    if arch.fixpipe_shifts_sums and values.dtype == np.int32 and (shifting := words >> 36 & 1).any():
        values = np.where(shifting, np.clip(values >> (words >> 32 & 15) + 1, -(2**15), 2**15 - 1), values)
    # The factor keeps 10 bits of its fraction.
    scaled = values.astype(np.float32) * (words & 0xFFFF_E000).astype(np.uint32).view(np.float32)
    if target not in _BYTES:
        return narrow(scaled, target, hybrid=mode.name.endswith("HYBRID"))
    offset, signed = ((words >> 37 & 0x1FF) ^ 0x100) - 0x100, words >> 46 & 1
    whole = np.rint(np.clip(np.nan_to_num(scaled), -256, 255)).astype(np.int64) + offset
    return np.asarray(np.clip(whole, -128 * signed, 255 - 128 * signed).astype(np.uint8))
