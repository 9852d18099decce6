"""The symmetric heap. Allocating is collective: the PEs wait for each other, and must agree."""

from __future__ import annotations

from ascendsim.host.shmem.definitions import Code
from ascendsim.host.shmem.headers import BOTH_SIDES, HOST, Side
from ascendsim.host.shmem.members import Member, findings_for_errors, logging_errors, member_of
from ascendsim.isa.shmem.heap import Heap
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.problems.shmem import HeapDoubleFree
from ascendsim.runtime.errors import CallError, require
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.transfers import fill

_SIDE = "aclshmem_mem_type_t mem_type = DEVICE_SIDE"


def _heap(member: Member, side: Side) -> Heap | None:
    return member.pe.heap if side is Side.DEVICE_SIDE else member.pe.host_heap


def _allocate(host: HostThread, size: int, side: Side, *, alignment: int = 1, zeroed: bool = False) -> int:
    with logging_errors(host):
        member = member_of(host)
        if not size:
            return 0
        require(alignment and not alignment & alignment - 1, f"{alignment} is no power of two", Code.INVALID_PARAM)
        heap = _heap(member, side) or member.add_host_heap(host)
        block = heap.allocate(size, alignment, host.site)
        if block is not None and zeroed:
            fill(host.system.host, host.call_name, host.site, heap.memory.address + block.start, size, 0, 1)
        where = "on the host" if side is Side.HOST_SIDE else "on the device"
        try:
            member.agree(host, f"allocates {size} bytes {f'at offset {block.start}' if block else 'in vain'} {where}")
        except CallError:
            if block is not None:
                heap.blocks.remove(block)
            raise
        if block is None:
            raise CallError(
                Code.MALLOC_FAILED,
                f"the symmetric heap is full: {size} bytes were asked for, and {heap.free_bytes} of its "
                f"{heap.memory.size} are free; raise local_mem_size",
            )
    return heap.memory.address + block.start


@host_call("void* aclshmem_malloc(size_t size)", HOST)
@host_call(f"void* aclshmemx_malloc(size_t size, {_SIDE})", HOST)
def malloc(host: HostThread, size: int, mem_type: Side = Side.DEVICE_SIDE) -> int:
    return _allocate(host, size, mem_type)


@host_call("void* aclshmem_calloc(size_t count, size_t size)", HOST)
@host_call(f"void* aclshmemx_calloc(size_t count, size_t size, {_SIDE})", HOST)
def calloc(host: HostThread, count: int, size: int, mem_type: Side = Side.DEVICE_SIDE) -> int:
    return _allocate(host, count * size, mem_type, zeroed=True)


@host_call("void* aclshmem_align(size_t alignment, size_t size)", HOST)
@host_call(f"void* aclshmemx_align(size_t alignment, size_t size, {_SIDE})", HOST)
def align(host: HostThread, alignment: int, size: int, mem_type: Side = Side.DEVICE_SIDE) -> int:
    return _allocate(host, size, mem_type, alignment=alignment)


@host_call("void aclshmem_free(void* ptr)", HOST)
@host_call(f"void aclshmemx_free(void* ptr, {_SIDE})", HOST)
def free(host: HostThread, ptr: int, mem_type: Side = Side.DEVICE_SIDE) -> None:
    if not ptr:
        return
    with findings_for_errors(host) as member:
        heap = _heap(member, mem_type)
        offset = ptr - heap.memory.address if heap else -1
        block = heap.block_at(offset) if heap else None
        if heap and block and block.start == offset:
            heap.free(block, host.site)
        elif heap and not block and (freed := heap.freed_at(offset)):
            raise Fault(HeapDoubleFree(freed[0].site, freed[1]))
        else:
            raise InvalidArgument(f"{ptr:#x} is not the start of a block of this symmetric heap")


@host_call(f"void* aclshmemx_get_heap_base({_SIDE})", HOST)
def get_heap_base(host: HostThread, mem_type: Side) -> int:
    heap = _heap(member_of(host), mem_type)
    return heap.memory.address if heap else 0


@host_call("void* aclshmem_ptr(void* ptr, int pe)", BOTH_SIDES)
def translate(host: HostThread, ptr: int, pe: int) -> int:
    with logging_errors(host):
        try:
            return member_of(host).pe.translate(ptr, pe)
        except Fault as fault:
            raise CallError(Code.INVALID_PARAM, host.system.findings.message_of(fault)) from None
