"""Runs a program through `ascendsim run` and holds its report against the marks on its own lines.

A program takes the name of a case as its first argument. A comment marks each line that a case's finding must name:

    DataCopy(in, x, TILE);     //~ no_wait: race
    Muls(out, in, 2.0f, TILE); //~ no_wait: race; no_free: warning leak

(`# ~` in Python.) A case with no mark must find nothing, print RESULT RIGHT and exit with 0. So a whole test is:

    PROGRAM = Program(Path(__file__).with_name("pipes.asc"))

    @pytest.mark.parametrize("case", ["clean", *PROGRAM.bugs])
    def test_pipes(case):
        PROGRAM.check(case)

`run` builds the program once, into the user's cache.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from helpers import engines

ASCENDSIM = [sys.executable, "-m", "ascendsim"]
ERRORS_FOUND = 66
SECONDS = 180  # generous: a first run builds the toolkit, perhaps on a loaded machine

_MARKS = re.compile(r"(?://|# ?)~ (.*)")
_MARK = re.compile(r"\s*([\w, -]+?): (?:(error|warning) )?([a-z-]+)\s*")


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    findings: list | None = None  # from the JSON report

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.findings]

    def __str__(self):
        return f"exit status {self.status}\n--- stdout\n{self.out[-3000:]}\n--- stderr\n{self.err[-6000:]}"

    __repr__ = __str__


def clean_environment(**variables):
    """This process's variables without those that would make a program part of another job."""
    kept = ("ASCENDSIM_CACHE_DIR", "ASCENDSIM_CXX")
    # Without bytecode every run would compile ascendsim again; unbuffered output would hide a missing flush.
    dropped = ("ASCENDSIM_", "RANK", "LOCAL_RANK", "WORLD_SIZE", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    inherited = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(dropped)}
    return inherited | {name: str(value) for name, value in variables.items()}


def start(command, *, env=None, cwd=None, stdin=subprocess.DEVNULL):
    """Start a command in a process group of its own, with its output captured. Give it to `finish`."""
    return subprocess.Popen(
        [str(word) for word in command],
        env=clean_environment(**(env or {})),
        cwd=cwd,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    )


def finish(process, *, seconds=SECONDS, text=None):
    try:
        out, err = process.communicate(text, timeout=seconds)
    except BaseException as error:
        os.killpg(process.pid, signal.SIGKILL)
        out, err = process.communicate()
        if isinstance(error, subprocess.TimeoutExpired):
            raise AssertionError(f"no end within {seconds} s\n{Outcome(-1, out, err)}") from None
        raise
    return Outcome(process.returncode, out, err)


def ascendsim(*arguments, env=None, cwd=None):
    """Any `ascendsim` command."""
    return finish(start([*ASCENDSIM, *arguments], env=env, cwd=cwd))


def run(*arguments, env=None, cwd=None):
    """`ascendsim run ARGUMENTS`, with the report read back. By default it runs in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        outcome = ascendsim("run", "--report", report, *arguments, env=env, cwd=cwd or folder)
        if report.exists():
            outcome.findings = json.loads(report.read_text())["findings"]
    return outcome


class Program:
    """`sources` are what `run` is given; `options` are for every case; `marked` are further files with marks."""

    def __init__(self, *sources, options=(), marked=()):
        self.sources = [Path(source) for source in sources]
        self.options = list(options)
        self._expected = defaultdict(lambda: defaultdict(set))  # case -> (severity, kind) -> {(file name, line)}
        for path in [*self.sources, *map(Path, marked)]:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if file.is_file():
                    self._read_marks(file)

    @property
    def bugs(self):
        """The cases that have marks."""
        return list(self._expected)

    def run(self, case=None, *options, arguments=(), env=None):
        words = [] if case is None else [case]
        return run(*self.options, *options, *self.sources, "--", *words, *arguments, env=env)

    def check(self, case=None, *options, arguments=(), env=None, allow=(), clean=False):
        """Run a case and compare. `allow` names kinds that may follow from the bug; `clean` sets its marks aside."""
        outcome = self.run(case, *options, arguments=arguments, env=env)
        assert outcome.findings is not None, f"no report\n{outcome}"
        if engines.compares:
            reference = self.run(case, *options, arguments=arguments, env={**(env or {}), **engines.REFERENCE})
            assert _comparable(reference) == _comparable(outcome), f"the engines differ\n{outcome}\n{reference}"
        expected = {} if clean else self._expected.get(str(case), {})
        for (severity, kind), lines in expected.items():
            named = [_lines(f) for f in outcome.findings if (f["severity"], f["kind"]) == (severity, kind)]
            assert len(named) == 1, f"expected one {severity}[{kind}], found {len(named)}\n{outcome}"
            assert lines <= named[0], f"{kind} should name {sorted(lines)}, but names {sorted(named[0])}\n{outcome}"
        others = [f for f in outcome.findings if (f["severity"], f["kind"]) not in expected and f["kind"] not in allow]
        assert not others, f"unexpected {others[0]['severity']}[{others[0]['kind']}]\n{outcome}"
        has_error = any(finding["severity"] == "error" for finding in outcome.findings)
        assert (outcome.status == ERRORS_FOUND) == has_error, outcome
        if not expected:
            assert outcome.status == 0, outcome
            assert "RESULT RIGHT" in outcome.out and "RESULT WRONG" not in outcome.out, outcome
        return outcome

    def _read_marks(self, file):
        for number, line in enumerate(file.read_text(errors="replace").split("\n"), 1):
            if marks := _MARKS.search(line):
                for text in marks[1].split(";"):
                    mark = _MARK.fullmatch(text)
                    assert mark, f"{file}:{number}: expected `CASE[, CASE]: [warning] KIND`, not {text!r}"
                    for case in mark[1].split(","):
                        self._expected[case.strip()][mark[2] or "error", mark[3]].add((file.name, number))


def _comparable(outcome):
    """Each run has other process ids and host addresses. The latter start with 0x5, 0x6 or 0x7, unlike a device's."""
    return re.sub(r"0x[5-7][0-9a-f]{11}\b|process \d+", "differs", repr(_results(outcome)))


def _results(outcome):
    """The processes of a job print in any order."""
    return outcome.status, sorted(outcome.out.splitlines()), outcome.findings


def _lines(finding):
    return {(Path(site["file"]).name, site["line"]) for site in finding["sites"]}
