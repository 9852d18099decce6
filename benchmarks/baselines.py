"""What the production-shaped kernels compute, in NumPy and in float32.

Each function takes its program's sizes and returns the work to time. Results and temporaries are made beforehand, so
that page faults are no part of a figure.
"""

from collections.abc import Callable

import numpy as np

Work = Callable[[], None]
_RANDOM = np.random.default_rng(1)


def _values(*shape: int) -> np.ndarray:
    return _RANDOM.random(shape, np.float32) * 4 - 2


def rms_norm(rows: int, columns: int) -> Work:
    x, gain = _values(rows, columns), _values(columns)
    y = np.empty_like(x)

    def work() -> None:
        np.multiply(x, x, out=y)
        np.multiply(x, 1 / np.sqrt(y.mean(1, keepdims=True) + 1e-6), out=y)
        np.multiply(y, gain, out=y)

    return work


def rotary(tokens: int, heads: int, size: int) -> Work:
    x, table, positions = _values(tokens, heads, size), _values(4096, size), _RANDOM.integers(4096, size=tokens)
    y, crossed = np.empty_like(x), np.empty((tokens, heads, size // 2), np.float32)
    (low, high), (y_low, y_high) = np.split(x, 2, -1), np.split(y, 2, -1)

    def work() -> None:
        cosines, sines = np.split(table[positions, None], 2, -1)
        np.subtract(np.multiply(low, cosines, out=y_low), np.multiply(high, sines, out=crossed), out=y_low)
        np.add(np.multiply(high, cosines, out=y_high), np.multiply(low, sines, out=crossed), out=y_high)

    return work


def permute(rows: int, columns: int, tokens: int) -> Work:
    x, indices, y = _values(tokens, columns), _RANDOM.integers(tokens, size=rows), np.empty((rows, columns), np.float32)

    def work() -> None:
        np.take(x, indices, 0, y, "clip")  # the default mode would copy the result twice

    return work


def attention(heads: int, length: int) -> Work:
    q, k, v = _values(3, heads, length, 128)
    o, scores = np.empty_like(q), np.empty((length, length), np.float32)

    def work() -> None:
        for head in range(heads):
            np.multiply(np.matmul(q[head], k[head].T, out=scores), 128**-0.5, out=scores)
            np.exp(np.subtract(scores, scores.max(1, keepdims=True), out=scores), out=scores)
            np.divide(np.matmul(scores, v[head], out=o[head]), scores.sum(1, keepdims=True), out=o[head])

    return work


def quantise(rows: int, columns: int) -> Work:
    gate, value = _values(2, rows, columns)
    wide, sizes, y = np.empty_like(gate), np.empty_like(gate), np.empty((rows, columns), np.int8)

    def work() -> None:
        np.add(np.exp(np.negative(gate, out=wide), out=wide), 1, out=wide)
        np.multiply(np.divide(gate, wide, out=wide), value, out=wide)
        np.multiply(wide, 127 / np.abs(wide, out=sizes).max(1, keepdims=True), out=wide)
        np.copyto(y, np.rint(wide, out=wide), "unsafe")

    return work


def softmax(rows: int, columns: int) -> Work:
    x = _values(rows, columns)
    y, kept = np.empty_like(x), np.empty(x.shape, np.bool_)

    def work() -> None:
        np.exp(np.subtract(x, x.max(1, keepdims=True), out=y), out=y)
        np.multiply(y, np.greater(x, -1, out=kept), out=y)
        np.divide(y, y.sum(1, keepdims=True), out=y)

    return work


def add(total: int) -> Work:
    x, y = _values(2, total)
    z = np.empty_like(x)

    def work() -> None:
        np.add(x, y, out=z)

    return work


def layer_norm(rows: int, columns: int) -> Work:
    x, (gain, bias) = _values(rows, columns), _values(2, columns)
    y = np.empty_like(x)

    def work() -> None:
        mean = x.mean(1, keepdims=True)
        scale = 1 / np.sqrt(np.multiply(x, x, out=y).mean(1, keepdims=True) - mean * mean + 1e-5)
        np.multiply(np.subtract(x, mean, out=y), scale, out=y)
        np.add(np.multiply(y, gain, out=y), bias, out=y)

    return work


def embedding(rows: int, columns: int, table_rows: int) -> Work:
    return permute(rows, columns, table_rows)


def swiglu(total: int) -> Work:
    gate, value = _values(2, total)
    y = np.empty_like(gate)

    def work() -> None:
        np.add(np.exp(np.negative(gate, out=y), out=y), 1, out=y)
        np.multiply(np.divide(gate, y, out=y), value, out=y)

    return work
