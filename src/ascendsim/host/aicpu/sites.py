"""Sites as a scheduler sends them: return addresses in its libraries, or a Python line."""

from __future__ import annotations

import os
import struct
import weakref
from contextlib import suppress

from ascendsim.executor.sites import NativeSite, ReturnAddress, forget_file
from ascendsim.host.aicpu.daemon import link
from ascendsim.machine.sites import Frame, Site


class _Module:
    """Holds a library's file open for as long as a site needs it: the library may be deleted before a finding."""

    def __init__(self, path: bytes, addresses: range) -> None:
        fd = os.open(path, os.O_RDONLY)
        self.name = os.fsdecode(path.rpartition(b"/")[2])
        self.file = f"/proc/self/fd/{fd}"
        self.addresses = addresses
        weakref.finalize(self, _close, self.file, fd).atexit = False


def _close(file: str, fd: int) -> None:
    forget_file(file)
    os.close(fd)


class _LibrarySite(NativeSite):
    __slots__ = ("_modules",)

    def __init__(self, stack: list[tuple[_Module, int]]) -> None:
        super().__init__(ReturnAddress(module.file, address - module.addresses.start) for module, address in stack)
        self._modules = [module for module, _ in stack]

    def _resolve(self) -> tuple[Frame, ...]:
        # Without line tables a frame is named after the file, and a descriptor means nothing to a reader.
        module = self._modules[0]
        return tuple(frame._replace(file=frame.file.replace(module.file, module.name)) for frame in super()._resolve())


class Sites:
    def __init__(self) -> None:
        self._modules: list[_Module] = []
        self._known: dict[bytes, Site | None] = {b"": None}

    def add_module(self, payload: bytes) -> None:
        base, size = link.MODULE.struct.unpack_from(payload)
        with suppress(OSError):
            self._modules.append(_Module(payload[link.MODULE.size :], range(base, base + size)))

    def get(self, packed: bytes) -> Site | None:
        if packed not in self._known:
            self._known[packed] = self._unpack(packed)
        return self._known[packed]

    def _unpack(self, packed: bytes) -> Site | None:
        if packed.startswith(link.PYTHON_SITE):
            line, function, file = os.fsdecode(packed[len(link.PYTHON_SITE) :]).split(":", 2)
            return Site(Frame(file, int(line), function))
        addresses = [address for (address,) in struct.iter_unpack("<Q", packed)]
        stack = [(module, address) for address in addresses for module in self._modules if address in module.addresses]
        return _LibrarySite(stack) if stack else None
