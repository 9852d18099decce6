"""`ascendsim op` on an AI CPU operator."""

import json
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, finish, start

OPERATOR = Path(__file__).with_name("keep_above")
KERNEL = OPERATOR / "op_kernel_aicpu" / "keep_above_aicpu.cpp"
LIBRARIES = [Path("/usr/include/gtest"), Path("/usr/include/eigen3")]


def op_test(tmp_path, kind, **variables):
    command = [*ASCENDSIM, "op", "test", OPERATOR, "--only", kind, "--report", tmp_path / "r.json"]
    outcome = finish(start(command, env=variables), seconds=400)
    return outcome, json.loads((tmp_path / "r.json").read_text())


def line_of(comment):
    return next(number for number, line in enumerate(KERNEL.read_text().splitlines(), 1) if line.endswith(comment))


def test_its_aclnn_function_runs_it_in_the_scheduler(tmp_path):
    outcome, report = op_test(tmp_path, "examples")
    assert (outcome.status, report["findings"]) == (0, []), outcome
    assert report["operators"][0]["tests"][0]["kernels"] == ["KeepAbove:aicpu"]


@pytest.mark.parametrize(("mistake", "kind"), [("race", "race"), ("late store", "race"), ("overrun", "out-of-bounds")])
def test_its_bugs_are_named_by_line(tmp_path, mistake, kind):
    outcome, report = op_test(tmp_path, "examples", MISTAKE=mistake)
    found = {(each["kind"], site["line"]) for each in report["findings"] for site in each["sites"]}
    assert outcome.status == 66 and (kind, line_of(f"// the {mistake}")) in found, outcome


def test_a_double_attribute_is_lost_as_on_a_card(tmp_path):
    outcome, report = op_test(tmp_path, "examples", MISTAKE="double")
    assert report["operators"][0]["tests"][0]["outcome"] == "failed", outcome
    assert "reads the attribute limit as 0" in outcome.out + outcome.err, outcome


@pytest.mark.skipif(not all(map(Path.is_dir, LIBRARIES)), reason="needs libgtest-dev and libeigen3-dev")
def test_its_unit_tests_run_and_an_overrun_fails_one(tmp_path):
    outcome, report = op_test(tmp_path, "units")
    tests = {test["name"].rpartition(".")[2]: test for test in report["operators"][0]["tests"]}
    outcomes = {name: test["outcome"] for name, test in tests.items()}
    assert outcomes == {"right": "passed", "refuses": "passed", "overruns": "failed"}, outcome
    assert f"{KERNEL.name}:{line_of('// the overrun')}" in tests["overruns"]["message"]
