from pathlib import Path

import pytest
from helpers.programs import Program, run

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", ["add.asc", "add.py", "softmax.asc", "softmax.py", "first_race.asc", "add_custom.py"])
def test_an_example_is_right_and_clean(name):
    Program(EXAMPLES / name).check()


def test_the_demos_race_is_named_by_its_two_lines():
    source = EXAMPLES / "first_race.asc"
    outcome = run(source, "--", "racy")
    lines = source.read_text().splitlines()
    assert (outcome.status, outcome.kinds) == (66, ["race"])
    named = [lines[site["line"] - 1].strip() for site in outcome.findings[0]["sites"]]
    assert named == ["DataCopy(in, x, TILE);", "Muls(out, in, 2.0f, TILE);"]
