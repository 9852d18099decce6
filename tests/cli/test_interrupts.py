"""Signals while our processes start and build. A hook sends Ctrl-C at the first import of a given module."""

import json
import os
import signal
import sys
import time

import pytest
from helpers.programs import ASCENDSIM, SECONDS, finish, start

HOOK = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runner may have it ignored
def hook(event, given, sent=[]):
    if event == "import" and given[0] == {module!r} and not sent:
        sent.append(signal.raise_signal(signal.SIGINT))
sys.addaudithook(hook)
"""


def interrupted_at(module, folder, *arguments):
    (folder / "sitecustomize.py").write_text(HOOK.format(module=module))
    return finish(start([sys.executable, *arguments], cwd=folder, env={"PYTHONPATH": folder}))


@pytest.mark.parametrize("module", ["ascendsim.support.lazy_names", "click", "ascendsim.remote.supervisor"])
def test_run_leaves_its_report_however_early_it_is_stopped(module, tmp_path):
    (report := tmp_path / "report.json").write_text("an earlier run's")
    outcome = interrupted_at(module, tmp_path, "-m", "ascendsim", "run", "--report", report, "--", "sleep", "60")
    assert outcome.status == 130 and "Traceback" not in outcome.err, outcome
    assert json.loads(report.read_text())["findings"] == []


@pytest.mark.parametrize("tool", ["toolchain.driver", "toolchain.operators", "toolchain.tools.npu_smi", "remote.jobs"])
def test_our_other_processes_end_with_no_traceback(tool, tmp_path):
    outcome = interrupted_at("ascendsim.support.lazy_names", tmp_path, "-P", "-m", f"ascendsim.{tool}", "find")
    assert (outcome.status, outcome.err) == (-signal.SIGINT, ""), outcome


def test_a_users_program_keeps_its_traceback(tmp_path):
    outcome = interrupted_at("ascendsim.support.lazy_names", tmp_path, "-c", "import ascendsim")
    assert "KeyboardInterrupt" in outcome.err


@pytest.mark.parametrize(
    "command", [["run"], ["cc", "--npu-arch=dav-2201"], ["run", "--", "bisheng", "--npu-arch=dav-2201"]], ids=" ".join
)
def test_a_build_that_is_stopped_leaves_no_temporary_files(command, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    os.mkfifo(tmp_path / "endless.h")  # the compiler waits there
    (tmp_path / "a.asc").write_text('#include "endless.h"\n')
    process = start([*ASCENDSIM, *command, "a.asc"], cwd=tmp_path, env={"TMPDIR": temporary})
    deadline = time.monotonic() + SECONDS
    while True:
        try:
            writer = os.open(tmp_path / "endless.h", os.O_WRONLY | os.O_NONBLOCK)
            break
        except OSError:  # it has no reader yet
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.05)
    assert list(temporary.iterdir())
    os.killpg(process.pid, signal.SIGTERM)
    outcome = finish(process)
    os.close(writer)
    assert outcome.status in (-signal.SIGTERM, 128 + signal.SIGTERM) and not list(temporary.iterdir()), outcome
