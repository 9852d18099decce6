"""The vendor's operators that tests use as references, written in PyTorch from their documents.

They compute in float32, and round once at the end.
"""

from __future__ import annotations

from typing import Any

import torch

from ascendsim.torch_npu import _formats
from ascendsim.torch_npu._operands import Tensor
from ascendsim.torch_npu._refusals import require_defaults

__all__ = [
    "npu_dequant_swiglu_quant", "npu_dynamic_mx_quant", "npu_dynamic_quant", "npu_moe_finalize_routing",
    "npu_moe_token_permute", "npu_moe_token_unpermute", "npu_rms_norm", "npu_swiglu",
]  # fmt: skip

_FP8 = {_formats.float8_e4m3fn: torch.float8_e4m3fn, _formats.float8_e5m2: torch.float8_e5m2}
_FP4_VALUES = (0, 0.5, 1, 1.5, 2, 3, 4, 6)


def npu_rms_norm(x: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    values = x.float()
    rstd = (values.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon).rsqrt()
    return (values * rstd * gamma.float()).to(x.dtype), rstd


def npu_swiglu(x: Tensor, dim: int = -1) -> Tensor:
    gate, linear = x.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * linear).to(x.dtype)


def for_each_row(by_group: Tensor, ends: Tensor | None, rows: int) -> Tensor:
    """`by_group` has a row for each group, and `ends` says where each group of rows ends."""
    if ends is None:
        return by_group.float()
    groups = torch.bucketize(torch.arange(rows, device=ends.device), ends.long(), right=True)
    return by_group.float()[groups.clamp(max=len(ends) - 1)]


def _to_int8(values: Tensor) -> Tensor:
    return values.nan_to_num(0).round().clamp(-128, 127).to(torch.int8)


def quantised_rows(values: Tensor) -> tuple[Tensor, Tensor]:
    scale = values.abs().amax(-1) / 127
    return _to_int8(values / scale.unsqueeze(-1)), scale


def npu_dynamic_quant(
    x: Tensor, *, smooth_scales: Tensor = None, group_index: Tensor = None, dst_type: Any = None, **others: Any
) -> tuple[Tensor, Tensor]:
    others["dst_type"] = None if dst_type is torch.int8 else dst_type
    require_defaults("npu_dynamic_quant", others, quant_mode="pertoken", dst_type_max=0)
    rows = x.float().reshape(-1, x.shape[-1])
    if smooth_scales is not None:
        rows = rows * for_each_row(smooth_scales, group_index, len(rows))
    return quantised_rows(rows.view(x.shape))


def npu_dequant_swiglu_quant(
    x: Tensor,
    *,
    weight_scale: Tensor = None,
    activation_scale: Tensor = None,
    quant_scale: Tensor = None,
    quant_offset: Tensor = None,
    group_index: Tensor = None,
    activate_left: bool = False,
    quant_mode: int = 0,
    **others: Any,
) -> tuple[Tensor, Tensor]:
    """`group_index` counts the rows of each group. `quant_mode` is 0 for static scales, and 1 for dynamic ones."""
    require_defaults("npu_dequant_swiglu_quant", others, swiglu_mode=0, clamp_limit=7, glu_alpha=1.702, glu_bias=1)
    rows = x.float().reshape(-1, x.shape[-1])
    ends = None if group_index is None else group_index.cumsum(0)
    if weight_scale is not None:
        rows = rows * for_each_row(weight_scale, ends, len(rows))
    if activation_scale is not None:
        rows = rows * activation_scale.reshape(-1, 1)
    gate, linear = rows.chunk(2, -1)[:: 1 if activate_left else -1]
    rows = torch.nn.functional.silu(gate) * linear
    if quant_mode != 1:
        raise NotImplementedError(
            "ascendsim does not support static quantisation in torch_npu.npu_dequant_swiglu_quant"
        )
    require_defaults("npu_dequant_swiglu_quant", {"quant_offset": quant_offset})
    if quant_scale is not None:
        rows = rows * for_each_row(quant_scale, ends, len(rows))
    return quantised_rows(rows.view(*x.shape[:-1], -1))


def npu_dynamic_mx_quant(
    x: Tensor, *, dst_type: Any = _formats.float4_e2m1fn_x2, block_size: int = 32, **others: Any
) -> tuple[Tensor, Tensor]:
    """Along the last axis. Each block shares a power of two; their exponents come in pairs, as uint8."""
    others["axis"] = -1 if others.get("axis", -1) == x.dim() - 1 else others.get("axis")
    require_defaults(
        "npu_dynamic_mx_quant", others, axis=-1, round_mode="rint", scale_alg=0, dst_type_max=0, max_low_bound=0
    )
    dtype = _FP8.get(dst_type, dst_type)
    if dtype not in (*_FP8.values(), _formats.float4_e2m1fn_x2):
        raise NotImplementedError(
            f"ascendsim does not support the dst_type {dst_type} of torch_npu.npu_dynamic_mx_quant"
        )
    largest = torch.finfo(dtype).max if dtype in _FP8.values() else _FP4_VALUES[-1]
    blocks = torch.nn.functional.pad(x.float(), (0, -x.shape[-1] % (2 * block_size))).unflatten(-1, (-1, block_size))
    peak = blocks.abs().amax(-1, keepdim=True)
    exponent = (
        (torch.frexp(peak)[1] - torch.frexp(torch.tensor(float(largest)))[1])
        .masked_fill(peak == 0, -127)
        .clamp(min=-127)
    )
    values = (blocks / torch.exp2(exponent.float())).clamp(-largest, largest).flatten(-2)[..., : x.shape[-1]]
    scales = (exponent + 127).masked_fill(~peak.isfinite(), 255).to(torch.uint8).view(*x.shape[:-1], -1, 2)
    return values.to(dtype) if dtype in _FP8.values() else _packed_fp4(values), scales


def _packed_fp4(values: Tensor) -> Tensor:
    size = values.abs()
    # The codes are evenly spaced within each power of two, so rounding them rounds ties to even.
    codes = torch.where(size < 2, size * 2, torch.where(size < 4, size + 2, size / 2 + 4)).round().to(torch.uint8)
    codes = codes | values.signbit().to(torch.uint8) << 3
    return codes[..., 0::2] | codes[..., 1::2] << 4


def npu_moe_token_permute(
    tokens: Tensor, indices: Tensor, num_out_tokens: int | None = None, padded_mode: bool = False
) -> tuple[Tensor, Tensor]:
    """Sorts the tokens by expert. The second result says where each token's copies went."""
    require_defaults("npu_moe_token_permute", {"padded_mode": padded_mode}, padded_mode=False)
    order = indices.flatten().argsort(stable=True)
    copies = indices.numel() // len(tokens)
    return tokens[order[: num_out_tokens or None] // copies], order.argsort().to(torch.int32)


def npu_moe_token_unpermute(
    permuted_tokens: Tensor,
    sorted_indices: Tensor,
    probs: Tensor = None,
    padded_mode: bool = False,
    restore_shape: Any = None,
) -> Tensor:
    require_defaults(
        "npu_moe_token_unpermute", {"padded_mode": padded_mode, "restore_shape": restore_shape}, padded_mode=False
    )
    rows = permuted_tokens[sorted_indices.long()]
    if probs is None:
        return rows
    return (rows.float().unflatten(0, probs.shape) * probs.float().unsqueeze(-1)).sum(1).to(rows.dtype)


def npu_moe_finalize_routing(
    expanded_permuted_rows: Tensor,
    skip1: Tensor,
    skip2: Tensor,
    bias: Tensor,
    scales: Tensor,
    expanded_src_to_dst_row: Tensor,
    export_for_source_row: Tensor,
    drop_pad_mode: int = 0,
) -> Tensor:
    """Modes 0 and 1 list the places by expert slot, and 2 and 3 by token. In modes 1 and 3 a place of -1 is dropped."""
    copies = 1 if scales is None else scales.shape[1]
    places = expanded_src_to_dst_row.long()
    places = places.view(copies, -1).t() if drop_pad_mode < 2 else places.view(-1, copies)
    rows = expanded_permuted_rows.float().flatten(0, -2)[places] * (places >= 0).unsqueeze(-1)
    if bias is not None and export_for_source_row is not None:
        rows = rows + bias.float()[export_for_source_row.long()] * (places >= 0).unsqueeze(-1)
    total = (rows if scales is None else rows * scales.float().unsqueeze(-1)).sum(1)
    return sum((skip.float() for skip in (skip1, skip2) if skip is not None), total).to(expanded_permuted_rows.dtype)
