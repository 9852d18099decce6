"""Finding and running the user's C++ compiler."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ascendsim.support.cache import CacheError, cache_root, cached_folder, content_key
from ascendsim.support.prebuilt import native_sources, prebuilt

_BYTES_FOR_A_BUILD = 100 << 20
# Source lines for findings. With DWARF 5, addr2line may put a header's line into the main file.
LINE_FLAGS = ("-gdwarf-4", "-g1")


class BuildError(Exception):
    """A build failed. The message is for the user, and holds the compiler's own output if that was captured."""


class Compiler(NamedTuple):
    path: str
    is_clang: bool
    release: int  # the first number of its version
    identity: str  # changes when the compiler does; for cache keys


def find_compiler() -> Compiler:
    """The compiler that ASCENDSIM_CXX names, else g++, else clang++."""
    chosen = os.environ.get("ASCENDSIM_CXX")
    for name in [chosen] if chosen else ["g++", "clang++"]:
        if compiler := compiler_named(name):
            return compiler
    if chosen:
        raise BuildError(f"ASCENDSIM_CXX names {chosen}, which is not a program on PATH")
    raise BuildError("no C++ compiler found: install g++ or clang++, or name one in ASCENDSIM_CXX")


def compiler_named(name: str) -> Compiler | None:
    found = shutil.which(name)
    return _describe(str(Path(found).absolute())) if found else None


@cache
def _describe(path: str) -> Compiler:
    version = run_tool([path, "--version"])
    status = Path(path).stat()
    identity = content_key(path, version, f"{status.st_size} {status.st_mtime_ns}")
    release = re.search(r" (\d+)\.\d+\.\d+", version)
    return Compiler(path, "clang" in version, int(release[1]) if release else 0, identity)


def run_tool(command: Sequence[str | Path], cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Run a build tool and return what it printed. Failure is a `BuildError` that holds the same."""
    try:
        result = subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        raise BuildError(f"can't run {command[0]}: {error.strerror}") from None
    output = result.stdout.decode(errors="replace")
    if result.returncode:
        raise BuildError((output.rstrip() or f"{command[0]} failed with status {result.returncode}") + _full_disks())
    return output


def _full_disks() -> str:
    """Compilers give misleading reasons for a write that fails."""
    notes = ""
    with suppress(OSError, CacheError):
        for folder, variable in ((tempfile.gettempdir(), "TMPDIR"), (cache_root(), "ASCENDSIM_CACHE_DIR")):
            if (free := shutil.disk_usage(folder).free) < _BYTES_FOR_A_BUILD:
                notes += f"\nnote: {folder} has only {free >> 20} MiB free; free some space or set {variable}"
    return notes


def read_dependencies(path: Path) -> list[Path]:
    """The prerequisites in the first rule of a file that the compiler's `-MD` wrote."""
    rule = os.fsdecode(path.read_bytes()).replace("\\\n", " ").split("\n")[0]
    words = re.findall(r"(?:\\.|[^ \t\\])+", rule.partition(": ")[2])
    return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words]


def build_shared_library(
    name: str,
    sources: Iterable[Path],
    *,
    generated: Mapping[str, str] | None = None,
    flags: Sequence[str] = (),
    link_flags: Sequence[str] = (),
) -> Path:
    """Build the library `name` (also its soname) into the cache, or find it there, and return its path.

    Sources are `.cpp`, `.c` or `.S`, compiled with `-O2 -fPIC` (and C++17) before `flags`. `generated` maps relative
    paths to text: its sources are compiled too, and its headers can be included. A change to any included header
    rebuilds the library.
    """
    compiler = find_compiler()
    files = [source.absolute() for source in sources]
    texts = dict(generated or {})

    def build(folder: Path) -> list[Path]:
        from concurrent.futures import ThreadPoolExecutor

        if ready := prebuilt(name, compiler.identity):
            shutil.copy(ready, folder)
            return native_sources()
        work = folder / "src"
        work.mkdir()
        for relative, text in texts.items():
            (work / relative).parent.mkdir(parents=True, exist_ok=True)
            (work / relative).write_text(text, encoding="utf-8")
        units = files + [work / relative for relative in texts if relative.endswith((".cpp", ".c", ".S"))]
        rules = [work / f"{index}.d" for index in range(len(units))]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(partial(_cached_object, compiler, [f"-I{work}", *flags]), units, rules))
        run_tool([compiler.path, "-shared", f"-Wl,-soname,{name}", *objects, *link_flags, "-o", folder / name])
        return [path for rule in rules for path in read_dependencies(rule) if not path.is_relative_to(work)]

    parts = [part for item in sorted(texts.items()) for part in item]
    key = content_key(name, compiler.identity, *map(str, files), *files, *parts, *flags, "link", *link_flags)
    return cached_folder("libraries", key, build) / name


def as_one_unit(folder: Path) -> str:
    """A source that includes each one in the folder. Headers are then read once, and more calls inlined."""
    return "".join(f'#include "{source}"\n' for source in sorted(folder.glob("*.cpp")))


def _cached_object(compiler: Compiler, flags: Sequence[str], unit: Path, rule: Path) -> Path:
    """Keyed by its preprocessed text, so that an upgrade, or another install, compiles only the units that differ."""
    language = {".c": ["-x", "c"], ".S": []}.get(unit.suffix, ["-std=c++17"])
    command: list[str | Path] = [
        compiler.path,
        *language,
        "-O2",
        "-fPIC",
        *flags,
        f"-fmacro-prefix-map={unit.parent}=.",
    ]
    text = run_tool([*command, "-E", "-P", "-MMD", "-MF", rule, unit])
    # Debug information names the source's own path and lines.
    place = (str(unit), unit) if any(flag.startswith("-g") for flag in flags) else ()
    key = content_key(
        text, compiler.identity, *language, *(flag for flag in flags if not flag.startswith("-I")), *place
    )

    def build(folder: Path) -> None:
        run_tool([*command, "-c", unit, "-o", folder / "unit.o"])

    return cached_folder("library-objects", key, build, 300) / "unit.o"
