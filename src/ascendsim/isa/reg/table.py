"""The lane library's operations. An operation's place in its list is its code in built programs."""

from __future__ import annotations

from typing import NamedTuple

from ascendsim.isa import dtypes
from ascendsim.isa.dtypes import DataType, bfloat16, float16, float32

TypeSet = tuple[DataType, ...]

SIGNED = (dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64)
UNSIGNED = (dtypes.uint8, dtypes.uint16, dtypes.uint32, dtypes.uint64)
INTEGERS = SIGNED + UNSIGNED
WORDS = (dtypes.int32, dtypes.uint32)
HALF_AND_FLOAT = (float16, float32)
FLOATS = (float16, bfloat16, float32)
COMPLEX = (dtypes.complex32, dtypes.complex64)
REAL = INTEGERS + FLOATS
ANY = tuple(dtype for dtype in dtypes.BY_CODE.values() if dtype not in (dtypes.void, dtypes.float64))
WIDE_INTEGERS = tuple(dtype for dtype in INTEGERS if dtype.bits > 8)


class Formula(NamedTuple):
    """One lane's result, as C++ over its sources `a` and `b` and its old value `d`, all of type `T`."""

    name: str
    types: TypeSet
    expression: str
    on_bits: bool = False  # the type makes no difference
    flushes: bool = False  # subnormal numbers count as zero, unless the call asks for them
    saturates: bool = False  # integers too, under CTRL[53]
    is_test: bool = False  # its result is a mask


FORMULAS = (
    Formula("Add", REAL + COMPLEX, "a + b", saturates=True),
    Formula("Sub", REAL + COMPLEX, "a - b", saturates=True),
    Formula("Mul", WIDE_INTEGERS + FLOATS + COMPLEX, "a * b"),
    Formula("Div", WIDE_INTEGERS + HALF_AND_FLOAT + COMPLEX, "Quotient(a, b)", flushes=True),
    Formula("Max", REAL, "Larger(a, b)"),
    Formula("Min", REAL, "Smaller(a, b)"),
    Formula("Prelu", HALF_AND_FLOAT, "a > 0 ? a : a * b"),
    Formula("AbsSub", (*HALF_AND_FLOAT, dtypes.int64), "Magnitude(T(a - b))"),
    Formula("MulAddDst", WIDE_INTEGERS + FLOATS, "MultiplyAdd(a, b, d)"),
    Formula("MulDstAdd", WIDE_INTEGERS + FLOATS, "MultiplyAdd(d, a, b)"),
    Formula("ShiftLeft", INTEGERS, "ShiftedLeft(a, b)"),
    Formula("ShiftRight", INTEGERS, "ShiftedRight(a, b)"),
    Formula("And", ANY, "a & b", on_bits=True),
    Formula("Or", ANY, "a | b", on_bits=True),
    Formula("Xor", ANY, "a ^ b", on_bits=True),
    Formula("Not", ANY, "~a", on_bits=True),
    Formula("Move", ANY, "a", on_bits=True),
    Formula("Fill", ANY, "b", on_bits=True),
    Formula("Abs", SIGNED + HALF_AND_FLOAT, "Magnitude(a)"),
    Formula("Neg", SIGNED + HALF_AND_FLOAT, "-a"),
    Formula("Relu", (*HALF_AND_FLOAT, dtypes.int32, dtypes.int64), "Larger(a, T(0))"),
    Formula("Exp", HALF_AND_FLOAT, "Exponential(a)", flushes=True),
    Formula("Sqrt", HALF_AND_FLOAT, "std::sqrt(a)", flushes=True),
    Formula("Ln", HALF_AND_FLOAT, "float(std::log(double(a)))", flushes=True),
    Formula("Log2", HALF_AND_FLOAT, "std::log2(a)", flushes=True),
    Formula("Log10", HALF_AND_FLOAT, "std::log10(a)", flushes=True),
    # In CMPMODE's order.
    Formula("Less", REAL, "a < b", is_test=True),
    Formula("Greater", REAL, "a > b", is_test=True),
    Formula("Equal", REAL, "a == b", is_test=True),
    Formula("LessEqual", REAL, "a <= b", is_test=True),
    Formula("GreaterEqual", REAL, "a >= b", is_test=True),
    Formula("NotEqual", REAL, "a != b", is_test=True),
)
FIRST_FORMULA = 128

# What no formula of one lane can say. Each is a function of this name in isa/reg/lanes.
_ROUTINES = """
    Load LoadPair LoadBlocks LoadUnaligned LoadMask Gather GatherBlocks
    Store StorePair StoreBlocks StoreUnaligned StoreSqueezed StoreTail StoreMask StoreMaskUnaligned Scatter
    Barrier End ClearCount ReadCount
    MakeMask MaskLogic MaskFromRegister MaskFromCore InterleaveMasks PackMask
    Select Broadcast Arange Interleave Pack Unpack Squeeze Unsqueeze Permute Histogram
    Reduce ReducePairs Carry MultiplyLong Modulus Cast Truncate ExpSub MulsCast Peek
"""
ROUTINES = tuple(_ROUTINES.split())
CODES = {name: code for code, name in enumerate(ROUTINES)}
CODES |= {formula.name: code for code, formula in enumerate(FORMULAS, FIRST_FORMULA)}
OPERATION_ENUM = f"enum Operation {{ {', '.join(f'k{name} = {code}' for name, code in CODES.items())} }};"

_CASTS = """
    int4: int16 float16 bfloat16
    int8: int16 int32 float16
    uint8: uint16 uint32 float16
    int16: int4 uint8 int32 uint32 float16 float32
    uint16: uint8 uint32
    int32: uint8 int16 uint16 int64 float32
    uint32: uint8 int16 uint16
    int64: int32 float32
    float4_e2m1: bfloat16
    float4_e1m2: bfloat16
    float8_e8m0: bfloat16
    float8_e5m2: float32
    float8_e4m3: float32
    hifloat8: float16 float32
    float16: int4 int8 uint8 int16 int32 hifloat8 bfloat16 float32
    bfloat16: int32 float4_e2m1 float4_e1m2 float8_e8m0 float16 float32
    float32: int16 int32 int64 hifloat8 float8_e5m2 float8_e4m3 float16 bfloat16
"""
_BY_NAME = {dtype.name: dtype for dtype in ANY}
CASTS: dict[DataType, TypeSet] = {
    _BY_NAME[source.rstrip(":")]: tuple(_BY_NAME[target] for target in targets)
    for source, *targets in map(str.split, _CASTS.strip().split("\n"))
}
