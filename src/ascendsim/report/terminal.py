"""Findings as people read them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ascendsim.report.document import Entry, FrameEntry, SiteEntry, count_errors

_WIDEST_CODE = 72
_STYLES = {"error": "1;31", "warning": "1;33", "strong": "1", "place": "36", "help": "1;32", "faint": "2"}


def wants_colour(descriptor: int) -> bool:
    return os.isatty(descriptor) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def render(entry: Entry, *, colour: bool = False) -> str:
    title = _paint(f"{entry['severity']}[{entry['kind']}]", entry["severity"], colour)
    lines = [f"{title}: {_paint(entry['message'], 'strong', colour)}", *_site_lines(entry["sites"], colour)]
    if where := _where(entry):
        lines.append(f"  {where}")
    if entry["help"]:
        lines.append(f"  {_paint('help', 'help', colour)}: {entry['help']}")
    if entry["sites"] and all(site["line"] == 0 and "+0x" in site["file"] for site in entry["sites"]):
        lines.append(f"  {_paint('note', 'faint', colour)}: build with -g to see source lines")
    return "\n".join(lines) + "\n"


def summary(entries: Sequence[Entry]) -> str:
    """The last line of a run; empty if there were no findings."""
    if not entries:
        return ""
    if "known" in entries[0]:
        return _against_baseline(entries)
    errors = count_errors(entries)
    counts = ((errors, "error"), (len(entries) - errors, "warning"))
    tally = " and ".join(f"{count} {name}{'s' if count > 1 else ''}" for count, name in counts if count)
    worst = min(entries, key=lambda entry: entry["severity"] != "error")
    return f"ascendsim: {tally}; `ascendsim explain {worst['kind']}` gives the rule\n"


def _against_baseline(entries: Sequence[Entry]) -> str:
    """The findings were shown as they came, so this says which of them count."""
    new = [entry for entry in entries if not entry["known"]]
    lines = [f"ascendsim: the baseline has {len(entries) - len(new)} of the {len(entries)} findings"]
    for entry in new:
        places = ", ".join(dict.fromkeys(map(_place, entry["sites"])))
        lines.append(f"  new: {entry['severity']}[{entry['kind']}] {places or entry['message']}")
    return "\n".join(lines) + "\n"


def _site_lines(sites: Sequence[SiteEntry], colour: bool) -> list[str]:
    rows = []
    for site in sites:
        code = site["code"] or site["function"]
        rows.append((_place(site), code if len(code) <= _WIDEST_CODE else f"{code[: _WIDEST_CODE - 3]}...", site))
    place_width = max((len(place) for place, _, _ in rows), default=0)
    code_width = max((len(code) for _, code, _ in rows), default=0)
    lines = []
    for place, code, site in rows:
        lines.append(f"  {_paint(place.ljust(place_width), 'place', colour)}   {code:{code_width}}   {site['note']}")
        # A line in a shared helper says little without the line that called it.
        if caller := next((frame for frame in site["callers"] if frame["file"] != site["file"]), None):
            lines.append(_paint(f"    called from {_place(caller)}", "faint", colour))
    return [line.rstrip() for line in lines]


def _place(frame: FrameEntry) -> str:
    path = Path(frame["file"])
    try:
        name = str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        name = path.name
    return f"{name}:{frame['line']}" if frame["line"] else name


def _where(entry: Entry) -> str:
    spread = [f"{entry['count']} times"] if entry["count"] > 1 else []
    if entry["cores"] > 1:
        spread.append(f"on {entry['cores']} cores")
    parts = [f"in {entry['where']}" if entry["where"] else "", f"({', '.join(spread)})" if spread else ""]
    return " ".join(filter(None, parts))


def _paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text
