"""Says where the running work stands, for a run that is cut short."""

from __future__ import annotations

from collections import Counter

from ascendsim.executor.sites import is_users_file
from ascendsim.machine.core import Core
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.sites import Site
from ascendsim.machine.system import System
from ascendsim.runtime.runtime import Runtime

_MOST_LINES = 24
_SECONDS_TO_PAUSE = 2.0


def describe_running_work(runtime: Runtime) -> str:
    """Empty if the machine is idle. A built kernel that ran meanwhile would starve the search for lines."""
    with runtime.paused(_SECONDS_TO_PAUSE):
        return _describe(runtime.system)


def _describe(system: System) -> str:
    waits = dict(system.scheduler.waits)
    rows = [(str(_site_of(core)), "runs", core.scalar.where) for core in system.running_cores() if _runs(core, waits)]
    rows += [(str(wait.site), f"waits {wait.reason}", wait.agent.where) for wait in waits.values() if wait.agent.task]
    if not rows:
        return ""
    alike = Counter(row[:2] for row in rows)
    lines = ["ascendsim: work was still running:"]
    for site, doing, who in rows:
        if count := alike.pop((site, doing), 0):
            lines.append(f"  {site}   {who}{f' (and {count - 1} more)' if count > 1 else ''} {doing}")
    return "\n".join(lines[:_MOST_LINES]) + "\n"


def _site_of(core: Core) -> Site:
    """A kernel may stand in the code that starts it, where only its launch is a line of the user's."""
    file, line = core.site.place
    return core.site if line and is_users_file(file) else core.task.site


def _runs(core: Core, waits: dict[object, Wait]) -> bool:
    return core.process is not None and not core.process.ended and core.process not in waits
