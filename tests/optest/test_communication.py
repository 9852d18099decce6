"""`ascendsim op test` on an MC2 operator: the example moe_tokens."""

import json
from pathlib import Path

from helpers.programs import ASCENDSIM, finish, start

EXAMPLE = Path(__file__).parents[2] / "examples" / "moe_tokens"


def test_dispatch_and_combine_are_exact_on_2_4_and_8_ranks(tmp_path):
    soc = "Ascend910_9362"  # the manual's command runs it on the 910B
    command = [*ASCENDSIM, "op", "test", EXAMPLE, "--soc", soc, "--report", tmp_path / "r.json"]
    outcome = finish(start(command), seconds=280)
    report = json.loads((tmp_path / "r.json").read_text())
    (test,) = report["operators"][0]["tests"]
    assert (outcome.status, report["findings"]) == (0, []), outcome
    assert test["kernels"] == ["TokenDispatch:0", "TokenCombine:0"]
