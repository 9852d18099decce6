"""Teams, and their barriers."""

from __future__ import annotations

from typing import Any

from ascendsim.host.shmem.definitions import MOST_TEAMS, Code
from ascendsim.host.shmem.headers import BOTH_SIDES, HOST
from ascendsim.host.shmem.launching import launch
from ascendsim.host.shmem.members import findings_for_errors, logging_errors, member_of
from ascendsim.isa.shmem import engines
from ascendsim.isa.shmem.barriers import meet_team
from ascendsim.isa.shmem.definitions import TEAM_INVALID, TEAM_WORLD
from ascendsim.isa.shmem.world import Members, pe_of
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import require
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

_NUMBER: dict[str, Any] = {"returns_value": True, "on_error": -1}


@host_call("int aclshmem_my_pe()", BOTH_SIDES, **_NUMBER)
@host_call("int aclshmem_team_my_pe(aclshmem_team_t team)", BOTH_SIDES, **_NUMBER)
def my_pe(host: HostThread, team: int = TEAM_WORLD) -> int:
    with logging_errors(host):
        return member_of(host).pe.rank_in(team)


@host_call("int aclshmem_n_pes()", BOTH_SIDES, **_NUMBER)
@host_call("int aclshmem_team_n_pes(aclshmem_team_t team)", BOTH_SIDES, **_NUMBER)
def n_pes(host: HostThread, team: int = TEAM_WORLD) -> int:
    with logging_errors(host):
        return member_of(host).pe.size_of(team)


@host_call(
    "int aclshmem_team_translate_pe(aclshmem_team_t src_team, int src_pe, aclshmem_team_t dest_team)",
    BOTH_SIDES,
    **_NUMBER,
)
def translate_pe(host: HostThread, src_team: int, src_pe: int, dest_team: int) -> int:
    return member_of(host).pe.renumbered(src_team, src_pe, dest_team)


def _members(host: HostThread, team: int) -> Members:
    pe = member_of(host).pe
    require(team in pe.teams, f"PE {pe.number} is in no team {team}", Code.INVALID_PARAM)
    return pe.teams[team]


def _form(host: HostThread, members: Members) -> int:
    member = member_of(host)
    if member.pe.number not in members:
        return TEAM_INVALID
    team = next((each for each in range(MOST_TEAMS) if each not in member.pe.teams), TEAM_INVALID)
    require(team != TEAM_INVALID, f"there are {MOST_TEAMS} teams already", Code.INNER_ERROR)
    member.add_team(host, team, members)
    return team


@host_call(
    """int aclshmem_team_split_strided(aclshmem_team_t parent_team, int pe_start, int pe_stride, int pe_size,
    aclshmem_team_t* new_team)""",
    HOST,
)
def split_strided(host: HostThread, parent_team: int, pe_start: int, pe_stride: int, pe_size: int) -> int:
    """A PE that is not in the new team gets ACLSHMEM_TEAM_INVALID."""
    with logging_errors(host):
        parent = _members(host, parent_team)
        require(
            pe_start >= 0 and pe_stride > 0 and pe_size > 0 and pe_start + (pe_size - 1) * pe_stride < len(parent),
            f"{pe_size} PEs from {pe_start} in steps of {pe_stride} are not all in a team of {len(parent)}",
            Code.INVALID_PARAM,
        )
        return _form(host, parent[pe_start::pe_stride][:pe_size])


@host_call(
    """int aclshmem_team_split_2d(aclshmem_team_t parent_team, int x_range, aclshmem_team_t* x_team,
    aclshmem_team_t* y_team)""",
    HOST,
)
def split_2d(host: HostThread, parent_team: int, x_range: int) -> tuple[int, int]:
    with logging_errors(host):
        parent = _members(host, parent_team)
        require(x_range > 0, f"x_range is {x_range}", Code.INVALID_PARAM)
        row, column = divmod(member_of(host).pe.rank_in(parent_team), x_range)
        return _form(host, parent[row * x_range :][:x_range]), _form(host, parent[column::x_range])


@host_call("void aclshmem_team_destroy(aclshmem_team_t team)", HOST)
def destroy(host: HostThread, team: int) -> None:
    if team == TEAM_INVALID:
        return
    if host.process.has_work:
        host.settle()  # hardware would have started the held kernels that use it
    with findings_for_errors(host) as member:
        member.pe.team(team)
        if team == TEAM_WORLD:
            raise InvalidArgument("ACLSHMEM_TEAM_WORLD cannot be destroyed")
        member.remove_team(team)


@host_call("int aclshmem_team_get_config(aclshmem_team_t team, aclshmem_team_config_t* config)", HOST)
def get_config(host: HostThread, team: int) -> dict[str, int]:
    _members(host, team)
    return {"num_contexts": 0}


@host_call("void aclshmem_barrier(aclshmem_team_t team)", BOTH_SIDES)
@host_call("void aclshmem_barrier_all()", BOTH_SIDES)
@host_call("void aclshmem_sync(aclshmem_team_t team)", BOTH_SIDES)
@host_call("void aclshmem_sync_all()", BOTH_SIDES)
def barrier(host: HostThread, team: int = TEAM_WORLD) -> None:
    """It completes what the host has asked of SHMEM, and no kernel of the program's."""
    launch(host, lambda core: meet_team(core, team), wait=True, check=lambda pe: pe.team(team))


@host_call("void aclshmemx_barrier_on_stream(aclshmem_team_t team, aclrtStream stream)", HOST)
@host_call("void aclshmemx_barrier_all_on_stream(aclrtStream stream)", HOST)
def barrier_on_stream(host: HostThread, stream: int, team: int = TEAM_WORLD) -> None:
    launch(host, lambda core: meet_team(core, team), stream, check=lambda pe: pe.team(team))


@host_call("void aclshmemi_control_barrier_all()", HOST)
def control_barrier(host: HostThread) -> None:
    """Of the hosts alone."""
    with findings_for_errors(host) as member:
        member.agree(host, "comes to a barrier of the hosts")


def _complete_engines(core: Core) -> None:
    engines.quiet(core)
    for engine_queue in pe_of(core).engine_queues.values():
        engine_queue.complete(core)


@host_call("void aclshmemx_quiet_on_stream(aclrtStream stream)", HOST)
def quiet_on_stream(host: HostThread, stream: int) -> None:
    launch(host, _complete_engines, stream)


@host_call("void aclshmem_quiet()", BOTH_SIDES)
def quiet(host: HostThread) -> None:
    """Completes the host's own non-blocking calls."""
    with findings_for_errors(host) as member:
        member.stream.synchronize(host)


@host_call("void aclshmemx_handle_wait(aclshmem_handle_t handle, aclrtStream stream)", HOST)
def handle_wait(host: HostThread, handle: Record, stream: int) -> None:
    """The stream waits until the engines of all the team's PEs have completed their transfers."""

    def body(core: Core) -> None:
        _complete_engines(core)
        meet_team(core, handle.team_id)

    launch(host, body, stream, check=lambda pe: pe.team(handle.team_id))
