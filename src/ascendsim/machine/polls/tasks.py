"""A stream's task that waits for a value in memory. It is a poll by definition."""

from __future__ import annotations

from collections.abc import Callable

from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.polls.parking import Parking
from ascendsim.machine.polls.waits import Waits, whole
from ascendsim.machine.regions import Region
from ascendsim.machine.tasks import Task


def wait_for_value(task: Task, region: Region, holds: Callable[[int], object], reason: Callable[[int], str]) -> None:
    """Block `task` until the number in `region` is one that `holds`. `reason` completes "waits ..." for a number."""
    agent: Agent = task.agent
    log, waits, parking, read = task.system.write_log, Waits(agent), Parking(agent), whole(task.site, region)
    log.watch(task, [region])
    try:
        while True:
            agent.perform(Instruction(task.name, [region], site=task.site, flag=True))
            value = int.from_bytes(log.seen_by(agent, region), "little")
            if holds(value):
                waits.end()
                return
            if (write := waits.next_write(read)) is not None:
                waits.show(write, [read], None)
            else:
                wait = parking.wait([region], task.site, reason(value))
                parking.park([region], wait, endless=True, has_news=lambda: waits.next_write(read) is not None)
    finally:
        log.unwatch(task)
