"""Unary, binary and scalar arithmetic and logic."""

from __future__ import annotations

from ascendsim.isa.basic.vector import precision
from ascendsim.isa.basic.vector.forms import (
    SET_MASK,
    Family,
    declare_binary,
    declare_unary,
    declare_with_scalar,
    repeat_parameters,
    tensors,
    vector_instruction,
)
from ascendsim.isa.basic.vector.masks import Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, Taint, UnaryRepeatParams, elementwise
from ascendsim.isa.basic.vector.type_sets import (
    ARITHMETIC,
    BYTES,
    COMPLEX,
    FLOATS,
    HALFWORDS,
    INTEGERS,
    LONGS,
    REALS,
    SIGNED,
    UNSIGNED,
    WORDS,
)
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import (
    DataType,
    Scalar,
    bfloat16,
    complex32,
    complex64,
    float16,
    float32,
    int8,
    int16,
    int32,
    int64,
    uint32,
)
from ascendsim.isa.numbers import arithmetic as math
from ascendsim.isa.numbers.formats import decode
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

_WITH_SIGN = (int8, *ARITHMETIC, int64)
_SCALED = (*ARITHMETIC, bfloat16, *LONGS)
_SHIFTED = (*SIGNED, *UNSIGNED)


def _check_distance(core: Core, dtype: DataType, distance: Scalar) -> None:
    if distance < 0 or (distance > dtype.bits and not core.arch.long_shifts):
        raise InvalidArgument(f"a shift of {dtype} by {distance} bits; the range is 0 to {dtype.bits}")


for _family in (
    Family("Abs", "abs", math.absolute, FLOATS, _WITH_SIGN),
    Family("Exp", "exp", math.exp, FLOATS, config=precision.ExpConfig, in_registers=math.nearest_exp),
    Family("Ln", "ln", math.log, FLOATS, config=precision.LnConfig, in_registers=math.nearest_log),
    Family("Neg", "neg", math.negative, (), _WITH_SIGN, count_only=True),
    Family("Not", "bitwise_not", math.bitwise_not, HALFWORDS, (*INTEGERS, *FLOATS), taint=Taint.BYTES),
    Family("Reciprocal", "reciprocal", math.reciprocal, FLOATS, (*FLOATS, *LONGS), config=precision.ReciprocalConfig),
    Family("Relu", "relu", math.relu, (*FLOATS, int32), (*FLOATS, int32, int64)),
    Family("Rsqrt", "rsqrt", math.rsqrt, FLOATS, config=precision.RsqrtConfig),
    Family("Sqrt", "sqrt", math.sqrt, FLOATS, config=precision.SqrtConfig),
):
    declare_unary(_family)

_DIVIDED = (*ARITHMETIC, *UNSIGNED, *LONGS, *COMPLEX)
for _family in (
    Family("Add", "add", math.add, ARITHMETIC, (*REALS, *COMPLEX), overflows=True),
    Family("Sub", "sub", math.subtract, ARITHMETIC, (*REALS, *COMPLEX), overflows=True, taint=Taint.DIFFERENCE),
    Family("Mul", "mul", math.multiply, ARITHMETIC, (*WORDS, *LONGS, *COMPLEX), overflows=True),
    Family("Div", "div", math.divide, FLOATS, _DIVIDED, config=precision.DivConfig),
    Family("Max", "max", math.maximum, ARITHMETIC, REALS),
    Family("Min", "min", math.minimum, ARITHMETIC, REALS),
    Family(
        "And", "bitwise_and", math.bitwise_and, HALFWORDS, INTEGERS, as_halfwords=(int32, uint32), taint=Taint.BYTES
    ),
    Family("Or", "bitwise_or", math.bitwise_or, HALFWORDS, INTEGERS, as_halfwords=(int32, uint32), taint=Taint.BYTES),
    Family("Prelu", "prelu", math.prelu, (), FLOATS, count_only=True),
):
    declare_binary(_family)

for _family in (
    Family("Adds", "adds", math.add, ARITHMETIC, (*BYTES, *_SCALED, *COMPLEX), overflows=True),
    Family("Subs", "subs", math.subtract, (), (*_SCALED, *COMPLEX), overflows=True),
    Family("Muls", "muls", math.multiply, ARITHMETIC, (*_SCALED, *COMPLEX), overflows=True),
    Family("Divs", "divs", math.divide, (), (*FLOATS, *LONGS, *COMPLEX)),
    Family("Maxs", "maxs", math.maximum, ARITHMETIC, (*BYTES, *_SCALED)),
    Family("Mins", "mins", math.minimum, ARITHMETIC, (*BYTES, *_SCALED)),
    Family("Ands", "ands", math.bitwise_and, (), (*HALFWORDS, *LONGS)),
    Family("Ors", "ors", math.bitwise_or, (), (*HALFWORDS, *LONGS)),
):
    declare_with_scalar(_family, flexible=True)

_SHIFT_RIGHT = Family("ShiftRight", "shift_right", math.shift_right, _SHIFTED, INTEGERS, check=_check_distance)
declare_with_scalar(Family("LeakyRelu", "leaky_relu", math.leaky_relu, FLOATS, in_registers=math.prelu))
declare_with_scalar(Family("ShiftLeft", "shift_left", math.shift_left, _SHIFTED, INTEGERS, check=_check_distance))
declare_with_scalar(_SHIFT_RIGHT)

_DISTANCES = {8: int8, 16: int16, 32: int32, 64: int64}
_SHIFTS_BY_TENSOR = Types((), [(dtype, _DISTANCES[dtype.bits]) for dtype in INTEGERS], of=("dst", "src1"))


def _declare_shift_by_tensor(name: str, python: str, formulas: math.Formulas) -> None:
    @vector_instruction(
        f"template <typename T, typename U> void {name}({tensors('dst', 'src0')}, {tensors('src1', of='U')},"
        " int32_t count)",
        python=python,
        types=_SHIFTS_BY_TENSOR,
    )
    def shift(core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int) -> Instruction:
        lanes = counted(core, lanes_in_repeat(dst.dtype), count)
        return elementwise(core, name, lanes, formulas(dst.dtype), Operand(dst), Operand(src0), Operand(src1))


_declare_shift_by_tensor("ShiftLeft", "shift_left", math.shift_left)
_declare_shift_by_tensor("ShiftRight", "shift_right", math.shift_right)


@vector_instruction(
    f"template <typename T, {SET_MASK}, typename S> void ShiftRight({tensors('dst', 'src')}, const S& scalar,"
    f" {repeat_parameters('Unary')}, bool roundEn)",
    python="shift_right",
    types=Types(_SHIFTED),
)
def shift_right_rounded(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Scalar,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
    round_en: bool = False,
) -> Instruction:
    if round_en and not core.arch.rounding_shifts:
        raise InvalidArgument(lacking("ShiftRight with roundEn", "rounding_shifts", core.chip))
    formula = math.shift_right_rounding if round_en and dst.dtype.is_signed() else math.shift_right(dst.dtype)
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times, is_set_mask)
    distance = _SHIFT_RIGHT.scalar(core, dst.dtype, scalar)
    return elementwise(core, "ShiftRight", lanes, formula, *repeat_params.operands(dst, src), distance)


@vector_instruction(
    f"template <typename T, typename U> void Abs({tensors('dst')}, {tensors('src', of='U')}, int32_t count)",
    types=Types((), [(float16, complex32), (float32, complex64)], of=("dst", "src")),
)
def modulus(core: Core, dst: LocalTensor, src: LocalTensor, count: int, dtype: DataType) -> Instruction:
    def formula(source: math.Array, result: math.Array) -> None:
        result[...] = abs(decode(source, src.dtype)).astype(dtype.numpy)

    return elementwise(
        core, "Abs", counted(core, lanes_in_repeat(src.dtype), count), formula, Operand(dst), Operand(src)
    )
