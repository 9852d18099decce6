"""For a finding on chip: a map of the buffer, with its tensors and the offending bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascendsim.isa.basic.allocation import Allocations
from ascendsim.machine.agents import Agent
from ascendsim.machine.buffers import Buffer
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Problem
from ascendsim.machine.problems import extents, operands, races, registers, threads, undefined
from ascendsim.machine.regions import Region, Space
from ascendsim.report.document import BufferEntry, TensorEntry
from ascendsim.report.sources import Sources

_Ranges = list[list[int]]

_MOST_RANGES = 128  # beyond this, the smallest gaps between them are closed
_FARTHEST = 1 << 24  # an address beyond this is not an offset that a map could show
_INITIALISED = re.compile(
    r"(?:InitBuf(?:fer|Pool)|init_buf(?:fer|_pool))\s*\(\s*(?:\w+\s*=\s*)?(?:this->|self\.)?([^,]+),"
)
_DECLARED = re.compile(r"(\w+)\s*(?:\[[^]]*\]\s*)*(?:=|(?<=\])[;,])")  # a variable that is assigned, or an array


class _Fault(NamedTuple):
    space: Space | str  # or the name of one of the core's buffers
    label: str
    offending: _Ranges
    accesses: Sequence[tuple[str, Region]] = ()


def buffer_map(problem: Problem, agent: Agent | None, sources: Sources) -> BufferEntry | None:
    """None unless the problem is about certain bytes of an on-chip buffer."""
    if agent is None or agent.core is None or (fault := _fault(problem)) is None:
        return None
    buffer, core = fault.space, agent.core
    if isinstance(buffer, str) and buffer in BufferKind.__members__ and core.has(BufferKind[buffer]):
        buffer = core.buffer(BufferKind[buffer])
    if not isinstance(buffer, Buffer) or not fault.offending:
        return None
    is_own = core.has(buffer.kind) and core.buffer(buffer.kind) is buffer
    return {
        "name": buffer.name,
        "size": buffer.size,
        "tensors": list(_tensors(core, buffer.kind, sources)) if is_own else [],
        "accesses": [{"label": label, "ranges": _fewer(_ranges(region))} for label, region in fault.accesses],
        "fault": fault.label,
        "offending": _fewer(fault.offending),
    }


def _fault(it: Problem) -> _Fault | None:
    match it:
        case threads.InThread():
            return _fault(it.problem)
        case races.Race() if it.later.region.space.on_chip:
            sides = [
                (f"{side.name} {_verb(side.write)}, at {side.site}", side.region) for side in (it.earlier, it.later)
            ]
            both = np.logical_and(*(region.covered(0, region.space.size) for _, region in sides))
            edges = np.flatnonzero(np.diff(both, prepend=False, append=False))
            return _Fault(it.later.region.space, "In both", edges.reshape(-1, 2).tolist(), sides)
        case operands.PastBuffer():
            return _outside(it.region, it.write, 0, it.region.space.size, "Outside the buffer")
        case extents.PastLocalTensor() | operands.GridPastTensor():
            return _outside(it.region, it.write, 0, it.region.end - it.excess, "Past its tensor")
        case operands.PastArray():
            return _outside(it.access, it.write, *(it.array or (0, 0)), "Outside its array")
        case operands.MisalignedAccess():
            return _bytes(it.access.space, "Misaligned", it.access.start, it.access.width)
        case operands.MisalignedLocal() | operands.MisalignedBuffer():
            return _bytes(it.buffer, "Misaligned start", it.offset)
        case undefined.UndefinedRead():
            return _bytes(it.space, f"The first of {it.count} undefined bytes", it.first)
        case threads.ThreadRace():
            return _bytes(it.space, "First byte in both", it.offset)
        case registers.RegisterHazard():
            return _bytes("UB", "Start of the later access", it.offset)
        case registers.StorePastBuffer():
            return _bytes("UB", "Past its buffer", it.offset + it.size - it.excess, it.excess)
        case registers.LoadPastBuffer():
            return _bytes("UB", "Start of the load", it.offset)
        case registers.MisalignedRegister():
            return _bytes("UB", "Misaligned start", it.offset)
        case registers.RegisterOutsideUb():
            return _bytes("UB", "The access", it.offset, it.size)
    return None


def _bytes(space: Space | str, label: str, start: int, size: int = 1) -> _Fault | None:
    return _Fault(space, label, [[int(start), int(start + size)]]) if abs(start) < _FARTHEST else None


def _outside(region: Region, write: bool, low: int, high: int, label: str) -> _Fault | None:
    if max(-region.start, region.end, region.size) >= _FARTHEST:
        return None
    parts = [part for start, end in _ranges(region) for part in ([start, min(end, low)], [max(start, high), end])]
    offending = [[int(start), int(end)] for start, end in parts if start < end]
    return _Fault(region.space, label, offending, [(f"The access {_verb(write)}", region)])


def _verb(write: bool) -> str:
    return "writes" if write else "reads"


def _ranges(region: Region) -> _Ranges:
    starts = np.unique(region.piece_starts())
    breaks = np.flatnonzero(np.diff(starts) > region.width)
    firsts, lasts = np.r_[0, breaks + 1], np.r_[breaks, len(starts) - 1]
    ranges: _Ranges = np.stack([starts[firsts], starts[lasts] + region.width], axis=1).tolist()
    return ranges


def _fewer(ranges: _Ranges) -> _Ranges:
    widest_first = sorted(range(1, len(ranges)), key=lambda index: ranges[index - 1][1] - ranges[index][0])
    firsts = [0, *sorted(widest_first[: _MOST_RANGES - 1])]
    return [[ranges[first][0], ranges[after - 1][1]] for first, after in zip(firsts, [*firsts[1:], 0], strict=True)]


def _tensors(core: Core, kind: BufferKind, sources: Sources) -> Iterator[TensorEntry]:
    """A built kernel keeps no names, so they are read from the lines that took the bytes."""
    reserved = [each for _, each in sorted(core.state(Allocations).reserved.items()) if each.kind is kind and each.size]
    for each in reserved:
        of_its_line = [other for other in reserved if other.site.place == each.site.place]
        code = sources.code(*each.site.place)
        names = _INITIALISED.findall(code) or _DECLARED.findall(code) or [str(each.site)]
        name = names[of_its_line.index(each) if len(names) == len(of_its_line) else 0].strip()
        for index in range(each.parts):
            start = int(each.start + index * each.size)
            label = name if each.parts == 1 else f"{name} ({index + 1} of {each.parts})"
            yield {"name": label, "start": start, "end": start + int(each.size), "source": str(each.site)}
