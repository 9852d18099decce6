"""Waits for, and tests of, values that other PEs write."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa import dtypes
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.shmem.definitions import ComparisonType, comparison
from ascendsim.isa.shmem.mte import GENERIC
from ascendsim.isa.shmem.signals import flush_lines, require_signal
from ascendsim.isa.shmem.world import pe_of
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region

NO_INDEX = 2**64 - 1  # SIZE_MAX
_NULL = Pointer(dtypes.int32, 0)


def _read(core: Core, name: str, region: Region, dtype: Any, *, flag: bool, consumes: bool) -> NDArray[Any]:
    seen = []
    if flag:
        flush_lines(core, region)
    work = Instruction(name, [region], run=lambda: seen.append(region.load(dtype).copy()), site=core.site)
    work.flag, work.consumes, work.tensors = flag, consumes, False
    core.access(work)
    return seen[0]


def _array(core: Core, name: str, array: Pointer, count: int) -> NDArray[Any]:
    region = array.tensor(core).elements(core, count, align=array.dtype.itemsize)
    return _read(core, name, region, array.dtype.numpy, flag=False, consumes=True)


def _look(
    core: Core, name: str, region: Region, dtype: Any, enough: Callable[[NDArray[Any]], Any], *, wait: bool
) -> Any:
    """A flag may hold anything before it is first written: only a wait that ends on undefined bytes is wrong."""
    pe_of(core)
    while not enough(values := _read(core, name, region, dtype, flag=True, consumes=False)):
        if not wait:
            core.polls.tried(region, core.site)
            return values
    core.polls.progress()
    values = _read(core, name, region, dtype, flag=True, consumes=True)
    core.polls.read_again(region, core.site)
    core.polls.progress()
    return values


def _single(core: Core, name: str, ivar: Pointer, cmp: int, value: Scalar, *, wait: bool) -> tuple[Scalar, bool]:
    holds, wanted = comparison(cmp), ivar.dtype.convert(value)
    region = ivar.tensor(core).elements(core, 1, align=ivar.dtype.itemsize)
    seen = _look(core, name, region, ivar.dtype.numpy, lambda values: holds(values[0], wanted), wait=wait)
    return seen.item(), bool(holds(seen[0], wanted))


@scalar_call(
    "int32_t aclshmem_signal_wait_until(int32_t* sig_addr, int cmp, int32_t cmp_val)",
    namespace="",
    python="signal_wait_until",
)
def signal_wait_until(core: Core, sig_addr: Pointer, cmp: int, cmp_val: int) -> Scalar:
    require_signal(sig_addr)
    return _single(core, "aclshmem_signal_wait_until", sig_addr, cmp, cmp_val, wait=True)[0]


@scalar_call(
    "template <typename T> void wait_until(T* ivar, int cmp, T cmp_value)", namespace=GENERIC, python="wait_until"
)
def wait_until(core: Core, ivar: Pointer, cmp: int, cmp_value: Scalar) -> None:
    _single(core, "aclshmem_wait_until", ivar, cmp, cmp_value, wait=True)


@scalar_call("template <typename T> void wait(T* ivar, T cmp_value)", namespace=GENERIC, python="wait")
def wait_for_change(core: Core, ivar: Pointer, cmp_value: Scalar) -> None:
    _single(core, "aclshmem_wait", ivar, ComparisonType.CMP_NE, cmp_value, wait=True)


@scalar_call("template <typename T> int test(T* ivar, int cmp, T cmp_value)", namespace=GENERIC, python="test")
def test(core: Core, ivar: Pointer, cmp: int, cmp_value: Scalar) -> int:
    return int(_single(core, "aclshmem_test", ivar, cmp, cmp_value, wait=False)[1])


def look_at_set(
    core: Core, form: str, ivars: Pointer, count: int, indices: Pointer, status: Pointer | None, cmp: int, value: Any
) -> int:
    """`form` is wait_until or test, and then all, any or some. `value` is a number, or points at one for each."""
    name, holds, quantifier = f"aclshmem_{form}", comparison(cmp), form.rpartition("_")[2]
    included = np.arange(count)
    if count and status is not None and status.address:
        included = np.flatnonzero(_array(core, name, status, count) == 0)
    if not len(included):
        return {"all": 1, "any": NO_INDEX, "some": 0}[quantifier]
    wanted = _array(core, name, value, count)[included] if isinstance(value, Pointer) else ivars.dtype.convert(value)
    size, enough = ivars.dtype.itemsize, np.all if quantifier == "all" else np.any
    region = ivars.tensor(core).scattered(core, included * size, size, align=size)
    waits = form.startswith("wait")
    seen = _look(core, name, region, ivars.dtype.numpy, lambda values: enough(holds(values, wanted)), wait=waits)
    met = included[holds(seen, wanted)]
    if quantifier == "some" and len(met):
        listed = indices.tensor(core).region(core, 8 * len(met), write=True)
        core.access(Instruction(name, (), [listed], lambda: listed.store(met), site=core.site, tensors=False))
        core.fence()
    if quantifier == "any":
        return int(met[0]) if len(met) else NO_INDEX
    return len(met) if quantifier == "some" else int(len(met) == len(included))


def _declare(verb: str, quantifier: str) -> None:
    form = f"{verb}_{quantifier}"

    def plain(core: Core, ivars: Pointer, nelems: int, status: Pointer | None, cmp: int, cmp_value: Any) -> int:
        return look_at_set(core, form, ivars, nelems, _NULL, status, cmp, cmp_value)

    def listing(
        core: Core, ivars: Pointer, nelems: int, indices: Pointer, status: Pointer | None, cmp: int, cmp_value: Any
    ) -> int:
        return look_at_set(core, form, ivars, nelems, indices, status, cmp, cmp_value)

    some = quantifier == "some"
    for suffix, compared in (("", "T"), ("_vector", "T*")):
        parameters = f"T* ivars, size_t nelems, {'size_t* indices, ' * some}const int* status, int cmp"
        prototype = f"template <typename T> size_t {form}{suffix}({parameters}, {compared} cmp_value)"
        scalar_call(prototype, namespace=GENERIC, python=form + suffix)(listing if some else plain)


for _verb in ("wait_until", "test"):
    for _quantifier in ("all", "any", "some"):
        _declare(_verb, _quantifier)
