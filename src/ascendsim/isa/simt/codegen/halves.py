"""Conversions in each rounding mode, and the half, bfloat16 and 8-bit libraries."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.isa.simt.codegen.forms import function, typed


class Narrow(NamedTuple):
    word: str  # in the names of functions
    type: str
    pair: str
    constants: str
    infinity: int
    one: int


HALF = Narrow("half", "half", "half2", "FP16", 0x7C00, 0x3C00)
BFLOAT16 = Narrow("bfloat16", "bfloat16_t", "bfloat16x2_t", "BF16", 0x7F80, 0x3F80)

_INTEGERS = {"int": "int", "uint": "unsigned int", "ll": "long long", "ull": "unsigned long long"}
_TYPES = _INTEGERS | {"float": "float", "half": "half", "bfloat16": "bfloat16_t"}
_MODES = {"rn": "RINT", "rz": "TRUNC", "rd": "FLOOR", "ru": "CEIL", "rna": "ROUND"}
_SATURATING = {("float", "half"), ("float", "bfloat16"), ("int", "half"), ("uint", "half"), ("bfloat16", "half")}
_LIBRARY = "cos sin tanh exp exp2 exp10 log log2 log10 sqrt rsqrt floor rint ceil trunc"
_NAN = "(x != x || y != y)"
_ORDERS = {"eq": "x == y", "ne": "x < y || x > y", "le": "x <= y", "ge": "x >= y", "lt": "x < y", "gt": "x > y"}
_FUSED = "double(x) * double(y) + double(z)"
# The name, that of its form for pairs, the parameters' names and the value.
_ARITHMETIC = [
    *((f"h{name}", f"h2{name}", "x", f"{name}f(x)") for name in _LIBRARY.split()),
    ("hrcp", "h2rcp", "x", "1 / float(x)"),
    *(
        (f"__h{name}", f"__h{name}x2", "xy", f"x {sign} y")
        for name, sign in zip(("add", "sub", "mul", "div"), "+-*/", strict=True)
    ),
    ("__hneg", "__hnegx2", "x", "-x"),
    ("__habs", "__habsx2", "x", "fabsf(x)"),
    ("__hfma", "__hfmax2", "xyz", _FUSED),
    ("__hfma_relu", "__hfmax2_relu", "xyz", f"{_FUSED} < 0 ? 0 : {_FUSED}"),
    ("__hmax", "__hmaxx2", "xy", "$Larger(x, y)"),
    ("__hmin", "__hminx2", "xy", "$Smaller(x, y)"),
    ("__hmax_nan", "__hmaxx2_nan", "xy", f"{_NAN} ? NAN : $Larger(x, y)"),
    ("__hmin_nan", "__hminx2_nan", "xy", f"{_NAN} ? NAN : $Smaller(x, y)"),
]
# Templates cost nothing to compile until they are used.
_LAZY = "int = 0"


def wide_conversions() -> Iterator[str]:
    yield from _conversions("float", "float")
    for integer in _INTEGERS:
        yield from _conversions("float", integer)
        yield from _conversions(integer, "float")


def functions(narrow: Narrow) -> Iterator[str]:
    word, one, pair = narrow.word, narrow.type, narrow.pair
    yield function(one, f"__ushort_as_{word}", "unsigned short x", f"{one}::FromBits(x)")
    bits = {"INF": narrow.infinity, "MAX_NORMAL": narrow.infinity - 1, "MIN_DENORM": 1, "NAN": 0x7FFF}
    for name, value in (bits | {"NEG_ZERO": 0x8000, "ONE": narrow.one, "ZERO": 0}).items():
        yield f"#define ASCRT_{name}_{narrow.constants} __ushort_as_{word}({value:#x})"
    yield from _narrow_conversions(narrow)
    yield from _rearrangements(narrow)
    for name, pair_name, letters, formula in _ARITHMETIC:
        yield function(one, name, typed(one, letters), formula, _LAZY)
        yield function(pair, pair_name, typed(pair, letters), "{{{}, {}}}".format(*_halves(name, letters)), _LAZY)
    product = "{__hfma(-x.y, y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))}"
    yield function(pair, "__hcmadd", typed(pair, "xyz"), product, _LAZY)
    yield function("bool", "__hisnan", f"{one} x", "x != x", _LAZY)
    yield function("bool", "__hisinf", f"{one} x", "__builtin_isinf(float(x))", _LAZY)
    yield function(pair, "__isnanx2", f"{pair} x", "{x.x != x.x, x.y != x.y}", _LAZY)
    for name, test in (_ORDERS | {f"{name}u": f"{_NAN} || {test}" for name, test in _ORDERS.items()}).items():
        low, high = _halves(f"__h{name}", "xy")
        yield function("bool", f"__h{name}", typed(one, "xy"), test, _LAZY)
        yield function("bool", f"__hb{name}x2", typed(pair, "xy"), f"{low} && {high}", _LAZY)
        yield function(pair, f"__h{name}x2", typed(pair, "xy"), f"{{{low}, {high}}}", _LAZY)
        mask = f"{low} * 0xffffu | {high} * 0xffff0000u"
        yield function("unsigned int", f"__h{name}x2_mask", typed(pair, "xy"), mask, _LAZY)


def eight_bit_functions() -> Iterator[str]:
    yield "enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };"
    yield "enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };"
    yield "using __asc_fp8x2_storage_t = unsigned short;"
    for source in ("float2", "half2"):
        for suffix, mode in (("rna", "ROUND"), ("rh", "HYBRID")):
            for saturate in ("", "_sat"):
                settings = f"AscendC::RoundMode::CAST_{mode}, {int(bool(saturate))}"
                parts = ", ".join(f"{{ascendsim::ToHiFloat8(x.{field}, {settings})}}" for field in "xy")
                yield function("hifloat8x2_t", f"__{source}2hif82_{suffix}{saturate}", f"{source} x", f"{{{parts}}}")
        parts = ", ".join(f"ascendsim::FromHiFloat8(x.{field}.bits_)" for field in "xy")
        yield function(source, f"__hif822{source}", "hifloat8x2_t x", f"{{{parts}}}")
    for name in ("e4m3", "e5m2"):
        yield function("float2", f"__{name}x22float2", f"float8_{name}x2_t x", "{x.x, x.y}")

    def packed(name: str, saturate: int) -> str:
        convert = f"$Convert<float8_{name}_t, AscendC::RoundMode::CAST_RINT, {saturate}>"
        return f"{convert}(x.x).bits_ | {convert}(x.y).bits_ << 8"

    e4m3, e5m2 = (f"(saturate ? {packed(name, 1)} : {packed(name, 0)})" for name in ("e4m3", "e5m2"))
    parameters = "float2 x, __asc_saturation_t saturate, __asc_fp8_interpretation_t kind"
    yield function("__asc_fp8x2_storage_t", "__asc_cvt_float2_to_fp8x2", parameters, f"kind ? {e5m2} : {e4m3}")


def _halves(name: str, letters: str) -> list[str]:
    return [f"{name}({', '.join(f'{letter}.{field}' for letter in letters)})" for field in "xy"]


def _forms(source: str, target: str) -> Iterator[tuple[str, str]]:
    """Each suffix, with the arguments of Convert."""
    modes = _MODES | ({"ro": "ODD"} if (source, target) == ("float", "half") else {})
    for suffix, mode in modes.items():
        yield suffix, f"{_TYPES[target]}, AscendC::RoundMode::CAST_{mode}"
        if (source, target) in _SATURATING:
            yield f"{suffix}_sat", f"{_TYPES[target]}, AscendC::RoundMode::CAST_{mode}, true"


def _conversions(source: str, target: str) -> Iterator[str]:
    for suffix, settings in _forms(source, target):
        # The settings depend on the template's parameter, so that nothing is instantiated before its use.
        value = f"$Convert<{settings}>(T(x))"
        yield function(
            _TYPES[target],
            f"__{source}2{target}_{suffix}",
            f"{_TYPES[source]} x",
            value,
            f"typename T = {_TYPES[source]}",
        )


def _narrow_conversions(narrow: Narrow) -> Iterator[str]:
    word, one, pair = narrow.word, narrow.type, narrow.pair
    for other in (*_INTEGERS, *(["half"] if narrow is BFLOAT16 else [])):
        yield from _conversions(word, other)
        yield from _conversions(other, word)
    yield from _conversions(word, word)
    yield from _conversions("float", word)
    for suffix, _ in _forms("float", word):
        low, high = _halves(f"__float2{word}_{suffix}", "x")
        yield function(pair, f"__float22{word}2_{suffix}", "float2 x", f"{{{low}, {high}}}", _LAZY)
    yield function(one, f"__float2{word}", "float x", "x")
    yield function("float", f"__{word}2float", f"{one} x", "x")
    yield function(pair, f"__float2{word}2_rn", "float x", "{x, x}")
    yield function(pair, f"__floats2{word}2_rn", "float x, float y", "{x, y}")
    yield function("float2", f"__{word}22float2", f"{pair} x", "{x.x, x.y}")


def _rearrangements(narrow: Narrow) -> Iterator[str]:
    word, one, pair = narrow.word, narrow.type, narrow.pair
    for name in (f"make_{word}2", f"__halves2{word}2"):
        yield function(pair, name, typed(one, "xy"), "{x, y}")
    yield function(pair, f"__{word}2{word}2", f"{one} x", "{x, x}")
    yield function(pair, "__lowhigh2highlow", f"{pair} x", "{x.y, x.x}")
    for side, field in (("low", "x"), ("high", "y")):
        yield function("float", f"__{side}2float", f"{pair} x", f"x.{field}")
        yield function(one, f"__{side}2{word}", f"{pair} x", f"x.{field}")
        yield function(pair, f"__{side}2{word}2", f"{pair} x", f"{{x.{field}, x.{field}}}")
        yield function(pair, f"__{side}s2{word}2", typed(pair, "xy"), f"{{x.{field}, y.{field}}}")
