"""Compiles host sources into the cache, each by itself and after a precompiled header."""

import json
import math
import re
import signal
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.optest.repository_headers import MISSING_HEADER, folder_with
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import BuildError, read_dependencies, run_tool
from ascendsim.toolchain.toolkit import Toolkit

EIGEN = "/usr/include/eigen3"
_FLAGS = ("-std=gnu++17", "-O0", "-g1", "-fPIC", "-w", "-fpermissive", "-pipe")
_STANDARD = """algorithm array cmath cstdint cstring fstream functional iomanip iostream limits map memory mutex numeric
    random set sstream string tuple unordered_map unordered_set vector"""
# What sources of each role nearly always include. The vendor's headers bring as much of the standard library.
_PRECOMPILED = {
    "host": "register/op_def_registry.h register/op_impl_registry.h register/tilingdata_base.h tiling/tiling_api.h",
    "api": """opdev/common_types.h opdev/op_executor.h opdev/make_op_executor.h opdev/op_log.h opdev/op_dfx.h
        opdev/platform.h""",
    "program": "acl/acl.h",
    "aicpu test": "gtest/gtest.h complex Eigen/Core unsupported/Eigen/CXX11/Tensor",
}
_ROLE_FLAGS = {"aicpu test": ("-fsanitize=address", "-funsigned-char", "-isystem", EIGEN)}
_NAME_CLASH = re.compile(r"error: .*(ambiguous|redefinition|redeclared|conflict)")
_OUT_OF_TIME = re.compile(rf"CPU time limit exceeded|failed with status -{signal.SIGXCPU:d}")
_MOST_OBJECTS = 20000


class HostObject(NamedTuple):
    path: Path
    digest: str
    defined: frozenset[str]
    undefined: frozenset[str]
    read: list[Path]  # the source, and the headers that are not the system's


def compile_host(
    source: Path,
    role: str,
    options: Sequence[str],
    toolkit: Toolkit,
    seconds: float | None = None,
    root: Path | None = None,
) -> HostObject:
    """`role` is a key of _PRECOMPILED. The compiler may take `seconds` of CPU time.

    A header that is on no search path is sought in the repository `root`.
    """
    header, header_digest = _precompiled(role, toolkit)
    command = [
        toolkit.compiler.path,
        *_FLAGS,
        *_ROLE_FLAGS.get(role, ()),
        *options,
        f"-I{toolkit.root / 'include'}",
        "-MMD",
        "-c",
        str(source),
    ]

    def build(folder: Path) -> list[Path]:
        output, prefix, searched = folder / "source.o", ["-include", str(header)], list[str]()
        while True:
            try:
                run_limited([*command, *prefix, *searched, "-o", output], source, seconds)
                break
            except BuildError as error:
                missing = MISSING_HEADER.search(str(error))
                if missing and root and (place := folder_with(missing[1], source, root)):
                    if (option := f"-I{place}") in searched:
                        raise
                    searched.append(option)
                elif prefix and _NAME_CLASH.search(str(error)):
                    prefix = []  # it declares more than the source asked for
                else:
                    raise
        read = [path.resolve() if ".." in path.parts else path for path in read_dependencies(folder / "source.d")]
        defined, undefined = symbols_of(output)
        facts = [content_key(output), sorted(defined), sorted(undefined), list(map(str, read))]
        (folder / "facts.json").write_text(json.dumps(facts))
        return read

    folder = cached_folder("operator-objects", content_key(*command, header_digest), build, _MOST_OBJECTS)
    digest, defined, undefined, read = json.loads((folder / "facts.json").read_bytes())
    return HostObject(folder / "source.o", digest, frozenset(defined), frozenset(undefined), list(map(Path, read)))


def run_limited(command: Sequence[str | Path], source: Path, seconds: float | None) -> None:
    """A limit on CPU time reaches the compiler's own children too, and does not depend on the machine's load."""
    limit = "unlimited" if seconds is None else str(math.ceil(seconds))
    try:
        run_tool(["sh", "-c", 'ulimit -c 0; ulimit -S -t "$0" 2>/dev/null; LANGUAGE=en exec "$@"', limit, *command])
    except BuildError as error:
        if seconds is None or not _OUT_OF_TIME.search(str(error)):
            raise
        raise BuildError(f"{source} did not compile within {seconds:g} s (--timeout)") from None


def symbols_of(path: Path) -> tuple[set[str], set[str]]:
    """The global symbols that an object or a shared library defines, and those that it needs."""
    lines = run_tool(["nm", "--portability", "--dynamic" if path.suffix == ".so" else "--extern-only", path])
    symbols = [line.split()[:2] for line in lines.splitlines()]
    return {name for name, kind in symbols if kind not in "Uwv"}, {name for name, kind in symbols if kind == "U"}


@cache
def _precompiled(role: str, toolkit: Toolkit) -> tuple[Path, str]:
    """The header, and a digest of the toolkit's files in it."""
    text = "".join(f"#include <{name}>\n" for name in f"{_STANDARD} {_PRECOMPILED[role]}".split())
    command = [
        toolkit.compiler.path,
        *_FLAGS,
        *_ROLE_FLAGS.get(role, ()),
        f"-I{toolkit.root / 'include'}",
        "-x",
        "c++-header",
        "-MMD",
    ]

    def build(folder: Path) -> list[Path]:
        (header := folder / "prefix.h").write_text(text)
        run_tool([*command, "-MF", folder / "prefix.d", header, "-o", folder / "prefix.h.gch"])
        read = read_dependencies(folder / "prefix.d")[1:]
        (folder / "digest").write_text(content_key(toolkit.compiler.identity, text, *read))
        return read

    folder = cached_folder("operator-headers", content_key(toolkit.compiler.identity, text, *command), build, 9)
    return folder / "prefix.h", (folder / "digest").read_text()
