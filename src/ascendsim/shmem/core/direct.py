"""Enumerations, and the calls that only ask."""

from __future__ import annotations

from ascendsim.host.shmem.definitions import InitStatus
from ascendsim.isa.shmem.definitions import ComparisonType, SignalOp
from ascendsim.shmem._calling import call

__all__ = ["ComparisonType", "InitStatus", "SignalOp", "init_status", "my_pe", "n_pes", "team_my_pe", "team_n_pes"]


def my_pe() -> int:
    return int(call("aclshmem_my_pe"))


def n_pes() -> int:
    return int(call("aclshmem_n_pes"))


def team_my_pe(team: int) -> int:
    return int(call("aclshmem_team_my_pe", team))


def team_n_pes(team: int) -> int:
    return int(call("aclshmem_team_n_pes", team))


def init_status() -> InitStatus:
    return InitStatus(call("aclshmemx_init_status"))
