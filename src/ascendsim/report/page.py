"""The HTML report: one page that needs nothing else, and runs no script."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ascendsim.report.document import Entry, SliceEntry, count_errors
from ascendsim.report.sources import Sources

_CONTEXT_LINES = 2


def render(entries: Sequence[Entry]) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    sources = Sources()
    findings = [
        {**entry, "listings": _listings(entry, sources), "chart": _chart(entry.get("timeline", []))}
        for entry in entries
    ]
    errors = count_errors(entries)
    return template.render(findings=findings, errors=errors, warnings=len(entries) - errors)


def _listings(entry: Entry, sources: Sources) -> list[dict[str, Any]]:
    """For each file, the finding's lines with their neighbours."""
    notes: dict[str, dict[int, list[str]]] = {}
    for site in entry["sites"]:
        notes.setdefault(site["file"], {}).setdefault(site["line"], []).append(site["note"])
    listings = []
    for file, marked in notes.items():
        lines = sources.lines(file)
        shown = {near for line in marked for near in range(line - _CONTEXT_LINES, line + _CONTEXT_LINES + 1)}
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
        listings.append({"file": file, "name": Path(file).name, "rows": rows})
    return listings


def _chart(slices: Sequence[SliceEntry]) -> dict[str, Any] | None:
    if not slices:
        return None
    start = min(each["estimated_start_ns"] for each in slices)
    span = max(max(each["estimated_end_ns"] for each in slices) - start, 1)
    tracks: dict[str, list[dict[str, Any]]] = {}
    for each in slices:
        left, right = (100 * (each[key] - start) / span for key in ("estimated_start_ns", "estimated_end_ns"))
        tracks.setdefault(each["track"], []).append({**each, "left": left, "width": right - left})
    return {"tracks": tracks, "start": start / 1000, "end": (start + span) / 1000}
