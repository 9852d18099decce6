"""What native code asks of Python: the records of the operations that it issues, and how it went wrong."""

from __future__ import annotations

import ctypes
import signal
from collections.abc import Callable, Hashable
from typing import Any, Final

from ascendsim.executor.fiber import Mailbox
from ascendsim.executor.module import NativeModule
from ascendsim.isa.declare import Operation, operation_for
from ascendsim.isa.prepared import Call, InstructionCall, keep, run_first
from ascendsim.isa.tensors import Pointer
from ascendsim.isa.wire import result_words
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault
from ascendsim.machine.launch import Trap
from ascendsim.machine.problems.memory import ForbiddenAddress, StackOverflow
from ascendsim.machine.sites import Site

RECORD_HEAD: Final = 3

# Takes the rest of a record that has no key: a call of a vector function.
CallFunction = Callable[[bytes], None]


class _CallSite:
    def __init__(self, operation: Operation, site: Site) -> None:
        self.operation, self.site = operation, site
        self.decoders = [each.codec.decode for each in operation.arguments]
        self.reusable: bool = operation.reusable
        self.varying: int = operation.varying
        self.first = self._blank_from = self._blank_to = 0  # the varying argument's word, and its bytes that vary
        self.may_loop: bool = operation.is_instruction or operation.orders_only
        self.moves: bool = self.varying >= 0 and operation.arguments[self.varying].codec.code == "G"
        if self.varying >= 0:
            self.first = RECORD_HEAD + sum(len(each.codec.words("")) for each in operation.arguments[: self.varying])
            # Its type stays: in the last byte of a global tensor, and in the first word of the others.
            self._blank_from, self._blank_to = 8 * self.first + 8 * (not self.moves), 8 * self.first + 16 - self.moves

    def pattern(self, record: bytes) -> bytes | None:
        """Equal for records that differ only in the varying argument, and equal to no record."""
        return record[: self._blank_from] + record[self._blank_to :] if self.varying >= 0 else None


# By code address, which is unique: modules stay loaded.
_call_sites: Final[dict[int, _CallSite]] = {}


def crash(box: Mailbox) -> Exception:
    if box.flags not in (signal.SIGSEGV, signal.SIGBUS):
        return Trap(f"the kernel stopped on {signal.Signals(box.flags).name}")
    if box.size:
        return Fault(StackOverflow())
    return Fault(ForbiddenAddress(box.address))


def report_division(core: Core) -> None:
    """Only a warning: kernels often divide by a count that may be zero, and then do not use the result."""
    help = "the chip gives some value, and here the quotient is all ones; this is harmless only if nothing uses it"
    core.report(BadArgument("an integer division by zero", help, warning=True))


def answer(box: Mailbox, result: Any) -> None:
    if result is not None:
        values = result if isinstance(result, tuple) else (result,)
        words = result_words(tuple(value.address if isinstance(value, Pointer) else value for value in values))
        box.results[: len(words)] = words


def execute(core: Core, module: NativeModule, batch: bytes, call_function: CallFunction) -> Any:
    """Execute a batch of records, and return what the last one does."""
    calls: dict[Hashable, Call] = core.storage.prepared
    start, result = 0, None
    while start < len(batch):
        end = start + 8 * record_words(batch, start)
        record = batch[start:end]
        known = calls.get(record)
        if known is not None:
            core.site = known.site
            result = known.run(core)
        elif (words := memoryview(record).cast("Q").tolist())[2]:
            result = _execute_new(core, module, record, words)
        else:
            core.site = module.site(words[1])
            call_function(record[8 * RECORD_HEAD :])
        start = end
    return result


def record_words(batch: bytes, start: int) -> int:
    """The length of the record at that byte: its first word, which is at most 2**16."""
    return batch[start] | batch[start + 1] << 8 | batch[start + 2] << 16


def _execute_new(core: Core, module: NativeModule, record: bytes, words: list[int]) -> Any:
    call_site = _call_sites.get(words[1]) or _call_site(core, module, words[1], words[2])
    core.site = call_site.site
    pattern = call_site.pattern(record)
    alike = None if pattern is None else core.storage.prepared.get(pattern)
    if isinstance(alike, InstructionCall):
        return alike.run_with(core, call_site.decoders[call_site.varying](iter(words[call_site.first :])))
    rest = iter(words[RECORD_HEAD:])
    values = [decode(rest) for decode in call_site.decoders]
    exact = record if call_site.reusable else None
    if call_site.operation.admit(core, values):
        return run_first(core, call_site.operation, values, exact, pattern)
    keep(core, exact, Call(core.site))
    return 0


def stride_of(pc: int, changes: list[int]) -> int | None:
    """How far the global tensor of an executed record moves, if its words change by these. None if more changes."""
    call_site = _call_sites.get(pc)
    if call_site is None or not call_site.may_loop:
        return None
    first = call_site.first if call_site.moves else len(changes)
    if any(changes[:first]) or any(changes[first + 2 :]):
        return None
    return changes[first] if call_site.moves else 0


def _call_site(core: Core, module: NativeModule, pc: int, key_address: int) -> _CallSite:
    core.site = module.site(pc)
    key = ctypes.string_at(key_address).decode()
    operation = operation_for(key)
    if operation is None:
        raise Trap(f"this ascendsim has no operation `{key}`: rebuild the program")
    found = _call_sites[pc] = _CallSite(operation, core.site)
    return found
