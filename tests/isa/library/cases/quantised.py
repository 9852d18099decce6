"""Quantisation and its two opposites."""

import ml_dtypes
import numpy as np
from helpers.operation_table import Typed, blank
from isa.basic.vector.cases.lanes import BF16, F16, F32, I8, I32, NEW, OLD, U8, data
from isa.library.cases import case

from ascendsim.isa import dtypes

E4M3, E2M1, E8M0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
M, N = 40, 64
# For each policy: its kDim, and the index of each element's scale.
ROWS, COLUMNS = np.indices((M, N))
POLICIES = (
    ("PER_CHANNEL", 1, COLUMNS),
    ("PER_TOKEN", 1, ROWS),
    ("PER_GROUP", 0, ROWS // 32 * N + COLUMNS),
    ("PER_GROUP", 1, ROWS * 2 + COLUMNS // 32),
)


def bytes_of(values):
    return np.clip(values, -128, 127)


def pairs(values):
    nibbles = values.view(U8).reshape(-1) & 15
    return nibbles[0::2] | nibbles[1::2] << 4


def by_channel():
    x, scale, q = data(F32, 64, 1, -90, 90), data(F32, 32, 2, 1, 2), data(I8, 64, 3, -99, 99)
    tensors = {"x": x, "scale": scale, "q": q, "n": q.astype(I32), "h": blank(F16, 64), "z": blank(F32, 64)}
    wanted = bytes_of(np.rint(x.astype(F16) * F16(1.3) + F16(0.9)))
    yield case("quant", "quant(q, x, 1.3, 0.9)", "AscendQuant(q, x, 1.3f, 0.9f)", tensors, q=wanted)
    cpp = """static constexpr AscendQuantConfig fixed = {32, 0, 0, 256};
        AscendQuant<float, false, fixed>(q, x, tmp, 1.3f, 0.9f)"""
    yield case("quant-constants", None, cpp, tensors, q=wanted[:32])
    wanted = bytes_of(np.rint(x.reshape(2, 32).astype(F16) * scale.astype(F16) + scale.astype(F16)))
    yield case("quant-channels", "quant(q, x, scale, scale)", "AscendQuant(q, x, scale, scale)", tensors, q=wanted)
    given, wanted = {"x": x, "f": blank(E4M3, 64)}, np.clip(x * 8 + 1, -448, 448)
    yield case("quant-fp8", "quant(f, x, 8, 1)", "AscendQuant(f, x, tmp, 8.0f, 1.0f)", given, NEW, f=wanted)

    wanted = q.reshape(2, 32) * scale
    yield case("dequant", "dequant(z, n, scale)", "AscendDequant(z, n, scale, {2, 32, 32})", tensors, z=wanted)
    python = "dequant(z, n, scale, adv.DequantParams(1, 64, 32))"
    yield case("dequant-folds", python, "AscendDequant(z, n, scale, {1, 64, 32})", tensors, z=wanted)
    python = f"{python[:-1]}, mode=adv.DeQuantMode.DEQUANT_WITH_MULTI_ROW)"
    cpp = "AscendDequant<float, float, DeQuantMode::DEQUANT_WITH_MULTI_ROW>(z, n, scale, {1, 64, 32})"
    yield case("dequant-one-row", python, cpp, tensors, z=np.pad(wanted[0], (0, 32)))


def restored():
    q, scale, offset = data(I8, 256, 1, -99, 99), data(F16, 256, 2), data(F16, 256, 3)
    tensors = {"q": q, "s": scale, "o": offset, "h": blank(F16, 256)}
    call = "AscendAntiQuant<int8_t, half,"
    python, cpp = "antiquant(h, q, 1, 0.5, 2)", f"{call} false>(h, q, half(1), half(0.5), 2)"
    yield case("antiquant", python, cpp, tensors, h=(q + 1.0) / 2)
    python, cpp = "antiquant(h, q, 0.5, 2)", f"{call} false>(h, q, half(0.5), tmp, 2)"
    yield case("antiquant-no-offset", python, cpp, tensors, h=q / 2)
    each = np.arange(256) // 128 * 32 + np.arange(256) % 32
    python = "antiquant(h, q, o, s, 8, shape_info=adv.AntiQuantShapeInfo(2, 32, 2, 32))"
    cpp = "uint32_t shape[] = {2, 32}; o.SetShapeInfo(ShapeInfo(2, shape, DataFormat::ND));"
    cpp += f" {call} false>(h, q, o, s, tmp, 8)"
    yield case("antiquant-groups", python, cpp, tensors, OLD, None, h=(q.astype(F16) + offset[each]) * scale[each])
    each = np.arange(256) // 32
    python = "antiquant(h, q, s, 64, True, shape_info=adv.AntiQuantShapeInfo(4, 2, 4, 2))"
    cpp = f"{call} true>(h, q, s, tmp, 64, {{4, 2, 4, 2}})"
    yield case("antiquant-transposed", python, cpp, tensors, OLD, None, h=q.astype(F16) * scale[each])
    small = q % 16 - 8
    given = {"q": Typed(pairs(small), dtypes.int4), "h": blank(BF16, 256)}
    cpp = "AscendAntiQuant<int4b_t, bfloat16_t, false>(h, q, bfloat16_t(1.0f), bfloat16_t(0.5f), 4)"
    yield case("antiquant-int4", "antiquant(h, q, 1, 0.5, 4)", cpp, given, h=(small + 1) / 2)
    floats, exponents = (q / 16).astype(E2M1), (2.0 ** np.arange(-4, 4)).astype(E8M0)
    given = {"q": Typed(pairs(floats), dtypes.float4_e2m1), "e": exponents, "h": blank(F16, 256)}
    cpp, wanted = "AscendAntiQuant<fp4x2_e2m1_t, half, true>(h, q, e, 64)", floats.astype(F32) * 2.0 ** (each - 4)
    yield case("antiquant-mx", "antiquant_mx(h, q, e, 64, True)", cpp, given, NEW, h=wanted)


def by_policy():
    x, q = data(F32, M * N, 1, -90, 90).reshape(M, N), data(I8, M * N, 2, -99, 99).reshape(M, N)
    scale, offset = data(F32, 128, 3, 0.5, 2), data(F32, 128, 4)
    tensors = {"x": x, "q": q, "n": q.astype(I32), "s": scale, "o": offset, "z": blank(F32, M * N)}
    for policy, axis, each in POLICIES:
        down = bytes_of(np.floor(x * scale[each] + offset[each]))
        for name, older, operands, settings, wanted in (
            ("Quantize", "AscendQuant", "q, x, s, o", ["True", "asc.RoundMode.CAST_FLOOR"], {"q": down}),
            ("AntiQuantize", "AscendAntiQuant", "z, q, s, o", ["True"], {"z": (q + offset[each]) * scale[each]}),
            ("Dequantize", "AscendDeQuant", "z, n, s, o", ["False"], {"z": q * scale[each]}),
        ):
            config = ", ".join([f"adv.{name}Policy.{policy}", *settings, str(axis)])
            taken = operands.removesuffix(", o") if name == "Dequantize" else operands
            python = f"{name.lower()}({taken}, adv.{name}Params({M}, {N}, 32), adv.{name}Config({config}))"
            cpp = f"static constexpr {name}Config c = {{{in_cpp(config)}}}; {name}<c>({operands}, {{{M}, {N}, 32}})"
            yield case(f"{name}-{policy}-{axis}", python, cpp, tensors, NEW, **wanted)
            if policy == "PER_CHANNEL":
                continue
            fields, template, python = {
                "AscendQuant": (f"True, {axis}, asc.RoundMode.CAST_FLOOR", "int8_t, float, float, false", "quant"),
                "AscendAntiQuant": (f"True, {policy == 'PER_GROUP'}, {1 - axis}", "float, int8_t, float", "antiquant"),
                "AscendDeQuant": (f"False, {axis}", "float, int32_t, float", "dequant"),
            }[older]
            sizes, counts = f"{M}, {N}, {M * N}, 32", "0, 0, 0, 0, " * (name == "Quantize")
            python += (
                f"({taken}, adv.{older}Param({sizes}), adv.{older}Config({counts}{fields}), adv.{older}Policy.{policy})"
            )
            cpp = f"""static constexpr {older}Config c = {{{in_cpp(fields)}}};
                static constexpr auto p = {older}Policy::{policy};
                {older.replace("DeQ", "Deq")}<{template}, c, p>({operands}, {{{sizes}}})"""
            yield case(f"{older}-{policy}-{axis}", python, cpp, tensors, NEW, **wanted)

    python = f"quantize(q, x, 0.5, 9, adv.QuantizeParams({M}, {N}), adv.QuantizeConfig())"
    cpp = "static constexpr QuantizeConfig c = {QuantizePolicy::PER_TENSOR, false};"
    cpp += f" Quantize<c>(q, x, tmp, 0.5f, 9.0f, {{{M}, {N}}})"
    yield case("quantize-whole", python, cpp, tensors, NEW, q=np.rint(x / 2))
    given = {"x": x / 32, "s": scale, "f": Typed(blank(U8, M * N // 2), dtypes.float4_e2m1)}
    python = f"quantize(f, x, s, 0, adv.QuantizeParams({M}, {N}, 32), adv.QuantizeConfig(adv.QuantizePolicy.PER_GROUP))"
    cpp = "static constexpr QuantizeConfig c = {QuantizePolicy::PER_GROUP, false};"
    cpp += f" Quantize<c>(f, x, s, 0.0f, {{{M}, {N}, 32}})"
    yield case("quantize-fp4", python, cpp, given, NEW, f=pairs((x / 32 * scale[POLICIES[3][2]]).astype(E2M1)))


def in_cpp(python):
    return (
        python.replace("adv.", "")
        .replace("asc.", "")
        .replace(".", "::")
        .replace("True", "true")
        .replace("False", "false")
    )


def cases():
    yield from by_channel()
    yield from restored()
    yield from by_policy()
