"""The cross-core flags that Matmul objects take in a mixed kernel: two for each, from 0 up."""

from __future__ import annotations

from ascendsim.machine.core import Core
from ascendsim.machine.problems.inner import MatmulFlagUsed
from ascendsim.machine.sites import Site

_MOST_OBJECTS = 4


class MatmulFlags:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._objects: list[Site] = []

    def add_object(self) -> None:
        if len(self._objects) < _MOST_OBJECTS:
            self._objects.append(self._core.site)

    def use(self, flag_id: int) -> None:
        """The kernel itself sets or waits for this flag."""
        if flag_id < 2 * len(self._objects):
            self._core.report(MatmulFlagUsed(flag_id, len(self._objects), self._objects[flag_id // 2]))
