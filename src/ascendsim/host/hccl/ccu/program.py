"""A recorded CCU program: its steps, and the words that configure its loops."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ascendsim.host.hccl.ccu.headers import ResourceType
from ascendsim.host.hccl.ccu.registers import Element, EventBits, Register
from ascendsim.host.hccl.channels import ChannelEnd
from ascendsim.host.hccl.elements import Reduction
from ascendsim.host.hccl.headers import DataType
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

Operand = Register | int
Buffer = Element[Region]

# The fields of the three words, each as its lowest bit and its width.
Fields = dict[str, tuple[int, int]]
LOOP_WORD: Fields = {"iterNum": (0, 13), "addrOffset": (13, 32)}
PARALLEL_WORD: Fields = {"loopNum": (41, 7), "cloneLoopOffset": (48, 7), "cloneNum": (55, 7)}
OFFSET_WORD: Fields = {"eventOffset": (0, 10), "ccuBufferOffset": (10, 11), "addrOffset": (21, 32)}


def unpack(word: int, fields: Fields) -> list[int]:
    return [word >> lowest & (2**width - 1) for lowest, width in fields.values()]


@dataclass
class Step:
    name: str
    site: Site


@dataclass
class Assign(Step):
    target: Register
    terms: list[Operand]  # it gets their sum


@dataclass
class SendVariable(Step):
    target: Register  # at the peer's end of a channel
    source: Register


@dataclass
class MoveWords(Step):
    """Load or Store."""

    stores: bool
    address: Operand
    registers: list[Register]


@dataclass
class SetBits(Step):
    event: Element[EventBits]
    mask: int


@dataclass
class Wait(Step):
    event: Element[EventBits]
    mask: int
    is_cloned: bool  # a loop's copies each use another event


class MemoryPlace(NamedTuple):
    address: Register
    token: Register
    channel: ChannelEnd | None  # None for the rank's own memory


@dataclass
class Asynchronous(Step):
    length: Register
    event: Element[EventBits]
    mask: int


@dataclass
class Transfer(Asynchronous):
    destination: MemoryPlace | Buffer
    source: MemoryPlace | Buffer
    reduction: Reduction | None


@dataclass
class ReduceBuffers(Asynchronous):
    buffers: list[Buffer]
    reduction: Reduction
    result_type: DataType


class Comparison(NamedTuple):
    register: Register
    number: int
    is_equal: bool


@dataclass
class Branch(Step):
    condition: Comparison
    then: list[Step]
    otherwise: list[Step]


@dataclass
class Repeat(Step):
    condition: Comparison
    body: list[Step]
    tests_first: bool


@dataclass
class Call(Step):
    body: list[Step]


class Loop(NamedTuple):
    body: list[Step]
    word: Operand


@dataclass
class LoopGroup(Step):
    loops: list[Loop]
    parallel: Operand
    offsets: Operand
    most_loops: int


@dataclass
class Program:
    steps: list[Step] = field(default_factory=list)
    arguments: list[tuple[int, Register]] = field(default_factory=list)  # loaded before the first step
    channels: set[ChannelEnd] = field(default_factory=set)
    needs: Counter[ResourceType] = field(default_factory=Counter)
