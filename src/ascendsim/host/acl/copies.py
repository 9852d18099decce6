"""Copies and fills."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.machine.regions import Region
from ascendsim.runtime import capture, transfers
from ascendsim.runtime.allocations import Allocations, own_pinned
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.pinned import PinnedUse
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.transfers import Copy, Fill, Rows, on_device

_MOST_ROWS, _WIDEST_ROW = 5 << 20, 5_000_000

RT.struct("aclrtMemcpyBatchAttr", "aclrtMemLocation dstLoc; aclrtMemLocation srcLoc; uint8_t rsv[16]")


@RT.enum("aclrtMemcpyKind", "ACL_MEMCPY_")
class CopyKind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4
    HOST_TO_BUF_TO_DEVICE = 5
    INNER_DEVICE_TO_DEVICE = 6
    INTER_DEVICE_TO_DEVICE = 7


def _check_pointers(*addresses: int) -> None:
    require(all(addresses), "a pointer is null", AclCode.INVALID_PARAM)


def _check_direction(host: HostThread, destination: int, source: int, kind: CopyKind) -> None:
    """The pointers decide the direction. A kind is refused only if they are its reverse, or name no device at all."""
    _check_pointers(destination, source)
    memory = host.system.memory
    to_device, from_device = on_device(memory, destination), on_device(memory, source)
    if to_device and from_device:
        _check_peers(host, destination, source)
    elif to_device or from_device:
        reverse = CopyKind.DEVICE_TO_HOST if to_device else CopyKind.HOST_TO_DEVICE
        found = "host to device" if to_device else "device to host"
        require(kind is not reverse, f"the kind is ACL_MEMCPY_{kind.name}, and the pointers go from {found}")
    elif kind not in (CopyKind.HOST_TO_HOST, CopyKind.DEFAULT):
        blocks = [memory.find(destination), memory.find(source)]
        known = host.process.state(Allocations)
        either = any(block and (block.address in known.managed or block.address in known.two_sided) for block in blocks)
        require(either, f"the kind is ACL_MEMCPY_{kind.name}, and both pointers are host memory")


def _check_peers(host: HostThread, destination: int, source: int) -> None:
    one, other = host.system.memory.locate(destination), host.system.memory.locate(source)
    own, peers = host.process.state(Allocations).live, host.process.peers
    needs_access = one.device != other.device and not host.system.chip.peer_access_always_on
    if needs_access and one.address in own and other.address in own:
        enabled = (one.device, other.device) in peers or (other.device, one.device) in peers
        message = f"a copy between devices {other.device} and {one.device} needs aclrtDeviceEnablePeerAccess"
        require(enabled, message, RtCode.DRV_INTERNAL_ERROR)


def _copy(host: HostThread, destination: Rows, source: Rows, kind: CopyKind, stream: Stream | None = None) -> None:
    if not source.width or not source.height:
        return
    _check_direction(host, destination.address, source.address, kind)
    memory = host.system.memory
    if stream is None or not (memory.contains(destination.address) and memory.contains(source.address)):
        capture.check_immediate_call(host)
        if stream is not None:
            # With pageable memory the call returns only when the copy is done.
            stream.check_usable(host)
            if stream.recorder is None:
                stream.drain(host)
        transfers.copy_now(host, destination, source)
        return
    read, written = source.region(memory), destination.region(memory, write=True)
    crosses = on_device(memory, destination.address) != on_device(memory, source.address)
    sizes = (source.width, source.height, destination.pitch, source.pitch)
    stream.submit(host, Copy(destination.address, source.address, *sizes, crosses))
    _watch_pinned(host, stream, written, read)


def _watch_pinned(host: HostThread, stream: Stream, written: Region, read: Region | None = None) -> None:
    regions = [region for region in (written, read) if region is not None and own_pinned(host, region.address)]
    uses = [PinnedUse(region, region is written, host.call_name, host.site) for region in regions]
    if stream.recorder is None:
        host.runtime.pinned.watch(host, stream, uses)
    elif (model_stream := capture.model_stream_of(stream)) is not None:
        model_stream.model.pinned_uses += uses


def _check_room(count: int, room: int) -> None:
    require(count <= room, f"{count} bytes do not fit the destination's {room}")


@host_call(
    "aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind)",
    RT,
    empty=("count",),
)
def memcpy(host: HostThread, dst: int, dest_max: int, src: int, count: int, kind: CopyKind) -> None:
    _check_pointers(dst, src)
    host.require_context()
    _check_room(count, dest_max)
    _copy(host, Rows(dst, count), Rows(src, count), kind)


_ASYNC = "void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream stream"


@host_call(f"aclError aclrtMemcpyAsync({_ASYNC})", RT, empty=("count",))
@host_call(f"aclError aclrtMemcpyAsyncWithCondition({_ASYNC})", RT, empty=("count",))
def memcpy_async(
    host: HostThread, dst: int, dest_max: int, src: int, count: int, kind: CopyKind, stream: Stream
) -> None:
    _check_pointers(dst, src)
    _check_room(count, dest_max)
    require(kind is not CopyKind.HOST_TO_HOST, "streams do not copy from host to host", RtCode.FEATURE_NOT_SUPPORT)
    _copy(host, Rows(dst, count), Rows(src, count), kind, stream)


_2D = "void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height, aclrtMemcpyKind kind"


def _rows(address: int, pitch: int, width: int, height: int, kind: CopyKind) -> Rows:
    require(kind is not CopyKind.HOST_TO_HOST, "a 2D copy needs a device side", AclCode.INVALID_PARAM)
    require(width <= pitch, f"the width {width} exceeds a pitch of {pitch}", AclCode.INVALID_PARAM)
    require(width <= _WIDEST_ROW and height <= _MOST_ROWS, f"{height} rows of {width} bytes are too many")
    return Rows(address, width, height, pitch)


@host_call(f"aclError aclrtMemcpy2d({_2D})", RT)
def memcpy_2d(
    host: HostThread, dst: int, dpitch: int, src: int, spitch: int, width: int, height: int, kind: CopyKind
) -> None:
    host.require_context()
    _copy(host, _rows(dst, dpitch, width, height, kind), _rows(src, spitch, width, height, kind), kind)


@host_call(f"aclError aclrtMemcpy2dAsync({_2D}, aclrtStream stream)", RT)
def memcpy_2d_async(
    host: HostThread,
    dst: int,
    dpitch: int,
    src: int,
    spitch: int,
    width: int,
    height: int,
    kind: CopyKind,
    stream: Stream,
) -> None:
    _copy(host, _rows(dst, dpitch, width, height, kind), _rows(src, spitch, width, height, kind), kind, stream)


_BATCH = """void** dsts, size_t* destMaxs, void** srcs, size_t* sizes, size_t numBatches, aclrtMemcpyBatchAttr* attrs,
    size_t* attrsIndexes, size_t numAttrs"""
_BATCH_COUNTS = dict.fromkeys(("dsts", "destMaxs", "srcs", "sizes"), "numBatches") | dict.fromkeys(
    ("attrs", "attrsIndexes"), "numAttrs"
)
_NO_FAILURE = 2**64 - 1


@host_call(f"aclError aclrtMemcpyBatchAsyncV2({_BATCH}, aclrtStream stream)", RT, counts=_BATCH_COUNTS)
@host_call(f"aclError aclrtMemcpyBatchAsync({_BATCH}, size_t* failIndex, aclrtStream stream)", RT, counts=_BATCH_COUNTS)
@host_call(f"aclError aclrtMemcpyBatchV2({_BATCH})", RT, counts=_BATCH_COUNTS)
@host_call(f"aclError aclrtMemcpyBatch({_BATCH}, size_t* failIndex)", RT, counts=_BATCH_COUNTS)
def memcpy_batch(
    host: HostThread,
    dsts: list[int],
    dest_maxs: list[int],
    srcs: list[int],
    sizes: list[int],
    attrs: list[Record],
    attrs_indexes: list[int],
    stream: int | None = None,
) -> int:
    host.require_context()
    queue = None if stream is None else Stream.from_handle(host, stream)
    require(dsts and len(dsts) == len(dest_maxs) == len(srcs) == len(sizes), "the batch is empty or ragged")
    rising = attrs_indexes[:1] == [0] and attrs_indexes == sorted(set(attrs_indexes)) and attrs_indexes[-1] < len(dsts)
    require(rising, "attrsIndexes must rise from 0 within the batch")
    directions = {(attribute.dstLoc.type == 1, attribute.srcLoc.type == 1) for attribute in attrs}
    require(directions in ({(True, False)}, {(False, True)}), "a batch goes to the device, or comes from it")
    kind = CopyKind.HOST_TO_DEVICE if (True, False) in directions else CopyKind.DEVICE_TO_HOST
    for destination, room, source, size in zip(dsts, dest_maxs, srcs, sizes, strict=True):
        _check_room(size, room)
        _check_direction(host, destination, source, kind)
    for destination, source, size in zip(dsts, srcs, sizes, strict=True):
        _copy(host, Rows(destination, size), Rows(source, size), kind, queue)
    return _NO_FAILURE


def _fill(host: HostThread, address: int, room: int, count: int, value: int, width: int, stream: Stream | None) -> None:
    _check_pointers(address)
    host.require_context()
    _check_room(count * width, room)
    require(address % width == 0, f"{address:#x} is not aligned to {width} bytes", RtCode.ADDR_UNALIGNED)
    memory = host.system.memory
    if stream is not None and memory.contains(address):
        written = memory.region(address, count * width, write=True)
        stream.submit(host, Fill(address, count, value, width))
        _watch_pinned(host, stream, written)
        return
    capture.check_immediate_call(host)
    if memory.contains(address):
        host.catch_up(address)
        host.process.copied_during_work |= host.process.has_work
        transfers.fill(host.system.host, host.call_name, host.site, address, count, value, width)
    elif count:
        require(address + count * width < 2**63, f"{count * width} bytes at {address:#x} are not host memory")
        host.memory.read(address + count * width - 1, 1)  # a wild size fails here, before the bytes are made
        host.memory.write(address, value.to_bytes(width, "little") * count)


@host_call("aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count)", RT, empty=("count",))
def memset(host: HostThread, dev_ptr: int, max_count: int, value: int, count: int) -> None:
    _fill(host, dev_ptr, max_count, count, value & 0xFF, 1, None)


@host_call(
    "aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream)",
    RT,
    empty=("count",),
)
def memset_async(host: HostThread, dev_ptr: int, max_count: int, value: int, count: int, stream: Stream) -> None:
    _fill(host, dev_ptr, max_count, count, value & 0xFF, 1, stream)


@host_call("aclError aclrtMemsetD32(void* ptr, size_t memSize, uint32_t value, size_t N)", RT, empty=("N",))
def memset_words(host: HostThread, ptr: int, mem_size: int, value: int, n: int) -> None:
    _fill(host, ptr, mem_size, n, value, 4, None)


@host_call(
    "aclError aclrtMemsetD32Async(void* ptr, size_t memSize, uint32_t value, size_t N, aclrtStream stream)",
    RT,
    empty=("N",),
)
def memset_words_async(host: HostThread, ptr: int, mem_size: int, value: int, n: int, stream: Stream) -> None:
    _fill(host, ptr, mem_size, n, value, 4, stream if on_device(host.system.memory, ptr) else None)
