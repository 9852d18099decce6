from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("programs") / "polls.asc")
CLEAN = ["ordered_reread", "timed", "lagging", "sum_of_flags", "own_flag", "times_out", "atomic_counter", "big_flag"]


@pytest.mark.parametrize("case", [*CLEAN, "other_flag", "peeks_at_other_flag", "shared_helper", "endless_sum"])
def test_case(case):
    PROGRAM.check(case)


@pytest.mark.parametrize(
    ("case", "rounds"),
    [
        *(("reread", rounds) for rounds in (2, 3, 4, 6, 63)),
        ("reread_loads", 3),
        ("reread_tiles", 3),
        ("wrong_value", 4),
    ],
)
def test_a_loop_that_ends_by_itself_orders_nothing(case, rounds):
    """The writer runs first, so the loop is offered its write."""
    PROGRAM.check(case, arguments=[rounds, 0])


@pytest.mark.parametrize(
    ("case", "count"),
    [("bounded", 3), ("bounded", 4), ("bounded_load", 1000), ("gives_up", 3000), ("runs_ahead", 2000)],
)
def test_no_count_changes_the_verdict(case, count):
    PROGRAM.check(case, arguments=[count])


def test_a_loop_that_counts_is_left_to_the_timeout():
    outcome = PROGRAM.run("counts_for_ever", arguments=[50, 0])
    assert "RESULT RIGHT" in outcome.out and not outcome.findings, outcome
