"""Single values and signals, written to another PE past the scalar unit's cache."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.isa.declare import scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.shmem import mte
from ascendsim.isa.shmem.definitions import SignalOp
from ascendsim.isa.shmem.places import EXTENTS, GLOBAL, Extent, Place, Rows, ends_of, remote_element
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region

_LINE = 64


def flush_lines(core: Core, region: Region) -> None:
    """The library reaches a value through the cache, and so cleans and invalidates its line."""
    starts = region.piece_starts().tolist() if not region.dense else [*range(region.start, region.end, 8)]
    for line in {start // _LINE for start in starts} if not region.space.on_chip else ():
        core.observer.write_back(core.scalar, Region(region.space, line * _LINE, 1), core.site)


def require_signal(sig_addr: Pointer) -> None:
    if sig_addr.dtype.itemsize != 4:
        raise InvalidArgument(f"a signal is an int32, and this address points at a {sig_addr.dtype}")


@scalar_call(
    "void aclshmemx_signal_op(int32_t* sig_addr, int32_t signal, int sig_op, int pe)", namespace="", python="signal_op"
)
def signal_op(core: Core, sig_addr: Pointer, signal: int, sig_op: int, pe: int) -> None:
    """It waits for no pipe: a quiet must come between the data and its signal."""
    require_signal(sig_addr)
    if sig_op not in list(SignalOp):
        raise InvalidArgument(f"{sig_op} is neither ACLSHMEM_SIGNAL_SET nor ACLSHMEM_SIGNAL_ADD")
    region, adds = remote_element(core, sig_addr, pe), sig_op == SignalOp.SIGNAL_ADD

    def run() -> None:
        word = region.load(np.int32)
        word[0] = word[0] + np.int32(signal) if adds else signal

    work = Instruction("aclshmemx_signal_op", [region] * adds, [region], run, site=core.site, flag=True, tensors=False)
    work.atomic, work.adds = adds, np.int32 if adds else None
    flush_lines(core, region)
    core.access(work)
    core.fence()
    core.polls.progress()


def put_signal(
    core: Core, dst: Place, src: Place, extent: Extent, sig_addr: Pointer, signal: int, sig_op: int, pe: int
) -> None:
    """The signal arrives after the data."""
    mte.transfer(
        core, "aclshmem_put_signal", ends_of(core, dst, src, Rows.of(extent, dst.dtype.itemsize), pe, put=True)
    )
    mte.complete(core)
    signal_op(core, sig_addr, signal, sig_op, pe)


for _operands in ("T* dst, T* src", f"{GLOBAL} dst, {GLOBAL} src"):
    for _extent in EXTENTS:
        scalar_call(
            f"template <typename T> void put_signal({_operands}, {_extent} extent, "
            "int32_t* sig_addr, int32_t signal, int sig_op, int pe)",
            namespace=mte.GENERIC,
            on=CoreKind.VECTOR,
            python=["put_signal", "put_signal_nbi"],
        )(put_signal)


@scalar_call("template <typename T> void p(T* dst, T value, int pe)", namespace=mte.GENERIC, python="p")
def put_value(core: Core, dst: Pointer, value: Scalar, pe: int) -> None:
    region, element = remote_element(core, dst, pe), dst.dtype.convert(value)
    work = Instruction("aclshmem_p", (), [region], lambda: region.load(dst.dtype.numpy).fill(element), site=core.site)
    work.tensors = False
    flush_lines(core, region)
    core.access(work)
    core.fence()


@scalar_call("template <typename T> T g(T* src, int pe)", namespace=mte.GENERIC, python="g")
def get_value(core: Core, src: Pointer, pe: int) -> Any:
    region, seen = remote_element(core, src, pe, write=False), []
    flush_lines(core, region)
    work = Instruction("aclshmem_g", [region], run=lambda: seen.append(region.load(src.dtype.numpy).item()))
    work.site, work.consumes, work.tensors = core.site, True, False
    core.access(work)
    return seen[0]
