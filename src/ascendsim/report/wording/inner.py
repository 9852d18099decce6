"""Words for problems with what calls use inside."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import inner
from ascendsim.report.wording import wording

_ASK = "take ids from AllocEventID, or from FetchEventID just before the SetFlag and its WaitFlag"
_APART = "give each its own bytes of UB"
_SKIP = "skip the call where there is nothing to do"
_OVERLAPS = {
    inner.Overlapping.DESTINATION: "destination overlaps a source",
    inner.Overlapping.WITHIN_REPEAT: "destination overlaps part of a source within a repeat",
    inner.Overlapping.SOURCES: "sources overlap each other",
    inner.Overlapping.TEMPORARY: "temporary buffer overlaps an operand",
}


@wording
def no_free_id(it: inner.NoFreeId) -> Words:
    queues = (
        "a buffer holds an id from EnQue to DeQue, and from FreeTensor to its next AllocTensor: "
        "use fewer buffers, or call FreeAllEvent on a queue that is done"
    )
    return Words(
        f"all {it.ids} ids of {it.event} are in use",
        *(Note(site, "a queue takes an id here") for site in it.queued_at),
        help=queues if it.queued_at else "call ReleaseEventID",
    )


@wording
def no_free_lock(it: inner.NoFreeLock) -> Words:
    advice = "each buffer of a queue has one too: use fewer buffers, or call ReleaseMutexID"
    return Words(f"all {it.ids} lock ids are allocated", help=advice)


@wording
def id_set_by_call(it: inner.IdSetByCall) -> Words:
    message = f"this call sets flag {it.event} {it.id}, which the kernel has set and not yet waited for"
    return Words(message, Note(it.set_at, "sets it"), help=_ASK)


@wording
def id_set_by_kernel(it: inner.IdSetByKernel) -> Words:
    message = f"flag {it.event} {it.id} is set while a queue is using it"
    return Words(message, Note(it.queued_at, "a queue takes that id here, and sets it"), help=_ASK)


@wording
def never_dequeued(it: inner.NeverDequeued) -> Words:
    return Words(
        f"an EnQue has no DeQue, so its {it.event} flag stays set, and a later wait would pass too early",
        Note(it.queued_at, "sets it"),
        help="give each EnQue its DeQue, or leave the EnQue out",
    )


@wording
def no_spare_ub(it: inner.NoSpareUb) -> Words:
    return Words(
        f"{it.call} works in the UB that the TPipe has left, and it has left none",
        help="call it before InitBuffer, or use smaller buffers",
    )


@wording
def reserve_in_use(it: inner.ReserveInUse) -> Words:
    return Words(
        f"{it.call} overwrites UB from byte {it.start}, and the kernel's buffers reach byte {it.buffers_end}",
        help=f"leave the last {it.size} bytes of UB free in a kernel that calls {it.call}",
    )


@wording
def reserve_disabled(it: inner.ReserveDisabled) -> Words:
    return Words(
        f"{it.call} needs the reserved UB, which --cce-disable-asc-reserved-ubuf gives away",
        help="the real compiler refuses this call: leave the option out",
    )


@wording
def buffers_in_reserve(it: inner.BuffersInReserve) -> Words:
    return Words(
        f"the kernel's buffers reach byte {it.end} of UB, which is reserved from byte {it.usable}",
        help="use smaller tiles or fewer buffers, and ask GetCoreMemSize for the size of UB",
    )


@wording
def overlap(it: inner.Overlap) -> Words:
    return Words(f"{it.call}'s {_OVERLAPS[it.what]}, which the reference does not allow", help=_APART)


@wording
def overlap_loses_data(it: inner.OverlapLosesData) -> Words:
    return Words(f"{it.call}'s destination is also a source, which it overwrites before it reads it again", help=_APART)


@wording
def idle_outside_buffer(it: inner.IdleOutsideBuffer) -> Words:
    place = f"byte {it.offset} of {it.buffer.name}, which has {it.size}"
    return Words(f"{it.call} does nothing, but an operand is at {place}", help=_SKIP)


@wording
def idle_outside_memory(it: inner.IdleOutsideMemory) -> Words:
    return Words(f"{it.call} moves no bytes, but its address in device memory is outside every allocation", help=_SKIP)


@wording
def matmul_flag_used(it: inner.MatmulFlagUsed) -> Words:
    return Words(
        f"cross-core flag {it.id} is also used inside Matmul",
        Note(it.made_at, "this object takes it"),
        help=f"each Matmul object takes two flags: use ids from {2 * it.objects} up",
    )
