"""The functions of AscendC::Reg: each one's C++ signature, and the lane operation that it asks for.

In a body, `@Operation<TYPE, OTHER, FLAGS, OPTIONS...>(operands)` calls the lane library; see ascendsim/registers.h.
`Vector` is the register type whose elements must be among `types`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.isa import dtypes
from ascendsim.isa.reg import table
from ascendsim.isa.reg.table import ANY, HALF_AND_FLOAT, TypeSet


class RegisterFunction(NamedTuple):
    name: str
    template: str  # without the register types, which are deduced
    parameters: str
    body: str
    types: TypeSet = ANY
    result: str = "void"


# Earlier releases' names, which programs still use.
OLD_NAMES = {
    "LoadAlign": "DataCopy",
    "StoreAlign": "DataCopy",
    "LoadUnAlignPre": "DataCopyUnAlignPre",
    "LoadUnAlign": "DataCopyUnAlign",
    "StoreUnAlign": "DataCopyUnAlign",
    "StoreUnAlignPost": "DataCopyUnAlignPost",
    "Gather": "DataCopyGather",
    "GatherB": "DataCopyGatherB",
    "Scatter": "DataCopyScatter",
    "Move": "Copy",
    "Compares": "CompareScalar",
    "MulAddDst": "Mula",
    "MulDstAdd": "FusedMulDstAdd",
    "AbsSub": "FusedAbsSub",
    "ExpSub": "FusedExpSub",
    "MulsCast": "FusedMulsCast",
    "AddC": "AddCarryOuts",
    "SubC": "SubCarryOuts",
    "Squeeze": "GatherMask",
    "Unsqueeze": "PrefixSum",
}

_T, _TU = "typename T = DefaultType", "typename T = DefaultType, typename U = DefaultType"
_MODE, _ANY_MODE = "MaskMergeMode mode = MaskMergeMode::ZEROING", "auto mode = MaskMergeMode::ZEROING"
_PART, _LAYOUT = "HighLowPart part = HighLowPart::LOWEST", "RegLayout layout = RegLayout::ZERO"
_UPDATE = "PostLiteral postMode = PostLiteral::POST_MODE_UPDATE"
_MASK = "const MaskReg& mask"
_UNARY = f"Vector& dstReg, Vector& srcReg, {_MASK}"
_BINARY = f"Vector& dstReg, Vector& srcReg0, Vector& srcReg1, {_MASK}"
_FOUR = "Vector& dstReg0, Vector& dstReg1, Vector& srcReg0, Vector& srcReg1"
_WITH_SCALAR = f"Vector& dstReg, Vector& srcReg, U scalarValue, {_MASK}"
_SCALAR, _DISTANCE = "ScalarFor<Vector>(scalarValue)", "uint64_t(scalarValue > 127 ? 127 : scalarValue)"
_UPDATES = 'static_assert(postMode == PostLiteral::POST_MODE_UPDATE, "this form needs POST_MODE_UPDATE");'
_TYPES = {formula.name: formula.types for formula in table.FORMULAS}
_NARROW = tuple(dtype for dtype in ANY if dtype.bits <= 32)
_MIDDLE = tuple(dtype for dtype in ANY if dtype.bits in (16, 32))


def functions() -> list[RegisterFunction]:
    masks = [*_masks()]
    current = [*_arithmetic(), *_beyond_one_lane(), *_reductions(), *_loads(), *_stores(), *_others()]
    renamed = [each._replace(name=OLD_NAMES[each.name]) for each in current if each.name in OLD_NAMES]
    renamed += [each._replace(name=f"Mask{_OLD_MASK_NAMES.get(each.name, each.name)}") for each in masks]
    return [*current, *masks, *renamed]


def _formula(
    name: str, formula: str, template: str, parameters: str, operands: str, flags: str = ""
) -> RegisterFunction:
    body = f"@{formula}<kShape<Vector>, 0, kFlags<mode>{flags}>(&dstReg, &mask, {operands});"
    return RegisterFunction(name, template, parameters, body, _TYPES[formula])


def _arithmetic() -> Iterator[RegisterFunction]:
    for name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "Prelu", "AbsSub", "MulAddDst", "MulDstAdd"):
        yield _formula(name, name, f"{_T}, {_ANY_MODE}", _BINARY, "&srcReg0, &srcReg1")
    for name in ("And", "Or", "Xor"):
        yield _formula(name, name, f"{_T}, {_MODE}", _BINARY, "&srcReg0, &srcReg1")
    for name in ("Abs", "Neg", "Relu", "Not", "Exp", "Sqrt", "Ln", "Log", "Log2", "Log10"):
        yield _formula(name, "Ln" if name == "Log" else name, f"{_T}, {_ANY_MODE}", _UNARY, "&srcReg, nullptr")
    with_scalar = {f"{name}s": name for name in ("Add", "Mul", "Max", "Min", "ShiftLeft", "ShiftRight")}
    for name, formula in (with_scalar | {"LeakyRelu": "Prelu", "Axpy": "MulAddDst"}).items():
        operands = f"&srcReg, {_DISTANCE if 'Shift' in name else _SCALAR}"
        yield _formula(name, formula, f"{_T}, typename U, {_MODE}", _WITH_SCALAR, operands, " | kScalar")
    for name in ("ShiftLeft", "ShiftRight"):
        parameters = f"Vector& dstReg, Vector& srcReg0, Other& srcReg1, {_MASK}"
        yield _formula(name, name, f"{_TU}, {_MODE}", parameters, "&srcReg0, &srcReg1")
    yield _formula("Move", "Move", f"{_T}, MaskMergeMode mode = MaskMergeMode::MERGING", _UNARY, "&srcReg, nullptr")
    whole = "@Move<kShape<Vector>>(&dstReg, nullptr, &srcReg, nullptr);"
    yield RegisterFunction("Move", _T, "Vector& dstReg, Vector& srcReg", whole)
    filled = "Vector& dstReg, U scalarValue"
    yield _formula(
        "Duplicate", "Fill", f"{_T}, {_MODE}, typename U", f"{filled}, {_MASK}", f"nullptr, {_SCALAR}", " | kScalar"
    )
    whole = f"@Fill<kShape<Vector>, 0, kScalar>(&dstReg, nullptr, nullptr, {_SCALAR});"
    yield RegisterFunction("Duplicate", f"{_T}, typename U", filled, whole)
    test = f"{_T}, CMPMODE mode = CMPMODE::EQ"
    body = "@Less + int(mode)<kShape<Vector>>(&dst, &mask, &srcReg0, &srcReg1);"
    yield RegisterFunction(
        "Compare", test, f"MaskReg& dst, Vector& srcReg0, Vector& srcReg1, {_MASK}", body, table.REAL
    )
    body = f"@Less + int(mode)<kShape<Vector>, 0, kScalar>(&dst, &mask, &srcReg, {_SCALAR});"
    yield RegisterFunction(
        "Compares", test, f"MaskReg& dst, Vector& srcReg, Number scalarValue, {_MASK}", body, table.REAL
    )
    for subtracts, name in enumerate(("Add", "Sub")):
        first = "MaskReg& carry, Vector& dstReg, Vector& srcReg0, Vector& srcReg1"
        call = f"@Carry<kShape<Vector>, 0, 0, {subtracts}>(&dstReg, &mask, &srcReg0, &srcReg1, &carry, "
        for each in (name, f"{name}CarryOut"):
            yield RegisterFunction(each, _T, f"{first}, {_MASK}", f"{call}nullptr);", table.WORDS)
        yield RegisterFunction(
            f"{name}C", _T, f"{first}, MaskReg& carrySrc, {_MASK}", f"{call}&carrySrc);", table.WORDS
        )
    body = "@MultiplyLong<kShape<Vector>>(&dstReg0, &mask, &srcReg0, &srcReg1, &dstReg1);"
    yield RegisterFunction("Mull", _T, f"{_FOUR}, {_MASK}", body, table.WORDS)


def _beyond_one_lane() -> Iterator[RegisterFunction]:
    between = f"Other& dstReg, Vector& srcReg, {_MASK}"
    shapes = "kShape<Vector>, kShape<Other>"
    body = f"@Modulus<{shapes}, kFlags<mode>>(&dstReg, &mask, &srcReg);"
    yield RegisterFunction("Abs", f"{_TU}, {_MODE}", between, body, table.COMPLEX)
    body = (
        'static_assert(kCastsTo[kShape<Vector> % kPair] >> kShape<Other> % kPair & 1, "Cast does not convert between '
        f'these types"); @Cast<{shapes}, kFlags<trait.mrgMode>, kPlace<trait.layoutMode>, int(trait.roundMode), '
        "trait.satMode == SatMode::SAT>(&dstReg, &mask, &srcReg);"
    )
    yield RegisterFunction("Cast", f"{_TU}, const CastTrait& trait = castTrait", between, body, tuple(table.CASTS))
    body = "@Truncate<kShape<Vector>, 0, kFlags<mode>, 0, int(roundMode)>(&dstReg, &mask, &srcReg);"
    yield RegisterFunction(
        "Truncate", f"{_T}, RoundMode roundMode = RoundMode::CAST_NONE, {_MODE}", _UNARY, body, table.FLOATS
    )
    body = "@ExpSub<kShape<Vector>, 0, kFlags<mode>, kPlace<layout>>(&dstReg, &mask, &srcReg0, &srcReg1);"
    parameters = f"Other& dstReg, Vector& srcReg0, Vector& srcReg1, {_MASK}"
    yield RegisterFunction("ExpSub", f"{_TU}, {_LAYOUT}, {_MODE}", parameters, body, HALF_AND_FLOAT)
    body = f"@MulsCast<{shapes}, 0, kPlace<layout>>(&dstReg, &mask, &srcReg, {_SCALAR});"
    parameters = f"Other& dstReg, Vector& srcReg, S scalarValue, {_MASK}"
    yield RegisterFunction("MulsCast", f"{_TU}, typename S, {_LAYOUT}", parameters, body, (dtypes.float32,))
    yield RegisterFunction("Select", _T, _BINARY, "@Select<kShape<Vector>>(&dstReg, &mask, &srcReg0, &srcReg1);")
    body = "@Broadcast<kShape<Vector>, 0, kFlags<mode>, int(part)>(&dstReg, &mask, &srcReg);"
    yield RegisterFunction("Duplicate", f"{_T}, {_PART}, {_MODE}", _UNARY, body)
    body = f"@Arange<kShape<Vector>, 0, 0, int(order)>(&dstReg, {_SCALAR});"
    template = f"{_T}, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U"
    yield RegisterFunction("Arange", template, "Vector& dstReg, U scalarValue", body, table.SIGNED + HALF_AND_FLOAT)
    for apart, name in enumerate(("Interleave", "DeInterleave")):
        body = f"@Interleave<kShape<Vector>, 0, 0, {apart}>(&dstReg0, &dstReg1, &srcReg0, &srcReg1);"
        yield RegisterFunction(name, _T, _FOUR, body)
    for name in ("Pack", "UnPack"):
        body = f"@{name.title()}<{shapes}, 0, int(part)>(&dstReg, &srcReg);"
        yield RegisterFunction(name, f"{_TU}, {_PART}", "Other& dstReg, Vector& srcReg", body, table.INTEGERS)
    body = "@Squeeze<kShape<Vector>, 0, 0, int(store)>(&dstReg, &mask, &srcReg);"
    yield RegisterFunction(
        "Squeeze", f"{_T}, GatherMaskMode store = GatherMaskMode::NO_STORE_REG", _UNARY, body, _NARROW
    )
    body = "@Unsqueeze<kShape<Vector>>(&dstReg, &mask);"
    yield RegisterFunction("Unsqueeze", _T, f"Vector& dstReg, {_MASK}", body, table.INTEGERS)
    body = f"@Permute<{shapes}>(&dstReg, &srcReg, &indexReg);"
    yield RegisterFunction("Gather", _TU, "Vector& dstReg, Vector& srcReg, Other& indexReg", body, _NARROW)
    body = f"@Histogram<{shapes}, 0, int(mode), int(type)>(&dstReg, &mask, &srcReg);"
    yield RegisterFunction(
        "Histograms", f"{_TU}, HistogramsBinType mode, HistogramsType type", between, body, (dtypes.uint8,)
    )


def _reductions() -> Iterator[RegisterFunction]:
    parameters = f"Other& dstReg, const Vector& srcReg, {_MASK}"
    types = table.WIDE_INTEGERS + HALF_AND_FLOAT
    chosen = "ReduceType type = ReduceType::SUM"
    for blocks, (name, suffix) in enumerate((("Reduce", ""), ("ReduceDataBlock", "WithDataBlock"))):
        body = f"@Reduce<kShape<Vector>, kShape<Other>, kFlags<mode>, int(type), {blocks}>(&dstReg, &mask, &srcReg);"
        yield RegisterFunction(name, f"{chosen}, {_TU}, {_MODE}", parameters, body, types)
        same = parameters.replace("Other", "Vector"), body.replace("Other", "Vector")
        yield RegisterFunction(name, f"{chosen}, {_T}, {_MODE}", *same, types)
        for code, kind in enumerate(("Sum", "Max", "Min")):
            old = f"Reduce{kind}{suffix}"
            yield RegisterFunction(old, f"{_TU}, {_MODE}", parameters, body.replace("int(type)", str(code)), types)
            yield RegisterFunction(old, f"{_T}, {_MODE}", same[0], same[1].replace("int(type)", str(code)), types)
    body = "@ReducePairs<kShape<Vector>, 0, kFlags<mode>>(&dstReg, &mask, &srcReg);"
    template = f"PairReduce type = PairReduce::SUM, {_T}, {_MODE}"
    yield RegisterFunction("PairReduceElem", template, parameters.replace("Other", "Vector"), body, HALF_AND_FLOAT)


def _addressed(
    name: str, dist: str, before: str, after: str, call: str, *, step: str = "stride"
) -> Iterator[RegisterFunction]:
    """An aligned access in its three forms. Its parameters are `before`, `after` and, among them, `T* address`."""
    first = _T if "Vector" in before else "typename T"
    yield RegisterFunction(name, f"{first}, {dist}", before + after, call)
    offset = call.replace("address", "uint64_t(address) + offset.offset")
    yield RegisterFunction(name, f"{first}, {dist}", f"{before}, AddrReg offset{after}", offset)
    moving = f"{before.replace('T* address', 'T*& address')}, int32_t stride{after}"
    body = f"{_UPDATES} {call} address = (T*)(uint64_t(address) + int64_t({step}));"
    yield RegisterFunction(name, f"{first}, PostLiteral postMode, {dist}", moving, body)


def _in_blocks(name: str, before: str, operation: str) -> Iterator[RegisterFunction]:
    call = f"@{operation}<kShape<Vector>>(&reg, &mask, address, uint64_t(dataBlockStride));"
    template = f"{_T}, DataCopyMode dataMode"
    yield RegisterFunction(name, template, f"{before}, uint32_t dataBlockStride, {_MASK}", call)
    parameters = f"{before.replace('T* ', 'T*& ')}, uint32_t dataBlockStride, uint32_t repeatStride, {_MASK}"
    body = (
        "T* next = (T*)(uint64_t(address) + int16_t(repeatStride) * 32); "
        f"if constexpr (postMode == PostLiteral::POST_MODE_UPDATE) {{ {call} address = next; }} "
        f"else {call.replace('address', 'next')}"
    )
    yield RegisterFunction(name, f"{template}, PostLiteral postMode", parameters, body)


_ELEMENTS = "stride * int64_t(sizeof(T))"
_MASK_DIST = "MaskDist dist = MaskDist::DIST_NORM"


def _loads() -> Iterator[RegisterFunction]:
    one, two = "Vector& reg, T* address", "Vector& reg0, Vector& reg1, T* address"
    call = "@Load<kShape<Vector>, 0, 0, int(dist)>(&reg, address);"
    yield from _addressed("LoadAlign", "LoadDist dist = LoadDist::DIST_NORM", one, "", call, step=_ELEMENTS)
    call = "@LoadPair<kShape<Vector>, 0, 0, int(dist)>(&reg0, &reg1, address);"
    yield from _addressed("LoadAlign", "LoadDist dist", two, "", call, step=_ELEMENTS)
    call = "@LoadMask<0, 0, 0, int(dist)>(&mask, address);"
    yield from _addressed("LoadAlign", _MASK_DIST, "MaskReg& mask, T* address", "", call)
    yield from _in_blocks("LoadAlign", one, "LoadBlocks")
    for extra in ("", ", AddrReg"):
        yield RegisterFunction("LoadUnAlignPre", "typename T", f"UnalignReg& ureg, T*{extra}", "ureg.primed = true;")
    first, call = "Vector& reg, UnalignReg& ureg", "@LoadUnaligned<kShape<Vector>>(&reg, &ureg, address);"
    yield RegisterFunction("LoadUnAlign", _T, f"{first}, T* address", call)
    body = f"{_UPDATES} {call} address += stride;"
    yield RegisterFunction("LoadUnAlign", f"{_T}, {_UPDATE}", f"{first}, T*& address, uint32_t stride", body)
    body = call.replace("address", "uint64_t(address) + areg.offset")
    yield RegisterFunction("LoadUnAlign", _T, f"{first}, T* address, AddrReg areg, uint32_t", body)
    yield RegisterFunction("Load", _T, one, call.replace("&ureg", "nullptr"))
    indexed = f"Other& index, {_MASK}"
    body = "@Gather<kShape<Vector>, kShape<Other>, 0, sizeof(U)>(&reg, &mask, address, &index);"
    yield RegisterFunction(
        "Gather", f"{_T}, typename U, typename S = DefaultType", f"Vector& reg, U* address, {indexed}", body
    )
    yield RegisterFunction(
        "GatherB", _T, f"{one}, {indexed}", "@GatherBlocks<kShape<Vector>>(&reg, &mask, address, &index);"
    )


def _stores() -> Iterator[RegisterFunction]:
    one, two = "T* address, Vector& reg", "T* address, Vector& reg0, Vector& reg1"
    call = "@Store<kShape<Vector>, 0, 0, int(dist)>(&reg, &mask, address);"
    yield from _addressed(
        "StoreAlign", "StoreDist dist = StoreDist::DIST_NORM", one, f", {_MASK}", call, step=_ELEMENTS
    )
    call = "@StorePair<kShape<Vector>, 0, 0, int(dist)>(&reg0, &reg1, address);"
    yield from _addressed("StoreAlign", "StoreDist dist", two, ", const MaskReg&", call, step=_ELEMENTS)
    call = "@StoreMask<0, 0, 0, int(dist)>(&mask, address);"
    yield from _addressed("StoreAlign", _MASK_DIST, "T* address, MaskReg& mask", "", call)
    yield from _in_blocks("StoreAlign", one, "StoreBlocks")
    unaligned = "@StoreUnaligned<kShape<Vector>>(&reg, {}, {}, uint64_t({}));".format
    template, first = f"{_T}, {_UPDATE}", "T*& address, Vector& reg, UnalignReg& ureg"
    body = f"{_UPDATES} {unaligned('&ureg', 'address', _ELEMENTS)} address += stride;"
    yield RegisterFunction("StoreUnAlign", template, f"{first}, uint32_t stride", body)
    body = unaligned("&ureg", "uint64_t(address) + areg.offset", "areg.step < 256 ? areg.step : 256")
    yield RegisterFunction("StoreUnAlign", template, f"{first}, AddrReg areg", body)
    body = "@StoreSqueezed<kShape<Vector>, 0, 0, int(postMode)>(&reg, &ureg, address);"
    yield RegisterFunction("StoreUnAlign", template, f"{one}, UnalignReg& ureg", body)
    body = "@StoreMaskUnaligned<kCode<T>>(&mask, &ureg, address); address += 32 / sizeof(T) / sizeof(T);"
    yield RegisterFunction("StoreUnAlign", "typename T", "T*& address, MaskReg& mask, UnalignReg& ureg", body)
    tail = "@StoreTail<0>(&ureg);"
    body = f"{tail} if constexpr (postMode == PostLiteral::POST_MODE_UPDATE) address += stride;"
    yield RegisterFunction(
        "StoreUnAlignPost", f"typename T, {_UPDATE}", "T*& address, UnalignReg& ureg, int32_t stride", body
    )
    for extra in ("", ", AddrReg"):
        yield RegisterFunction("StoreUnAlignPost", "typename T", f"T*, UnalignReg& ureg{extra}", tail)
    yield RegisterFunction("Store", _T, one, unaligned("nullptr", "address", "256 * Vector::REG_NUM"))
    yield RegisterFunction("Store", _T, f"{one}, uint32_t count", unaligned("nullptr", "address", "count * sizeof(T)"))
    body = "@Scatter<kShape<Vector>, kShape<Other>>(&reg, &mask, address, &index);"
    yield RegisterFunction("Scatter", _TU, f"{one}, Other& index, {_MASK}", body)


_OLD_MASK_NAMES = {"Move": "Mov", "Select": "Sel"}


def _masks() -> Iterator[RegisterFunction]:
    # Bit 4 * mask + 2 * src1 + src0 of a truth table is the result.
    one, two = "MaskReg& dst, MaskReg& src0", "MaskReg& dst, MaskReg& src0, MaskReg& src1"
    call = "@MaskLogic<0, 0, 0, {}>(&dst, &{}, &src0, &{});".format
    for name, truth in {"And": 0x80, "Or": 0xE0, "Xor": 0x60, "Select": 0xAC}.items():
        yield RegisterFunction(name, "", f"{two}, {_MASK}", call(truth, "mask", "src1"))
    for name, truth in {"Not": 0x50, "Move": 0xA0}.items():
        yield RegisterFunction(name, "", f"{one}, {_MASK}", call(truth, "mask", "src0"))
    yield RegisterFunction("Move", "", one, call(0xAA, "src0", "src0"))
    for apart, name in enumerate(("Interleave", "DeInterleave")):
        body = f"@InterleaveMasks<kCode<T>, 0, 0, {apart}>(&dst0, &dst1, &src0, &src1);"
        yield RegisterFunction(name, "typename T", "MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1", body)
    for unpacks, name in enumerate(("Pack", "UnPack")):
        yield RegisterFunction(name, _PART, one, f"@PackMask<0, 0, 0, int(part), {unpacks}>(&dst, &src0);")


def _others() -> Iterator[RegisterFunction]:
    trait, shape = "const RegTrait& regTrait = RegTraitNumOne", "kShape<RegTensor<T, regTrait>>"
    body = f"MaskReg mask; @MakeMask<{shape}, 0, 0, int(mode)>(&mask, ~uint64_t(0)); return mask;"
    yield RegisterFunction(
        "CreateMask", f"typename T, MaskPattern mode = MaskPattern::ALL, {trait}", "", body, result="MaskReg"
    )
    body = (
        f"MaskReg mask; uint32_t left = scalarValue; @MakeMask<{shape}>(&mask, uint64_t(left)); "
        "constexpr uint32_t lanes = 256 * regTrait.REG_NUM / sizeof(T); "
        "scalarValue = left < lanes ? 0 : left - lanes; return mask;"
    )
    yield RegisterFunction("UpdateMask", f"typename T, {trait}", "uint32_t& scalarValue", body, result="MaskReg")
    yield RegisterFunction(
        "MoveMask", "typename T", "", "MaskReg mask; @MaskFromCore<kCode<T>>(&mask); return mask;", result="MaskReg"
    )
    body = (
        'static_assert(offset >= 0 && offset < 8 * sizeof(typename Vector::ActualT), "offset is past the register");'
        " @MaskFromRegister<kShape<Vector>, 0, 0, offset>(&dst, &srcReg);"
    )
    yield RegisterFunction(
        "MaskGenWithRegTensor", f"{_T}, int16_t offset", "MaskReg& dst, Vector& srcReg", body, _MIDDLE
    )
    for depth in range(1, 5):
        parameters = ", ".join(f"uint16_t index{loop}, uint32_t stride{loop}" for loop in range(depth))
        offset = " + ".join(f"index{loop} * stride{loop}" for loop in range(depth))
        body = f"return {{int32_t(({offset}) * sizeof(T)), uint32_t(stride{depth - 1} * sizeof(T))}};"
        yield RegisterFunction("CreateAddrReg", "typename T", parameters, body, result="AddrReg")
    yield RegisterFunction("LocalMemBar", "MemType src, MemType dst", "", "@Barrier<0, 0, 0, int(src), int(dst)>();")
    yield RegisterFunction("ClearSpr", "SpecialPurposeReg spr", "", "@ClearCount<0>();")
