"""A host's waits and tests. Every pointer is to device memory, but `res_out` may also be the host's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascendsim.host.shmem.api.transfers import element_type
from ascendsim.host.shmem.definitions import WAIT_TYPES
from ascendsim.host.shmem.headers import BOTH_SIDES, HOST
from ascendsim.host.shmem.launching import launch
from ascendsim.isa import dtypes
from ascendsim.isa.shmem import waits
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.transfers import store_bytes

_SIGNAL = "int32_t* sig_addr, int cmp, int32_t cmp_val"


@host_call(f"void aclshmem_signal_wait_until({_SIGNAL})", BOTH_SIDES)
def signal_wait_until(host: HostThread, sig_addr: int, cmp: int, cmp_val: int) -> None:
    launch(host, lambda core: waits.signal_wait_until(core, Pointer(dtypes.int32, sig_addr), cmp, cmp_val), wait=True)


@host_call(f"void aclshmemx_signal_wait_until_on_stream({_SIGNAL}, aclrtStream stream)", HOST)
def signal_wait_until_on_stream(host: HostThread, sig_addr: int, cmp: int, cmp_val: int, stream: int) -> None:
    launch(host, lambda core: waits.signal_wait_until(core, Pointer(dtypes.int32, sig_addr), cmp, cmp_val), stream)


def _answer(host: HostThread, body: Callable[[Core], int], res_out: int, size: int) -> None:
    results: list[int] = []
    launch(host, lambda core: results.append(body(core)), wait=True)
    data = results[0].to_bytes(size, "little")
    if host.system.memory.contains(res_out):
        store_bytes(host.system.host, host.call_name, host.site, res_out, data)
    elif res_out:
        host.memory.write(res_out, data)


def _declare_single(name: str, c_type: str) -> None:
    dtype = element_type(c_type)

    @host_call(f"void aclshmem_{name}_wait_until({c_type}* ivar, int cmp, {c_type} cmp_value)", BOTH_SIDES)
    def wait_until(host: HostThread, ivar: int, cmp: int, cmp_value: Any) -> None:
        launch(host, lambda core: waits.wait_until(core, Pointer(dtype, ivar), cmp, cmp_value), wait=True)

    @host_call(f"void aclshmem_{name}_wait({c_type}* ivar, {c_type} cmp_value)", BOTH_SIDES)
    def wait(host: HostThread, ivar: int, cmp_value: Any) -> None:
        launch(host, lambda core: waits.wait_for_change(core, Pointer(dtype, ivar), cmp_value), wait=True)

    @host_call(f"void aclshmem_{name}_test({c_type}* ivar, int cmp, {c_type} cmp_value, int* res_out)", HOST)
    def test(host: HostThread, ivar: int, cmp: int, cmp_value: Any, res_out: int) -> None:
        _answer(host, lambda core: waits.test(core, Pointer(dtype, ivar), cmp, cmp_value), res_out, 4)


def _declare_set(name: str, c_type: str, form: str, *, vector: bool) -> None:
    dtype, some, answers = element_type(c_type), form.endswith("some"), form != "wait_until_all"
    result = "int" if form == "test_all" else "size_t"
    parameters = (
        f"{c_type}* ivars, size_t nelems, {'size_t* indices, ' * some}const int* status, int cmp, "
        f"{c_type}{'*' * vector} cmp_value{f', {result}* res_out' * answers}"
    )

    @host_call(f"void aclshmem_{name}_{form}{'_vector' * vector}({parameters})", HOST if answers else BOTH_SIDES)
    def look(
        host: HostThread,
        ivars: int,
        nelems: int,
        status: int,
        cmp: int,
        cmp_value: Any,
        indices: int = 0,
        res_out: int = 0,
    ) -> None:
        places = Pointer(dtype, ivars), nelems, Pointer(dtypes.uint64, indices), Pointer(dtypes.int32, status)
        value = Pointer(dtype, cmp_value) if vector else cmp_value
        _answer(
            host, lambda core: waits.look_at_set(core, form, *places, cmp, value), res_out, 4 if result == "int" else 8
        )


for _name, _type in WAIT_TYPES.items():
    _declare_single(_name, _type)
    for _form in (f"{verb}_{each}" for verb in ("wait_until", "test") for each in ("all", "any", "some")):
        _declare_set(_name, _type, _form, vector=True)
        if _form != "test_all":
            _declare_set(_name, _type, _form, vector=False)
