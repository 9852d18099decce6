"""Runs a built kernel's vector functions: grants their windows, and reads the footprints that they hand over."""

from __future__ import annotations

import ctypes
import struct
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ascendsim.check.threads import ThreadAccess, ThreadReports
from ascendsim.executor.fiber import (
    AFTER_FENCE,
    ATOMIC,
    BULK,
    POLLED,
    VOLATILE,
    WRITE,
    CallFiber,
    Fiber,
    Mailbox,
    Reason,
)
from ascendsim.executor.module import NativeModule
from ascendsim.executor.records import answer, crash, execute, report_division
from ascendsim.executor.register_functions import UndefinedLanes, outside_functions, report_problem, settings
from ascendsim.executor.variables import report_variable
from ascendsim.isa.functions.function_call import Batch, Footprint, Poll, call_function
from ascendsim.isa.simt.blocks import BlockShape, Dim3, KernelArrays, array_offset, shape_of_call, shape_of_kernel
from ascendsim.isa.tensors import check_overrun
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.chips import MIB, BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.launch import Trap
from ascendsim.machine.memory import Allocation, Surroundings
from ascendsim.machine.observer import Observer
from ascendsim.machine.problems.operands import MisalignedAccess
from ascendsim.machine.problems.registers import FunctionOutsideUb
from ascendsim.machine.regions import Region, Space

_CALL_HEAD, _SHAPE = struct.Struct("<5Q"), struct.Struct("<9I")
_HANDOVER_HEAD, _EIGHT_WORDS, _WORD = struct.Struct("<4Q"), struct.Struct("<8Q"), struct.Struct("<Q")
_TRIES_PER_NUDGE: Final = 1 << 18
_MOST_WHOLE_WINDOWS: Final = 12
# The kinds of call, as ascendsim/vector_call.h numbers them.
_REGISTERS: Final = 0
_THREADS: Final = 1
_KERNEL_THREADS: Final = 2
_ENDED: Final[int] = Reason.ENDED
_HANDING_OVER: Final = frozenset((Reason.ENDED, Reason.STALLED, Reason.YIELDED, Reason.CROWDED, Reason.OVER_BOUND))


def outside_threads(box: Mailbox) -> Fault:
    if not box.address:
        return outside_functions()
    return InvalidArgument(
        f"{ctypes.string_at(box.address).decode()} is used where no SIMT thread runs",
        help="start threads with asc_vf_call or Simt::VF_CALL, or build SIMT kernels with --enable-simt",
    )


class NativeFunctions:
    """One core's calls. The vector pipe runs one at a time, so they share a fiber."""

    def __init__(self, core: Core, module: NativeModule, scalar: Fiber) -> None:
        self.core, self.module, self.scalar = core, module, scalar
        self._fiber: CallFiber | None = None

    @property
    def used(self) -> bool:
        return self._fiber is not None

    def call(self, record: bytes) -> None:
        core = self.core
        entry, kind, *threads = _CALL_HEAD.unpack_from(record)
        shape = None
        if kind == _KERNEL_THREADS:
            core.site = core.task.site
            shape = shape_of_kernel(core)
        elif kind == _THREADS:
            shape = shape_of_call(core, Dim3(*threads))
        self._fiber = self._fiber or CallFiber.take()
        call_function(core, _NativeFunction(self, self._fiber, entry, record[_CALL_HEAD.size :], shape))
        if kind == _REGISTERS and threads[0]:
            # It borrows the scalar unit's variables, which must not change until it has run. This orders nothing.
            core.post(PipeId.S, lambda _: not core.pipes[PipeId.V].backlog)

    def close(self) -> None:
        if self._fiber is not None:
            self._fiber.end()


class _NativeFunction:
    def __init__(
        self, owner: NativeFunctions, fiber: CallFiber, entry: int, arguments: bytes, shape: BlockShape | None
    ) -> None:
        self.noun = "register" if shape is None else "SIMT"
        self._core, self._module, self._scalar, self._fiber = owner.core, owner.module, owner.scalar, fiber
        self._entry, self._arguments, self._shape = entry, arguments, shape
        self._call_site = owner.core.site
        self._started = False
        self._settings = settings(owner.core) if shape is None else None
        self._spaces: dict[int, Space] = {}
        self._undefined: UndefinedLanes | None = None
        self._grants = 0

    @property
    def _reports(self) -> ThreadReports:
        assert self._shape is not None
        return ThreadReports(self._core, self._shape, self._call_site)

    def advance(self) -> Batch:
        fiber, shape = self._fiber, self._shape
        if not self._started:
            self._started = True
            extents = None if shape is None else _SHAPE.pack(*shape.threads, *shape.place, *shape.grid)
            checked = type(self._core.observer) is not Observer
            fiber.call(self._scalar, self._entry, self._arguments, extents, checked=checked)
            for allocation, write in self._core.block.run.state(_whole_windows) if shape else ():
                if allocation.ready:
                    self._open(allocation, 0, allocation.size if write else allocation.capacity, write=write)
            if self._core.launch.threads is None:  # all of UB is open to it, so spare it the asking
                ub = self._core.buffer(BufferKind.UB)
                self._open(ub, 0, ub.size, write=False)
                self._open(ub, 0, ub.size, write=True)
            if self._settings is not None:
                self._undefined = UndefinedLanes(self._core, fiber, self._settings)
        try:
            reason = self._run()
        except Fault as fault:
            raise fault if shape is None else self._reports.in_thread(fault, fiber.thread) from None
        except Trap as trap:
            raise trap if shape is None else Trap(f"{self._reports.full_name(fiber.thread)}: {trap}") from None
        if reason == _ENDED:
            return self._hand_over(ended=True)
        if reason == Reason.OVER_BOUND:
            self._core.site = self._module.site(fiber.mailbox.pc)
            raise self._reports.over_bound(fiber.mailbox.size)
        batch = self._hand_over(ended=False)
        batch.yields = reason == Reason.YIELDED
        if reason == Reason.STALLED and shape is not None:
            polled = self._region_at(fiber.mailbox.address, fiber.mailbox.size)
            site = self._module.site(fiber.mailbox.pc)
            batch.poll = Poll(site, polled, shape.thread_name(fiber.thread), fiber.spinners_fingerprint())
        return batch

    def nudge(self) -> None:
        self._fiber.nudge(_TRIES_PER_NUDGE)

    def close(self) -> None:
        self._spaces.clear()

    def _run(self) -> int:
        core, fiber, box = self._core, self._fiber, self._fiber.mailbox
        while True:
            reason = fiber.resume()
            used: int = box.used_words
            result = execute(core, self._module, bytes(fiber.words[: 8 * used]), _refuse_nested_call) if used else None
            if reason in _HANDING_OVER:
                return reason
            if reason == Reason.CALL:
                answer(box, result)
            elif reason == Reason.PREEMPTED:
                site = core.site = self._module.site(box.pc)
                core.scheduler.mind_the_time()
                core.site = site
            elif reason != Reason.FULL:
                core.site = self._module.site(box.pc)
                self._attend(box, reason)

    def _attend(self, box: Mailbox, reason: int) -> None:
        if reason == Reason.MISS:
            self._grant(self._region_at(box.address, box.size), write=bool(box.flags & WRITE))
        elif reason == Reason.ARRAY:
            answer(box, array_offset(self._core, box.address, box.size, box.flags >> 8))
        elif reason == Reason.REGISTER_PROBLEM:
            report_problem(self._core, self._module, box)
        elif reason == Reason.VARIABLE:
            report_variable(self._core, box)
        elif reason == Reason.DIVIDED_BY_ZERO:
            report_division(self._core)
        elif reason == Reason.DIVERGED:
            first, arrived, stray, stray_pc = box.results[:4]
            stray_site = self._module.site(stray_pc) if stray_pc else None
            self._reports.divergence(self._core.site, first, arrived, stray, stray_site)
        elif reason == Reason.MISALIGNED:
            access = self._region_at(box.address, box.size)
            raise Fault(MisalignedAccess(access))
        elif reason == Reason.BAD_ATOMIC:
            on_chip = self._core.buffer_at(box.address) is not None
            problem = (
                "a 64-bit atomic on UB, where they take 32 bits" if on_chip else "an atomic on a thread's own variable"
            )
            raise InvalidArgument(problem)
        else:
            raise outside_threads(box) if reason == Reason.NO_THREAD else crash(box)

    def _region_at(self, address: int, size: int) -> Region:
        space = self._core.buffer_at(address) or self._core.system.memory.locate(address)
        return Region(space, address - space.address, size)

    def _grant(self, access: Region, *, write: bool) -> None:
        core, space = self._core, access.space
        if isinstance(space, Allocation):
            if self._shape is None:
                raise Fault(FunctionOutsideUb(space))
            access = check_overrun(core, space, access, write=write)
            if isinstance(access.space, Surroundings):
                access.space.prepare(access.start, access.end)
                self._open(access.space, access.start, access.end, write=write)
                return
            start, end = 0, space.size if write else space.capacity
            if not space.ready:  # filling all of a large, fresh allocation would make it real
                span = MIB << min(self._grants // 4, 20)
                start = access.start // span * span
                end = min(start + span, end)
                self._grants += 1
            end = max(end, access.end)
            space.prepare(start, end)
            if len(known := core.block.run.state(_whole_windows)) < _MOST_WHOLE_WINDOWS:
                known[space, write] = None
        elif core.launch.threads is not None:
            start, end = core.state(KernelArrays).extent(access, write=write)
        else:
            start, end = 0, core.region(access.address, access.size, write=write).space.size
        self._open(space, start, end, write=write)

    def _open(self, space: Space, start: int, end: int, *, write: bool) -> None:
        self._spaces[space.address] = space
        self._fiber.grant(space.address, start, end, write=write)

    def _hand_over(self, *, ended: bool) -> Batch:
        data = self._fiber.hand_over()
        _, changed, fenced, races = _HANDOVER_HEAD.unpack_from(data)
        at = _HANDOVER_HEAD.size + races * _EIGHT_WORDS.size
        for address, count, *sides in _EIGHT_WORDS.iter_unpack(data[_HANDOVER_HEAD.size : at]) if races else ():
            where = self._region_at(address, 1)
            earlier, later = self._thread_access(*sides[:3]), self._thread_access(*sides[3:])
            self._reports.race(earlier, later, where.space, where.start, count)
        footprints = []
        while at < len(data):
            footprint, at = self._footprint(data, at)
            footprints.append(footprint)
        if self._undefined is not None:
            self._undefined.mark(footprints)
        return Batch(footprints, ended, bool(changed), bool(fenced))

    def _thread_access(self, pc: int, flags: int, thread: int) -> ThreadAccess:
        return ThreadAccess(thread, self._module.site(pc), bool(flags & WRITE), bool(flags & ATOMIC))

    def _footprint(self, data: bytes, at: int) -> tuple[Footprint, int]:
        pc, flags, address, width, start, stride, count, listed = _EIGHT_WORDS.unpack_from(data, at)
        at += _EIGHT_WORDS.size
        space = self._spaces[address]
        if listed:
            region = _listed(space, np.frombuffer(data, np.int64, listed, at), width, start, stride, count)
        else:
            region = Region.strided(space, start, width, (count, stride)) if count > 1 else Region(space, start, width)
        (kept,) = _WORD.unpack_from(data, at + 8 * listed)
        at += 8 * listed + 8
        footprint = Footprint(self._module.site(pc), region, bool(flags & WRITE), bool(flags & ATOMIC))
        footprint.flag = bool(flags & (VOLATILE | AFTER_FENCE | POLLED))
        # A copy of a whole structure takes its padding along, which says nothing about its use.
        footprint.consumes = not flags & (WRITE | BULK)
        if kept:
            footprint.previous = np.frombuffer(data, np.uint8, kept, at).copy()
        return footprint, at + -(-kept // 8) * 8


def _listed(space: Space, offsets: NDArray[np.int64], width: int, start: int, end: int, digest: int) -> Region:
    """As `Region.scattered`, without going over the offsets again."""
    region = Region(space, int(offsets[0]), width)
    region.offsets, region.start, region.end, region.key = offsets, start, end, (width, len(offsets), digest)
    return region


def _whole_windows(run: KernelRun) -> dict[tuple[Allocation, bool], None]:
    """What a launch's threads have read or written. Its later blocks get those windows without asking."""
    return {}


def _refuse_nested_call(record: bytes) -> None:
    raise InvalidArgument("a vector function starts another; only the scalar unit can")
