"""Transfers by the core's own copy pipes: in on MTE2, out on MTE3. The scalar unit waits only in `quiet`."""

from __future__ import annotations

from typing import Any

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.moves import move
from ascendsim.isa.basic.sync.pipes import drain_all
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.shmem.places import EXTENTS, GLOBAL, LOCAL, Ends, Extent, Place, Rows, ends_of, local_region
from ascendsim.isa.tensors import LocalTensor, Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.regions import Region

GENERIC = "ascendsim::shmem"  # the namespace of what the typed and sized names forward to
_PUBLIC: dict[str, Any] = {"namespace": "", "on": CoreKind.VECTOR, "hints": ["sync_id"]}


def transfer(core: Core, name: str, ends: Ends | None) -> None:
    """With no staging buffer of the caller's. The library's own is taken to be free."""
    if ends is None:
        return
    if ends.target.space.on_chip or ends.source.space.on_chip:
        core.fence()  # these forms take an event id, and have only the scalar unit to use it against
    else:
        _hand_over(core, PipeId.MTE2, PipeId.MTE3)
    _issue(core, name, *ends)


def complete(core: Core) -> None:
    drain_all(core)
    core.observer.write_back(core.scalar, None, core.site)
    core.fence()
    core.polls.invalidated()


def _issue(core: Core, name: str, target: Region, source: Region) -> None:
    if target.space.on_chip:
        work = move(name, PipeId.MTE2, target, source)
    else:
        work = to_device_memory(core, move(name, PipeId.MTE3, target, source))
    work.site, work.tensors = core.site, False
    core.issue(work)


def _hand_over(core: Core, giver: PipeId, taker: PipeId) -> None:
    event = Semaphore(f"{giver.name} within a transfer")
    core.give(giver, event)
    core.take(taker, event)


def _staged(core: Core, name: str, ends: Ends | None, buf: Place, room: int) -> None:
    if ends is None:
        return
    if room < BLOCK:
        raise InvalidArgument(f"{name} has a staging buffer of {room} bytes, and needs at least {BLOCK}")
    room, size = room // BLOCK * BLOCK, ends.target.size
    if size > room and not (ends.target.dense and ends.source.dense):
        raise InvalidArgument(f"{name} moves {size} bytes in rows through a staging buffer of {room}")

    def through_buffer(target: Region, source: Region) -> None:
        staging = local_region(core, buf, target.size, write=True)
        if not staging.space.on_chip:
            raise InvalidArgument(f"the staging buffer of {name} is not in UB")
        _issue(core, name, staging, source)
        _hand_over(core, PipeId.MTE2, PipeId.MTE3)
        _issue(core, name, target, staging)

    def part(start: int, end: int) -> list[Region]:
        return [Region(region.space, region.start + start, end - start) for region in ends]

    if size <= room:
        through_buffer(*ends)
        return
    # Only the first and the last round can meet the kernel's other work in the buffer: the rest go at once.
    last = (size - 1) // room * room
    through_buffer(*part(0, room))
    if last > room:
        _issue(core, name, *part(room, last))
    _hand_over(core, PipeId.MTE3, PipeId.MTE2)
    through_buffer(*part(last, size))


def _declare(verb: str) -> None:
    name, put = f"aclshmemx_mte_{verb}_nbi", verb == "put"
    on_chip = f"{GLOBAL} dst, {LOCAL} src" if put else f"{LOCAL} dst, {GLOBAL} src"

    def ends(core: Core, dst: Place, src: Place, extent: Extent, pe: int) -> Ends | None:
        return ends_of(core, dst, src, Rows.of(extent, dst.dtype.itemsize), pe, put=put)

    def by_pointers(core: Core, dst: Place, src: Place, buf: Pointer, ub_size: int, extent: Extent, pe: int) -> None:
        _staged(core, name, ends(core, dst, src, extent, pe), buf, ub_size)

    def by_tensors(core: Core, dst: Place, src: Place, buf: LocalTensor, extent: Extent, pe: int) -> None:
        room = buf.capacity or core.buffer(buf.kind).size - buf.offset
        _staged(core, name, ends(core, dst, src, extent, pe), buf, room)

    def with_ub(core: Core, dst: Place, src: Place, extent: Extent, pe: int) -> None:
        transfer(core, name, ends(core, dst, src, extent, pe))

    def generic(core: Core, dst: Place, src: Place, extent: Extent, pe: int) -> None:
        transfer(core, f"aclshmem_{verb}_nbi", ends(core, dst, src, extent, pe))

    def blocking(core: Core, dst: Place, src: Place, extent: Extent, pe: int) -> None:
        transfer(core, f"aclshmem_{verb}", ends(core, dst, src, extent, pe))
        complete(core)

    def strided(core: Core, dest: Pointer, source: Pointer, dst: int, sst: int, nelems: int, pe: int) -> None:
        rows = strided_rows(dest.dtype.itemsize, dst, sst, nelems)
        transfer(core, f"aclshmem_i{verb}", ends_of(core, dest, source, rows, pe, put=put))
        complete(core)

    def sized(core: Core, size: int, dest: Pointer, source: Pointer, dst: int, sst: int, nelems: int, pe: int) -> None:
        transfer(
            core, f"aclshmem_i{verb}", ends_of(core, dest, source, strided_rows(size, dst, sst, nelems), pe, put=put)
        )
        complete(core)

    ours: dict[str, Any] = {"namespace": GENERIC, "on": CoreKind.VECTOR}
    for extent in EXTENTS:
        for function, operands in (
            (by_pointers, "T* dst, T* src, T* buf, uint32_t ub_size"),
            (by_tensors, f"{GLOBAL} dst, {GLOBAL} src, {LOCAL} buf"),
            (with_ub, "T* dst, T* src"),
            (with_ub, on_chip),
        ):
            prototype = f"template <typename T> void {name}({operands}, {extent} extent, int pe, uint32_t sync_id)"
            scalar_call(prototype, python=f"mte_{verb}_nbi", **_PUBLIC)(function)
        for operands in ("T* dst, T* src", f"{GLOBAL} dst, {GLOBAL} src", on_chip):
            for form, function in ((f"{verb}_nbi", generic), (verb, blocking)):
                prototype = f"template <typename T> void {form}({operands}, {extent} extent, int pe)"
                scalar_call(prototype, python=form, **ours)(function)
    steps = "int64_t dst, int64_t sst, size_t nelems, int pe"
    scalar_call(f"template <typename T> void i{verb}(T* dest, T* source, {steps})", python=f"i{verb}", **ours)(strided)
    scalar_call(f"void i{verb}_sized(uint32_t size, void* dest, void* source, {steps})", **ours)(sized)


def strided_rows(itemsize: int, dst: int, sst: int, count: int) -> Rows:
    if dst < 1 or sst < 1:
        raise InvalidArgument(f"strides of {dst} and {sst} elements, where each must be at least 1")
    return Rows(itemsize, count, dst * itemsize, sst * itemsize)


_declare("put")
_declare("get")
scalar_call("void aclshmemx_mte_quiet()", namespace="", python="mte_quiet")(complete)
