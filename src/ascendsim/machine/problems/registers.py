"""Problems inside a register-level vector function."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Space
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    pass


class RegisterHazard(Problem):
    kind = Kind.RACE
    offset: int
    earlier: int  # a MemType
    earlier_at: Site
    later: int
    later_at: Site


class StorePastBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    offset: int
    size: int
    excess: int
    loaded_at: Site | None


class LoadPastBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    offset: int
    excess: int
    used_at: Site | None


class LostTail(Problem):
    kind = Kind.INVALID_ARGUMENT
    held_at: Site | None


class MisalignedRegister(Problem):
    kind = Kind.MISALIGNED
    offset: int
    multiple: int


class RegisterOutsideUb(Problem):
    kind = Kind.OUT_OF_BOUNDS
    offset: int
    size: int
    ub_size: int


class FunctionOutsideUb(Problem):
    kind = Kind.OUT_OF_BOUNDS
    space: Space
