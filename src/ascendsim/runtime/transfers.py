"""Copies and fills, made by a host at once or by a stream in its turn."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import Instruction, copied
from ascendsim.machine.memory import PINNED_OFFSET, Allocation, Memory
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.task_runs import TaskRun


def on_device(memory: Memory, address: int) -> bool:
    return memory.base <= address < memory.base + PINNED_OFFSET


class Rows(NamedTuple):
    """`height` rows of `width` bytes, `pitch` apart."""

    address: int
    width: int
    height: int = 1
    pitch: int = 0

    @property
    def starts(self) -> list[int]:
        return [self.address + row * self.pitch for row in range(self.height)]

    def region(self, memory: Memory, *, write: bool = False) -> Region:
        dims = [(self.height, self.pitch)] if self.height > 1 else []
        return memory.region(self.address, self.width, *dims, write=write)


def copy_within_machine(agent: Agent, name: str, site: Site, destination: Rows, source: Rows) -> None:
    memory = agent.system.memory
    read, written = source.region(memory), destination.region(memory, write=True)
    stays = on_device(memory, destination.address)
    agent.perform(
        Instruction(
            name,
            [read],
            [written],
            lambda: written.store(read.load()),
            site=site,
            spread=copied if stays else None,
            consumes=not stays,
        )
    )


def copy_now(host: HostThread, destination: Rows, source: Rows) -> None:
    """Between any two kinds of memory."""
    memory, agent = host.system.memory, host.system.host
    host.catch_up(destination.address, source.address)
    host.process.copied_during_work |= host.process.has_work
    into, out_of = memory.contains(destination.address), memory.contains(source.address)
    if into and out_of:
        copy_within_machine(agent, host.call_name, host.site, destination, source)
        return
    width = source.width
    rows = list(zip(destination.starts, source.starts, strict=True))
    if len(rows) > 1 and destination.pitch == source.pitch == width:
        rows, width = rows[:1], width * len(rows)

    reads = [source.region(memory)] if out_of else []
    writes = [destination.region(memory, write=True)] if into else []
    # A host's own view of the machine's memory lacks the mappings of reserved addresses.
    direct = any(type(region.space) is Allocation for region in (*reads, *writes))

    def move() -> None:
        for to, origin in rows:
            if direct:
                (host.memory.copy_to_machine if into else host.memory.copy_from_machine)(to, origin, width)
            elif into:
                ctypes.memmove(to, host.memory.read(origin, width), width)
            else:
                host.memory.write(to, ctypes.string_at(origin, width) if out_of else host.memory.read(origin, width))

    if reads or writes:
        agent.perform(Instruction(host.call_name, reads, writes, move, site=host.site, consumes=out_of))
    else:
        move()


def load_bytes(agent: Agent, name: str, site: Site, address: int, size: int, *, consumes: bool = True) -> bytes:
    """Read the machine's memory in view of the checks."""
    region, loaded = agent.system.memory.region(address, size), []
    instruction = Instruction(name, [region], (), lambda: loaded.append(region.load().tobytes()), site=site)
    instruction.consumes = consumes
    agent.perform(instruction)
    return b"".join(loaded)


def store_bytes(agent: Agent, name: str, site: Site, address: int, data: bytes) -> None:
    region = agent.system.memory.region(address, len(data), write=True)
    agent.perform(Instruction(name, (), [region], lambda: region.store(np.frombuffer(data, np.uint8)), site=site))


def fill(agent: Agent, name: str, site: Site, address: int, count: int, value: int, value_bytes: int) -> None:
    region = agent.system.memory.region(address, count * value_bytes, write=True)
    agent.perform(Instruction(name, (), [region], lambda: region.load(f"<u{value_bytes}").fill(value), site=site))


@task_kind(SqeType.SDMA, "QQQIQQ?")
@dataclass
class Copy(Command):
    destination: int
    source: int
    width: int
    height: int = 1
    destination_pitch: int = 0
    source_pitch: int = 0
    crosses_host_link: bool = False

    @property
    def sqe_type(self) -> SqeType:
        return SqeType.HOST_DMA if self.crosses_host_link else SqeType.SDMA

    def run(self, run: TaskRun) -> None:
        destination = Rows(self.destination, self.width, self.height, self.destination_pitch)
        source = Rows(self.source, self.width, self.height, self.source_pitch)
        copy_within_machine(run.agent, run.task.name, run.site, destination, source)


@task_kind(SqeType.SDMA, "QQIB")
@dataclass
class Fill(Command):
    address: int
    count: int
    value: int
    value_bytes: int = 1

    def run(self, run: TaskRun) -> None:
        fill(run.agent, run.task.name, run.site, self.address, self.count, self.value, self.value_bytes)
