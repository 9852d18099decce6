"""What was compiled at install: the hot modules, by mypyc, and four small C extensions.

Each of the two parts is used only while its sources are unchanged.

setup.py and the Makefile run this file by itself, so it imports nothing of ascendsim.
"""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

INTERPRETED = "ASCENDSIM_INTERPRETED"
STAMP = f"digest{EXTENSION_SUFFIXES[0]}.txt"
EXTENSIONS_STAMP = f"extensions-{STAMP}"
_BY_PACKAGE = {
    "support": "ranges",
    "machine": "agents blocks buffers core costs devices instructions memory modes network "
    "observer pipes plans python_sites regions scheduler steps system",
    "machine.polls": "cores loops parking turns waits write_history writes",
    "check": "accesses caches checker clocks counters footprint_index journals memory_history "
    "onchip_history polls races replays rules shared_ticks undefined",
    "isa": "actions prepared tensors",
    "isa.basic.copy": "grids moves",
    "isa.basic.sync": "event_ids flags inner slots",
    "isa.functions": "function_call",
    "asc": "_dispatch _queue_buffers",
    "executor": "lookahead program raw_access records register_functions stops vector_functions",
}
MODULES = [f"{package}.{name}" for package, names in _BY_PACKAGE.items() for name in names.split()]
EXTENSIONS = {  # by name, each with its one C file
    "record_table": "executor/record_table.c",
    "step_runner": "machine/step_runner.c",
    "words": "support/words.c",
    "loops": "isa/numbers/loops.c",
}
_HEADERS = ["machine/native_loop.h"]
_HERE = Path(__file__).parent


def sources() -> list[Path]:
    return [_HERE.parent / f"{name.replace('.', '/')}.py" for name in MODULES]


def extension_sources() -> list[Path]:
    return [_HERE.parent / name for name in (*EXTENSIONS.values(), *_HEADERS)]


def digest(files: list[Path]) -> str:
    return str(zlib.crc32(b"".join(file.read_bytes() for file in files)))


@cache
def why_interpreted() -> str | None:
    """None if the compiled modules are in use."""
    return _why_not(STAMP, sources()) or _why_no_extensions()


@cache
def extension(name: str) -> Any:
    """One of EXTENSIONS, or None if they are not in use."""
    if _why_no_extensions():
        return None
    spec = _spec(f"ascendsim._compiled.{name}", name)
    assert spec is not None
    return module_from_spec(spec)


@cache
def _why_no_extensions() -> str | None:
    return _why_not(EXTENSIONS_STAMP, extension_sources())


def _why_not(stamp: str, files: list[Path]) -> str | None:
    if os.environ.get(INTERPRETED):
        return f"{INTERPRETED} is set"
    if not (_HERE / stamp).exists():
        return "the install had no C compiler, or no headers for this Python"
    if (_HERE / stamp).read_text() != digest(files):
        return "their sources have changed since the install"
    return None


def _spec(name: str, module: str) -> ModuleSpec | None:
    file = str(_HERE / f"{module.replace('.', '/')}{EXTENSION_SUFFIXES[0]}")
    return spec_from_file_location(name, file, loader=ExtensionFileLoader(name, file))


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "ascendsim" or module not in MODULES or why_interpreted():
            return None
        return _spec(name, module)


def prefer_compiled() -> None:
    sys.meta_path.insert(0, _Finder())


if __name__ == "__main__":
    print(*map(os.path.relpath, sources() + extension_sources()))
