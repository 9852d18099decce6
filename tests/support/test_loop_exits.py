import sys

import pytest

from ascendsim.support.loop_exits import turns_left


def probe(answers):
    answers.append(turns_left([sys._getframe(1)], 3))
    return 0


def summing(answers):
    total = 0
    for _ in range(2):
        total += probe(answers)


def counting(answers):
    index = 0
    while index < 2:
        probe(answers)
        index += 1


def bounded(answers, tries=5):
    for _ in range(tries):
        if probe(answers):
            return


def latching(answers):
    done = 0
    while done < 2:
        if not probe(answers):
            done += 1


@pytest.mark.parametrize(
    ("loop", "expected"), [(summing, [0, 0]), (counting, [0, 0]), (bounded, [3, 3, 2, 1, 0]), (latching, [None, None])]
)
def test_whether_a_value_could_end_a_loop(loop, expected):
    answers = []
    loop(answers)
    assert answers == expected
