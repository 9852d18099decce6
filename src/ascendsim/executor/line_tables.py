"""Corrects a mistake of addr2line before binutils 2.41, in programs that were built with DWARF 5.

Lines that the table leaves in its default file, number 1, are put into file 0 instead. The two differ when the first
function of a source comes from a header.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from elftools.common.exceptions import DWARFError, ELFError
from elftools.elf.elffile import ELFFile


class LineTables:
    """Those of one executable or library."""

    def __init__(self, path: str) -> None:
        self._path = path

    def default_file_at(self, offset: int) -> str | None:
        """The name of file 1, if the code at this offset is from that and the mistake can be made."""
        with suppress(OSError, ELFError, DWARFError, LookupError):
            debug, ranges = self._debug_information
            unit = ranges and ranges.cu_offset_at_addr(offset)
            table = None if unit is None else debug.line_program_for_CU(debug.get_CU_at(unit))
            if table is None or table["version"] < 5 or table["file_entry"][0] == table["file_entry"][1]:
                return None
            rows = [entry.state for entry in table.get_entries() if entry.state is not None]
            for row, following in pairwise(rows):
                if not row.end_sequence and row.address <= offset < following.address and row.file == 1:
                    folders, file = table["include_directory"], table["file_entry"][1]
                    return os.fsdecode(os.path.join(folders[0], folders[file.dir_index], file.name))  # noqa: PTH118
        return None

    @cached_property
    def _debug_information(self) -> tuple[Any, Any]:
        with Path(self._path).open("rb") as file:
            debug = ELFFile(file).get_dwarf_info(follow_links=False)
        return debug, debug.get_aranges()
