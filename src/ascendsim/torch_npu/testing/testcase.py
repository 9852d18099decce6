"""The vendor's base class for tests."""

from __future__ import annotations

import random
import unittest
from typing import Any

import numpy as np
import torch

from ascendsim.support.arrays import without_torch


def run_tests() -> None:
    unittest.main()


def _as_array(value: Any) -> Any:
    return np.asarray(without_torch(value.cpu() if isinstance(value, torch.Tensor) else value))


class TestCase(unittest.TestCase):
    def setUp(self) -> None:
        random.seed(0)
        np.random.seed(0)
        torch.manual_seed(0)

    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: str = "",
    ) -> None:
        """Floats may differ by the tolerance, absolute or relative, and that same share of them by more.

        A NaN or an infinity never passes for a number.
        """
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            self.assertEqual(len(x), len(y), message or "the lengths differ")
            for one, other in zip(x, y, strict=True):
                self.assertRtolEqual(one, other, prec, prec16, auto_trans_dtype, message)
            return
        expected, actual = _as_array(x), _as_array(y)
        actual = actual.astype(expected.dtype) if auto_trans_dtype else actual
        self.assertEqual((expected.shape, expected.dtype), (actual.shape, actual.dtype), message)
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(actual, expected, message)
            return
        tolerance = prec16 if expected.dtype.itemsize == 2 else prec
        expected, actual = expected.astype(np.complex128), actual.astype(np.complex128)
        with np.errstate(all="ignore"):
            allowed = tolerance * np.maximum(1, np.maximum(abs(expected), abs(actual)))
            finite = np.isfinite(expected) & np.isfinite(actual)
            far = finite & (abs(expected - actual) > allowed)
        np.testing.assert_array_equal(actual[~finite], expected[~finite], message)
        if far.sum() > tolerance * far.size:
            self.fail(message or f"{far.sum()} of {far.size} elements differ by more than {tolerance}")

    def assertEqual(self, first: Any, second: Any, msg: Any = None, prec: float = 1e-5) -> None:
        if not any(isinstance(each, torch.Tensor | np.ndarray) for each in (first, second)):
            super().assertEqual(first, second, msg)
            return
        expected, actual = (_as_array(each).astype(np.complex128) for each in (first, second))
        super().assertEqual(expected.shape, actual.shape, msg)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=prec, err_msg=msg or "")
