"""Finds direct accesses to the memory of a device that only the network reaches."""

from __future__ import annotations

from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.ranks import OutOfReach


def is_out_of_reach(agent: Agent, allocation: Allocation) -> bool:
    task, system = agent.task, agent.system
    # What lies outside the machine's memory is data on its way, which belongs to no device.
    if task is None or task.uses_network or allocation.device is None or not system.memory.contains(allocation.address):
        return False
    return not system.network.reaches(task.queue.device.index, allocation.device)


def check_links(agent: Agent, instruction: Instruction) -> None:
    task, system = agent.task, agent.system
    for region in (*instruction.reads, *instruction.writes):
        if task is not None and isinstance(region.space, Allocation) and is_out_of_reach(agent, region.space):
            device, is_write = task.queue.device.index, region in instruction.writes
            problem = OutOfReach(instruction.name, device, region.space, is_write, system.chip.super_pods)
            system.findings.report(problem, at=instruction.site, agent=agent)
