"""Lays out the toolkit. The tree links to its costly parts, which are cache entries keyed by their own content."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ascendsim.executor.fiber import device_library
from ascendsim.executor.sites import HEADER_SHELF
from ascendsim.machine.chips import CHIPS, DEFAULT_ARCH
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import find_compiler
from ascendsim.support.prebuilt import PYTHON_BYTES, PYTHON_PLACEHOLDER, prebuilt
from ascendsim.toolchain import aicpu_flags, toolkit_layout, torch_package
from ascendsim.toolchain.headers import PREBUILT_HEADERS, header_sets
from ascendsim.toolchain.toolkit import PACKAGE, SEARCH_PATHS, toolkit_variables
from ascendsim.toolchain.user_data import packages_folder

_TOOLCHAIN = PACKAGE / "toolchain"
_DRIVER_FILES = (
    "aicpu.py",
    "aicpu_flags.py",
    "translator",
    "arguments.py",
    "ascend_c.py",
    "cpu_debug.py",
    "device_images.py",
    "driver.py",
    "objects.py",
    "passes.py",
)
_HOSTS = ("libascendcl.so", "libopapi.so")
_REFUSAL = "echo '{name} is not supported; use: ascendsim op build FOLDER, or ascendsim op test FOLDER' >&2\nexit 2\n"
# CMake runs every compiler through this once a project has found tikicpulib, whose targets define that macro.
_LAUNCHER = """case " $* " in *" -DASCENDSIM_CPU_DEBUG="*) ;; *) exec "$@" ;; esac
while [ "${1#-}" = "$1" ]; do shift; done
exec @ROOT@/bin/bisheng "$@"
"""
_EMPTY_LIBRARY = "/* A linker script that adds nothing: the AI CPU scheduler has the calls of this library. */\n"


def write_tree(folder: Path, root: Path) -> None:
    """Fill `folder`, which users will know as `root`."""
    texts, libraries = _headers_and_libraries()
    parts = [_store(part) for part in texts]
    for part in parts:
        for path in _files(part):
            if not (link := folder / path.relative_to(part)).exists():
                _link(link, path)
    for library in libraries:
        _link(folder / "lib64" / library.name, library)
    shutil.copytree(_TOOLCHAIN / "cmake", folder / "lib64" / "cmake", copy_function=shutil.copyfile)
    for copied in (folder / "lib64" / "cmake", folder / "lib64" / "cmake" / "languages"):
        copied.chmod(0o755)  # the install may be read-only
    settings = f"set(ASCENDSIM_ROOT [=[{root}]=])\nset(ASCENDSIM_CHIPS {' '.join(CHIPS)})\n"
    settings += aicpu_flags.cmake_variables()
    (folder / "lib64" / "cmake" / "root.cmake").write_bytes(os.fsencode(settings))
    _write_scripts(folder, root)
    (folder / "lib64" / "libccl_kernel.so").write_text(_EMPTY_LIBRARY)
    _link(folder / "opp", packages_folder(root.parent.parent))
    for alias, target in (toolkit_layout.links() | torch_package.links()).items():
        _link(folder / alias, Path(*[".."] * alias.count("/"), target))
    for name, text in (toolkit_layout.version_files() | torch_package.files()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    description = {
        "includes": [str(parts[0] / "include/ascendsim/overrides"), *(str(part / "include") for part in parts)],
        "device_library": libraries[-1].name,
        "tested_macros": sorted(_tested_macros(text for part in texts[:-1] for text in part.values())),
        "driver_key": content_key(*(_TOOLCHAIN / name for name in _DRIVER_FILES), PACKAGE / "executor" / "binary.py"),
    }
    (folder / "toolkit.json").write_text(json.dumps(description))


def _headers_and_libraries() -> tuple[list[dict[str, str]], list[Path]]:
    """The device's library is the last."""
    if headers := prebuilt(PREBUILT_HEADERS, find_compiler().identity):
        return json.loads(headers.read_bytes()), [*map(_stored_copy, map(headers.with_name, _HOSTS)), device_library()]
    from ascendsim.remote.codegen import client_library, operator_library

    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(device_library)  # the longest step, and it needs none of the others
        texts = header_sets()
        client = client_library()
        return texts, [_stored_copy(client), operator_library(client), device.result()]


def _stored_copy(library: Path) -> Path:
    """It names this Python. It is in the cache, so that built programs go on working while the package is upgraded."""
    placeholder, python = (
        os.fsencode(each).ljust(PYTHON_BYTES, b"\0") for each in (PYTHON_PLACEHOLDER, sys.executable)
    )
    content = library.read_bytes().replace(placeholder, python)

    def copy(folder: Path) -> None:
        (folder / library.name).write_bytes(content)
        shutil.copymode(library, folder / library.name)

    return cached_folder("libraries", content_key(content), copy) / library.name


def environment_script(root: Path) -> str:
    """The text of set_env.sh. Running it twice changes nothing more."""
    lines = []
    for name, value in toolkit_variables(root).items():
        quoted = shlex.quote(value)
        if name in SEARCH_PATHS:
            prepend = f'export {name}={quoted}"${{{name}:+:${name}}}"'
            lines.append(f'case "${{{name}:-}}:" in {quoted}:*) ;; *) {prepend} ;; esac')
        else:
            lines.append(f"export {name}={quoted}")
    lines.append(f'export SOC_VERSION="${{SOC_VERSION:-${{ASCENDSIM_SOC:-{DEFAULT_ARCH.default_soc}}}}}"')
    return "\n".join(lines) + "\n"


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)


def _store(texts: Mapping[str, str]) -> Path:
    def write(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")

    return cached_folder(HEADER_SHELF, content_key(*(part for item in sorted(texts.items()) for part in item)), write)


def _write_scripts(folder: Path, root: Path) -> None:
    compiler, python = shlex.quote(find_compiler().path), shlex.quote(sys.executable)
    cache = shlex.quote(str(root.parent.parent))
    driver = f'[ -n "$ASCENDSIM_CXX" ] || export ASCENDSIM_CXX={compiler}\nexport ASCENDSIM_CACHE_DIR={cache}\n'
    driver += f"export ASCENDSIM_DATA_DIR={shlex.quote(os.environ.get('ASCENDSIM_DATA_DIR', ''))}\n"
    scripts = {
        "set_env.sh": environment_script(root),
        "bin/bisheng": f'{driver}exec {python} -P -m ascendsim.toolchain.driver "$@"\n',
        "bin/ascendsim-operators": f'{driver}exec {python} -P -m ascendsim.toolchain.operators "$@"\n',
        "bin/ascendsim-launcher": _LAUNCHER.replace("@ROOT@", shlex.quote(str(root))),
        "bin/npu-smi": f'exec {python} -P -m ascendsim.toolchain.tools.npu_smi "$@"\n',
        "bin/msprof": f'exec {python} -P -m ascendsim.toolchain.tools.msprof "$@"\n',
        **{f"bin/{name}": _REFUSAL.format(name=name) for name in ("op_build", "opc", "asc_opc")},
        "ccec_compiler/bin/ld.lld": 'exec "$(dirname "$0")/bisheng" --cce-aicore-only "$@"\n',
        **aicpu_flags.cross_tools(find_compiler()),
    }
    for name, text in scripts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{text}", "utf-8", "surrogateescape")
        (folder / name).chmod(0o755)


def _tested_macros(texts: Iterable[str]) -> set[str]:
    conditions = (line for text in texts for line in re.findall(r"^\s*#\s*(?:if|elif)\w*(.*)", text, re.MULTILINE))
    return {name for condition in conditions for name in re.findall(r"[A-Za-z_]\w*", condition)}
