"""The source lines of a test that failed without a finding."""

from __future__ import annotations

import re
from pathlib import Path

from ascendsim.report.document import OperatorEntry, TestEntry
from ascendsim.report.sources import Sources

# As a compiler, a golden's failure and the last writer of a wrong element name them.
_NAMED = re.compile(
    r"(?:^|at )(/[^:\n]+\.(?:h|hpp|c|cc|cpp|asc|py)):(\d+)(?::\d+: (?:fatal )?error|: \w|$)", re.MULTILINE
)


def place_of(test: TestEntry, operator: OperatorEntry, sources: Sources) -> tuple[str, int] | None:
    """Its file, and the CSV row or the TEST that has its name. The line is 0 if there is no such one."""
    file, _, name = test["name"].partition("::")
    if not (path := Path(operator["folder"], file)).is_file():
        return None
    name = name.rpartition(".")[2] if test["kind"] == "units" else name
    word = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])")
    numbers = (number for number, line in enumerate(sources.lines(str(path)), 1) if name and word.search(line))
    return str(path), next(numbers, 0)


def places_named(test: TestEntry) -> list[tuple[str, int]]:
    """The lines that its message blames."""
    named = dict.fromkeys((file, int(line)) for file, line in _NAMED.findall(test["message"]))
    return [(file, line) for file, line in named if Path(file).is_file()]
