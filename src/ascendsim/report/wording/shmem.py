"""Words for problems with SHMEM and its engines."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import shmem
from ascendsim.report.wording import wording


@wording
def heap_double_free(it: shmem.HeapDoubleFree) -> Words:
    return Words(
        "symmetric memory is freed twice", Note(it.freed_at, "freed here"), Note(it.allocated_at, "allocated here")
    )


@wording
def heap_use_after_free(it: shmem.HeapUseAfterFree) -> Words:
    return Words(
        "a transfer uses symmetric memory that was already freed",
        Note(it.freed_at, "freed here"),
        Note(it.allocated_at, "allocated here"),
    )


@wording
def past_heap_block(it: shmem.PastHeapBlock) -> Words:
    return Words(
        f"a {'write' if it.write else 'read'} on PE {it.pe} ends {it.excess} bytes past "
        f"{it.size} bytes of the symmetric heap",
        Note(it.allocated_at, "allocated here"),
    )


@wording
def not_in_heap(it: shmem.NotInHeap) -> Words:
    found = it.found
    return Words(
        f"{it.address:#x} is not in the symmetric heap of PE {it.pe}{f', but in {found.name}' if found else ''}",
        *([Note(found.site, "allocated here")] if found and not it.is_translated else []),
        help="pass this PE's own address, not one that aclshmem_ptr gave"
        if it.is_translated
        else "allocate what other PEs reach with aclshmem_malloc",
    )


@wording
def misaligned_element(it: shmem.MisalignedElement) -> Words:
    return Words(f"a {it.dtype} at {it.address:#x}, which is no multiple of {it.size}")


@wording
def host_without_shmem(it: shmem.HostWithoutShmem) -> Words:
    return Words(
        f"{it.call} is called while SHMEM is not initialised",
        help="call it between aclshmemx_init_attr and aclshmem_finalize",
    )


@wording
def kernel_without_shmem(it: shmem.KernelWithoutShmem) -> Words:
    return Words(
        f"a kernel calls SHMEM, which is not initialised on device {it.device}",
        help="call aclshmemx_init_attr after aclrtSetDevice, and aclshmem_finalize only after the kernels' end",
    )


@wording
def pes_disagree(it: shmem.PesDisagree) -> Words:
    return Words(
        "the PEs disagree: " + ", but ".join(f"PE {camp.first} {camp.deed}" for camp in it.camps[:2]),
        *(Note(camp.site, f"{camp.names}: {camp.deed}") for camp in it.camps),
        help="the heap is symmetric only if every PE allocates and frees the same sizes in the same order",
    )


@wording
def missing_completions(it: shmem.MissingCompletions) -> Words:
    return Words(
        f"a wait for {it.awaited} completions from PE {it.peer}, whose queue will give {it.coming}",
        help="ring the doorbell for each entry that wqe_cnt counts, and set its flag to 0x20",
    )


@wording
def cached_doorbell(it: shmem.CachedDoorbell) -> Words:
    return Words(
        "a doorbell is rung by a plain store, which stays in the scalar unit's cache: the engine misses it",
        Note(it.site, f"writes to {it.doorbell.name}"),
        help="ring it with st_dev(value, address, 0) or asc_store_dev(address, value)",
    )


@wording
def bad_doorbell(it: shmem.BadDoorbell) -> Words:
    return Words(it.rule, Note(it.site, "rings the doorbell"))
