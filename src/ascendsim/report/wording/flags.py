"""Words for misuses of events, buffer locks and cross-core flags."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import flags
from ascendsim.report.wording import wording

_PAIRS = "each lock needs its unlock, on the same pipe and in the same mode, before the next lock of that id"


@wording
def counter_overflow(it: flags.CounterOverflow) -> Words:
    return Words(
        f"cross-core flag {it.flag_id} can be set {it.limit + 1} times ahead of its waiter: its counter overflows",
        Note(it.set_at, "sets it"),
        *([] if it.waited_at is None else [Note(it.waited_at, "waits for it, and does not signal back in time")]),
        help=f"let the waiting core signal back before the counter fills, or use another id after each {it.limit} sets",
    )


@wording
def reserved_flag(it: flags.ReservedFlag) -> Words:
    return Words(
        "cross-core flags 11 to 14 are reserved in a kernel that calls SyncAll",
        Note(it.used_at, "uses one"),
        Note(it.sync_all_at, "uses them too"),
    )


@wording
def leftover_sets(it: flags.LeftoverSets) -> Words:
    return Words("a cross-core flag is set more often than it is waited for", Note(it.set_at, "sets it"))


@wording
def flag_id_cut(it: flags.FlagIdCut) -> Words:
    return Words(f"cross-core flag {it.flag_id} is cut to {it.flag_id % it.ids}: ids are 0 to {it.ids - 1}")


@wording
def one_kind_of_core(it: flags.OneKindOfCore) -> Words:
    return Words("SyncAll<false> waits for both kinds of core, and this kernel has only one")


@wording
def event_set_twice(it: flags.EventSetTwice) -> Words:
    return Words(
        f"{it.event} is set twice with no wait between",
        Note(it.set_at, "set it before"),
        help="a flag is one bit: wait for it first, or use another id",
    )


@wording
def event_left_set(it: flags.EventLeftSet) -> Words:
    return Words(
        f"{it.event} is still set when the kernel ends, so a later kernel's wait would pass too early",
        Note(it.set_at, "sets it"),
        help="wait for it before the kernel ends, or skip the last SetFlag",
    )


@wording
def bad_event_id(it: flags.BadEventId) -> Words:
    return Words(f"{it.event}: event ids are 0 to {it.ids - 1}")


@wording
def bad_lock_id(it: flags.BadLockId) -> Words:
    return Words(f"lock id {it.lock}: ids are 0 to {it.user_ids - 1}, and up to {it.all_ids - 1} are reserved")


@wording
def locked_twice(it: flags.LockedTwice) -> Words:
    return Words(f"lock {it.lock} is locked twice", Note(it.locked_at, "locked it before"), help=_PAIRS)


@wording
def lock_left_held(it: flags.LockLeftHeld) -> Words:
    return Words(f"lock {it.lock} is still held when the kernel ends", Note(it.locked_at, "locks it"), help=_PAIRS)


@wording
def not_locked(it: flags.NotLocked) -> Words:
    return Words(f"lock {it.lock} is unlocked without being locked", help=_PAIRS)


@wording
def unmatched_unlock(it: flags.UnmatchedUnlock) -> Words:
    return Words(
        f"the unlock of lock {it.lock} on {it.pipe.name} does not match its lock",
        Note(it.locked_at, f"locks it on {it.locked_on.name}"),
        help=_PAIRS,
    )


@wording
def no_free_buffer(it: flags.NoFreeBuffer) -> Words:
    return Words(
        f"AllocTensor waits for ever: all {it.buffers} buffers of {it.queue} are in use",
        help="call FreeTensor first, or give the queue more buffers",
    )


@wording
def empty_queue(it: flags.EmptyQueue) -> Words:
    return Words(f"DeQue on {it.queue} that is empty", help="each DeQue needs an earlier EnQue")
