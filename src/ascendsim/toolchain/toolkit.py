"""The toolkit: the tree that stands in for a CANN install, built into the cache on first use."""

import json
import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.machine.chips import DEFAULT_ARCH
from ascendsim.support.cache import cache_root, cached_folder, content_key
from ascendsim.support.compilers import Compiler, find_compiler
from ascendsim.toolchain.user_data import data_root, packages_folder, point_link

PACKAGE = Path(__file__).resolve().parent.parent
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "CMAKE_PREFIX_PATH")
PYTHON_FOLDER = "python/site-packages"
_VENDOR_NAMES = PACKAGE / "toolchain" / "vendor_names"


class Toolkit(NamedTuple):
    root: Path  # the same for every release, so that shells, build folders and built programs outlive an upgrade
    compiler: Compiler
    pass_includes: tuple[str, ...]  # keyed by their content, which is what `root / "include"` links to
    device_library: Path
    tested_macros: frozenset[str]  # those that the device headers depend on
    driver_key: str  # changes with the translator and the driver

    @property
    def key(self) -> str:
        """Changes whenever an object built with this toolkit would."""
        return content_key(str(self.root), self.compiler.identity, self.driver_key, *self.pass_includes)

    def environment(self, current: Mapping[str, str] = os.environ) -> dict[str, str]:
        """The variables to add to `current`."""
        soc = current.get("SOC_VERSION") or current.get("ASCENDSIM_SOC") or DEFAULT_ARCH.default_soc
        return _extended(toolkit_variables(self.root), current) | {"SOC_VERSION": soc}


def toolkit_variables(root: Path) -> dict[str, str]:
    """What CANN's set_env.sh sets. Those in SEARCH_PATHS go before their present value."""
    homes: tuple[str, ...] = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_AICPU_PATH")
    homes += ("ASCEND_HOME", "ASCEND_HOME_DIR")  # without these, scripts assume /usr/local/Ascend
    return dict.fromkeys(homes, str(root)) | {
        "TOOLCHAIN_HOME": str(root / "toolkit"),
        # Not `root / "opp"`, a link: installers copy a folder named opp over this one, which `cp` refuses for a link.
        "ASCEND_OPP_PATH": str(data_root() / "opp"),
        "ASCENDC_CMAKE_DIR": str(root / "tikcpp" / "ascendc_kernel_cmake"),
        "PYASC_LINKER": str(root / "ccec_compiler" / "bin" / "ld.lld"),  # on PATH it would hide the real one
        "PATH": str(root / "bin"),
        "LD_LIBRARY_PATH": str(root / "lib64"),
        "PYTHONPATH": f"{root / PYTHON_FOLDER}{os.pathsep}{_VENDOR_NAMES}",
        "CMAKE_PREFIX_PATH": str(root / "lib64" / "cmake"),
    }


def python_environment(current: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables that make `import acl`, `asc`, `shmem` and `torch_npu` find ascendsim's. This needs no compiler."""
    return _extended({"PYTHONPATH": str(_VENDOR_NAMES)}, current)


def ensure_toolkit() -> Toolkit:
    compiler = find_compiler()
    owners = (str(PACKAGE), sys.executable, compiler.path, os.environ.get("ASCENDSIM_DATA_DIR"))
    root = cache_root() / "toolkit" / content_key(*filter(None, owners))

    def build(folder: Path) -> None:
        from ascendsim.toolchain.toolkit_tree import write_tree

        write_tree(folder / "latest", root)
        (folder / "set_env.sh").symlink_to("latest/set_env.sh")  # scripts source $ASCEND_HOME_DIR/../set_env.sh

    key = content_key(str(root), compiler.identity, _package_state())
    folder = cached_folder("toolkit-trees", key, build, 50) / "latest"
    if not (folder / "opp").exists():
        packages_folder(cache_root())
    if not root.is_symlink() or root.readlink() != folder:
        point_link(root, folder)
    parts = json.loads((folder / "toolkit.json").read_bytes())
    return Toolkit(
        root,
        compiler,
        tuple(parts["includes"]),
        folder / "lib64" / parts["device_library"],
        frozenset(parts["tested_macros"]),
        parts["driver_key"],
    )


def _extended(variables: dict[str, str], current: Mapping[str, str]) -> dict[str, str]:
    def searched_first(name: str, folders: str) -> str:
        listed = [*folders.split(os.pathsep), *current.get(name, "").split(os.pathsep)]
        return os.pathsep.join(dict.fromkeys(filter(None, listed)))

    return {name: searched_first(name, value) if name in SEARCH_PATHS else value for name, value in variables.items()}


@cache
def _package_state() -> str:
    """Any declaration may feed a generator, and looking at every file is quicker than importing them to find out."""
    states = []
    for parent, folders, files in os.walk(PACKAGE):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(files):
            status = Path(parent, name).stat()
            states.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return "\n".join(states)
