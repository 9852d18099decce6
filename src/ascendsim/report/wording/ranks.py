"""Words for problems between the ranks of a communicator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import ranks
from ascendsim.machine.sites import Site
from ascendsim.report.wording import wording

_MOST_LISTED = 8


def ranks_text(ranks: Iterable[int]) -> str:
    """Such as "rank 2", or "ranks 0, 1 and 4 to 7"."""
    runs: list[list[int]] = []
    for rank in sorted(set(ranks)):
        if runs and runs[-1][-1] == rank - 1:
            runs[-1].append(rank)
        else:
            runs.append([rank])
    parts = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    if len(parts) > _MOST_LISTED:
        parts[_MOST_LISTED:] = ["more"]
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return f"rank {listed}" if sum(map(len, runs)) == 1 else f"ranks {listed}"


def notes_by_rank(accounts: Iterable[tuple[int, Site, str]]) -> list[Note]:
    """One note for all ranks that do the same on the same line."""
    alike: dict[tuple[object, str], list[tuple[int, Site]]] = defaultdict(list)
    for rank, site, text in accounts:
        alike[site.place, text].append((rank, site))
    return [Note(each[0][1], f"{ranks_text(rank for rank, _ in each)}: {text}") for (_, text), each in alike.items()]


@wording
def destroyed_while_busy(it: ranks.DestroyedWhileBusy) -> Words:
    return Words(
        "a communicator is destroyed while a call on it may still be running",
        Note(it.destroyed_at, "destroyed here"),
        Note(it.queued_at, f"{it.call} is queued here"),
        help="synchronise the stream first",
    )


@wording
def not_shared(it: ranks.NotShared) -> Words:
    return Words(
        f"the {it.size} bytes at {it.argument} of {it.call} are not all in memory that rank {it.peer} shares",
        Note(it.acquired_at, "the channel is acquired here"),
        help="a channel reaches the peer's staging buffer, and the memory that the peer gave HcclChannelAcquire",
    )


@wording
def out_of_reach(it: ranks.OutOfReach) -> Words:
    return Words(
        f"{it.access} on device {it.device} {'writes' if it.write else 'reads'} {it.allocation.name}, "
        f"which is on device {it.allocation.device}, in another {'pod' if it.has_pods else 'server'}",
        Note(it.allocation.site, "allocated here"),
        help="only RoCE links the two devices: move the data through a channel, with HcommWriteOnThread or "
        "HcommReadOnThread, or with a built-in call",
    )


@wording
def notify_recorded_twice(it: ranks.NotifyRecordedTwice) -> Words:
    return Words(
        f"{it.notify} is recorded twice with no wait between, and holds only one record",
        Note(it.first, "recorded here"),
        Note(it.second, "and again here"),
        help="wait for an answer before recording again, or use another notify",
    )


@wording
def misaligned_reduction(it: ranks.MisalignedReduction) -> Words:
    return Words(f"{it.task} reduces {it.data_type}, and {it.address:#x} is not a multiple of {it.multiple}")


@wording
def collectives_differ(it: ranks.CollectivesDiffer) -> Words:
    return Words(
        f"ranks disagree on {it.subject}",
        *notes_by_rank(it.calls),
        help="all ranks must call the same collectives in the same order, with the same arguments",
    )


@wording
def messages_differ(it: ranks.MessagesDiffer) -> Words:
    return Words(
        f"ranks disagree on the {it.argument} of a message",
        *notes_by_rank(it.calls),
        help="sends and receives between two ranks pair up in order, and each pair must agree",
    )


@wording
def requests_conflict(it: ranks.RequestsConflict) -> Words:
    advice = "each rank needs a number and a device of its own. If the ranks belong on several servers, give --servers"
    return Words(it.conflict, *notes_by_rank(it.requests), help=advice)


@wording
def ranks_timed_out(it: ranks.RanksTimedOut) -> Words:
    return Words(
        f"{it.task} timed out waiting for {ranks_text(rank for rank, _, _ in it.missing)}",
        Note(it.site, it.waiting),
        *notes_by_rank(it.missing),
    )


@wording
def ranks_left(it: ranks.RanksLeft) -> Words:
    return Words(
        f"nothing can go on: {ranks_text(rank for rank, _, _ in it.lost)} left {it.communicator} too early",
        Note(it.site, it.waiting),
        *notes_by_rank(it.lost),
    )
