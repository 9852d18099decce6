"""The compiled engine against the reference, on random programs. helpers/engines.py does the same for marked ones."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from helpers import engines
from helpers.programs import finish, start

pytestmark = pytest.mark.skipif(not engines.HAS_TWO, reason="the install compiled nothing")

HERE = Path(__file__).parent
SEEDS = 150


def outcomes(env):
    ran = finish(start([sys.executable, HERE / "random_programs.py", 0, SEEDS], env=env))
    assert ran.status == 0, ran
    return [json.loads(line) for line in ran.out.splitlines()]


def test_random_programs_leave_the_same_values_times_and_findings():
    compiled, reference = outcomes({}), outcomes(engines.REFERENCE)
    assert len(compiled) == SEEDS
    replayed = [each.pop("replayed") for each in compiled]
    assert not any(each.pop("replayed") for each in reference)
    for one, other in zip(compiled, reference, strict=True):
        assert one == other
    # Both verdicts are well tried, and mostly by the quick path.
    kinds = Counter(kind for each in compiled for kind in {finding[0] for finding in each["findings"]})
    assert SEEDS / 4 < kinds["race"] < SEEDS * 0.9 and kinds["uninitialized"] > SEEDS / 4
    assert sum(replayed) > 40 * SEEDS
