"""An instruction, ready to execute: the bytes it reads and writes, and what it does to them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from enum import IntEnum
from typing import Any, Final, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.regions import Region
from ascendsim.machine.sites import UNKNOWN_SITE, Site

ByteMask: TypeAlias = NDArray[np.bool_]
# Given which bytes of each read are undefined, in the region's order, says which bytes of each write become so.
Spread = Callable[[Sequence[ByteMask]], Sequence[ByteMask]]
CoreStep = Callable[[Any], None]  # of the core


class PipeId(IntEnum):
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


# Reaching an enumeration's member through its class is slow, and the hot paths test these.
SCALAR: Final = PipeId.S
VECTOR: Final = PipeId.V
PIPE_NAMES: Final = [pipe.name for pipe in PipeId]


def copied(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
    """The spread of an instruction that moves each read, byte for byte, to the write at the same index."""
    return undefined


@final
class ByPlace:
    """A spread that goes only by which bytes are undefined, and never by their values. So its results can be kept."""

    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self.results: dict[Hashable, Any] = {}  # for the observer

    def __call__(self, undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        return self._spread(undefined)


class InnerSteps:
    """What else the call that issues an instruction does on its core: flags, barriers and further instructions."""

    def __init__(self, before: tuple[CoreStep, ...], after: tuple[CoreStep, ...]) -> None:
        self.before, self.after = before, after


class Instruction:
    """Any access to memory: a tile instruction, a scalar load, a stream's copy, a host's. Regions are in bounds."""

    # Written out: a dataclass would not be compiled.
    def __init__(
        self,
        name: str,
        reads: Sequence[Region] = (),
        writes: Sequence[Region] = (),
        run: Callable[[], object] | None = None,  # None if native code has already made the access
        pipe: PipeId = PipeId.S,
        spread: Spread | None = None,  # None: what it writes is defined
        site: Site = UNKNOWN_SITE,
        leaves_undefined: bool = False,  # `spread` marks some bytes even if all that it reads is defined
        # Reads leave the device (to the host) or steer the scalar unit: their bytes ought to be defined.
        consumes: bool = False,
        atomic: bool = False,  # its accesses to device memory do not race with other atomic ones
        flag: bool = False,  # known to be synchronisation through memory: it races with nothing
        cached: bool = False,  # goes through the scalar unit's data cache
        tensors: bool = True,  # its operands are tensors, which the compiler's automatic synchronisation can see
        in_order: bool = False,  # needs no barrier after earlier work on its own pipe
        previous: NDArray[np.uint8] | None = None,  # without `run`: the bytes between the write's bounds, before it
        modes: dict[str, object] | None = None,  # core modes that issuing it sets
        # For a footprint that depends on data: called when the instruction's turn comes, to give the real one.
        late: Callable[[], Instruction] | None = None,
        cycles: float = 0.0,  # 0 leaves it to the cost model
    ) -> None:
        self.name, self.run, self.pipe, self.spread, self.site = name, run, pipe, spread, site
        self.reads: tuple[Region, ...] = reads if isinstance(reads, tuple) else tuple(reads)
        self.writes: tuple[Region, ...] = writes if isinstance(writes, tuple) else tuple(writes)
        self.leaves_undefined, self.consumes, self.atomic, self.flag = leaves_undefined, consumes, atomic, flag
        self.cached, self.tensors, self.in_order, self.previous = cached, tensors, in_order, previous
        self.modes, self.late, self.cycles = modes, late, cycles
        self.inner: InnerSteps | None = None
        self.adds: Any = None  # NumPy's type of the elements, if it is an atomic addition

    def copy(self) -> Instruction:
        copy = Instruction(self.name, self.reads, self.writes, self.run, self.pipe, self.spread, self.site)
        copy.leaves_undefined, copy.consumes, copy.atomic = self.leaves_undefined, self.consumes, self.atomic
        copy.flag, copy.cached, copy.tensors, copy.in_order = self.flag, self.cached, self.tensors, self.in_order
        copy.previous, copy.modes, copy.late, copy.cycles = self.previous, self.modes, self.late, self.cycles
        copy.inner, copy.adds = self.inner, self.adds
        return copy

    def but(self, **changes: Any) -> Instruction:
        """A copy with other values in some fields."""
        copy = self.copy()
        for name, value in changes.items():
            setattr(copy, name, tuple(value) if name in ("reads", "writes") else value)
        return copy
