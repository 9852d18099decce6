"""Needs the package of examples/add_custom. Install it, and source its set_env.bash."""

import torch
import torch_npu  # noqa: F401

torch.ops.load_library("./libexample.so")


def test_add_custom():
    a, b, y = torch.randn(3, 4, 256)
    z = torch.ops.example.add_custom([a.npu(), b.npu()], y.npu(), 0.5)
    torch.testing.assert_close(z.cpu(), a + b + 0.5 * y)
