"""An instruction, ready to execute: the bytes it reads and writes, and what it does to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.regions import Region
from ascendsim.machine.sites import UNKNOWN_SITE, Site

ByteMask = NDArray[np.bool_]
# Given which bytes of each read are undefined, in the region's order, says which bytes of each write become so.
Spread = Callable[[Sequence[ByteMask]], Sequence[ByteMask]]


class PipeId(IntEnum):
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


# Reaching an enumeration's member through its class is slow, and the hot paths test these.
SCALAR, VECTOR = PipeId.S, PipeId.V


def copied(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
    """The spread of an instruction that moves each read, byte for byte, to the write at the same index."""
    return undefined


@dataclass(slots=True, eq=False)
class Instruction:
    """Any access to memory: a tile instruction, a scalar load, a stream's copy, a host's. Regions are in bounds."""

    name: str
    reads: Sequence[Region] = ()
    writes: Sequence[Region] = ()
    run: Callable[[], object] | None = None  # None if native code has already made the access
    pipe: PipeId = PipeId.S
    spread: Spread | None = None  # None: what it writes is defined
    site: Site = UNKNOWN_SITE
    leaves_undefined: bool = False  # `spread` marks some bytes even if all that it reads is defined
    # Reads leave the device (to the host) or steer the scalar unit: their bytes ought to be defined.
    consumes: bool = False
    atomic: bool = False  # its accesses to device memory do not race with other atomic ones
    flag: bool = False  # known to be synchronisation through memory: it races with nothing
    cached: bool = False  # goes through the scalar unit's data cache
    tensors: bool = True  # its operands are tensors, which the compiler's automatic synchronisation can see
    in_order: bool = False  # needs no barrier after earlier work on its own pipe
    slides: bool = False  # `run` looks up where its regions are each time, so a loop may move them
    previous: NDArray[np.uint8] | None = None  # without `run`: the bytes between the write's bounds, before it
    modes: Mapping[str, object] | None = None  # core modes that issuing it sets
    # For a footprint that depends on data: called when the instruction's turn comes, to give the real one.
    late: Callable[[], Instruction] | None = None
    cycles: float = 0.0  # 0 leaves it to the cost model
