"""Notifies, which hold one bit or a count, and waits on a value in memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from operator import eq, ge, gt, lt

from ascendsim.host.acl.events import Numbers
from ascendsim.machine.agents import Stamp
from ascendsim.machine.polls.tasks import wait_for_value
from ascendsim.machine.scheduler import Condition
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.sharing import Exports
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import store_bytes

_WORD = 2**64 - 1
_REMEMBERED_RECORDS = 1024

RT.constants("ACL_NOTIFY_", DEFAULT=0, DEVICE_USE_ONLY=1)
RT.constants("ACL_RT_NOTIFY_EXPORT_FLAG_", DEFAULT=0, DISABLE_PID_VALIDATION=2)
RT.constants("ACL_RT_NOTIFY_IMPORT_FLAG_", DEFAULT=0, ENABLE_PEER_ACCESS=2)


@RT.enum("aclrtCntNotifyRecordMode", "ACL_RT_CNT_NOTIFY_RECORD_", "_MODE")
class CountChange(IntEnum):
    SET_VALUE = 0
    ADD = 1
    BIT_OR = 2
    BIT_AND = 4


@RT.enum("aclrtCntNotifyWaitMode", "ACL_RT_CNT_NOTIFY_WAIT_", "_MODE")
class CountTest(IntEnum):
    LESS = 0
    EQUAL = 1
    BIGGER = 2
    BIGGER_OR_EQUAL = 3
    EQUAL_WITH_BITMASK = 4


@RT.constants_of("ACL_STREAM_WAIT_VALUE_")
class ValueTest(IntEnum):
    GEQ = 0
    EQ = 1
    AND = 2
    NOR = 3


RT.struct("aclrtCntNotifyRecordInfo", "aclrtCntNotifyRecordMode mode; uint32_t value")
RT.struct(
    "aclrtCntNotifyWaitInfo",
    "aclrtCntNotifyWaitMode mode; uint32_t value; uint32_t timeout; uint8_t isClear; uint8_t rsv[3]",
)

_Rule = Callable[[int, int], int]
_CHANGES: dict[int, _Rule] = {
    CountChange.SET_VALUE: lambda count, value: value,
    CountChange.ADD: lambda count, value: (count + value) & 0xFFFF_FFFF,
    CountChange.BIT_OR: lambda count, value: count | value,
    CountChange.BIT_AND: lambda count, value: count & value,
}
_COUNT_TESTS: dict[int, _Rule] = {
    CountTest.LESS: lt,
    CountTest.EQUAL: eq,
    CountTest.BIGGER: gt,
    CountTest.BIGGER_OR_EQUAL: ge,
    CountTest.EQUAL_WITH_BITMASK: lambda count, value: count & value == value,
}
_VALUE_TESTS: dict[int, _Rule] = {
    ValueTest.GEQ: lambda held, value: (held - value) & _WORD < 2**63,
    ValueTest.EQ: eq,
    ValueTest.AND: lambda held, value: held & value,
    ValueTest.NOR: lambda held, value: ~(held | value) & _WORD,
}


class Counter:
    """What the handles of one notify share. A plain notify is a counter that is only ever 0 or 1."""

    def __init__(self, number: int, device: int) -> None:
        self.number, self.device = number, device
        self.handles = 0
        self.count = 0
        self.records: deque[Stamp] = deque(maxlen=_REMEMBERED_RECORDS)  # that made the count what it is
        self.changed = Condition()

    def clear(self) -> None:
        self.count = 0
        self.records.clear()
        self.changed.notify()


def _notify_numbers(runtime: Runtime) -> list[Numbers]:
    limit = runtime.system.chip.arch.most_notifies
    return [Numbers(limit) for _ in runtime.system.devices]


class _NotifyExports(Exports[Counter]):
    pass


class _CounterHandle(Resource):
    def __init__(self, host: HostThread, counter: Counter | None = None) -> None:
        if counter is None:
            number = host.runtime.state(_notify_numbers)[host.device].take("notifies", RtCode.NO_NOTIFY_RESOURCE)
            counter = Counter(number, host.device)
        super().__init__(host)
        self.counter = counter
        counter.handles += 1

    def destroy(self, host: HostThread) -> None:
        self.retire(host.site)
        self.counter.handles -= 1
        if not self.counter.handles:
            host.runtime.state(_notify_numbers)[self.counter.device].give_back(self.counter.number)
            exports = host.runtime.state(_NotifyExports)
            if export := exports.of(self.counter):
                exports.remove(export)


class Notify(_CounterHandle):
    noun = "notify"


class CountingNotify(_CounterHandle):
    noun = "counting notify"


@task_kind(SqeType.NOTIFY_RECORD, "HBIO")
@dataclass
class RecordNotify(Command):
    number: int
    change: int
    value: int
    counter: Counter

    def run(self, run: TaskRun) -> None:
        counter = self.counter
        count = _CHANGES[self.change](counter.count, self.value)
        if count != counter.count:  # a wait need not come after a record that changed nothing
            counter.count = count
            counter.records.append(run.agent.signal())
            counter.changed.notify()


@task_kind(SqeType.NOTIFY_WAIT, "HBI?IO")
@dataclass
class WaitNotify(Command):
    number: int
    test: int
    value: int
    clears: bool
    timeout_seconds: int
    counter: Counter

    def run(self, run: TaskRun) -> None:
        counter, test = self.counter, _COUNT_TESTS[self.test]
        run.limit(self.timeout_seconds or None, expected=True)
        run.wait_until(
            counter.changed,
            lambda: test(counter.count, self.value),
            f"for notify {self.number} of device {counter.device}",
            help="each wait needs a record of its own; two records with no wait between them count as one",
        )
        for stamp in counter.records:
            run.agent.wait(stamp)
        if self.clears:
            counter.clear()


@host_call("aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t flag)", RT)
def create_notify(host: HostThread, flag: int) -> Notify:
    require(flag in (0, 1), f"{flag} is not a notify flag")
    return Notify(host)


@host_call("aclError aclrtDestroyNotify(aclrtNotify notify)", RT)
def destroy_notify(host: HostThread, notify: Notify) -> None:
    notify.destroy(host)


@host_call("aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream)", RT)
def record_notify(host: HostThread, notify: Notify, stream: Stream) -> None:
    stream.submit(host, RecordNotify(notify.counter.number, CountChange.SET_VALUE, 1, notify.counter))


@host_call("aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout)", RT)
def wait_and_reset_notify(host: HostThread, notify: Notify, stream: Stream, timeout: int) -> None:
    stream.submit(host, WaitNotify(notify.counter.number, CountTest.EQUAL, 1, True, timeout, notify.counter))


@host_call("aclError aclrtGetNotifyId(aclrtNotify notify, uint32_t* notifyId)", RT)
def get_notify_id(host: HostThread, notify: Notify) -> int:
    return notify.counter.number


@host_call("aclError aclrtNotifyBatchReset(aclrtNotify* notifies, size_t num)", RT, counts={"notifies": "num"})
def reset_notifies(host: HostThread, notifies: list[Notify]) -> None:
    for notify in notifies:
        notify.counter.clear()


@host_call(
    "aclError aclrtNotifyGetExportKey(aclrtNotify notify, char* key, size_t len, uint64_t flags)",
    RT,
    counts={"key": "len"},
)
def export_notify(host: HostThread, notify: Notify, flags: int) -> str:
    require(flags in (0, 2), f"{flags} is not an export flag")
    exports = host.runtime.state(_NotifyExports)
    return (exports.of(notify.counter) or exports.add(host, notify.counter, checks_pids=not flags)).key


@host_call("aclError aclrtNotifySetImportPid(aclrtNotify notify, int32_t* pid, size_t num)", RT, counts={"pid": "num"})
def allow_importers(host: HostThread, notify: Notify, pid: list[int]) -> None:
    exports = host.runtime.state(_NotifyExports)
    export = exports.of(notify.counter)
    exports.allow(host, export.key if export else "this notify", pid)


@host_call("aclError aclrtNotifyImportByKey(aclrtNotify* notify, const char* key, uint64_t flags)", RT)
def import_notify(host: HostThread, key: str, flags: int) -> Notify:
    require(flags in (0, 2), f"{flags} is not an import flag")
    return Notify(host, host.runtime.state(_NotifyExports).open(host, key, enable_peer=bool(flags)).item)


@host_call("aclError aclrtCntNotifyCreate(aclrtCntNotify* cntNotify, uint64_t flag)", RT)
def create_counting(host: HostThread, flag: int) -> CountingNotify:
    chip = host.system.chip
    require(chip.arch.counting_notifies, f"{chip.name} has no counting notifies", RtCode.FEATURE_NOT_SUPPORT)
    require(flag == 0, "flag is reserved, and must be 0")
    return CountingNotify(host)


@host_call("aclError aclrtCntNotifyDestroy(aclrtCntNotify cntNotify)", RT)
def destroy_counting(host: HostThread, cnt_notify: CountingNotify) -> None:
    cnt_notify.destroy(host)


@host_call(
    "aclError aclrtCntNotifyRecord(aclrtCntNotify cntNotify, aclrtStream stream, aclrtCntNotifyRecordInfo* info)", RT
)
def record_counting(host: HostThread, cnt_notify: CountingNotify, stream: Stream, info: Record) -> None:
    require(info.mode in _CHANGES, f"{info.mode} is not a record mode")
    stream.submit(host, RecordNotify(cnt_notify.counter.number, info.mode, info.value, cnt_notify.counter))


@host_call(
    """aclError aclrtCntNotifyWaitWithTimeout(aclrtCntNotify cntNotify, aclrtStream stream,
    aclrtCntNotifyWaitInfo* info)""",
    RT,
)
def wait_counting(host: HostThread, cnt_notify: CountingNotify, stream: Stream, info: Record) -> None:
    require(info.mode in _COUNT_TESTS, f"{info.mode} is not a wait mode")
    counter = cnt_notify.counter
    stream.submit(host, WaitNotify(counter.number, info.mode, info.value, bool(info.isClear), info.timeout, counter))


@host_call("aclError aclrtCntNotifyReset(aclrtCntNotify cntNotify, aclrtStream stream)", RT)
def reset_counting(host: HostThread, cnt_notify: CountingNotify, stream: Stream) -> None:
    stream.submit(host, RecordNotify(cnt_notify.counter.number, CountChange.SET_VALUE, 0, cnt_notify.counter))


@host_call("aclError aclrtCntNotifyGetId(aclrtCntNotify cntNotify, uint32_t* notifyId)", RT)
def get_counting_id(host: HostThread, cnt_notify: CountingNotify) -> int:
    return cnt_notify.counter.number


@task_kind(SqeType.WRITE_VALUE, "QQ")
@dataclass
class WriteValue(Command):
    address: int
    value: int

    def run(self, run: TaskRun) -> None:
        store_bytes(run.agent, run.task.name, run.site, self.address, self.value.to_bytes(8, "little"))


@task_kind(SqeType.COND, "QQB")
@dataclass
class WaitValue(Command):
    address: int
    value: int
    test: int

    def run(self, run: TaskRun) -> None:
        wait_for_value(
            run.task,
            run.system.memory.region(self.address, 8),
            lambda held: _VALUE_TESTS[self.test](held, self.value),
            lambda held: f"for a value of {held} to meet {ValueTest(self.test).name} {self.value}",
        )


def _check_value_address(host: HostThread, address: int) -> None:
    require(address, "devAddr is null", AclCode.INVALID_PARAM)
    require(address % 8 == 0, f"{address:#x} is not aligned to 8 bytes", RtCode.ADDR_UNALIGNED)
    host.system.memory.region(address, 8)


@host_call("aclError aclrtValueWrite(void* devAddr, uint64_t value, uint32_t flag, aclrtStream stream)", RT)
def write_value(host: HostThread, dev_addr: int, value: int, flag: int, stream: Stream) -> None:
    require(flag == 0, "flag is reserved, and must be 0")
    _check_value_address(host, dev_addr)
    stream.submit(host, WriteValue(dev_addr, value))


@host_call("aclError aclrtValueWait(void* devAddr, uint64_t value, uint32_t flag, aclrtStream stream)", RT)
def wait_value(host: HostThread, dev_addr: int, value: int, flag: ValueTest, stream: Stream) -> None:
    _check_value_address(host, dev_addr)
    stream.submit(host, WaitValue(dev_addr, value, flag))
