"""Transfers that SDMA, RoCE and UDMA make beside the core, and the ways to wait for them."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.basic.copy.moves import move
from ascendsim.isa.basic.sync.pipes import PipeID
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.shmem import mte
from ascendsim.isa.shmem.definitions import Engine
from ascendsim.isa.shmem.engine_queues import prepare_post
from ascendsim.isa.shmem.places import GLOBAL, LOCAL, Ends, Place, Rows, ends_of, local_region, remote_element
from ascendsim.isa.shmem.udma_entries import MOST_BYTES, Opcode, WorkEntry
from ascendsim.isa.shmem.udma_queues import QueuePairs
from ascendsim.isa.shmem.world import pe_of
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId

# The buffer and the event are the library's scratch for writing a request.
_SCRATCH: dict[str, Any] = {"namespace": "", "on": CoreKind.VECTOR, "hints": ["buf", "ub_size", "sync_id"]}
_UDMA: dict[str, Any] = {**_SCRATCH, "needs": "udma"}
_POINTERS, _TENSORS = "T* dst, T* src, T* buf", f"{GLOBAL} dst, {GLOBAL} src, {LOCAL} buf"
_SDMA_SCRATCHES = ("T* buf, uint32_t ub_size", f"{LOCAL} buf")
_WQE_PIPE = "template <typename T, pipe_t wqePipe = PIPE_MTE3>"


@enumeration("uint32_t", name="ACLSHMEMCMOTYPE", namespace="")
class CmoType(IntEnum):
    CMO_TYPE_PREFETCH = 6
    CMO_TYPE_WRITEBACK = 7
    CMO_TYPE_INVALID = 8
    CMO_TYPE_FLUSH = 9


def post(
    core: Core,
    engine: Engine,
    name: str,
    pe: int,
    work: Sequence[Instruction],
    entry: WorkEntry,
    *,
    by_mte3: bool = True,
) -> None:
    """`entry` is what UDMA's send queue shows of it."""
    me = pe_of(core)
    me.require(engine)
    prepare_post(core, by_mte3=by_mte3)
    if work[0].consumes:  # an atomic that fetches may be one try of a poll
        core.polls.read(work[0].reads[0], core.site, cached=False)
    else:
        core.polls.progress()
    if engine is Engine.UDMA:
        _queue_pairs(core).to(pe).post(core, name, entry, work)
    else:
        me.engine_queue(engine, core.block_index if engine is Engine.SDMA else pe).post(
            core.scalar, name, core.site, work
        )


def wait_for(core: Core, engine: Engine, index: int) -> None:
    me = pe_of(core)
    me.require(engine)
    core.drain(core.pipes[PipeId.MTE3])
    if engine is Engine.UDMA:
        _queue_pairs(core).to(index).complete(core)
    else:
        me.engine_queue(engine, index).complete(core)


def _queue_pairs(core: Core) -> QueuePairs:
    me = pe_of(core)
    me.require(Engine.UDMA)
    assert me.queue_pairs is not None
    return me.queue_pairs


def _copy(core: Core, engine: Engine, name: str, dst: Place, src: Place, count: int, pe: int, put: bool) -> Ends | None:
    ends = ends_of(core, dst, src, Rows(count * dst.dtype.itemsize), pe, put=put)
    if ends and (ends.target.space.on_chip or ends.source.space.on_chip):
        raise InvalidArgument(f"{name} is given an address in UB, which {engine.name} cannot reach")
    if ends and engine is Engine.UDMA and ends.target.size > MOST_BYTES:
        raise InvalidArgument(f"{name} moves {ends.target.size} bytes, and a request takes {MOST_BYTES}")
    return ends


def _declare_transfers(verb: str) -> None:
    put = verb == "put"

    def send(core: Core, engine: Engine, dst: Place, src: Place, count: int, pe: int, *, by_mte3: bool = True) -> None:
        name = f"aclshmemx_{engine.name.lower()}_{verb}_nbi"
        if ends := _copy(core, engine, name, dst, src, count, pe, put):
            remote, local = ends if put else ends[::-1]
            entry = WorkEntry(Opcode.WRITE if put else Opcode.READ, remote.address, local.address, local.size)
            post(core, engine, name, pe, [move(name, PipeId.S, *ends)], entry, by_mte3=by_mte3)

    def sdma(core: Core, dst: Place, src: Place, elem_size: int, pe: int) -> None:
        send(core, Engine.SDMA, dst, src, elem_size, pe)

    def roce(core: Core, dst: Place, src: Place, elem_size: int, pe: int) -> None:
        send(core, Engine.ROCE, dst, src, elem_size, pe)

    def udma(core: Core, dst: Place, src: Place, elem_size: int, pe: int, wqe_pipe: PipeID = PipeID.PIPE_MTE3) -> None:
        send(core, Engine.UDMA, dst, src, elem_size, pe, by_mte3=wqe_pipe is PipeID.PIPE_MTE3)

    def relayed(
        core: Core, dst: Place, src: Place, elem_size: int, pe: int, relay_pe: int, wqe_pipe: PipeID = PipeID.PIPE_MTE3
    ) -> None:
        me = pe_of(core)
        if len({me.number, pe, me.peer(relay_pe).number}) < 3:
            raise InvalidArgument(f"PE {me.number} relays to PE {pe} by PE {relay_pe}: the three must differ")
        udma(core, dst, src, elem_size, pe, wqe_pipe)

    rest = "uint32_t elem_size, int pe"
    for operands in (_POINTERS, _TENSORS):
        room = ", uint32_t ub_size" * (operands is _POINTERS)
        for function, options, head, form, parameters in (
            (sdma, _SCRATCH, "template <typename T>", "sdma", f"{room}, {rest}, uint32_t sync_id"),
            (roce, _SCRATCH, "template <typename T>", "roce", f", {rest}, uint32_t sync_id = 0"),
            (udma, _UDMA, _WQE_PIPE, "udma", f", {rest}, uint32_t sync_id = 0"),
            (relayed, _UDMA, _WQE_PIPE, "udma_relay", f", {rest}, int relay_pe, uint32_t sync_id = 0"),
        ):
            prototype = f"{head} void aclshmemx_{form}_{verb}_nbi({operands}{parameters})"
            scalar_call(prototype, python=f"{form}_{verb}_nbi", **options)(function)


_declare_transfers("put")
_declare_transfers("get")

_PUT_SIGNAL = "aclshmemx_udma_put_signal_nbi(T* dst, T* src, uint32_t elem_size, uint64_t* sig_addr, uint64_t signal"


@scalar_call(
    f"{_WQE_PIPE} void {_PUT_SIGNAL}, int pe, uint8_t* buf, uint32_t sync_id = 0)",
    python="udma_put_signal_nbi",
    **_UDMA,
)
def udma_put_signal(
    core: Core,
    dst: Pointer,
    src: Pointer,
    elem_size: int,
    sig_addr: Pointer,
    signal: int,
    pe: int,
    wqe_pipe: PipeID = PipeID.PIPE_MTE3,
) -> None:
    """The 64-bit signal arrives after the data."""
    name = "aclshmemx_udma_put_signal_nbi"
    if sig_addr.dtype.itemsize != 8:
        raise InvalidArgument(f"the signal of {name} has 64 bits, and this is a {sig_addr.dtype}")
    ends, flag = _copy(core, Engine.UDMA, name, dst, src, elem_size, pe, True), remote_element(core, sig_addr, pe)
    work = [move(name, PipeId.S, *ends)] if ends else []
    work.append(Instruction(name, (), [flag], lambda: flag.store(np.array(signal, np.uint64)), flag=True))
    copy = (ends.target.address, ends.source.address, ends.source.size) if ends else (0, 0, 0)
    entry = WorkEntry(Opcode.WRITE_WITH_NOTIFY, *copy, (flag.address, signal))
    post(core, Engine.UDMA, name, pe, work, entry, by_mte3=wqe_pipe is PipeID.PIPE_MTE3)


@scalar_call(f"template <typename T> void {_PUT_SIGNAL}, int pe)", **_UDMA)
def udma_put_signal_by_scalar_unit(
    core: Core, dst: Pointer, src: Pointer, elem_size: int, sig_addr: Pointer, signal: int, pe: int
) -> None:
    udma_put_signal(core, dst, src, elem_size, sig_addr, signal, pe, PipeID.PIPE_S)


@scalar_call("void aclshmemx_udma_quiet(int pe)", python="udma_quiet", **_UDMA)
def udma_quiet(core: Core, pe: int) -> None:
    wait_for(core, Engine.UDMA, pe)


@scalar_call(
    "aclshmemi_aiv_udma_info_t* aclshmemi_udma_qp_info_fetch()",
    python="udma_qp_info_fetch",
    namespace="",
    needs="udma",
)
def udma_qp_info_fetch(core: Core) -> Pointer:
    return _queue_pairs(core).information


@scalar_call(
    "template <typename T> void aclshmemx_roce_quiet(uint32_t pe, T* buf, uint32_t sync_id)",
    python="roce_quiet",
    **_SCRATCH,
)
def roce_quiet(core: Core, pe: int) -> None:
    wait_for(core, Engine.ROCE, pe_of(core).peer(pe).number)


def sdma_quiet(core: Core) -> None:
    wait_for(core, Engine.SDMA, core.block_index)


def sdma_notify_record(core: Core) -> None:
    """Records the core's notify once its transfers are complete, for a stream to wait on."""
    me = pe_of(core)
    me.require(Engine.SDMA)
    if core.block_index >= len(me.notifies):
        raise InvalidArgument(f"block {core.block_index} has no notify: there are {len(me.notifies)}")
    prepare_post(core)
    engine_queue = me.engine_queue(Engine.SDMA, core.block_index)
    me.notifies[core.block_index](engine_queue.post(core.scalar, "aclshmemx_sdma_notify_record", core.site, []))


def cmo(core: Core, src: Place, elem_size: int, cmo_type: CmoType) -> None:
    """A prefetch into L2, which is a hint."""
    pe_of(core).require(Engine.SDMA)
    if cmo_type != CmoType.CMO_TYPE_PREFETCH:
        raise InvalidArgument("aclshmemx_cmo_nbi takes only CMO_TYPE_PREFETCH")
    local_region(core, src, elem_size * src.dtype.itemsize)


for _source, _scratch in zip(("T*", GLOBAL), _SDMA_SCRATCHES, strict=True):
    for _function, _name, _first in (
        (sdma_quiet, "sdma_quiet", ""),
        (sdma_notify_record, "sdma_notify_record", ""),
        (cmo, "cmo_nbi", f"{_source} src, uint32_t elem_size, ACLSHMEMCMOTYPE cmo_type, "),
    ):
        _prototype = f"template <typename T> void aclshmemx_{_name}({_first}{_scratch}, uint32_t sync_id)"
        scalar_call(_prototype, python=_name, **_SCRATCH)(_function)


@scalar_call("void aclshmem_quiet()", namespace="", python="quiet")
@scalar_call("void aclshmem_fence()", namespace="", python="fence")
def quiet(core: Core) -> None:
    """Completes this core's pipes and stores, and what the PE has handed to its engines."""
    mte.complete(core)
    for (engine, index), engine_queue in pe_of(core).engine_queues.items():
        if engine is not Engine.SDMA or index == core.block_index:
            engine_queue.complete(core)
