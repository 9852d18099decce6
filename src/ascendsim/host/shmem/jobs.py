"""The hosts of one SHMEM job: how they find each other, and the rounds in which they all take part."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.host.shmem.definitions import Code
from ascendsim.isa.shmem.world import World, name_pes
from ascendsim.machine.problems.shmem import Camp, PesDisagree
from ascendsim.machine.sites import Site
from ascendsim.runtime.busy_ranks import BusyRanks, Rank
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.runtime import Runtime

if TYPE_CHECKING:
    from ascendsim.host.shmem.members import Member


class _Arrival(NamedTuple):
    deed: str  # completes "PE 1 ..."; the PEs must agree on it
    site: Site


class _Round:
    def __init__(self) -> None:
        self.arrivals: dict[int, _Arrival] = {}
        self.over = False
        self.discord = ""


class Job:
    def __init__(self, size: int) -> None:
        self.world = World(size)
        self.members: dict[int, Member] = {}
        self._round = _Round()

    def agree(
        self, host: HostThread, number: int, deed: str, seconds: float, conclude: Callable[[], None] | None = None
    ) -> None:
        """Wait for every PE to come with the same deed. The last to come calls `conclude` before any goes on."""
        current, size = self._round, self.world.size
        current.arrivals[number] = _Arrival(deed, host.site)
        if len(current.arrivals) == size:
            self._round, current.over = _Round(), True
            current.discord = _report_discord(host, current.arrivals)
            if conclude is not None and not current.discord:
                conclude()
        absent = name_pes([each for each in range(size) if each not in current.arrivals])
        try:
            host.wait(
                lambda: current.over,
                f"in {host.call_name} for the other PEs ({absent} had not come)",
                code=Code.TIMEOUT_ERROR,
                help="initialising, allocating and finalising are collective: every PE must do them, in one order",
                patience=seconds,
            )
        except CallError:
            del current.arrivals[number]
            raise
        if current.discord:
            raise CallError(Code.INVALID_VALUE, current.discord)


def _report_discord(host: HostThread, arrivals: dict[int, _Arrival]) -> str:
    camps: dict[str, list[int]] = {}
    for number in sorted(arrivals):
        camps.setdefault(arrivals[number].deed, []).append(number)
    if len(camps) == 1:
        return ""
    problem = PesDisagree([Camp(pes[0], name_pes(pes), deed, arrivals[pes[0]].site) for deed, pes in camps.items()])
    host.system.findings.report(problem)
    return host.system.findings.word(problem).message


class Jobs:
    """Get it with `runtime.state(Jobs)`."""

    def __init__(self, runtime: Runtime) -> None:
        self.forming: dict[Hashable, Job] = {}  # by their rendezvous key
        self.running: dict[Job, None] = {}
        self.unique_ids = 0
        runtime.parking.graces.append(BusyRanks(self._ranks))

    def _ranks(self) -> list[Rank]:
        return [(member.process, member.device) for job in self.running for member in job.members.values()]
