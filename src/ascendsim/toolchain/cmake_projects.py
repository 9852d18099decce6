"""Configures and builds a CMake project in the cache, and finds its executable."""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ascendsim.machine.chips import Arch
from ascendsim.support.cache import content_key, work_folder
from ascendsim.support.compilers import LINE_FLAGS, BuildError, run_tool
from ascendsim.toolchain.tensor_api_checkout import TENSOR_API_VARIABLE
from ascendsim.toolchain.toolkit import Toolkit


def build_project(project: Path, cflags: Sequence[str], arch: Arch | None, toolkit: Toolkit) -> Path:
    if not (project / "CMakeLists.txt").is_file():
        raise BuildError(f"{project} has no CMakeLists.txt; name its source files instead")
    if not shutil.which("cmake"):
        raise BuildError("cmake is not installed; it is needed to build a project folder")
    environment = {**os.environ, **toolkit.environment(), **({"SOC_VERSION": arch.default_soc} if arch else {})}
    environment.setdefault("CXX", toolkit.compiler.path)
    settings = _settings(cflags, arch, environment["SOC_VERSION"], toolkit)
    tools = toolkit.key, environment["CXX"], environment.get(TENSOR_API_VARIABLE, "")
    with work_folder("projects", content_key(str(project), *tools, *settings)) as build:
        configured = build / "configured"
        if not configured.exists():
            shutil.rmtree(build, ignore_errors=True)
            (query := build / ".cmake/api/v1/query/codemodel-v2").parent.mkdir(parents=True)
            query.touch()
            run_tool(["cmake", "--no-warn-unused-cli", "-S", project, "-B", build, *settings], env=environment)
            configured.touch()
        run_tool(["cmake", "--build", build, "--parallel", str(os.cpu_count())], env=environment)
        return _executable(project, build)


def _settings(cflags: Sequence[str], arch: Arch | None, soc: str, toolkit: Toolkit) -> list[str]:
    device_options = ("--npu-", "--cce-", "--enable-simt")
    host_flags = shlex.join([*LINE_FLAGS, *(flag for flag in cflags if not flag.startswith(device_options))])
    values = {
        "ASCEND_CANN_PACKAGE_PATH": str(toolkit.root),
        "SOC_VERSION": soc,
        "CMAKE_ASC_FLAGS": shlex.join(cflags),
        "CMAKE_CXX_FLAGS": host_flags,
        "CMAKE_C_FLAGS": host_flags,
    }
    # Projects choose among their variants with CMake variables, so a macro with a value is one of those too.
    values |= dict(flag[2:].split("=", 1) for flag in cflags if flag.startswith("-D") and "=" in flag)
    if arch:
        values |= dict.fromkeys(("CMAKE_ASC_ARCHITECTURES", "NPU_ARCH"), arch.label)
    return [f"-D{name}={value}" for name, value in values.items()]


def _executable(project: Path, build: Path) -> Path:
    replies = build / ".cmake/api/v1/reply"
    targets = [json.loads(path.read_bytes()) for path in sorted(replies.glob("target-*.json"))]
    programs: list[Path] = [
        build / target["artifacts"][0]["path"] for target in targets if target["type"] == "EXECUTABLE"
    ]
    programs = [program for program in programs if program.exists()]
    if len(programs) == 1:
        return programs[0]
    if not programs:
        raise BuildError(f"{project} was built in {build}, but has no executable to run")
    choices = "".join(f"\n  ascendsim run {shlex.quote(str(program))}" for program in programs)
    raise BuildError(f"{project} builds several executables; run one of them:{choices}")
