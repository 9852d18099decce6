"""The host side of CPU debug mode: GmAlloc, GmFree, SetKernelMode and ICPU_RUN_KF.

The vendor's library runs a kernel as plain C++. Here the same calls launch it on the machine, with every check.
"""

from __future__ import annotations

import struct
from dataclasses import replace
from enum import IntEnum
from itertools import groupby

from ascendsim.machine.chips import MIB
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.launch import CoreKernel, Launch
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.cpu_debug import ForeignPointer, HostOverrun, NoKernelRun, UnseenFailure
from ascendsim.machine.regions import POISON, Region
from ascendsim.machine.sites import Site
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.contexts import Context, open_device
from ascendsim.runtime.errors import AclCode, CallError, require
from ascendsim.runtime.headers import LAUNCH_CALLS
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import CoreBinary, CoreFunction, submit_kernel
from ascendsim.runtime.operator_log import log_entries
from ascendsim.runtime.procfs import touched_pages
from ascendsim.support.mapping import PAGE, array_at, round_up

_SYSTEM_WORKSPACE_BYTES = 16 * MIB
_RUN_SETTINGS = struct.Struct("<3Q")  # `DebugSettings` of cpu_debug.h, which follows the kernel's arguments


class KernelMode(IntEnum):
    MIX_MODE = 0
    AIC_MODE = 1
    AIV_MODE = 2
    MIX_AIC_1_1 = 3


# Cube cores and vector cores to a block.
_CORES = {
    KernelMode.MIX_MODE: (1, 2),
    KernelMode.AIC_MODE: (1, 0),
    KernelMode.AIV_MODE: (0, 1),
    KernelMode.MIX_AIC_1_1: (1, 1),
}


class _Buffer(Allocation):
    """From GmAlloc. It starts as zeros, as the vendor's does. They count as undefined, since a card has none."""

    __slots__ = ()

    def starts_as_zeros(self) -> bool:
        return True

    def poison(self) -> None:
        """New pages are zeros already."""


class _Debugging:
    """A process's state in CPU debug mode."""

    def __init__(self, process: HostProcess) -> None:
        self.buffers: dict[int, Allocation] = {}
        self.mode: KernelMode | None = None
        self.blocks = 1  # also for a kernel that is called as a plain function
        self.site: Site | None = None  # of the ICPU_RUN_KF under way
        self.has_run = False


def _context(host: HostThread) -> Context:
    """Such a program need not choose a device."""
    context = host.current_context
    return context if context is not None and context.alive else open_device(host, 0)


def _mapped_bytes(buffer: Allocation) -> int:
    return round_up(buffer.size + 1, PAGE)


def _check_end(host: HostThread, buffer: Allocation) -> None:
    """The host's own stores are not traced, so the rest of the last page holds a pattern that they must leave alone."""
    rest = array_at(buffer.address + buffer.size, _mapped_bytes(buffer) - buffer.size)
    if (changed := (rest != POISON).nonzero()[0]).size:
        host.system.findings.report(HostOverrun(buffer, int(changed[-1]) + 1, host.site))
        rest.fill(POISON)


@host_call("void* ascendsimGmAlloc(size_t size)", LAUNCH_CALLS)
def allocate(host: HostThread, size: int) -> int:
    """Device memory that the host can use too. As the vendor's, it has no slack."""
    device = _context(host).device
    buffer = host.system.memory.allocate(size, device, host.site, name="GmAlloc memory", slack=False, kind=_Buffer)
    host.process.state(_Debugging).buffers[buffer.address] = buffer
    host.process.state(Allocations).live[buffer.address] = buffer
    host.memory.map_pinned(buffer.address, _mapped_bytes(buffer))
    array_at(buffer.address + size, _mapped_bytes(buffer) - size).fill(POISON)
    return buffer.address


@host_call("void ascendsimGmFree(void* pointer)", LAUNCH_CALLS)
def free(host: HostThread, pointer: int) -> None:
    allocations = host.process.state(Allocations)
    buffer = host.process.state(_Debugging).buffers.pop(pointer, None)
    if buffer is not None:
        _check_end(host, buffer)
        host.memory.unmap_pinned(pointer, _mapped_bytes(buffer))
        allocations.ended_in_order = True  # there is no call that ends such a program
    elif (known := host.system.memory.find(pointer)) is None or known.freed_at is None or known.address != pointer:
        host.system.findings.report(ForeignPointer(pointer, host.site))
        return
    allocations.free(host, pointer, pinned=False)


@host_call("void ascendsimSetKernelMode(int mode)", LAUNCH_CALLS)
def set_kernel_mode(host: HostThread, mode: KernelMode) -> None:
    host.process.state(_Debugging).mode = mode


@host_call("void ascendsimBeginDebugRun(uint32_t blocks)", LAUNCH_CALLS)
def begin_run(host: HostThread, blocks: int) -> None:
    state = host.process.state(_Debugging)
    state.blocks, state.site, state.has_run = blocks, host.site, False


@host_call("void ascendsimEndDebugRun()", LAUNCH_CALLS)
def end_run(host: HostThread) -> None:
    state = host.process.state(_Debugging)
    if not state.has_run:
        host.system.findings.report(NoKernelRun(host.site))
    state.blocks, state.site = 1, None


@host_call(
    "void ascendsimRunKernel(uint64_t binary, const char* kernel, uint64_t tilingKey, const void* args, size_t size)",
    LAUNCH_CALLS,
    counts={"args": "size"},
)
def run_kernel(host: HostThread, binary: CoreBinary, kernel: str, tiling_key: int, args: bytes) -> None:
    """Run a kernel to its end. The program gets no status, so any failure is a finding."""
    state, findings = host.process.state(_Debugging), host.system.findings
    state.has_run, host.site = True, state.site or host.site
    buffers = [buffer for buffer in state.buffers.values() if buffer.freed_at is None]
    for buffer in buffers:
        _check_end(host, buffer)
        _define_what_the_host_touched(host, buffer)
    hits = findings.hits
    try:
        _launch_and_wait(host, binary.function(host, kernel), tiling_key, args)
    except CallError as error:
        if findings.hits == hits:
            findings.report(UnseenFailure(error.message, host.site))
        return
    for buffer in buffers:
        # Undefined bytes that are still zeros were never written: a workspace, most likely.
        edges = host.system.observer.undefined_edges(buffer)
        runs = [Region(buffer, start, end - start) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        results = [run for run in runs if run.load().any()]
        host.system.host.perform(Instruction("ICPU_RUN_KF", results, (), lambda: None, site=host.site, consumes=True))


def _define_what_the_host_touched(host: HostThread, buffer: Allocation) -> None:
    """The host's own stores are not traced, so it may have written anywhere in a page that it has touched."""
    start = 0
    for touched, pages in groupby(touched_pages(host.process.pid, buffer.address, round_up(buffer.size, PAGE) // PAGE)):
        end = min(start + PAGE * len(list(pages)), buffer.size)
        if touched:
            host.system.observer.define(Region(buffer, start, end - start))
        start = end


def _launch_and_wait(host: HostThread, function: CoreFunction, tiling_key: int, arguments: bytes) -> None:
    state, memory, stream = host.process.state(_Debugging), host.system.memory, _context(host).default_stream
    kernel = _in_mode(host, function, state.mode)
    entry = {"call": "ICPU_RUN_KF", "step": kernel.name, "kernel": True, "tiling_key": tiling_key}
    log_entries(host, [entry | {"blocks": state.blocks}], AclCode.INVALID_FILE)
    workspace = memory.allocate(_SYSTEM_WORKSPACE_BYTES, stream.device, host.site, name="system workspace", zeroed=True)
    settings = _RUN_SETTINGS.pack(tiling_key, workspace.address, host.process.pid)
    try:
        submit_kernel(host, stream, Launch(kernel, state.blocks, arguments + settings))
        stream.synchronize(host)
    finally:
        memory.free(workspace, host.site)


def _in_mode(host: HostThread, function: CoreFunction, mode: KernelMode | None) -> CoreKernel:
    """Without SetKernelMode, or with coupled cores, a kernel has the cores that it would have on a card."""
    if mode is None or host.system.chip.arch.coupled_cores:
        return function.kernel
    cubes, vectors = _CORES[mode]
    for core, count in (("cube", cubes), ("vector", vectors)):
        message = f"{mode.name} needs {core} cores, and {function.name} was not built for them"
        require(not count or core in function.info.entries, message)
    return replace(function.kernel, cubes=cubes, vectors=vectors, mixed=True)
