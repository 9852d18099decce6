"""Words for a host's own use of pinned memory while a queued task may be using it."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import pinned
from ascendsim.report.wording import wording


@wording
def early_host_access(it: pinned.EarlyHostAccess) -> Words:
    host, task, doing = ("uses", "writes", "writing") if it.fills else ("changes", "reads", "reading")
    notes = [Note(it.queued_at, f"{task}, on {it.stream}")]
    if it.replayed_at is not None:
        notes.append(Note(it.replayed_at, "replays it"))
    if it.touched_at is not None:
        notes.append(Note(it.touched_at, f"{host} the memory, on the host"))
    return Words(
        f"the host {host} {it.memory} while {it.task} may still be {doing} {it.size} bytes of it",
        *notes,
        help="with pinned memory the call only queues the work: wait for the stream, or for an event after it, first",
    )
