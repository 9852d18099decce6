"""Builds what `ascendsim run` was given, into the cache: source files, or a CMake project."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ascendsim.machine.chips import DEFAULT_ARCH, Arch
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.arguments import ASCEND_C, Arguments, Input, parse_arguments
from ascendsim.toolchain.toolkit import Toolkit, ensure_toolkit

_DEVICE_CODE = re.compile(
    rb'//[^\n]*|/\*.*?\*/|(#\s*include\s*["<]kernel_operator\.h)|"(?:[^"\\\n]|\\.)*"'
    rb"|(\b__global__\b|\b__aicore__\b|(?<!operator)<<<)",
    re.DOTALL,
)
_OPENED_FILE = re.compile(r"[^:]*\.(o|a|so)[.\d]*\)?")
_COMPILER_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


def build_target(targets: Sequence[Path], cflags: Sequence[str] = (), arch: Arch | None = None) -> Path:
    """The executable for these sources, or for this one project folder. `arch` yields to one that `cflags` names."""
    for target in targets:
        if not target.exists():
            raise BuildError(f"no such file: {target}")
    toolkit = ensure_toolkit()
    if any(target.is_dir() for target in targets):
        from ascendsim.toolchain.cmake_projects import build_project

        if len(targets) > 1:
            raise BuildError("a project folder must be the only target")
        return build_project(targets[0].resolve(), cflags, arch, toolkit)
    arguments = parse_arguments([*(str(target.absolute()) for target in targets), *cflags])
    arguments.arch = arguments.arch or arch or DEFAULT_ARCH
    # Only flags can make the folder that we run in matter.
    context = [toolkit.key, arguments.arch.label, *cflags, str(Path.cwd()) if cflags else ""]
    context += [*arguments.preprocessor, *(os.environ.get(name, "") for name in _COMPILER_VARIABLES)]
    line = [
        str(_cached_object(item, arguments, toolkit, context)) if isinstance(item, Input) else item
        for item in arguments.link_line
    ]

    def link(folder: Path) -> list[Path]:
        from ascendsim.toolchain import objects

        # The linker lists what it opened, so that a rebuilt static library relinks the program.
        try:
            opened = objects.link([*line, "-Wl,--trace"], str(folder / targets[0].stem), arguments, toolkit)
        except BuildError as error:
            raise BuildError(_link_errors(str(error))) from None
        return [Path(name) for name in opened.splitlines() if name.endswith(".a") and not name.startswith("/usr/lib")]

    files = [Path(word) for word in line if word.endswith(".o") and Path(word).is_file()]
    return cached_folder("programs", content_key(*context, targets[0].stem, *line, *files), link, 300) / targets[0].stem


def _link_errors(output: str) -> str:
    if re.search(r"undefined (reference to .|symbol: )main\b", output):
        return "no source defines main(); name the host program's source too"
    return "\n".join(line for line in output.splitlines() if not _OPENED_FILE.fullmatch(line))


def _cached_object(source: Input, arguments: Arguments, toolkit: Toolkit, context: list[str]) -> Path:
    def build(folder: Path) -> list[Path]:
        from ascendsim.toolchain import objects

        has_kernels = source.language == "c++" and any(map(any, _DEVICE_CODE.findall(Path(source.path).read_bytes())))
        as_compiled = Input(source.path, ASCEND_C) if has_kernels else source
        compiled = objects.compile_source(as_compiled, folder / "object.o", arguments, toolkit)
        print(compiled.warnings, end="", file=sys.stderr)
        return compiled.read

    return cached_folder("objects", content_key(*context, source.path, source.language), build, 1000) / "object.o"
