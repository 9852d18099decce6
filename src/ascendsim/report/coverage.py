"""Which source lines ran, as plain data and in lcov's format."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

from ascendsim.report.files import write_whole

_MOST_KEYS_SHOWN = 8


class FileCoverage(TypedDict):
    """The lines that have code, in order."""

    ran: list[int]
    missed: list[int]


Coverage = dict[str, FileCoverage]  # by absolute path


def merge(parts: Iterable[Coverage]) -> Coverage:
    """A line ran if it ran in any part."""
    ran: dict[str, set[int]] = defaultdict(set)
    missed: dict[str, set[int]] = defaultdict(set)
    for part in parts:
        for file, lines in part.items():
            ran[file].update(lines["ran"])
            missed[file].update(lines["missed"])
    return {file: {"ran": sorted(ran[file]), "missed": sorted(missed[file] - ran[file])} for file in sorted(ran)}


def write_lcov(path: Path, coverage: Coverage) -> None:
    """A line's count is 1 if it ran at all."""
    rows = []
    for file, lines in coverage.items():
        counts = dict.fromkeys(lines["missed"], 0) | dict.fromkeys(lines["ran"], 1)
        rows += ["TN:", f"SF:{file}", *(f"DA:{line},{counts[line]}" for line in sorted(counts))]
        rows += [f"LF:{len(counts)}", f"LH:{len(lines['ran'])}", "end_of_record"]
    write_whole(path, "".join(f"{row}\n" for row in rows))


def summary(coverage: Coverage, missed_keys: Sequence[str]) -> str:
    """One line. Each of `missed_keys` is "OPERATOR:KEY"."""
    ran, missed = (sum(len(lines[kind]) for lines in coverage.values()) for kind in ("ran", "missed"))
    text = f"{ran} of {ran + missed} kernel and tiling lines ran"
    if not missed_keys:
        return text
    more = f" and {len(missed_keys) - _MOST_KEYS_SHOWN} more" * (len(missed_keys) > _MOST_KEYS_SHOWN)
    return f"{text}; tiling keys that never ran: {' '.join(missed_keys[:_MOST_KEYS_SHOWN])}{more}"
