"""The vendor's quantised and grouped matrix products, written in PyTorch from their documents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ascendsim.torch_npu._operands import Tensor
from ascendsim.torch_npu._refusals import require_defaults

__all__ = ["npu_grouped_matmul", "npu_quant_matmul", "npu_weight_quant_batchmatmul"]


def _product(x: Tensor, weight: Tensor) -> Tensor:
    if torch.int32 in (x.dtype, weight.dtype):
        raise NotImplementedError("ascendsim does not support int4 values that are packed in int32")
    return x.int() @ weight.int() if x.dtype is torch.int8 else x.float() @ weight.float()


def _scaled(product: Tensor, bias: Tensor, scale: Tensor, offset: Tensor, by_token: Tensor, dtype: Any) -> Tensor:
    """An integer bias is added before the scales, and a float one after."""
    if bias is not None and not bias.is_floating_point():
        product, bias = product + bias, None
    if dtype is torch.int32:
        return product
    if scale is not None and not scale.is_floating_point():
        raise NotImplementedError("ascendsim does not support scales that are packed in 64 bits")
    values = product.float()
    for factor in (scale, None if by_token is None else by_token.unsqueeze(-1)):
        values = values if factor is None else values * factor.float()
    values = sum((term.float() for term in (offset, bias) if term is not None), values)
    return (values.round().clamp(-128, 127) if dtype is torch.int8 else values).to(dtype)


def _restored(weight: Tensor, scale: Tensor, offset: Tensor, dtype: Any, group: int = 0) -> Tensor:
    def spread(values: Tensor) -> Tensor:
        return values.repeat_interleave(group, 0)[: len(weight)] if group else values

    return (weight.to(dtype) + (0 if offset is None else spread(offset))) * spread(scale)


def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor = None,
    pertoken_scale: Tensor = None,
    bias: Tensor = None,
    output_dtype: Any = None,
    **others: Any,
) -> Tensor:
    require_defaults("npu_quant_matmul", others)
    return _scaled(_product(x1, x2), bias, scale, offset, pertoken_scale, output_dtype or torch.int8)


def npu_weight_quant_batchmatmul(
    x: Tensor,
    weight: Tensor,
    antiquant_scale: Tensor,
    antiquant_offset: Tensor = None,
    quant_scale: Tensor = None,
    quant_offset: Tensor = None,
    bias: Tensor = None,
    antiquant_group_size: int = 0,
    **others: Any,
) -> Tensor:
    require_defaults("npu_weight_quant_batchmatmul", others, inner_precise=0)
    if weight.dtype is not torch.int8:
        raise NotImplementedError(f"ascendsim does not support {weight.dtype} weights in npu_weight_quant_batchmatmul")
    product = _product(x, _restored(weight, antiquant_scale, antiquant_offset, x.dtype, antiquant_group_size))
    product = product if bias is None else product + bias.float()
    return _scaled(product, None, quant_scale, quant_offset, None, x.dtype if quant_scale is None else torch.int8)


def npu_grouped_matmul(
    x: Sequence[Tensor],
    weight: Sequence[Tensor],
    *,
    bias: Any = None,
    scale: Any = None,
    offset: Any = None,
    antiquant_scale: Any = None,
    antiquant_offset: Any = None,
    per_token_scale: Any = None,
    group_list: Any = None,
    split_item: int = 0,
    group_type: int | None = None,
    group_list_type: int = 0,
    output_dtype: Any = None,
    **others: Any,
) -> list[Tensor]:
    """Groups of rows. `group_list` has their ends, or with `group_list_type` 1 their sizes. The host waits for it."""
    others |= {"group_type": None if group_type in (0, -1) else group_type, "group_list_type": group_list_type // 2}
    require_defaults("npu_grouped_matmul", others, act_type=0, group_list_type=0)
    weights = list(weight[0]) if weight[0].dim() == 3 else list(weight)

    def by_group(tensors: Any) -> list[Tensor]:
        if not tensors:
            return [None] * len(weights)
        return list(tensors[0]) if weight[0].dim() == 3 else list(tensors)

    def split(tensors: Any) -> list[Tensor]:
        if not tensors or group_list is None or len(tensors) > 1:
            return list(tensors or [None] * len(weights))
        listed = torch.as_tensor(group_list).cpu()
        ends = (listed.cumsum(0) if group_list_type == 1 else listed).tolist()
        return list(tensors[0].tensor_split(ends)[:-1])

    results = []
    parts = map(by_group, (bias, scale, offset, antiquant_scale, antiquant_offset))
    for rows, matrix, by_token, *terms, restoring, shift in zip(
        split(x), weights, split(per_token_scale), *parts, strict=True
    ):
        matrix = matrix if restoring is None else _restored(matrix, restoring, shift, rows.dtype)
        results.append(
            _scaled(_product(rows, matrix), terms[0], terms[1], terms[2], by_token, output_dtype or rows.dtype)
        )
    if split_item < 2:
        return results
    # Rows past the last group stay undefined, as on a card.
    left = sum(map(len, x)) - sum(map(len, results))
    return [torch.cat([*results, results[0].new_empty(left, results[0].shape[-1])])]
