"""CPU torch tensors as NumPy arrays, without importing torch."""

from __future__ import annotations

import sys
from typing import Any

import ml_dtypes


def without_torch(value: Any) -> Any:
    """A NumPy view of a torch tensor; anything else as it is."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach()
    is_bfloat16 = tensor.dtype == torch.bfloat16
    return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if is_bfloat16 else tensor.numpy()
