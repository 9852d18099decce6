"""Names a deadlock and ends it. Whoever drives the scheduler decides when nothing more can happen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ascendsim.machine.findings import Kind, Note
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.system import System
from ascendsim.machine.tasks import Failure, Task, TaskFailed


def hopeless_tasks(system: System) -> list[Task]:
    """With nothing ready to run: the tasks that no host and no other task could unblock."""
    internal: dict[Task, bool] = {}
    for wait in system.scheduler.waits.values():
        if wait.agent.task is not None:
            internal[wait.agent.task] = internal.get(wait.agent.task, True) and wait.internal
    return [task for task, hopeless in internal.items() if hopeless]


def declare_deadlock(system: System, tasks: Sequence[Task] | None = None, hosts: Iterable[Wait] = ()) -> str:
    """Report the waits of `tasks` (by default of all) and of `hosts` as one finding, and fail those tasks.

    Returns the finding's message.
    """
    waits = [wait for wait in system.scheduler.waits.values() if tasks is None or wait.agent.task in tasks]
    waits += hosts
    if not waits:
        return ""
    first = waits[0]
    message = f"nothing can go on: {first.agent.label} waits {first.reason}"
    system.findings.report(
        Kind.DEADLOCK,
        message,
        *_story(waits),
        help=next((wait.help for wait in waits if wait.help), ""),
        agent=first.agent,
    )
    for task in dict.fromkeys(wait.agent.task for wait in waits):
        if task is not None:
            task.fail(TaskFailed(Failure.DEADLOCK, f"{task.name} is in a deadlock at {first.site}: {message}"))
    return message


def _story(waits: Sequence[Wait]) -> list[Note]:
    """One note for each distinct wait, then one for each line that could have ended any."""
    alike = Counter((wait.site.place, wait.agent.label) for wait in waits)
    notes: list[Note] = []
    givers: list[Note] = []
    for wait in waits:
        count = alike.pop((wait.site.place, wait.agent.label), 0)
        if count:
            agent = wait.agent
            who = agent.label if agent.core is None else f"{agent.label} of {agent.core.name}"
            if agent.task is not None:
                who += f", device {agent.task.queue.device.index},"
            others = f" (and {count - 1} more like it)" if count > 1 else ""
            notes.append(Note(wait.site, f"{who} waits {wait.reason}{others}"))
            givers += wait.givers() if wait.givers else ()
    return notes + givers
