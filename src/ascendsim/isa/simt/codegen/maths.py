"""The float and integer libraries. What the C library has is used as it is."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ascendsim.isa.simt.codegen.forms import function, in_class_namespace, typed

# Name without its f: the parameters' names, and the value, computed in double.
_FLOATS = {
    "rsqrt": ("x", "1 / sqrt(double(x))"),
    "rcbrt": ("x", "1 / cbrt(double(x))"),
    "rhypot": ("xy", "1 / hypot(double(x), double(y))"),
    "norm3d": ("abc", "hypot(hypot(double(a), double(b)), double(c))"),
    "rnorm3d": ("abc", "1 / hypot(hypot(double(a), double(b)), double(c))"),
    "norm4d": ("abcd", "hypot(hypot(double(a), double(b)), hypot(double(c), double(d)))"),
    "rnorm4d": ("abcd", "1 / hypot(hypot(double(a), double(b)), hypot(double(c), double(d)))"),
    "erfinv": ("x", "$InverseErf(x)"),
    "erfcinv": ("x", "$InverseErfc(x)"),
    "erfcx": ("x", "$ScaledErfc(x)"),
    "normcdf": ("x", "erfc(-x * M_SQRT1_2) / 2"),
    "normcdfinv": ("x", "-M_SQRT2 * $InverseErfc(2.0 * x)"),
    "cyl_bessel_i0": ("x", "$BesselI(0, x)"),
    "cyl_bessel_i1": ("x", "$BesselI(1, x)"),
    "fdivide": ("xy", "x / y"),
    "__fdivide": ("xy", "x / y"),
    "__saturate": ("x", "fminf(fmaxf(x, 0), 1)"),
}
_IN_NEWER_C = {"sinpi": "$SinPi(x)", "cospi": "$CosPi(x)", "tanpi": "$SinPi(x) / $CosPi(x)"}
_INT, _UINT, _LL, _ULL = "int", "unsigned int", "long long", "unsigned long long"
_SIGNED, _UNSIGNED = (_INT, "long", _LL), (_UINT, "unsigned long", _ULL)
_LARGER, _SMALLER = "x < y ? y : x", "y < x ? y : x"
_COMPARED = (*_SIGNED, *_UNSIGNED, "short", "unsigned short", "char", "unsigned char", "float")
# The name, the types it takes, its parameters' names, its value, and its result if that is another type.
_INTEGERS: list[tuple[str, tuple[str, ...], str, str, str]] = [
    ("max", _COMPARED, "xy", _LARGER, ""),
    ("min", _COMPARED, "xy", _SMALLER, ""),
    *((f"{prefix}max", (kind,), "xy", _LARGER, "") for prefix, kind in (("u", _UINT), ("ll", _LL), ("ull", _ULL))),
    *((f"{prefix}min", (kind,), "xy", _SMALLER, "") for prefix, kind in (("u", _UINT), ("ll", _LL), ("ull", _ULL))),
    ("__mulhi", (_INT,), "xy", "$HighHalf(x, y)", ""),
    ("__umulhi", (_UINT,), "xy", "$HighHalf(x, y)", ""),
    ("__mul64hi", (_LL,), "xy", "$HighHalf(x, y)", ""),
    ("__umul64hi", (_ULL,), "xy", "$HighHalf(x, y)", ""),
    ("__mul_i32toi64", (_INT,), "xy", "int64_t(x) * y", _LL),
    ("__mul_i32toi64", (_UINT,), "xy", "uint64_t(x) * y", _ULL),
    ("__mul24", (_INT,), "xy", "(int(uint32_t(x) << 8) >> 8) * (int(uint32_t(y) << 8) >> 8)", ""),
    ("__umul24", (_UINT,), "xy", "(x & 0xffffff) * (y & 0xffffff)", ""),
    ("__brev", _UNSIGNED, "x", "$Reversed(x)", ""),
    ("__clz", _SIGNED, "x", "$LeadingZeros(x)", _INT),
    ("__ffs", _SIGNED, "x", "__builtin_ffsll(x)", _INT),
    ("__popc", _UNSIGNED, "x", "__builtin_popcountll(x)", _INT),
    ("__byte_perm", (_UINT,), "xys", "$PermutedBytes(uint64_t(y) << 32 | x, s)", ""),
    ("__usad", (_UINT,), "xyz", "(x < y ? y - x : x - y) + z", ""),
    ("__hadd", (_INT,), "xy", "(int64_t(x) + y) >> 1", ""),
    ("__rhadd", (_INT,), "xy", "(int64_t(x) + y + 1) >> 1", ""),
    ("__uhadd", (_UINT,), "xy", "(uint64_t(x) + y) >> 1", ""),
    ("__urhadd", (_UINT,), "xy", "(uint64_t(x) + y + 1) >> 1", ""),
    ("__int_as_float", (_INT,), "x", "__builtin_bit_cast(float, x)", "float"),
    ("__uint_as_float", (_UINT,), "x", "__builtin_bit_cast(float, x)", "float"),
    ("__float_as_int", ("float",), "x", "__builtin_bit_cast(int, x)", _INT),
    ("__float_as_uint", ("float",), "x", "__builtin_bit_cast(unsigned int, x)", _UINT),
]
_LARGEST = (2 - 2**-23) * 2.0**127
_FLOAT_CONSTANTS = {
    **{"ZERO": 0.0, "NEG_ZERO": -0.0, "ONE": 1.0, "THIRD": 1 / 3, "TRIG_PLOSS": 105615.0},
    **{"MIN_DENORM": 2.0**-149, "MAX_NORMAL": _LARGEST, "NORM_HUGE": _LARGEST},
    **{"SQRT_HALF": 0.5**0.5, "SQRT_HALF_HI": 0.5**0.5, "SQRT_HALF_LO": 1.210161749e-08, "SQRT_TWO": 2**0.5},
    **{"PI": math.pi, "PIO2": math.pi / 2, "PIO4": math.pi / 4, "PIO8": math.pi / 8, "3PIO4": 3 * math.pi / 4},
    **{"2_OVER_PI": 2 / math.pi, "2OPI": 2 / math.pi, "SQRT_2_OVER_PI": (2 / math.pi) ** 0.5},
    **{"MINUS_PIO2_HI": -math.pi / 2, "MINUS_PIO2_LO": 4.371139e-8},
    **{"L2E": math.log2(math.e), "L2T": math.log2(10), "LG2": math.log10(2), "LGE": math.log10(math.e)},
    **{"LN2": math.log(2), "SCALAR_LN2": math.log(2), "LNT": math.log(10), "LNPI": math.log(math.pi)},
    **{f"TWO_TO_{power}".replace("-", "M"): 2.0**power for power in (-126, 23, 24, 31, 32, 126)},
}
_OTHER_CONSTANTS = {
    **{
        "INF_F": "__builtin_inff()",
        "NAN_F": '__builtin_nanf("0x3fffff")',
        "REMQUO_BITS_F": "3U",
        "REMQUO_MASK_F": "7U",
    },
    **{"MAN_BIT_FLOAT_U": "0x7FFFFFU", "EXP_BIT_FLOAT_U": "0x7F800000U", "NEG_SIGN_BIT_U": "0x80000000U"},
    **{"INF_U": "0x7F800000U", "MIN_VAL_S": "0x80000000", "INT32_INF_S": "0x7F800000", "MAX_VAL_S": "0x7FFFFFFF"},
}
# In AscendC::Simt, each computed in float by the C function of its name: by the parameters' names.
_CLASS_FLOATS = {
    "x": """Tan Tanh Tanpi Atan Atanh Cos Cosh Cospi Asin Acos Acosh Sin Sinh Sinpi Asinh Exp Exp2 Exp10 Expm1 Sqrt
        Log Log2 Log10 Log1p Logb Cbrt Rcbrt Erf Erfc Erfinv Erfcinv Erfcx Tgamma Lgamma Normcdf J0 J1 Y0 Y1 Round Rint
        Floor Ceil Trunc Rsqrt NearbyInt CylBesselI0:cyl_bessel_i0 CylBesselI1:cyl_bessel_i1""",
    "xy": "Atan2 Hypot Rhypot Pow Fdim Mod:fmod Remainder CopySign NextAfter",
    "xyz": "Norm3d Rnorm3d",
    "xyzw": "Norm4d Rnorm4d",
}
_IS_INTEGER = "std::is_integral_v<T>"
# With T and U for types: the name, the result, the parameters and the value.
_CLASS_OTHERS = [
    ("Abs", "T", "T x", f"{_IS_INTEGER} ? T(x < T(0) ? -x : x) : T(fabsf(x))"),
    ("Max", "T", "T x, T y", f"{_IS_INTEGER} ? ({_LARGER}) : T($Larger(x, y))"),
    ("Min", "T", "T x, T y", f"{_IS_INTEGER} ? ({_SMALLER}) : T($Smaller(x, y))"),
    ("Fma", "T", "T x, T y, T z", "std::is_same_v<T, float> ? T(fmaf(x, y, z)) : T(double(x) * double(y) + double(z))"),
    (
        "UintDiv",
        "T",
        "T dividend, T magic, T shift",
        "((unsigned __int128)$HighHalf(dividend, magic) + dividend) >> shift",
    ),
    ("MulHi", "T", "T x, T y", "$HighHalf(x, y)"),
    ("Brev", "T", "T x", "$Reversed(x)"),
    ("Clz", "int32_t", "T x", "$LeadingZeros(x)"),
    ("Popc", "int32_t", "T x", "__builtin_popcountll(std::make_unsigned_t<T>(x))"),
    ("Ffs", "int32_t", "T x", "__builtin_ffsll(x)"),
    ("BytePerm", "T", "T x, T y, T s", "__byte_perm(x, y, s)"),
    ("IsFinite", "bool", "T x", "__builtin_isfinite(float(x))"),
    ("IsNan", "bool", "T x", "__builtin_isnan(float(x))"),
    ("IsInf", "bool", "T x", "__builtin_isinf(float(x))"),
    ("Ilogb", "int", "T x", "ilogbf(x)"),
    ("Sincos", "void", "T x, T& s, T& c", "void((s = sinf(x), c = cosf(x)))"),
    ("Sincospi", "void", "T x, T& s, T& c", "sincospif(x, &s, &c)"),
    ("RemQuo", "T", "T x, T y, U* quo", "$RemainderAndQuotient(x, y, quo)"),
    ("Frexp", "T", "T x, U& exp", "$FractionAndExponent(x, &exp)"),
    ("Ldexp", "T", "T x, U exp", "ldexpf(x, exp)"),
    ("ScaLbn", "T", "T x, U n", "scalblnf(x, n)"),
    ("Norm", "U", "T n, U* a", "normf(n, a)"),
    ("Rnorm", "U", "T n, U* a", "rnormf(n, a)"),
    ("Jn", "U", "T n, U x", "jnf(n, x)"),
    ("Yn", "U", "T n, U x", "ynf(n, x)"),
]


def functions() -> Iterator[str]:
    yield from (f"#define ASCRT_{name}_F ({value!r}F)" for name, value in _FLOAT_CONSTANTS.items())
    yield from (f"#define ASCRT_{name} {value}" for name, value in _OTHER_CONSTANTS.items())
    # As templates they give way to the C library's own, where a new one has them, and to the user's.
    for name, (letters, value) in (_FLOATS | {name: ("x", value) for name, value in _IN_NEWER_C.items()}).items():
        yield function("float", f"{name}f", typed("float", letters), value, "int = 0")
    yield function(
        "void", "sincospif", "float x, float* s, float* c", "void((*s = $SinPi(x), *c = $CosPi(x)))", "int = 0"
    )
    yield function("float", "normf", "int n, const float* a", "$Norm(n, a)", "int = 0")
    yield function("float", "rnormf", "int n, const float* a", "1 / $Norm(n, a)", "int = 0")
    for name, types, letters, value, result in _INTEGERS:
        yield from (function(result or each, name, typed(each, letters), value, "int = 0") for each in types)
    yield function(_UINT, "__sad", f"int x, int y, {_UINT} z", "uint32_t(x < y ? int64_t(y) - x : int64_t(x) - y) + z")


def class_functions() -> Iterator[str]:
    lines = ["enum class SatMode { NO_SAT = 0, SAT };"]
    for letters, names in _CLASS_FLOATS.items():
        for name, _, in_c in (entry.partition(":") for entry in names.split()):
            value = f"::{in_c or name.lower()}f({', '.join(letters)})"
            lines.append(function("T", name, typed("T", letters), value, "typename T"))
    for name, result, parameters, value in _CLASS_OTHERS:
        lines.append(function(result, name, parameters, value, "typename T" + ", typename U" * ("U" in parameters)))
    template = "typename T, typename U, RoundMode roundMode, SatMode satMode = SatMode::NO_SAT"
    lines.append(function("T", "Cast", "U x", "$Convert<T, roundMode, satMode == SatMode::SAT>(x)", template))
    yield from in_class_namespace(lines)
