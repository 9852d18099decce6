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
    U64,
    data,
    name_of,
    places,
    written,
)

from ascendsim.isa import dtypes

PRELUDE = """constexpr BinaryConfig kFirstIsScalar = {0};
constexpr ExpConfig kKeepSubnormals = {ExpAlgo::PRECISION_1ULP_FTZ_FALSE};"""

FLOATS, SIGNED, LONGS = (F32, F16), (I32, I16), (I64, U64)
ARITHMETIC = (*FLOATS, *SIGNED)


def relu(x):
    return np.maximum(x, 0)


def divide(x, y):
    return np.trunc(x / y) if x.dtype.kind in "iu" else x / y


def shift_left(x, bits):
    """A product that wraps, so the sign is that of the bit which lands on top."""
    products = x.astype(object) * 2 ** np.asarray(bits).astype(object) % 2 ** (8 * x.itemsize)
    return products.astype(np.uint64).astype(x.dtype)


# Name, result from the sources and then the old destination, types on both chips, further types on dav-3510.
UNARY = [
    ("abs", lambda x, z: abs(x), FLOATS, (I8, I16, I32, I64)),
    ("exp", lambda x, z: np.exp(x), FLOATS, ()),
    ("ln", lambda x, z: np.log(x), FLOATS, ()),
    ("sqrt", lambda x, z: np.sqrt(x), FLOATS, ()),
    ("rsqrt", lambda x, z: x**-0.5, FLOATS, ()),
    ("reciprocal", lambda x, z: 1 / x, FLOATS, LONGS),
    ("relu", lambda x, z: relu(x), (*FLOATS, I32), (I64,)),
    ("bitwise_not", lambda x, z: ~x, (I16, U16), (U8, I32, U64)),
    ("neg", lambda x, z: -x, (), (I64, F16, I8)),
]
BINARY = [
    ("add", lambda x, y, z: x + y, ARITHMETIC, (BF16, U8, U32, I64, np.complex64)),
    ("sub", lambda x, y, z: x - y, ARITHMETIC, (BF16, I8, U16, np.complex64)),
    ("mul", lambda x, y, z: x * y, ARITHMETIC, (BF16, U32, U64, np.complex64)),
    ("div", lambda x, y, z: divide(x, y), FLOATS, (I16, U32, I64, np.complex64)),
    ("max", lambda x, y, z: np.maximum(x, y), ARITHMETIC, (BF16, I8, U64)),
    ("min", lambda x, y, z: np.minimum(x, y), ARITHMETIC, (BF16, U8, I64)),
    ("bitwise_and", lambda x, y, z: x & y, (I16, U16), (I32, U8, U64)),
    ("bitwise_or", lambda x, y, z: x | y, (I16, U16), (U32, I8, I64)),
    ("add_relu", lambda x, y, z: relu(x + y), (*FLOATS, I16), LONGS),
    ("sub_relu", lambda x, y, z: relu(x - y), (*FLOATS, I16), (I64,)),
    ("mul_add_dst", lambda x, y, z: x * y + z, FLOATS, (BF16, I64)),
    ("fused_mul_add", lambda x, y, z: x * z + y, FLOATS, (BF16, U64)),
    ("mul_add_relu", lambda x, y, z: relu(x * z + y), FLOATS, (I64,)),
    ("fused_mul_add_relu", lambda x, y, z: relu(x * z + y), FLOATS, ()),
    ("prelu", lambda x, y, z: np.where(x < 0, x * y, x), (), FLOATS),
    ("abs_sub", lambda x, y, z: abs(x - y), (), FLOATS),
    ("fused_abs_sub", lambda x, y, z: abs(x - y), (), (F32,)),
    ("exp_sub", lambda x, y, z: np.exp(x - y), (), (F32,)),
    ("fused_exp_sub", lambda x, y, z: np.exp(x - y), (), (F32,)),
]
SCALAR = [
    ("adds", lambda x, s, z: x + s, ARITHMETIC, (BF16, I8, U64, np.complex64)),
    ("muls", lambda x, s, z: x * s, ARITHMETIC, (BF16, I64)),
    ("maxs", lambda x, s, z: np.maximum(x, s), ARITHMETIC, (BF16, U8)),
    ("mins", lambda x, s, z: np.minimum(x, s), ARITHMETIC, (BF16, I64)),
    ("subs", lambda x, s, z: x - s, (), (F32, I16, I64)),
    ("divs", lambda x, s, z: divide(x, s), (), (F32, F16, I64)),
    ("ands", lambda x, s, z: x & s, (), (I16, U64)),
    ("ors", lambda x, s, z: x | s, (), (U16, I64)),
    ("leaky_relu", lambda x, s, z: np.where(x < 0, x * s, x), FLOATS, ()),
    ("shift_left", lambda x, s, z: shift_left(x, s), (I32, U32, I16, U16), (I8, U64)),
    ("shift_right", lambda x, s, z: x >> s, (I32, U32, I16, U16), (U8, I64)),
    ("axpy", lambda x, s, z: x * s + z, FLOATS, (BF16, I64)),
]
COUNT_ONLY = {"neg", "prelu", "abs_sub", "fused_abs_sub", "exp_sub", "fused_exp_sub"}
TOLERANCES = {"float32": (1e-6, 0), "complex64": (1e-5, 0), "float16": (1e-3, 0), "bfloat16": (8e-3, 0)}
SIZE = 640


def exact(values):
    return values if values.dtype.kind in "iuc" else values.astype(np.float64)


def family(name, result, shared, extra, sources):
    """The count form in every type, and both mask forms in the first. C++ gets the first type."""
    for index, dtype in enumerate((*shared, *extra)):
        x = data(dtype, SIZE, 1, low=0.1 if name in ("ln", "sqrt", "rsqrt") else -9)
        y, z = data(dtype, SIZE, 2), blank(dtype, SIZE)
        options = {"chips": BOTH if index == 0 and shared else OLD if dtype in shared else NEW}
        options |= {"tolerance": TOLERANCES.get(name_of(dtype)), "cpp": None if index == 0 else False}

        def expect(at_z, at_x, at_y, x=x, y=y, z=z):
            second = {"x": [], "x, y": [exact(y[at_y])], "x, 3": [3]}[sources]
            return written(z.dtype, SIZE, at_z, result(exact(x[at_x]), *second, exact(z[at_z])))

        tensors, leading = {"x": x, "y": y, "z": z}, np.arange(150)
        code = f"asc.{name}(z, {sources}, 150)"
        yield Case(f"{name}-{name_of(dtype)}", code, tensors, z=expect(leading, leading, leading), **options)
        if index or name in COUNT_ONLY:
            continue
        strides = "BinaryRepeatParams(2, 1, 3, 17, 9, 1)" if "y" in sources else "UnaryRepeatParams(2, 1, 17, 9)"
        options["chips"] = options["chips"][:1]
        for form, mask in (("length", 43), ("bits", BITS)):
            wanted = expect(places(dtype, mask, 2, 2, 17), places(dtype, mask, 2, 1, 9), places(dtype, mask, 2, 3, 1))
            yield Case(
                f"{name}-{form}", f"asc.{name}(z, {sources}, {mask}, 2, asc.{strides})", tensors, z=wanted, **options
            )


def masks():
    x, y, z = data(F32, SIZE, 1), data(F32, SIZE, 2), blank(F32, SIZE)
    tensors, plain = {"x": x, "y": y, "z": z}, "asc.UnaryRepeatParams()"
    unset = "Adds<float, false>(z, x, 1.0f, MASK_PLACEHOLDER, 2, {1, 1, 8, 8})"
    python_unset = f"asc.adds(z, x, 1, 0, 2, {plain}, is_set_mask=False)"

    def case(name, code, where, **options):
        return Case(name, code, tensors, z=written(F32, SIZE, where, x[where] + 1), **options)

    yield case(
        "set-mask-length",
        f"asc.set_vector_mask(10, asc.float32); {python_unset}",
        places(F32, 10, 2),
        cpp=f"SetVectorMask<float>(10); {unset}",
    )
    yield case(
        "set-mask-bits",
        f"asc.set_vector_mask(0, 0xF1, asc.float32); {python_unset}",
        places(F32, [0xF1], 2),
        cpp=f"SetVectorMask<float>(0, 0xF1); {unset}",
    )
    yield case(
        "reset-mask",
        f"asc.set_vector_mask(10, asc.float32); asc.reset_mask(); {python_unset}",
        np.arange(128),
        cpp=f"SetVectorMask<float>(10); ResetMask(); {unset}",
    )
    counter = "asc.set_mask_count(); asc.set_vector_mask(200, asc.float32, asc.MaskMode.COUNTER)"
    cpp_counter = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(200)"
    yield case("counter", f"{counter}; {python_unset}", np.arange(200), cpp=f"{cpp_counter}; {unset}; SetMaskNorm()")
    yield case(
        "count-from-register",
        f"{counter}; asc.adds(z, x, 1, 1, is_set_mask=False)",
        np.arange(200),
        cpp=f"{cpp_counter}; Adds<float, false>(z, x, 1.0f, 1)",
        chips=OLD,
    )
    code = "asc.set_mask_count(); asc.adds(z, x, 1, 70, 1, asc.UnaryRepeatParams(2, 2, 16, 16)); asc.set_mask_norm()"
    yield case("counter-with-strides", code, places(F32, 64, 2, 2, 16)[:70])
    yield case(
        "mask-form-leaves-its-mask", f"asc.adds(z, x, 1, 5, 0, {plain}); {python_unset}", places(F32, 5, 2), cpp=False
    )
    yield case(
        "count-form-leaves-defaults",
        f"{counter}; asc.adds(z, x, 1, 0); {python_unset}",
        np.arange(128),
        cpp=False,
        chips=OLD,
    )
    yield Case(
        "one-call-under-several-masks",
        "for length in (10, 20, 10, 30, 20):\n"
        f"    asc.set_vector_mask(length, asc.float32); asc.adds(z, z, 1, 0, 1, {plain}, is_set_mask=False)",
        tensors,
        cpp="for (int length : {10, 20, 10, 30, 20}) {"
        " SetVectorMask<float>(length); Adds<float, false>(z, z, 1.0f, MASK_PLACEHOLDER, 1, {1, 1, 8, 8}); }",
        z=z[:30] + np.repeat([5, 3, 1], 10),
    )
    yield case("mask-beyond-a-repeat", f"asc.adds(z, x, 1, 100, 1, {plain})", np.arange(64), cpp=False)
    yield Case(
        "accumulate-in-place",
        "asc.add(z, x, z, 64, 5, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0))",
        tensors,
        z=z[:64] + x[:320].reshape(5, 64).sum(axis=0),
        tolerance=(1e-6, 0),
    )
    code = "asc.add(z, x, y, 64, 2, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1))"
    yield Case("broadcast-a-block", code, tensors, z=x[:128] + np.tile(y[:16].reshape(2, 8), 8).reshape(-1))
    yield Case("shifted-in-place", "asc.add(x, x[64:], y, 200)", tensors, x=x[64:264] + y[:200], cpp=False)
    yield Case("operators", None, tensors, cpp="z = x + y; z = z * x; z = z - y; z = z / x", z=((x + y) * x - y) / x)


def flexible():
    x, y, z = data(F32, 128, 1), data(F32, 128, 2), blank(F32, 128)
    tensors, plain = {"x": x, "y": y, "z": z}, "10, 1, asc.UnaryRepeatParams()"
    yield Case("scalar-first", "asc.subs(z, 2, x, 100)", tensors, chips=NEW, z=2 - x[:100])
    yield Case("scalar-first-masked", f"asc.divs(z, 2, x, {plain})", tensors, chips=NEW, z=2 / x[:10])
    yield Case("scalar-in-tensor", "asc.subs(z, x, y[3:], 100)", tensors, chips=NEW, z=x[:100] - y[3])
    yield Case("scalar-in-tensor-masked", f"asc.muls(z, x, y[3:], {plain})", tensors, chips=NEW, z=x[:10] * y[3])
    yield Case(
        "scalar-in-first-tensor",
        "asc.subs(z, x[3:], y, 100, config=asc.BinaryConfig(0))",
        tensors,
        cpp="Subs<BinaryDefaultType, true, kFirstIsScalar>(z, x[3], y, 100)",
        chips=NEW,
        z=x[3] - y[:100],
    )
    halves = {"x": x, "y": y, "z": blank(F16, 128)}
    for name, sources, product in (("last", "x, 3", x * 3), ("first", "3, x", x * 3), ("tensor", "x, y[1:]", x * y[1])):
        code = f"asc.muls_cast(z, {sources}, 100)"
        yield Case(f"muls-cast-{name}", code, halves, chips=NEW, z=product[:100], tolerance=(1e-3, 0))


def special():
    tiny = {"x": np.array([-12, -1], F16), "z": blank(F16, 2)}
    kept = np.exp([-12, -1])
    yield Case("subnormals-kept", "asc.exp(z, x, 2)", tiny, chips=OLD, z=kept)
    yield Case("subnormals-flushed", "asc.exp(z, x, 2)", tiny, chips=NEW, z=[0, kept[1]])
    code = "asc.exp(z, x, 2, asc.ExpConfig(asc.ExpAlgo.PRECISION_1ULP_FTZ_FALSE))"
    yield Case("subnormals-asked-for", code, tiny, cpp="Exp<half, kKeepSubnormals>(z, x, 2)", chips=NEW, z=kept)

    large = {"x": np.array([60000, -np.inf, np.nan], F16), "z": blank(F16, 3)}
    yield Case("halves-overflow", "asc.add(z, x, x, 3)", large, z=[np.inf, -np.inf, np.nan])
    yield Case(
        "halves-saturate",
        "for bit in (1, 0):\n    if not bit: asc.set_ctrl_spr(48, 48, bit)\n    asc.add(z, x, x, 3)",
        large,
        cpp="for (int bit : {1, 0}) { if (!bit) SetCtrlSpr<48, 48>(bit); Add(z, x, x, 3); }",
        z=[65504, -65504, 0],
    )
    shorts = {"x": np.array([30000, -30000, 5], I16), "z": blank(I16, 3)}
    yield Case("integers-wrap", "asc.add(z, x, x, 3)", shorts, z=[-5536, 5536, 10])
    yield Case(
        "integers-saturate",
        "asc.set_ctrl_spr(53, 53, 1); asc.add(z, x, x, 3)",
        shorts,
        cpp=False,
        chips=NEW,
        z=[32767, -32768, 10],
    )

    x, y = data(I32, 64, 1, -1e9, 1e9), data(I32, 64, 2, -1e9, 1e9)
    words = {"x": x, "y": y, "z": blank(I32, 64), "w": blank(I32, 64), "by": data(I32, 64, 3, 0, 31)}
    yield Case("words-as-halfwords", "asc.bitwise_and(z, x, y, 64)", words, chips=OLD, z=(x & y)[:32])
    yield Case("bit-operators", None, words, cpp="z = x & y; w = x | y", chips=NEW, z=x & y, w=x | y)
    product = x.astype(I64) * y
    yield Case("mull", "asc.mull(z, w, x, y, 64)", words, chips=NEW, z=product & 0xFFFF_FFFF, w=product >> 32)
    yield Case("shift-left-by-tensor", "asc.shift_left(z, x, by, 64)", words, chips=NEW, z=shift_left(x, words["by"]))
    yield Case("shift-right-by-tensor", "asc.shift_right(z, x, by, 64)", words, chips=NEW, z=x >> words["by"])
    yield Case(
        "shift-right-rounding",
        "asc.shift_right(z, x, 5, 64, 1, asc.UnaryRepeatParams(), round_en=True)",
        words,
        cpp="ShiftRight(z, x, 5, 64, 1, {1, 1, 8, 8}, true)",
        chips=OLD,
        z=np.floor(x / 32 + 0.5),
    )

    pairs = data(F16, 64, 1)
    number = pairs[0::2].astype(F32) + 1j * pairs[1::2]
    tensors = {"x": Typed(pairs, dtypes.complex32), "z": Typed(blank(F16, 64), dtypes.complex32), "w": blank(F16, 32)}
    square = (number * number).astype(np.complex64).view(F32)
    yield Case("mul-complex32", "asc.mul(z, x, x, 32)", tensors, chips=NEW, z=square, tolerance=(1e-3, 0))
    yield Case("abs-complex32", None, tensors, cpp="Abs(w, x, 32)", chips=NEW, w=abs(number), tolerance=(1e-3, 0))


def mixed_types():
    for name, target, source, result in (
        ("mul_add_dst", F32, F16, lambda x, y, z: x * y + z),
        ("mul_cast", I8, F16, lambda x, y, z: np.clip(np.rint(x * y), -128, 127)),
        ("mul_cast", U8, F16, lambda x, y, z: np.clip(np.rint(x * y), 0, 255)),
        ("add_relu_cast", F16, F32, lambda x, y, z: relu(x + y)),
        ("add_relu_cast", I8, I16, lambda x, y, z: np.clip(x + y, 0, 127)),
        ("sub_relu_cast", I8, F16, lambda x, y, z: np.clip(np.rint((x - y).astype(F16)), 0, 127)),
    ):
        x, y, z = data(source, 256, 1, -99, 99), data(source, 256, 2, -99, 99), blank(target, 256)
        wanted, tensors = result(exact(x), exact(y), exact(z)), {"x": x, "y": y, "z": z}
        label, tolerance = f"{name}-{name_of(source)}-to-{name_of(target)}", TOLERANCES.get(name_of(target))
        yield Case(label, f"asc.{name}(z, x, y, 200)", tensors, z=wanted[:200], tolerance=tolerance)
        width = 256 // max(x.itemsize, z.itemsize)
        strides = ", ".join(str(each.itemsize * width // 32) for each in (z, x, y))
        code = f"asc.{name}(z, x, y, {width}, 2, asc.BinaryRepeatParams(1, 1, 1, {strides}))"
        yield Case(f"{label}-masked", code, tensors, z=wanted[: 2 * width], tolerance=tolerance, chips=OLD)


def cases():
    for rows, sources in ((UNARY, "x"), (BINARY, "x, y"), (SCALAR, "x, 3")):
        for row in rows:
            yield from family(*row, sources)
    for group in (masks, flexible, special, mixed_types):
        yield from group()
