"""What a kernel asks of its rank's server."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ascendsim.machine.sites import Site


class Command(IntEnum):
    """The members of HcclCMDType that `Hccl<>` has a call for, under the names of those calls."""

    AllReduce = 2
    AllGather = 6
    ReduceScatter = 7
    AlltoAllV = 8
    AlltoAll = 10
    BatchWrite = 18
    AlltoAllvWrite = 20


class TaskTiling(NamedTuple):
    """What matters of an Mc2CcTiling."""

    group: str | None = None  # None with the deprecated tilings, which a kernel does not pass on
    skips_local_copy: bool = False
    step_size: int = 0
    converts: bool = False  # its source and result types differ


class Share(NamedTuple):
    """One peer's part in an AlltoAllV, in elements."""

    send_count: int
    send_offset: int
    receive_count: int
    receive_offset: int


@dataclass(frozen=True, kw_only=True)
class Message:
    """One prepared task. It runs in steps: one for each repeat, and with a step size one for each peer too."""

    command: Command
    site: Site
    tiling: TaskTiling
    send: int  # for BatchWrite, its items
    count: int
    receive: int = 0  # for AlltoAllvWrite, the offset in the peers' windows
    data_type: int = 0
    op: int = 0
    stride: int = 0
    repeat: int = 1
    shares: Sequence[Share] = ()
    lists: tuple[int, int] = (0, 0)  # where AlltoAllvWrite has its offsets and its sizes

    @property
    def step_size(self) -> int:
        """How many steps one Commit or Wait stands for. 0 unless the task runs peer by peer."""
        return self.tiling.step_size if self.command is Command.AlltoAllV else 0

    @property
    def steps(self) -> int:
        return self.repeat * (len(self.shares) if self.step_size else 1)
