"""Skipping through a steady loop changes neither results nor findings. A seeded run never skips."""

from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("programs") / "loops.asc")


@pytest.mark.parametrize("case", ["forwards", "backwards", "interleaved", "in_place", "reads_back", *PROGRAM.bugs])
def test_case(case):
    PROGRAM.check(case)


@pytest.mark.parametrize("case", ["other_core", "hole"])
def test_findings_are_those_of_a_run_turn_by_turn(case):
    skipping, stepping = (PROGRAM.run(case, *options).findings for options in ([], ["--seed=1"]))
    assert [(each["kind"], each["count"]) for each in skipping] == [(each["kind"], each["count"]) for each in stepping]
    assert case != "hole" or "256 undefined bytes" in skipping[0]["message"]
