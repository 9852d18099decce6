"""Words for races and for faults of the scalar cache."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.problems import races
from ascendsim.machine.problems.races import Side, Staleness
from ascendsim.report.wording import wording

_CLEAN = "DataCacheCleanAndInvalid"
_STALENESS = {
    Staleness.NOT_WRITTEN_BACK: (
        "may still be in the writer's cache",
        "call {publish} after the store, before whatever tells the reader",
    ),
    Staleness.NOT_FENCED: (
        "may still be on its way to memory",
        "call DataSyncBarrier between the data's store or write-back and the flag's",
    ),
    Staleness.NOT_INVALIDATED: (
        "is newer than the line in the reader's cache",
        f"call {_CLEAN} on it before the read, and in each turn of a poll",
    ),
    Staleness.DROPPED: (
        "was dropped with its kernel's cache",
        f"call {_CLEAN} before the kernel ends, or build without --cce-no-dcache-flush",
    ),
    Staleness.NO_BARRIER_AT_END: ("may not be visible yet", "call DataStoreBarrier() after it"),
    Staleness.NO_BARRIER_BEFORE_FLAG: (
        "may become visible after the flag",
        "call DataStoreBarrier() between it and the store that the reader polls for",
    ),
}


@wording
def race(it: races.Race) -> Words:
    earlier, later = it.earlier, it.later
    message = (
        f"{later.name} {_verb(later)} {later.region.size} bytes of {later.region.space.name} "
        f"that {earlier.name} may still be {'writing' if earlier.write else 'reading'}"
    )
    notes = [_note(earlier, later), _note(later, earlier)]
    if earlier.task is not later.task:
        for task in (task for task in (earlier.task, later.task) if task is not None):
            if task.site.place not in (earlier.site.place, later.site.place):
                notes.append(Note(task.site, f"queues {task.name} on {task.queue.label}"))
            if task.replayed_at is not None:
                notes.append(Note(task.replayed_at, "replays the graph"))
    advice = _advice(it)
    if it.stale_poll is not None:
        notes.append(Note(it.stale_poll, "this poll passed at once, on a value from an earlier round"))
        advice = (
            "a flag that still holds the last round's value orders nothing: give each round a value of its own, "
            f"or clear the flag that was polled before it is raised again. If that poll is right, {advice}"
        )
    elif it.is_overtaken:
        message += ": the next round's write can overtake this round's read"
        advice = (
            "the reader waits for the data, but the writer does not wait for the reader: add a signal back, "
            "which the reader gives after its read, and the writer waits for before it writes these bytes again"
        )
    if it.dump is not None:
        notes.append(Note(it.dump, "waits for all pipes, so it hides this race until it is removed"))
    return Words(message, *notes, help=advice)


def _advice(it: races.Race) -> str:
    if len(it.events) == 1:
        return f"between them put {_event(*it.events[0])}"
    if it.events:
        return f"{len(it.events)} waits are missing: put " + "; and ".join(
            f"{_event(source, target)} from {source.name} to {target.name}" for source, target in it.events
        )
    first, second = it.earlier.task, it.later.task
    if advice := next((task.queue.advice for task in (first, second) if task and task.queue.advice), ""):
        return advice
    if first is None or second is None:
        return "synchronise the stream before the host touches this memory, or queue the copy on that stream"
    if first is second:
        return "order the cores with SyncAll, a cross-core flag or a flag in memory, or give each its own bytes"
    if first.queue.device is second.queue.device:
        return "record an event after the one, and then make the other's stream wait for it"
    return "raise a flag only once the data is written, and touch the data only after waiting for this round's flag"


def _event(source: PipeId, target: PipeId) -> str:
    if source is target:
        return f"PipeBarrier<PIPE_{source.name}>()"
    event = f"<HardEvent::{source.name}_{target.name}>(id)"
    return f"SetFlag{event} and WaitFlag{event}"


def _verb(side: Side) -> str:
    return "writes" if side.write else "reads"


def _note(side: Side, other: Side | None = None) -> Note:
    """Names as much of its place as sets it apart from `other`."""
    place = side.agent
    if other is not None and other.owner is not side.owner and side.task is not None:
        if side.core:
            place += f" of {side.core}"
        if other.task is not side.task:
            place += f", device {side.task.queue.device.index}"
    return Note(side.site, f"{_verb(side)}, on {place}")


@wording
def missable_flag(it: races.MissableFlag) -> Words:
    return Words(
        "a flag is taken back before its reader is known to have seen it, so a slow poll would miss it",
        Note(it.polled_at, "polls it"),
        Note(it.raised_at, "raises it"),
        Note(it.lowered_at, "puts its old value back"),
        help="give each round a value of its own, or wait for the reader's answer before reusing the flag",
    )


@wording
def freed_in_use(it: races.FreedInUse) -> Words:
    allocation, task = it.allocation, it.access.task
    return Words(
        f"{allocation.size} bytes of {allocation.name} are freed while {it.access.name} may still use them",
        _note(it.access),
        Note(it.freed_at, "freed here"),
        Note(allocation.site, "allocated here"),
        *([] if task is None or task.replayed_at is None else [Note(task.replayed_at, "replays the graph")]),
        help="free memory only after waiting for the work that uses it",
    )


@wording
def stale_read(it: races.StaleRead) -> Words:
    write, read = it.write, it.read
    why, advice = _STALENESS[it.why]
    return Words(
        f"{read.name} may read old bytes of {read.region.space.name}: what {write.name} wrote {why}",
        _note(write, read),
        _note(read, write),
        help=advice.format(publish="DataStoreBarrier" if write.pipe is None else _CLEAN),
    )


@wording
def lost_write(it: races.LostWrite) -> Words:
    return Words(
        f"{it.cached.name} dirties a {it.line_bytes}-byte cache line, whose write-back may undo what {it.other.name} "
        "writes to it",
        _note(it.cached, it.other),
        _note(it.other, it.cached),
        help=f"give each writer its own {it.line_bytes} bytes, write with DataCopyPad, or order them around {_CLEAN}",
    )
