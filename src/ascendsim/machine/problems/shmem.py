"""Problems with SHMEM and its engines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Space
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation


class Camp(NamedTuple):
    """The PEs that do the same."""

    first: int
    names: str  # "PEs 0 and 2"
    deed: str  # completes "PE 0 ..."
    site: Site


class HeapDoubleFree(Problem):
    kind = Kind.USE_AFTER_FREE
    allocated_at: Site
    freed_at: Site


class HeapUseAfterFree(Problem):
    kind = Kind.USE_AFTER_FREE
    allocated_at: Site
    freed_at: Site


class PastHeapBlock(Problem):
    kind = Kind.OUT_OF_BOUNDS
    pe: int
    write: bool
    excess: int
    size: int
    allocated_at: Site
    warning: bool = False


class NotInHeap(Problem):
    kind = Kind.INVALID_ARGUMENT
    address: int
    pe: int
    found: Allocation | None
    is_translated: bool  # it is a peer's address


class MisalignedElement(Problem):
    kind = Kind.MISALIGNED
    dtype: str
    address: int
    size: int


class HostWithoutShmem(Problem):
    kind = Kind.API_MISUSE
    call: str


class KernelWithoutShmem(Problem):
    kind = Kind.API_MISUSE
    device: int


class PesDisagree(Problem):
    kind = Kind.API_MISUSE
    camps: Sequence[Camp]


class MissingCompletions(Problem):
    kind = Kind.DEADLOCK
    peer: int
    awaited: int
    coming: int


class CachedDoorbell(Problem):
    kind = Kind.STALE_READ
    doorbell: Space
    site: Site


class BadDoorbell(Problem):
    """A ring that breaks a rule of the UDMA engine. Like an operation's, the rule stays with the engine."""

    kind = Kind.INVALID_ARGUMENT
    rule: str
    site: Site
