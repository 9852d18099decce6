"""Cases for every register operation, with what NumPy and ml_dtypes make of them.

A case is C++ over registers `a`, `b` and `d` of type T, loaded from `in` (512 bytes apart), and a random mask `m`.
`Put(x)` appends a register or a mask to the output, which is also `out`, and starts as FILL.
"""

import warnings
from dataclasses import dataclass, field

import numpy as np
from helpers import exact

from ascendsim.isa import dtypes as dt
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.isa.numbers.formats import pack_nibbles, unpack_nibbles
from ascendsim.isa.reg.table import CASTS

SLOT, OUTPUT, FILL = 512, 1024, 0xEE
RANDOM = np.random.default_rng(10)


@dataclass
class Case:
    name: str
    dtype: dt.DataType
    pair: bool = False
    control: int = 0  # for CTRL[60] and CTRL[48], as two bits to flip
    code: str = ""
    expected: list = field(default_factory=list)
    ulps: int = 0

    def __post_init__(self):
        self.lanes = 256 * (1 + self.pair) // self.dtype.itemsize
        self.a, self.b, self.d = (numbers(self.dtype, SLOT // self.dtype.itemsize) for _ in range(3))
        self.bits = RANDOM.random(256) < 0.7
        self.m = self.bits[:: 256 // self.lanes]
        self.x, self.y, self.z = self.a[: self.lanes], self.b[: self.lanes], self.d[: self.lanes]

    def input(self):
        mask = np.packbits(self.bits, bitorder="little").tobytes().ljust(SLOT, b"\0")
        return self.a.tobytes() + self.b.tobytes() + self.d.tobytes() + mask + bytes([FILL]) * OUTPUT

    def gives(self, code, *expected, ulps=0):
        self.code, self.expected, self.ulps = code, [np.ascontiguousarray(each) for each in expected], ulps
        return self

    def masked(self, values, otherwise=0):
        return np.where(self.m, np.asarray(values).astype(self.dtype.numpy), otherwise).astype(self.dtype.numpy)


def numbers(dtype, count):
    if dtype.numpy.kind in "iu":
        return RANDOM.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype.numpy)
    if dtype is dt.complex64:
        return numbers(dt.float32, 2 * count).view(np.complex64)
    return (RANDOM.normal(size=count) * 3).astype(dtype.numpy)


def mask_of(elements):
    bits = np.zeros(256, bool)
    bits[:: 256 // len(elements)] = elements
    return np.packbits(bits, bitorder="little")


def padded(values, count):
    return np.concatenate([values, np.zeros(count - len(values), values.dtype)])


def untouched(count, dtype):
    return np.full(count * dtype.itemsize, FILL, np.uint8).view(dtype)


def wide(values):
    return values if values.dtype.kind in "iuc" else values.astype(np.float64)


F, H, B = dt.float32, dt.float16, dt.bfloat16
FORMULAS = {
    "Add(d, a, b, m)": (lambda a, b, d: a + b, dt.int8, dt.uint16, dt.int64, H, B, F, dt.complex64),
    "Sub(d, a, b, m)": (lambda a, b, d: a - b, dt.int32, H, F),
    "Mul(d, a, b, m)": (lambda a, b, d: a * b, dt.int16, dt.uint64, B, F),
    "Div(d, a, b, m)": (lambda a, b, d: a // b if a.dtype.kind == "u" else a / b, dt.uint32, H, F),
    "Max(d, a, b, m)": (lambda a, b, d: np.maximum(a, b), dt.uint8, dt.int32, H, F),
    "Min(d, a, b, m)": (lambda a, b, d: np.minimum(a, b), dt.int8, B, F),
    "Prelu(d, a, b, m)": (lambda a, b, d: np.where(a > 0, a, a * b), F),
    "AbsSub(d, a, b, m)": (lambda a, b, d: abs(a - b), H),
    "MulAddDst(d, a, b, m)": (lambda a, b, d: a * b + d, dt.int32, H, F),
    "MulDstAdd(d, a, b, m)": (lambda a, b, d: d * a + b, F),
    "Axpy(d, a, 3, m)": (lambda a, b, d: (3 * a).astype(np.float32) + d, F),
    "And(d, a, b, m)": (lambda a, b, d: a & b, dt.uint8),
    "Or(d, a, b, m)": (lambda a, b, d: a | b, dt.int16),
    "Xor(d, a, b, m)": (lambda a, b, d: a ^ b, dt.uint64),
    "Not(d, a, m)": (lambda a, b, d: ~a, dt.int32),
    "Abs(d, a, m)": (lambda a, b, d: abs(a), dt.int8, F),
    "Neg(d, a, m)": (lambda a, b, d: -a, dt.int16, H),
    "Relu(d, a, m)": (lambda a, b, d: np.maximum(a, 0), dt.int32, F),
    "Adds(d, a, 3, m)": (lambda a, b, d: a + 3, dt.uint8, H, F),
    "Muls(d, a, -2, m)": (lambda a, b, d: a * -2, dt.int64, F),
    "Maxs(d, a, 1, m)": (lambda a, b, d: np.maximum(a, 1), H),
    "Mins(d, a, 1, m)": (lambda a, b, d: np.minimum(a, 1), dt.int16),
    "LeakyRelu(d, a, 0.25f, m)": (lambda a, b, d: np.where(a > 0, a, a / 4), H),
    "ShiftLefts(d, a, 3, m)": (lambda a, b, d: a << 3, dt.uint16, dt.int8, dt.int16, dt.int32),
    "ShiftRights(d, a, 3, m)": (lambda a, b, d: a >> 3, dt.int8, dt.uint32),
    "ShiftRights(d, a, 300, m)": (lambda a, b, d: a >> 7, dt.int8),
    "ShiftRights(b, b, 27, all); ShiftLeft(d, a, b, m)": (lambda a, b, d: a << (b >> 27), dt.uint32),
    "ShiftRights(b, b, 12, all); ShiftRight(d, a, b, m)": (lambda a, b, d: a >> (b >> 12), dt.uint16),
    "Duplicate(d, 7, m)": (lambda a, b, d: np.full_like(a, 7), dt.int8, B, dt.int64),
    "Duplicate(d, a, m)": (lambda a, b, d: np.full_like(a, a[0]), H),
    "Truncate<T, RoundMode::CAST_FLOOR>(d, a, m)": (lambda a, b, d: np.floor(a), F),
    "Truncate<T, RoundMode::CAST_RINT>(d, a, m)": (lambda a, b, d: np.rint(a), H),
}
ELEMENTARY = {"Exp": np.exp, "Sqrt": np.sqrt, "Ln": np.log, "Log": np.log, "Log2": np.log2, "Log10": np.log10}
TESTS = {"LT": np.less, "GT": np.greater, "EQ": np.equal, "LE": np.less_equal, "GE": np.greater_equal}


def arithmetic():
    for code, (formula, *types) in FORMULAS.items():
        for dtype in types:
            c = Case(code, dtype)
            yield c.gives(f"{code}; Put(d)", c.masked(formula(wide(c.x), wide(c.y), wide(c.z))))
    for name, function in ELEMENTARY.items():
        for dtype in (H, F):
            c = Case(name, dtype)
            yield c.gives(f"Abs(a, a, all); {name}(d, a, m); Put(d)", c.masked(function(wide(abs(c.x)))), ulps=2)
    for (mode, test), dtype in zip(
        (TESTS | {"NE": np.not_equal}).items(), (F, H, dt.int8, dt.uint32, B, dt.int64), strict=True
    ):
        c = Case(f"Compare {mode}", dtype)
        c.y[::3], c.x[1] = c.x[::3], 2
        code = f"Compare<T, CMPMODE::{mode}>(k, a, b, m); Put(k); Compares<T, CMPMODE::{mode}>(k, a, 2, m); Put(k)"
        yield c.gives(code, mask_of(test(c.x, c.y) & c.m), mask_of(test(c.x, 2) & c.m))
    c = Case("merging", F)
    code = "Move(b, d); Add<T, MaskMergeMode::MERGING>(d, a, a, m); Put(d); Move(b, a, m); Put(b)"
    yield c.gives(code, c.masked(c.x * 2, c.z), c.masked(c.x, c.z))
    c = Case("NaN and zeros", F)
    c.x[:4], c.y[:4] = [np.nan, 1, -0.0, 0.0], [1, np.nan, 0.0, -0.0]
    larger, smaller = np.maximum(c.x, c.y), np.minimum(c.x, c.y)
    larger[2:4], smaller[2:4] = 0.0, -0.0
    yield c.gives("Max(d, a, b, all); Put(d); Min(d, a, b, all); Put(d)", larger, smaller)
    c = Case("subnormals", F)
    c.x[:], c.y[:] = np.linspace(1e-39, 9e-39, 64), 2
    mode = "static constexpr DivSpecificMode mode = {MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_1ULP_FTZ_FALSE}"
    yield c.gives(f"{mode}; Div(d, a, b, all); Put(d); Div<T, &mode>(d, a, b, all); Put(d)", c.x * 0, c.x / c.y)
    c = Case("saturating halves", H, control=1)
    yield c.gives("Muls(d, a, 30000, all); Put(d)", np.clip(wide(c.x) * 30000, -65504, 65504).astype(np.float16))
    c = Case("two registers", dt.int64, pair=True)
    yield c.gives("Mul(d, a, b, m); Put(d); Put(a.reg[1])", c.masked(c.x * c.y), (c.x >> 32).astype(np.int32))
    c = Case("complex", dt.complex64, pair=True)
    yield c.gives("Mul(d, a, b, m); Div(d, d, b, m); Put(d)", c.masked(c.x), ulps=-1)
    c = Case("modulus", dt.complex64, pair=True)
    yield c.gives("RegTensor<float> r; Abs(r, a, m); Put(r)", np.where(c.m, abs(c.x), 0).astype(np.float32), ulps=2)
    for name in ("Add", "Sub"):
        c = Case(f"{name} with a carry", dt.uint32)
        other = (c.y if name == "Add" else ~c.y).astype(np.uint64)
        first = c.x + other + (name == "Sub")
        second = c.x + other + (first >> 32)
        code = f"{name}(k, d, a, b, m); Put(d); Put(k); {name}C(k, d, a, b, k, m); Put(d); Put(k)"
        yield c.gives(
            code, c.masked(first), mask_of(c.masked(first >> 32)), c.masked(second), mask_of(c.masked(second >> 32))
        )
    c = Case("Mull", dt.int32)
    product = c.x.astype(np.int64) * c.y
    yield c.gives("Mull(d, b, a, b, m); Put(d); Put(b)", c.masked(product), c.masked(product >> 32))
    c = Case("ExpSub", H)
    expected = np.where(c.m[::2], np.exp(c.x[1::2].astype(np.float32) - c.y[1::2]), 0)
    yield c.gives("RegTensor<float> r; ExpSub<float, T, RegLayout::ONE>(r, a, b, m); Put(r)", expected, ulps=4)
    c = Case("MulsCast", F)
    expected = np.zeros(128, np.float16)
    expected[::2] = c.masked(c.x * np.float32(1.3))
    yield c.gives("RegTensor<half> r; MulsCast(r, a, 1.3f, m); Put(r)", expected, ulps=1)


def tree_sums(values, left):
    while len(values) > left:
        values = values[::2] + values[1::2]
    return values


def reductions():
    for dtype in (H, F, dt.int32):
        c = Case("sums", dtype)
        code = "Reduce<ReduceType::SUM>(d, a, m); Put(d); ReduceDataBlock<ReduceType::SUM>(d, a, m); Put(d)"
        yield c.gives(code, *(padded(tree_sums(c.masked(c.x), left), c.lanes) for left in (1, 8)))
    for dtype, kind in ((F, "MAX"), (H, "MIN"), (dt.int16, "MIN"), (dt.uint32, "MAX")):
        c = Case(kind, dtype)
        c.bits[::32] = True
        chosen = np.ma.array(c.x, mask=~c.m)
        place = getattr(chosen, f"arg{kind.lower()}")()
        whole = padded(c.x[place : place + 1], c.lanes)
        whole.view(f"u{dtype.itemsize}")[1] = place
        blocks = padded(getattr(chosen.reshape(8, -1), kind.lower())(axis=1).data, c.lanes)
        code = f"Reduce{kind.title()}(d, a, m); Put(d); ReduceDataBlock<ReduceType::{kind}>(d, a, m); Put(d)"
        yield c.gives(code, whole, blocks)
    c = Case("a widening sum", dt.int16)
    yield c.gives("RegTensor<int32_t> r; Reduce(r, a, m); Put(r)", padded(np.int32([c.x[c.m].sum()]), 64))
    c = Case("PairReduceElem", H)
    yield c.gives("PairReduceElem(d, a, m); Put(d)", padded(tree_sums(c.masked(c.x), 64), 128))
    c = Case("Histograms", dt.uint8)
    counts, call = (
        np.bincount(c.x[c.m], minlength=256),
        "Histograms<T, uint16_t, HistogramsBinType::{}, HistogramsType::{}>(r, a, m); Put(r)",
    )
    code = "RegTensor<uint16_t> r; Duplicate(r, 1); "
    code += f"{call.format('BIN0', 'FREQUENCY')}; {call.format('BIN1', 'ACCUMULATE')}"
    yield c.gives(code, np.uint16(1 + counts[:128]), np.uint16(1 + counts[:128] + counts.cumsum()[128:]))


def rearranging():
    c = Case("Select", H)
    yield c.gives("Select(d, a, b, m); Put(d)", c.masked(c.x, c.y))
    for dtype in (dt.int8, F):
        c = Case("Arange", dtype)
        ramp = (np.arange(c.lanes) + 5).astype(dtype.numpy)
        yield c.gives("Arange(d, 5); Put(d); Arange<T, IndexOrder::DECREASE_ORDER>(d, 5); Put(d)", ramp, ramp[::-1])
    c = Case("Interleave", H)
    both = np.concatenate([c.x, c.y])
    code = "Interleave(d, e, a, b); Put(d); Put(e); DeInterleave(a, b, a, b); Put(a); Put(b)"
    yield c.gives(code, np.stack([c.x, c.y], 1), both[::2], both[1::2])
    c = Case("Pack and UnPack", dt.int16)
    code = "RegTensor<uint8_t> r; RegTensor<int32_t> s; Pack<uint8_t, T, HighLowPart::HIGHEST>(r, a); Put(r); "
    code += "UnPack<int32_t, T, HighLowPart::HIGHEST>(s, a); Put(s); UnPack(s, a); Put(s)"
    yield c.gives(code, np.zeros(128, np.uint8), c.x.astype(np.uint8), np.int32(c.x[64:]), np.int32(c.x[:64]))
    c = Case("Squeeze and Unsqueeze", dt.int32)
    yield c.gives(
        "Squeeze(d, a, m); Put(d); Unsqueeze(d, m); Put(d)", padded(c.x[c.m], 64), np.int32(c.m.cumsum() - c.m)
    )
    c = Case("Gather in a register", dt.uint16)
    yield c.gives("Gather(d, a, b); Put(d)", c.x[c.y % 128])


def masks():
    index = np.arange(64)
    patterns = {"ALL": index < 64, "VL3": index < 3, "VL128": index < 64, "M3": index % 3 == 0, "M4": index % 4 == 0}
    patterns |= {"H": index < 32, "Q": index < 16, "ALLF": index < 0}
    code = "; ".join(f"Put(CreateMask<T, MaskPattern::{name}>())" for name in patterns)
    yield Case("CreateMask", F).gives(code, *map(mask_of, patterns.values()))
    code = "uint32_t left = 165; for (int i = 0; i < 3; ++i) Put(UpdateMask<T>(left))"
    yield Case("UpdateMask", H).gives(code, *(mask_of(np.arange(128) < count) for count in (128, 37, 0)))
    yield Case("MoveMask", F).gives("Put(MoveMask<T>())", mask_of(np.repeat(index < 21, 4)))
    c = Case("mask logic", dt.uint8)
    p, q, m = (*(np.unpackbits(each[:32], bitorder="little") > 0 for each in (c.a, c.b)), c.m)
    results = {"And(k, p, q, m)": p & q & m, "Or(k, p, q, m)": (p | q) & m, "Xor(k, p, q, m)": (p ^ q) & m}
    results |= {
        "Not(k, p, m)": ~p & m,
        "Move(k, p, m)": p & m,
        "Move(k, p)": p,
        "MaskSel(k, p, q, m)": np.where(m, p, q),
    }
    results |= {"Pack<HighLowPart::HIGHEST>(k, p)": np.r_[np.zeros(128, bool), p[::2]], "UnPack(k, p)": p[:128]}
    woven, both = np.stack([p.reshape(-1, 2), q.reshape(-1, 2)], 1).reshape(2, -1), np.r_[p, q].reshape(-1, 2, 4)
    results |= {"Interleave<half>(k, l, p, q)": woven[0], "k = l": woven[1]}
    results |= {"DeInterleave<float>(l, k, p, q)": both[:, 1].reshape(-1)}
    results |= {"MaskGenWithRegTensor<half, 1>(k, (RegTensor<half>&)a)": np.repeat(p[128:], 2)}
    results |= {"LoadAlign<T, MaskDist::DIST_US>(k, in + 16)": np.repeat(p[128:], 2)}
    results |= {"LoadAlign<T, MaskDist::DIST_DS>(k, in)": np.unpackbits(c.a[:64], bitorder="little")[::2]}
    code = "MaskReg p, q, l; LoadAlign(p, in); LoadAlign(q, in + 512); " + "; Put(k); ".join(results) + "; Put(k)"
    yield c.gives(code, *map(mask_of, results.values()))
    c = Case("mask stores", H)
    code = "StoreAlign<T, MaskDist::DIST_PACK>(out, m); out += 8; UnalignReg u; StoreUnAlign(out, m, u); "
    code += "StoreUnAlign(out, m, u); StoreUnAlignPost(out, u, 0)"
    yield c.gives(code, *[np.packbits(c.m, bitorder="little")] * 3)


def memory():
    def spaced(values, pitch):
        return np.stack([values, *[values * 0] * (pitch - 1)], 1)

    for size, dtype in ((1, dt.uint8), (2, dt.uint16), (4, dt.uint32)):
        n, bits = 256 // size, f"B{8 * size}"
        loads = {"BRC": lambda a, n: np.full(n, a[0]), "UNPACK": lambda a, n: spaced(a[: n // 2], 2)}
        if size < 4:
            loads |= {"US": lambda a, n: np.repeat(a[: n // 2], 2), "DS": lambda a, n: a[::2]}
        loads |= (
            {"E2B": lambda a, n: np.repeat(a[:8], n // 8)} if size > 1 else {"UNPACK4": lambda a, n: spaced(a[:64], 4)}
        )
        for name, spread in loads.items():
            c = Case(f"load {name}", dtype)
            yield c.gives(f"LoadAlign<T, LoadDist::DIST_{name}_{bits}>(d, in); Put(d)", spread(c.a, n))
        c = Case("two registers at once", dtype)
        code = f"LoadAlign<T, LoadDist::DIST_DINTLV_{bits}>(d, e, in); Put(d); Put(e); "
        code += f"StoreAlign<T, StoreDist::DIST_INTLV_{bits}>(out + {2 * n}, a, b, m)"
        yield c.gives(code, c.a[::2], c.a[1::2], np.stack([c.x, c.y], 1))
        c = Case("masked and single stores", dtype)
        code = f"StoreAlign<T, StoreDist::DIST_NORM_{bits}>(out, a, m); "
        code += f"StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_{bits}>(out + {n + 1}, b, m)"
        yield c.gives(code, c.masked(c.x, untouched(n, dtype.numpy)), untouched(1, dtype.numpy), c.y[:1])
    for name, dtype, stored in (
        ("PACK_B16", dt.uint16, "u1"),
        ("PACK_B32", dt.uint32, "u2"),
        ("PACK_B64", dt.uint64, "u4"),
        ("PACK4_B32", dt.uint32, "u1"),
    ):
        c = Case(name, dtype)
        expected = np.where(c.m, c.x.astype(stored), untouched(c.lanes, np.dtype(stored)))
        yield c.gives(f"StoreAlign<T, StoreDist::DIST_{name}>(out, a, m)", expected)
    c = Case("addresses that move", F)
    code = "for (uint16_t i = 0; i < 2; ++i) { AddrReg at = CreateAddrReg<T>(1, 16, i, 8); LoadAlign(d, in, at); "
    code += "StoreAlign<T, PostLiteral::POST_MODE_UPDATE>(out, d, 64, all); } "
    code += "LoadAlign<T, PostLiteral::POST_MODE_UPDATE, LoadDist::DIST_BLK>(d, in, 8); "
    code += "StoreAlign(out, d, CreateAddrReg<T>(1, 64), all); LoadAlign(d, in); StoreAlign(out, d, all)"
    yield c.gives(code, c.a[16:80], c.a[24:88], c.a[8:72], np.tile(c.a[:8], 8))
    c = Case("blocks", F)
    c.bits[32:64] = False
    blocks = c.a.reshape(8, 2, 8)[:, 0] * c.m.reshape(8, 8).any(1, keepdims=True) + np.float32(0)
    stored = untouched(128, c.a.dtype).reshape(8, 2, 8)
    stored[:, 1] = c.masked(c.y, stored[:, 1].reshape(-1)).reshape(8, 8)
    code = "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(d, in, 2, m); Put(d); "
    code += "StoreAlign<T, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::POST_MODE_NORMAL>(out, b, 2, 9, m)"
    yield c.gives(code, blocks, stored)
    c = Case("unaligned", H)
    code = "UnalignReg u, v; in += 3; out += 1; LoadUnAlignPre(u, in); for (uint32_t n : {2, 100, 5}) { "
    code += "LoadUnAlign(d, u, in, n); StoreUnAlign(out, d, v, n); } StoreUnAlignPost(out, v, 1); "
    code += "Load(d, in); Store(out, d, 7); Store(out + 7, b)"
    gap = untouched(1, c.a.dtype)
    yield c.gives(code, gap, c.a[3:110], gap, c.a[110:117], c.y)
    c = Case("squeezed stores", F)
    code = "UnalignReg u; ClearSpr<SpecialPurposeReg::AR>(); for (auto* r : {&a, &b}) { "
    code += "Squeeze<T, GatherMaskMode::STORE_REG>(d, *r, m); StoreUnAlign(out, d, u); } StoreUnAlignPost(out, u)"
    yield c.gives(code, c.x[c.m], c.y[c.m])
    for dtype in (dt.uint16, dt.uint32):
        c = Case("Gather and Scatter", dtype)
        c.y[:] = RANDOM.permutation(2 * c.lanes)[: c.lanes]
        scattered = untouched(2 * c.lanes, dtype.numpy)
        scattered[c.y[c.m]] = c.x[c.m]
        yield c.gives(f"Gather(d, in, b, m); Put(d); Scatter(out + {c.lanes}, a, b, m)", c.masked(c.a[c.y]), scattered)
    c = Case("Gather of bytes", dt.uint16)
    c.y[:] %= 512
    yield c.gives("Gather(d, (uint8_t*)in, b, m); Put(d)", c.masked(c.a.view(np.uint8)[c.y]))
    c = Case("GatherB", dt.uint32)
    c.y[:] = c.y % 16 * 32
    yield c.gives("GatherB(d, in, b, m); Put(d)", c.a.reshape(16, 8)[c.y[:8] // 32] * c.m[:8, None])


def elements(stored, dtype):
    return unpack_nibbles(stored) if dtype.bits == 4 else stored.view(f"u{dtype.itemsize}")


def cast(source, target, mode, place, saturates, merges=False):
    """Checked against rounding by its definition, which shares no code with the product."""
    c = Case(
        f"Cast to {target} {mode.name} at {place}{' saturating' * saturates}{' merging' * merges}", source, control=2
    )
    if source in (F, H, B):
        c.x[:] = RANDOM.normal(size=c.lanes) * 2.0 ** RANDOM.integers(-8, 9, c.lanes)
        c.x[:48] = np.repeat([np.inf, -60000, 2.5, -0.5, 1.0625, 1e-7, 464, -0.0, np.nan, -np.inf, 3e38, 1e-40], 4)
        c.x[48:60] = np.repeat([1 + 2**-11, -1 - 2**-8, 65520], 4)  # ties
    elif source.is_int():
        c.x[::3] >>= 8 * source.itemsize - 4
        c.x[:8] = np.repeat([np.iinfo(c.x.dtype).min, np.iinfo(c.x.dtype).max], 4)
    unit = 2 if 4 in (source.bits, target.bits) else 1
    ratio = max(source.bits, target.bits) // min(source.bits, target.bits)
    widens, place = source.bits < target.bits, place % ratio
    bits, active = elements(c.x, source).reshape(-1, unit), c.m[:: 2 if target.bits == 4 else 1]
    bits, active = (bits[place::ratio], active[place::ratio]) if widens else (bits, active)
    clamps = (saturates and target is not F) or (widens and source.is_int() and target.is_int())
    codes = [exact.convert(int(code), source.name, target.name, mode.name[5:], clamps) for code in bits.reshape(-1)]
    converted = np.array(codes, f"u{target.itemsize}").reshape(-1, unit) * active[:, None]
    result = np.zeros((len(converted), 1 if widens else ratio, unit), converted.dtype)
    result[:, 0 if widens else place] = converted
    if merges:
        kept = c.x.view(result.dtype).reshape(result.shape).copy()
        kept[active, 0 if widens else place] = converted[active]
        result = kept
    result = pack_nibbles(result.reshape(-1)) if target.bits == 4 else result.reshape(-1).view(target.numpy)
    trait = f"RegLayout({place}), SatMode({int(saturates)}), MaskMergeMode({2 - merges}), RoundMode::{mode.name}"
    code = f"static constexpr CastTrait trait = {{{trait}}}; RegTensor<{target.cpp}> r; "
    code += "Move((RegTensor<T>&)r, a); " * merges
    code += f"Cast<{target.cpp}, T, trait>(r, a, m)"
    return c.gives(f"{code}; Put(r)", result)


def casts():
    directed = [RoundMode[f"CAST_{name}"] for name in ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")]
    pairs = [(source, target) for source, targets in CASTS.items() for target in targets]
    for index, (source, target) in enumerate(pairs):
        mode = {dt.hifloat8: RoundMode.CAST_ROUND, dt.float8_e4m3: directed[0], dt.float8_e5m2: directed[0]}
        yield cast(source, target, mode.get(target, directed[index % 5]), index, saturates=False)
        if source.bits > target.bits:
            yield cast(source, target, mode.get(target, directed[(index + 2) % 5]), index + 1, saturates=True)
    for target, mode in ((H, "RINT"), (H, "ODD"), (B, "RINT"), (dt.hifloat8, "HYBRID")):
        yield cast(F, target, RoundMode[f"CAST_{mode}"], 0, saturates=False)
    for target in (H, B):
        yield cast(F, target, RoundMode.CAST_ROUND, 0, saturates=False)
        yield cast(F, target, RoundMode.CAST_ROUND, 1, saturates=True, merges=True)
        yield cast(F, target, RoundMode.CAST_RINT, 1, saturates=True)
        yield cast(target, F, RoundMode.CAST_RINT, 1, saturates=False, merges=True)
    for mode in directed:
        yield cast(H, dt.int8, mode, 0, saturates=True)
    yield cast(H, dt.hifloat8, RoundMode.CAST_HYBRID, 1, saturates=False)


with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # overflow is among the cases
    CASES = [*arithmetic(), *reductions(), *rearranging(), *masks(), *memory(), *casts()]
