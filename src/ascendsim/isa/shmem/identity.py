"""Who a kernel's PE is, where its peers' heaps are, and the library's settings."""

from __future__ import annotations

import struct

import numpy as np

from ascendsim.isa.basic.scalar.identity import get_system_cycle
from ascendsim.isa.basic.sync.pipes import drain_all
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.shmem.definitions import TEAM_WORLD, Engine
from ascendsim.isa.shmem.mte import GENERIC
from ascendsim.isa.shmem.world import ChosenInstance, Pe, pe_of
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

PROFILED_BLOCKS, PROFILED_FRAMES = 64, 1024


@scalar_call("int aclshmemx_instance_ctx_set(uint64_t instance_id)", namespace="", python="instance_ctx_set")
def choose_instance(core: Core, instance_id: int) -> int:
    core.state(ChosenInstance).choose(core, instance_id)
    return 0


@scalar_call("int aclshmem_my_pe()", namespace="", python="my_pe")
def my_pe(core: Core) -> int:
    return pe_of(core).number


@scalar_call("int aclshmem_n_pes()", namespace="", python="n_pes")
def n_pes(core: Core) -> int:
    return pe_of(core).world.size


@scalar_call("int aclshmem_team_my_pe(int32_t team)", namespace="", python="team_my_pe")
def team_my_pe(core: Core, team: int) -> int:
    return pe_of(core).rank_in(team)


@scalar_call("int aclshmem_team_n_pes(int32_t team)", namespace="", python="team_n_pes")
def team_n_pes(core: Core, team: int) -> int:
    return pe_of(core).size_of(team)


@scalar_call(
    "int aclshmem_team_translate_pe(int32_t src_team, int src_pe, int32_t dest_team)",
    namespace="",
    python="team_translate_pe",
)
def team_translate_pe(core: Core, src_team: int, src_pe: int, dest_team: int) -> int:
    return pe_of(core).renumbered(src_team, src_pe, dest_team)


@scalar_call("int aclshmem_team_pe_mapping(int32_t team, int pe)", namespace="", python="team_pe_mapping")
def team_pe_mapping(core: Core, team: int, pe: int) -> int:
    return pe_of(core).renumbered(team, pe, TEAM_WORLD)


@scalar_call("void* aclshmem_ptr(void* ptr, int pe)", namespace="", python="ptr")
@scalar_call("void* aclshmem_roce_ptr(void* ptr, int pe)", namespace="", python="roce_ptr")
def translate(core: Core, ptr: Pointer, pe: int) -> Pointer:
    return Pointer(ptr.dtype, pe_of(core).translate(ptr.address, pe))


@scalar_call("aclshmem_device_host_state_t* aclshmemi_get_state()", namespace="")
def get_state(core: Core) -> int:
    return pe_of(core).state_address


@scalar_call("void util_set_ffts_config(uint64_t config)", namespace="", python="set_ffts_config", hints=["config"])
def set_ffts_config(core: Core) -> None:
    """The flags between cores are not kept in memory here."""


def configure(pe: Pe, engine: Engine, offset: int, ub_size: int, sync_id: int) -> None:
    setting = pe.device.system.memory.region(pe.settings[engine], 16, write=True)
    setting.store(np.frombuffer(struct.pack("<QII", offset, ub_size, sync_id), np.uint8))


def _declare_setting(engine: Engine) -> None:
    name = f"set_{engine.name.lower()}_config"

    @scalar_call(
        f"void aclshmemx_{name}(uint64_t offset, uint32_t ub_size, uint32_t sync_id)", namespace=GENERIC, python=name
    )
    def set_config(core: Core, offset: int, ub_size: int, sync_id: int) -> None:
        configure(pe_of(core), engine, offset, ub_size, sync_id)


for _engine in (Engine.MTE, Engine.SDMA, Engine.UDMA):
    _declare_setting(_engine)


@scalar_call("void profile(int32_t frame, bool ends)", namespace=GENERIC)
def profile(core: Core, frame: int, ends: bool) -> None:
    """SHMEMI_PROF_START and SHMEMI_PROF_END, which count estimated cycles on the PE that SHMEM_CYCLE_PROF_PE names."""
    record = pe_of(core).profile
    if record is None or core.block_index >= PROFILED_BLOCKS:
        return
    if not 0 <= frame < PROFILED_FRAMES:
        raise InvalidArgument(f"profiling frame {frame}, where there are {PROFILED_FRAMES}")
    drain_all(core)
    counts, cycles = record.array[8:].view(np.int64).reshape(PROFILED_BLOCKS, 2, -1)[core.block_index]
    counts[frame] += ends
    cycles[frame] += get_system_cycle(core) * (1 if ends else -1)
