"""Writing a report's file."""

from __future__ import annotations

import os
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """A reader, or a crash, meets the old file or the new, never part of one."""
    data = text.encode(errors="replace")
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
