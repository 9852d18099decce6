"""The stretch of the timeline around a finding."""

from __future__ import annotations

from ascendsim.machine.findings import Finding
from ascendsim.machine.timeline import Slice, Timeline
from ascendsim.report.document import SliceEntry
from ascendsim.report.trace import track_order

_MOST_SLICES = 80
_MARGIN = 1.5  # on each side, in lengths of the stretch between the finding's own slices


def excerpt(finding: Finding, timeline: Timeline) -> list[SliceEntry]:
    """The slices of the finding's lines that lie nearest to its first hit, and what else their units did then."""

    def distance(each: Slice) -> tuple[bool, float]:
        return each.track[:2] != finding.unit, abs(each.start - finding.time)

    places = {note.site.place for note in finding.notes}
    nearest: dict[tuple[str, int], Slice] = {}
    for each in timeline.slices:
        place = each.site.place
        if place in places and (place not in nearest or distance(each) < distance(nearest[place])):
            nearest[place] = each
    # An instruction's slice says more than that of the launch around it.
    own = [each for each in nearest.values() if each.track.pipe] or list(nearest.values())
    units = {each.track[:2] for each in own} | {finding.unit}
    start = min([finding.time, *(each.start for each in own)])
    end = max([finding.time, *(each.end for each in own)])
    margin = max((end - start) * _MARGIN, 500)
    near = [s for s in timeline.slices if s.track[:2] in units and s.end >= start - margin and s.start <= end + margin]
    near.sort(key=lambda each: (each not in own, distance(each)[1]))
    return [_entry(each, each in own) for each in sorted(near[:_MOST_SLICES], key=lambda each: track_order(each.track))]


def _entry(each: Slice, involved: bool) -> SliceEntry:
    device = "" if each.track.device is None else f"device {each.track.device}, "
    return {
        "track": f"{device}{each.track.unit} {each.track.pipe}".strip(),
        "name": each.name,
        "estimated_start_ns": round(each.start, 1),
        "estimated_end_ns": round(each.end, 1),
        "source": str(each.site),
        "involved": involved,
    }
