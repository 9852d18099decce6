"""The files that a host names in its calls."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread

_LARGEST_JSON = 16 << 20


def host_path(host: HostThread, path: str) -> Path:
    """A path as the host means it: its working folder need not be the machine's."""
    return Path(f"/proc/{host.process.pid}/cwd").resolve() / path


def read_file(path: Path, unreadable: int) -> bytes:
    """`unreadable` is the calling library's code for that."""
    try:
        if path.is_fifo() or (path.is_char_device() and not path.samefile("/dev/null")):  # which might never end
            raise CallError(unreadable, f"cannot read {path}: it is not a file")
        return path.read_bytes()
    except OSError as error:
        raise CallError(unreadable, f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise CallError(unreadable, f"cannot read {str(path)!r}: {error}") from None


def read_json_object(path: Path, unreadable: int, malformed: int) -> dict[str, Any]:
    """An empty file is an empty object."""
    data = read_file(path, unreadable)
    if len(data) > _LARGEST_JSON:
        raise CallError(malformed, f"{path} is larger than {_LARGEST_JSON >> 20} MiB")
    try:
        document = json.loads(data) if data.strip() else {}
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CallError(malformed, f"{path} is not valid {error.encoding} in line {line}: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise CallError(malformed, f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise CallError(malformed, f"{path} must hold a JSON object")
    return document
