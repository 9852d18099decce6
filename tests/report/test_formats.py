"""JUnit and SARIF, as an independent parser and the standard's own schema see them."""

import json
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from helpers.programs import run
from junitparser import JUnitXml

from ascendsim.optest import verdicts
from ascendsim.optest.results import OperatorResult, report_of
from ascendsim.report.baseline import Baseline
from ascendsim.report.outputs import Outputs

HERE = Path(__file__).parent
SCHEMA = json.loads((HERE / "data" / "sarif-schema-2.1.0.json").read_bytes())


def read_sarif(path):
    log = json.loads(path.read_bytes())
    jsonschema.validate(log, SCHEMA)
    (only,) = log["runs"]
    rules = only["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in only["results"])
    return only


def place(location):
    physical = location["physicalLocation"]
    return unquote(physical["artifactLocation"]["uri"]), physical["region"]["startLine"]


def read_junit(path):
    """The kind of each test's result, by suite and name. The totals must be those that the parser counts."""
    xml = JUnitXml.fromfile(str(path))
    stated = (xml.tests, xml.failures, xml.errors, xml.skipped)
    xml.update_statistics()
    assert stated == (xml.tests, xml.failures, xml.errors, xml.skipped)
    return {(suite.name, case.name.rpartition("::")[2]): case.result for suite in xml for case in suite}


def kinds(cases):
    return {name: "".join(type(each).__name__ for each in results) for (_, name), results in cases.items()}


def write(folder, results, *, is_complete=True):
    outputs = Outputs([folder / "r.sarif", folder / "r.json"], folder / "r.xml")
    outputs.write(report_of(results, is_complete=is_complete))
    return read_sarif(folder / "r.sarif"), read_junit(folder / "r.xml")


def test_every_outcome_of_an_operator(make_operator, markup, tmp_path):
    sarif, cases = write(tmp_path, [make_operator("add"), OperatorResult(str(tmp_path / "sub"), "", note="no chip")])
    assert kinds(cases) == {
        "fine_0": "",
        markup: "Failure",
        "racy_too": "Failure",
        "wrong": "Failure",
        "crash": "Failure",
        "examples/gone.cpp": "Error",
        "large": "Skipped",
        "all tests": "Skipped",
    }
    (race,), (crash,) = cases["math/add", markup], cases["math/add", "crash"]
    assert (race.type, race.message) == ("race", markup) and "kernel #1.h:3" in race.text
    assert crash.text == rf"\x1b[31m\x00\udcff{markup}"
    assert "generated:\na,b\n=1,2" in cases["math/add", "wrong"][0].text

    assert sarif["originalUriBaseIds"]["%SRCROOT%"]["uri"] == f"{(tmp_path / 'a repository').as_uri()}/"
    assert [(each["ruleId"], place(each["locations"][0])) for each in sarif["results"]] == [
        ("race", ("math/add/kernel #1.h", 2)),
        ("wrong-values", ("math/add/kernel #1.h", 3)),
        ("test-failed", ("math/add/tests/cases.csv", 1)),
        ("not-built", ("math/add/kernel #1.h", 4)),
    ]
    race, wrong = sarif["results"][:2]
    assert race["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "math/add/kernel%20%231.h"
    assert r"{{0}} [a\](b) 算子" in race["message"]["text"] and race["occurrenceCount"] == 2
    assert place(wrong["relatedLocations"][0]) == ("math/add/tests/cases.csv", 3)


def test_what_a_baseline_has_is_marked(make_operator, markup, tmp_path):
    old, new = make_operator("old"), make_operator("new")
    write(tmp_path, [old])
    baseline = Baseline(tmp_path / "r.json")
    sarif, cases = write(tmp_path, [verdicts.judged(each, baseline) for each in (old, new)])
    results = {key: type(each[0]).__name__ for key, each in cases.items() if key[1] in (markup, "wrong")}
    assert list(results.values()) == ["Skipped", "Skipped", "Failure", "Failure"]
    states = [(place(each["locations"][0])[0].split("/")[1], each.get("baselineState")) for each in sarif["results"]]
    assert {state for folder, state in states if folder == "old"} == {"unchanged"}
    assert {state for folder, state in states if folder == "new"} == {"new", None}
    assert len({each["partialFingerprints"]["ascendsim/v1"] for each in sarif["results"]}) == len(states)


@pytest.mark.parametrize(("count", "is_complete"), [(0, True), (0, False), (1, False)])
def test_a_run_that_stopped_or_ran_nothing_never_looks_green(count, is_complete, make_operator, tmp_path):
    sarif, cases = write(tmp_path, [make_operator("add", clean=True)] * count, is_complete=is_complete)
    assert kinds(cases)["the whole run"] == "Error"
    assert sarif["invocations"] == [{"executionSuccessful": is_complete}]


@pytest.mark.parametrize("bugs", [0, 10])
def test_a_program(bugs, tmp_path):
    files = ("--report", tmp_path / "r.sarif", "--junit", tmp_path / "r.xml")
    outcome = run(*files, HERE / "programs" / "tiles.asc", "--", bugs, cwd=HERE)
    sarif, cases = read_sarif(tmp_path / "r.sarif"), kinds(read_junit(tmp_path / "r.xml"))
    assert [(each["ruleId"], place(each["locations"][0])[1]) for each in sarif["results"]] == [
        (each["kind"], each["sites"][0]["line"]) for each in outcome.findings
    ]
    assert outcome.kinds == ["out-of-bounds", "misaligned"][:bugs]
    assert list(cases.values()) == (["Failure"] * 3 if bugs else [""])


def test_a_program_that_does_not_build(tmp_path):
    (source := tmp_path / "main.c").write_text("nonsense")
    outcome = run("--report", tmp_path / "r.sarif", source, env={"ASCENDSIM_JUNIT": tmp_path / "r.xml"})
    assert (outcome.status, kinds(read_junit(tmp_path / "r.xml"))) == (2, {"the program": "Error"})
    assert read_sarif(tmp_path / "r.sarif")["invocations"] == [{"executionSuccessful": False}]
