"""The vector instructions of dav-2201, which take repeats and strides and obey the mask registers."""

from typing import Any, cast

from ascendsim.isa.basic.vector import comparing, filling, selecting
from ascendsim.isa.basic.vector.comparing import CMPMODE
from ascendsim.isa.basic.vector.operands import BinaryRepeatParams
from ascendsim.isa.basic.vector.reducing import ReduceOrder, ReduceType
from ascendsim.isa.c_api import reordering, vector
from ascendsim.isa.c_api.declaring import UB, V220, VECTOR, Hint, LikeDst, Work, at_address, basic, declare, unsupported
from ascendsim.isa.c_api.vector import FLOATS, same
from ascendsim.isa.cpp_types import U8, U16, U32
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, uint8
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core

_ON: dict[str, Any] = {"on": VECTOR, "needs": V220, "group": "intrinsics"}
# Each intrinsic with the family of the C API that it belongs to.
_ELEMENTWISE = """vabs:abs vexp:exp vln:log vnot:not vrec:rcp vrelu:relu vrsqrt:rsqrt vsqrt:sqrt vcopy:copy
    vadds:add_scalar vmuls:mul_scalar vmaxs:max_scalar vmins:min_scalar vlrelu:leakyrelu vshl:shiftleft vaxpy:axpy
    vadd:add vsub:sub vmul:mul vdiv:div vmax:max vmin:min vand:and vor:or vmla:fma
    vmadd:mul_add vmaddrelu:mul_add_relu"""
_ROUNDING_LETTERS = {
    RoundMode.CAST_NONE: "",
    RoundMode.CAST_RINT: "r",
    RoundMode.CAST_ROUND: "a",
    RoundMode.CAST_FLOOR: "f",
    RoundMode.CAST_CEIL: "c",
    RoundMode.CAST_TRUNC: "z",
    RoundMode.CAST_ODD: "o",
}
_FLOAT_PAIRS = Types(same(*FLOATS, operands=2), (), of=["dst", "src"])

for _pair in _ELEMENTWISE.split():
    _name, _family = _pair.split(":")
    _shape, _operation, _types = vector.REPEATED_FORMS[_family]
    declare(_name, _shape, _operation, types=_types, **_ON)


def _short_name(dtype: DataType) -> str:
    return dtype.name.replace("float", "f").replace("uint", "u").replace("int", "s")


for (_source, _target), _suffixes in vector.CONVERSIONS.items():
    for _mode in map(vector.ROUNDINGS.__getitem__, _suffixes):
        _name = f"vconv_{_short_name(_source)}2{_short_name(_target)}{_ROUNDING_LETTERS[_mode]}"
        _types = Types([(_target, _source)], (), of=["dst", "src"])
        declare(_name, vector.unary_repeated, vector.converting(_mode), types=_types, **_ON)

for _relation in CMPMODE:
    _name = _relation.name.lower()
    declare(f"vcmp_{_name}", vector.compare_to_register, _relation, **_ON)
    declare(f"vcmpv_{_name}", vector.binary_repeated, vector.relating(comparing.compare_masked, _relation), **_ON)
    _operation = vector.relating(comparing.compares_masked, _relation)
    declare(f"vcmpvs_{_name}", vector.with_scalar_repeated, _operation, **_ON)


def duplicate(
    core: Core, dst: UB, src: LikeDst, repeat: U8,
    dst_block_stride: U16, src_block_stride: Hint, dst_repeat_stride: U16, src_repeat_stride: Hint,
) -> Work:  # fmt: skip
    """The source is a number, so its strides mean nothing."""
    return cast(Work, filling.duplicate_masked(core, dst, src, 0, repeat, dst_block_stride, dst_repeat_stride, False))


def select(
    core: Core, dst: UB, src0: UB, src1: UB, repeat: U8,
    dst_block_stride: U8, src0_block_stride: U8, src1_block_stride: U8,
    dst_repeat_stride: U8, src0_repeat_stride: U8, src1_repeat_stride: U8, mode: U8,
) -> Work:  # fmt: skip
    """In mode 1, `src1` holds the bits and the compare register holds the scalar."""
    blocks = dst_block_stride, src0_block_stride, src1_block_stride
    strides = BinaryRepeatParams(*blocks, dst_repeat_stride, src0_repeat_stride, src1_repeat_stride)
    if mode == selecting.SelMode.VSEL_TENSOR_SCALAR_MODE:
        return cast(Work, selecting.select_register_scalar(core, dst, src1.viewed(uint8), src0, repeat, strides))
    if mode > max(selecting.SelMode):
        raise unsupported(f"mode {mode} of vsel")
    return cast(Work, selecting.select_by_register(core, dst, src0, src1, repeat, strides, selecting.SelMode(mode)))


def gather(core: Core, dst: UB, src: UB, base: U32, dst_repeat_stride: U16, repeat: U8) -> Work:
    """`src` holds the offsets, which count from byte `base` of UB."""
    table = at_address(core, BufferKind.UB, base, dst.dtype)
    return reordering.gather_repeated(core, dst, table, src, dst_repeat_stride, repeat)


def reduce(
    name: str, kind: ReduceType, core: Core, dst: UB, src: UB, repeat: U8,
    dst_repeat_stride: U16, src_block_stride: U16, src_repeat_stride: U16,
) -> Work:  # fmt: skip
    strides = dst_repeat_stride, src_block_stride, src_repeat_stride
    return cast(Work, basic(name, "reduce_type")(core, kind, dst, src, 0, repeat, *strides, is_set_mask=False))


def sum_repeats(
    core: Core, dst: UB, src: UB, repeat: U8,
    dst_repeat_stride: U16, src_block_stride: U16, src_repeat_stride: U16, to_register: bool,
) -> Work:  # fmt: skip
    if to_register:
        raise unsupported("vcadd into the ACC_VAL register: use ReduceSum")
    strides = dst_repeat_stride, src_block_stride, src_repeat_stride
    return reduce("ReduceRepeat", ReduceType.SUM, core, dst, src, repeat, *strides)


def find_extremes(
    kind: ReduceType, core: Core, dst: UB, src: UB, repeat: U8,
    dst_repeat_stride: U16, src_block_stride: U16, src_repeat_stride: U16, order: U8,
) -> Work:  # fmt: skip
    strides = dst_repeat_stride, src_block_stride, src_repeat_stride
    function = basic("ReduceRepeat", "reduce_type")
    return cast(Work, function(core, kind, dst, src, 0, repeat, *strides, is_set_mask=False, order=ReduceOrder(order)))


declare("vector_dup", duplicate, **_ON)
declare("vsel", select, **_ON)
declare("set_cmpmask", vector.set_compare_mask, **_ON)
declare("get_cmpmask", vector.get_compare_mask, **_ON)
declare("vgather", gather, **_ON)
declare("vreducev2", reordering.keep_by_pattern, **_ON)
declare("vbrcb", reordering.broadcast, **_ON)
declare("vtranspose", reordering.transpose, **_ON)
declare("vcadd", sum_repeats, types=_FLOAT_PAIRS, **_ON)
declare("vcmax", find_extremes, ReduceType.MAX, types=_FLOAT_PAIRS, **_ON)
declare("vcmin", find_extremes, ReduceType.MIN, types=_FLOAT_PAIRS, **_ON)
declare("vcpadd", reduce, "ReducePairElem", ReduceType.SUM, types=_FLOAT_PAIRS, **_ON)
for _name, _kind in (("vcgadd", ReduceType.SUM), ("vcgmax", ReduceType.MAX), ("vcgmin", ReduceType.MIN)):
    declare(_name, reduce, "ReduceDataBlock", _kind, types=_FLOAT_PAIRS, **_ON)
