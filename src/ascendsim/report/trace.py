"""The timeline as Trace Event JSON, which Perfetto opens, and as a summary of each kernel."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascendsim.machine.instructions import PipeId
from ascendsim.machine.timeline import MOST_SLICES, KernelTime, Timeline, Track
from ascendsim.report.files import write_whole
from ascendsim.report.sources import Sources

VERSION = 1
_ESTIMATE = "All times are estimates from ascendsim's cost model."
_KERNELS_SHOWN = 12
_BOUND_FROM = 0.6  # how busy a pipe must be to count as the limit
_WORK = {
    "S": "scalar work",
    "V": "vector work",
    "M": "matrix work",
    "MTE1": "moves from L1",
    "MTE2": "reading memory",
    "MTE3": "writing memory",
    "FIX": "moves from L0C",
}


def write(path: Path, timeline: Timeline) -> None:
    other = {"format": "ascendsim trace", "version": VERSION, "note": _ESTIMATE, "droppedSlices": timeline.dropped}
    events = ",\n".join(json.dumps(event, separators=(",", ":")) for event in _events(timeline))
    write_whole(path, f'{{"displayTimeUnit":"ns","otherData":{json.dumps(other)},"traceEvents":[\n{events}\n]}}\n')


def summary(timeline: Timeline) -> str:
    launches: dict[tuple[str, str], list[KernelTime]] = defaultdict(list)
    for kernel in timeline.kernels:
        launches[kernel.name, str(kernel.site)].append(kernel)
    longest = sorted(launches.values(), key=lambda runs: -sum(run.nanoseconds for run in runs))
    lines = [_describe(runs) for runs in longest[:_KERNELS_SHOWN]]
    if len(longest) > _KERNELS_SHOWN:
        lines.append(f"and {len(longest) - _KERNELS_SHOWN} shorter kernels")
    if timeline.dropped:
        lines.append(f"the trace holds the first {MOST_SLICES} slices; {timeline.dropped} more were left out")
    return "".join(f"ascendsim: {line}\n" for line in lines)


def track_order(track: Track) -> tuple[object, ...]:
    """The host, then each device's streams, then its cores by number."""
    unit = [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", track.unit)]
    return -1 if track.device is None else track.device, bool(track.pipe), unit, track.pipe and PipeId[track.pipe]


def _describe(runs: list[KernelTime]) -> str:
    total = sum(run.nanoseconds for run in runs)
    shares = {pipe: sum(run.busy.get(pipe, 0) for run in runs) / total for pipe in _WORK}
    busiest = max(shares, key=shares.__getitem__)
    bound = f"{busiest} ({_WORK[busiest]})" if shares[busiest] >= _BOUND_FROM else "waits and the launch itself"
    busy = ", ".join(f"{pipe} {share:.0%}" for pipe, share in shares.items() if share)
    each = f" each, {len(runs)} launches" * (len(runs) > 1)
    time = f"an estimated {total / len(runs) / 1000:.2f} us{each}"
    return f"{runs[0].name} at {runs[0].site}: {time}; busy {busy}; bound by {bound}"


def _events(timeline: Timeline) -> Iterator[dict[str, Any]]:
    places: dict[Track, dict[str, int]] = {}
    for number, track in enumerate(sorted({each.track for each in timeline.slices}, key=track_order), 1):
        process = 1 if track.device is None else track.device + 2
        if not any(place["pid"] == process for place in places.values()):
            name = "host" if track.device is None else f"device {track.device}"
            yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": f"{name} (estimated times)"}}
        place = places[track] = {"pid": process, "tid": 1000 + number}
        yield {"ph": "M", "name": "thread_name", **place, "args": {"name": f"{track.unit} {track.pipe}".strip()}}
        yield {"ph": "M", "name": "thread_sort_index", **place, "args": {"sort_index": number}}
    sources = Sources()
    # Whole nanoseconds, so that rounding never makes neighbours overlap. A task comes before what it holds.
    for each in sorted(timeline.slices, key=lambda each: (round(each.start), -each.end)):
        file, line = each.site.place
        start, end = round(each.start), round(each.end)
        arguments = {"source": f"{file}:{line}", "code": sources.code(file, line)}
        yield {
            "ph": "X",
            "name": each.name,
            **places[each.track],
            "ts": start / 1000,
            "dur": (end - start) / 1000,
            "args": arguments,
        }
    for number, ends in enumerate(timeline.arrows):
        for phase, index in zip("sf", ends, strict=True):
            each = timeline.slices[index]
            time = round(each.start) if phase == "f" else max(round(each.start), round(each.end) - 1)
            yield {
                "ph": phase,
                "name": "event",
                "cat": "event",
                "id": number,
                "bp": "e",
                **places[each.track],
                "ts": time / 1000,
            }
