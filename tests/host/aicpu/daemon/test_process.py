"""A scheduler's life: its start, its workers, its end."""

import dataclasses
import os
import signal
import sys
import time
from pathlib import Path

import pytest
from helpers import programs
from helpers.aicpu import Bench

import ascendsim
from ascendsim import asc
from ascendsim.host.aicpu.configuration import Configuration
from ascendsim.host.aicpu.daemon.workers import cpus_for


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_it_starts_in_order_stays_light_and_ends_with_the_machine():
    with ascendsim.Machine() as machine:
        bench = Bench(machine)
        assert bench.act(lambda run, dispatcher: dispatcher.processes) == {}
        process, folder = bench.process(), bench.folder
        log = (folder / "aicpu_scheduler.0.log").read_text()
        steps = [
            "arguments",
            "cgroup",
            "last-words",
            "profiling",
            "event manager",
            "6 workers",
            "memory",
            "QoS",
            "ready",
        ]
        assert [log.index(step) for step in steps] == sorted(log.index(step) for step in steps)
        assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 1 + 6
        assert "numpy" not in Path(f"/proc/{process.pid}/maps").read_text()
        still_open = (folder / "aicpu_scheduler.0.log").open()
    with still_open:
        assert still_open.read().endswith("last words: told to shut down\n")
    assert not is_running(process.pid)
    assert not folder.exists()


@pytest.mark.parametrize(("cores", "workers"), [(0, 2), (1, 1)])
def test_one_pinned_worker_for_each_core_and_two_with_none(monkeypatch, cores, workers):
    usual = Configuration.from_environment
    monkeypatch.setattr(Configuration, "from_environment", lambda chip: dataclasses.replace(usual(chip), cores=cores))
    with ascendsim.Machine() as machine:
        process = Bench(machine).process()
        cpus = sorted(os.sched_getaffinity(0))[:cores]
        assert process.qos == {"workers": workers, "cpus": cpus}
        worker = next(
            int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir() if task.name != str(process.pid)
        )
        assert os.sched_getaffinity(worker) == (set(cpus) or os.sched_getaffinity(0))


def test_workers_are_pinned_only_where_each_gets_a_cpu():
    assert cpus_for(0, 3, [2, 4]) == []
    assert [cpus_for(device, 2, [1, 3, 5]) for device in (0, 1)] == [[1, 3], [5, 1]]


def test_the_cgroup_hook_gets_the_pid_and_may_be_missing_or_fail(monkeypatch, tmp_path):
    hook = tmp_path / "hook"
    monkeypatch.setenv("ASCENDSIM_AICPU_CGROUP_HOOK", str(hook))
    with ascendsim.Machine() as machine:
        bench = Bench(machine)
        hook.write_text("#!/bin/sh\nexit 3\n")
        hook.chmod(0o700)
        with pytest.raises(asc.KernelError, match=r"cgroup hook .* failed with status 3"):
            bench.process()
        hook.write_text(f"#!/bin/sh\necho $1 > {tmp_path}/pid\n")
        pid = bench.process().pid
        assert int((tmp_path / "pid").read_text()) == pid
        hook.unlink()
        os.kill(pid, signal.SIGKILL)
        assert eventually(lambda: not is_running(pid) and len(list(Path(f"/proc/{pid}/task").iterdir())) == 1)
        assert bench.process().pid != pid


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("ASCENDSIM_AICPU_MODE", "fast")
    with ascendsim.Machine() as machine, pytest.raises(asc.KernelError, match="ASCENDSIM_AICPU_MODE must be one of"):
        Bench(machine).process()


def test_schedulers_clean_up_after_a_machine_that_is_killed(tmp_path):
    script = """
import os, signal
from ascendsim import aicpu
aicpu.kernel(lambda: print(os.getpid()))[1]()
os.kill(os.getpid(), signal.SIGKILL)
"""
    outcome = programs.finish(programs.start([sys.executable, "-c", script], env={"TMPDIR": tmp_path}))
    assert outcome.status == -signal.SIGKILL, outcome
    assert eventually(lambda: not is_running(int(outcome.out)) and not list(tmp_path.glob("ascendsim-aicpu-*")))
