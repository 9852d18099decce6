"""Coverage of an operator's tiling, which runs in the host's process."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import psutil
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ascendsim.executor.coverage.folder import CoverageFolder
from ascendsim.host.ops.headers import Status, require
from ascendsim.runtime.kernel_symbols import mapped_file

TILING_OFFSET = 24  # of the function's address, in an `Operator` of registry.h


def watch_tiling(folder: CoverageFolder, pid: int, function: int, call: Callable[[int, int, int], int]) -> None:
    """Plants probes in the library that holds a tiling function. `call` runs a C function in the process `pid`."""
    if function:
        number = folder.add_code(mapped_file(pid, function)[0].read_bytes(), is_kernel=False)
        error = call(_plant_function(pid), function, number)
        require(not error, f"can't measure the coverage of tiling: {os.strerror(error)}", Status.INNER)


def _plant_function(pid: int) -> int:
    """Its address in the process's libascendcl.so."""
    first = next(each for each in psutil.Process(pid).memory_maps(False) if each.path.endswith("/libascendcl.so"))
    with Path(first.path).open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        assert isinstance(table, SymbolTableSection)
        (symbol,) = table.get_symbol_by_name("ascendsim_plant_probes") or []
        return int(first.addr.partition("-")[0], 16) + int(symbol["st_value"])
