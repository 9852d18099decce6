"""Builds op_kernel_aicpu into a library for the AI CPU scheduler.

A package runs this as a program when a launch first needs the library: see host/ops/cpu_kernels/launch.py.
"""

import json
import os
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ascendsim.host.ops import cpu_kernels
from ascendsim.optest.folders import Operator, source_text
from ascendsim.optest.host_objects import EIGEN
from ascendsim.optest.workspace import Workspace
from ascendsim.runtime.operator_log import VARIABLE as LOG_VARIABLE
from ascendsim.support.cache import CacheError, cached_folder, content_key
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.aicpu import build_aicpu_library
from ascendsim.toolchain.arguments import Arguments
from ascendsim.toolchain.toolkit import Toolkit, ensure_toolkit

_LAUNCHED = re.compile(r"ADD_TO_LAUNCHER_LIST_AICPU\s*\(\s*(\w+)")
_OPBASE_HEADERS, _OPBASE_SOURCES = "pkg_inc/op_common/aicpu_common/context", "aicpu_common/context/utils"


class CpuSources(NamedTuple):
    folder: str
    sources: list[str]  # the kernel's, and then the helpers of opbase that it includes
    options: list[str]
    pinned: str = ""  # the content key that the folder must still have

    def library(self, toolkit: Toolkit) -> Path:
        if self.pinned and (not Path(self.folder).is_dir() or content_key(Path(self.folder)) != self.pinned):
            raise BuildError(f"{self.folder} has changed since its package was built; build it again")
        entry = Path(cpu_kernels.__file__).with_name("entry.cpp")

        def build(folder: Path) -> list[Path]:
            arguments = Arguments(preprocessor=["-w", *self.options])
            sources = [*self.sources, str(entry)]
            compiled = build_aicpu_library(sources, folder / "library.so", arguments, toolkit, folder)
            for between in folder.glob("aicpu*"):
                between.unlink()
            return compiled.read

        key = content_key(*self.sources, *self.options, toolkit.key)
        return cached_folder("operator-kernels", key, build, 20000) / "library.so"


def cpu_sources(operator: Operator, workspace: Workspace) -> CpuSources:
    folder, opbase = operator.folder / "op_kernel_aicpu", workspace.opbase
    includes = [workspace.toolkit.root / "include/aicpu_kernels", folder]
    includes += [operator.root / "common/inc"] if operator.root else []
    sources = operator.cpu_kernel_sources()
    if opbase:
        includes += [opbase / _OPBASE_HEADERS, opbase / _OPBASE_HEADERS / "utils"]
        text = "".join(source_text(path) for path in folder.iterdir() if path.is_file())
        helpers = [path for path in sorted(opbase.glob(f"{_OPBASE_SOURCES}/*.cc")) if path.stem != "eigen_tensor"]
        sources += [path for path in helpers if f"{path.stem}.h" in text or path.stem == "kernel_util"]
    options = [*(f"-I{each}" for each in includes), *workspace.settings.cflags, "-isystem", EIGEN]
    return CpuSources(str(folder), list(map(str, sources)), options)


def launched_libraries(api_sources: list[Path], workspace: Workspace, *, pinned: bool) -> dict[str, CpuSources]:
    """By operator type, those that these sources launch and that a folder has."""
    found = {}
    for name in sorted({name for path in api_sources for name in _LAUNCHED.findall(source_text(path))}):
        owners = (each for each in (workspace.operator, *workspace.siblings.values()) if name in each.cpu_kernel_types)
        if owner := next(owners, None):
            sources = cpu_sources(owner, workspace)
            found[name] = sources._replace(pinned=content_key(Path(sources.folder))) if pinned else sources
    return found


def embed(libraries: dict[str, CpuSources], folder: Path, toolkit: Toolkit, *, whole: bool) -> Iterator[Path]:
    """Objects that hold each library if `whole`, and else the command that builds it."""
    for name, sources in libraries.items():
        command = [sys.executable, "-P", "-m", __name__, json.dumps(sources)]
        content = sources.library(toolkit).read_bytes() if whole else json.dumps(command).encode()
        (folder / "aicpu.bin").write_bytes(struct.pack("<Q", len(content)) + content)
        symbol = f"ascendsim_aicpu_operator_{name}"
        assembly = f'.section .note.GNU-stack\n.section .rodata\n.globl {symbol}\n{symbol}:\n.incbin "aicpu.bin"\n'
        (folder / "aicpu.s").write_text(assembly)
        run_tool([toolkit.compiler.path, "-c", "aicpu.s", "-o", f"{symbol}.o"], cwd=folder)
        yield folder / f"{symbol}.o"


def main(words: list[str]) -> int:
    try:
        path = CpuSources(*json.loads(words[0])).library(ensure_toolkit())
    except (BuildError, CacheError) as error:
        print(error, file=sys.stderr)
        if log := os.environ.get(LOG_VARIABLE):
            with Path(log).open("a") as file:
                print(json.dumps({"build_error": str(error)}), file=file)
        return 1
    sys.stdout.buffer.write(bytes(path))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
