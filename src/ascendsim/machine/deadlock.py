"""Names a deadlock and ends it. Whoever drives the scheduler decides when nothing more can happen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ascendsim.machine.problems.deadlocks import Deadlock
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
    first, findings = waits[0], system.findings
    problem = Deadlock(waits)
    findings.report(problem, agent=first.agent)
    message = findings.word(problem).message
    for task in dict.fromkeys(wait.agent.task for wait in waits):
        if task is not None:
            task.fail(TaskFailed(Failure.DEADLOCK, f"{task.name} is in a deadlock at {first.site}: {message}"))
    return message
