"""Looks after ranks that meet in memory, where the machine sees only kernels that poll."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ascendsim.hccl._groups import Group, Member, notes_by_rank
from ascendsim.machine.findings import Finding, Kind
from ascendsim.runtime.parking import BusyThread
from ascendsim.runtime.runtime import Runtime

_GRACE = 2.0  # seconds for which work is held for a busy rank


class Watch:
    """Get it with `runtime.state(Watch)`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._groups: dict[Group, None] = {}
        self._busy_since: dict[Member, tuple[int, float]] = {}  # how much it had submitted, and when that was seen
        runtime.parking.graces.append(self._grace)
        # First, so that the reporter prints what it adds.
        runtime.system.findings.listeners.insert(0, self._name_absent_ranks)

    def add(self, group: Group) -> None:
        if group not in self._groups:
            self._groups = {each: None for each in self._groups if any(m.alive for m in each.members.values())}
            self._busy_since.clear()
            self._groups[group] = None

    def _connected_members(self) -> list[Member]:
        return [member for group in self._groups if group.has_channels for member in group.members.values()]

    def _grace(self, busy: Sequence[BusyThread]) -> float:
        """Lets every rank queue its kernel before any runs: else the hosts' waits would hide races between them."""
        contexts = [each.thread.current_context for each in busy if each.thread is not None]
        places, now = {(context.process, context.device) for context in contexts if context}, time.monotonic()
        for member in self._connected_members():
            if member.departure is not None or (member.process, member.device) not in places:
                self._busy_since.pop(member, None)
                continue
            submitted = sum(stream.submitted for stream in member.process.streams if stream.device == member.device)
            if self._busy_since.get(member, (-1, now))[0] != submitted:
                self._busy_since[member] = (submitted, now)
            if now < self._busy_since[member][1] + _GRACE:
                return _GRACE
        return 0.0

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
