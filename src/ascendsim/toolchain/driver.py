"""The compiler driver, `ascendsim cc` and `bisheng`. Plain C and C++ go to the user's compiler as they are."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ascendsim.executor.binary import BinaryError
from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.support.temporary_files import removed_if_stopped
from ascendsim.toolchain.aicpu import build_aicpu_library, preprocessor_command
from ascendsim.toolchain.arguments import AICPU, ASCEND_C, Arguments, Goal, Input, parse_arguments
from ascendsim.toolchain.ascend_c import CORES
from ascendsim.toolchain.cpu_debug import with_real_language
from ascendsim.toolchain.objects import binaries_in, compile_source, link, link_separate_device_code, plain_command
from ascendsim.toolchain.passes import HOST, Pass
from ascendsim.toolchain.toolkit import Toolkit, ensure_toolkit

BUILD_FAILED = 2
_USAGE = """usage: bisheng [OPTIONS] FILE...

Compiles Ascend C (.asc, or after -x asc), AI CPU sources (.aicpu), C and C++ for ascendsim's virtual server.

  --npu-arch=NAME                dav-2201, dav-3510, dav-2002 or dav-3002; or --npu-soc=NAME
  -c, -dc, -shared, -lib, -E     an object, one for separate compilation, a shared or static library, text
  --cce-aicore-only              a kernel binary with no host code, for aclrtBinaryLoadFromFile
  --aicpu-library                an AI CPU library with no host code, likewise, from .aicpu or C++ sources
  --run-mode=cpu                 CPU debug mode: C++ sources may hold kernels, and call them with ICPU_RUN_KF
  --enable-simt                  bare __global__ functions are SIMT kernels
  --tensor-api=FOLDER            a checkout of asc-devkit or ops-tensor, for tensor_api/tensor.h
  --cce-auto-sync=off            no automatic synchronisation between pipes
  --cce-no-dcache-flush          no write-back of the scalar cache when a kernel ends

Other options go to the C++ compiler. Example: bisheng add.asc -o add --npu-arch=dav-2201"""


def main(words: Sequence[str]) -> int:
    try:
        if not words or words[0] in ("-help", "--help", "-h"):
            print(_USAGE)
            return 0 if words else BUILD_FAILED
        return _drive(parse_arguments(words), ensure_toolkit())
    except (BuildError, CacheError, BinaryError, OSError) as error:
        message = str(error)
        print(message if re.search(r"error\b", message) else f"bisheng: error: {message}", file=sys.stderr)
        return BUILD_FAILED
    except KeyboardInterrupt:
        return 130


def _drive(arguments: Arguments, toolkit: Toolkit) -> int:
    sources = arguments.sources
    if not arguments.link_line:
        if not any(re.match(r"-v$|--version|-dump|-?-print-", word) for word in arguments.host):
            raise BuildError("no input files")
        return subprocess.run([toolkit.compiler.path, *arguments.host]).returncode
    if arguments.aicpu_library:
        with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
            paths, output = [source.path for source in sources], Path(arguments.output or "a.so")
            print(
                build_aicpu_library(paths, output, arguments, toolkit, Path(folder)).warnings, end="", file=sys.stderr
            )
        return 0
    if arguments.device_only and (len(sources) != 1 or arguments.goal is Goal.LINKED):
        return _write_kernel_binary(arguments, toolkit)
    if arguments.goal in (Goal.LINKED, Goal.ARCHIVE):
        return _compile_and_link(arguments, toolkit)
    if arguments.output and len(sources) > 1:
        raise BuildError("-o names one output, but there are several sources")
    return max((_run_step(source, arguments, toolkit) for source in sources), default=0)


def _run_step(source: Input, arguments: Arguments, toolkit: Toolkit) -> int:
    """Take one source as far as -E, -M, -fsyntax-only or -c."""
    source = with_real_language(source, arguments, toolkit)
    step = [] if arguments.goal is Goal.DEPENDENCIES else [arguments.goal.value]
    step += [*arguments.dependencies, *(["-o", arguments.output] if arguments.output else [])]
    if source.language not in (ASCEND_C, AICPU):
        return subprocess.run([*plain_command(source, arguments, toolkit), *step]).returncode
    if arguments.goal is Goal.SYNTAX:
        with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
            print(compile_source(source, Path(folder, "a.o"), arguments, toolkit).warnings, end="", file=sys.stderr)
        return 0
    if arguments.goal is not Goal.OBJECT and source.language == AICPU:
        return subprocess.run([*preprocessor_command(arguments, toolkit), source.path, *step]).returncode
    if arguments.goal is not Goal.OBJECT:
        view = Pass(arguments.core if arguments.core in CORES else HOST, arguments, toolkit, Path())
        return subprocess.run(
            [toolkit.compiler.path, "-std=c++17", *view.preprocessor_flags([]), source.path, *step]
        ).returncode
    output = Path(arguments.output or Path(source.path).with_suffix(".o").name)
    compiled = compile_source(source, output, arguments, toolkit)
    print(compiled.warnings, end="", file=sys.stderr)
    if {"-MD", "-MMD"} & set(arguments.dependencies):
        _write_rule(output, [*compiled.read, toolkit.root / "toolkit.json"], arguments.dependencies)
    return 0


def _compile_all(arguments: Arguments, toolkit: Toolkit, work: Path) -> list[str]:
    objects = []
    for number, item in enumerate(arguments.link_line):
        if isinstance(item, Input):
            output = work / f"{Path(item.path).name}.{number}.o"
            print(compile_source(item, output, arguments, toolkit).warnings, end="", file=sys.stderr)
            item = str(output)
        objects.append(item)
    return objects


def _compile_and_link(arguments: Arguments, toolkit: Toolkit) -> int:
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        objects = _compile_all(arguments, toolkit, Path(folder))
        if arguments.goal is Goal.ARCHIVE:
            (archive := Path(arguments.output or "a.a")).unlink(missing_ok=True)
            run_tool(["ar", "rcs", archive, *(word for word in objects if word.endswith(".o"))])
        else:
            print(link(objects, arguments.output or "a.out", arguments, toolkit), end="", file=sys.stderr)
    return 0


def _write_kernel_binary(arguments: Arguments, toolkit: Toolkit) -> int:
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        objects = _compile_all(replace(arguments, relocatable=len(arguments.link_line) > 1), toolkit, Path(folder))
        binaries = binaries_in(objects)
        binary = link_separate_device_code(binaries, toolkit, Path(folder))
    if binary is None:
        if len(binaries) != 1:
            raise BuildError(
                "a kernel binary is made from Ascend C sources, objects built with -dc, or one other object"
            )
        binary = binaries[0]
    Path(arguments.output or "a.o").write_bytes(binary.to_bytes())
    return 0


def _write_rule(output: Path, read: list[Path], options: list[str]) -> None:
    """What -MD writes, but for all passes at once."""

    def values(option: str) -> list[str]:
        return [value for name, value in pairwise(options) if name == option]

    def quoted(path: object) -> str:
        return re.sub(r"([ #])", r"\\\1", str(path)).replace("$", "$$")

    targets = [*values("-MT"), *map(quoted, values("-MQ"))] or [quoted(output)]
    names = [quoted(path) for path in read]
    rule = " ".join(targets) + ": " + " \\\n ".join(names) + "\n"
    rule += "".join(f"\n{name}:\n" for name in names[1:]) if "-MP" in options else ""
    Path((values("-MF") or [str(output.with_suffix(".d"))])[-1]).write_bytes(os.fsencode(rule))


if __name__ == "__main__":
    with removed_if_stopped():
        sys.exit(main(sys.argv[1:]))
