"""Composed calls round after every step. NumPy's own half and float arithmetic gives the steps here."""

import numpy as np
import pytest
from helpers.operation_table import BOTH, Case, Table, blank
from isa.basic.vector.cases.lanes import F16, F32, I64, NEW, OLD, U32, data

X = np.r_[data(F16, 250, 1, -8, 8), np.array([0, -0.0, 2, np.inf, -np.inf, np.nan], F16)]
Y = data(F16, 256, 2, 0.5, 4)


def exp(x):
    return np.exp(x.astype(np.float64)).astype(x.dtype)


def case(name, call, wanted, chips=OLD, **tensors):
    return Case(name, f"asc.adv.{call}", {"x": X, "y": Y, "z": Y} | tensors, cpp=False, chips=chips, z=wanted)


def gelu(x):
    y = (x * x * x * x.dtype.type(0.044715) + x) * x.dtype.type(1.5957691216057308)
    return x / (exp(-abs(y)) + 1) * exp(np.minimum(y, 0))


def cases():
    wide = X.astype(F32)
    yield case("sigmoid", "sigmoid(z, x)", 1 / (exp(-X) + 1))
    yield case("sigmoid", "sigmoid(z, x)", 1 / (exp(-wide) + 1), NEW)
    yield case("silu", "silu(z, x)", X / (exp(-X) + 1), BOTH)
    yield case("swish", "swish(z, x, 256, 0.7)", X / (exp(X * F16(-0.7)) + 1))
    yield case("faster-gelu", "faster_gelu(z, x)", X / (exp(X * F16(-1.702)) + 1))
    yield case("by-reciprocal", "faster_gelu(z, x, high_performance=True)", X * (1 / (exp(X * F16(-1.702)) + 1)))
    yield case("gelu", "gelu(z, x)", gelu(X))
    yield case("precise-gelu", "gelu(z, x, high_precision=True)", gelu(wide), NEW)
    yield case("log10", "log10(z, y)", np.log(Y.astype(np.float64)).astype(F16) * F16(0.43429448190325176))
    yield case("swiglu", "swiglu(z, y, x, 1)", Y.astype(F32) * (wide / (exp(-wide) + 1)), NEW)
    yield case("axpy", "axpy(z, x, 1.3, 256)", wide * F32(F16(1.3)) + Y)
    yield case("axpy", "axpy(z, x, 1.3, 256)", X * F16(1.3) + Y, NEW)

    small, floats = data(F32, 64, 3, -1e-3, 1e-3), blank(F32, 256)
    yield case("tanh", "tanh(z, x)", (exp(2 * small) - 1) / (exp(2 * small) + 1), NEW, x=small, z=floats)
    yield case("compensated", "tanh(z, x, compensated=True)", np.tanh(small.astype(float)), NEW, x=small, z=floats)
    large, by = data(F32, 64, 4, 1e5, 1e6), data(F32, 64, 5, 1, 2)
    yield case("fmod", "fmod(z, x, y)", large - np.trunc(large / by) * by, x=large, y=by, z=floats)
    blocks = [F32(0.3) + F32(0.1) * np.arange(8, dtype=F32)]
    for index in range(1, 32):
        blocks.append(blocks[index - 1] + F32(0.1) * 8 if index < 8 else blocks[index - 8] + F32(0.1) * 64)
    yield case("arange", "arange(z, 0.3, 0.1, 250)", np.concatenate(blocks)[:250], z=floats)

    sums = Y.reshape(2, 128)
    while sums.shape[1] > 1:
        sums = sums[:, 0::2] + sums[:, 1::2]
    yield case("sum", "sum(z, y, asc.adv.SumParams(2, 128, 128))", sums)
    yield case("mean", "mean(z, y, asc.adv.MeanParams(2, 128, 128))", sums / 128)

    longs, words = np.array([-(2**63), -7, 0, 2**62], I64), np.arange(64, dtype=U32) << 20
    yield case("sign", "sign(z, x)", [-1, -1, 0, 1], NEW, x=longs, z=blank(I64, 4))
    yield case("words", "reduce_sum(z, x, [2, 32], True)", words.reshape(2, 32).sum(1), NEW, x=words, z=blank(U32, 8))


with np.errstate(all="ignore"):
    TABLE = Table(cases())


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_steps(language, chip, case):
    TABLE.check(language, chip, case)
