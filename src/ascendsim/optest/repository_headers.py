"""Finds a header of the repository that is on none of a source's usual search paths.

The vendor's build compiles many operators as one target. So a source may use a folder that another operator added.
"""

import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

MISSING_HEADER = re.compile(r"fatal error: '?([\w/.]+)")
_NOT_SEARCHED = {"build", "build_out", "third_party", "tests", "examples", "docs", "torch_extension"}


def folder_with(header: str, source: Path, root: Path) -> Path | None:
    """The search folder under which `header` is nearest to the source. Only experimental sources see their like."""
    found = [path for path in _headers(root)[Path(header).name] if str(path).endswith(f"/{header}")]
    if not source.is_relative_to(experimental := root / "experimental"):
        found = [path for path in found if not path.is_relative_to(experimental)]

    def nearness(path: Path) -> tuple[bool, int]:
        is_alike = ("op_api" in path.parts) == ("op_api" in source.parts) and "op_kernel" not in path.parts
        return is_alike, len(Path(os.path.commonpath([path, source])).parts)

    return Path(str(max(found, key=nearness)).removesuffix(header)) if found else None


@cache
def _headers(root: Path) -> dict[str, list[Path]]:
    """By file name."""
    found = defaultdict(list)
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in _NOT_SEARCHED and not name.startswith("."))
        for name in files:
            if name.endswith((".h", ".hpp")):
                found[name].append(Path(parent, name))
    return found
