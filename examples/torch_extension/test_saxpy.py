"""Run with pytest, in the folder where make left libexample.so."""

import pytest
import torch
import torch_npu  # noqa: F401

torch.ops.load_library("./libexample.so")


@pytest.mark.parametrize("shape", [(1,), (7, 301), (10_000,)])
def test_saxpy(shape):
    x, y = torch.randn(shape), torch.randn(shape)
    torch.testing.assert_close(torch.ops.example.saxpy(2.5, x.npu(), y.npu()).cpu(), 2.5 * x + y)


def test_add():
    x, y = torch.randn(5, 9), torch.randn(9, 5).t()
    torch.testing.assert_close(torch.ops.example.add(x.npu(), y.npu(), 3).cpu(), x + 3 * y)
