"""Actions: scalar calls that repeat in every turn of a loop, with their core's state looked up beforehand."""

from __future__ import annotations

from ascendsim.machine.core import Core


class Action:
    """This one does nothing."""

    def run(self, core: Core) -> object:
        return None
