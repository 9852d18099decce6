"""Problems with a built kernel's own variables."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem


class BadIndex(Problem):
    kind = Kind.OUT_OF_BOUNDS
    index: int
    array_type: str  # "int32_t [8]"


class PastLocalArray(Problem):
    kind = Kind.OUT_OF_BOUNDS
    write: bool


class UnsetVariable(Problem):
    kind = Kind.UNINITIALIZED
    size: int
    warning: bool = False  # no use of the value was seen


class StackTooSmall(Problem):
    kind = Kind.OUT_OF_BOUNDS
    needed: int
    available: int
    of_thread: bool
