"""A host's transfers and signals. Blocking forms wait for the library's stream, and `_nbi` forms only queue on it."""

from __future__ import annotations

from typing import Any

from ascendsim.host.shmem.definitions import BITS, HOST_TYPES
from ascendsim.host.shmem.headers import BOTH_SIDES, HOST
from ascendsim.host.shmem.launching import launch
from ascendsim.host.shmem.members import findings_for_errors
from ascendsim.isa import dtypes
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.shmem import mte, signals
from ascendsim.isa.shmem.places import Rows, ends_of
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

_SIGNAL = "int32_t signal, int sig_op, int pe"
_BY_C_TYPE = {dtype.cpp: dtype for dtype in dtypes.BY_CODE.values()} | {"char": dtypes.int8}


def element_type(c_type: str) -> DataType:
    return _BY_C_TYPE[c_type]


def _copy(
    host: HostThread,
    dst: int,
    src: int,
    rows: Rows,
    pe: int,
    *,
    put: bool,
    wait: bool,
    stream: int = 0,
    signal: tuple[int, int, int] | None = None,
) -> None:
    name = host.call_name

    def body(core: Core) -> None:
        mte.transfer(
            core, name, ends_of(core, Pointer(dtypes.uint8, dst), Pointer(dtypes.uint8, src), rows, pe, put=put)
        )
        if signal is not None:
            mte.complete(core)
            signals.signal_op(core, Pointer(dtypes.int32, signal[0]), *signal[1:], pe)

    launch(host, body, stream, wait=wait, check=lambda me: me.translate(dst if put else src, pe))


def _declare_copies(verb: str, name: str, strided_name: str, c_type: str, size: int) -> None:
    put, pointers = verb == "put", f"{c_type}* dst, {c_type}* src"

    @host_call(f"void aclshmem_{name}({pointers}, size_t nelems, int pe)", BOTH_SIDES)
    def blocking(host: HostThread, dst: int, src: int, nelems: int, pe: int) -> None:
        _copy(host, dst, src, Rows(nelems * size), pe, put=put, wait=True)

    @host_call(f"void aclshmem_{name}_nbi({pointers}, size_t nelems, int pe)", BOTH_SIDES)
    def queued(host: HostThread, dst: int, src: int, nelems: int, pe: int) -> None:
        _copy(host, dst, src, Rows(nelems * size), pe, put=put, wait=False)

    def strided(host: HostThread, dest: int, source: int, dst: int, sst: int, nelems: int, pe: int) -> None:
        with findings_for_errors(host):
            rows = mte.strided_rows(size, dst, sst, nelems)
        _copy(host, dest, source, rows, pe, put=put, wait=True)

    if strided_name:
        parameters = f"{c_type}* dest, {c_type}* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe"
        host_call(f"void aclshmem_{strided_name}({parameters})", BOTH_SIDES)(strided)


def _declare_signalled(name: str, c_type: str, size: int, signal_type: str, *, wait: bool) -> None:
    # Only the sized forms have the parameters of a kernel's.
    header = BOTH_SIDES if signal_type == "int32_t" else HOST

    @host_call(f"void {name}({c_type}* dst, {c_type}* src, size_t nelems, {signal_type}* sig_addr, {_SIGNAL})", header)
    def put_signal(
        host: HostThread, dst: int, src: int, nelems: int, sig_addr: int, signal: int, sig_op: int, pe: int
    ) -> None:
        _copy(host, dst, src, Rows(nelems * size), pe, put=True, wait=wait, signal=(sig_addr, signal, sig_op))


def _declare_values(name: str, c_type: str) -> None:
    dtype = element_type(c_type)

    def put_value(host: HostThread, dst: int, value: Any, pe: int) -> None:
        target = Pointer(dtype, dst)
        launch(host, lambda core: signals.put_value(core, target, value, pe), wait=True)

    @host_call(f"{c_type} aclshmem_{name}_g({c_type}* src, int pe)", BOTH_SIDES)
    def get_value(host: HostThread, src: int, pe: int) -> Any:
        seen: list[Any] = []
        launch(host, lambda core: seen.append(signals.get_value(core, Pointer(dtype, src), pe)), wait=True)
        return seen[0]

    host_call(f"void aclshmem_{name}_p({c_type}* dst, {c_type} value, int pe)", BOTH_SIDES)(put_value)


def _declare_on_stream(verb: str) -> None:
    @host_call(
        f"void aclshmemx_{verb}mem_on_stream(void* dst, void* src, size_t size, int pe, aclrtStream stream)", HOST
    )
    def on_stream(host: HostThread, dst: int, src: int, size: int, pe: int, stream: int) -> None:
        _copy(host, dst, src, Rows(size), pe, put=verb == "put", wait=False, stream=stream)


@host_call(f"void aclshmemx_signal_op_on_stream(int32_t* sig_addr, {_SIGNAL}, aclrtStream stream)", HOST)
def signal_op_on_stream(host: HostThread, sig_addr: int, signal: int, sig_op: int, pe: int, stream: int) -> None:
    address = Pointer(dtypes.int32, sig_addr)
    launch(
        host,
        lambda core: signals.signal_op(core, address, signal, sig_op, pe),
        stream,
        check=lambda me: me.translate(sig_addr, pe),
    )


for _verb in ("put", "get"):
    _declare_copies(_verb, f"{_verb}mem", "", "void", 1)
    _declare_on_stream(_verb)
    for _name, _type in HOST_TYPES.items():
        _declare_copies(_verb, f"{_name}_{_verb}", f"{_name}_i{_verb}", _type, element_type(_type).itemsize)
    for _bits in BITS:
        _declare_copies(_verb, f"{_verb}{_bits}", f"i{_verb}{_bits}", "void", _bits // 8)
for _suffix in ("", "_nbi"):
    _declare_signalled(f"aclshmemx_putmem_signal{_suffix}", "void", 1, "void", wait=not _suffix)
    for _name, _type in HOST_TYPES.items():
        _size = element_type(_type).itemsize
        _declare_signalled(f"aclshmem_{_name}_put_signal{_suffix}", _type, _size, "uint8_t", wait=not _suffix)
    for _bits in BITS:
        _declare_signalled(f"aclshmem_put{_bits}_signal{_suffix}", "void", _bits // 8, "int32_t", wait=not _suffix)
for _name, _type in HOST_TYPES.items():
    _declare_values(_name, _type)
