"""The memory that a process has allocated: who may free it, and what it never did."""

from __future__ import annotations

import mmap
from collections.abc import Iterable

from ascendsim.machine.memory import BLOCK, Allocation
from ascendsim.machine.problems.memory import DoubleFree, Leak
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.runtime import Runtime
from ascendsim.support.mapping import HUGE_PAGE, PAGE, round_up


class Allocations:
    """Get it with `process.state(Allocations)`."""

    def __init__(self, process: HostProcess) -> None:
        self._process = process
        self._memory = process.runtime.system.memory
        self.live: dict[int, Allocation] = {}
        self.managed: set[int] = set()  # host memory that devices use too, and that aclrtFree frees
        self.two_sided: set[int] = set()  # other host memory that a copy's kind may call the device's
        self.machine_owned: set[int] = set()  # arrays of the Python layer, which are no leaks
        self.ended_in_order = False  # a program that stops early is not told about leaks
        self._reclaimed: dict[int, Allocation] = {}  # by a reset of their device, never by the program
        process.runtime.state(Orphans).release_if_alone()
        process.on_device_release.append(self._release_device)
        process.on_detach.append(self._release_all)

    def on_device(self, host: HostThread, size: int, *, slack: bool = True, device: int | None = None) -> Allocation:
        require(size > 0, "the size is 0", AclCode.INVALID_PARAM)
        slack = slack and host.system.chip.arch.allocation_slack
        alignment = HUGE_PAGE if size >= HUGE_PAGE else PAGE
        device = host.device if device is None else device
        allocation = self._memory.allocate(
            size if slack else round_up(size, BLOCK), device, host.site, slack=slack, alignment=alignment
        )
        self.live[allocation.address] = allocation
        return allocation

    def on_host(self, host: HostThread, size: int, name: str = "") -> Allocation:
        require(size > 0, "the size is 0", AclCode.INVALID_PARAM)
        allocation = self._memory.allocate(size, None, host.site, name=name)
        self.live[allocation.address] = allocation
        host.memory.map_pinned(allocation.address, round_up(size, PAGE))
        return allocation

    def free(self, host: HostThread, address: int, *, pinned: bool) -> None:
        require(address, "the pointer is null", AclCode.INVALID_PARAM)
        if host.process.has_work:
            host.settle()  # a card would be running it already; a free that is too early is still reported
        allocation = self.live.get(address)
        if allocation is None:
            raise self._refuse(host, address)
        if pinned != (allocation.device is None and address not in self.managed):
            right = "aclrtFree" if pinned else "aclrtFreeHost"
            raise CallError(RtCode.PARAM_INVALID, f"{address:#x} is {allocation.name}: free it with {right}")
        del self.live[address]
        self.managed.discard(address)
        self.machine_owned.discard(address)
        host.runtime.pinned.forget(allocation)
        self._memory.free(allocation, host.site)
        if allocation.device is None:
            host.memory.unmap_pinned(address, round_up(allocation.size, PAGE))

    def _refuse(self, host: HostThread, address: int) -> CallError:
        if self._reclaimed.pop(address, None) is not None:
            return CallError(RtCode.CONTEXT_NULL, "the memory went with the reset of its device")
        allocation = self._memory.find(address)
        if allocation is None or allocation.address != address or allocation.freed_at is None:
            return CallError(RtCode.PARAM_INVALID, f"{address:#x} is not the start of an allocation of this process")
        host.system.findings.report(DoubleFree(allocation, allocation.freed_at, host.site))
        return CallError(RtCode.PARAM_INVALID, f"the memory was already freed at {allocation.freed_at}")

    def _release_device(self, host: HostThread, device: int) -> None:
        self.ended_in_order = True
        for allocation in [allocation for allocation in self.live.values() if allocation.device == device]:
            self._reclaimed[allocation.address] = self.live.pop(allocation.address)
            self._memory.free(allocation, host.site)

    def _release_all(self) -> None:
        system = self._process.runtime.system
        for allocation in self.live.values():
            self._process.runtime.pinned.forget(allocation)
        kept = {**self._reclaimed, **self.live} if self.ended_in_order else {}
        for allocation in [kept[address] for address in kept if address not in self.machine_owned]:
            system.findings.report(Leak(allocation))
        self._process.runtime.state(Orphans).adopt(self.live.values())


def own_pinned(host: HostThread, address: int) -> Allocation | None:
    """The process's live pinned memory that has this address in one of its pages."""
    allocation = host.system.memory.find(address // PAGE * PAGE)
    if allocation is None or allocation.device is not None:
        return None
    return allocation if host.process.state(Allocations).live.get(allocation.address) is allocation else None


def touch_pinned(host: HostThread, address: int, size: int, site: Site, *, write: bool) -> bool:
    """The host itself uses these bytes, whose pages then open to it. False if they are not its pinned memory."""
    allocation = own_pinned(host, address)
    if allocation is not None:
        host.runtime.pinned.touch(Region(allocation, address - allocation.address, size), site, write=write)
        host.update_protection()
        if write:  # two of its threads may have applied their changes in the wrong order
            host.memory.protect_pinned(address // PAGE * PAGE, PAGE, mmap.PROT_READ | mmap.PROT_WRITE)
    return allocation is not None


class Orphans:
    """Memory of processes that have ended. Peers may still work on it, so it goes when the last of them has."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._allocations: list[Allocation] = []

    def adopt(self, allocations: Iterable[Allocation]) -> None:
        self._allocations += allocations

    def release_if_alone(self) -> None:
        if self._allocations and len(self._runtime.processes) == 1 and not self._runtime.busy_streams:
            while self._allocations:
                self._runtime.system.memory.free(self._allocations.pop())
