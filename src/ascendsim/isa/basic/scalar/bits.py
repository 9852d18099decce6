"""Bit scans and counts."""

from __future__ import annotations

from ascendsim.isa.declare import scalar_call
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_ALL_BITS = (1 << 64) - 1


def _matching(value: int, bit: int) -> int:
    if bit not in (0, 1):
        raise InvalidArgument(f"countValue is {bit}; a bit is 0 or 1")
    return (int(value) if bit else ~int(value)) & _ALL_BITS


@scalar_call("template <int countValue> int64_t GetSFFValue(uint64_t valueIn)")
@scalar_call("template <int countValue> int64_t ScalarGetSFFValue(uint64_t valueIn)", python="scalar_get_sff_value")
def first_bit(core: Core, value_in: int, count_value: int) -> int:
    bits = _matching(value_in, count_value)
    return (bits & -bits).bit_length() - 1


@scalar_call("template <int countValue> int64_t GetBitCount(uint64_t valueIn)")
@scalar_call(
    "template <int countValue> int64_t ScalarGetCountOfValue(uint64_t valueIn)", python="scalar_get_count_of_value"
)
def count_bits(core: Core, value_in: int, count_value: int) -> int:
    return _matching(value_in, count_value).bit_count()


@scalar_call("int64_t CountLeadingZero(uint64_t valueIn)")
@scalar_call("int64_t ScalarCountLeadingZero(uint64_t valueIn)", python="scalar_count_leading_zero")
def count_leading_zeros(core: Core, value_in: int) -> int:
    return 64 - _matching(value_in, 1).bit_length()


@scalar_call("int64_t CountBitsCntSameAsSignBit(int64_t valueIn)", python="count_bits_cnt_same_as_sign_bit")
def count_sign_bits(core: Core, value_in: int) -> int:
    others = _matching(value_in, int(value_in >= 0))
    return 63 - others.bit_length() if others else -1
