"""Runs a built kernel as a core's scalar unit, and executes the operations that it issues."""

from __future__ import annotations

import ctypes
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ascendsim.isa.basic.allocation import Allocations
from ascendsim.isa.declare import Operation, operation_for
from ascendsim.isa.tensors import Pointer
from ascendsim.isa.wire import Words, result_words
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.launch import Trap
from ascendsim.machine.sites import Site
from ascendsim.native.fiber import Fiber, Mailbox, Reason
from ascendsim.native.fiber import device_library as device_library
from ascendsim.native.module import NativeModule, load_module
from ascendsim.native.raw_access import RawAccesses

_MOST_PREPARED = 8192
_RECORD_HEAD = 3
_STEPS_PER_STALL = 4096


class _CallSite(NamedTuple):
    operation: Operation
    site: Site
    decoders: Sequence[Callable[[Words], Any]]


# By code address, which is unique: modules stay loaded.
_call_sites: dict[int, _CallSite] = {}


@dataclass(frozen=True)
class NativeKernel:
    """A `Kernel.program`: for each kind of core, a device pass and its entry, by name or by offset."""

    images: Mapping[CoreKind, bytes]
    symbols: Mapping[CoreKind, str | int]

    def __call__(self, arguments: bytes) -> NativeProgram:
        return NativeProgram(self, arguments)


class NativeProgram:
    def __init__(self, kernel: NativeKernel, arguments: bytes) -> None:
        self._kernel = kernel
        self._arguments = arguments
        self._fiber: Fiber

    def run(self, core: Core) -> None:
        module = load_module(self._kernel.images[core.kind])
        entry = module.symbol(self._kernel.symbols[core.kind])
        self._fiber = Fiber.start(module.record, entry, self._arguments, core.storage.base)
        try:
            _drive(core, module, self._fiber)
        finally:
            self._fiber.end()

    def fingerprint(self) -> int:
        return self._fiber.fingerprint()


def _drive(core: Core, module: NativeModule, fiber: Fiber) -> None:
    box = fiber.mailbox
    raw = RawAccesses(core, module, fiber)
    while True:
        reason = fiber.resume()
        raw.settle()
        result = _execute(core, module, bytes(fiber.words[: box.used_words * 8])) if box.used_words else None
        if reason == Reason.MISS:
            core.count_step()
            raw.grant()
        elif reason == Reason.CALL:
            _answer(box, result)
            core.count_step()
        elif reason == Reason.ENDED:
            return
        elif reason == Reason.FULL:
            core.count_step(_STEPS_PER_STALL)
        else:
            core.site = module.site(box.pc)
            fiber.close_windows()
            _attend(core, box, Reason(reason))


def _attend(core: Core, box: Mailbox, reason: Reason) -> None:
    if reason is Reason.ARRAY:
        _answer(box, core.state(Allocations).array(BufferKind(box.flags & 0xFF), box.address, box.size, box.flags >> 8))
    elif reason is Reason.STALLED:
        core.settle()
        core.polls.stalled(core.site)
        core.count_step(_STEPS_PER_STALL)
    elif reason is Reason.PREEMPTED:
        core.scheduler.mind_the_time()
    elif box.flags == signal.SIGFPE:
        raise Trap("an integer division by zero")
    elif box.flags not in (signal.SIGSEGV, signal.SIGBUS):
        raise Trap(f"the kernel stopped on {signal.Signals(box.flags).name}")
    elif box.size:
        raise Fault(Kind.OUT_OF_BOUNDS, "the kernel's stack overflows")
    else:
        raise Fault(Kind.OUT_OF_BOUNDS, f"an access at {box.address:#x}, which the kernel may not make")


def _answer(box: Mailbox, result: Any) -> None:
    if result is not None:
        values = result if isinstance(result, tuple) else (result,)
        words = result_words(tuple(value.address if isinstance(value, Pointer) else value for value in values))
        box.results[: len(words)] = words


def _execute(core: Core, module: NativeModule, batch: bytes) -> Any:
    """Execute a batch of records, and return what the last one does."""
    words = memoryview(batch).cast("Q")
    prepared = core.storage.prepared
    start, size, result = 0, len(batch), None
    while start < size:
        end = start + 8 * words[start >> 3]
        record = batch[start:end]
        known = prepared.get(record)
        if known is None:
            result = _execute_new(core, module, record, words[start >> 3 : end >> 3].tolist())
        else:
            function, arguments, core.site = known
            result = function(core, *arguments)
        start = end
    return result


def _execute_new(core: Core, module: NativeModule, record: bytes, words: list[int]) -> Any:
    operation, site, decoders = _call_sites.get(words[1]) or _call_site(core, module, words[1], words[2])
    core.site = site
    rest = iter(words[_RECORD_HEAD:])
    values = [decode(rest) for decode in decoders]
    function, reusable = operation.function, operation.reusable
    if not operation.admit(core, values):
        function, values = _skip, []
    elif operation.is_instruction:
        work = operation.prepare(core, values)
        function, values = (_skip, []) if work is None else (Core.issue, [work])
        reusable = reusable and not core.consulted
    if reusable:
        prepared = core.storage.prepared
        if len(prepared) > _MOST_PREPARED:
            prepared.clear()
        prepared[record] = (function, tuple(values), site)
    return function(core, *values)


def _skip(core: Core) -> int:
    return 0


def _call_site(core: Core, module: NativeModule, pc: int, key_address: int) -> _CallSite:
    core.site = module.site(pc)
    key = ctypes.string_at(key_address).decode()
    operation = operation_for(key)
    if operation is None:
        raise Trap(f"this ascendsim has no operation `{key}`: rebuild the program")
    found = _call_sites[pc] = _CallSite(operation, core.site, [each.codec.decode for each in operation.arguments])
    return found
