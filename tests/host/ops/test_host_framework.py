"""An operator in the production layout: its tiling, its inference, and its hand-written aclnn functions."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.programs import ascendsim, run

HERE = Path(__file__).parent
SCRIPT = HERE / "take_rows_checks.py"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    outcome = ascendsim("op", "build", HERE / "take_rows", cwd=folder)
    assert outcome.status == 0, outcome
    subprocess.run([*folder.rglob("*.run"), "--quiet", f"--install-path={folder}"], check=True)
    return next(folder.rglob("libcust_opapi.so"))


@pytest.fixture(scope="module")
def outcome(library):
    return run("--", sys.executable, SCRIPT, library, env={"ASCENDSIM_OPERATOR_LOG": library.with_name("steps")})


@pytest.mark.parametrize("name", runpy.run_path(str(SCRIPT))["CHECKS"])
def test_check(outcome, name):
    assert outcome.out, outcome
    failure = json.loads(outcome.out)[name]
    assert not failure, failure


def test_only_failing_calls_show_their_errors(outcome):
    assert (outcome.status, outcome.findings) == (0, []), outcome
    assert "aclnnTakeRowsGetWorkspaceSize failed\n  aclnn_take_rows.cpp:" in outcome.err
    assert outcome.err.count("a first plan does not fit") == outcome.err.count("rows are more than") == 1


def test_a_package_s_function_is_chosen_over_a_built_in_one(library, tmp_path):
    script = """set -e
        g++ -c -I"$ASCEND_HOME_PATH/include" "$0" -o main.o
        for last in "$1" -lopapi; do
            g++ main.o -L"$ASCEND_HOME_PATH/lib64" -lascendcl -lnnopbase "$last" -Wl,-rpath,"${1%/*}" && ./a.out
        done"""
    outcome = run("--", "bash", "-c", script, HERE / "own_abs.cpp", library, cwd=tmp_path)
    assert outcome.out.splitlines() == ["1 -2", "1 2"], outcome
