"""How checks watch the machine. This base class watches nothing.

An `Observer` hears events, which return nothing and change nothing in the machine. Since only the checks keep the
clocks, it also makes the signals that carry them, and answers a few questions about order.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent
    from ascendsim.machine.core import Core
    from ascendsim.machine.instructions import Instruction
    from ascendsim.machine.memory import Allocation
    from ascendsim.machine.plans import Plan, Transfer, WriteTransfer
    from ascendsim.machine.polls.waits import Polled
    from ascendsim.machine.polls.write_history import Write
    from ascendsim.machine.regions import Region, Space
    from ascendsim.machine.tasks import Task


class CounterSet(NamedTuple):
    """One core's set of a cross-core flag."""

    site: Site
    flag_id: int
    number: int  # among that core's sets of the flag, from 1
    limit: int  # how many sets a counter holds
    counters: Sequence[object]  # of the cores that wait for it


class Observer:
    # Signals

    def signal(self, agent: Agent) -> Any:
        """`agent` announces that its work so far is complete. The result comes back through `wait`."""

    def signal_again(self, agent: Agent, spent: Any) -> Any:
        """As `signal`, for a pipe. It may reuse `spent`: None, or an earlier signal that nobody holds any more."""
        return self.signal(agent)

    def issue(self, core: Core) -> Any:
        """Like `signal`, for what merely being issued later comes after: all but the scalar unit's pending stores."""

    def join(self, signals: Sequence[Any]) -> Any:
        """One signal that stands for all of `signals`."""

    # Questions

    def follows(self, agent: Agent, signal: Any) -> bool:
        """Whether what `agent` does from now on comes after `signal`."""
        return True

    def has_seen(self, agent: Agent, write: Write) -> bool:
        """Whether `agent` must get the bytes of `write`: it comes after it, or its own core made it."""
        return True

    def has_ended_for(self, agent: Agent | None, write: Write) -> bool:
        """Whether `agent` comes after the whole task of `write`. None stands for every present and future agent."""
        return True

    def is_in_cache(self, write: Write) -> bool:
        """Whether `write` has yet to be written back."""
        return False

    def accepts(self, agent: Agent, plan: Plan, transfer: Transfer | None) -> bool:
        """Whether a pipe's plan, if run now, is certainly of no interest. `transfer` is its access to device memory.

        True stands for the events `access` and `accessed`. After False, those come as for any instruction.
        """
        return True

    def undefined_edges(self, space: Space) -> Sequence[int]:
        """Where each run of undefined bytes starts and ends, for native code that follows them itself."""
        return ()

    # Events

    def access(self, agent: Agent, instruction: Instruction) -> None:
        """`agent` is about to execute `instruction`."""

    def write_logged(self, write: Write, whole: Region) -> None:
        """The machine has logged that instruction's write of `whole`, or a part of it."""

    def transfer_logged(self, write: Write, transfer: WriteTransfer) -> None:
        """The log has made a write of a transfer that was accepted earlier."""

    def accessed(self, agent: Agent) -> None:
        """`agent` has executed the instruction."""

    def wait(self, agent: Agent, signal: Any) -> None:
        """Whatever `agent` does from now on comes after `signal`."""

    def barrier(self, agent: Agent) -> None:
        """`agent`'s later work comes after its earlier work. For a scalar unit: its stores are complete."""

    def write_back(self, agent: Agent, region: Region | None, site: Site) -> None:
        """`agent` writes back and drops the cache lines that `region` touches, or all of them."""

    def unflushed(self, agent: Agent) -> None:
        """`agent` ends, and whether that writes back its cached stores is uncertain."""

    def discard_cache(self, agent: Agent) -> None:
        """`agent` ends by dropping its cache, with whatever it has not written back."""

    def dump(self, core: Core) -> None:
        """`core` dumps a tensor. On the chip that waits for all its pipes, which a program should not rely on."""

    def counter_set(self, agent: Agent, counter_set: CounterSet) -> None:
        pass

    def counter_taken(self, agent: Agent, counter: object, site: Site) -> None:
        """`agent` has waited for a cross-core flag."""

    def poll_start(self, agent: Agent, polled: Polled) -> None:
        """A line of `agent` spins on an allocation for the first time. The machine keeps `polled` up to date."""

    def poll_sees(self, agent: Agent, write: Write) -> None:
        """A loop is shown `write`, and comes after it unless `poll_goes_on` follows."""

    def poll_goes_on(self, agent: Agent, writes: Sequence[Write]) -> None:
        """The loop that has seen `writes` did not wait for them."""

    def poll_waited(self, agent: Agent, site: Site, write: Write) -> None:
        """The loop that has seen `write` at `site` did wait for it."""

    def poll_end(self, agent: Agent, site: Site, write: Write) -> None:
        """The loop has ended on `write`."""

    def allocate(self, allocation: Allocation, *, defined: bool) -> None:
        pass

    def define(self, region: Region) -> None:
        """Code that cannot be watched may have written `region`. That is no access, but its bytes count as defined."""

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
