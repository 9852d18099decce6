"""Barriers: a launch's cores meet, one of them meets the team's other PEs, and they meet again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendsim.isa.basic.sync.rendezvous import meet
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.shmem import engines, mte
from ascendsim.isa.shmem.definitions import TEAM_WORLD, Engine
from ascendsim.isa.shmem.world import pe_of
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_EVERY_KIND = (CoreKind.CUBE, CoreKind.VECTOR)
_VECTOR: dict[str, Any] = {"namespace": "", "on": CoreKind.VECTOR}


def meet_team(core: Core, team: int, kinds: Sequence[CoreKind] = _EVERY_KIND) -> None:
    me = pe_of(core)
    gate = me.world.gate(me.team(team))
    leading = CoreKind.VECTOR if core.launch.kernel.vectors else CoreKind.CUBE
    meet(core, "a SHMEM barrier", kinds)
    if core.kind is leading and core.block_index == 0:
        gate.cross(core, me.number)
    meet(core, "the end of a SHMEM barrier", kinds)
    core.polls.progress()


@scalar_call("void aclshmem_barrier(int32_t team)", namespace="", python="barrier")
def barrier(core: Core, team: int) -> None:
    engines.quiet(core)
    meet_team(core, team)


@scalar_call("void aclshmem_sync(int32_t team)", namespace="", python="sync")
def sync(core: Core, team: int) -> None:
    """Unlike a barrier, it leaves the engines' transfers incomplete."""
    mte.complete(core)
    meet_team(core, team)


@scalar_call("void aclshmemx_barrier_vec(int32_t team)", python="barrier_vec", **_VECTOR)
def barrier_vec(core: Core, team: int) -> None:
    engines.quiet(core)
    meet_team(core, team, [CoreKind.VECTOR])


@scalar_call("void aclshmem_barrier_all()", namespace="", python="barrier_all")
def barrier_all(core: Core) -> None:
    barrier(core, TEAM_WORLD)


@scalar_call("void aclshmem_sync_all()", namespace="", python="sync_all")
def sync_all(core: Core) -> None:
    sync(core, TEAM_WORLD)


@scalar_call("void aclshmemx_barrier_all_vec()", python="barrier_all_vec", **_VECTOR)
def barrier_all_vec(core: Core) -> None:
    barrier_vec(core, TEAM_WORLD)


@scalar_call("void aclshmemi_barrier_core_soft()", **_VECTOR)
def barrier_of_cores(core: Core) -> None:
    mte.complete(core)
    meet(core, "aclshmemi_barrier_core_soft", [CoreKind.VECTOR])


def _declare_roce(of_team: str, of_all: str, *, completes: bool) -> None:
    def cross(core: Core, team: int) -> None:
        me = pe_of(core)
        me.require(Engine.ROCE)
        members = me.team(team)
        mte.complete(core)
        for member in members if completes else ():
            engines.wait_for(core, Engine.ROCE, member)
        me.world.gate(members, core.block_index).cross(core, me.number)
        core.polls.progress()

    def by_record(core: Core, team: Pointer) -> int:
        records = pe_of(core).team_records
        if team.address not in records:
            raise InvalidArgument(f"{team.address:#x} is no team of aclshmemi_get_state()->team_pools")
        cross(core, records[team.address])
        return 0

    def everybody(core: Core) -> None:
        cross(core, TEAM_WORLD)

    options: dict[str, Any] = {**_VECTOR, "hints": ["buf", "sync_id"]}
    for head, scratch in (("", []), ("template <typename T> ", ["T* buf", "uint32_t sync_id"])):
        parameters = ", ".join(["aclshmemx_team_t* team", *scratch])
        scalar_call(f"{head}int aclshmemx_{of_team}({parameters})", **options)(by_record)
        scalar_call(f"{head}void aclshmemx_{of_all}({', '.join(scratch)})", python=of_all, **options)(everybody)
    scalar_call(f"void aclshmemx_{of_team}(int32_t team)", python=of_team, cpp=False, **_VECTOR)(cross)


_declare_roce("roce_barrier", "roce_barrier_all", completes=True)
_declare_roce("roce_team_sync", "roce_sync_all", completes=False)
