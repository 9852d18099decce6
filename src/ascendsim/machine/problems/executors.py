"""Problems with how a host uses an operator's executor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation


class ExecutorLeak(Problem):
    kind = Kind.LEAK
    warning = True
    operator: str
    created_at: Site


class ExecutorReused(Problem):
    kind = Kind.API_MISUSE
    call: str
    site: Site
    created_at: Site
    released_at: Site


class SmallWorkspace(Problem):
    kind = Kind.API_MISUSE
    operator: str
    needed: int
    given: int
    site: Site
    sized_at: Site


class DestroyedTensor(Problem):
    kind = Kind.API_MISUSE
    operator: str
    tensor: str
    site: Site
    destroyed_at: Site


class UnknownTensor(Problem):
    kind = Kind.API_MISUSE
    call: str
    operator: str
    site: Site
    created_at: Site


class LateRepeatable(Problem):
    kind = Kind.API_MISUSE
    warning = True
    operator: str
    site: Site
    created_at: Site


class MisalignedOperand(Problem):
    kind = Kind.MISALIGNED
    call: str
    address: int
    multiple: int
    site: Site


class DoesNotFit(Problem):
    kind = Kind.OUT_OF_BOUNDS
    allocation: Allocation
    start: int
    size: int


class OfOperand(Problem):
    """Any other problem with the memory of a tensor or of the workspace."""

    kind: Kind
    problem: Problem
    tensor: str | None  # None for the workspace
    site: Site
    described_at: Site
