"""A device pass, loaded into the machine's process."""

from __future__ import annotations

import ctypes
import io
import os
from functools import cache

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from ascendsim.executor.coverage.folder import current_folder
from ascendsim.executor.fiber import ModuleRecord, callers_of, library
from ascendsim.executor.sites import is_users_file, native_site
from ascendsim.machine.launch import Trap
from ascendsim.machine.sites import UNKNOWN_SITE, Frame, Site
from ascendsim.support.mapping import memory_file


class NativeModule:
    """Get one from `load_module`. It stays loaded: sites and prepared instructions name its addresses."""

    def __init__(self, image: bytes) -> None:
        library()
        descriptor = memory_file("ascendsim-kernel")
        with open(descriptor, "wb", closefd=False) as file:
            file.write(image)
        self.path = f"/proc/{os.getpid()}/fd/{descriptor}"  # gdb would read /proc/self as its own
        try:
            self._library = ctypes.CDLL(self.path, os.RTLD_NOW)
        except OSError as error:
            os.close(descriptor)
            cause = str(error).removeprefix(f"{self.path}: ")
            raise Trap(f"the kernel's code cannot be loaded: {cause}") from None
        self.base = ctypes.c_uint64.from_address(self._library._handle).value  # a handle is a link_map
        size, data_start, data_end = _layout(image)
        data, data_bytes = self.base + data_start, data_end - data_start
        self._initial_data = ctypes.string_at(data, data_bytes)
        self.record = ModuleRecord(self.base, self.base + size, data, data_bytes, self._initial_data, None)
        self.record_address = ctypes.addressof(self.record)
        self.sites: dict[int, Site] = {}
        self._symbols: dict[str, int] = {}
        if coverage := current_folder():
            arguments = map(ctypes.c_uint64, (self.base, coverage.add_code(image, is_kernel=True)))
            if code := library().ascendsim_plant_probes(*arguments):
                raise Trap(f"can't measure the kernel's coverage: {os.strerror(code)}")

    def symbol(self, name: str | int) -> int:
        """The address of an exported name, or of an offset from the load base."""
        if isinstance(name, int):
            return self.base + name
        if name not in self._symbols:
            try:
                self._symbols[name] = ctypes.cast(self._library[name], ctypes.c_void_p).value or 0
            except AttributeError:
                raise Trap(f"the kernel's code has no symbol {name}") from None
        return self._symbols[name]

    def site(self, pc: int) -> Site:
        site = self.sites.get(pc)
        if site is None:
            inside = self.record.start <= pc < self.record.end
            site = self.sites[pc] = _KernelSite(self, pc) if inside else UNKNOWN_SITE
        return site


class _KernelSite(Site):
    """A code address. If it lies in a function of the toolkit's or the system's, its callers give the user's line."""

    __slots__ = ("_module", "_pc")

    def __init__(self, module: NativeModule, pc: int) -> None:
        super().__init__()
        self._module, self._pc = module, pc

    def _resolve(self) -> tuple[Frame, ...]:
        path, base = self._module.path, self._module.base
        frames = native_site(path, [self._pc - base]).frames
        if frames[0].line and is_users_file(frames[0].file):
            return frames
        return native_site(path, [pc - base for pc in (self._pc, *callers_of(self._pc))]).frames


@cache
def load_module(image: bytes) -> NativeModule:
    return NativeModule(image)


def _layout(image: bytes) -> tuple[int, int, int]:
    """The size in memory of an ELF image that has loaded, and the bounds of what stays writable."""
    size = data_start = data_end = read_only_end = 0
    for segment in ELFFile(io.BytesIO(image)).iter_segments():
        start, end = segment["p_vaddr"], segment["p_vaddr"] + segment["p_memsz"]
        if segment["p_type"] == "PT_GNU_RELRO":
            read_only_end = end
        elif segment["p_type"] == "PT_LOAD":
            size = max(size, end)
            if segment["p_flags"] & P_FLAGS.PF_W:
                data_start, data_end = start, end
    return size, min(max(data_start, read_only_end), data_end), data_end
