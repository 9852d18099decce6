"""The events through which checks watch the machine. This base class watches nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent
    from ascendsim.machine.core import Core
    from ascendsim.machine.findings import Note
    from ascendsim.machine.instructions import Instruction
    from ascendsim.machine.memory import Allocation
    from ascendsim.machine.regions import Region, Space
    from ascendsim.machine.sites import Site
    from ascendsim.machine.tasks import Task


class Observer:
    def access(self, agent: Agent, instruction: Instruction) -> Callable[[], None] | None:
        """`agent` is about to execute `instruction`. What this returns is called once it has."""
        return None

    def is_quiet(self, agent: Agent, instruction: Instruction) -> bool:
        """Whether these accesses, if made now, would certainly be of no interest."""
        return True

    def signal(self, agent: Agent) -> Any:
        """`agent` announces that its work so far is complete. The result comes back through `wait`."""

    def wait(self, agent: Agent, signal: Any) -> None:
        """Whatever `agent` does from now on comes after `signal`."""

    def join(self, signals: Sequence[Any]) -> Any:
        """One signal that stands for all of `signals`."""

    def follows(self, agent: Agent, signal: Any) -> bool:
        """Whether what `agent` does from now on comes after `signal`."""
        return True

    def issue(self, core: Core) -> Any:
        """Like `signal`, for what merely being issued later comes after: all but the scalar unit's pending stores."""

    def barrier(self, agent: Agent) -> None:
        """`agent`'s later work comes after its earlier work. For a scalar unit: its stores are complete."""

    def write_back(self, agent: Agent, region: Region | None, site: Site) -> None:
        """`agent` writes back and drops the cache lines that `region` touches, or all of them."""

    def unflushed(self, agent: Agent) -> None:
        """`agent` ends, and whether that writes back its cached stores is uncertain."""

    def discard_cache(self, agent: Agent) -> None:
        """`agent` ends by dropping its cache, with whatever it has not written back."""

    def spin(self, agent: Agent, regions: Sequence[Region], sites: Sequence[Site], poll: int | None = None) -> bool:
        """`agent` polls `regions` in vain. True if its next reads will see a write that was held back from it.

        `poll` is the same for the turns of one loop.
        """
        return False

    def last_writers(self, regions: Sequence[Region]) -> Sequence[Note]:
        """Where the latest small writes to `regions` were made, for a deadlock report."""
        return ()

    def hold_back(self, agent: Agent, region: Region, size: int) -> Callable[[], None] | None:
        """Before reads of `size` bytes within `region`: undo the writes that `agent` need not see yet.

        Returns what redoes them, if there were any. `access` does this by itself for an instruction that has `run`.
        """
        return None

    def allocate(self, allocation: Allocation, *, defined: bool) -> None:
        pass

    def define(self, region: Region) -> None:
        """Code that cannot be watched may have written `region`. That is no access, but its bytes count as defined."""

    def undefined_edges(self, space: Space) -> Sequence[int]:
        """Where each run of undefined bytes starts and ends, for native code that follows them itself."""
        return ()

    def free(self, allocation: Allocation, site: Site) -> None:
        pass

    def host_start(self, host: Agent) -> None:
        pass

    def task_submit(self, task: Task) -> None:
        pass

    def task_start(self, task: Task) -> None:
        pass

    def task_end(self, task: Task) -> None:
        """Also comes for a task that was discarded before its start."""

    def agents_start(self, task: Task, agents: Sequence[Agent]) -> None:
        """A core's pipes, or a single other agent, begin to work for `task`, after all that its own agent did."""

    def agents_end(self, task: Task, agents: Sequence[Agent]) -> None:
        pass

    def finish(self) -> None:
        """The program has ended."""
