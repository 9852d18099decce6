"""Tasks that the task scheduler's own engines run: reductions, random numbers and prefetches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.host.acl.numbers import NUMPY_TYPES
from ascendsim.machine.instructions import ByteMask, Instruction
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT, DataType
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import load_bytes, store_bytes

_FLOATS = (DataType.FLOAT, DataType.FLOAT16, DataType.BF16)
_REDUCIBLE = (*_FLOATS, DataType.INT8, DataType.INT16, DataType.INT32)
_RANDOM_INTEGERS = (DataType.INT32, DataType.INT64, DataType.UINT32, DataType.UINT64)
_COUNTER_BYTES = 16


@RT.enum("aclrtReduceKind", "ACL_RT_MEMCPY_SDMA_AUTOMATIC_")
class Reduction(IntEnum):
    SUM = 10
    MAX = 11
    MIN = 12
    EQUAL = 13


@RT.enum("aclrtRandomNumFuncType", "ACL_RT_RANDOM_NUM_FUNC_TYPE_")
class Distribution(IntEnum):
    DROPOUT_BITMASK = 0
    UNIFORM_DIS = 1
    NORMAL_DIS = 2
    TRUNCATED_NORMAL_DIS = 3


RT.enumerators("aclrtCmoType", "ACL_RT_CMO_TYPE_", "PREFETCH WRITEBACK INVALID FLUSH")
RT.struct("aclrtRandomParaInfo", "uint8_t isAddr; uint8_t valueOrAddr[8]; uint8_t size; uint8_t rsv[6]")
RT.struct("aclrtDropoutBitmaskInfo", "aclrtRandomParaInfo dropoutRation")
RT.struct("aclrtUniformDisInfo", "aclrtRandomParaInfo min; aclrtRandomParaInfo max")
RT.struct("aclrtNormalDisInfo", "aclrtRandomParaInfo mean; aclrtRandomParaInfo stddev")
RT.struct(
    "aclrtRandomNumFuncParaInfo",
    """aclrtRandomNumFuncType funcType; union { aclrtDropoutBitmaskInfo dropoutBitmaskInfo;
    aclrtUniformDisInfo uniformDisInfo; aclrtNormalDisInfo normalDisInfo; } paramInfo""",
)
RT.struct(
    "aclrtRandomNumTaskInfo",
    """aclDataType dataType; aclrtRandomNumFuncParaInfo randomNumFuncParaInfo; void* randomParaAddr;
    void* randomResultAddr; void* randomCounterAddr; aclrtRandomParaInfo randomSeed; aclrtRandomParaInfo randomNum;
    uint8_t rsv[8]""",
)

_COMBINE: dict[int, Any] = {
    Reduction.SUM: np.add,
    Reduction.MAX: np.maximum,
    Reduction.MIN: np.minimum,
    Reduction.EQUAL: lambda old, new: new,
}


@task_kind(SqeType.SDMA, "QQQBB")
@dataclass
class Reduce(Command):
    destination: int
    source: int
    size: int
    reduction: int
    data_type: int

    def run(self, run: TaskRun) -> None:
        memory, dtype = run.system.memory, NUMPY_TYPES[self.data_type]
        source, target = memory.region(self.source, self.size), memory.region(self.destination, self.size, write=True)
        reads = [source] if self.reduction == Reduction.EQUAL else [source, target]

        def combine() -> None:
            target.store(_COMBINE[self.reduction](target.load(dtype), source.load(dtype)))

        def spread(undefined: Sequence[ByteMask]) -> list[ByteMask]:
            either = np.logical_or.reduce(undefined).reshape(-1, dtype.itemsize)
            return [either.any(axis=1).repeat(dtype.itemsize)]

        run.agent.perform(
            Instruction(run.task.name, reads, [target], combine, spread=spread, site=run.site, atomic=True)
        )


@host_call(
    """aclError aclrtReduceAsync(void* dst, const void* src, uint64_t count, aclrtReduceKind kind, aclDataType type,
    aclrtStream stream, void* reserve)""",
    RT,
)
def reduce_async(
    host: HostThread, dst: int, src: int, count: int, kind: Reduction, type: DataType, stream: Stream, reserve: int
) -> None:
    require(dst and src and not reserve, "a pointer is null, or reserve is not", AclCode.INVALID_PARAM)
    supported = type in _REDUCIBLE or (type is DataType.UINT32 and host.system.chip.arch.reduces_uint32)
    require(supported, f"{host.system.chip.name} cannot reduce ACL_{type.name}", RtCode.FEATURE_NOT_SUPPORT)
    size = NUMPY_TYPES[type].itemsize
    require(count and count % size == 0, f"count is in bytes, and {count} is no whole number of elements")
    require(dst % size == 0 == src % size, f"a pointer is not aligned to {size} bytes", RtCode.ADDR_UNALIGNED)
    host.system.memory.region(src, count)
    host.system.memory.region(dst, count, write=True)
    stream.submit(host, Reduce(dst, src, count, kind, type))


@task_kind(SqeType.DSA, "QQBBO")
@dataclass
class DrawRandom(Command):
    """The numbers have the distribution asked for, and repeat for a seed and counter. They are not the chip's."""

    result: int
    counter: int
    distribution: int
    data_type: int
    info: Record

    def run(self, run: TaskRun) -> None:
        count = int(_parameter(run, self.info.randomNum, np.dtype(np.uint64)))
        seed = int(_parameter(run, self.info.randomSeed, np.dtype(np.uint64)))
        is_mask = self.distribution == Distribution.DROPOUT_BITMASK
        run.system.memory.region(
            self.result, -(-count // 8) if is_mask else count * NUMPY_TYPES[self.data_type].itemsize
        )
        counter = int.from_bytes(load_bytes(run.agent, run.task.name, run.site, self.counter, _COUNTER_BYTES), "little")
        values = self._draw(run, np.random.Generator(np.random.Philox(counter=counter, key=seed)), count)
        store_bytes(run.agent, run.task.name, run.site, self.result, values.tobytes())
        following = (counter + count) % 2 ** (8 * _COUNTER_BYTES)
        store_bytes(run.agent, run.task.name, run.site, self.counter, following.to_bytes(_COUNTER_BYTES, "little"))

    def _draw(self, run: TaskRun, generator: np.random.Generator, count: int) -> NDArray[Any]:
        dtype, pair = NUMPY_TYPES[self.data_type], self.info.randomNumFuncParaInfo.paramInfo.uniformDisInfo
        first = _parameter(run, pair.min, dtype)
        if self.distribution == Distribution.DROPOUT_BITMASK:
            return np.packbits(generator.random(count) >= float(first), bitorder="little")
        second = _parameter(run, pair.max, dtype)
        if self.distribution == Distribution.UNIFORM_DIS:
            if not first < second:
                raise CallError(RtCode.PARAM_INVALID, f"the range from {first} to {second} is empty")
            if self.data_type in _RANDOM_INTEGERS:
                return np.asarray(generator.integers(int(first), int(second), count, dtype.name))
            return generator.uniform(float(first), float(second), count).astype(dtype)
        normal = generator.standard_normal(count)
        while self.distribution == Distribution.TRUNCATED_NORMAL_DIS and (outside := abs(normal) > 2).any():
            normal[outside] = generator.standard_normal(int(outside.sum()))
        return (float(first) + float(second) * normal).astype(dtype)


def _parameter(run: TaskRun, parameter: Record, dtype: np.dtype[Any]) -> Any:
    data = bytes(parameter.valueOrAddr)
    if parameter.isAddr:
        data = load_bytes(run.agent, run.task.name, run.site, int.from_bytes(data, "little"), dtype.itemsize)
    elif 0 < parameter.size < dtype.itemsize:
        data = data[: parameter.size].ljust(8, b"\0")
    return np.frombuffer(data, dtype, 1)[0]


@host_call(
    "aclError aclrtRandomNumAsync(const aclrtRandomNumTaskInfo* taskInfo, const aclrtStream stream, void* reserve)", RT
)
def draw_random(host: HostThread, task_info: Record, stream: Stream, reserve: int) -> None:
    chip, distribution = host.system.chip, task_info.randomNumFuncParaInfo.funcType
    require(chip.arch.random_engine, f"{chip.name} has no random number engine", RtCode.FEATURE_NOT_SUPPORT)
    result, counter = task_info.randomResultAddr, task_info.randomCounterAddr
    require(result and counter and not reserve, "an address is null, or reserve is not", AclCode.INVALID_PARAM)
    require(distribution in tuple(Distribution), f"{distribution} is not a distribution")
    types = (*_FLOATS, *_RANDOM_INTEGERS) if distribution == Distribution.UNIFORM_DIS else _FLOATS
    require(task_info.dataType in types, f"{Distribution(distribution).name} does not take type {task_info.dataType}")
    stream.submit(host, DrawRandom(result, counter, distribution, task_info.dataType, task_info))


@task_kind(SqeType.CMO, "QQ")
@dataclass
class Prefetch(Command):
    address: int
    size: int

    def run(self, run: TaskRun) -> None:
        """The L2 cache changes no result, so only the range is checked."""
        run.system.memory.region(self.address, self.size)


@host_call("aclError aclrtCmoAsync(void* src, size_t size, aclrtCmoType cmoType, aclrtStream stream)", RT)
def prefetch(host: HostThread, src: int, size: int, cmo_type: int, stream: Stream) -> None:
    require(src and size, "src is null or size is 0", AclCode.INVALID_PARAM)
    require(cmo_type == 0, "these chips only prefetch", RtCode.FEATURE_NOT_SUPPORT)
    host.system.memory.region(src, size)
    stream.submit(host, Prefetch(src, size))
