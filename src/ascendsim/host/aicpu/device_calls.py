"""Calls that an AI CPU kernel makes into the machine, by name. They are declared like host calls:

    @aicpu_call("int32_t HcommLocalCopyOnThread(ThreadHandle thread, void* dst, const void* src, uint64_t len)", HEADER)
    def local_copy(caller: AicpuCaller, thread: Thread, dst: int, src: int, len: int) -> None:
        caller.submit(thread.stream, Copy(dst, src, len))

Parameters bind as in runtime/host_calls.py, but must be integers or pointers. The function runs on the greenlet of the
kernel's task, after the kernel's stores were published; it may block in `caller.run.wait_until`, never in
`caller.wait`. The header gets the prototype, and on a host the call refuses unless a `host_call` has the same name.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ascendsim.machine.agents import Agent
from ascendsim.machine.sites import Site
from ascendsim.runtime import binding
from ascendsim.runtime.c_types import Header, layout_of
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import HostCall, status_of, unsupported
from ascendsim.runtime.host_memory import BadHostAddress, HostMemory
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.sqe import Command
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.support.compilers import build_shared_library
from ascendsim.support.signatures import parse_signature

_SOURCES = Path(__file__).with_name("hooks")
_MOST_PARAMETERS, _LONGEST_NAME = 16, 63
_WORD = (1 << 64) - 1
_Function = TypeVar("_Function", bound=Callable[..., Any])
_calls: dict[str, HostCall] = {}


class UnknownCall(Exception):
    pass


class AicpuCaller(HostThread):
    """Stands for the host thread that launched the kernel, so handles work. `memory` is the scheduler's."""

    def __init__(self, run: TaskRun, agent: Agent, memory: HostMemory) -> None:
        super().__init__(run.process, 0, memory, 0)
        self.run = run
        self.agent = agent
        self.current_context = run.stream.context

    def submit(self, stream: Stream, command: Command, name: str = "") -> None:
        """Write an entry into a stream's ring. The task comes after the kernel's work so far, and has its line."""
        self.run.wait_until(stream.advanced, lambda: not stream.ring.is_full, f"for room in {stream.label}")
        stream.enqueue(command, name or self.call_name, self.site, self.agent)


def aicpu_call(
    prototype: str,
    header: Header,
    *,
    counts: Mapping[str, str] | None = None,
    optional: tuple[str, ...] = (),
    returns_value: bool = False,
) -> Callable[[_Function], _Function]:
    signature = parse_signature(prototype)
    types = {signature.result, *(parameter.type for parameter in signature.parameters)}
    if (
        types & {"float", "double"}
        or len(signature.parameters) > _MOST_PARAMETERS
        or len(signature.name) > _LONGEST_NAME
    ):
        raise TypeError(f"an AI CPU kernel cannot call {prototype}")

    def declare(function: _Function) -> _Function:
        unsupported(header, prototype)
        _calls[signature.name] = HostCall(signature, header, function, None, counts or {}, optional, returns_value)
        return function

    return declare


def perform_call(caller: AicpuCaller, name: str, words: Sequence[int], site: Site) -> int:
    """What the kernel gets back. Raises UnknownCall, and Fault."""
    caller.process.runtime.import_aicpu_calls()
    call = _calls.get(name)
    if call is None or len(words) != len(call.slots):
        raise UnknownCall(f"an AI CPU kernel cannot call {name} with {len(words)} arguments")
    caller.call_name, caller.site = name, site
    words = [_widened(slot, word) for slot, word in zip(call.slots, words, strict=True)]
    try:
        result = call.run_for_c(caller, words)
    except BadHostAddress as error:
        result = _failure(caller, call, CallError(call.library.invalid_parameter, str(error)))
    except CallError as error:
        result = _failure(caller, call, error)
    return result & _WORD if isinstance(result, int) else 0


def support_libraries(runtime: Runtime) -> bytes:
    """The paths of what a scheduler loads before any native library: the hooks, and the stubs of these calls."""
    runtime.import_aicpu_calls()
    counts = tuple((name, len(call.signature.parameters)) for name, call in sorted(_calls.items()))
    return b"\0".join(map(os.fsencode, (_hooks(), _stubs(counts)) if counts else (_hooks(),)))


def _failure(caller: AicpuCaller, call: HostCall, error: CallError) -> int | bytes | None:
    caller.error_messages.appendleft(f"{call.name} at {caller.site}: {error.message}")
    return call.failure_for_c(status_of(error, call.library))


def _widened(slot: binding.Slot, word: int) -> int:
    """A register's upper bits are arbitrary where the parameter is narrower."""
    layout = layout_of(slot.c_type)
    return int(binding.number_from_word(layout, word)) & _WORD if ctypes.sizeof(layout) < 8 else word


@cache
def _hooks() -> Path:
    flags = ["-fvisibility=hidden", "-fno-exceptions", "-U_FORTIFY_SOURCE"]
    return build_shared_library("libascendsim_aicpu.so", sorted(_SOURCES.glob("*.cpp")), flags=flags)


@cache
def _stubs(counts: tuple[tuple[str, int], ...]) -> Path:
    lines = ["typedef unsigned long Word;", "Word ascendsim_aicpu_call(const char*, const Word*, Word, const void*);"]
    for name, count in counts:
        words = [f"a{index}" for index in range(count)]
        lines.append(
            f"Word {name}({', '.join(f'Word {word}' for word in words) or 'void'}) "
            f"{{ Word words[] = {{{', '.join([*words, '0'])}}}; "
            f'return ascendsim_aicpu_call("{name}", words, {count}, __builtin_return_address(0)); }}'
        )
    return build_shared_library("libascendsim_aicpu_calls.so", [], generated={"stubs.c": "\n".join(lines) + "\n"})
