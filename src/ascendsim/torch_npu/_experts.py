"""The vendor's operators that send tokens to experts on other ranks and back, written in PyTorch from their documents.

Every rank gets all the tokens and keeps its own. So no shape depends on the data, and the host never waits.
A slot is one choice of one token. Slots are numbered by rank, then token, then choice.
"""

from __future__ import annotations

from typing import Any

import torch
import torch.distributed as dist

from ascendsim.torch_npu._distributed import ProcessGroupHCCL, group_named
from ascendsim.torch_npu._operands import Tensor
from ascendsim.torch_npu._operators import quantised_rows
from ascendsim.torch_npu._refusals import require_defaults

__all__ = ["npu_moe_distribute_combine_v2", "npu_moe_distribute_dispatch_v2"]

_ASSIST_WORDS = 128  # for each row. The documents leave them open; here the first is the row's slot, or -1
_DYNAMIC_QUANT = 2
_DEFAULTS = {
    "group_tp": "", "tp_rank_id": 0, "expert_shard_type": 0, "shared_expert_rank_num": 0, "comm_quant_mode": 0,
    "zero_expert_num": 0, "copy_expert_num": 0, "const_expert_num": 0, "tp_world_size": 0,
}  # fmt: skip


def npu_moe_distribute_dispatch_v2(
    x: Tensor,
    expert_ids: Tensor,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    *,
    scales: Tensor = None,
    x_active_mask: Tensor = None,
    expert_scales: Tensor = None,
    quant_mode: int = 0,
    global_bs: int = 0,
    expert_token_nums_type: int = 1,
    **others: Any,
) -> tuple[Tensor, ...]:
    """The rows are in the order of their experts, then of their slots. The rows after those are undefined."""
    if quant_mode != _DYNAMIC_QUANT:
        others |= {"quant_mode": quant_mode or None, "scales": scales}
    group = _group("npu_moe_distribute_dispatch_v2", group_ep, ep_world_size, ep_rank_id, moe_expert_num, others)
    tokens, choices, own = global_bs // ep_world_size or len(x), expert_ids.shape[1], moe_expert_num // ep_world_size
    chosen = _active(expert_ids, x_active_mask, -1)
    experts = _from_all(group, chosen, tokens, -1).flatten().long() - ep_rank_id * own
    experts = experts.masked_fill((experts < 0) | (experts >= own), own)
    slots = experts.argsort(stable=True)[: tokens * ep_world_size * min(own, choices)]
    is_used = experts[slots] < own
    rows, row_scales, weights = _from_all(group, x, tokens, 0)[slots // choices], None, None
    if quant_mode == _DYNAMIC_QUANT:
        smooth = 1 if scales is None else scales[experts[slots].clamp(max=own - 1) + ep_rank_id * own]
        rows, row_scales = quantised_rows(rows.float() * smooth)
    if expert_scales is not None:
        weights = _from_all(group, expert_scales, tokens, 0).flatten()[slots]
    counts = (experts.view(ep_world_size, -1) == torch.arange(own, device=x.device).view(-1, 1, 1)).sum(2)
    totals = counts.sum(1)

    def only_used(values: Tensor) -> Tensor:
        if values is None:
            return None
        return values.where(is_used.view(-1, *[1] * (values.dim() - 1)), torch.empty_like(values))

    return (
        only_used(rows),
        only_used(row_scales),
        slots.masked_fill(~is_used, -1).int().repeat_interleave(_ASSIST_WORDS),
        totals if expert_token_nums_type else totals.cumsum(0),
        counts.flatten().cumsum(0).int(),
        expert_ids.new_empty(0),
        only_used(weights),
    )


def npu_moe_distribute_combine_v2(
    expand_x: Tensor,
    expert_ids: Tensor,
    assist_info_for_combine: Tensor,
    ep_send_counts: Tensor,
    expert_scales: Tensor,
    group_ep: str,
    ep_world_size: int,
    ep_rank_id: int,
    moe_expert_num: int,
    *,
    tp_send_counts: Tensor = None,
    x_active_mask: Tensor = None,
    expand_scales: Tensor = None,
    global_bs: int = 0,
    **others: Any,
) -> Tensor:
    """The counts and `expand_scales` are ignored: they repeat what the other arguments say."""
    group = _group("npu_moe_distribute_combine_v2", group_ep, ep_world_size, ep_rank_id, moe_expert_num, others)
    tokens, choices = global_bs // ep_world_size or len(expert_ids), expert_ids.shape[1]
    by_slot = expand_x.new_zeros(ep_world_size * tokens * choices + 1, expand_x.shape[1], dtype=torch.float32)
    by_slot[assist_info_for_combine[::_ASSIST_WORDS].long()] = expand_x.float()  # the unused rows go to the last
    mine = by_slot.new_empty(tokens, choices, expand_x.shape[1])
    group._reduce_scatter_base(mine, by_slot[:-1], dist.ReduceScatterOptions()).wait()
    weights = _active(expert_scales, x_active_mask, 0)
    return (mine[: len(expert_ids)] * weights[..., None]).sum(1).to(expand_x.dtype)


def _group(operator: str, name: str, size: int, rank: int, experts: int, others: dict[str, Any]) -> ProcessGroupHCCL:
    # With no ranks for shared experts, their number means nothing. The algorithm does not change the result.
    others = {key: value for key, value in others.items() if key not in ("shared_expert_num", "comm_alg")}
    if others.get("tp_world_size") == 1:
        del others["tp_world_size"]
    require_defaults(operator, others, **_DEFAULTS)
    group = group_named(name)
    if (size, rank) != (group.size(), group.rank()):
        raise ValueError(f"{operator} was told rank {rank} of {size}, but this is {group.rank()} of {group.size()}")
    if experts % size:
        raise ValueError(f"{operator} can't split {experts} experts evenly among {size} ranks")
    return group


def _active(by_choice: Tensor, mask: Tensor, otherwise: int) -> Tensor:
    return by_choice if mask is None else by_choice.masked_fill(~mask.reshape(len(mask), -1), otherwise)


def _from_all(group: ProcessGroupHCCL, mine: Tensor, rows: int, padding: int) -> Tensor:
    """Each rank's rows, padded to the same number."""
    gathered = mine.new_empty(group.size() * rows, mine.shape[1])
    group._allgather_base(gathered, torch.cat([mine, mine.new_full((rows - len(mine), mine.shape[1]), padding)])).wait()
    return gathered
