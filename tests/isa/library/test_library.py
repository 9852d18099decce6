"""The high-level library against plain NumPy, in both languages."""

import math

import numpy as np
import pytest
from helpers.operation_table import Table, blank
from isa.basic.vector.cases.lanes import F32, I16, I32, NEW, OLD, U8, data
from isa.library.cases import case, layouts, maths, ordering, quantised, softmax, statistics

from ascendsim.asc.lib import host


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def each(function):
    return np.vectorize(function)


def elementwise():
    x, y = data(F32, 64, 1, 0.05, 0.95), data(F32, 64, 2, -4, 4)
    tensors = {"x": x, "y": y, "w": x + 1, "z": blank(F32, 64), "b": blank(np.bool_, 64), "i": data(I16, 64, 3)}
    a, b = x.astype(float), y.astype(float)
    slope = each(lambda v: (math.lgamma(v + 1e-6) - math.lgamma(v - 1e-6)) / 2e-6)
    names = [
        "Sin",
        "Cos",
        "Tan",
        "Asin",
        "Acos",
        "Atan",
        "Sinh",
        "Cosh",
        "Tanh",
        "Asinh",
        "Atanh",
        "Log",
        "Log2",
        "Log10",
    ]
    rows = [(name, "x", each(getattr(math, name.lower()))(a)) for name in names]
    rows += [
        (name, "y", each(getattr(math, name.lower()))(b))
        for name in ("Erf", "Erfc", "Lgamma", "Floor", "Ceil", "Trunc")
    ]
    rows += [
        ("Acosh", "w", each(math.acosh)(x + 1)),
        ("Digamma", "y", slope(b)),
        ("Round", "y", each(round)(b)),
        ("Frac", "y", np.modf(b)[0]),
        ("Sign", "y", b / abs(b)),
        ("Sigmoid", "y", (1 + np.tanh(b / 2)) / 2),
        ("Silu", "y", b / (1 + np.exp(-b))),
        ("Gelu", "y", gelu(b)),
        ("Fmod", "y, x", each(math.fmod)(b, a)),
        ("Power", "x, y", a**b),
        ("GeGLU", "x, y", a * gelu(b)),
        ("ReGlu", "x, y", a * b * (b > 0)),
    ]
    for name, sources, wanted in rows:
        python = f"{name.lower()}(z, {sources}, 50, tmp)"
        yield case(name, python, f"{name}(z, {sources}, tmp, 50)", tensors, z=wanted[:50])
    for name, python, cpp, wanted, chips in (
        ("whole", "sin(z, x)", "Sin(z, x)", np.sin(a), OLD),
        ("power", "power(z, 2, y)", "Power(z, 2.0f, y)", 2**b, OLD),
        ("faster", "faster_gelu(z, y, 64)", "FasterGelu(z, y, 64)", b / (1 + np.exp(-1.702 * b)), OLD),
        ("exp", "exp(z, y, 64, 9)", "Exp<float, 9>(z, y, tmp, 64)", np.exp(b), OLD),
        ("swish", "swish(z, y, 64, 2)", "Swish(z, y, 64, 2.0f)", b / (1 + np.exp(-2 * b)), OLD),
        ("swiglu", "swiglu(z, x, y, 2)", "SwiGLU(z, x, y, 2.0f)", a * b / (1 + np.exp(-2 * b)), OLD),
        ("axpy", "axpy(z, x, 2, 64)", "Axpy(z, x, 2.0f, tmp, 64)", 2 * a + tensors["z"], OLD),
        ("clamp-max", "clamp_max(z, y, 1, 64)", "ClampMax(z, y, 1.0f, 64)", np.where(b > 1, 1, b), OLD),
        ("clamp-min", "clamp_min(z, y, 1, 64)", "ClampMin(z, y, 1.0f, 64)", np.where(b < 1, 1, b), OLD),
        ("arange", "arange(z, 2, 3, 64)", "Arange(z, 2.0f, 3.0f, 64)", np.arange(2, 194, 3), OLD),
        ("clamp", "clamp(z, y, -1, x, 64)", False, np.clip(b, -1, a), NEW),
        ("fma", "fma(z, x, y, x, 64)", False, a * b + a, NEW),
        ("rint", "rint(z, y, 64)", False, each(round)(b), NEW),
        ("hypot", "hypot(z, x, y, 64)", False, np.sqrt(a * a + b * b), NEW),
        ("where", "is_finite(b, y, 64); adv.logical_not(b, b[32:], 8); adv.where(z, x, 7, b, 64)", False, None, NEW),
    ):
        more = {"b": np.arange(64) >= 8, "z": np.r_[[7] * 8, a[8:]]} if wanted is None else {"z": wanted}
        yield case(name, python, cpp, tensors, chips, **more)
    i, j = tensors["i"], data(I16, 64, 4)
    words = {"i": i, "j": j, "k": blank(I16, 64)}
    yield case("xor", "xor(k, i, j)", "Xor(k, i, j)", words, k=i ^ j)
    for name, wanted in (("and", i & j), ("or", i | j), ("xor", i ^ j)):
        yield case(f"bitwise-{name}", f"bitwise_{name}(k, i, j, 64)", False, words, NEW, k=wanted)


def padded(values, width=16):
    return np.pad(values, ((0, 0), (0, width - values.shape[1])))


def by_rows():
    x, y = data(F32, 64, 1, -3, 3), data(F32, 64, 2, 1, 2)
    tensors = {"x": x, "y": y, **{name: blank(F32, 64) for name in "zsme"}}
    a, b = x.reshape(4, 16)[:, :13].astype(float), y.reshape(4, 16)[:, :13].astype(float)
    top, old = a.max(1, keepdims=True), y[0:32:8, None].astype(float)
    total, soft = np.exp(a - top).sum(1, keepdims=True), np.exp(a) / np.exp(a).sum(1, keepdims=True)
    shape, cpp_shape = "asc.adv.SoftMaxShapeInfo(4, 16, 4, 13)", "{}, SoftMaxShapeInfo{4, 16, 4, 13}"
    statistics = {"s": np.repeat(total, 8), "m": np.repeat(top, 8)}
    python = "softmax(z, s, m, x, asc.adv.SoftMaxTiling(4, 16))"
    yield case(
        "softmax-by-tiling", python, False, tensors | {"x": x * 0}, z=np.full(64, 1 / 16), s=[16] * 32, m=[0] * 32
    )
    python = f"softmax(z, s, m, x, asc.adv.SoftMaxTiling(), shape={shape})"
    yield case("softmax", python, f"SoftMax(z, s, m, x, tmp, {cpp_shape})", tensors, z=padded(soft), **statistics)
    yield case(
        "log-softmax",
        None,
        f"LogSoftMax(z, s, m, x, tmp, {cpp_shape})",
        tensors,
        z=padded(np.log10(soft)),
        **statistics,
    )
    yield case("simple", None, f"SimpleSoftMax(z, y, y, x, tmp, {cpp_shape})", tensors, z=padded(np.exp(a - old) / old))
    new = np.maximum(top, old)
    yield case(
        "flash",
        f"softmax_flash_v2(z, s, m, x, e, y, y, asc.adv.SoftMaxTiling(), {shape}, True)",
        f"SoftmaxFlashV2<float, true>(z, s, m, x, e, y, y, tmp, {cpp_shape})",
        tensors,
        z=padded(np.exp(a - new)),
        s=np.repeat(np.exp(old - new) * old + np.exp(a - new).sum(1, keepdims=True), 8),
        m=np.repeat(new, 8),
        e=np.repeat(np.exp(old - new), 8),
    )
    dot = (a * b).sum(1, keepdims=True)
    cpp = f"SoftmaxGradFront(s, y, x, tmp, {cpp_shape}); SoftmaxGrad(z, y, x, tmp, {{}}, false, {{4, 16, 4, 13}})"
    yield case("softmax-grad", None, cpp, tensors, s=np.repeat(dot, 8), z=padded(b * a - dot * a))

    def norm(v):
        return (v - v.mean(1, keepdims=True)) / np.sqrt(v.var(1, keepdims=True) + 0.01)

    gamma, beta = b[0], b[1]
    moments = {"m": a.mean(1), "s": a.var(1)}
    cpp = "LayerNormTiling t{2, 2, 16, 13}; LayerNorm(z, m, s, x, y, y[16], 0.01f, t)"
    python = "layernorm(z, m, s, x, y, y[16:], 0.01, asc.adv.LayerNormTiling(2, 2, 16, 13))"
    yield case("layer-norm", python, cpp, tensors, z=padded(norm(a) * gamma + beta), **moments)
    cpp = "LayerNorm(z, m, s, x, y, y[16], 0.01f, LayerNormPara{4, 13, 16}, {})"
    yield case("rstd", None, cpp, tensors, z=padded(norm(a) * gamma + beta), m=a.mean(1), s=(a.var(1) + 0.01) ** -0.5)
    cpp = "Normalize(z, s, x, y, x, y, y[16], 0.01f, {4, 13, 16})"
    inverse = (y[:4, None] + 0.01) ** -0.5
    yield case("normalize", None, cpp, tensors, z=padded((a - x[:4, None]) * inverse * gamma + beta), s=inverse)
    mixed = 2 * a + b
    cpp = "DeepNorm(z, m, s, x, y, y[16], y, 2.0f, 0.01f, {2, 2, 16, 13})"
    yield case("deep-norm", None, cpp, tensors, z=padded(norm(mixed) * gamma + beta), m=mixed.mean(1), s=mixed.var(1))
    wanted = padded(a * gamma / np.sqrt((a**2).mean(1, keepdims=True) + 0.01))
    yield case(
        "rms-norm",
        "rmsnorm(z, x, y, 0.01, asc.adv.RmsNormTiling(2, 2, 16, 13))",
        "RmsNorm(z, x, y, 0.01f, {2, 2, 16, 13})",
        tensors,
        z=wanted,
    )
    steps = np.eye(13) * 1e-6
    slopes = np.stack([((norm(a + step) - norm(a - step)) * gamma * b).sum(1) / 2e-6 for step in steps], axis=1)
    cpp = (
        "LayerNormGrad(z, e, y, x, s, m, y, 0.01f, {0, 2, 2, 16, 13}, {DataFormat::ND});"
        " LayerNormGradBeta(s, m, e, y, {0, 2, 2, 16, 13})"
    )
    known = tensors | {name: np.resize(value.astype(F32), 64) for name, value in moments.items()}
    sums = {"s": np.pad((norm(a) * b).sum(0), (0, 3)), "m": np.pad(b.sum(0), (0, 3))}
    yield case("layer-norm-grad", None, cpp, known, z=padded(slopes), e=padded(norm(a)), **sums)

    for kind in ("Sum", "Mean", "Prod", "Max", "Min"):
        reduce, call = getattr(np, kind.lower()), f"Reduce{kind}<float, Pattern::Reduce::"
        python = (
            f"reduce_{kind.lower()}(z, y, [4, 13], True); asc.adv.reduce_{kind.lower()}(s, y, [4, 13], True, False)"
        )
        cpp = f"uint32_t shape[] = {{4, 13}}; {call}AR>(z, y, tmp, shape, true); {call}RA>(s, y, shape, true)"
        yield case(f"reduce-{kind}", python, cpp, tensors, z=reduce(b, axis=1), s=reduce(b, axis=0))
    yield case("sum-mean", None, "Sum(z, x, {4, 16, 13}); Mean(s, x, {4, 16, 13})", tensors, z=a.sum(1), s=a.mean(1))
    sums = np.cumsum(x.reshape(4, 16), 1)
    yield case(
        "cumsum", "cumsum(z, s, x, asc.adv.CumSumInfo(4, 16))", "CumSum(z, s, x, {4, 16})", tensors, z=sums, s=sums[-1]
    )
    cpp = "uint32_t to[] = {4, 16}, from[] = {4, 1}; Broadcast<float, 2, 1>(z, x, to, from)"
    yield case("broadcast", "broadcast(z, x, [4, 16], [4, 1])", cpp, tensors, z=np.repeat(x[:4], 16))
    order = np.argsort(a)[:, ::-1][:, :3]
    cpp = "TopK<float>(z, n, x, n, {}, tmp, 3, {}, {4, 16, 13})"
    yield case(
        "top-k", None, cpp, tensors | {"n": blank(I32, 32)}, z=padded(np.sort(a)[:, ::-1][:, :3], 8), n=padded(order, 8)
    )

    python = "topk(z, n, x, n, n.reinterpret_cast(asc.int8), 1, asc.adv.TopKInfo(4, 16, 13), False)"
    smallest = {"z": padded(a.min(1, keepdims=True), 8), "n": padded(a.argmin(1)[:, None], 8)}
    yield case("top-one", python, False, tensors | {"n": blank(I32, 32)}, **smallest)

    flags = data(U8, 64, 3, 1, 9) % 2
    tensors |= {"flags": flags}
    wanted = np.pad(x[:26].reshape(2, 13), ((0, 0), (1, 2)), constant_values=5)
    yield case("pad", None, "Pad(z, x, {1, 2, 5}, {2, 13, 13})", tensors, z=wanted)
    yield case("unpad", None, "UnPad(z, x, {1, 3}, {4, 16})", tensors, z=a[:, 1:])
    yield case("dropout", None, "DropOut(z, x, flags, 0.5f, {4, 16, 16})", tensors, z=x * flags * 2)
    yield case("select", None, "Select(z, x, 9.0f, flags, tmp, {4, 16, 16})", tensors, z=np.where(flags, 9, x))


TABLE = Table(
    [
        *elementwise(),
        *by_rows(),
        *(case for family in (maths, softmax, statistics, ordering, layouts, quantised) for case in family.cases()),
    ],
    names={"host": host},
)


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_operation(language, chip, case):
    TABLE.check(language, chip, case)
