"""What `ascendsim op test` asks of the machine about a case."""

from __future__ import annotations

from ascendsim.host.acl.scripting import list_findings
from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import Instruction
from ascendsim.report import document
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostProcess, HostThread


class _Watch:
    def __init__(self, _: HostProcess) -> None:
        self.writer = ""


@python_call("take findings")
def take_findings(host: HostThread) -> list[document.Entry]:
    """A sweep meets one cause in many cases, and needs each case's own finding."""
    entries = list_findings(host)
    host.system.findings.forget()
    return entries


@python_call("undefined ranges")
def undefined_ranges(host: HostThread, address: int) -> list[int]:
    """The start and the end of each range of undefined bytes, in the allocation that starts at this address."""
    return list(host.system.observer.undefined_edges(host.system.memory.locate(address)))


@python_call("limit kernels")
def limit_kernels(host: HostThread, seconds: float | None) -> None:
    """In estimated time, and finer than aclrtSetOpExecuteTimeOutV2 allows."""
    host.process.kernel_timeout = seconds


@python_call("watch byte")
def watch_byte(host: HostThread, address: int) -> None:
    """Follows the writes to one byte of device memory, until that is freed."""
    watch, allocation = host.process.state(_Watch), host.system.memory.locate(address)
    offset, watch.writer = address - allocation.address, ""

    def note(agent: Agent, instruction: Instruction) -> None:
        for region in instruction.writes:
            if (
                region.space is allocation
                and region.start <= offset < region.end
                and region.covered(offset, offset + 1)[0]
            ):
                file, line, _ = instruction.site.frame
                watch.writer = (
                    f"{instruction.name} on {agent.core.name}, at {file}:{line}" if agent.core else instruction.name
                )

    allocation.watch(note)


@python_call("last writer")
def last_writer(host: HostThread) -> str:
    return host.process.state(_Watch).writer
