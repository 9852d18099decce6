"""What a thread can do besides loads and stores. C++ threads have these natively, in ascendsim/simt.h."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np

from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, bfloat16, float16, float32, int32, int64, uint32, uint64
from ascendsim.isa.simt.blocks import WARP_SIZE, BlockShape
from ascendsim.isa.simt.support import bad_shuffle_width
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.sites import Site

_SIMT: dict[str, Any] = {"namespace": "", "needs": "simt", "by_hand": True}
_INTEGERS = [int32, uint32, int64, uint64]
_WORDS, _NUMBERS = [*_INTEGERS, float32], [*_INTEGERS, float32, float16, bfloat16]


class RunningThread(ABC):
    """What an operation gets in place of the core when a SIMT thread calls it.

    It has the members that a thread shares with its core, and no pipes, queues or modes.
    """

    def __init__(self, core: Core, shape: BlockShape) -> None:
        self._core, self.shape = core, shape
        self.consulted = False
        self.system, self.chip, self.arch, self.device = core.system, core.chip, core.arch, core.device
        self.task, self.launch, self.block, self.block_index = core.task, core.launch, core.block, core.block_index
        self.kind, self.name, self.sub_block, self.sub_blocks = core.kind, core.name, core.sub_block, core.sub_blocks
        self.storage, self.has, self.buffer, self.buffer_at = core.storage, core.has, core.buffer, core.buffer_at
        self.region, self.state, self.report = core.region, core.state, core.report

    @property
    def site(self) -> Site:
        return self._core.site

    @site.setter
    def site(self, site: Site) -> None:
        self._core.site = site

    @contextmanager
    def refusing_scalar_operations(self) -> Iterator[None]:
        """Around a thread's code: an operation that needs any other member of the core is refused."""
        try:
            yield
        except AttributeError as error:
            if error.obj is not self:
                raise
            raise InvalidArgument("a thread uses an operation that only the scalar unit has") from None

    @property
    @abstractmethod
    def rank(self) -> int:
        """Its place in the block, x first."""

    @abstractmethod
    def access(self, instruction: Instruction) -> None: ...

    @abstractmethod
    def meet_block(self) -> None: ...

    @abstractmethod
    def meet_warp(self, offer: Any) -> Mapping[int, Any]:
        """What each active lane has brought."""

    @abstractmethod
    def thread_fence(self, *, device: bool) -> None: ...


def thread_on(core: object) -> RunningThread:
    if not isinstance(core, RunningThread):
        raise InvalidArgument("a thread's operation is used where no SIMT thread runs")
    return core


@scalar_call("void asc_syncthreads()", python=["syncthreads", "thread_barrier"], **_SIMT)
def syncthreads(core: Core) -> None:
    thread_on(core).meet_block()


@scalar_call("void asc_threadfence()", python="threadfence", **_SIMT)
def threadfence(core: Core) -> None:
    thread_on(core).thread_fence(device=True)


@scalar_call("void asc_threadfence_block()", python="threadfence_block", **_SIMT)
def threadfence_block(core: Core) -> None:
    thread_on(core).thread_fence(device=False)


@scalar_call("int32_t laneid()", python="lane_id", **_SIMT)
def lane_id(core: Core) -> int:
    return thread_on(core).rank % WARP_SIZE


def _atomic(core: Core, address: Pointer, change: Callable[[Any], Any], *, overwrites: bool = False) -> Scalar:
    thread, dtype = thread_on(core), address.dtype
    region = address.tensor(core).region(core, dtype.itemsize, write=True, align=dtype.itemsize)
    if region.space.on_chip and dtype.itemsize == 8:
        raise InvalidArgument("a 64-bit atomic on UB, where they take 32 bits")
    old: list[Scalar] = []

    def run() -> None:
        element = region.load(dtype.numpy)
        old.append(element.item())
        element[0] = change(element[0])

    thread.access(Instruction("", [region], [region], run, site=core.site, atomic=True, flag=overwrites))
    return old[0]


def _declare_atomic(name: str, combine: Callable[[Any, Any], Any], types: list[DataType]) -> None:
    prototype = f"template <typename T> T asc_atomic_{name}(T* address, T val)"

    @scalar_call(prototype, python=f"atomic_{name}", types=Types((), types), **_SIMT)
    def atomic(core: Core, address: Pointer, val: Scalar) -> Scalar:
        return _atomic(core, address, lambda old: combine(old, address.dtype.convert(val)), overwrites=name == "exch")


_declare_atomic("add", operator.add, _NUMBERS)
_declare_atomic("sub", operator.sub, _WORDS)
_declare_atomic("exch", lambda old, value: value, _WORDS)
_declare_atomic("max", max, _NUMBERS)
_declare_atomic("min", min, _NUMBERS)
_declare_atomic("inc", lambda old, limit: 0 if old >= limit else old + 1, [uint32, uint64])
_declare_atomic("dec", lambda old, limit: limit if old == 0 or old > limit else old - 1, [uint32, uint64])
_declare_atomic("and", operator.and_, _INTEGERS)
_declare_atomic("or", operator.or_, _INTEGERS)
_declare_atomic("xor", operator.xor, _INTEGERS)


@scalar_call(
    "template <typename T> T asc_atomic_cas(T* address, T compare, T val)",
    python="atomic_cas",
    types=Types((), _WORDS),
    **_SIMT,
)
def atomic_cas(core: Core, address: Pointer, compare: Scalar, val: Scalar) -> Scalar:
    expected = address.dtype.convert(compare).tobytes()
    return _atomic(core, address, lambda old: address.dtype.convert(val) if old.tobytes() == expected else old)


@scalar_call("uint32_t asc_ballot(int32_t predicate)", python="ballot", **_SIMT)
def ballot(core: Core, predicate: int) -> int:
    return sum(1 << lane for lane, vote in thread_on(core).meet_warp(predicate).items() if vote)


@scalar_call("uint32_t asc_activemask()", python="active_mask", **_SIMT)
def active_mask(core: Core) -> int:
    return ballot(core, True)


@scalar_call("int32_t asc_all(int32_t predicate)", python="warp_all", **_SIMT)
def warp_all(core: Core, predicate: int) -> bool:
    return not ballot(core, not predicate)


@scalar_call("int32_t asc_any(int32_t predicate)", python="warp_any", **_SIMT)
def warp_any(core: Core, predicate: int) -> bool:
    return bool(ballot(core, predicate))


def _declare_shuffle(name: str, operand: str, source: Callable[[int, int, int, int], int]) -> None:
    """`source` takes the lane, the operand, and the first and last lane of its group."""
    prototype = f"template <typename T> T asc_{name}(T var, {operand} operand, int32_t width = 32)"

    @scalar_call(prototype, python=name, **_SIMT)
    def shuffle(core: Core, var: Scalar, operand: int, width: int = WARP_SIZE) -> Scalar:
        if not 1 <= width <= WARP_SIZE or width & (width - 1):
            bad_shuffle_width(core, width)
        lane = lane_id(core)
        first = lane & -width
        offers = thread_on(core).meet_warp(var)
        arbitrary = np.nan if isinstance(var, float) else -1
        value: Scalar = offers.get(source(lane, operand, first, first + width - 1), arbitrary)
        return value


_declare_shuffle("shfl", "int32_t", lambda lane, index, first, last: first + index % (last + 1 - first))
_declare_shuffle("shfl_up", "uint32_t", lambda lane, by, first, last: lane - by if lane - by >= first else lane)
_declare_shuffle("shfl_down", "uint32_t", lambda lane, by, first, last: lane + by if lane + by <= last else lane)
_declare_shuffle(
    "shfl_xor", "int32_t", lambda lane, mask, first, last: lane ^ mask if 0 <= lane ^ mask <= last else lane
)


def _declare_reduction(name: str, of_floats: Callable[[Any, Any], Any], of_integers: Callable[[Any], int]) -> None:
    @scalar_call(f"template <typename T> T asc_reduce_{name}(T val)", python=f"reduce_{name}", **_SIMT)
    def reduction(core: Core, val: Scalar) -> Scalar:
        values = thread_on(core).meet_warp(val).values()
        if any(isinstance(value, float) for value in values):
            return float(reduce(of_floats, map(np.float32, values)))
        return of_integers(values)


_declare_reduction("add", operator.add, sum)
_declare_reduction("max", np.fmax, max)
_declare_reduction("min", np.fmin, min)
