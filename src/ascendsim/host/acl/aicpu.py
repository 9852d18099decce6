"""Registering and launching AI CPU kernels. The scheduler's modules load only when a program has such a kernel."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ascendsim.host.acl.launches import report_lost_launch
from ascendsim.host.aicpu import image as aicpu_image
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import LAUNCH_CALLS, RT
from ascendsim.runtime.host_calls import host_call, python_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import Arguments, Binary, KernelFunction
from ascendsim.runtime.streams import Stream
from ascendsim.support.build_format import BUILD_FORMAT, REBUILD

if TYPE_CHECKING:
    from ascendsim.host.aicpu.binaries import CarriedLibrary

_NAME_PART = re.compile(r"\d+")


@host_call(
    """aclError aclrtRegisterCpuFunc(const aclrtBinHandle handle, const char* funcName, const char* kernelName,
    aclrtFuncHandle* funcHandle)""",
    RT,
)
def register_cpu_function(host: HostThread, handle: Binary, func_name: str, kernel_name: str) -> KernelFunction:
    from ascendsim.host.aicpu.binaries import CpuBinary

    if not isinstance(handle, CpuBinary):
        raise CallError(RtCode.PARAM_INVALID, "the binary is not for the AI CPU")
    return handle.register(host, func_name, kernel_name)


def _libraries(process: HostProcess) -> dict[bytes, CarriedLibrary]:
    """Those that came with a launch, by their image's header or, for Python, their content."""
    return {}


@host_call(
    """aclError ascendsimLaunchAicpu(const void* image, const char* kernel, uint32_t blocks, aclrtStream stream,
    const void* args, size_t size, const void* pointer)""",
    LAUNCH_CALLS,
    counts={"args": "size"},
)
def launch_embedded(
    host: HostThread, image: int, kernel: str, blocks: int, stream: int, args: bytes | None, pointer: int
) -> None:
    """The kernel gets a copy of `args`, or else `pointer` as it is."""
    name, queue, hits = _plain_name(kernel), None, sum(finding.count for finding in host.system.findings)
    try:
        library, queue = _embedded_library(host, image), Stream.from_handle(host, stream)
        is_reachable = not pointer or host.system.memory.contains(pointer)
        require(
            is_reachable, "its argument points into the host's memory: pass (&args, sizeof(args)) to have it copied"
        )
        library.launch(host, queue, kernel, name, blocks, Arguments(args or b"", address=pointer))
    except CallError as error:
        is_told = sum(finding.count for finding in host.system.findings) != hits
        if not is_told and (queue is None or queue.context.stopped_by is None):
            report_lost_launch(host, name, error)
        raise


@python_call("launch on the AI CPU")
def launch_python(
    host: HostThread, library: bytes, name: str, blocks: int, stream: int, arguments: bytes, waits: bool
) -> None:
    known = host.process.state(_libraries)
    if library not in known:
        from ascendsim.host.aicpu.binaries import CarriedLibrary

        known[library] = CarriedLibrary(library, ".pickle")
    queue = Stream.from_handle(host, stream)
    known[library].launch(host, queue, name, name, blocks, Arguments(arguments))
    if waits:
        queue.synchronize(host)


def _embedded_library(host: HostThread, image: int) -> CarriedLibrary:
    known, header = host.process.state(_libraries), host.memory.read(image, aicpu_image.HEADER.size)
    if header not in known:
        from ascendsim.host.aicpu.binaries import CarriedLibrary

        magic, build_format, size, _ = aicpu_image.HEADER.unpack(header)
        is_current = (magic, build_format) == (aicpu_image.MAGIC, BUILD_FORMAT)
        require(is_current, f"its library {REBUILD}", AclCode.INVALID_FILE)
        known[header] = CarriedLibrary(host.memory.read(image + len(header), size), ".so")
    return known[header]


def _plain_name(symbol: str) -> str:
    """The last of the names that a mangled symbol starts with."""
    name, at = symbol, len("_ZN") if symbol.startswith("_ZN") else len("_Z")
    while symbol.startswith("_Z") and (length := _NAME_PART.match(symbol, at)):
        at = length.end() + int(length[0])
        name = symbol[length.end() : at]
        if not symbol.startswith("_ZN"):
            break
    return name
