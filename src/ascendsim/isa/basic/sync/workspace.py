"""Synchronisation of vector cores through zeroed 32-byte slots of device memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.isa.basic.sync.pipes import drain_all
from ascendsim.isa.basic.sync.rendezvous import meet
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.tensors import GlobalTensor, LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.regions import Region

_WORKSPACES = "const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace"
_VECTOR: dict[str, Any] = {"on": CoreKind.VECTOR}


def read_flags(core: Core, name: str, region: Region) -> list[int]:
    """The int32 words of a region, as one try of a poll sees them."""
    seen: list[int] = []
    read = Instruction(name, [region], run=lambda: seen.extend(region.load(np.int32).tolist()), site=core.site)
    read.flag, read.consumes, read.tensors = True, True, False
    core.access(read)
    return seen


def write_flags(core: Core, name: str, region: Region, value: int) -> None:
    words = np.full(region.size // 4, value, np.int32)
    core.access(Instruction(name, (), [region], lambda: region.store(words), site=core.site, flag=True, tensors=False))
    core.fence()


def _vector_cores(core: Core) -> int:
    return core.launch.blocks * core.sub_blocks


def _use_scratch(core: Core, name: str, ub_workspace: LocalTensor, size: int) -> None:
    drain_all(core)
    scratch = ub_workspace.region(core, size, write=True)
    core.access(Instruction(name, (), [scratch], lambda: scratch.load().fill(0), site=core.site))
    core.fence()


def _exchange(core: Core, name: str, slot: Region, awaited: int, written: int) -> None:
    while read_flags(core, name, slot)[0] != awaited:
        pass
    write_flags(core, name, slot, written)


def _slot(core: Core, workspace: GlobalTensor, index: int) -> Region:
    return workspace.region(core, BLOCK, offset=index * BLOCK, write=True)


def _event_slot(core: Core, workspace: GlobalTensor, block_idx: int, event_id: int, is_aiv_only: bool) -> Region:
    cores = core.launch.blocks * (1 if is_aiv_only else 2)
    if not 0 <= block_idx < _vector_cores(core):
        raise InvalidArgument(f"blockIdx {block_idx}, in a launch of {_vector_cores(core)} vector cores")
    return _slot(core, workspace, cores * event_id + block_idx)


@scalar_call(
    f"template <bool isAIVOnly = true> void IBSet({_WORKSPACES}, int32_t blockIdx, int32_t eventID)",
    python="ib_set",
    **_VECTOR,
)
def ib_set(
    core: Core,
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    _use_scratch(core, "IBSet", ub_workspace, BLOCK)
    _exchange(core, "IBSet", _event_slot(core, gm_workspace, block_idx, event_id, is_aiv_only), 0, 1)


@scalar_call(
    f"template <bool isAIVOnly = true> void IBWait({_WORKSPACES}, int32_t blockIdx, int32_t eventID)",
    python="ib_wait",
    **_VECTOR,
)
def ib_wait(
    core: Core,
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    _use_scratch(core, "IBWait", ub_workspace, BLOCK)
    _exchange(core, "IBWait", _event_slot(core, gm_workspace, block_idx, event_id, is_aiv_only), 1, 0)


@scalar_call(
    f"template <bool isAIVOnly = true> void SyncAll({_WORKSPACES}, const int32_t usedCores = 0)",
    python="sync_all",
    **_VECTOR,
)
def software_sync_all(
    core: Core, gm_workspace: GlobalTensor, ub_workspace: LocalTensor, used_cores: int = 0, is_aiv_only: bool = True
) -> None:
    # A rendezvous, not a poll: the documents let every core zero all the slots, which no poll of ours would survive.
    cores = used_cores or (core.launch.blocks if is_aiv_only and core.sub_blocks == 1 else _vector_cores(core))
    if not 0 < cores <= _vector_cores(core):
        raise InvalidArgument(f"usedCores is {cores}, in a launch of {_vector_cores(core)} vector cores")
    slots = gm_workspace.region(core, 4, (cores, BLOCK))
    _use_scratch(core, "SyncAll", ub_workspace, cores * BLOCK)
    meet(core, "SyncAll", [CoreKind.VECTOR], key=gm_workspace.address, count=cores)
    core.polls.progress()
    if core.block_index == 0 and any(read_flags(core, "SyncAll", slots)):
        core.report(BadArgument("the workspace of SyncAll is not zeroed, so cores could pass it too early"))


@scalar_call(f"void InitDetermineComputeWorkspace({_WORKSPACES})", python="init_determine_compute_workspace", **_VECTOR)
def init_determine_compute_workspace(core: Core, gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    name = "InitDetermineComputeWorkspace"
    _use_scratch(core, name, ub_workspace, BLOCK)
    write_flags(core, name, _slot(core, gm_workspace, core.block_index), 0)
    meet(core, name, [CoreKind.VECTOR])


@scalar_call(f"void WaitPreBlock({_WORKSPACES})", python="wait_pre_block", **_VECTOR)
def wait_pre_block(core: Core, gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    _use_scratch(core, "WaitPreBlock", ub_workspace, BLOCK)
    if core.block_index:
        _exchange(core, "WaitPreBlock", _slot(core, gm_workspace, core.block_index - 1), 1, 0)


@scalar_call(f"void NotifyNextBlock({_WORKSPACES})", python="notify_next_block", **_VECTOR)
def notify_next_block(core: Core, gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    _use_scratch(core, "NotifyNextBlock", ub_workspace, BLOCK)
    if core.block_index + 1 < _vector_cores(core):
        _exchange(core, "NotifyNextBlock", _slot(core, gm_workspace, core.block_index), 0, 1)
