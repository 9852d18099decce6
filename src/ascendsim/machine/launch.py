"""What a launch is made of: its kernel, its arguments and its sizes. blocks.py runs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ascendsim.machine.chips import Arch
from ascendsim.machine.core import Program
from ascendsim.machine.extents import Extent
from ascendsim.support.mapping import round_up

MOST_BLOCKS = 65535


class Trap(Exception):
    """Ends a kernel with no finding: a trap, a failed assertion, an exception, a call that is not supported."""


class Overdue(BaseException):
    """Raised from outside in a Python kernel that has outlasted a timeout without calling the machine."""


@dataclass(frozen=True)
class CoreKernel:
    name: str
    # Makes one core's program from the launch's arguments: packed bytes for native code, anything for Python.
    program: Callable[[Any], Program]
    cubes: int = 0  # cores in a block: (0, 1), (1, 0), (1, 1) or (1, 2)
    vectors: int = 1
    mixed: bool = False  # built as a MIX type, even with one kind of core: hardware flags and extra cores need that
    auto_sync: bool = True
    flushes_cache: bool = True  # False under --cce-no-dcache-flush
    freed_reserves: tuple[str, ...] = ()  # each NAME of --cce-disable-NAME-reserved-ubuf
    batch: bool = False  # built with __schedmode__(1)
    arch: Arch | None = None  # what it was built for; None if it runs on any


class StackSizes(NamedTuple):
    """In bytes. The defaults are the runtime's."""

    core: int = 32 << 10
    thread: int = 1152

    def resized(self, core: int | None = None, thread: int | None = None) -> StackSizes:
        """Rounded up as the runtime does it. A core never gets less than the default."""
        return StackSizes(
            self.core if core is None else max(round_up(core, 16 << 10), StackSizes().core),
            self.thread if thread is None else round_up(thread, 128),
        )


@dataclass(frozen=True)
class Launch:
    kernel: CoreKernel
    blocks: int
    arguments: Any = b""
    dynamic_ub_bytes: int = 0
    batch_mode: bool = False  # asked for at the launch
    threads: tuple[int, int, int] | None = None  # of each block, for a whole SIMT kernel
    grid: tuple[int, int, int] | None = None  # whose product is `blocks`, likewise
    extents: tuple[Extent, ...] = ()  # as far as the host knows them
    stacks: StackSizes = StackSizes()  # noqa: RUF009
    hccl_contexts: tuple[int, ...] = ()  # what GetHcclContext gives

    @property
    def batch(self) -> bool:
        """Whether it starts only when cores for all its blocks are free."""
        return self.batch_mode or self.kernel.batch

    def program(self) -> Program:
        return self.kernel.program(self.arguments)
