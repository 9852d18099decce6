"""Arithmetic and conversions on UB. Each has a count form, and a form with repeats that obeys the mask registers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from ascendsim.isa.basic.vector import casts, comparing, filling, selecting
from ascendsim.isa.basic.vector.arithmetic import shift_right_rounded
from ascendsim.isa.basic.vector.comparing import CMPMODE
from ascendsim.isa.basic.vector.masks import FULL_MASK, MASK, MASK_MODE, MaskMode, lanes_in_repeat
from ascendsim.isa.basic.vector.operands import BinaryRepeatParams, UnaryRepeatParams
from ascendsim.isa.basic.vector.rearranging import CopyRepeatParams, copy_masked
from ascendsim.isa.c_api.declaring import UB, V220, VECTOR, LikeDst, LikeSrc, Work, basic, declare
from ascendsim.isa.cpp_types import U8, U16, U32
from ascendsim.isa.declare import Choice, Types
from ascendsim.isa.dtypes import (
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
)
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core

# The work of one operation on its operands, given either a count or a number of repeats and their strides.
Operation = Callable[..., Work]
FLOATS = [float16, float32]
WORDS = [int16, uint16, int32, uint32]
_NUMBERS = [*FLOATS, int16, int32]
_ON: dict[str, Any] = {"on": VECTOR, "needs": V220}


@contextmanager
def counting(core: Core, count: int) -> Iterator[None]:
    """For the instructions to which the C++ API gives no count form: prepare them as in counter mode."""
    before = dict(core.modes.values)
    core.modes.values.update({MASK_MODE: MaskMode.COUNTER, MASK: count})
    try:
        yield
    finally:
        core.modes.values.clear()
        core.modes.values.update(before)


def leaving_default_mask(work: Work) -> Work:
    if work is not None:
        work.modes = {MASK_MODE: MaskMode.NORMAL, MASK: FULL_MASK}
    return work


def same(*dtypes: Any, operands: int) -> list[Choice]:
    return [(dtype,) * operands for dtype in dtypes]


def unary(operation: Operation, core: Core, dst: UB, src: UB, count: U32) -> Work:
    return operation(core, dst, src, count=count)


def unary_repeated(
    operation: Operation, core: Core, dst: UB, src: UB, repeat: U8,
    dst_block_stride: U16, src_block_stride: U16, dst_repeat_stride: U16, src_repeat_stride: U16,
) -> Work:  # fmt: skip
    strides = UnaryRepeatParams(dst_block_stride, src_block_stride, dst_repeat_stride, src_repeat_stride)
    return operation(core, dst, src, repeat=repeat, strides=strides)


def with_scalar(operation: Operation, core: Core, dst: UB, src: UB, value: LikeSrc, count: U32) -> Work:
    return operation(core, dst, src, value, count=count)


def with_scalar_repeated(
    operation: Operation, core: Core, dst: UB, src: UB, value: LikeSrc, repeat: U8,
    dst_block_stride: U16, src_block_stride: U16, dst_repeat_stride: U16, src_repeat_stride: U16,
) -> Work:  # fmt: skip
    strides = UnaryRepeatParams(dst_block_stride, src_block_stride, dst_repeat_stride, src_repeat_stride)
    return operation(core, dst, src, value, repeat=repeat, strides=strides)


def binary(operation: Operation, core: Core, dst: UB, src0: UB, src1: UB, count: U32) -> Work:
    return operation(core, dst, src0, src1, count=count)


def binary_repeated(
    operation: Operation, core: Core, dst: UB, src0: UB, src1: UB, repeat: U8,
    dst_block_stride: U8, src0_block_stride: U8, src1_block_stride: U8,
    dst_repeat_stride: U8, src0_repeat_stride: U8, src1_repeat_stride: U8,
) -> Work:  # fmt: skip
    blocks = dst_block_stride, src0_block_stride, src1_block_stride
    strides = BinaryRepeatParams(*blocks, dst_repeat_stride, src0_repeat_stride, src1_repeat_stride)
    return operation(core, dst, src0, src1, repeat=repeat, strides=strides)


_SHAPES: dict[str, tuple[Operation, Operation]] = {
    "dst src": (unary, unary_repeated),
    "dst src scalar": (with_scalar, with_scalar_repeated),
    "dst src0 src1": (binary, binary_repeated),
}


# For each family: the function that takes repeats, its operation and its types. The compiler's intrinsics share them.
REPEATED_FORMS: dict[str, tuple[Operation, Operation, Types]] = {}


def _family(name: str, operands: str, operation: Operation, choices: list[Choice]) -> None:
    counted, repeated = _SHAPES[operands]
    types = Types(choices, (), of=operands.removesuffix(" scalar").split())
    declare(f"asc_{name}", counted, operation, sync=True, types=types, **_ON)
    declare(f"asc_{name}", repeated, operation, types=types, **_ON)
    REPEATED_FORMS[name] = repeated, operation, types


def _like(name: str, operands: str, *extra: Any, **options: Any) -> Operation:
    """The C++ API's `name`. `extra` follow the operands."""

    def operation(core: Core, *given: Any, count: int = 0, repeat: int = 0, strides: object = None) -> Work:
        work: Work
        if strides is None:
            work = basic(name, f"{operands} count")(core, *given, *extra, count, **options)
        else:
            work = basic(name, f"{operands} mask")(core, *given, *extra, 0, repeat, strides, False, **options)
        return cast(Work, work)

    return operation


def _by_repeats(function: Callable[..., Work], default_strides: object) -> Operation:
    def operation(core: Core, *given: Any, count: int = 0, repeat: int = 0, strides: object = None) -> Work:
        if strides is not None:
            return function(core, *given, repeat, strides)
        with counting(core, count):
            return leaving_default_mask(function(core, *given, 1, default_strides))

    return operation


def _elementwise(operands: str, table: dict[str, tuple[str, list[Any]]]) -> None:
    pointers = len(operands.removesuffix(" scalar").split())
    for name, (cpp_name, dtypes) in table.items():
        choices = [each if isinstance(each, tuple) else (each,) * pointers for each in dtypes]
        _family(name, operands, _like(cpp_name, operands), list(choices))


_elementwise(
    "dst src",
    {
        "abs": ("Abs", FLOATS),
        "exp": ("Exp", FLOATS),
        "log": ("Ln", FLOATS),
        "not": ("Not", [int16, uint16]),
        "rcp": ("Reciprocal", FLOATS),
        "relu": ("Relu", [*FLOATS, int32]),
        "rsqrt": ("Rsqrt", FLOATS),
        "sqrt": ("Sqrt", FLOATS),
    },
)
_elementwise(
    "dst src scalar",
    {
        "add_scalar": ("Adds", _NUMBERS),
        "sub_scalar": ("Subs", _NUMBERS),
        "mul_scalar": ("Muls", _NUMBERS),
        "max_scalar": ("Maxs", _NUMBERS),
        "min_scalar": ("Mins", _NUMBERS),
        "leakyrelu": ("LeakyRelu", FLOATS),
        "shiftleft": ("ShiftLeft", WORDS),
        "shiftright": ("ShiftRight", WORDS),
        "axpy": ("Axpy", [*FLOATS, (float32, float16)]),
    },
)
_elementwise(
    "dst src0 src1",
    {
        "add": ("Add", _NUMBERS),
        "sub": ("Sub", _NUMBERS),
        "mul": ("Mul", _NUMBERS),
        "div": ("Div", FLOATS),
        "max": ("Max", _NUMBERS),
        "min": ("Min", _NUMBERS),
        "and": ("And", [int16, uint16]),
        "or": ("Or", [int16, uint16]),
        "fma": ("MulAddDst", [*FLOATS, (float32, float16, float16)]),
        "mul_add": ("FusedMulAdd", FLOATS),
        "mul_add_relu": ("FusedMulAddRelu", FLOATS),
        "mul_cast_half2int8": ("MulCast", [(int8, float16, float16)]),
        "mul_cast_half2uint8": ("MulCast", [(uint8, float16, float16)]),
    },
)


def _rectified(name: str) -> Operation:
    plain, narrowing = _like(name, "dst src0 src1"), _like(f"{name}Cast", "dst src0 src1")
    return lambda core, dst, src0, src1, **extent: (plain if dst.dtype is src0.dtype else narrowing)(
        core, dst, src0, src1, **extent
    )


_RECTIFIED: list[Choice] = [
    *same(*FLOATS, int16, operands=3),
    (int8, float16, float16),
    (float16, float32, float32),
    (int8, int16, int16),
]
_family("add_relu", "dst src0 src1", _rectified("AddRelu"), _RECTIFIED)
_family("sub_relu", "dst src0 src1", _rectified("SubRelu"), _RECTIFIED)


def _shift_rounding(core: Core, dst: LocalTensor, src: LocalTensor, by: int, repeat: int, strides: Any) -> Work:
    return cast(Work, shift_right_rounded(core, dst, src, by, 0, repeat, strides, False, True))


def _copy(core: Core, dst: LocalTensor, src: LocalTensor, repeat: int, strides: UnaryRepeatParams) -> Work:
    return cast(Work, copy_masked(core, dst, src, 0, repeat, CopyRepeatParams(*vars(strides).values()), False))


def _select(core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat: int, strides: Any) -> Work:
    return cast(
        Work, selecting.select_by_register(core, dst, src0, src1, repeat, strides, selecting.SelMode.VSEL_CMPMASK_SPR)
    )


_ROUNDED = _by_repeats(_shift_rounding, UnaryRepeatParams())
_family("shiftright_round", "dst src scalar", _ROUNDED, same(int16, int32, operands=2))
_family("copy", "dst src", _by_repeats(_copy, UnaryRepeatParams()), same(*WORDS, operands=2))
_family("select", "dst src0 src1", _by_repeats(_select, BinaryRepeatParams()), same(*FLOATS, operands=3))

ROUNDINGS = {
    "": RoundMode.CAST_NONE,
    "_rn": RoundMode.CAST_RINT,
    "_rna": RoundMode.CAST_ROUND,
    "_rd": RoundMode.CAST_FLOOR,
    "_ru": RoundMode.CAST_CEIL,
    "_rz": RoundMode.CAST_TRUNC,
    "_ro": RoundMode.CAST_ODD,
}
_FIVE, _PLAIN = ("_rn", "_rna", "_rd", "_ru", "_rz"), ("",)
_NAMES = {float16: "half", float32: "float"}
CONVERSIONS = {
    (bfloat16, float32): _PLAIN,
    (bfloat16, int32): _FIVE,
    **{(float32, target): _FIVE for target in (bfloat16, float32, int16, int32, int64)},
    (float32, float16): tuple(ROUNDINGS),
    (float16, float32): _PLAIN,
    **{(float16, target): _PLAIN + _FIVE for target in (int4, int8, uint8)},
    **{(float16, target): _FIVE for target in (int16, int32)},
    **{(source, float16): _PLAIN for source in (int4, int8, uint8)},
    (int16, float16): _PLAIN + _FIVE,
    (int16, float32): _PLAIN,
    (int32, float32): _PLAIN + _FIVE,
    (int32, int16): _PLAIN,
    (int32, int64): _PLAIN,
    (int64, int32): _PLAIN,
    (int64, float32): _FIVE,
}


def converting(mode: RoundMode) -> Operation:
    def operation(core: Core, dst: UB, src: UB, count: int = 0, repeat: int = 0, strides: Any = None) -> Work:
        if strides is None:
            return cast(Work, casts.cast(core, dst, src, mode, count))
        return cast(Work, casts.cast_masked(core, dst, src, mode, 0, repeat, strides, False))

    return operation


for (_source, _target), _suffixes in CONVERSIONS.items():
    for _suffix in _suffixes:
        _name = f"{_NAMES.get(_source, _source.name)}2{_NAMES.get(_target, _target.name)}{_suffix}"
        _family(_name, "dst src", converting(ROUNDINGS[_suffix]), [(_target, _source)])
_family("deq_int322half", "dst src", converting(RoundMode.CAST_NONE), [(float16, int32)])
for _prefix, _by_vector in (("deq", False), ("vdeq", True)):
    for _suffix, _high in (("l", False), ("h", True)):
        _operation = _like("CastDequant", "dst src", is_vec_deq=_by_vector, half_block=_high)
        _family(f"{_prefix}_int162b8_{_suffix}", "dst src", _operation, [(int8, int16), (uint8, int16)])


def duplicate(core: Core, dst: UB, src: LikeDst, count: U32) -> Work:
    return cast(Work, filling.duplicate(core, dst, src, count))


def duplicate_repeated(
    core: Core, dst: UB, src: LikeDst, repeat: U8, dst_block_stride: U16, dst_repeat_stride: U16
) -> Work:
    return cast(Work, filling.duplicate_masked(core, dst, src, 0, repeat, dst_block_stride, dst_repeat_stride, False))


declare("asc_duplicate", duplicate, sync=True, types=Types([*FLOATS, *WORDS, bfloat16], ()), **_ON)
declare("asc_duplicate", duplicate_repeated, types=Types([*FLOATS, *WORDS, bfloat16], ()), **_ON)


def compare_to_register(
    mode: CMPMODE, core: Core, src0: UB, src1: UB, repeat: U8,
    dst_block_stride: U8, src0_block_stride: U8, src1_block_stride: U8,
    dst_repeat_stride: U8, src0_repeat_stride: U8, src1_repeat_stride: U8,
) -> Work:  # fmt: skip
    """The register holds one repeat's bits, so the last repeat is the one that counts."""
    if not repeat:
        return None
    last0, last1 = (
        source.shifted((repeat - 1) * stride * lanes_in_repeat(source.dtype) // 8)
        for source, stride in ((src0, src0_repeat_stride), (src1, src1_repeat_stride))
    )
    blocks = dst_block_stride, src0_block_stride, src1_block_stride
    strides = BinaryRepeatParams(*blocks, dst_repeat_stride, src0_repeat_stride, src1_repeat_stride)
    return cast(Work, comparing.compare_to_register(core, last0, last1, mode, 0, strides, False))


def relating(function: Callable[..., Work], mode: CMPMODE) -> Operation:
    return lambda core, *operands, repeat, strides: function(core, *operands, mode, 0, repeat, strides, False)


for _mode in CMPMODE:
    _name, _sources = f"asc_{_mode.name.lower()}", FLOATS + [int32] * (_mode is CMPMODE.EQ)
    _types = Types([(uint8, dtype, dtype) for dtype in _sources], (), of=["dst", "src0", "src1"])
    declare(_name, binary_repeated, relating(comparing.compare_masked, _mode), sync=True, types=_types, **_ON)
    _types = Types([(uint8, dtype) for dtype in _sources], (), of=["dst", "src"])
    _operation = relating(comparing.compares_masked, _mode)
    declare(f"{_name}_scalar", with_scalar_repeated, _operation, sync=True, types=_types, **_ON)
    _types = Types(same(*FLOATS, operands=2), (), of=["src0", "src1"])
    declare(_name, compare_to_register, _mode, sync=True, types=_types, **_ON)


def get_compare_mask(core: Core, dst: UB) -> Work:
    return cast(Work, comparing.get_compare_mask(core, dst))


def set_compare_mask(core: Core, sel_mask: UB) -> Work:
    return cast(Work, comparing.set_compare_mask(core, sel_mask))


declare("asc_get_cmp_mask", get_compare_mask, **_ON)
declare("asc_set_cmp_mask", set_compare_mask, **_ON)
