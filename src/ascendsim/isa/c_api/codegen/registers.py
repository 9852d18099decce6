"""The C API's register functions, each one line over AscendC::Reg.

In a row, `V<T>&` is a register that is written, `V<T>` and `M` are a register and a mask that are read, `!x` passes
what is read, and `@` is `AscendC::Reg::`.
"""

import re
from collections.abc import Iterator
from itertools import product

from ascendsim.isa.c_api.codegen.forwards import forward
from ascendsim.isa.dtypes import BY_CODE
from ascendsim.isa.numbers.conversions import RoundMode

Row = tuple[str, str]
_WIDTHS = {8: "uint8_t", 16: "uint16_t", 32: "uint32_t"}
_PATTERNS = "ALL VL1 VL2 VL3 VL4 VL8 VL16 VL32 VL64 VL128 M3 M4 H Q ALLF"
_BARRIERS = (
    "VV_ALL VST_VLD VLD_VST VST_VST VS_ALL VST_LD VLD_ST VST_ST SV_ALL ST_VLD LD_VST ST_VST SS_ALL ST_LD LD_ST ST_ST"
)
_ACCESSES = {
    "VST": "VEC_STORE",
    "VLD": "VEC_LOAD",
    "ST": "SCALAR_STORE",
    "LD": "SCALAR_LOAD",
    "V": "VEC_ALL",
    "S": "SCALAR_ALL",
}
_UPDATE = "@PostLiteral::POST_MODE_UPDATE"
_SAME = "std::remove_cv_t<T>"

_UNARY = "abs:Abs neg:Neg relu:Relu not:Not exp:Exp sqrt:Sqrt ln:Ln copy:Move duplicate:Duplicate squeeze:Squeeze"
_BINARY = """add:Add sub:Sub mul:Mul div:Div max:Max min:Min and:And or:Or xor:Xor prelu:Prelu abs_sub:AbsSub
    madd:MulDstAdd select:Select"""
_WITH_SCALAR = """add_scalar:Adds mul_scalar:Muls max_scalar:Maxs min_scalar:Mins leakyrelu:LeakyRelu axpy:Axpy"""
_TRUNCATIONS = "ceil:CEIL floor:FLOOR rint:RINT round:ROUND trunc:TRUNC"

# The distribution for elements of 8, 16 and 32 bits, under each of its names.
_LOADS = {
    "": "NORM NORM NORM",
    "_brc _brc_elem": "BRC_B8 BRC_B16 BRC_B32",
    "_upsample": "US_B8 US_B16",
    "_downsample": "DS_B8 DS_B16",
    "_unpack": "UNPACK_B8 UNPACK_B16 UNPACK_B32",
    "_unpack_v2 _unpack4": "UNPACK4_B8",
    "_brc_v2 _brc_datablock": "BLK BLK BLK",
    "_brc_v3 _brc_elem2datablock": "- E2B_B16 E2B_B32",
}
_STORES = {
    "": "NORM_B8 NORM_B16 NORM_B32",
    "_pack": "- PACK_B16 PACK_B32 PACK_B64",
    "_pack_v2 _pack_quarter": "- - PACK4_B32",
}

_ROUNDINGS = {
    "rn": RoundMode.CAST_RINT,
    "rna": RoundMode.CAST_ROUND,
    "rd": RoundMode.CAST_FLOOR,
    "ru": RoundMode.CAST_CEIL,
    "rz": RoundMode.CAST_TRUNC,
    "ro": RoundMode.CAST_ODD,
    "rh": RoundMode.CAST_HYBRID,
}
_CAST_TYPES = {
    "half": "half",
    "float": "float",
    "bfloat16": "bfloat16_t",
    "hif8": "hifloat8_t",
    "e4m3": "fp8_e4m3fn_t",
    "e5m2": "fp8_e5m2_t",
    "e2m1x2": "fp4x2_e2m1_t",
    "e1m2x2": "fp4x2_e1m2_t",
    "int4x2": "int4b_t",
}
_FIVE = "rn rna rd ru rz"
# By their roundings and whether they have a saturating form: source>target.
CASTS = {
    (
        "",
        False,
    ): """e4m3>float e5m2>float hif8>float hif8>half half>float bfloat16>float int16>float int8>half uint8>half
        int4x2>int16 int4x2>half int4x2>bfloat16 e2m1x2>bfloat16 e1m2x2>bfloat16 int8>int16 int8>int32 int16>int32
        int16>uint32 int32>int64 uint8>uint16 uint8>uint32 uint16>uint32""",
    ("", True): """int16>uint8 uint16>uint8 int32>uint8 int32>int16 int32>uint16 uint32>uint8 uint32>int16 uint32>uint16
        int64>int32""",
    (_FIVE, False): "half>bfloat16 half>int32 int16>half int32>float int64>float bfloat16>e2m1x2 bfloat16>e1m2x2",
    (
        _FIVE,
        True,
    ): """bfloat16>half bfloat16>int32 half>int4x2 half>int8 half>uint8 half>int16 float>bfloat16 float>int16
        float>int32 float>int64""",
    (f"{_FIVE} ro", True): "float>half",
    ("rna rh", True): "half>hif8 float>hif8",
    ("rn", True): "float>e4m3 float>e5m2",
}


def functions() -> Iterator[str]:
    yield '#if ASCENDSIM_HAS_C_API_C310\n#include "ascendsim/c_api_registers.h"'
    yield from _types_and_tags()
    for prototype, expression in (*_arithmetic(), *_across_lanes(), *_masks(), *_loads(), *_stores(), *_casts()):
        yield forward(*map(_expanded, (prototype, expression)))
    yield "#endif"


def _expanded(text: str) -> str:
    text = re.sub(r"\bV<(\w+)>&", r"::ascendsim::Lanes<\1>&", text)
    text = re.sub(r"\bV<(\w+)>", r"const ::ascendsim::Lanes<\1>&", text)
    text = re.sub(r"\bM\b(?!&)", "const M&", text).replace("M&", "vector_bool&")
    return re.sub(r"!(\w+)", r"::ascendsim::Source(\1)", text).replace("@", "::AscendC::Reg::")


def _pairs(text: str) -> Iterator[list[str]]:
    return (pair.split(":") for pair in text.split())


def _types_and_tags() -> Iterator[str]:
    for dtype in BY_CODE.values():
        if dtype.cpp not in ("void", "bool", "double", "complex32", "complex64"):
            yield f"using vector_{dtype.cpp.replace('int4b', 'int4x2')} = ::ascendsim::CVector<{dtype.cpp}>;"
    for name in _PATTERNS.split():
        yield _expanded(f"inline constexpr ::ascendsim::MaskPatternTag<@MaskPattern::{name}> PAT_{name};")
    for name in _BARRIERS.split():
        ends = name[:2] if name.endswith("ALL") else name.split("_")
        source, target = (f"@MemType::{_ACCESSES[end]}" for end in ends)
        yield _expanded(f"inline constexpr ::ascendsim::BarrierTag<{source}, {target}> {name};")


def _arithmetic() -> Iterator[Row]:
    unary, binary = "(V<T>& dst, V<T> src, M mask)", "(V<T>& dst, V<T> a, V<T> b, M mask)"
    for name, function in _pairs(_UNARY):
        yield f"void asc_{name}{unary}", f"@{function}(dst, !src, mask)"
    for name, mode in _pairs(_TRUNCATIONS):
        yield f"void asc_{name}{unary}", f"@Truncate<T, $RoundMode::CAST_{mode}>(dst, !src, mask)"
    for name, function in _pairs(_BINARY):
        yield f"void asc_{name}{binary}", f"@{function}(dst, !a, !b, mask)"
    for name, function in _pairs(_WITH_SCALAR):
        yield f"void asc_{name}(V<T>& dst, V<T> src, {_SAME} value, M mask)", f"@{function}(dst, !src, value, mask)"
    for side in ("Left", "Right"):
        name = f"asc_shift{side.lower()}"
        yield f"void {name}(V<T>& dst, V<T> a, V<U> b, M mask)", f"@Shift{side}(dst, !a, !b, mask)"
        yield f"void {name}_scalar(V<T>& dst, V<T> src, int16_t by, M mask)", f"@Shift{side}s(dst, !src, by, mask)"
    for name in ("lt", "gt", "eq", "le", "ge", "ne"):
        mode = f"<T, $CMPMODE::{name.upper()}>"
        yield f"void asc_{name}(M& dst, V<T> a, V<T> b, M mask)", f"@Compare{mode}(dst, !a, !b, mask)"
        yield f"void asc_{name}_scalar(M& dst, V<T> a, {_SAME} b, M mask)", f"@Compares{mode}(dst, !a, b, mask)"
    for name in ("Add", "Sub"):
        first = "M& carry, V<T>& dst, V<T> a, V<T> b"
        yield f"void asc_{name.lower()}({first}, M mask)", f"@{name}(carry, dst, !a, !b, mask)"
        yield f"void asc_{name.lower()}c({first}, M in, M mask)", f"@{name}C(carry, dst, !a, !b, !in, mask)"
    yield "void asc_mull(V<T>& low, V<T>& high, V<T> a, V<T> b, M mask)", "@Mull(low, high, !a, !b, mask)"
    for suffix, place in (("", "ZERO"), ("_v2", "ONE")):
        layout = f"@RegLayout::{place}"
        scaled = f"@MulsCast<T, U, float, {layout}>(dst, !src, value, mask)"
        yield f"void asc_muls{suffix}(V<T>& dst, V<U> src, float value, M mask)", scaled
        yield (
            f"void asc_exp_sub{suffix}(V<T>& dst, V<U> a, V<U> b, M mask)",
            f"@ExpSub<T, U, {layout}>(dst, !a, !b, mask)",
        )
    yield f"void asc_duplicate_scalar(V<T>& dst, {_SAME} value, M mask)", "@Duplicate(dst, value, mask)"
    yield f"void asc_duplicate_scalar(V<T>& dst, {_SAME} value)", "@Duplicate(dst, value)"


def _across_lanes() -> Iterator[Row]:
    between = "(V<T>& dst, V<U> src, M mask)"
    for kind in ("SUM", "MAX", "MIN"):
        for suffix, function in (("", "Reduce"), ("_datablock", "ReduceDataBlock")):
            yield (
                f"void asc_reduce_{kind.lower()}{suffix}{between}",
                f"@{function}<@ReduceType::{kind}>(dst, src, mask)",
            )
    yield f"void asc_pair_reduce_sum{between}", "@PairReduceElem(dst, src, mask)"
    for name in ("asc_squeeze_v2", "asc_squeeze_with_status"):
        yield f"void {name}{between}", "@Squeeze<T, @GatherMaskMode::STORE_REG>(dst, !src, mask)"
    yield "void asc_unsqueeze(V<T>& dst, M mask)", "@Unsqueeze(dst, mask)"
    yield "typename = void|void asc_clear_ar_spr()", "@ClearSpr<$SpecialPurposeReg::AR>()"
    for name in ("asc_get_ar_spr", "asc_get_squeeze_status"):
        yield f"int64_t {name}()", "$GetSpr<$SpecialPurposeReg::AR>()"
    for suffix, order in (("", "INCREASE"), ("_descend", "DECREASE")):
        yield (
            f"void asc_arange{suffix}(V<T>& dst, {_SAME} first)",
            f"@Arange<T, @IndexOrder::{order}_ORDER>(dst, first)",
        )
    for name, kind in (("frequency", "FREQUENCY"), ("cumulative", "ACCUMULATE")):
        for half in "01":
            options = f"U, T, @HistogramsBinType::BIN{half}, @HistogramsType::{kind}"
            yield f"void asc_{name}_histogram_bin{half}{between}", f"@Histograms<{options}>(dst, !src, mask)"
    yield "void asc_gather(V<T>& dst, V<T> src, V<I> index)", "@Gather(dst, !src, !index)"
    for name, function in (("intlv", "Interleave"), ("deintlv", "DeInterleave")):
        yield f"void asc_{name}(V<T>& first, V<T>& second, V<T> a, V<T> b)", f"@{function}(first, second, !a, !b)"
        for bits, cpp in _WIDTHS.items():
            yield (
                f"void asc_{name}_b{bits}(M& first, M& second, M a, M b)",
                f"@{function}<{cpp}>(first, second, !a, !b)",
            )
    halves = {"pack pack_to_low unpack_lower": "LOWEST", "pack_v2 pack_to_high unpack_upper": "HIGHEST"}
    for names, half in halves.items():
        for name in names.split():
            function, part = "UnPack" if name.startswith("un") else "Pack", f"@HighLowPart::{half}"
            yield f"void asc_{name}(V<T>& dst, V<U> src)", f"@{function}<T, U, {part}>(dst, !src)"
            yield f"void asc_{name}(M& dst, M src)", f"@{function}<{part}>(dst, !src)"


def _masks() -> Iterator[Row]:
    for name in ("And", "Or", "Xor", "Select"):
        yield f"void asc_{name.lower()}(M& dst, M a, M b, M mask)", f"@{name}(dst, !a, !b, mask)"
    yield "void asc_not(M& dst, M src, M mask)", "@Not(dst, !src, mask)"
    yield "void asc_copy(M& dst, M src, M mask)", "@Move(dst, !src, mask)"
    yield "void asc_copy(M& dst, M src)", "@Move(dst, !src)"
    yield "void asc_copy(M& dst, V<T> src, int16_t part)", "::ascendsim::MaskFromPart<T>(dst, !src, part)"
    steps = "::ascendsim::LoopCounters at, uint32_t step0, uint32_t step1 = 0, uint32_t step2 = 0, uint32_t step3 = 0"
    for bits, cpp in _WIDTHS.items():
        for name in ("asc_create_mask", "pset"):
            prototype = f"@MaskPattern pattern|vector_bool {name}_b{bits}(::ascendsim::MaskPatternTag<pattern>)"
            yield prototype, f"@CreateMask<{cpp}, pattern>()"
        yield f"vector_bool asc_update_mask_b{bits}(uint32_t& left)", f"@UpdateMask<{cpp}>(left)"
        for name in ("update_addr", "create_iter"):
            address = f"::ascendsim::AddressInLoops<{cpp}>(at, step0, step1, step2, step3)"
            yield f"addr_reg asc_{name}_reg_b{bits}({steps})", address
        if bits > 8:
            yield f"vector_bool asc_get_mask_spr_b{bits}()", f"@MoveMask<{cpp}>()"
    for name in ("asc_mem_bar", "mem_bar"):
        yield f"@MemType a, @MemType b|void {name}(::ascendsim::BarrierTag<a, b>)", "@LocalMemBar<a, b>()"


def _distribution(kind: str, names: str) -> tuple[str, str]:
    """The expression that picks one by the width of T, and a check that there is one."""
    choices = [*names.split(), "-", "-", "-"][:4]
    if choices[0].startswith("NORM"):
        choices[3] = "NORM"
    fits = " || ".join(f"sizeof(T) == {1 << index}" for index, name in enumerate(choices) if name != "-")
    listed = ", ".join(f"@{kind}::DIST_{name.replace('-', 'NORM')}" for name in choices)
    return f"::ascendsim::ByWidth<T>({listed})", f'static_assert({fits}, "not for elements of this width"); '


def _addressed(name: str, before: str, after: str, call: str, dist: tuple[str, str], shift: str) -> Iterator[Row]:
    """The four ways to give an address. `call` has places for template arguments and the address."""
    chosen, check = dist
    plain = check + call.replace("OPTIONS", chosen)
    yield f"void {name}({before}{after})", plain.format("address")
    yield f"void {name}({before}, int32_t offset{after})", plain.format(shift)
    yield f"void {name}({before}, addr_reg offset{after})", plain.format("address, offset")
    stem, version = re.fullmatch(r"(.*?)(_v\d)?", name).groups("")  # type: ignore[union-attr]
    moving = f"void {stem}_postupdate{version}({before.replace('U* ', 'U*& ')}, int32_t offset{after})"
    yield moving, check + call.replace("OPTIONS", f"{_UPDATE}, {chosen}").format("address, offset")


_ELEMENTS_ON, _BYTES_ON = "address + offset", "::ascendsim::BytesOn(address, offset)"
_IN_BLOCKS = "uint16_t block_stride, uint16_t repeat_stride, M mask"


def _in_blocks(name: str, function: str, before: str, operands: str) -> Iterator[Row]:
    for suffix, mode in (("", "NORMAL"), ("_postupdate", "UPDATE")):
        options = f"U, @DataCopyMode::DATA_BLOCK_COPY, @PostLiteral::POST_MODE_{mode}"
        first = before.replace("U* ", "U*& ") if suffix else before
        yield (
            f"void {name}{suffix}({first}, {_IN_BLOCKS})",
            f"@{function}<{options}>({operands}, block_stride, repeat_stride, mask)",
        )


def _loads() -> Iterator[Row]:
    one = "V<T>& dst, U* address"
    for suffixes, names in _LOADS.items():
        for suffix in suffixes.split(" "):
            call, dist = "@LoadAlign<U, OPTIONS>(dst, {})", _distribution("LoadDist", names)
            yield from _addressed(f"asc_loadalign{suffix}", one, "", call, dist, _ELEMENTS_ON)
    call, dist = (
        "@LoadAlign<U, OPTIONS>(first, second, {})",
        _distribution("LoadDist", "DINTLV_B8 DINTLV_B16 DINTLV_B32"),
    )
    yield from _addressed(
        "asc_loadalign_deintlv", "V<T>& first, V<T>& second, U* address", "", call, dist, _ELEMENTS_ON
    )
    for suffix, name in (("", "NORM"), ("_upsample", "US"), ("_downsample", "DS")):
        call, dist = "@LoadAlign<U, OPTIONS>(dst, {})", (f"@MaskDist::DIST_{name}", "")
        yield from _addressed(f"asc_loadalign{suffix}", "M& dst, U* address", "", call, dist, _BYTES_ON)
    yield from _in_blocks("asc_loadalign", "LoadAlign", one, "dst, address")
    yield f"void asc_load({one})", "@Load(dst, address)"
    yield "void asc_loadunalign_pre(vector_load_unalign& state, U* address)", "@LoadUnAlignPre(state, address)"
    yield (
        "void asc_loadunalign_pre(vector_load_unalign& state, U* address, addr_reg offset)",
        "@LoadUnAlignPre(state, address, offset)",
    )
    first, call = "V<T>& dst, vector_load_unalign& state", "@LoadUnAlign(dst, state, address"
    yield f"void asc_loadunalign({first}, U* address)", f"{call})"
    yield f"void asc_loadunalign_postupdate({first}, U*& address, uint32_t count)", f"{call}, count)"
    yield (
        f"void asc_loadunalign_postupdate({first}, U* address, addr_reg& offset, uint32_t step)",
        f"{call}, offset, step)",
    )
    yield f"void asc_gather({one}, V<I> index, M mask)", "@Gather(dst, address, !index, mask)"
    yield f"void asc_gather_datablock({one}, V<I> index, M mask)", "@GatherB(dst, address, !index, mask)"
    yield f"void asc_gather_datablock({one}, V<I> index)", "@GatherB(dst, address, !index, @CreateMask<uint8_t>())"


def _stores() -> Iterator[Row]:
    one, every = "U* address, V<T> src", "@CreateMask<uint8_t>()"
    for suffixes, names in _STORES.items():
        for suffix in suffixes.split(" "):
            call, dist = "@StoreAlign<U, OPTIONS>({})", _distribution("StoreDist", names)
            rows = _addressed(f"asc_storealign{suffix}", one, ", M mask", call, dist, _ELEMENTS_ON)
            yield from _storing(rows, "!src", ", mask")
    dist = _distribution("StoreDist", "FIRST_ELEMENT_B8 FIRST_ELEMENT_B16 FIRST_ELEMENT_B32")
    yield from _storing(_addressed("asc_storealign_1st", one, "", call, dist, _ELEMENTS_ON), "!src", f", {every}")
    two, dist = "U* address, V<T> a, V<T> b", _distribution("StoreDist", "INTLV_B8 INTLV_B16 INTLV_B32")
    yield from _storing(_addressed("asc_storealign_intlv", two, "", call, dist, _ELEMENTS_ON), "!a, !b", f", {every}")
    for suffix, name in (("", "NORM"), ("_pack", "PACK")):
        rows = _addressed(
            f"asc_storealign{suffix}", "U* address, M src", "", call, (f"@MaskDist::DIST_{name}", ""), _BYTES_ON
        )
        yield from _storing(rows, "!src", "")
    yield from _in_blocks("asc_storealign", "StoreAlign", one, "address, !src")
    yield f"void asc_store({one})", "@Store(address, !src)"
    yield f"void asc_store({one}, uint32_t count)", "@Store(address, !src, count)"
    yield f"void asc_scatter({one}, V<I> index, M mask)", "@Scatter(address, !src, !index, mask)"
    yield "void asc_scatter(V<T> src, U* address, V<I> index, M mask)", "@Scatter(address, !src, !index, mask)"
    state, call = "vector_store_unalign& state", "@StoreUnAlign(address, !src, state"
    yield f"void asc_storeunalign(U* address, {state}, V<T> src, uint32_t count)", f"{call}, count)"
    yield f"void asc_storeunalign_postupdate(U*& address, {state}, V<T> src, uint32_t count)", f"{call}, count)"
    yield f"void asc_storeunalign_postupdate(U* address, {state}, V<T> src, addr_reg& offset)", f"{call}, offset)"
    yield f"void asc_storeunalign_postupdate(U* address, {state}, V<T> src)", f"{call})"
    yield f"void asc_storeunalign_postupdate(U*& address, {state}, M src)", f"{call})"
    call = "@StoreUnAlignPost(address, state"
    yield f"void asc_storeunalign_post(U* address, {state})", f"{call})"
    yield f"void asc_storeunalign_post(U* address, {state}, int32_t offset)", f"{call}, offset)"
    yield f"void asc_storeunalign_post(U* address, {state}, addr_reg offset)", f"{call}, offset)"
    yield f"void asc_storeunalign_post_postupdate(U*& address, {state}, int32_t offset)", f"{call}, offset)"


def _storing(rows: Iterator[Row], sources: str, mask: str) -> Iterator[Row]:
    """A store names its registers between its address and any offset, and its mask last."""
    for prototype, call in rows:
        if call.endswith("(address, offset)"):
            yield prototype, f"{call.removesuffix('offset)')}{sources}, offset{mask})"
        else:
            yield prototype, f"{call[:-1]}, {sources}{mask})"


def conversions() -> Iterator[tuple[str, str, str, int, bool, RoundMode]]:
    """Each function's name, its target and source types, which of the narrow lanes it uses, and how it converts."""
    bits = {dtype.cpp: dtype.bits for dtype in BY_CODE.values()}
    for (roundings, can_saturate), pairs in CASTS.items():
        for pair in pairs.split():
            source, target = (_CAST_TYPES.get(name, f"{name}_t") for name in pair.split(">"))
            places = max(bits[source], bits[target]) // min(bits[source], bits[target])
            for rounding, saturates, place in product(roundings.split(" "), {False, can_saturate}, range(places)):
                suffixes = [rounding, "sat" * saturates, f"v{place + 1}" * bool(place)]
                name = "_".join(filter(None, ["asc", pair.replace(">", "2"), *suffixes]))
                yield name, target, source, place, saturates, _ROUNDINGS.get(rounding, RoundMode.CAST_NONE)


def _casts() -> Iterator[Row]:
    for name, target, source, place, saturates, mode in conversions():
        options = f"{target}, {source}, {place}, {int(saturates)}, {mode.value}"
        yield f"void {name}(V<T>& dst, V<U> src, M mask)", f"::ascendsim::ConvertLanes<{options}>(dst, src, mask)"
