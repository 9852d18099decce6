"""Replaying a loop's plans changes neither results nor findings. A seeded run never takes the quick path."""

from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("programs") / "loops.asc")


@pytest.mark.parametrize("case", ["forwards", "backwards", "interleaved", "in_place", "reads_back", *PROGRAM.bugs])
def test_case(case):
    PROGRAM.check(case)


@pytest.mark.parametrize("case", ["other_core", "hole"])
def test_findings_are_those_of_a_run_in_random_order(case):
    replayed, shuffled = (PROGRAM.run(case, *options).findings for options in ([], ["--seed=1"]))
    assert [(each["kind"], each["count"]) for each in replayed] == [(each["kind"], each["count"]) for each in shuffled]
    assert case != "hole" or "256 undefined bytes" in replayed[0]["message"]
