"""Operations on every pair of edge values, and on random ones, bit for bit.

Where an operation exists for tensors and for registers, both are held to one result. So are the three bodies that round
a float: the tensors', the registers' and the scalar types'.
"""

import ml_dtypes
import numpy as np
import pytest
from helpers import exact
from helpers.operation_table import Case, Table, blank
from isa.basic.vector.cases.lanes import BF16, F16, F32, I8, I16, I32, I64, NEW, OLD, U8, U16, U32, name_of

from ascendsim.isa.dtypes import from_numpy

COUNT = 512
FLOATS = (F32, F16)
PRELUDE = """
#define OVER_REGISTERS(Name, ...) \\
    template <typename T> __simd_vf__ void Name##Lanes(__ubuf__ T* to, __ubuf__ T* x, __ubuf__ T* y, T s) { \\
        Reg::RegTensor<T> a, b, d; \\
        Reg::MaskReg m = Reg::CreateMask<uint8_t>(); \\
        for (uint32_t at = 0; at < 512; at += 256 / sizeof(T)) { \\
            Reg::LoadAlign(a, x + at), Reg::LoadAlign(b, y + at), Reg::LoadAlign(d, to + at); \\
            Reg::__VA_ARGS__; \\
            Reg::StoreAlign(to + at, d, m); \\
        } \\
    }
#define AT(T, tensor) (__ubuf__ T*)tensor.GetPhyAddr()
constexpr Reg::CastTrait kNearest = {
    Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
template <typename T, Reg::StoreDist pack> __simd_vf__ void NarrowLanes(__ubuf__ T* to, __ubuf__ float* x) {
    Reg::RegTensor<float> a;
    Reg::RegTensor<T> d;
    Reg::MaskReg m = Reg::CreateMask<float>();
    for (uint32_t at = 0; at < 512; at += 64) {
        Reg::LoadAlign(a, x + at);
        Reg::Cast<T, float, kNearest>(d, a, m);
        Reg::StoreAlign<T, pack>(to + at, d, m);
    }
}
"""


def operands(dtype):
    """Every pair of edges and then random numbers, in x and y, and a third that does not follow them."""
    edges, random = exact.edges(dtype), np.random.default_rng(0)
    if np.dtype(dtype).kind in "iu":
        x, y, z = random.integers(0, 256, (3, COUNT * np.dtype(dtype).itemsize), U8).view(dtype)
    else:
        x, y, z = (random.normal(size=(3, COUNT)) * 2.0 ** random.integers(-6, 5, (3, COUNT))).astype(dtype)
    pairs = len(edges) ** 2
    x[:pairs], y[:pairs], z[:pairs] = (
        np.repeat(edges, len(edges)),
        np.tile(edges, len(edges)),
        random.choice(edges, pairs),
    )
    return x, y, z


class Chip:
    """Exact results: floats are computed as float64 and integers as Python's, and `rounded` makes them the type's."""

    def __init__(self, number, dtype):
        self.new, self.dtype, self.whole = number == 3510, dtype, np.dtype(dtype).kind in "iu"

    def wide(self, values):
        return np.asarray(values).astype(object if self.whole else np.float64)

    def rounded(self, values):
        if self.whole:
            return (values % (1 << 8 * np.dtype(self.dtype).itemsize)).astype(np.uint64).astype(self.dtype)
        return values.astype(self.dtype)

    def step(self, values):
        return self.wide(self.rounded(values))

    def product(self, a, b):
        """Inside a multiply-add, which only registers fuse."""
        return a * b if self.new else self.step(a * b)

    def flushed(self, function, *sources):
        def flush(values):
            tiny = abs(values) < float(ml_dtypes.finfo(self.dtype).smallest_normal)
            return np.where(tiny & self.new, np.copysign(0, values), values)

        return flush(self.step(function(*map(flush, sources))))

    def larger(self, a, b):
        if self.whole:
            return np.maximum(a, b)
        return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))  # a sum of zeros is -0 only if both are

    def smaller(self, a, b):
        return -self.larger(-a, -b)

    def leaky(self, a, slope):
        return np.where(~(a > 0) if self.new else np.signbit(a), a * slope, a)


# Python's name, the register call, the exact result, the types on both chips, more types on dav-3510.
UNARY = [
    ("abs", "Abs(d, a, m)", lambda c, a: abs(a), FLOATS, (I8, I32)),
    ("neg", "Neg(d, a, m)", lambda c, a: -a, (), (F32, I16)),
    ("relu", "Relu(d, a, m)", lambda c, a: c.larger(a, 0), (*FLOATS, I32), ()),
    ("exp", "Exp(d, a, m)", lambda c, a: c.flushed(np.exp, a), FLOATS, ()),
    ("ln", "Ln(d, a, m)", lambda c, a: c.flushed(np.log, a), FLOATS, ()),
    ("sqrt", "Sqrt(d, a, m)", lambda c, a: c.flushed(np.sqrt, a), FLOATS, ()),
    ("rsqrt", None, lambda c, a: c.flushed(lambda a: 1 / np.sqrt(a), a), FLOATS, ()),
    ("reciprocal", None, lambda c, a: c.flushed(lambda a: 1 / a, a), FLOATS, ()),
    ("bitwise_not", "Not(d, a, m)", lambda c, a: ~a, (I16,), ()),
]
BINARY = [
    ("add", "Add(d, a, b, m)", lambda c, a, b, d: a + b, (*FLOATS, I32), (BF16, U8, I64)),
    ("sub", "Sub(d, a, b, m)", lambda c, a, b, d: a - b, (*FLOATS, I16), (BF16,)),
    ("mul", "Mul(d, a, b, m)", lambda c, a, b, d: a * b, (*FLOATS, I16), (BF16, U32)),
    ("div", "Div(d, a, b, m)", lambda c, a, b, d: c.flushed(np.divide, a, b), FLOATS, ()),
    ("div", "Div(d, a, b, m)", lambda c, a, b, d: np.frompyfunc(quotient, 2, 1)(a, b), (), (I32, U16)),
    ("max", "Max(d, a, b, m)", lambda c, a, b, d: c.larger(a, b), (*FLOATS, I32), (BF16, U8)),
    ("min", "Min(d, a, b, m)", lambda c, a, b, d: c.smaller(a, b), (*FLOATS, I16), (BF16,)),
    ("bitwise_and", "And(d, a, b, m)", lambda c, a, b, d: a & b, (I16,), ()),
    ("bitwise_or", "Or(d, a, b, m)", lambda c, a, b, d: a | b, (U16,), ()),
    ("prelu", "Prelu(d, a, b, m)", lambda c, a, b, d: c.leaky(a, b), (), FLOATS),
    ("abs_sub", "AbsSub(d, a, b, m)", lambda c, a, b, d: abs(a - b), (), FLOATS),
    ("mul_add_dst", "MulAddDst(d, a, b, m)", lambda c, a, b, d: c.product(a, b) + d, FLOATS, (I64,)),
    ("fused_mul_add", "MulDstAdd(d, a, b, m)", lambda c, a, b, d: c.product(a, d) + b, FLOATS, ()),
    ("mul_add_relu", None, lambda c, a, b, d: c.larger(c.step(c.product(a, d) + b), 0), FLOATS, ()),
    ("add_relu", None, lambda c, a, b, d: c.larger(a + b, 0), FLOATS, ()),
    ("sub_relu", None, lambda c, a, b, d: c.larger(a - b, 0), FLOATS, ()),
]
WITH_SCALAR = [
    ("adds", "Adds(d, a, s, m)", lambda c, a, s, d: a + s, FLOATS, ()),
    ("muls", "Muls(d, a, s, m)", lambda c, a, s, d: a * s, FLOATS, ()),
    ("maxs", "Maxs(d, a, s, m)", lambda c, a, s, d: c.larger(a, s), FLOATS, ()),
    ("mins", "Mins(d, a, s, m)", lambda c, a, s, d: c.smaller(a, s), FLOATS, ()),
    ("leaky_relu", "LeakyRelu(d, a, s, m)", lambda c, a, s, d: c.leaky(a, s), FLOATS, ()),
    ("axpy", "Axpy(d, a, s, m)", lambda c, a, s, d: c.step(a * s) + d, FLOATS, ()),
]
SCALARS = (0.0, -0.0, np.inf, -1.3)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1


def family(name, register, formula, shared, extra, form):
    for dtype, number in [(each, 2201) for each in shared] + [(each, 3510) for each in (*shared, *extra)]:
        chip, (x, y, z), label = Chip(number, dtype), operands(dtype), f"{name}-{name_of(dtype)}"
        a, b, d = map(chip.wide, (x, y, z))
        if form == "scalar":  # each scalar has a result of its own
            s = np.array(SCALARS, dtype)
            wanted = np.concatenate([formula(chip, a, each, d) for each in chip.wide(s)])
            calls = [f"z[{COUNT * i}:], x, float('{each}')" for i, each in enumerate(SCALARS)]
        else:
            s, wanted = y[:1], formula(chip, a) if form == "x" else formula(chip, a, b, d)
            calls = [f"z, {form}"]
        tensors, wanted = {"x": x, "y": y, "s": s, "z": np.tile(z, len(s))}, chip.rounded(wanted)
        # Only registers promise the nearest exponential and logarithm of a float.
        close = (4e-7, 2e-45) if name in ("exp", "ln") and dtype is F32 and not chip.new else None
        code = "\n".join(f"asc.{name}({each}, {COUNT})" for each in calls)
        yield Case(label, code, tensors, cpp=False, chips=(number,), tolerance=close, z=wanted)
        if register and chip.new:
            t, function = from_numpy(x.dtype).cpp, register.partition("(")[0]
            call = f"asc_vf_call<{function}Lanes<{t}>>(AT({t}, z) + {COUNT} * i, AT({t}, x), AT({t}, y), s.GetValue(i))"
            cpp = f"for (int i = 0; i < {len(s)}; ++i) {call}"
            yield Case(f"{label}-registers", None, tensors, cpp=cpp, chips=NEW, z=wanted)


def roundings():
    """Edges, and the numbers at and beside the ties of each target."""
    for target, pack in (
        (F16, "PACK_B32"),
        (BF16, "PACK_B32"),
        (ml_dtypes.float8_e4m3fn, "PACK4_B32"),
        (ml_dtypes.float8_e5m2, "PACK4_B32"),
    ):
        dtype, word = from_numpy(np.dtype(target)), f"u{np.dtype(target).itemsize}"
        largest = int(np.array(ml_dtypes.finfo(target).max, target).view(word))
        codes = np.r_[0:4, largest - 1, np.random.default_rng(1).integers(0, largest, 75)].astype(word)
        low, high = (each.astype(word).view(target).astype(np.float64) for each in (codes, codes + 1))
        ties = np.r_[(low + high) / 2, high[4] + (high[4] - low[4]) / 2].astype(F32)
        near = np.r_[ties, np.nextafter(ties, F32(0)), np.nextafter(ties, F32(np.inf))]
        x = np.resize(np.r_[exact.edges(F32), near, -near], COUNT)
        wanted = np.array([exact.convert(int(code), "float32", dtype.name) for code in x.view(U32)], word).view(target)
        tensors, t = {"x": x, **{name: blank(target, COUNT) for name in "zwv"}}, dtype.cpp
        cast = f"asc.cast(z, x, asc.RoundMode.CAST_RINT, {COUNT})"
        code = f"{cast}\nfor i in range({COUNT}): w.set_value(i, float(x.get_value(i)))"
        yield Case(f"round-{dtype.name}", code, tensors, cpp=False, chips=NEW, z=wanted, w=wanted)
        cpp = f"asc_vf_call<NarrowLanes<{t}, Reg::StoreDist::DIST_{pack}>>(AT({t}, v), AT(float, x));"
        cpp += f" for (int i = 0; i < {COUNT}; ++i) w.SetValue(i, {t}(x.GetValue(i)))"
        yield Case(f"round-{dtype.name}-in-cpp", None, tensors, cpp=cpp, chips=NEW, v=wanted, w=wanted)


def departures_from_ieee():
    x, y, z = operands(F32)
    for chips, zero in ((OLD, 0.0), (NEW, -0.0)):
        tensors, code = {"x": np.array([-0.0, -0.25, 2.5], F32), "z": z}, "asc.cast(z, x, asc.RoundMode.CAST_RINT, 3)"
        yield Case("whole-numbers", code, tensors, cpp=False, chips=chips, z=[zero, -0.0, 2])
        differ = (x != y) & ((x == x) & (y == y) | (chips is NEW))
        tensors, code = {"x": x, "y": y, "z": blank(U8, 64)}, f"asc.compare(z, x, y, asc.CMPMODE.NE, {COUNT})"
        yield Case("not-equal", code, tensors, cpp=False, chips=chips, z=np.packbits(differ, bitorder="little"))
    halves = {"x": np.array([65504, 65504], F16), "z": np.array([-65504, -np.inf], F16)}
    code = "asc.set_ctrl_spr(48, 48, 0); asc.axpy(z, x, 65504, 2)"
    yield Case("saturated-product", code, halves, cpp=False, z=[0, -65504])
    halves = {"x": np.array([0.8335, 1.3], F16), "y": np.array([3, 5], F16), "z": blank(I8, 2)}
    yield Case("mul-cast", "asc.mul_cast(z, x, y, 2)", halves, cpp=False, z=np.rint(halves["x"] * halves["y"]))


with np.errstate(all="ignore"):
    _ROWS = [(*row, form) for rows, form in ((UNARY, "x"), (BINARY, "x, y"), (WITH_SCALAR, "scalar")) for row in rows]
    _CASES = [*(case for row in _ROWS for case in family(*row)), *roundings(), *departures_from_ieee()]
_CALLS = {row[1].partition("(")[0]: row[1] for row in _ROWS if row[1]}
TABLE = Table(_CASES, prelude=PRELUDE + "\n".join(f"OVER_REGISTERS({name}, {call})" for name, call in _CALLS.items()))


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_edge_values(language, chip, case):
    TABLE.check(language, chip, case)
