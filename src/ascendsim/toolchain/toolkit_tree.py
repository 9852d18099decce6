"""Lays out the toolkit. The tree links to its costly parts, which are cache entries keyed by their own content."""

import json
import platform
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ascendsim.executor.program import device_library
from ascendsim.executor.sites import HEADER_SHELF
from ascendsim.machine.chips import DEFAULT_ARCH
from ascendsim.remote.codegen import client_library
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import find_compiler
from ascendsim.toolchain.headers import header_sets
from ascendsim.toolchain.toolkit import PACKAGE, SEARCH_PATHS, toolkit_variables

_TOOLCHAIN = PACKAGE / "toolchain"
_DRIVER_FILES = (
    "aicpu.py",
    "translator",
    "arguments.py",
    "ascend_c.py",
    "device_images.py",
    "driver.py",
    "objects.py",
    "passes.py",
)
# Projects link these by name. Each is libascendcl.so again, which has the calls of them all.
_LINKED_NAMES = """acl_rt acl_rt_impl acl_mdl acl_op_executor acl_op_compiler acl_rtc acl_tdt_channel acl_tdt_queue
    ascend_dump ascend_hal ascendalog ascendc_runtime c_sec ccl_kernel error_manager exe_graph ge_runner gert graph
    graph_base hccl hcomm metadef mmpa msprofiler nnopbase opapi opapi_math opapi_nn platform profapi register
    rt2_registry runtime runtime_camodel shmem tiling_api unified_dlog"""
_ALIASES = {
    "compiler/ccec_compiler": "ccec_compiler",
    "compiler/tikcpp": "tikcpp",
    "tools/ccec_compiler": "ccec_compiler",
    "tools/bisheng_compiler": "ccec_compiler",
    "tools/tikcpp": "tikcpp",
    "asc/include": "include",
    "runtime/include": "include",
    "runtime/lib64": "lib64",
    "pkg_inc": "include",
    "devlib": "lib64",
    "bin/setenv.bash": "set_env.sh",
    "ccec_compiler/bin/bisheng": "bin/bisheng",
    "ccec_compiler/bin/ccec": "bin/bisheng",
    "tikcpp/tikcfw": "include",
    "tikcpp/ascendc_kernel_cmake": "lib64/cmake",
} | {
    f"{platform.machine()}-linux/{name}": name
    for name in ("bin", "include", "lib64", "devlib", "pkg_inc", "asc", "ccec_compiler", "tikcpp")
}


def write_tree(folder: Path, root: Path) -> None:
    """Fill `folder`, which users will know as `root`."""
    texts = header_sets()
    parts = [_store(part) for part in texts]
    for part in parts:
        for path in _files(part):
            if not (link := folder / path.relative_to(part)).exists():
                _link(link, path)
    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(device_library)
        client = client_library()
    for library in (device.result(), client):
        _link(folder / "lib64" / library.name, library)
    for name in _LINKED_NAMES.split():
        _link(folder / "lib64" / f"lib{name}.so", Path(client.name))
    shutil.copytree(_TOOLCHAIN / "cmake", folder / "lib64" / "cmake", copy_function=shutil.copyfile)
    for copied in (folder / "lib64" / "cmake", folder / "lib64" / "cmake" / "languages"):
        copied.chmod(0o755)  # the install may be read-only
    (folder / "lib64" / "cmake" / "root.cmake").write_bytes(b"set(ASCENDSIM_ROOT [=[%s]=])\n" % bytes(root))
    _write_scripts(folder, root)
    # Outside the tree, so that the operator packages installed there outlive an upgrade.
    (root.parent.parent / "opp" / "vendors").mkdir(parents=True, exist_ok=True)
    _link(folder / "opp", root.parent.parent / "opp")
    for alias, target in _ALIASES.items():
        _link(folder / alias, Path(*[".."] * alias.count("/"), target))
    description = {
        "includes": [str(parts[0] / "include/ascendsim/overrides"), *(str(part / "include") for part in parts)],
        "device_library": device.result().name,
        "tested_macros": sorted(_tested_macros(text for part in texts[:-1] for text in part.values())),
        "driver_key": content_key(*(_TOOLCHAIN / name for name in _DRIVER_FILES), PACKAGE / "executor" / "binary.py"),
    }
    (folder / "toolkit.json").write_text(json.dumps(description))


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
    scripts = {
        "set_env.sh": environment_script(root),
        "bin/bisheng": f'{driver}exec {python} -P -m ascendsim.toolchain.driver "$@"\n',
        "bin/ascendsim-operators": f'{driver}exec {python} -P -m ascendsim.toolchain.operators "$@"\n',
        "ccec_compiler/bin/ld.lld": 'exec "$(dirname "$0")/bisheng" --cce-aicore-only "$@"\n',
    }
    for name, text in scripts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{text}", "utf-8", "surrogateescape")
        (folder / name).chmod(0o755)


def _tested_macros(texts: Iterable[str]) -> set[str]:
    conditions = (line for text in texts for line in re.findall(r"^\s*#\s*(?:if|elif)\w*(.*)", text, re.MULTILINE))
    return {name for condition in conditions for name in re.findall(r"[A-Za-z_]\w*", condition)}
