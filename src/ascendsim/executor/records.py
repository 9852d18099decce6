"""What native code asks of Python: the records of the operations that it issues, and how it went wrong."""

from __future__ import annotations

import ctypes
import signal
from collections.abc import Callable
from typing import Any, Final, final

from mypy_extensions import i64

from ascendsim.executor.fiber import Mailbox
from ascendsim.executor.module import NativeModule
from ascendsim.executor.record_table import new_table, record_size
from ascendsim.isa.declare import Operation, operation_for
from ascendsim.isa.prepared import MOST_CALLS, AddressCall, Call, NumberCall, call_of, run_once
from ascendsim.isa.tensors import Pointer
from ascendsim.isa.wire import result_words
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault
from ascendsim.machine.launch import Trap
from ascendsim.machine.problems.memory import ForbiddenAddress, StackOverflow
from ascendsim.machine.sites import Site

RECORD_HEAD: Final = 3
_HEAD_BYTES: Final = 8 * RECORD_HEAD

# Takes the rest of a record that has no key: a call of a vector function.
CallFunction = Callable[[bytes], None]


@final
class _CallSite:
    def __init__(self, operation: Operation, site: Site) -> None:
        self.operation, self.site = operation, site
        self._decoders = [each.codec.decode for each in operation.arguments]
        self.varying_at = 0  # the first byte of the varying argument's two words
        self.is_tensor = False
        if operation.varying >= 0:
            before = operation.arguments[: operation.varying]
            self.varying_at = _HEAD_BYTES + 8 * sum(len(each.codec.words("")) for each in before)
            self.is_tensor = operation.arguments[operation.varying].codec.code == "G"

    def values(self, record: bytes) -> list[Any]:
        words = iter(memoryview(record).cast("Q").tolist()[RECORD_HEAD:])
        return [decode(words) for decode in self._decoders]

    def varying_value(self, words: bytes) -> Any:
        return self._decoders[self.operation.varying](iter(memoryview(words).cast("Q").tolist()))

    def varying_bytes(self) -> tuple[int, int]:
        """Its type stays: in the last byte of a global tensor, and in the first word of the others."""
        at = self.varying_at
        return (_HEAD_BYTES, _HEAD_BYTES) if not at else (at, at + 15) if self.is_tensor else (at + 8, at + 16)


@final
class _Entry:
    """What the table holds for a record, and for those that differ only in the varying argument."""

    def __init__(self, site: Site, size: i64, call_site: _CallSite | None, call: Call | None) -> None:
        self.site: Final = site
        self.size: Final[i64] = size
        self.call_site: Final = call_site  # None for a vector function
        self.call: Final = call  # None if it is decoded each time
        self.varying_at: Final[i64] = 0 if call_site is None else call_site.varying_at
        self.is_tensor: Final = call_site is not None and call_site.is_tensor


@final
class _Entries:
    def __init__(self) -> None:
        self.table: Final = new_table()
        self.count = 0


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
    entries: _Entries | None = core.storage.prepared.get(_Entries)
    if entries is None or entries.count > MOST_CALLS:
        entries = core.storage.prepared[_Entries] = _Entries()
    at: i64 = 0
    result: object = None
    for found in entries.table.scan(batch):
        entry: _Entry = _add_entry(core, module, entries, batch, at) if found is None else found
        core.site, call, varying = entry.site, entry.call, at + entry.varying_at
        if call is None:
            result = _run_afresh(core, entry, batch[at : at + entry.size], call_function)
        elif not entry.varying_at:
            result = call.run(core)
        elif isinstance(call, AddressCall):
            if entry.is_tensor:
                call.run_at(core, _number_at(batch, varying, 8), _number_at(batch, varying + 8, 7))
            else:
                call.run_at(core, _number_at(batch, varying + 8, 8), 0)
        elif isinstance(call, NumberCall):
            bits = _number_at(batch, varying + 8, 8)
            if not call.run_bits(core, batch[varying], bits):
                assert entry.call_site is not None
                call.run_with(core, entry.call_site.varying_value(batch[varying : varying + 16]), bits)
        at += entry.size
    return result


def _number_at(batch: bytes, at: i64, size: i64) -> int:
    if size == 8 and batch[at + 7]:
        return int.from_bytes(batch[at : at + 8], "little")
    number: i64 = 0
    index: i64 = at + 6
    while index >= at:
        number = number << 8 | batch[index]
        index -= 1
    return number


def _add_entry(core: Core, module: NativeModule, entries: _Entries, batch: bytes, at: int) -> _Entry:
    record = batch[at : at + record_size(batch, at)]
    pc, key = _number_at(record, 8, 8), _number_at(record, 16, 8)
    ignored = (_HEAD_BYTES, len(record))
    if not key:
        entry = _Entry(module.site(pc), len(record), None, None)
    else:
        call_site = _call_sites.get(pc) or _call_site(core, module, pc, key)
        core.site, operation, call = call_site.site, call_site.operation, None
        if operation.reusable or (operation.varying >= 0 and operation.skipped is None):
            values, ignored = call_site.values(record), call_site.varying_bytes()
            call = call_of(core, operation, values) if operation.admit(core, values) else Call(core.site)
        entry = _Entry(call_site.site, len(record), call_site, call)
    entries.table.add(record, ignored[0], ignored[1], entry)
    entries.count += 1
    return entry


def _run_afresh(core: Core, entry: _Entry, record: bytes, call_function: CallFunction) -> object:
    if entry.call_site is None:
        call_function(record[_HEAD_BYTES:])
        return None
    operation, values = entry.call_site.operation, entry.call_site.values(record)
    return run_once(core, operation, values) if operation.admit(core, values) else 0


def _call_site(core: Core, module: NativeModule, pc: int, key_address: int) -> _CallSite:
    core.site = module.site(pc)
    key = ctypes.string_at(key_address).decode()
    operation = operation_for(key)
    if operation is None:
        raise Trap(f"this ascendsim has no operation `{key}`: rebuild the program")
    found = _call_sites[pc] = _CallSite(operation, core.site)
    return found
