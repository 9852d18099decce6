"""What native code asks of Python: the records of the operations that it issues, and how it went wrong."""

from __future__ import annotations

import ctypes
import signal
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascendsim.isa.declare import Operation, operation_for
from ascendsim.isa.tensors import Pointer
from ascendsim.isa.wire import Words, result_words
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.launch import Trap
from ascendsim.machine.sites import Site
from ascendsim.native.fiber import Mailbox
from ascendsim.native.module import NativeModule

_MOST_PREPARED = 8192
RECORD_HEAD = 3

# Takes the rest of a record that has no key: a call of a vector function.
CallFunction = Callable[[bytes], None]


class _CallSite(NamedTuple):
    operation: Operation
    site: Site
    decoders: Sequence[Callable[[Words], Any]]


# By code address, which is unique: modules stay loaded.
_call_sites: dict[int, _CallSite] = {}


def crash(box: Mailbox) -> Exception:
    if box.flags == signal.SIGFPE:
        return Trap("an integer division by zero")
    if box.flags not in (signal.SIGSEGV, signal.SIGBUS):
        return Trap(f"the kernel stopped on {signal.Signals(box.flags).name}")
    if box.size:
        return Fault(Kind.OUT_OF_BOUNDS, "the kernel's stack overflows")
    return Fault(Kind.OUT_OF_BOUNDS, f"an access at {box.address:#x}, which the kernel may not make")


def answer(box: Mailbox, result: Any) -> None:
    if result is not None:
        values = result if isinstance(result, tuple) else (result,)
        words = result_words(tuple(value.address if isinstance(value, Pointer) else value for value in values))
        box.results[: len(words)] = words


def execute(core: Core, module: NativeModule, batch: bytes, call_function: CallFunction) -> Any:
    """Execute a batch of records, and return what the last one does."""
    words = memoryview(batch).cast("Q")
    prepared = core.storage.prepared
    start, size, result = 0, len(batch), None
    while start < size:
        end = start + 8 * words[start >> 3]
        record = batch[start:end]
        known = prepared.get(record)
        if known is None and not words[(start >> 3) + 2]:
            core.site = module.site(words[(start >> 3) + 1])
            call_function(record[8 * RECORD_HEAD :])
        elif known is None:
            result = _execute_new(core, module, record, words[start >> 3 : end >> 3].tolist())
        else:
            function, arguments, core.site = known
            result = function(core, *arguments)
        start = end
    return result


def _execute_new(core: Core, module: NativeModule, record: bytes, words: list[int]) -> Any:
    operation, site, decoders = _call_sites.get(words[1]) or _call_site(core, module, words[1], words[2])
    core.site = site
    rest = iter(words[RECORD_HEAD:])
    values = [decode(rest) for decode in decoders]
    function, reusable = operation.function, operation.reusable
    if not operation.admit(core, values):
        function, values = _skip, []
    elif operation.is_instruction:
        function, values = operation.issuing(core, values)
        reusable = reusable and not core.consulted
    if reusable:
        prepared = core.storage.prepared
        if len(prepared) > _MOST_PREPARED:
            prepared.clear()
        prepared[record] = (function, tuple(values), site)
    return function(core, *values)


def operation_at(pc: int) -> Operation | None:
    """Of a record that has been executed."""
    return _call_sites[pc].operation if pc in _call_sites else None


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
