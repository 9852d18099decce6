"""Words for problems in a kernel's use of `Hccl<>`."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import mc2
from ascendsim.report.wording import wording


@wording
def broken_rule(it: mc2.BrokenRule) -> Words:
    return Words(it.rule, it.earlier)


@wording
def two_submitters(it: mc2.TwoSubmitters) -> Words:
    return Words(
        "two Hccl objects give tasks to the server of one communicator",
        Note(it.first_at, f"{it.first_core} prepares a task here, and now {it.second_core} prepares one too"),
        help="use one object for each context, and call it on cube cores or on vector cores, not on both; "
        "or name one core with an HcclServerConfig",
    )


@wording
def wait_before_commit(it: mc2.WaitBeforeCommit) -> Words:
    return Words(
        f"Wait returns -1 at once, since this core has not committed another repeat of {it.task}",
        Note(it.waited_at, "does not wait"),
        Note(it.prepared_at, "prepared here"),
        help="every core that calls Wait must first call Commit, once for each repeat",
    )


@wording
def early_finalize(it: mc2.EarlyFinalize) -> Words:
    return Words(
        "Finalize may clear the server's counters while another core still waits on them, and that core then hangs",
        Note(it.finalized_at, "finalizes, on the submitting core"),
        Note(it.waited_at, "waits, on another core"),
        help="put SyncAll, or cross-core flags, between the last Wait and Finalize",
    )


@wording
def not_finalized(it: mc2.NotFinalized) -> Words:
    return Words(
        "the kernel ends without Finalize, so the server never stops",
        Note(it.prepared_at, f"{it.task} is prepared here"),
        help="call Finalize on the core that prepared the tasks",
    )
