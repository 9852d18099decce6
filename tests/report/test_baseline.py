"""--baseline. data/tiles-bbd0b9b.json is what that release wrote for programs/tiles.asc with the bugs 3."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.fuzzing import damaged, rounds, with_an_odd_field
from helpers.programs import ascendsim, run

from ascendsim.optest import verdicts
from ascendsim.optest.results import Outcome, exit_status, report_of
from ascendsim.report import document
from ascendsim.report.baseline import Baseline
from ascendsim.support.options import OptionError

HERE = Path(__file__).parent
RELEASED = HERE / "data" / "tiles-bbd0b9b.json"


def test_a_released_report_excuses_its_bugs_after_they_moved_and_no_others(tmp_path):
    text = (HERE / "programs" / "tiles.asc").read_text().replace("int bugs)\n    {\n", "int bugs)\n    {\n\n\n\n")
    (moved := tmp_path / "tiles.asc").write_text(text.replace("in[64], T(2), 32);", "in[64],T(2),  32);  // later"))
    old = run("--baseline", RELEASED, moved, "--", 3)
    assert old.status == 0 and "the baseline has 2 of the 2 findings" in old.err, old
    more = run("--baseline", RELEASED, moved, "--", 3 + 16)
    assert more.status == 66 and "new: error[uninitialized] tiles.asc:47" in more.err, more
    assert [finding["known"] for finding in more.findings] == [True, True, False]


def site(line, code, note="", file="/old/add.h", function="Add<half>::Run(int)"):
    return {"file": file, "line": line, "function": function, "code": code, "note": note, "callers": []}


def finding(*sites, kind="race", severity="error", message="a race"):
    rest = {"count": 1, "where": "", "cores": 1, "help": ""}
    return {"kind": kind, "severity": severity, "message": message, "sites": list(sites), **rest}


COPY, ADD, MUL = site(10, "Copy(a);"), site(12, "Add(a);"), site(14, "Mul(a);")


@pytest.mark.parametrize(
    ("old", "new", "known"),
    [
        ([finding(COPY, ADD)], [finding(ADD | {"line": 90}, COPY | {"file": "/new/add.h"}, message="other")], [True]),
        ([finding(COPY)], [finding(COPY | {"function": "void ops::Add<float>::Run<2>(int)"})], [True]),
        ([finding(COPY)], [finding(COPY | {"function": "Add<half>::Tail(int)"})], [False]),
        (
            [finding(COPY | {"function": "Add<half>::Run<1>()"})],
            [finding(COPY | {"function": "Add<a>::B<1>()"})],
            [False],
        ),
        ([finding(COPY)], [finding(COPY | {"file": "/old/sub.h"})], [False]),
        ([finding(COPY)], [finding(COPY, kind="misaligned")], [False]),
        ([finding(COPY, ADD, MUL)], [finding(COPY, MUL)], [True]),
        ([finding(COPY, ADD)], [finding(COPY, ADD, MUL)], [False]),
        ([finding(COPY, ADD), finding(ADD, MUL)], [finding(COPY, MUL)], [False]),
        ([finding(COPY, severity="warning")], [finding(COPY)], [False]),
        ([finding(COPY)], [finding(COPY, severity="warning")], [True]),
        ([finding(COPY)], [finding(COPY | {"line": 50}), finding(COPY | {"line": 11})], [False, True]),
        ([finding(COPY, site(3, "a();", "launches add"))], [finding(COPY, site(9, "b();", "launches add"))], [True]),
        ([finding(site(3, "a();", "allocated here"))], [finding(site(9, "b();", "allocated here"))], [False]),
        ([finding(site(0, "", file="/old/demo+0x10"))], [finding(site(0, "", file="/new/demo+0x44"))], [True]),
        ([finding(message="rank 1 left")], [finding(message="rank 2 left"), finding(message="x")], [True, False]),
    ],
)
def test_which_findings_are_known(old, new, known, tmp_path):
    document.write(tmp_path / "old.json", old)
    assert [each["known"] for each in Baseline(tmp_path / "old.json").marked(new)] == known


def test_operators(make_operator, tmp_path):
    operator = make_operator("add")
    document.write_report(tmp_path / "old.json", report_of([operator], is_complete=True))
    fine, racy, _, wrong, *_ = operator.tests

    def judge(*tests, folder=operator.folder):
        result = verdicts.judged(replace(operator, folder=folder, tests=list(tests)), Baseline(tmp_path / "old.json"))
        return exit_status([result]), result.outcome

    assert exit_status([operator]) == 66
    assert judge(*operator.tests) == (0, "known")
    assert judge(replace(racy, name="a new test of an old bug", outcome=Outcome.FAILED)) == (0, "known")
    assert judge(racy, replace(fine, outcome=Outcome.WRONG)) == (1, "wrong")
    assert judge(replace(wrong, outcome=Outcome.NOT_BUILT)) == (2, "not built")
    assert judge(replace(racy, outcome=Outcome.WRONG)) == (1, "wrong")  # its values were right in spite of the race
    assert judge(racy, folder=make_operator("other").folder) == (66, "finding")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "can't read the baseline"),
        ("", "is not a JSON report"),
        ("[" * 100000, "is not a JSON report"),
        ('{"version": "2.1.0", "runs": []}', "is not a JSON report"),
        ('{"version": 1, "findings": [{"kind": "race", "sites": [{"note": "", "file": 1}]}]}', "is not a JSON report"),
        ('{"version": 2, "findings": []}', "a report of version 2, and this release reads 1"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_a_bad_baseline_is_refused_before_anything_runs(text, message, tmp_path):
    if text is not None:
        (tmp_path / "old.json").write_text(text)
    outcome = ascendsim("run", "--baseline", "old.json", "--", "echo", "ran", cwd=tmp_path)
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err, outcome


def test_a_baseline_is_never_written_over(tmp_path):
    (path := tmp_path / "old.json").write_bytes(RELEASED.read_bytes())
    outcome = ascendsim("run", "--baseline", "old.json", "--report", path, "--", "true", cwd=tmp_path)
    assert outcome.status == 2 and path.read_bytes() == RELEASED.read_bytes(), outcome


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_that_windows_saved(encoding, tmp_path):
    (path := tmp_path / "old.json").write_text(RELEASED.read_text(), encoding, newline="\r\n")
    assert all(each["known"] for each in Baseline(path).marked(json.loads(RELEASED.read_text())["findings"]))


def test_a_damaged_baseline_is_read_or_refused(tmp_path):
    entry = finding(COPY)
    test = {"kind": "cases", "name": "a.csv::b", "outcome": "finding", "message": "", "findings": [entry]}
    report = {"version": 1, "findings": [entry], "operators": [{"key": "k", "soc": "s", "tests": [test]}]}
    path, known = tmp_path / "old.json", set()
    for chance in rounds(300):
        data = json.dumps(with_an_odd_field(chance, report)).encode()
        path.write_bytes(damaged(chance, data) if chance.random() < 0.2 else data)
        with suppress(OptionError):
            known.add(Baseline(path).marked([entry], chance.choice(["k", None]))[0]["known"])
    assert known == {True, False}
