"""Compares an output with its golden, by the standards in the docs of the vendor's ops-test-kit."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ascendsim.optest.data import is_integer

Array = NDArray[Any]
Rule = Mapping[str, Any]  # "standard", and that standard's own limits

# rtol, atol and the limit of any one error. Other types take float32's.
_MIXED = {
    "float16": (2**-9, 2**-9, 1e-1),
    "bfloat16": (2**-6, 2**-6, 1.0),
    "float32": (2**-10, 2**-16, 1e-2),
    "float8_e4m3fn": (2**-2, 2**-4, 1.0),
    "float8_e5m2": (2**-1, 2**-3, 1e-1),
}
_FAR_SHARE = 0.1
_RELATIVE = {"float16": 2**-10, "bfloat16": 2**-7, "float8_e4m3fn": 2**-3, "float8_e5m2": 2**-2}
# cross_check compares with a GPU, which is not here.
_SYNONYMS = {"mix_tolerance": "mixed", "cross_check": "mixed", "binary_equal": "binary", "isclose": "close"}


class Mismatch(NamedTuple):
    text: str
    first: int  # the flat index of the first wrong element
    wrong: Array  # for each element, in the output's shape
    is_near: bool  # no wrong element is undefined or far off


class _Pair(NamedTuple):
    """In wide types. Where either is not finite, both are 0 here."""

    actual: Array
    expected: Array
    error: Array
    dtype: np.dtype[Any]


def compare(actual: Array, golden: Array, rule: Rule, undefined: Array | bool | None = None) -> Mismatch | None:
    """The arrays have the same number of elements. Raises ValueError for an unknown standard.

    `undefined` marks elements, in flat order. With it, one wrong element fails if it is undefined or far off.
    """
    shape, dtype = actual.shape, actual.dtype
    standard = _SYNONYMS.get(name := rule.get("standard", "mixed"), name)
    if standard not in (*_STANDARDS, "binary", "quant"):
        raise ValueError(f"{name!r} is not a standard of comparison")
    with np.errstate(all="ignore"):
        if golden.dtype.isbuiltin == 2 and golden.dtype != dtype:  # small types of two libraries have no direct cast
            golden = golden.astype(np.float32)
        found, wanted = actual.reshape(-1), golden.reshape(-1).astype(dtype)
        wide = np.complex128 if dtype.kind == "c" else np.float64
        left, right = found.astype(wide), wanted.astype(wide)
        finite = np.isfinite(left) & np.isfinite(right)
        unlike = ~finite & (left != right) & ~(np.isnan(left) & np.isnan(right))
        left, right = np.where(finite, left, 0), np.where(finite, right, 0)
        error = np.where(unlike, np.inf, np.abs(left - right))
        if standard == "quant" and is_integer(dtype):
            wrong = error > 1
            passed = wrong.sum() <= rule.get("ptol", 0) * wrong.size
        elif standard in ("binary", "quant") or is_integer(dtype) or dtype.name.startswith("float8_e8m0"):
            standard, wrong = "binary", (finite & (_bits(found) != _bits(wanted)).any(axis=1)) | unlike
            passed = not wrong.any()
        else:
            wrong, passed = _STANDARDS[standard](_Pair(left, right, error, dtype), rule)
        gross = unlike if undefined is None else unlike | (wrong & (undefined | _far(right, error, dtype)))
    if passed and not gross.any():
        return None
    first, worst = int(np.argmax(wrong | unlike)), int(np.argmax(np.where(wrong | unlike, error, -1)))

    def element(index: int) -> str:
        return f"{list(map(int, np.unravel_index(index, shape)))}: {found[index]!s}, expected {wanted[index]!s}"

    count = f"{np.count_nonzero(wrong | unlike)} of {found.size} values are wrong, by the {standard} standard"
    text = f"{count}\nthe worst is at {element(worst)}\nthe first is at {element(first)}"
    return Mismatch(text, first, (wrong | unlike).reshape(shape), not gross.any())


def _far(expected: Array, error: Array, dtype: np.dtype[Any]) -> Array:
    """Beside the value itself and the output's usual size, so that neither rounding nor cancellation explains it."""
    size = np.abs(expected)
    rtol, atol, _ = (0, 1, 0) if is_integer(dtype) else _MIXED.get(dtype.name, _MIXED["float32"])
    return np.asarray(error > atol + max(_FAR_SHARE, 2 * rtol) * (size + size.sum() / max(size.size, 1)))


def _bits(values: Array) -> Array:
    return np.ascontiguousarray(values).view(np.uint8).reshape(values.size, values.itemsize)


def _mixed(pair: _Pair, rule: Rule) -> tuple[Array, bool]:
    rtol, atol, limit = _MIXED.get(pair.dtype.name, _MIXED["float32"])
    size = np.abs(pair.expected)
    wrong = pair.error > rule.get("atol", atol) + rule.get("rtol", rtol) * size
    last_place = float(ml_dtypes.finfo(pair.dtype).eps) * np.exp2(np.floor(np.log2(size)))
    far = pair.error > np.maximum(rule.get("max_abs_error_limit", limit), 32 * last_place)
    return wrong | far, not far.any() and (~wrong).sum() >= rule.get("required_matched_ratio", 0.99) * wrong.size


def _relative(pair: _Pair, rule: Rule) -> tuple[Array, bool]:
    threshold = rule.get("threshold", _RELATIVE.get(pair.dtype.name, 2**-13))
    errors = pair.error / (np.abs(pair.expected) + 1e-7)
    return errors >= threshold, not errors.size or bool(errors.mean() < threshold and errors.max() < 10 * threshold)


def _close(pair: _Pair, rule: Rule) -> tuple[Array, bool]:
    default = 1e-3 if pair.dtype.itemsize <= 2 else 1e-4
    wrong = pair.error > rule.get("atol", 1e-8) + rule.get("rtol", default) * np.abs(pair.expected)
    return wrong, wrong.sum() <= rule.get("ptol", default) * wrong.size


def _cosine(pair: _Pair, rule: Rule) -> tuple[Array, bool]:
    norms = np.linalg.norm(pair.actual) * np.linalg.norm(pair.expected)
    similarity = np.vdot(pair.actual, pair.expected).real / norms if norms else float(not pair.error.any())
    return pair.error > 0, bool(1 - similarity <= rule.get("rtol", 0.01))


_STANDARDS: dict[str, Callable[[_Pair, Rule], tuple[Array, bool]]] = {
    "mixed": _mixed,
    "stat_rel_err": _relative,
    "close": _close,
    "cosine": _cosine,
}
