"""The scalar unit's loads and stores, with and without its data cache, and the upkeep of that cache."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascendsim.isa import dtypes
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer, Tensor, past_declared_size
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.operands import IndexPastTensor
from ascendsim.machine.regions import Region

_INTEGERS = Types([dtype for dtype in dtypes.BY_CODE.values() if dtype.is_int() and dtype is not dtypes.int4])
_WIDE_INTEGERS = [dtypes.int32, dtypes.uint32, dtypes.int64, dtypes.uint64]


@enumeration("uint64_t")
class CacheLine(IntEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


@enumeration("uint64_t")
class DcciDst(IntEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


def _element(core: Core, tensor: Tensor, index: int, *, write: bool) -> Region:
    size = tensor.dtype.itemsize
    if isinstance(tensor, LocalTensor) and 0 < tensor.limit <= tensor.offset + index * size:
        index_past_tensor(core, index, max(tensor.limit - tensor.offset, 0) // size)
        tensor = LocalTensor.at(tensor.dtype, tensor.position, tensor.offset)
    return tensor.region(core, size, offset=index * size, write=write, align=size)


def load(core: Core, name: str, tensor: Tensor, index: int, *, raw: bool = False, bypass: bool = False) -> Scalar:
    """Automatic synchronisation sees neither a `raw` access nor one that is to `bypass` the cache."""
    region = _element(core, tensor, index, write=False)
    seen: list[Scalar] = []
    access = Instruction(name, [region], run=lambda: seen.append(region.load(tensor.dtype.numpy).item()))
    access.site, access.consumes, access.tensors = core.site, True, not raw and not bypass
    access.cached = not bypass and not region.space.on_chip
    core.access(access)
    return seen[0]


def store(
    core: Core, name: str, tensor: Tensor, index: int, value: Scalar, *, raw: bool = False, bypass: bool = False
) -> None:
    region = _element(core, tensor, index, write=True)
    element = tensor.dtype.convert(value)
    access = Instruction(name, (), [region], lambda: region.load(tensor.dtype.numpy).fill(element))
    access.site, access.tensors, access.cached = (
        core.site,
        not raw and not bypass,
        not bypass and not region.space.on_chip,
    )
    core.access(access)


@scalar_call("void IndexPastTensor(int64_t index, int64_t size)", namespace="ascendsim")
def index_past_tensor(core: Core, index: int, size: int) -> None:
    core.report(IndexPastTensor(index, size))


@scalar_call("void WritePastSize(int64_t excess)", namespace="ascendsim")
def write_past_size(core: Core, excess: int) -> None:
    past_declared_size(core, excess)


@scalar_call("template <typename T> T ReadGmByPassDCache(T* addr)", python="read_gm_by_pass_dcache", types=_INTEGERS)
def read_bypassing(core: Core, addr: Pointer) -> Scalar:
    return load(core, "ReadGmByPassDCache", addr.tensor(core), 0, bypass=True)


@scalar_call(
    "template <typename T> void WriteGmByPassDCache(T* addr, T value)",
    python="write_gm_by_pass_dcache",
    types=_INTEGERS,
)
def write_bypassing(core: Core, addr: Pointer, value: Scalar) -> None:
    store(core, "WriteGmByPassDCache", addr.tensor(core), 0, value, bypass=True)


@scalar_call("template <typename T> T ld_dev(T* addr, int16_t offset)", namespace="", python="ld_dev", types=_INTEGERS)
def ld_dev(core: Core, addr: Pointer, offset: int = 0) -> Scalar:
    return load(core, "ld_dev", _unshifted(core, addr, offset), 0, bypass=True)


@scalar_call(
    "template <typename T, typename U> void st_dev(U value, T* addr, int16_t offset)",
    namespace="",
    python="st_dev",
    types=_INTEGERS,
)
def st_dev(core: Core, value: Scalar, addr: Pointer, offset: int = 0) -> None:
    store(core, "st_dev", _unshifted(core, addr, offset), 0, value, bypass=True)


def _unshifted(core: Core, addr: Pointer, offset: int) -> Tensor:
    if offset:
        raise InvalidArgument("ld_dev and st_dev are not supported with an offset: its unit is unpublished")
    return addr.tensor(core)


def read_modify_write(core: Core, name: str, address: Pointer, change: Callable[[Any], Any]) -> Scalar:
    region = _element(core, address.tensor(core), 0, write=True)
    old: list[Scalar] = []

    def run() -> None:
        element = region.load(address.dtype.numpy)
        old.append(element.item())
        element[0] = change(element[0])

    core.access(Instruction(name, [region], [region], run, site=core.site, consumes=True, atomic=True, tensors=False))
    return old[0]


def _declare_atomic(name: str, combine: Callable[[Any, Any], Any], types: list[dtypes.DataType]) -> None:
    @scalar_call(
        f"template <typename T> T Atomic{name}(T* address, T value)",
        python=f"atomic_{name.lower()}",
        types=Types((), types),
    )
    def atomic(core: Core, address: Pointer, value: Scalar) -> Scalar:
        return read_modify_write(core, f"Atomic{name}", address, lambda old: combine(old, address.dtype.convert(value)))


_declare_atomic("Add", lambda old, value: old + value, [*_WIDE_INTEGERS, dtypes.float32])
_declare_atomic("Max", max, [*_WIDE_INTEGERS, dtypes.float32])
_declare_atomic("Min", min, [*_WIDE_INTEGERS, dtypes.float32])
_declare_atomic("Exch", lambda old, value: value, [dtypes.uint32, dtypes.uint64])


@scalar_call(
    "template <typename T> T AtomicCas(T* address, T value1, T value2)",
    python="atomic_cas",
    types=Types((), [dtypes.uint32, dtypes.uint64]),
)
def atomic_cas(core: Core, address: Pointer, value1: Scalar, value2: Scalar) -> Scalar:
    return read_modify_write(core, "AtomicCas", address, lambda old: value2 if old == value1 else old)


def clean_and_invalidate(core: Core, address: int, entire_type: int, dcci_dst: int = DcciDst.CACHELINE_OUT) -> None:
    if entire_type == CacheLine.ENTIRE_DATA_CACHE:
        if dcci_dst in (DcciDst.CACHELINE_UB, DcciDst.CACHELINE_ATOMIC):
            return
        region = None
    elif allocation := core.system.memory.find(address):
        region = Region(allocation, address - allocation.address, 1)
    else:
        return  # such a line cannot be in the cache
    core.observer.write_back(core.scalar, region, core.site)
    core.polls.invalidated()


_DCCI = "template <typename T, CacheLine entireType{}> void DataCacheCleanAndInvalid(const {}Tensor<T>& dst)"


@scalar_call(_DCCI.format(", DcciDst dcciDst", "Global"), python="data_cache_clean_and_invalid")
def clean_global(core: Core, entire_type: CacheLine, dcci_dst: DcciDst, dst: GlobalTensor) -> None:
    clean_and_invalidate(core, dst.address, entire_type, dcci_dst)


@scalar_call(_DCCI.format("", "Global"), python="data_cache_clean_and_invalid")
def clean_global_default(core: Core, entire_type: CacheLine, dst: GlobalTensor) -> None:
    clean_and_invalidate(core, dst.address, entire_type)


@scalar_call(_DCCI.format(", DcciDst dcciDst", "Local"), python="data_cache_clean_and_invalid", hints=["dst"])
def clean_local(core: Core, entire_type: CacheLine, dcci_dst: DcciDst) -> None:
    clean_and_invalidate(core, 0, entire_type, dcci_dst)  # UB is not cached


@scalar_call("void dcci(const volatile void* addr, uint64_t entire, uint64_t dst = 2)", namespace="", python="dcci")
def dcci(core: Core, addr: Pointer, entire: int, dst: int = DcciDst.CACHELINE_OUT) -> None:
    clean_and_invalidate(core, addr.address, entire, dst)


@scalar_call(
    "template <typename T> void DataCachePreload(const GlobalTensor<uint64_t>& src, const T cacheOffset)",
    python="data_cache_preload",
    hints=["src", "cacheOffset"],
)
@scalar_call("void ICachePreLoad(const int64_t preFetchLen)", python="icache_preload", hints=["preFetchLen"])
def preload(core: Core) -> None:
    """Prefetches are hints."""


@scalar_call("int64_t GetICachePreloadStatus()", python="get_icache_preload_status", constant=True)
def icache_preload_status(core: Core) -> int:
    return 0  # idle: a prefetch takes no time here
