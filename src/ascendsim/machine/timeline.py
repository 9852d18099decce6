"""What ran when, by the virtual clock. Kept only if somebody asks for it."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent
    from ascendsim.machine.tasks import Task

MOST_SLICES = 400_000


class Track(NamedTuple):
    device: int | None  # None for the host
    unit: str  # "vector core 3", "stream 1", "AI CPU worker 0"
    pipe: str = ""


class Slice(NamedTuple):
    track: Track
    start: float  # nanoseconds
    end: float
    name: str
    site: Site


class KernelTime(NamedTuple):
    name: str
    site: Site
    nanoseconds: float
    busy: dict[str, float]  # nanoseconds by pipe, on the core where that pipe was busiest


class Timeline:
    def __init__(self) -> None:
        self.slices: list[Slice] = []
        self.arrows: list[tuple[int, int]] = []  # from one slice to a later one that waited for it
        self.kernels: list[KernelTime] = []
        self.dropped = 0
        self._busy: dict[Task, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))

    def add(self, agent: Agent, start: float, name: str, site: Site) -> None:
        """Work that ends at the agent's present time."""
        track = track_of(agent)
        if agent.core is not None:
            self._busy[agent.core.task][track.unit, track.pipe] += agent.time - start
        if len(self.slices) < MOST_SLICES:
            agent.latest = len(self.slices)
            self.arrows += [(source, agent.latest) for source in dict.fromkeys(agent.waited_for)]
            self.slices.append(Slice(track, start, agent.time, name, site))
        else:
            self.dropped += 1
        agent.waited_for.clear()

    def link(self, agent: Agent, source: int) -> None:
        if self.slices[source].track != track_of(agent) and not self.dropped:
            agent.waited_for.append(source)

    def end_task(self, task: Task, start: float) -> None:
        self.add(task.agent, start, task.name, task.site)
        if task in self._busy:
            busiest: dict[str, float] = {}
            for (_, pipe), time in self._busy.pop(task).items():
                busiest[pipe] = max(time, busiest.get(pipe, 0))
            self.kernels.append(KernelTime(task.name, task.site, task.agent.time - start, busiest))


def track_of(agent: Agent) -> Track:
    if agent.task is None:
        return Track(None, "host")
    device = agent.task.queue.device.index
    if agent.core is not None and agent.pipe is not None:
        return Track(device, agent.core.name, agent.pipe.name)
    return Track(device, agent.label)
