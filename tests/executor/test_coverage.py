"""`ascendsim run --coverage`"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers.programs import run

SOURCE = Path(__file__).with_name("programs") / "branches.asc"


@pytest.mark.parametrize(("count", "output"), [(0, "1 3"), (2, "21 23")])
def test_each_line_is_reported_as_it_ran(count, output, tmp_path):
    outcome = run(SOURCE, "--coverage", tmp_path / "lines.info", "--", count)
    assert (outcome.status, outcome.out.strip()) == (0, output), outcome
    text = (tmp_path / "lines.info").read_text()
    assert re.findall(r"SF:(.*)", text) == [str(SOURCE.resolve())]
    found = {int(line): int(hits) for line, hits in re.findall(r"DA:(\d+),(\d+)", text)}
    meanings = {"ran": 1, "missed": 0, "ran if the count is not 0": min(count, 1), "not a kernel's": None}
    marks = {at: line.partition("  // ")[2] for at, line in enumerate(SOURCE.read_text().splitlines(), 1)}
    wanted = {line: meanings[mark] for line, mark in marks.items() if mark}
    assert {line: found.get(line) for line in wanted} == wanted
    assert f"{sum(found.values())} of {len(found)} kernel and tiling lines ran" in outcome.err


@pytest.mark.skipif(not shutil.which("genhtml"), reason="needs lcov")
def test_genhtml_reads_the_file(tmp_path):
    assert run(SOURCE, "--coverage", tmp_path / "lines.info", "--", 1).status == 0
    subprocess.run(["genhtml", "-q", "lines.info", "-o", "pages"], cwd=tmp_path, check=True)
    (page,) = tmp_path.glob("pages/**/branches.asc.gcov.html")
    assert re.search(r"(lineNoCov|tlaUNC).*Muls", page.read_text())


def test_a_file_that_cannot_be_written_is_refused_at_the_start(tmp_path):
    outcome = run(SOURCE, "--coverage", tmp_path / "missing" / "lines.info", "--", 1)
    assert (outcome.status, outcome.out) == (2, "")
    assert "can't write the coverage file" in outcome.err
