"""Kernels in shared objects. They run under the support library (host/aicpu/hooks), which shows their accesses."""

from __future__ import annotations

import ctypes
import os
import signal
import struct
from pathlib import Path
from typing import TYPE_CHECKING

from ascendsim.host.aicpu.daemon import link
from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.daemon.monitor import Watch
from ascendsim.host.aicpu.daemon.settings import Settings

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.engine import Call
    from ascendsim.host.aicpu.daemon.events import Event

_ELF_HEADER = struct.Struct("<6s10xHH12xQ14xHH6x")  # magic and class, type, machine, and where the segments are
_SEGMENT = struct.Struct("<I4xQQ8xQQ8x")  # type, offset, address, bytes in the file and in memory
_ELF_MAGIC = b"\x7fELF\x02\x01"
_MACHINES = {62: "x86_64", 183: "aarch64"}
_HOOK = b"__tsan_init\0"
_U32, _U64 = ctypes.c_uint32, ctypes.c_uint64


def image_size(name: str, content: bytes) -> int:
    """The bytes that it spans once loaded. The loader would crash on a truncated file, so that is refused here."""
    require(content.startswith(_ELF_MAGIC), f"{name} is not a 64-bit shared object", Code.OPEN_FAILED)
    require(len(content) >= _ELF_HEADER.size, f"{name} is truncated", Code.OPEN_FAILED)
    _, _, machine, table, entry_size, count = _ELF_HEADER.unpack_from(content)
    built_for, here = _MACHINES.get(machine, f"machine {machine}"), os.uname().machine
    advice = "rebuild it with this machine's compiler"
    require(built_for == here, f"{name} was built for {built_for}, not for {here}: {advice}", Code.OPEN_FAILED)
    is_whole = entry_size == _SEGMENT.size and table + count * entry_size <= len(content)
    require(is_whole, f"{name} is truncated or corrupt", Code.OPEN_FAILED)
    segments = [_SEGMENT.unpack_from(content, table + index * entry_size) for index in range(count)]
    is_whole = all(offset + size <= len(content) for _, offset, _, size, _ in segments)
    require(is_whole, f"{name} is truncated or corrupt", Code.OPEN_FAILED)
    return int(max((address + size for _, _, address, _, size in segments), default=0))


class NativeLoader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._support: ctypes.CDLL | None = None
        self._opened: dict[Path, int] = {}

    def load(self, event: Event, path: Path, content: bytes) -> NativeLibrary:
        size = image_size(path.name, content)
        # The loader knows libraries by their path, and this one may now mean other bytes.
        self._opened[path] = self._opened.get(path, -1) + 1
        spelling = f"{path.parent}{'/.' * self._opened[path]}/{path.name}"
        try:
            support = self._load_support(event)
            library = ctypes.CDLL(spelling, os.RTLD_NOW)
        except (OSError, Refusal) as error:
            reason = str(error).removeprefix(f"{spelling}: ")
            raise Refusal(Code.OPEN_FAILED, f"can't open the library {path.name}: {reason}") from None
        base = ctypes.c_size_t.from_address(library._handle).value  # the first field of its link map
        event.link.send(FrameKind.MODULE, link.MODULE.pack(base=base, size=size) + os.fsencode(path))
        return NativeLibrary(support, library, range(base, base + size), has_hooks=_HOOK in content)

    def _load_support(self, event: Event) -> ctypes.CDLL:
        """The machine builds them: the hooks first, then the stubs of the calls that it offers by now."""
        paths = event.ask(FrameKind.SUPPORT).split(b"\0")
        hooks, *_ = [ctypes.CDLL(os.fsdecode(path), os.RTLD_GLOBAL) for path in paths]
        if self._support is None:
            settings = self._settings
            hooks.ascendsim_aicpu_attach.argtypes = [_U64, _U64, _U64, _U64, ctypes.c_int]
            hooks.ascendsim_aicpu_run.argtypes = [_U64, _U64, ctypes.c_int, _U64, _U32, _U32, ctypes.c_char_p]
            hooks.ascendsim_aicpu_run.restype = _U32
            memory = (settings.memory_base, settings.memory_size, settings.mailbox, settings.mailbox_size)
            hooks.ascendsim_aicpu_attach(*memory, event.scheduler.journal.fd)
            self._support = hooks
        return self._support


class NativeLibrary:
    def __init__(self, support: ctypes.CDLL, library: ctypes.CDLL, addresses: range, *, has_hooks: bool) -> None:
        self.support = support
        self.has_hooks = has_hooks
        self._library = library
        self._addresses = addresses
        self._entries: dict[str, NativeEntry] = {}

    def find(self, symbol: str) -> NativeEntry | None:
        if symbol not in self._entries:
            try:
                address = ctypes.cast(self._library[symbol], ctypes.c_void_p).value or 0
            except AttributeError:
                return None
            if address not in self._addresses:  # of the C library, say
                return None
            self._entries[symbol] = NativeEntry(self, address, symbol.encode())
        return self._entries[symbol]


class NativeEntry:
    def __init__(self, library: NativeLibrary, address: int, name: bytes) -> None:
        self._library, self._address, self._name = library, address, name

    def __call__(self, call: Call) -> int:
        support, watch = self._library.support, call.watch
        watch.stop = _stop
        if not self._library.has_hooks:
            # Nothing shows that it polls, so now and then the rest of the machine gets a turn.
            watch.on_tick = support.ascendsim_aicpu_preempt
        place = (call.event.link.fd, ctypes.addressof(watch.waiting), call.block_id, call.block_num)
        return int(support.ascendsim_aicpu_run(self._address, call.parameters, *place, self._name))


def _stop(watch: Watch) -> None:
    signal.pthread_kill(watch.thread, signal.SIGXCPU)
