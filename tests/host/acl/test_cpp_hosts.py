from pathlib import Path

import pytest
from helpers.programs import Program

PROGRAM = Program(Path(__file__).with_name("hosts.asc"))


@pytest.mark.parametrize("case", ["handles", "forced", "peer", *PROGRAM.bugs])
def test_hosts(case):
    PROGRAM.check(case)
