"""Words for misuses of events, buffer locks and cross-core flags."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import flags
from ascendsim.report.wording import wording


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
