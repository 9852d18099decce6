"""Words for problems among the threads of a SIMT block."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import threads
from ascendsim.report.wording import word, wording


@wording
def thread_race(it: threads.ThreadRace) -> Words:
    earlier, later = it.earlier, it.later
    is_symmetric = (earlier.write and later.write) or earlier.site.place == later.site.place
    return Words(
        f"{later.thread} {_verb(later)} byte {it.offset} of {it.space.name}, which {earlier.thread} of the same block "
        f"may still be {'writing' if earlier.write else 'reading'}",
        *(Note(side.site, f"{_verb(side)}, in {side.thread}") for side in (earlier, later)),
        help="give each thread its own element, use an atomic, or put asc_syncthreads() between them"
        if is_symmetric
        else "put asc_syncthreads() between them, or a fence and then a flag",
    )


def _verb(side: threads.ThreadSide) -> str:
    return "atomically changes" if side.atomic else "writes" if side.write else "reads"


@wording
def divergent_barrier(it: threads.DivergentBarrier) -> Words:
    return Words(
        f"{it.arrived} of the {it.threads} threads of {it.block} reach a barrier; "
        f"{it.stray} {'has ended' if it.stray_site is None else 'waits at another'}",
        Note(it.site, f"{it.waiter} waits here"),
        *([] if it.stray_site is None else [Note(it.stray_site, f"{it.stray} waits here")]),
        help="every thread must reach the same barrier: guard the work, not the barrier",
    )


@wording
def over_launch_bound(it: threads.OverLaunchBound) -> Words:
    return Words(
        f"{it.threads} threads start a function whose launch bound is {it.bound}",
        Note(it.started_at, "started here"),
        help="raise __launch_bounds__, which is 1024 unless given and at most 2048",
    )


@wording
def in_thread(it: threads.InThread) -> Words:
    words = word(it.problem)
    return Words(f"{words.message}, in {it.thread}", *words.notes, help=words.help)
