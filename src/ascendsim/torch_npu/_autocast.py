"""`torch.autocast("npu")`: which operators run in 16 bits, and which in float32."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from ascendsim.torch_npu._operator_call import aten_operator, each_item

_IN_16_BITS = """conv1d conv2d conv3d conv_transpose1d conv_transpose2d.input conv_transpose3d.input convolution prelu
    addmm addmv addr matmul einsum mm mv linear addbmm baddbmm bmm scaled_dot_product_attention"""
_IN_FLOAT32 = """acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow.Tensor_Scalar
    pow.Tensor_Tensor pow.Scalar softplus layer_norm group_norm cosine_similarity nll_loss nll_loss2d kl_div l1_loss
    smooth_l1_loss huber_loss mse_loss binary_cross_entropy_with_logits dist cdist logsumexp prod softmax.int
    log_softmax.int cumprod cumsum linalg_vector_norm sum sum.dim_IntList"""
_KEY = "AutocastPrivateUse1"


def register(aten: Any, everything: Any) -> None:
    everything.fallback(torch.library.fallthrough_kernel, _KEY)
    for names, dtype in ((_IN_16_BITS, None), (_IN_FLOAT32, torch.float32)):
        for name in names.split():
            aten.impl(name, partial(_run, name, dtype), _KEY)


def _run(name: str, dtype: Any, *args: Any, **kwargs: Any) -> Any:
    dtype = dtype or torch.get_autocast_dtype("npu")

    def cast(item: Any) -> Any:
        is_eligible = isinstance(item, torch.Tensor) and item.is_floating_point() and item.device.type == "npu"
        return item.to(dtype) if is_eligible and item.dtype is not torch.float64 else item

    operator = aten_operator(name)
    with torch._C._DisableAutocast():
        return operator(*each_item(args, cast), **{key: each_item(value, cast) for key, value in kwargs.items()})
