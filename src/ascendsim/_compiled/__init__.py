"""The hot modules as mypyc compiled them at install. They stand in for their sources only while those are unchanged.

setup.py and the Makefile run this file by itself, so it imports nothing of ascendsim.
"""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

INTERPRETED = "ASCENDSIM_INTERPRETED"
STAMP = f"digest{EXTENSION_SUFFIXES[0]}.txt"
_BY_PACKAGE = {
    "support": "ranges",
    "machine": "agents buffers core costs instructions loops memory modes "
    "observer pipes python_sites regions scheduler system",
    "machine.polls": "cores parking turns waits writes",
    "check": "accesses caches checker clocks footprint_index memory_history onchip_history polls races rules undefined",
    "isa": "prepared tensors",
    "isa.basic.copy": "grids moves",
    "isa.basic.sync": "event_ids inner slots",
    "asc": "_dispatch",
    "executor": "lookahead loops program raw_access records",
}
MODULES = [f"{package}.{name}" for package, names in _BY_PACKAGE.items() for name in names.split()]
_HERE = Path(__file__).parent


def sources() -> list[Path]:
    return [_HERE.parent / f"{name.replace('.', '/')}.py" for name in MODULES]


def sources_digest() -> str:
    return str(zlib.crc32(b"".join(source.read_bytes() for source in sources())))


@cache
def why_interpreted() -> str | None:
    """None if the compiled modules are in use."""
    if os.environ.get(INTERPRETED):
        return f"{INTERPRETED} is set"
    if not (_HERE / STAMP).exists():
        return "the install had no C compiler, or no headers for this Python"
    if (_HERE / STAMP).read_text() != sources_digest():
        return "their sources have changed since the install"
    return None


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "ascendsim" or module not in MODULES or why_interpreted():
            return None
        file = str(_HERE / f"{module.replace('.', '/')}{EXTENSION_SUFFIXES[0]}")
        return spec_from_file_location(name, file, loader=ExtensionFileLoader(name, file))


def prefer_compiled() -> None:
    sys.meta_path.insert(0, _Finder())


if __name__ == "__main__":
    print(*map(os.path.relpath, sources()))
