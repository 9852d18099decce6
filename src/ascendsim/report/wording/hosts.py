"""Words for problems with how a host uses the runtime."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import hosts
from ascendsim.report.wording import wording


@wording
def dead_handle(it: hosts.DeadHandle) -> Words:
    return Words(
        f"{it.call} uses a destroyed {it.noun}",
        Note(it.used_at, "used here"),
        Note(it.destroyed_at, "destroyed here"),
        Note(it.created_at, "created here"),
    )


@wording
def lost_launch(it: hosts.LostLaunch) -> Words:
    return Words(f"kernel {it.kernel} is never launched: {it.error}", Note(it.site))
