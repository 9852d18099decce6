"""Follows undefined bytes through copies and arithmetic. Computing on them is fine; acting on the result is not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, final

import numpy as np
from mypy_extensions import i64

from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings
from ascendsim.machine.instructions import ByPlace, ByteMask, Instruction, copied
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.undefined import Origin, UndefinedRead
from ascendsim.machine.regions import Region, Space
from ascendsim.support.ranges import RangeSet

_BYTES_PER_PIECE = 2048  # of a mask, that cost as much as removing one range
_ORIGINS_KEPT: Final = 32
_RESULTS_KEPT: Final = 8  # of one spread
_MOST_EDGES: Final = 512  # of a result that is kept, and of its cause


class _Shadow(RangeSet):
    """The undefined bytes of a space, and where the latest of them came from."""

    __slots__ = ("origins",)

    def __init__(self, size: int) -> None:
        super().__init__(0, size)
        self.origins: list[tuple[Region, Origin]] = []  # the latest first

    def note_origin(self, region: Region, origin: Origin) -> None:
        self.origins.insert(0, (region, origin))
        if len(self.origins) > _ORIGINS_KEPT:
            self.origins.pop()

    def of(self, region: Region) -> ByteMask:
        if _few_pieces(region) and not region.dense:
            starts = region.piece_starts().tolist()
            if not any(self.intersects(start, start + region.width) for start in starts):
                return np.zeros(region.size, np.bool_)
            if region.end - region.start > 1 << 20:
                return np.concatenate([self.mask(start, start + region.width) for start in starts])
        return region.pick(self.mask(region.start, region.end), region.start)

    def define(self, region: Region) -> None:
        if region.dense:
            self.remove(region.start, region.end)
        elif _few_pieces(region):
            for start in region.piece_starts().tolist():
                self.remove(start, start + region.width)
        else:
            self.set(region, np.zeros(region.size, np.bool_))

    def set(self, region: Region, undefined: ByteMask) -> None:
        if region.dense:
            self.assign(region.start, undefined)
            return
        mask = self.mask(region.start, region.end)
        region.put(mask, undefined, region.start)
        self.assign(region.start, mask)


@final
class Undefined:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.taints: i64 = 0  # how often bytes on chip have become undefined: until it changes, defined ones stay so

    def track(self, space: Space, *, defined: bool = False) -> None:
        space.notes[self] = _Shadow(0 if defined else len(space.array))

    def undefined_in(self, space: Space) -> RangeSet | None:
        """It stays up to date while the space lives. None if that is not followed."""
        shadow: _Shadow | None = space.notes.get(self)
        return shadow

    def define(self, region: Region) -> None:
        shadow: _Shadow | None = region.space.notes.get(self)
        if shadow is not None and shadow.intersects(region.start, region.end):
            shadow.define(region)

    def edges(self, space: Space) -> Sequence[int]:
        shadow: _Shadow | None = space.notes.get(self)
        return () if shadow is None else shadow.edges()

    def is_defined(self, regions: Sequence[Region]) -> bool:
        for region in regions:
            shadow: _Shadow | None = region.space.notes.get(self)
            if shadow is None or not shadow.intersects(region.start, region.end):
                continue
            if region.dense or shadow.of(region).any():
                return False
        return True

    def access(self, agent: Agent, instruction: Instruction) -> None:
        tainted = None
        for region in instruction.reads:
            shadow: _Shadow | None = region.space.notes.get(self)
            if shadow is None or not shadow.intersects(region.start, region.end):
                continue
            if region.dense or shadow.of(region).any():
                tainted = region
                break
        if tainted is not None and instruction.consumes:
            self._report(agent, instruction, tainted)
        elif tainted is not None and instruction.spread is not None:
            self._spread(agent, instruction, self._origin(tainted, instruction))
            return
        elif instruction.leaves_undefined:
            self._spread(agent, instruction, Origin(instruction.site, instruction.name))
            return
        for region in instruction.writes:
            shadow = region.space.notes.get(self)
            # What an atomic adds to stays as undefined as it was.
            if shadow is not None and shadow.intersects(region.start, region.end) and not instruction.atomic:
                shadow.define(region)

    def _spread(self, agent: Agent, instruction: Instruction, origin: Origin) -> None:
        assert instruction.spread is not None
        reads, writes = instruction.reads, instruction.writes
        if instruction.spread is copied and len(reads) == len(writes) == 1 and reads[0].dense and writes[0].dense:
            self._copy_ranges(reads[0], writes[0], origin)  # may be gigabytes, too many for a mask
            return
        spread = instruction.spread
        if isinstance(spread, ByPlace) and agent.system.replays and (cause := self._cause(instruction)) is not None:
            self._spread_as_before(instruction, spread, cause, origin)
        else:
            self._spread_by_masks(instruction, origin)

    def _spread_by_masks(self, instruction: Instruction, origin: Origin) -> list[bool]:
        """Says of each write whether it leaves undefined bytes."""
        assert instruction.spread is not None
        masks = instruction.spread([self._mask(region) for region in instruction.reads])
        return [self._taint(region, mask, origin) for region, mask in zip(instruction.writes, masks, strict=True)]

    def _cause(self, instruction: Instruction) -> tuple[int, ...] | None:
        """All that decides the bytes within its writes' bounds afterwards. None if that is not worth keeping."""
        for region in instruction.writes:
            if not region.space.on_chip or self not in region.space.notes:
                return None
        cause: list[int] = []
        for region in [*instruction.reads, *[each for each in instruction.writes if not each.dense]]:
            shadow: _Shadow | None = region.space.notes.get(self)
            if shadow is not None:
                cause += shadow.edges_from(region.start, region.end)
            cause.append(-1)
        return tuple(cause) if len(cause) <= _MOST_EDGES else None

    def _spread_as_before(self, work: Instruction, spread: ByPlace, cause: tuple[int, ...], origin: Origin) -> None:
        """Kernels compute on the same undefined tail in every turn, and masks are slow."""
        shadows: list[_Shadow] = [region.space.notes[self] for region in work.writes]
        results: list[tuple[list[int], bool]] | None = spread.results.get(cause)
        if results is None:
            taints = self._spread_by_masks(work, origin)
            after = [shadows[index].edges_from(each.start, each.end) for index, each in enumerate(work.writes)]
            if len(spread.results) < _RESULTS_KEPT and sum([len(edges) for edges in after]) <= _MOST_EDGES:
                spread.results[cause] = list(zip(after, taints, strict=True))
            return
        for index, region in enumerate(work.writes):
            shadow, (edges, is_tainted) = shadows[index], results[index]
            if shadow.edges_from(region.start, region.end) != edges:
                shadow.replace(region.start, region.end, edges)
                self.taints += bool(edges)
            if is_tainted:
                shadow.note_origin(region, origin)

    def _copy_ranges(self, source: Region, target: Region, origin: Origin) -> None:
        shadow = self._shadow(target.space)
        if shadow is not None:
            ranges = source.space.notes[self].within(source.start, source.end)
            shadow.define(target)
            for start, end in ranges:
                shadow.add(start - source.start + target.start, end - source.start + target.start)
            shadow.note_origin(target, origin)
            self.taints += target.space.on_chip

    def _shadow(self, space: Space) -> _Shadow | None:
        """A library's scratch space is neither allocated nor a core's buffer, and starts defined."""
        if self not in space.notes and not isinstance(space, Allocation):
            self.track(space, defined=True)
        return space.notes.get(self)

    def _mask(self, region: Region) -> ByteMask:
        shadow: _Shadow | None = region.space.notes.get(self)
        if shadow is None or not shadow.intersects(region.start, region.end):
            return np.zeros(region.size, np.bool_)
        return shadow.of(region)

    def _taint(self, region: Region, undefined: ByteMask, origin: Origin) -> bool:
        shadow = self._shadow(region.space)
        if shadow is None:
            return False
        if undefined.any():
            shadow.set(region, undefined.reshape(-1))
            shadow.note_origin(region, origin)
            self.taints += region.space.on_chip
            return True
        shadow.define(region)
        return False

    def _origin(self, region: Region, reader: Instruction) -> Origin:
        space = region.space
        for written, origin in space.notes[self].origins:
            if written.start < region.end and region.start < written.end:
                return origin  # type: ignore[no-any-return]
        if isinstance(space, Allocation):
            return Origin(space.site, zeros=space.starts_as_zeros())
        return Origin(reader.site, reader.name, space.name)

    def _report(self, agent: Agent, instruction: Instruction, region: Region) -> None:
        if region.dense:
            ranges = region.space.notes[self].within(region.start, region.end)
            count, first = sum(end - start for start, end in ranges), ranges[0][0]
        else:
            mask = self._mask(region)
            index = int(mask.argmax())
            count, first = int(mask.sum()), int(region.piece_starts()[index // region.width]) + index % region.width
        to_host = agent.task is None or agent is agent.task.agent
        origin = self._origin(region, instruction)
        self._findings.report(
            UndefinedRead(
                instruction.name,
                instruction.site,
                agent.label,
                region.space,
                count,
                first,
                origin,
                to_host,
                warning=to_host or origin.zeros,
            ),
            agent=agent,
        )


def _few_pieces(region: Region) -> bool:
    pieces = region.size // max(region.width, 1)
    return pieces <= 8 or pieces * _BYTES_PER_PIECE < region.end - region.start
