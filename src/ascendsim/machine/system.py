"""The whole machine: every device of a job, their memory, and the scheduler that advances them."""

from __future__ import annotations

from collections.abc import Callable

from ascendsim.machine.agents import Agent
from ascendsim.machine.chips import Chip
from ascendsim.machine.core import Core
from ascendsim.machine.devices import Device
from ascendsim.machine.findings import Findings
from ascendsim.machine.lowering import STEP_RUNNER
from ascendsim.machine.memory import Memory
from ascendsim.machine.network import Network
from ascendsim.machine.observer import Observer
from ascendsim.machine.polls.writes import WriteLog
from ascendsim.machine.regions import POISON
from ascendsim.machine.scheduler import Scheduler
from ascendsim.machine.timeline import Timeline

MOST_DEVICES = 1024
REPLAYS = STEP_RUNNER is not None  # whether plans take the quick path; the other is the reference


class System:
    """Not thread-safe: the runtime lets one thread in at a time."""

    def __init__(
        self,
        chip: Chip,
        device_count: int = 8,
        seed: int | None = None,
        observer: Callable[[Findings], Observer] | None = None,
        fresh_byte: int = POISON,
        servers: int = 1,  # among which the devices are shared out
    ) -> None:
        if not 1 <= device_count <= MOST_DEVICES:
            raise ValueError(f"a machine has 1 to {MOST_DEVICES} devices, not {device_count}")
        self.chip = chip
        self.fresh_byte = fresh_byte  # what device memory and on-chip buffers hold until they are written
        self.cycle_time = 1000 / chip.megahertz  # nanoseconds
        self.replays = REPLAYS
        self.replayed = 0  # how many plans have taken the quick path
        self.findings = Findings()
        self.timeline: Timeline | None = None  # set it before any work, to have one
        self.observer = observer(self.findings) if observer else Observer()
        self.write_log = WriteLog(self.observer)
        self.scheduler = Scheduler(seed)
        self.devices = [Device(self, index) for index in range(device_count)]
        self.network = Network(chip, device_count, servers)
        self.memory = Memory(self)
        # One agent for all hosts: they order themselves in ways that the machine cannot see.
        self.host = Agent(self, "the host")
        self.observer.host_start(self.host)

    def running_cores(self) -> list[Core]:
        """Safe enough to call from another thread, to show where a stuck program stands."""
        runs = [run for device in self.devices for run in list(device.running)]
        return [core for run in runs for block in list(run.blocks.values()) for core in block.cores]

    def close(self) -> None:
        """Call it on the thread that runs the scheduler."""
        self.scheduler.close()
        self.observer.finish()
        self.findings.flush()
        self.write_log.close()
        self.memory.close()
