"""The engine: finds a kernel's library and symbol, and calls it for one block."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import (
    CUSTOM_TYPES,
    KFC_TYPES,
    NUMBER,
    PYTHON_LIBRARY_MAGIC,
    KernelType,
    RunMode,
)
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.libraries import Store, builtin_folder, check_name
from ascendsim.host.aicpu.daemon.monitor import Watch
from ascendsim.host.aicpu.daemon.native_kernels import NativeLoader
from ascendsim.host.aicpu.daemon.settings import Settings

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.events import Event

_END_OF_SEQUENCE, _KFC_ABORT, _KFC_PASSED = 201, 301, range(1000, 1100)
_TENSORFLOW = 0
FRAMEWORK_LIBRARY, FRAMEWORK_ENTRY = "libtf_kernels.so", "TFOperateAPI"
_TYPES = frozenset(KernelType)


class Call(NamedTuple):
    event: Event
    watch: Watch
    parameters: int
    block_id: int
    block_num: int


class Entry(Protocol):
    def __call__(self, call: Call) -> int:
        """What the kernel returned."""


class OpenLibrary(Protocol):
    def find(self, symbol: str) -> Entry | None: ...


class Engine:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._native = NativeLoader(settings)
        self._open: dict[tuple[int, str, bool], tuple[str, tuple[int, int], OpenLibrary]] = {}
        self.announced: set[tuple[int, str]] = set()  # the custom scheduler opens only what it was told of

    def run(self, event: Event, kernel: Fields) -> None:
        """Raises Refusal with the engine's code unless the kernel succeeds."""
        kind, parameters = kernel["kernel_type"], kernel["param_base"]
        self._admit(kind)
        if kind == KernelType.FWK:
            parameters, library, symbol = kernel["kernel_name"], FRAMEWORK_LIBRARY, FRAMEWORK_ENTRY
            size = kernel["kernel_so"] & 0xFFFFFFFF
            require(parameters and size >= NUMBER.size, "a framework kernel has no description", Code.BAD_PARAMETER)
            framework = event.load(NUMBER, parameters)["value"]
            require(framework == _TENSORFLOW, f"there is no framework of type {framework}", Code.BAD_PARAMETER)
        else:
            require(kernel["kernel_name"], "the kernel has no name", Code.BAD_PARAMETER)
            symbol = event.string(kernel["kernel_name"], "the kernel's name")
            library = event.string(kernel["kernel_so"], "the library's name") if kernel["kernel_so"] else ""
        entry = self._find(event, kind, library, symbol)
        block, blocks, scheduler = kernel["block_id"], kernel["block_num"], event.scheduler
        if scheduler.journal.verbose:
            event.trace("table", f"engine, KERNEL_TYPE_{KernelType(kind).name}: {symbol} in {library or 'the process'}")
            event.trace("worker", f"{event.worker} of {self._settings.name} calls it for block {block} of {blocks}")
        watch = scheduler.monitor.watch(event.worker, symbol, event.timeout_ms)
        start = time.perf_counter_ns()
        try:
            returned = entry(Call(event, watch, parameters, block, blocks))
        finally:
            del scheduler.monitor.watches[event.worker]
        code = _result_code(kind, returned)
        scheduler.diagnostics.kernel_ran(event, symbol, code, time.perf_counter_ns() - start)
        if code:
            raise Refusal(code, f"the kernel returned {returned}")

    def open(self, event: Event, name: str, *, custom: bool) -> OpenLibrary:
        key = (event.pid, name, custom)
        known = self._open.get(key)
        path = known[0] if known else self._path(event.pid, name, custom=custom)
        try:
            status = os.stat(path)  # noqa: PTH116 (at every launch, where a Path is slow)
            identity = (status.st_ino, status.st_mtime_ns)
            if known and known[1] == identity:
                return known[2]
            content = Path(path).read_bytes()
        except OSError as error:
            raise Refusal(Code.OPEN_FAILED, f"can't open the library {name}: {error.strerror}") from None
        library: OpenLibrary
        if content.startswith(PYTHON_LIBRARY_MAGIC):
            from ascendsim.host.aicpu.daemon.python_kernels import PythonLibrary

            library = PythonLibrary(name, content)
        else:
            library = self._native.load(event, Path(path), content)
        event.trace("library", f"{self._settings.name} opened {path}")
        self._open[key] = (path, identity, library)
        return library

    def _path(self, pid: int, name: str, *, custom: bool) -> str:
        try:
            check_name(name)
        except Refusal as refusal:
            raise Refusal(Code.BAD_PARAMETER, refusal.reason) from None
        if not custom:
            return str(builtin_folder(self._settings.folder, self._settings.device, pid) / name)
        is_known = not self._settings.custom or (pid, name) in self.announced
        require(is_known, f"the library {name} was never loaded", Code.OPEN_FAILED)
        return str(self._store.folder(pid) / name)

    def _admit(self, kind: int) -> None:
        if kind not in _TYPES:
            raise Refusal(Code.BAD_PARAMETER, f"there is no kernel type {kind}")
        if self._settings.run_mode != RunMode.THREAD and (kind in CUSTOM_TYPES) != self._settings.custom:
            raise Refusal(Code.INTERNAL, f"{self._settings.name} runs no kernel of type {KernelType(kind).name}")

    def _find(self, event: Event, kind: int, library: str, symbol: str) -> Entry:
        try:
            require(library, "the kernel names no library", Code.BAD_PARAMETER)
            entry = self.open(event, library, custom=kind in CUSTOM_TYPES).find(symbol)
            if entry is None:
                raise Refusal(Code.SYMBOL_NOT_FOUND, f"{library} has no symbol {symbol}")
        except Refusal as refusal:
            if kind not in KFC_TYPES:
                raise
            entry = self._find_anywhere(event, symbol)
            if entry is None:
                tried = f"; {refusal.reason}" if library else ""
                raise Refusal(Code.SYMBOL_NOT_FOUND, f"no library in the process has {symbol}{tried}") from None
        return entry

    def _find_anywhere(self, event: Event, symbol: str) -> Entry | None:
        opened = [library for (pid, _, _), (_, _, library) in self._open.items() if pid == event.pid]
        entry = next(filter(None, (library.find(symbol) for library in opened)), None)
        # What was loaded lazily counts as in the process too.
        for pid, name in sorted(self.announced):
            if entry is None and pid == event.pid:
                try:
                    entry = self.open(event, name, custom=True).find(symbol)
                except Refusal:
                    continue
        return entry


def _result_code(kind: int, returned: int) -> int:
    if returned == 0:
        return Code.SUCCESS
    if kind in KFC_TYPES:
        return Code.ABORT if returned == _KFC_ABORT else returned if returned in _KFC_PASSED else Code.TASK_FAILED
    return Code.END_OF_SEQUENCE if returned == _END_OF_SEQUENCE else Code.TASK_FAILED
