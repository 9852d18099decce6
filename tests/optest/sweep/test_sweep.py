"""`ascendsim op sweep`, on the two operators beside this file. PLANTED_BUG picks a bug in their plan headers."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, finish, start


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return shutil.copytree(Path(__file__).with_name("operators"), tmp_path_factory.mktemp("sweep") / "operators")


@pytest.fixture
def op(tmp_path):
    def op(*words, bug=0):
        command = [*ASCENDSIM, "op", *words, "--report", tmp_path / "report.json"]
        outcome = finish(start(command, env={"PLANTED_BUG": bug}), seconds=400)
        return outcome, json.loads((tmp_path / "report.json").read_text())["operators"][0]

    return op


def failing_row(result):
    (test,) = [test for test in result["tests"] if test["row"]]
    return next(csv.DictReader(io.StringIO(test["row"])))


def test_a_clean_operator_passes_and_covers_its_keys(op, operators, tmp_path):
    outcome, result = op("sweep", operators / "row_sum", "--cases", 20, "--coverage", tmp_path / "lines.info")
    assert outcome.status == 0, outcome
    assert (result["sweep"]["passed"] + result["sweep"]["too slow"], result["missed_keys"]) == (20, [])
    tiling = operators / "row_sum/op_host/row_sum.cpp"
    section = (tmp_path / "lines.info").read_text().partition(f"SF:{tiling}\n")[2].partition("end_of_record")[0]
    missed = [tiling.read_text().splitlines()[int(line) - 1].strip() for line in re.findall(r"DA:(\d+),0", section)]
    assert missed == ["return ge::GRAPH_FAILED;"]  # the rank never changes


def test_coverage_of_own_cases_names_the_key_that_they_miss(op, operators, tmp_path):
    outcome, result = op("test", operators / "row_sum", "-k", "narrow", "--coverage", tmp_path / "lines.info")
    assert (outcome.status, result["missed_keys"]) == (0, ["RowSum:1"]), outcome
    assert "tiling keys that never ran: RowSum:1" in outcome.out


def test_a_failure_is_shrunk_and_saved_as_a_case_that_fails_again(op, operators):
    saved = operators / "row_sum/tests/st/found.csv"
    outcome, _ = op("sweep", operators / "row_sum", "--cases", 16, "-k", "narrow", "--save", saved, bug=5)
    try:
        assert outcome.status in (1, 66) and "This shape was generated" in outcome.out, outcome
        rows = list(csv.DictReader(saved.open()))
        assert rows[0]["input_shapes"] == "((49, 1),)" and "core_limit" not in rows[0]  # 48 cores, and one spare row
        assert op("test", operators / "row_sum", "-k", "sweep_", bug=5)[0].status == outcome.status
        assert op("test", operators / "row_sum", "-k", "sweep_")[0].status == 0
    finally:
        saved.unlink(missing_ok=True)


def test_a_tiling_that_crashes_is_a_failure(op, operators):
    outcome, result = op("sweep", operators / "row_scale", "--cases", 12, bug=5)
    assert outcome.status == 1 and "host code was killed by SIGFPE" in outcome.out, outcome
    assert re.match(r"\(\(1, (7497|14993)\)", failing_row(result)["input_shapes"])


def test_shapes_that_the_golden_refuses_are_no_failure(op, operators):
    golden = operators / "row_sum/tests/assets/golden.py"
    text = golden.read_text()
    try:
        golden.write_text(text.replace("    return", "    assert len(x) <= 2\n    return"))
        outcome, result = op("sweep", operators / "row_sum", "--cases", 10, bug=5)
        assert outcome.status == 0 and result["sweep"]["refused"], outcome
        golden.write_text(text.replace("import numpy", "import no_such_module\nimport numpy"))
        outcome, _ = op("sweep", operators / "row_sum")
        assert outcome.status == 1 and "no generated case could run" in outcome.out and "no_such_module" in outcome.out
    finally:
        golden.write_text(text)
