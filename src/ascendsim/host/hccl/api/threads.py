"""Getting communication threads."""

from __future__ import annotations

import ctypes

from ascendsim.host.hccl.channels import check_engine
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import EXPERIMENTAL, RESOURCES, THREAD_MAGIC_WORD, Engine, Result, require
from ascendsim.host.hccl.threads import Thread
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

_MOST_THREADS = 200
_MOST_NOTIFIES = 65535


class _Threads:
    """Asking again gives the same threads, as an operator does at every call."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._by_engine: dict[Engine, list[Thread]] = {Engine.CPU_TS: [], Engine.AICPU_TS: []}
        self.by_stream: dict[Stream, Thread] = {}
        member.on_destroy.append(self._close)

    def acquire(self, host: HostThread, engine: Engine, notify_counts: list[int]) -> list[Thread]:
        member, threads = self._member, self._by_engine[_scheduled(self._member, engine)]
        require(max(notify_counts) <= _MOST_NOTIFIES, f"a thread cannot have {max(notify_counts)} notifies")
        require(host.device == member.device, f"the caller is on device {host.device}, its rank on {member.device}")
        while len(threads) < len(notify_counts):
            stream = Stream(host, host.context)
            stream.label = stream.queue.label = f"thread {len(threads)} ({stream.label})"
            threads.append(Thread(host, member, stream, 0))
        for thread, count in zip(threads, notify_counts, strict=False):
            thread.notifies.grow(count)
        return threads[: len(notify_counts)]

    def _close(self, host: HostThread) -> None:
        streams = [thread.stream for threads in self._by_engine.values() for thread in threads]
        if not all(stream.is_idle for stream in streams):
            host.settle()  # a peer may still need a record that no stream of this rank waited for
        for stream in streams:
            if stream.alive:
                stream.close()


def _scheduled(member: Member, engine: Engine) -> Engine:
    """The engine whose task scheduler runs the threads."""
    engine = check_engine(member.chip, engine)
    require(engine is not Engine.AIV, "the AIV engine has no threads", Result.E_NOT_SUPPORT)
    return Engine.CPU_TS if engine in (Engine.CPU, Engine.CCU) else engine


def _check_count(count: int) -> int:
    require(0 < count <= _MOST_THREADS, f"threadNum must be 1 to {_MOST_THREADS}, not {count}")
    return count


@host_call(
    "HcclResult HcclThreadAcquire(HcclComm comm, CommEngine engine, uint32_t threadNum, uint32_t notifyNumPerThread,"
    " ThreadHandle* threads)",
    RESOURCES,
)
def acquire(
    host: HostThread, comm: Member, engine: Engine, thread_num: int, notify_num_per_thread: int
) -> list[Thread]:
    return comm.state(_Threads).acquire(host, engine, [notify_num_per_thread] * _check_count(thread_num))


@host_call(
    "HcclResult HcclThreadAcquireWithConfig(HcclComm comm, CommEngine engine, uint32_t threadNum, ThreadType type,"
    " const ThreadConfig* config, ThreadHandle* threads)",
    RESOURCES,
    counts={"config": "threadNum"},
)
def acquire_configured(host: HostThread, comm: Member, engine: Engine, type: int, config: list[Record]) -> list[Thread]:
    _check_count(len(config))
    require(type == 0, "type must be THREAD_TYPE_TS")
    require(all(each.header.magicWord == THREAD_MAGIC_WORD for each in config), "config needs ThreadConfigInit")
    return comm.state(_Threads).acquire(host, engine, [each.notifyNumPerThread for each in config])


@host_call(
    "HcclResult HcclThreadAcquireWithStream(HcclComm comm, CommEngine engine, aclrtStream stream, uint32_t notifyNum,"
    " ThreadHandle* thread)",
    RESOURCES,
)
def acquire_for_stream(
    host: HostThread, comm: Member, engine: Engine, stream: Stream | None, notify_num: int
) -> Thread:
    is_possible = _scheduled(comm, engine) is Engine.CPU_TS
    require(is_possible, "a stream makes a thread of the CPU_TS or the CCU engine", Result.E_NOT_SUPPORT)
    require(notify_num <= _MOST_NOTIFIES, f"a thread cannot have {notify_num} notifies")
    threads, checked = comm.state(_Threads).by_stream, comm.check_stream(stream)
    if checked not in threads:
        threads[checked] = Thread(host, comm, checked, 0)
    threads[checked].notifies.grow(notify_num)
    return threads[checked]


@host_call(
    "HcclResult HcclThreadExportToCommEngine(HcclComm comm, uint32_t threadNum, const ThreadHandle* threads,"
    " CommEngine dstCommEngine, ThreadHandle* exportedThreads)",
    EXPERIMENTAL,
    counts={"threads": "threadNum"},
)
def export(host: HostThread, comm: Member, threads: list[Thread], dst_comm_engine: Engine) -> list[Thread]:
    """One handle serves on the host and on the device."""
    _check_count(len(threads))
    _scheduled(comm, dst_comm_engine)
    for thread in threads:
        thread.check_owner(comm)
    return threads


@host_call(
    "HcclResult HcclThreadResGetInfo(HcclComm comm, ThreadHandle thread, ThreadResType resType, uint32_t infoLen,"
    " void** info)",
    RESOURCES,
)
def get_stream(host: HostThread, comm: Member, thread: Thread, res_type: int, info_len: int) -> Stream:
    thread.check_owner(comm)
    is_stream = res_type == 0 and info_len == ctypes.sizeof(ctypes.c_void_p)
    require(is_stream, "only THREAD_RES_TYPE_STREAM can be asked for, with the size of an aclrtStream")
    return thread.stream


RESOURCES.enumerators(
    "HcclDedicatedThreadType",
    "HCCL_DED_THREAD_TYPE_",
    """INVALID=-1 AICPU_LAUNCH AICPU_LAUNCH_GE AICPU_ORDER_LAUNCH_OPBASE AICPU_ORDER_LAUNCH_ACLGRAPH
    AICPU_ORDER_LAUNCH_GE AICPU_ORDER_LAUNCH_DEVICE""",
)
unsupported(
    RESOURCES,
    "HcclResult HcclDedicatedThreadAcquire(HcclComm comm, HcclDedicatedThreadType useType,"
    " uint32_t notifyNumPerThread, ThreadHandle* thread)",
)
