"""Gathers what Python threads access into footprints."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ascendsim.check.threads import Use
from ascendsim.isa.functions.function_call import Footprint
from ascendsim.machine.regions import Region, Space

_UNDONE_EXTENT = 4096


class Footprints:
    def __init__(self) -> None:
        self._starts: dict[tuple[Use, Space, int], set[int]] = defaultdict(set)
        self._before: dict[Space, dict[int, int]] = defaultdict(dict)  # each byte written, as it was

    def add(self, use: Use, region: Region) -> None:
        """Call it before the access."""
        before, offsets = self._before[region.space], range(region.start, region.end)
        if use.write:
            for offset, byte in zip(offsets, region.load().tolist(), strict=True):
                before.setdefault(offset, byte)
        elif not use.synchronises and all(offset in before for offset in offsets):
            return
        self._starts[use, region.space, region.width].add(region.start)

    def hand_over(self) -> list[Footprint]:
        footprints = []
        for (use, space, width), starts in self._starts.items():
            region = _merged(space, sorted(starts), width)
            footprint = Footprint(use.site, region, use.write, use.atomic, use.flag, consumes=not use.write)
            if use.write and region.end - region.start <= _UNDONE_EXTENT:
                now = enumerate(space.array[region.start : region.end].tolist(), region.start)
                footprint.previous = np.array([self._before[space].get(offset, byte) for offset, byte in now], np.uint8)
            footprints.append(footprint)
        self._starts.clear()
        self._before.clear()
        return footprints


def _merged(space: Space, starts: list[int], width: int) -> Region:
    strides = set(np.diff(starts).tolist())
    if len(strides) == 1:
        return Region.strided(space, starts[0], width, (len(starts), strides.pop()))
    return Region.scattered(space, np.array(starts), width)
