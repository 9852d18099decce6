"""CPU debug mode gives kernels to the plain C++ compiler. This finds the sources that are Ascend C after all."""

from pathlib import Path

from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.arguments import ASCEND_C, Arguments, Input
from ascendsim.toolchain.passes import HOST, Pass
from ascendsim.toolchain.toolkit import Toolkit

_DEVICE_HEADER = "ascendsim/builtins.h"  # every header for device code includes it, and so does tikicpulib.h


def with_real_language(source: Input, arguments: Arguments, toolkit: Toolkit) -> Input:
    if not arguments.cpu_debug or source.language != "c++":
        return source
    flags = Pass(HOST, arguments, toolkit, Path()).preprocessor_flags(None)
    try:
        if _DEVICE_HEADER not in run_tool([toolkit.compiler.path, "-std=c++17", *flags, "-M", source.path]):
            return source
    except BuildError:
        pass  # the real compilation reports it
    return Input(source.path, ASCEND_C)
