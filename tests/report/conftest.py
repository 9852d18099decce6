"""Results of `ascendsim op` with every outcome, whose names and texts would break a careless report."""

import numpy as np
import pytest

from ascendsim.optest.pictures import picture
from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.optest.settings import TestKind

MARKUP = (
    """</td><script>document.title="run"</script><img src=x onerror='document.title="run"'> & ]]> {0} [a](b) 算子"""
)


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def make_operator(tmp_path):
    root = tmp_path / "a repository"
    for name in (".git", "cmake", "common"):
        (root / name).mkdir(parents=True)

    def make_operator(name, *, clean=False, passing=1):
        folder = root / "math" / name
        (folder / "tests").mkdir(parents=True)
        (kernel := folder / "kernel #1.h").write_text(f"// {MARKUP}\nCopy(in, x);\nAdd(out, in, in);\nTail();\n")
        (folder / "tests/cases.csv").write_text("testcase_name,op_name\nwrong_2,add\nwrong,add\n")

        def case(name, outcome, message="", **fields):
            return TestResult(TestKind.CASES, f"tests/cases.csv::{name}", outcome, message, seconds=0.5, **fields)

        def race(message):
            site = {"file": str(kernel), "function": "Run", "callers": []}
            sites = [site | {"line": 2, "code": "Copy(in, x);", "note": "writes"}]
            sites += [site | {"line": 3, "code": "Add(out, in, in);", "note": MARKUP}]
            rest = {"count": 1, "where": "kernel add", "cores": 1, "help": "wait"}
            return {"kind": "race", "severity": "error", "message": message, "sites": sites, **rest}

        wrong = np.zeros((4, 10), bool)
        wrong[1:3, 8:] = True
        tests = [case(f"fine_{index}", Outcome.PASSED, kernels=["Add:7"]) for index in range(passing)]
        failures = [
            case(MARKUP, Outcome.PASSED, findings=[race(MARKUP)]),
            case("racy_too", Outcome.PASSED, findings=[race("the same race")]),
            case("wrong", Outcome.WRONG, f"y is wrong\nit was last written by Add, at {kernel}:3", row="a,b\n=1,2"),
            case("crash", Outcome.FAILED, f"\x1b[31m\x00\udcff{MARKUP}"),
            TestResult(TestKind.EXAMPLES, "examples/gone.cpp", Outcome.NOT_BUILT, f"{kernel}:4:1: error: no Tail"),
            case("large", Outcome.SKIPPED, "it is too large"),
        ]
        failures[2].pictures = [picture("y", wrong)]
        coverage = {str(kernel): {"ran": [2, 3], "missed": [4]}}
        return OperatorResult(str(folder), "Ascend910B1", tests + failures * (not clean), "", coverage, ["Add:9"])

    return make_operator
