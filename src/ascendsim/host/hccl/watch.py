"""Looks after ranks that meet in memory, where the machine sees only kernels that poll."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.host.hccl.groups import Group, Member
from ascendsim.machine.findings import Finding, Kind
from ascendsim.report.wording.ranks import notes_by_rank
from ascendsim.runtime.busy_ranks import BusyRanks, Rank
from ascendsim.runtime.runtime import Runtime


class Watch:
    """Get it with `runtime.state(Watch)`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._groups: dict[Group, None] = {}
        self._grace = BusyRanks(self._present_ranks)
        runtime.parking.graces.append(self._grace)
        # First, so that the reporter prints what it adds.
        runtime.system.findings.listeners.insert(0, self._name_absent_ranks)

    def add(self, group: Group) -> None:
        if group not in self._groups:
            self._groups = {each: None for each in self._groups if any(m.alive for m in each.members.values())}
            self._grace.restart()
            self._groups[group] = None

    def _connected_members(self) -> list[Member]:
        return [member for group in self._groups if group.has_channels for member in group.members.values()]

    def _present_ranks(self) -> list[Rank]:
        return [(member.process, member.device) for member in self._connected_members() if member.departure is None]

    def _name_absent_ranks(self, findings: Sequence[Finding]) -> None:
        for finding in findings:
            polling_devices = {device for device, _ in finding.cores}
            if finding.kind is not Kind.DEADLOCK or not polling_devices:
                continue
            members = self._connected_members()
            groups = {member.group for member in members if member.device in polling_devices}
            working = {stream.device for stream in self._runtime.busy_streams} | polling_devices
            absent = [member for member in members if member.group in groups and member.device not in working]
            finding.notes += notes_by_rank(
                (member.rank, *(member.departure or (member.created_at, "joined here, and has no work queued")))
                for member in absent
            )
