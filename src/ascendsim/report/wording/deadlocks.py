"""Words for deadlocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import deadlocks
from ascendsim.machine.scheduler import Wait
from ascendsim.report.wording import word, wording

_MOST_NAMED = 4


@wording
def deadlock(it: deadlocks.Deadlock) -> Words:
    """One note for each distinct wait, then one for each line that could have ended any."""
    alike = Counter((wait.site.place, wait.agent.label) for wait in it.waits)
    notes: list[Note] = []
    givers: list[Note] = []
    causes: list[Words] = []
    for wait in it.waits:
        if count := alike.pop((wait.site.place, wait.agent.label), 0):
            others = f" (and {count - 1} more like it)" if count > 1 else ""
            notes.append(Note(wait.site, f"{_who(wait)} waits {wait.reason}{others}"))
            givers += wait.givers() if wait.givers else ()
            for cause in wait.causes() if wait.causes else ():
                causes.append(word(cause))
                givers += causes[-1].notes
    first = it.waits[0]
    message = f"nothing can go on: {first.agent.label} waits {first.reason}"
    if reason := next((cause.message for cause in causes if cause.message), ""):
        message += f", and {reason}"
    advice = [*(cause.help for cause in causes), *(wait.help for wait in it.waits)]
    return Words(message, *notes, *givers, help=next(filter(None, advice), ""))


def _who(wait: Wait) -> str:
    agent = wait.agent
    who = agent.label if agent.core is None else f"{agent.label} of {agent.core.name}"
    return who if agent.task is None else f"{who}, device {agent.task.queue.device.index},"


@wording
def unchanged_flag(it: deadlocks.UnchangedFlag) -> Words:
    texts = {True: "wrote it, but never wrote its cache line back", False: "wrote it last"}
    return Words("", *(Note(write.site, texts[write.is_in_cache]) for write in it.last_writes))


@wording
def absent_cores(it: deadlocks.AbsentCores) -> Words:
    notes = [Note(it.site, f"{_names(it.returned)} returned before getting here")] if it.returned else []
    if it.elsewhere:
        notes.append(Note(it.site, f"{_names(it.elsewhere)} never got here"))
    if it.unstarted:
        notes.append(Note(it.launched_at, f"{it.unstarted} of its {it.blocks} blocks have no core"))
    if not it.returned:
        return Words("", *notes)
    return Words(
        f"{len(it.returned)} {'cores have' if len(it.returned) > 1 else 'core has'} returned without signalling",
        *notes,
        help="a core with no work must still give each signal that the others count: skip its work, not the barrier or "
        "the flag, or launch only the blocks that have work",
    )


def _names(cores: Sequence[str]) -> str:
    more = len(cores) - _MOST_NAMED
    return ", ".join(cores[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
