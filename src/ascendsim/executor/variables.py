"""Reports what device/variables.cpp finds about a kernel's own variables."""

from __future__ import annotations

import ctypes
from enum import IntEnum

from ascendsim.executor.fiber import WRITE, Fiber, Mailbox
from ascendsim.executor.unset_values import is_used
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.problems.variables import BadIndex, PastLocalArray, StackTooSmall, UnsetVariable


class _Event(IntEnum):
    """As device/variables.cpp numbers them, in the mailbox's flags above WRITE."""

    BAD_INDEX = 0
    IN_GAP = 1
    UNSET = 2
    STACK_GROWN = 3
    THREAD_STACK_GROWN = 4


def report_variable(core: Core, box: Mailbox, scalar_fiber: Fiber | None = None) -> None:
    """Only the scalar unit's fiber can run ahead, to see whether an unset value is used."""
    event, stacks = _Event(box.flags >> 1), core.launch.stacks
    if event is _Event.BAD_INDEX:
        array_type = ctypes.string_at(box.address).decode(errors="replace").replace("'", "")
        core.report(BadIndex(ctypes.c_int64(box.size).value, array_type))
    elif event is _Event.IN_GAP:
        core.report(PastLocalArray(bool(box.flags & WRITE)))
    elif event is _Event.UNSET:
        core.report(UnsetVariable(box.size, warning=scalar_fiber is None or not is_used(core, scalar_fiber)))
    elif event is _Event.STACK_GROWN and box.address <= stacks.core < box.size:  # the bytes before and now
        core.report(StackTooSmall(box.size, stacks.core, of_thread=False))
    elif event is _Event.THREAD_STACK_GROWN and box.address <= stacks.thread < box.size:
        raise Fault(StackTooSmall(box.size, stacks.thread, of_thread=True))  # the chip traps this
