"""What the page shows of one finding: its source lines, the map of its buffer and its timeline."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ascendsim.report.document import BufferEntry, Entry, SliceEntry
from ascendsim.report.sources import Sources

View = dict[str, Any]

_CONTEXT_LINES = 2


def finding_view(entry: Entry, sources: Sources) -> View:
    places = ((site["file"], site["line"], site["note"]) for site in entry["sites"])
    return {
        **entry,
        "known": entry.get("known", False),
        "listings": listings(places, sources),
        "chart": _chart(entry.get("timeline", [])),
        "map": _map(entry["buffer"]) if "buffer" in entry else None,
    }


def listings(places: Iterable[tuple[str, int, str]], sources: Sources, context: int = _CONTEXT_LINES) -> list[View]:
    """For each file, the given lines with their notes and their neighbours."""
    notes: dict[str, dict[int, list[str]]] = {}
    for file, line, note in places:
        notes.setdefault(file, {}).setdefault(line, []).append(note)
    views = []
    for file, marked in notes.items():
        lines = sources.lines(file)
        shown = {near for line in marked for near in range(line - context, line + context + 1)}
        numbers = sorted(number for number in shown if number in marked or 0 < number <= len(lines))
        rows = [
            {
                "number": number,
                "text": lines[number - 1] if 0 < number <= len(lines) else "",
                "notes": marked.get(number),
                "after_gap": index > 0 and numbers[index - 1] != number - 1,
            }
            for index, number in enumerate(numbers)
        ]
        views.append({"file": file, "name": Path(file).name, "rows": rows})
    return views


def _chart(slices: Sequence[SliceEntry]) -> View | None:
    if not slices:
        return None
    start = min(each["estimated_start_ns"] for each in slices)
    end = max(start + 1, *(each["estimated_end_ns"] for each in slices))
    tracks: dict[str, list[View]] = {}
    for each in slices:
        bar = _bar(each["estimated_start_ns"], each["estimated_end_ns"], start, end)
        tracks.setdefault(each["track"], []).append({**each, **bar})
    return {"tracks": tracks, "start": start / 1000, "end": end / 1000}


def _map(buffer: BufferEntry) -> View:
    """The whole buffer, and then, enlarged, the offending bytes with the accesses and tensors that they lie in."""
    ranges = [*buffer["offending"], *(each for access in buffer["accesses"] for each in access["ranges"])]
    first, last = min(start for start, _ in ranges), max(end for _, end in ranges)
    near = [each for each in buffer["tensors"] if each["start"] <= last and first <= each["end"]]
    low, high = min([first, *(each["start"] for each in near)]), max([last, *(each["end"] for each in near)])
    margin = max((high - low) // 16, 32)
    low, high = max(low - margin, min(first, 0)), min(high + margin, max(last, buffer["size"]))

    def strip(low: int, high: int) -> View:
        def bars(ranges: Iterable[Sequence[int]]) -> list[View]:
            return [_bar(start, end, low, high) for start, end in ranges]

        tensors = [each for each in buffer["tensors"] if each["start"] < high and low < each["end"]]
        return {
            "low": low,
            "high": high,
            "buffer": _bar(0, buffer["size"], low, high),
            "tensors": [{**each, **_bar(each["start"], each["end"], low, high)} for each in tensors],
            "accesses": [(each["label"], bars(each["ranges"])) for each in buffer["accesses"]],
            "offending": bars(buffer["offending"]),
        }

    def is_hit(start: int, end: int) -> bool:
        return any(start < other_end and other_start < end for other_start, other_end in buffer["offending"])

    return {
        **buffer,
        "tensors": [{**each, "is_hit": is_hit(each["start"], each["end"])} for each in buffer["tensors"]],
        "whole": strip(min(first, 0), max(last, buffer["size"])),
        "near": strip(low, high),
    }


def _bar(start: float, end: float, low: float, high: float) -> View:
    """Its place in a track that goes from `low` to `high`."""
    left, right = (100 * (min(max(each, low), high) - low) / (high - low) for each in (start, end))
    return {"start": start, "end": end, "style": f"left: {left:.2f}%; width: {right - left:.2f}%"}
