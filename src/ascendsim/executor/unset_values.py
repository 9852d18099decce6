"""Tells whether a kernel uses a value that it has just read from an unset variable.

Many kernels read such a value and drop it. So the fiber is saved, and runs ahead with no effect, once for each of a few
values. The value is used if the runs issue different instructions, or access or store different things.

A run ends at the first call that needs an answer from the machine. A use after that is not seen.
"""

from __future__ import annotations

import ctypes
from typing import Final, NamedTuple

from ascendsim.executor.fiber import WINDOWS, WRITE, Fiber, Reason
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.polls.writes import HeldBack
from ascendsim.machine.regions import Region

_MOST_STOPS: Final = 64


class _Trace(NamedTuple):
    issued: bytes
    stops: list[object]
    stored: list[bytes]


def is_used(core: Core, fiber: Fiber) -> bool:
    """Call it while the fiber is stopped before the read. The variable holds zeros."""
    size = fiber.mailbox.size
    zero, one, large = bytes(size), (1).to_bytes(size, "little"), b"\x7f" * size
    usual = _run_ahead(core, fiber, zero)
    if usual is None or all(_run_ahead(core, fiber, other) == usual for other in (one, large)):
        return False
    return _run_ahead(core, fiber, zero) == usual  # or else the runs differ for another reason


def _run_ahead(core: Core, fiber: Fiber, value: bytes) -> _Trace | None:
    """What the kernel does next if the variable holds `value`. None if it only goes on computing."""
    box, read_at = fiber.mailbox, fiber.mailbox.pc
    issued, stops = b"", list[object]()
    stored: list[Region] = []
    undo: list[HeldBack] = []
    preemptions = 0
    fiber.save()
    try:
        ctypes.memmove(box.address, value, len(value))
        while len(stops) < _MOST_STOPS:
            reason = fiber.resume()
            issued += fiber.words[: box.used_words * 8].tobytes()
            if reason == Reason.PREEMPTED:
                if (preemptions := preemptions + 1) > 1:  # once may be chance
                    return None
                continue
            stops.append((reason, box.pc, box.address) if reason == Reason.MISS else reason)
            if reason == Reason.VARIABLE and box.pc != read_at:
                continue
            if reason != Reason.MISS or (region := _accessed(core, box.address, box.size)) is None:
                break
            if write := box.flags & WRITE:
                stored.append(region)
                undo.append(HeldBack([region]))
            slot = write * WINDOWS + len(stops) % WINDOWS
            box.windows[2 * slot], box.windows[2 * slot + 1] = region.address, region.address + region.width
            box.granted = 1
        return _Trace(issued, stops, [region.load().tobytes() for region in stored])
    finally:
        for each in reversed(undo):
            each.restore()
        fiber.restore()


def _accessed(core: Core, address: int, size: int) -> Region | None:
    try:
        return core.region(address, size)
    except Fault:
        return None
