"""Words for problems with the bounds and lifetime of memory."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import memory
from ascendsim.report.wording import wording


@wording
def double_free(it: memory.DoubleFree) -> Words:
    return Words(
        f"{it.allocation.size} bytes of {it.allocation.name} are freed twice",
        Note(it.second, "freed again here"),
        Note(it.first, "freed here"),
        Note(it.allocation.site, "allocated here"),
    )


@wording
def leak(it: memory.Leak) -> Words:
    return Words(
        f"{it.allocation.size} bytes of {it.allocation.name} are never freed",
        Note(it.allocation.site, "allocated here"),
    )


@wording
def overrun(it: memory.Overrun) -> Words:
    allocation = it.allocation
    side = f"starts {-it.start} bytes before" if it.start < 0 else f"ends {it.end - allocation.size} bytes past"
    rounding = "aclrtMalloc rounds sizes up to 32 bytes, but a memory pool may not; DataCopyPad writes exact lengths"
    return Words(
        f"a {'write' if it.write else 'read'} of {it.size} bytes {side} {allocation.size} bytes of {allocation.name}",
        Note(allocation.site, "allocated here"),
        help=rounding if it.warning else "",
    )


@wording
def use_after_free(it: memory.UseAfterFree) -> Words:
    return Words(
        f"an access to {it.allocation.size} bytes of {it.allocation.name} that were already freed",
        Note(it.freed_at, "freed here"),
        Note(it.allocation.site, "allocated here"),
        help="free memory only after waiting for the work that uses it",
    )


@wording
def wild_address(it: memory.WildAddress) -> Words:
    what = "a null pointer" if it.is_null else "in no allocation" if it.is_device else "not a device address"
    return Words(f"an access at {it.address:#x}, which is {what}")


@wording
def forbidden_address(it: memory.ForbiddenAddress) -> Words:
    return Words(f"an access at {it.address:#x}, which the kernel may not make")


@wording
def stack_overflow(it: memory.StackOverflow) -> Words:
    return Words("the kernel's stack overflows")


@wording
def aicpu_wild_address(it: memory.AicpuWildAddress) -> Words:
    return Words(
        f"an access at {it.address:#x}, which is neither device memory nor the AI CPU's own",
        help="the AI CPU cannot follow a pointer to the host's memory, and its stack holds 8 MB",
    )


@wording
def unmapped_access(it: memory.UnmappedAccess) -> Words:
    return Words(
        f"an access at byte {it.offset} of {it.reservation.name}, where no accessible memory is mapped",
        Note(it.reservation.site, "reserved here"),
        help="map memory there with aclrtMapMem, and unmap it only after waiting for the work that uses it",
    )


@wording
def host_touch(it: memory.HostTouch) -> Words:
    allocation, touched = it.allocation, Note(it.site, "touched here, by the host")
    if allocation is None:
        return Words(f"the host touches the address {it.address:#x}, which is in no allocation", touched)
    allocated = Note(allocation.site, "allocated here")
    if allocation.freed_at is not None:
        message = f"the host touches {allocation.size} bytes of {allocation.name} that were already freed"
        return Words(message, touched, Note(allocation.freed_at, "freed here"), allocated)
    message = f"the host touches {allocation.name} through a device pointer"
    return Words(message, touched, allocated, help="copy it to the host with aclrtMemcpy")
