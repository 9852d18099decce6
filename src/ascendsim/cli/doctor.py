"""`ascendsim doctor`"""

from __future__ import annotations

import importlib.metadata
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from ascendsim._compiled import why_interpreted
from ascendsim.remote import job_folders
from ascendsim.support.cache import cache_root
from ascendsim.support.compilers import BuildError, find_compiler, run_tool
from ascendsim.support.options import Options

_SOMETHING_IS_MISSING = 1
_PROBE = "#include <optional>\nint main() { return std::optional<int>(0).value(); }\n"


class _Missing(Exception):
    """The message says what is wrong and how to mend it."""


@click.command(short_help="Say what is missing, and how to get it.")
@click.pass_context
def doctor(context: click.Context, /) -> None:
    """Check that this computer can build and run programs, and say how to get what is missing.

    The exit status is 1 if something is missing that every program needs.

    \b
    Example:
      ascendsim doctor
    """
    checks: list[tuple[str, str, Callable[[], str]]] = [
        ("system", "", _system),
        ("packages", "", _packages),
        ("options", "", _options),
        ("cache", "", _cache),
        ("job folder", "", lambda: str(job_folders.private_folder())),
        ("device memory", "", _device_memory),
        ("fast modules", "twice the speed", _compiled_modules),
        ("compiler", "Ascend C and C++ programs", _compiler),
        ("addr2line", "source lines of compiled code", _tool("addr2line", "binutils")),
        ("cmake", "CMake projects", _tool("cmake", "cmake")),
        ("clang++", "libraries that g++ can't compile", _tool("clang++", "clang")),
        ("GoogleTest", "operators' unit tests", _header("gtest/gtest.h", "libgtest-dev")),
        ("JSON header", "some operators' tilings", _header("nlohmann/json.hpp", "nlohmann-json3-dev")),
        ("PyTorch", "import torch_npu", _package("torch")),
        ("pytest", "the pytest plugin, and the test of a new project", _package("pytest")),
        ("Dask", "op --scheduler", _package("distributed")),
        ("genhtml", "coverage as web pages", _tool("genhtml", "lcov")),
        ("mpirun", "MPI programs", _tool("mpirun", "openmpi-bin and libopenmpi-dev, or mpich")),
        ("gdb", "--gdb", _tool("gdb", "gdb")),
    ]
    healthy = True
    for name, needed_for, check in checks:
        try:
            verdict, detail = "ok", check()
        except Exception as error:  # whatever went wrong is the diagnosis
            verdict = "absent" if needed_for else "BROKEN"
            detail = str(error) + (f" (needed for {needed_for})" if needed_for else "")
            healthy = healthy and bool(needed_for)
        click.echo(f"{verdict:7} {name:14} {detail}")
    context.exit(0 if healthy else _SOMETHING_IS_MISSING)


def _system() -> str:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise _Missing("ascendsim needs Linux on x86-64 or AArch64; use a container or a virtual machine")
    if not Path("/proc/self/task").is_dir():
        raise _Missing("/proc is not mounted")
    return f"Linux {platform.release()} on {platform.machine()}, Python {platform.python_version()}"


def _packages() -> str:
    versions = []
    for name in ("numpy", "ml_dtypes", "greenlet", "cloudpickle"):
        try:
            versions.append(f"{name} {importlib.import_module(name).__version__}")
        except ImportError as error:
            raise _Missing(f"{error}; run `{sys.executable} -m pip install --force-reinstall {name}`") from None
    return ", ".join(versions)


def _options() -> str:
    from ascendsim.machine.chips import chip_named

    options = Options.from_environment()
    options.check_destinations()
    if options.soc:
        chip_named(options.soc)
    chosen = [f"{name}={value}" for name, value in options.to_environment().items() if os.environ.get(name)]
    return " ".join(chosen) or "the defaults"


def _cache() -> str:
    root = cache_root()
    if os.statvfs(root).f_flag & (os.ST_NOEXEC | os.ST_RDONLY):
        raise _Missing(f"{root} is mounted read-only or noexec; set ASCENDSIM_CACHE_DIR to another folder")
    return f"{root}, {shutil.disk_usage(root).free / 2**30:.1f} GiB free"


def _device_memory() -> str:
    from ascendsim.machine.chips import default_chip
    from ascendsim.machine.system import System

    System(default_chip(), 1).close()
    return "can be mapped"


def _compiled_modules() -> str:
    if reason := why_interpreted():
        raise _Missing(f"{reason}; install gcc and python3-dev, and then ascendsim again, with pip's --force-reinstall")
    return "compiled"


def _compiler() -> str:
    path = find_compiler().path
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cpp").write_text(_PROBE)
        try:
            run_tool([path, "-std=c++17", "-fsanitize=thread", "-c", "probe.cpp"], cwd=Path(folder))
            run_tool([path, "-std=c++17", "probe.cpp"], cwd=Path(folder))
        except Exception as error:
            raise _Missing(f"{path} can't build C++17: {str(error).splitlines()[0]}; install a newer g++") from None
    return run_tool([path, "--version"]).splitlines()[0]


def _tool(name: str, package: str) -> Callable[[], str]:
    def find() -> str:
        if path := shutil.which(name):
            return path
        raise _Missing(f"install {package}")

    return find


def _header(name: str, package: str) -> Callable[[], str]:
    def find() -> str:
        compiler = find_compiler()
        try:
            rule = run_tool([compiler.path, "-M", "-x", "c++", "-include", name, os.devnull])
        except BuildError:
            raise _Missing(f"install {package}") from None
        return next(word for word in rule.split() if word.endswith(name))

    return find


def _package(name: str) -> Callable[[], str]:
    def find() -> str:
        try:
            return f"{name} {importlib.metadata.version(name)}"
        except importlib.metadata.PackageNotFoundError:
            raise _Missing(f"run `{sys.executable} -m pip install {name}`") from None

    return find
