"""Says where the running work stands, for a run that is cut short."""

from __future__ import annotations

from collections import Counter

from ascendsim.machine.system import System

_MOST_LINES = 24


def describe_running_work(system: System) -> str:
    """Empty if the machine is idle. Takes no lock, since a kernel that never yields would be holding it."""
    rows = [
        (str(wait.site), f"waits {wait.reason}", wait.agent.where)
        for wait in list(system.scheduler.waits.values())
        if wait.agent.task is not None
    ]
    if not rows:
        return ""
    alike = Counter(row[:2] for row in rows)
    lines = ["ascendsim: work was still running:"]
    for site, doing, who in rows:
        if count := alike.pop((site, doing), 0):
            lines.append(f"  {site}   {who}{f' (and {count - 1} more)' if count > 1 else ''} {doing}")
    return "\n".join(lines[:_MOST_LINES]) + "\n"
