"""The text of the user's source lines, and the comments on them that suppress findings."""

from __future__ import annotations

import linecache
import re
from pathlib import Path

_SUPPRESSION = re.compile(r"(?://|/\*|#).*?\bascendsim:\s*ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)")
_CODE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?!//).)*""")
_PYTHON_CODE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^#])*""")


class Sources:
    """Reads each file once, so make a new one for each run."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}
        self._suppressed: dict[tuple[str, int], frozenset[str]] = {}

    def lines(self, file: str) -> list[str]:
        if file not in self._files:
            self._files[file] = _read_lines(file)
        return self._files[file]

    def line(self, file: str, number: int) -> str:
        lines = self.lines(file)
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""

    def code(self, file: str, number: int) -> str:
        """The line without its comment."""
        found = (_PYTHON_CODE if file.endswith((".py", ">")) else _CODE).match(self.line(file, number))
        return found[0].rstrip() if found else ""

    def suppressed_kinds(self, file: str, number: int) -> frozenset[str]:
        """The kinds in a comment such as `// ascendsim: ignore race, stale-read`."""
        if (file, number) not in self._suppressed:
            lists = _SUPPRESSION.findall(self.line(file, number))
            self._suppressed[file, number] = frozenset(kind.strip() for kinds in lists for kind in kinds.split(","))
        return self._suppressed[file, number]


def _read_lines(file: str) -> list[str]:
    try:
        data = Path(file).read_bytes()
    except OSError:
        return linecache.getlines(file)  # a notebook's cell
    text = data.decode("utf-8-sig", errors="replace")
    return re.split(r"\r\n|\r|\n", text)
