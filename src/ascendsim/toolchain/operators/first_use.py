"""Compiles one kernel of an operator into the cache, when a launch first needs it.

The machine runs this as a program: see host/ops/kernel_store.py.
"""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendsim.host.ops.descriptions import Recipe, Row, no_such_key
from ascendsim.machine.chips import Arch
from ascendsim.support.cache import CacheError, cached_folder, content_key
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.operators.kernel_source import KernelSource
from ascendsim.toolchain.toolkit import Toolkit, ensure_toolkit

LOG_VARIABLE = "ASCENDSIM_OPERATOR_LOG"
_CONDITION = re.compile(r"^\s*#\s*(?:if|elif)(?:.*\\\r?\n)*.*", re.MULTILINE)
_DEPTHS = tuple("/".join("_" * depth) for depth in range(1, 6))  # for paths that start with up to five ../


class MissingKeyError(Exception):
    """Tiling chose a key that the kernel source does not have."""


class LazyKernels(NamedTuple):
    source: KernelSource
    layouts: list[dict[str, str]]  # see `beside`
    pinned: dict[str, str]  # folders, and the content keys that they must still have

    def recipe(self, arch: Arch, rows: list[Row]) -> Recipe:
        return Recipe(arch.number, rows, [sys.executable, "-P", "-m", "ascendsim.toolchain.operators.first_use"], self)

    def laid_out(self) -> KernelSource:
        return self.source._replace(options=[*self.source.options, *beside(self.layouts)])

    def binary(self, row: Row, key: int, toolkit: Toolkit) -> Path:
        name = self.source.operator["name"]
        for folder, content in self.pinned.items():
            if not Path(folder).is_dir() or content_key(Path(folder)) != content:
                raise BuildError(f"{folder} has changed since the package of {name} was built; build it again")
        source = self.laid_out()

        def build(folder: Path) -> list[Path]:
            scan = source.scan(row, toolkit, key)
            if key not in (instances := source.instances(scan)):
                raise MissingKeyError(no_such_key(name, key, instances))
            read = source.compile(row, scan, [instances[key]], folder / "kernel.o", toolkit)
            return [path for path in read if not path.is_relative_to(folder)]

        identity = content_key(json.dumps([source, row, key]), toolkit.key, Path(__file__).parent)
        return cached_folder("operator-kernels", identity, build, 20000) / "kernel.o"

    def keys(self, rows: list[Row], toolkit: Toolkit) -> Path:
        """A JSON file with the tiling keys of all these rows."""
        source = self.laid_out()

        def build(folder: Path) -> list[Path]:
            first = source.scan(rows[0], toolkit)
            texts = (path.read_text("latin-1") for path in first.read)
            conditions = (each for text in texts for each in _CONDITION.findall(text))
            tested = {word for condition in conditions for word in re.findall(r"\w+", condition)}
            distinct = {
                tuple(macro for macro in source.macros(row) if macro[2:].partition("=")[0] in tested): row
                for row in reversed(rows)
            }
            scans = [first if row is rows[0] else source.scan(row, toolkit) for row in distinct.values()]
            (folder / "keys.json").write_text(json.dumps([key for scan in scans for key in source.instances(scan)]))
            return list({path: None for scan in scans for path in scan.read})

        identity = content_key(json.dumps([source, rows]), toolkit.key, Path(__file__).parent)
        return cached_folder("operator-keys", identity, build) / "keys.json"


def beside(layouts: Sequence[Mapping[str, str]]) -> list[str]:
    """Options that make `#include "../NAME/file.h"` find the folder that a layout gives for NAME.

    The vendor's build copies every operator's kernel folder into one, side by side. Links do the same with no copy.
    """
    options = []
    for layout in layouts:

        def build(folder: Path, layout: Mapping[str, str] = layout) -> None:
            (folder / _DEPTHS[-1]).mkdir(parents=True)
            for name, target in layout.items():
                (folder / name).symlink_to(target)

        tree = cached_folder("operator-layouts", content_key(json.dumps(layout), *_DEPTHS), build)
        options += [f"-I{tree / depth}" for depth in _DEPTHS]
    return options


def main() -> int:
    (source, layouts, pinned), row, key = json.load(sys.stdin)
    try:
        kernels, toolkit = LazyKernels(KernelSource(*source), layouts, pinned), ensure_toolkit()
        path = kernels.keys(row, toolkit) if key is None else kernels.binary(row, key, toolkit)
    except (MissingKeyError, BuildError, CacheError) as error:
        print(error, file=sys.stderr)
        if not isinstance(error, MissingKeyError) and (log := os.environ.get(LOG_VARIABLE)):
            with Path(log).open("a") as file:
                print(json.dumps({"build_error": str(error)}), file=file)
        return 1
    sys.stdout.buffer.write(bytes(path))
    return 0


if __name__ == "__main__":
    sys.exit(main())
