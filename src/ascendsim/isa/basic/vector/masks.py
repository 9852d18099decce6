"""The mask registers, and the lanes that each form of a vector call works on."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.dtypes import DataType
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.problems.operands import CountPastBuffer, MaskAsCount

BLOCK_BYTES = 32
REPEAT_BYTES = 256
MASK_MODE, MASK = "mask mode", "vector mask"
_WORD = (1 << 64) - 1
_MOST_ELEMENTS = 1 << 22  # far beyond any UB; keeps a wild count from exhausting the host's memory
FULL_MASK = (1 << 128) - 1

Mask = int | Sequence[int]  # how many leading lanes, or a bit for each lane in 64-bit words


@enumeration("uint8_t")
class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


_DEFAULT_MODES: dict[str, object] = {MASK_MODE: MaskMode.NORMAL, MASK: FULL_MASK}


class Lanes(NamedTuple):
    """The elements that an instruction works on: the same ones of each repeat, or the first `total` of them all."""

    width: int  # lanes in a repeat
    repeats: int
    bits: int  # the active lanes of a repeat
    total: int  # active lanes in all
    modes: dict[str, object] | None = None  # what the call leaves in the mask registers
    by_count: bool = False

    @classmethod
    def leading(cls, width: int, count: int, modes: dict[str, object] | None = None) -> Lanes:
        if count < 0:
            raise InvalidArgument(f"a count of {count} elements")
        if count > _MOST_ELEMENTS:
            raise Fault(CountPastBuffer(count))
        return cls(width, -(-count // width), (1 << min(count, width)) - 1, count, modes, by_count=True)

    @classmethod
    def repeated(cls, width: int, repeats: int, bits: int = -1, modes: dict[str, object] | None = None) -> Lanes:
        bits &= (1 << width) - 1
        return cls(width, repeats, bits, repeats * bits.bit_count(), modes)

    @classmethod
    def long_repeats(cls, length: int, repeats: int, modes: dict[str, object] | None = None) -> Lanes:
        """For the few calls whose repeats, in counter mode, run on for `length` elements."""
        if length > _MOST_ELEMENTS:
            raise InvalidArgument(f"repeats of {length} elements, which is more than UB holds")
        return cls.repeated(length, repeats, modes=modes)

    @property
    def per_repeat(self) -> int:
        return self.bits.bit_count()

    @property
    def is_prefix(self) -> bool:
        """Whether the active lanes of a repeat are its first ones."""
        return self.bits & (self.bits + 1) == 0

    @property
    def is_uniform(self) -> bool:
        """Whether the last repeat has as many active lanes as the others."""
        return self.total == self.repeats * self.per_repeat

    @property
    def is_dense(self) -> bool:
        return self.is_prefix and (self.repeats == 1 or self.per_repeat == self.width)

    @property
    def extent(self) -> int:
        """Lanes that the instruction passes over, active or not."""
        return self.total if self.by_count else self.repeats * self.width

    def in_repeat(self) -> NDArray[np.intp]:
        packed = np.frombuffer(self.bits.to_bytes(self.width // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

    def numbers(self) -> NDArray[np.intp]:
        """Each active lane's number, counting on through the repeats."""
        return np.add.outer(np.arange(self.repeats) * self.width, self.in_repeat()).reshape(-1)[: self.total]


def lanes_in_repeat(*dtypes: DataType) -> int:
    """The widest operand fills a repeat."""
    return REPEAT_BYTES * 8 // max(dtype.bits for dtype in dtypes)


def counted(core: Core, width: int, count: int, is_set_mask: bool = True) -> Lanes:
    """The lanes of a call in count form. Where it goes through the mask registers, it leaves their defaults."""
    if not core.arch.count_form_uses_mask:
        return Lanes.leading(width, count)
    if is_set_mask:
        return Lanes.leading(width, count, _DEFAULT_MODES)
    return masked(core, width, 0, 1, is_set_mask=False)


def masked(core: Core, width: int, mask: Mask, repeats: int, is_set_mask: bool = True) -> Lanes:
    """The lanes of a call in mask form. Its mask stays in the register."""
    counter = core.modes.get(MASK_MODE, MaskMode.NORMAL) == MaskMode.COUNTER
    register = _register(mask, counter) if is_set_mask else core.modes.get(MASK, FULL_MASK)
    modes: dict[str, object] | None = {MASK: register & FULL_MASK} if is_set_mask else None
    if not counter:
        if not 0 <= repeats * width <= _MOST_ELEMENTS:
            raise InvalidArgument(f"a repeat count of {repeats}")
        return Lanes.repeated(width, repeats, register if is_set_mask or register != FULL_MASK else -1, modes)
    if register & _WORD >= 1 << 32:
        set_at = core.modes.sites.get(MASK_MODE)
        raise Fault(MaskAsCount(register & _WORD, set_at))
    return Lanes.leading(width, register & _WORD, modes)


def _register(mask: Mask, counter: bool) -> int:
    if not isinstance(mask, int | np.integer):
        return sum((int(word) & _WORD) << 64 * index for index, word in enumerate(mask[:2]))
    if mask < 0:
        raise InvalidArgument(f"a mask of {mask} elements")
    return int(mask) if counter else (1 << min(int(mask), 256)) - 1


@scalar_call("void SetMaskCount()", python="set_mask_count", on=CoreKind.VECTOR)
def set_mask_count(core: Core) -> None:
    core.modes.set(MASK_MODE, MaskMode.COUNTER)


@scalar_call("void SetMaskNorm()", python="set_mask_norm", on=CoreKind.VECTOR)
def set_mask_norm(core: Core) -> None:
    core.modes.set(MASK_MODE, MaskMode.NORMAL)


@scalar_call("void ResetMask()", python="reset_mask", on=CoreKind.VECTOR)
def reset_mask(core: Core) -> None:
    core.modes.set(MASK, FULL_MASK)


@scalar_call(
    "template <typename T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(int32_t len)",
    python="set_vector_mask",
    on=CoreKind.VECTOR,
    renames={"length": "len"},
)
def set_mask_length(core: Core, length: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None:
    counter = mode == MaskMode.COUNTER
    core.modes.set(MASK, _register(length if counter else min(length, lanes_in_repeat(dtype)), counter) & FULL_MASK)


@scalar_call(
    "template <typename T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(uint64_t maskHigh, uint64_t maskLow)",
    python="set_vector_mask",
    on=CoreKind.VECTOR,
)
def set_mask_bits(core: Core, mask_high: int, mask_low: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None:
    """The register holds the bits as they are, for operands of any type: `dtype` only names the expected one."""
    core.modes.set(MASK, _register([mask_low, 0 if mode == MaskMode.COUNTER else mask_high], counter=False))
