"""Finds the kernel that a host names by the address of its `__global__` function."""

from __future__ import annotations

from pathlib import Path

from ascendsim.executor.binary import BinaryError, embedded_binaries
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import CoreBinary, KernelFunction


def _found(process: HostProcess) -> dict[int, KernelFunction]:
    return {}


def function_at(host: HostThread, address: int) -> KernelFunction:
    """`address` is a function handle, or a kernel's stub in the host's code."""
    if not address or address in host.process.resources or address in host.process.dead_resources:
        return KernelFunction.from_handle(host, address)
    found = host.process.state(_found)
    if address not in found:
        found[address] = _look_up(host, address)
    return found[address]


def _look_up(host: HostThread, address: int) -> KernelFunction:
    from elftools.common.exceptions import ELFError

    try:
        path, offset = mapped_file(host.process.pid, address)
        names = _symbols_at(path, offset)
        for binary in embedded_binaries(path.read_bytes()):
            for name in names:
                if not binary.relocatable and binary.find(name):
                    return CoreBinary(host, binary).function(host, name)
    except (OSError, LookupError, ELFError, BinaryError):
        pass
    message = f"{address:#x} is neither a function handle nor a kernel that the program's symbols name uniquely"
    raise CallError(RtCode.INVALID_DEVICE_FUNCTION, message)


def mapped_file(pid: int, address: int) -> tuple[Path, int]:
    """psutil's list of mappings lacks their offsets in the file."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, _, offset, _, _, *name = line.split(maxsplit=5)
        start, end = (int(edge, 16) for edge in span.split("-"))
        if start <= address < end:
            return Path(name[0]), address - start + int(offset, 16)
    raise LookupError(address)


def _symbols_at(path: Path, offset: int) -> list[str]:
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    with path.open("rb") as file:
        elf = ELFFile(file)
        values = [
            offset - segment["p_offset"] + segment["p_vaddr"]
            for segment in elf.iter_segments("PT_LOAD")
            if 0 <= offset - segment["p_offset"] < segment["p_filesz"]
        ]
        tables = [section for section in elf.iter_sections() if isinstance(section, SymbolTableSection)]
        return [symbol.name for table in tables for symbol in table.iter_symbols() if symbol["st_value"] in values]
