import numpy as np
from helpers.operation_table import BOTH, Case, Typed, blank
from isa.basic.vector.cases.lanes import (
    BF16,
    BITS,
    F16,
    F32,
    I8,
    I16,
    I32,
    I64,
    NEW,
    OLD,
    U8,
    U16,
    U32,
    data,
    name_of,
    places,
    written,
)

from ascendsim.isa import dtypes

E4M3, E5M2 = dtypes.float8_e4m3.numpy, dtypes.float8_e5m2.numpy
ROUNDINGS = {
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ROUND": lambda x: np.sign(x) * np.floor(abs(x) + 0.5),
}
# Source, its targets, the mode, the chips. tests/isa/numbers has the roundings between floats.
PAIRS = [
    (I8, (F16,), "NONE", BOTH),
    (U8, (F16,), "NONE", OLD),
    (I16, (F16, F32), "NONE", OLD),
    (F16, (F32, I8, U8), "NONE", OLD),
    (F16, (I16, I32), "RINT", OLD),
    (BF16, (F32,), "NONE", OLD),
    (BF16, (I32,), "RINT", OLD),
    (I32, (I16, I64, F32), "NONE", OLD),
    (F32, (F16, BF16, I16, I32, I64), "RINT", OLD),
    (I64, (I32,), "NONE", OLD),
    (I64, (F32,), "RINT", OLD),
    (I8, (I16, I32), "NONE", NEW),
    (U8, (U16, U32), "NONE", NEW),
    (I16, (U8, I32, U32), "NONE", NEW),
    (U16, (U8, U32), "NONE", NEW),
    (I32, (U8, U16), "NONE", NEW),
    (U32, (U8, I16, U16), "NONE", NEW),
    (F16, (BF16,), "RINT", NEW),
    (BF16, (F16,), "RINT", NEW),
    (F32, (E4M3, E5M2), "RINT", NEW),
    (E4M3, (F32,), "NONE", NEW),
    (E5M2, (F32,), "NONE", NEW),
    (I64, (np.float64,), "RINT", NEW),
    (np.float64, (F32, BF16), "RINT", NEW),
]


def nearest(x, target):
    if np.dtype(target).kind not in "iu":
        return x.astype(np.float64).astype(target)
    return np.clip(np.rint(x.astype(np.float64)), np.iinfo(target).min, np.iinfo(target).max)


def pairs():
    for source, targets, mode, chips in PAIRS:
        for index, target in enumerate(targets):
            limit = 120 if np.dtype(source).itemsize == 1 else 400
            x, code = data(source, 160, 1, -limit, limit), f"asc.cast(z, x, asc.RoundMode.CAST_{mode}, 150)"
            name, cpp = f"cast-{name_of(source)}-to-{name_of(target)}", False if index else None
            yield Case(name, code, {"x": x, "z": blank(target, 160)}, chips=chips, cpp=cpp, z=nearest(x, target)[:150])


def roundings():
    x = np.arange(-32, 32, dtype=F32) / 4
    for mode, rounded in ROUNDINGS.items():
        tensors = {"x": x, "z": blank(I32, 64), "w": blank(F32, 64)}
        code = f"asc.cast(z, x, asc.RoundMode.CAST_{mode}, 64); asc.cast(w, x, asc.RoundMode.CAST_{mode}, 64)"
        yield Case(f"cast-{mode}", code, tensors, chips=OLD, z=rounded(x), w=rounded(x))
        code, cpp = (
            f"asc.truncate(w, x, asc.RoundMode.CAST_{mode}, 64)",
            f"Truncate<float, RoundMode::CAST_{mode}>(w, x, 64)",
        )
        yield Case(f"truncate-{mode}", code, tensors, cpp=cpp, chips=NEW, w=rounded(x))
        if mode != "TRUNC":
            code = f"z.set_value(0, asc.scalar_cast(-2.5, asc.int32, asc.RoundMode.CAST_{mode}))"
            cpp = f"z.SetValue(0, Cast<float, int32_t, RoundMode::CAST_{mode}>(-2.5f))"
            yield Case(f"scalar-cast-{mode}", code, tensors, cpp=cpp, chips=OLD, z=[rounded(-2.5)])
    x = data(F16, 256, 1)
    for form, mask in (("length", 43), ("bits", BITS)):
        code = f"asc.cast(z, x, asc.RoundMode.CAST_NONE, {mask}, 3, asc.UnaryRepeatParams(1, 1, 8, 4))"
        wanted = written(F32, 256, places(F32, mask, 3), x[places(F16, mask, 3, 1, 4, width=64)])
        yield Case(f"cast-{form}", code, {"x": x, "z": blank(F32, 256)}, z=wanted)
    yield Case(
        "cast-wraps",
        "asc.set_saturation_flag(asc.SaturationMode.CAST, False); asc.cast(z, x, asc.RoundMode.CAST_NONE, 2)",
        {"x": np.array([65537, -70000], I32), "z": blank(I16, 2)},
        cpp="SetSaturationFlag<SaturationMode::CAST>(false); Cast(z, x, RoundMode::CAST_NONE, 2)",
        chips=OLD,
        z=[1, -4464],
    )


def packed():
    def both_ways(name, dtype, numbers, codes, mode, chips):
        tensors = {"x": numbers, "z": Typed(blank(U8, 32), dtype), "w": blank(numbers.dtype, 32)}
        count = len(numbers)
        code = f"asc.cast(z, x, asc.RoundMode.CAST_{mode}, {count}); asc.cast(w, z, asc.RoundMode.CAST_NONE, {count})"
        return Case(f"cast-{name}", code, tensors, chips=chips, z=codes, w=numbers)

    yield both_ways("int4", dtypes.int4, np.array([1, -2, 7, -8], F16), [0xE1, 0x87], "RINT", BOTH)
    yield both_ways("e2m1", dtypes.float4_e2m1, np.array([0.5, -6, 3, 1], BF16), [0xF1, 0x25], "RINT", NEW)
    yield both_ways("e1m2", dtypes.float4_e1m2, np.array([0.25, -1.75], BF16), [0xF1], "RINT", NEW)
    yield both_ways("hifloat8", dtypes.hifloat8, np.array([14, -1, 32768], F32), [0x2E, 0x88, 0x6E], "ROUND", NEW)
    parts = data(F32, 16, 1)
    tensors = {"x": Typed(parts, dtypes.complex64), "z": Typed(blank(F16, 16), dtypes.complex32)}
    yield Case("cast-complex", "asc.cast(z, x, asc.RoundMode.CAST_RINT, 8)", tensors, chips=NEW, z=parts)


def scaled():
    x, y = data(I32, 128, 1, -9999, 9999), data(I32, 128, 2, -9999, 9999)
    tensors = {"x": x, "y": y, "z": blank(F16, 128)}
    for name, call, result in (
        ("cast-scaled", "cast(z, x, asc.RoundMode.CAST_NONE, 100)", x),
        ("cast-deq", "cast_deq(z, x, 100)", x),
        ("cast-dequant-masked", "cast_dequant(z, x, 50, 1, asc.UnaryRepeatParams())", x[:50]),
        ("add-deq-relu", "add_deq_relu(z, x, y, 100)", np.maximum(x + y, 0)),
    ):
        yield Case(name, f"asc.set_deq_scale(0.25); asc.{call}", tensors, z=result[:100] * 0.25)

    x, lanes = data(I16, 48, 1, -300, 300), np.arange(48)
    tensors = {"x": x, "z": blank(I8, 96), "table": blank(np.uint64, 16)}
    yield Case(
        "cast-dequant-bytes",
        "asc.set_deq_scale(0.5, -3, True); asc.cast_dequant(z, x, 48, False, False)",
        tensors,
        cpp="SetDeqScale(0.5f, -3, true); CastDequant<int8_t, int16_t, false, false>(z, x, 48)",
        z=written(I8, 96, lanes // 16 * 32 + lanes % 16, np.clip(np.rint(x * 0.5) - 3, -128, 127)),
    )
    yield Case(
        "cast-dequant-by-lane",
        "asc.set_deq_scale(table, asc.VdeqInfo([n / 32 for n in range(16)], range(16), [True] * 16))\n"
        "asc.cast_dequant(z, x, 48)",
        tensors,
        cpp="VdeqInfo info; for (int n = 0; n < 16; ++n) info.vdeqScale[n] = n / 32.0f, info.vdeqOffset[n] = n,"
        " info.vdeqSignMode[n] = true; SetDeqScale(table, info); CastDequant(z, x, 48)",
        scratch=["table"],
        z=written(
            I8, 96, lanes // 16 * 32 + lanes % 16 + 16, np.clip(np.rint(x * (lanes % 16) / 32) + lanes % 16, -128, 127)
        ),
    )


def scalar_unit():
    limits = ("Max", "Lowest", "Min", "Infinity", "NegativeInfinity", "QuietNaN", "SignalingNaN", "DeNormMin")
    for dtype, cpp in ((F16, "half"), (F32, "float")):
        info = np.finfo(dtype)
        code = "; ".join(f"z.SetValue({i}, NumericLimits<{cpp}>::{name}())" for i, name in enumerate(limits))
        wanted = [info.max, info.min, info.tiny, np.inf, -np.inf, np.nan, np.nan, info.smallest_subnormal]
        yield Case(f"limits-{cpp}", None, {"z": blank(dtype, 8)}, cpp=code, chips=OLD, z=wanted)
    yield Case("limits-fill", None, {"z": blank(I16, 16)}, cpp="NumericLimits<int16_t>::Lowest(z, 3)", z=[-32768] * 3)
    yield Case(
        "scalar-widening",
        None,
        {"x": Typed(np.array([0x2E], U8), dtypes.hifloat8), "z": blank(F32, 8)},
        cpp="z.SetValue(0, Cast(x.GetValue(0))); z.SetValue(1, ToFloat(Cast(1.005f)))",
        chips=NEW,
        z=[14, BF16(1.005)],
    )
    yield Case(
        "scalar-helpers",
        None,
        {"z": blank(U32, 8)},
        cpp="uint32_t magic, shift; GetUintDivMagicAndShift(magic, shift, 7u);"
        " z.SetValue(0, (1000 + (1000ull * magic >> 32)) >> shift); z.SetValue(1, AlignUp(33, 32));"
        " z.SetValue(2, Std::get<1>(Std::make_tuple(1, Std::max(2, 5)))); z.SetValue(3,"
        " Std::is_floating_point_v<half>)",
        z=[142, 64, 5, 1],
    )


def cases():
    for group in (pairs, roundings, packed, scaled, scalar_unit):
        yield from group()
