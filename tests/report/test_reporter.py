import json
from types import SimpleNamespace

import pytest

from ascendsim.machine.findings import Findings, Kind, Note, Words
from ascendsim.machine.sites import Frame, Site
from ascendsim.report import document, terminal
from ascendsim.report.reporter import Reporter
from ascendsim.report.sources import Sources


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    findings, shown = Findings(), []
    reporter = Reporter(findings, tmp_path / "report.json", lambda text: shown.append(text(False)))
    return findings, reporter, shown


def report_words(findings, kind, message, *notes, warning=False, help="", causes=()):
    findings.word = lambda problem: Words(message, *notes, help=help)
    return findings.report(SimpleNamespace(kind=kind, warning=warning), causes=causes)


def at(path, line, text=""):
    return Note(Site(Frame(str(path), line)), text)


def test_a_finding_is_shown_once_in_the_documented_shape_and_saved_with_its_count(machine, tmp_path):
    findings, reporter, shown = machine
    source = tmp_path / "pipes.asc"
    source.write_text('    DataCopy(in, x, 8);  // load\n\n    Muls(out, in, "//", 8);\n')
    assert document.read(tmp_path / "report.json") == []
    notes = at(source, 1, "writes, on MTE2"), at(source, 3, "reads, on V")
    for _ in range(3):
        finding = report_words(findings, Kind.RACE, "Muls reads too early", *notes, help="add an event")
    finding.where, finding.cores = "kernel twice, device 0, vector core 0", {(0, "a"), (0, "b")}
    findings.flush()
    report_words(findings, Kind.RACE, "Muls reads too early", *notes)
    reporter.update(final=True)
    assert shown == [
        "error[race]: Muls reads too early\n"
        "  pipes.asc:1   DataCopy(in, x, 8);       writes, on MTE2\n"
        '  pipes.asc:3   Muls(out, in, "//", 8);   reads, on V\n'
        "  in kernel twice, device 0, vector core 0 (3 times, on 2 cores)\n"
        "  help: add an event\n"
    ]
    report = json.loads((tmp_path / "report.json").read_text())
    (entry,) = report["findings"]
    assert (report["version"], entry["kind"], entry["severity"], entry["count"]) == (1, "race", "error", 4)
    assert [(site["file"], site["line"]) for site in entry["sites"]] == [(str(source), 1), (str(source), 3)]


def test_lines_that_a_finding_gains_later_are_shown_at_the_end(machine):
    findings, reporter, shown = machine
    for line in (1, 2):
        report_words(findings, Kind.RACE, "early", at("a.asc", line), causes=["one"])
        findings.flush()
    reporter.update(final=True)
    assert ["a.asc:2" in text for text in shown] == [False, True]


@pytest.mark.parametrize(
    ("line", "suppressed"),
    [
        ("Muls(b, a);  // ascendsim: ignore race", True),
        ("muls(b, a)  # noqa  # ascendsim: ignore leak, race because both write zeros", True),
        ("Muls(b, a);  /* ascendsim:ignore race */ \\", True),
        ("Muls(b, a);  // ascendsim: ignore leak", False),
        ("Muls(b, a);  // ascendsim: ignore race-like", False),
        ("Muls(b, a);  // ascendsim: ignore", False),
        ('puts("ascendsim: ignore race");', False),
    ],
)
def test_a_comment_on_any_line_suppresses_the_kinds_it_names(machine, tmp_path, line, suppressed):
    findings, _, _ = machine
    source = tmp_path / "a.asc"
    source.write_text(f"DataCopy(a, x);\n{line}\n")
    report_words(findings, Kind.RACE, "early", at(source, 1), at(source, 2))
    assert len(findings) == (not suppressed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_lines_are_read_as_people_save_them(tmp_path, encoding):
    source = tmp_path / "算子.asc"
    source.write_bytes("Load(); // 搬入\r\n\f\r\nAdd(); // 相加 ascendsim: ignore race\r\n".encode(encoding))
    sources = Sources()
    assert [sources.code(str(source), line) for line in (1, 3, 9)] == ["Load();", "Add();", ""]
    assert sources.suppressed_kinds(str(source), 3) == {"race"}


def test_the_same_cause_on_two_machines_is_one_finding(machine):
    findings, reporter, _ = machine
    report_words(findings, Kind.LEAK, "leaked", at("a.py", 1), warning=True)
    report_words(findings, Kind.RACE, "early", at("a.py", 1))
    merged = document.merge([*reporter.entries(), *reporter.entries()])
    assert [entry["count"] for entry in merged] == [2, 2]
    assert terminal.summary(merged) == "ascendsim: 1 error and 1 warning; `ascendsim explain race` gives the rule\n"
