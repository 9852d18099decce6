"""Reads, from an ELF file's debug information, the addresses at which the code of each source line starts."""

from __future__ import annotations

import io
import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ascendsim.executor.sites import is_users_file
from ascendsim.support.cache import cache_root

Line = tuple[str, int]
# An operator's library also holds its definition, its inference and its aclnn functions.
_OTHER_FILES = re.compile(r"/op_api/|/aclnn\w*\.\w+$|_def\.cpp$|infer_?shape\w*\.\w+$")
_OTHER_FUNCTIONS = re.compile(
    r"Infer\w*(Shape|[Tt]ype)|^_ZN3ops\w+[CD][012]E|^_ZN4l0op|^aclnn|^ascendsim_|static_initialization|^_GLOBAL__|^__cxx_global"
)


def kernel_lines(image: bytes) -> dict[int, set[Line]]:
    return _lines(ELFFile(io.BytesIO(image)), lambda _: True)


def tiling_lines(library: bytes) -> dict[int, set[Line]]:
    elf = ELFFile(io.BytesIO(library))
    lines = _lines(elf, lambda file: not _OTHER_FILES.search(file))
    others = sorted(
        (symbol["st_value"], symbol["st_size"])
        for table in elf.iter_sections("SHT_SYMTAB")
        if isinstance(table, SymbolTableSection)
        for symbol in table.iter_symbols()
        if symbol["st_info"]["type"] == "STT_FUNC" and _OTHER_FUNCTIONS.search(symbol.name)
    )

    def is_other(address: int) -> bool:
        index = bisect_right(others, address, key=lambda function: function[0])
        return index > 0 and address < sum(others[index - 1])

    return {address: found for address, found in lines.items() if not is_other(address)}


def _lines(elf: Any, is_wanted: Callable[[str], bool]) -> dict[int, set[Line]]:
    found: dict[int, set[Line]] = defaultdict(set)
    if elf.get_section_by_name(".debug_line") is None:
        return found
    debug = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    for unit in debug.iter_CUs():
        top, table = unit.get_top_DIE(), debug.line_program_for_CU(unit)
        if table is None or not is_wanted(top.get_full_path()):
            continue
        files = {number: path for number, path in _files(top, table) if path and is_wanted(path)}
        rows = list(_rows(table)) if files else []
        # Only an address in the line table is sure to be the start of an instruction.
        starts = {address for address, _, _ in rows}
        for address, number, line in (*rows, *(_inlined_calls(debug, unit) if rows else ())):
            if line and number in files and address in starts:
                found[address].add((files[number], line))
    return found


def _files(top: Any, table: Any) -> Iterator[tuple[int, str]]:
    """DWARF 5 counts files and folders from 0. Before it, they count from 1, and folder 0 is the compiler's own."""
    start = top.attributes["DW_AT_comp_dir"].value if "DW_AT_comp_dir" in top.attributes else b""
    first = int(table["version"] < 5)
    folders = [start] * first + list(table["include_directory"])
    for number, file in enumerate(table["file_entry"], first):
        yield number, _users_path(Path(*map(os.fsdecode, (start, folders[file.dir_index], file.name))))


@cache
def _users_path(path: Path) -> str:
    """Empty for the toolkit's and the system's files, and for generated ones."""
    real = path.resolve()
    is_users = is_users_file(str(path)) and is_users_file(str(real)) and not real.is_relative_to(cache_root().resolve())
    return str(real) if is_users and real.is_file() else ""


def _rows(table: Any) -> Iterator[tuple[int, int, int]]:
    """The address, file and line of each row. Code that the linker dropped starts at address 0."""
    sequence: list[tuple[int, int, int]] = []
    for entry in table.get_entries():
        if (state := entry.state) is None:
            continue
        if not state.end_sequence:
            sequence.append((state.address, state.file, state.line))
            continue
        if sequence and sequence[0][0]:
            yield from (row for row in sequence if row[0] < state.address)
        sequence = []


def _inlined_calls(debug: Any, unit: Any) -> Iterator[tuple[int, int, int]]:
    """A line that only calls an inlined function has no row of its own."""
    for entry in unit.iter_DIEs():
        if entry.tag != "DW_TAG_inlined_subroutine" or "DW_AT_call_file" not in entry.attributes:
            continue
        values = {name: attribute.value for name, attribute in entry.attributes.items()}
        starts = [values["DW_AT_low_pc"]] if "DW_AT_low_pc" in values else []
        if "DW_AT_ranges" in values:
            starts += _range_starts(debug.range_lists().get_range_list_at_offset(values["DW_AT_ranges"], unit), unit)
        yield from ((start, values["DW_AT_call_file"], values.get("DW_AT_call_line", 0)) for start in starts)


def _range_starts(entries: Any, unit: Any) -> Iterator[int]:
    lowest = unit.get_top_DIE().attributes.get("DW_AT_low_pc")
    base = lowest.value if lowest else 0
    for entry in entries:
        if hasattr(entry, "base_address"):
            base = entry.base_address
        elif entry.begin_offset < entry.end_offset:
            yield entry.begin_offset + (0 if entry.is_absolute else base)
