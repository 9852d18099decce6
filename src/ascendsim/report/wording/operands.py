"""Words for operands that lie outside their buffer, or are not aligned."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Note, Words
from ascendsim.machine.problems import operands
from ascendsim.report.wording import wording


@wording
def past_buffer(it: operands.PastBuffer) -> Words:
    return Words(
        f"a {'write' if it.write else 'read'} of bytes {it.region.start} to {it.region.end} of {it.region.space.name}, "
        f"which has {it.region.space.size}"
    )


@wording
def missing_buffer(it: operands.MissingBuffer) -> Words:
    return Words(f"an access to {it.buffer}, which a {it.core} core does not have")


@wording
def grid_past_tensor(it: operands.GridPastTensor) -> Words:
    access = f"a {'write' if it.write else 'read'} of {it.region.space.name}"
    return Words(f"{access} ends {it.excess} bytes past its tensor")


@wording
def index_past_tensor(it: operands.IndexPastTensor) -> Words:
    return Words(f"a scalar access to element {it.index} of a local tensor that has {it.size}")


@wording
def scales_past_buffer(it: operands.ScalesPastBuffer) -> Words:
    return Words(f"scales end at byte {it.end} of {it.buffer}_MX, which has {it.size}")


@wording
def count_past_buffer(it: operands.CountPastBuffer) -> Words:
    return Words(f"a count of {it.count} elements, which is more than UB holds")


@wording
def past_array(it: operands.PastArray) -> Words:
    access = it.access
    what = f"a {'write' if it.write else 'read'} of {access.size} bytes"
    if it.array is None:
        return Words(f"{what} of UB, where the kernel has no array")
    start, end = it.array
    side = (
        f"starts {start - access.start} bytes before" if access.start < start else f"ends {access.end - end} bytes past"
    )
    array = "the launch's dynamic UB" if it.is_dynamic else "an array in UB"
    return Words(f"{what} {side} {end - start} bytes of {array}")


@wording
def bad_offset(it: operands.BadOffset) -> Words:
    if it.kind is Kind.MISALIGNED:
        problem = f"is not a multiple of {it.limit}; offsets count bytes"
    else:
        problem = f"leads outside UB, which has {it.limit} bytes"
    hint = "that is what memory holds before anything is written to it" if it.is_fresh else ""
    return Words(f"offset {it.index} of {it.call}, {it.offset}, {problem}", help=hint)


@wording
def misaligned_buffer(it: operands.MisalignedBuffer) -> Words:
    return Words(f"a buffer at byte {it.offset} of {it.buffer}, which is no multiple of {it.multiple}")


@wording
def misaligned_local(it: operands.MisalignedLocal) -> Words:
    return Words(
        f"a tensor at byte {it.offset} of {it.buffer}, where this instruction needs a multiple of {it.multiple}"
    )


@wording
def misaligned_global(it: operands.MisalignedGlobal) -> Words:
    return Words(
        f"a {it.dtype} tensor at byte {it.offset} of its allocation, "
        f"where this instruction needs a multiple of {it.multiple}"
    )


@wording
def misaligned_access(it: operands.MisalignedAccess) -> Words:
    access = it.access
    return Words(
        f"an access to {access.size} bytes at byte {access.start} of {access.space.name}, "
        f"which is no multiple of {access.size}"
    )


@wording
def misaligned_addresses(it: operands.MisalignedAddresses) -> Words:
    return Words(f"{it.call} needs addresses that are multiples of {it.multiple}")


@wording
def misaligned_workspace(it: operands.MisalignedWorkspace) -> Words:
    return Words(f"the workspace of a {it.owner} must start at a multiple of {it.multiple} bytes")


@wording
def truncated_copy(it: operands.TruncatedCopy) -> Words:
    return Words(
        f"DataCopy of {it.count} {it.dtype} elements moves only {it.moved}: "
        f"its {it.size} bytes are rounded down to a multiple of {it.unit}",
        help="DataCopyPad copies exact lengths",
    )


@wording
def mask_as_count(it: operands.MaskAsCount) -> Words:
    return Words(
        f"in counter mode the mask is a number of elements, but it holds {it.mask:#x}",
        *([Note(it.mode_set_at, "counter mode set here")] if it.mode_set_at else []),
        help="call SetMaskNorm(), or give the count with SetVectorMask<T, MaskMode::COUNTER>(count)",
    )
