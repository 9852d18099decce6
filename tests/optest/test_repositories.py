"""Runs of several operators: reruns, Ctrl-C, killed processes, and a Dask cluster on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from helpers.programs import ASCENDSIM, SECONDS, clean_environment, finish, start

from ascendsim.optest import inputs
from ascendsim.remote import processes
from ascendsim.support.cache import cache_root

# The golden notes each call, which shows what really ran. It is wrong for an amount of 13, and above 70 elements.
# A case after the first, or after a large one, waits while the file `hold` exists.
GOLDEN = """
import sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parents[4] / "helpers"))
from noting import note
__golden__ = {"kernel": {"shift": "golden"}}

def golden(x, *, amount, testcase_name, **kwargs):
    note(f"{Path(__file__).parents[3].name}/{testcase_name}{'_large' * (x.size > 70)}")
    return 2 * x + amount + (amount == 13 or x.size > 70)
"""
HELPER = """
import os, time
from pathlib import Path
STAGE = Path(__file__).parents[2] / "stage"

def note(name):
    earlier = [each for each in (STAGE / "calls").read_text().split() if each[:4] == name[:4] and each != name]
    with (STAGE / "calls").open("a") as file:
        print(name, file=file)
    if any(each.endswith(("first", "large")) for each in earlier) and (STAGE / "hold").exists():
        (STAGE / f"held-{os.getpid()}").touch()
        while (STAGE / "hold").exists():
            time.sleep(0.05)
"""
HEADINGS = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,attributes\n"
ROW = """{},shift,"((70,),)","('int32',)","((70,),)","('int32',)",{{'amount': {}}}\n""".format
CASES = ("first", "second", "third")
KERNEL = "math/shift_common/op_kernel/shift_base.h"


class Repository:
    """ops-demo with two operators. The last case of index/shift is wrong."""

    def __init__(self, top):
        self.root, self.stage = top / "ops-demo", top / "stage"
        shutil.copytree(Path(__file__).with_name("ops-demo"), self.root)
        (self.root / "helpers").mkdir()
        (self.root / "helpers/noting.py").write_text(HELPER)
        (self.root / "math/shift/tests/assets/golden.py").write_text(GOLDEN)
        shutil.copytree(self.root / "math/shift", self.root / "index/shift")
        for folder, last in (("math", 3), ("index", 13)):
            (self.root / folder / "shift/tests/st/cases.csv").write_text(
                HEADINGS + "".join(map(ROW, CASES, (1, 2, last)))
            )

    def start(self, *words, command="test"):
        (self.stage / "calls").write_text("")
        own = ["--only", "cases"] if command == "test" else ["--cases", 12]
        # A test runner started in the background passes on that it ignores SIGINT.
        line = [
            "env",
            "--default-signal=INT",
            *ASCENDSIM,
            "op",
            command,
            *own,
            "--report",
            self.stage / "r.json",
            *words,
        ]
        self.process = start(line, env=self.variables, cwd=self.root)
        return self.process

    def run(self, *words):
        return finish(self.start(*words), seconds=400)

    @property
    def variables(self):
        return {"XDG_RUNTIME_DIR": self.jobs, "TMPDIR": self.stage / "tmp"}

    @property
    def calls(self):
        return sorted((self.stage / "calls").read_text().split())

    @property
    def report(self):
        return json.loads((self.stage / "r.json").read_text())

    @property
    def outcomes(self):
        tests = ((each["key"], test) for each in self.report["operators"] for test in each["tests"])
        return {f"{key.partition('/')[0]}/{test['name'].partition('::')[2]}": test["outcome"] for key, test in tests}

    def held(self, count=1):
        """The processes that wait in the golden."""
        wait_until(lambda: len(list(self.stage.glob("held-*"))) >= count, seconds=280)
        marks = list(self.stage.glob("held-*"))
        for path in marks:
            path.unlink()
        return [psutil.Process(int(path.name.removeprefix("held-"))) for path in marks]

    def left(self):
        pids = processes.started_with("XDG_RUNTIME_DIR", str(self.jobs))
        return [*pids, *self.jobs.glob("ascendsim-*/*"), *(self.stage / "tmp").iterdir()]


def wait_until(condition, seconds=SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def outcomes_of(*folders):
    results = {f"{folder}/{case}": "passed" for folder in folders for case in CASES}
    return results | {"index/third": "wrong"} if "index" in folders else results


@contextmanager
def appended(path, text):
    old = path.read_bytes() if path.exists() else None
    path.write_bytes((old or b"") + text.encode())
    try:
        yield
    finally:
        path.unlink() if old is None else path.write_bytes(old)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("a folder"))


@pytest.fixture
def repository(built):
    shutil.rmtree(built.stage, ignore_errors=True)
    (built.stage / "tmp").mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="jobs", dir="/tmp") as jobs:  # short enough for a socket
        built.jobs = Path(jobs)
        yield built
        built.process.kill()  # if the test has failed; its workers end with it


def test_only_what_changed_or_failed_runs_again(repository):
    root, both = repository.root, outcomes_of("index", "math")
    outcome = repository.run(".", "--last-failed", "--soc", "Ascend910B2")
    assert outcome.status == 2 and "needs an earlier run" in outcome.err, outcome
    outcome = repository.run(".")
    assert (outcome.status, repository.outcomes, repository.calls) == (1, both, sorted(both)), outcome
    shutil.copy(repository.stage / "r.json", baseline := repository.stage / "old.json")

    outcome = repository.run(".", "--changed")
    assert (outcome.status, repository.outcomes, repository.calls) == (1, both, []), outcome
    assert "kept 6 of the results" in outcome.out
    outcome = repository.run(".", "--changed", "--baseline", baseline)
    assert outcome.status == 0 and "1 known, 5 passed" in outcome.out and "WRONG" not in outcome.out, outcome

    outcome = repository.run(".", "--last-failed")
    assert (outcome.status, repository.outcomes, repository.calls) == (1, {"index/third": "wrong"}, ["index/third"])
    outcome = repository.run("math", "--last-failed")
    assert outcome.status == 0 and "no test failed last time" in outcome.out, outcome

    with appended(root / "math/shift/tests/st/cases.csv", ROW("zero", 13)):
        outcome = repository.run(".", "--changed", "--baseline", baseline)
        assert (outcome.status, repository.calls) == (1, [*sorted(outcomes_of("math")), "math/zero"]), outcome
        assert repository.outcomes == both | {"math/zero": "wrong"}
        assert_which_edits_matter(root)
    assert not repository.left()


def assert_which_edits_matter(root):
    records = (json.loads(path.read_text()) for path in (cache_root() / "results").glob("*.json"))
    folder = root / "math/shift"
    (record,) = (each for each in records if each.get("result", {}).get("folder") == str(folder))
    every = {"examples", "cases", "units"}
    for name, kinds in {
        KERNEL: every,
        "common/inc/op_kernel/share.h": every,
        "math/shift_common/op_host/shift_common_tiling.cpp": every,
        "math/shift_common/op_host/new_tiling.cpp": every,
        "scripts/kernel/binary_config/ascendc_config.json": every,
        "helpers/noting.py": every,
        "math/shift/CMakeLists.txt": every,
        "math/shift/op_host/new.cpp": every,
        "math/shift/tests/st/more.csv": {"cases"},
        "math/shift/examples/test_aclnn_shift.cpp": {"examples"},
        "math/shift/tests/ut/op_kernel/test_shift.cpp": {"units"},
        "math/shift/tests/README.md": set(),
        "math/shift/report.json": set(),
        "index/shift/op_kernel/shift.cpp": set(),
    }.items():
        with appended(root / name, "\n"):
            inputs.state_of.cache_clear()
            assert inputs.affected_kinds(folder, record["inputs"]) == kinds, name


@pytest.mark.parametrize(
    ("command", "victim", "number"),
    [
        ("test", "group", signal.SIGINT),
        ("test", "command", signal.SIGTERM),
        ("test", "command", signal.SIGKILL),
        ("sweep", "group", signal.SIGINT),
        ("sweep", "command", signal.SIGKILL),
    ],
)
def test_stopping_the_command_keeps_the_results_and_ends_every_process(command, victim, number, repository):
    (repository.stage / "hold").touch()
    process = repository.start(
        "math", *["--save", repository.stage / "saved.csv"] * (command == "sweep"), command=command
    )
    repository.held()
    wait_until(lambda: repository.outcomes)
    os.kill(-process.pid if victim == "group" else process.pid, number)
    outcome = finish(process)
    assert outcome.status in (128 + number, -signal.SIGKILL) and "Traceback" not in outcome.err, outcome
    assert repository.report["complete"] is False
    assert list(repository.outcomes.values()) == ["passed" if command == "test" else "wrong"]
    assert (repository.stage / "saved.csv").exists() == ((command, number) == ("sweep", signal.SIGINT))
    if number == signal.SIGKILL:
        wait_until(lambda: not repository.left())
    assert not repository.left()
    if (command, number) == ("test", signal.SIGKILL):
        (repository.stage / "hold").unlink()
        outcome = repository.run("math", "--changed")
        assert (outcome.status, repository.outcomes) == (0, outcomes_of("math")), outcome
        assert repository.calls == ["math/second", "math/third"]


@pytest.mark.parametrize("command", ["test", "sweep"])
def test_ctrl_c_at_once_leaves_a_report_of_this_run(command, repository):
    def has_begun():
        """It holds Ctrl-C back from its first line until it has written a report."""
        blocked = Path(f"/proc/{process.pid}/status").read_text().partition("SigBlk:")[2].split()[0]
        return int(blocked, 16) == 1 << (signal.SIGINT - 1) or report.read_text() != "an earlier report"

    (report := repository.stage / "r.json").write_text("an earlier report")
    process = repository.start("math", command=command)
    wait_until(has_begun)
    os.killpg(process.pid, signal.SIGINT)
    outcome = finish(process)
    assert (outcome.status, outcome.err) == (130, "ascendsim: stopped by SIGINT\n"), outcome
    assert repository.report["complete"] is False and not repository.left()


def find(held, victim):
    """One of the processes around the one that runs the cases."""
    job = next(each for each in held.parents() if "ascendsim.optest.job" in each.cmdline())
    worker, its_parent = job.parents()[:2]
    machine = next(each for each in job.children() if "ascendsim.remote.server" in each.cmdline())
    return {"cases": held, "machine": machine, "job": job, "worker": worker, "its parent": its_parent}[victim]


@pytest.mark.parametrize("victim", ["cases", "machine", "job", "worker", "its parent"])
def test_a_killed_process_costs_at_most_its_case(victim, repository):
    (hold := repository.stage / "hold").touch()
    process = repository.start("math")
    (held,) = repository.held()
    find(held, victim).kill()
    wait_until(lambda: not processes.is_alive(held.pid))
    hold.unlink()
    outcome, starts_again = finish(process), victim in ("worker", "its parent")
    assert repository.outcomes == outcomes_of("math") | ({} if starts_again else {"math/second": "failed"}), outcome
    assert outcome.status == (0 if starts_again else 1) and "Traceback" not in outcome.out + outcome.err, outcome
    assert ("was killed by SIGKILL, so it starts again" in outcome.err) == starts_again
    assert not repository.left()


def test_a_killed_machine_does_not_cost_a_sweep_what_it_has_found(repository):
    (hold := repository.stage / "hold").touch()
    process = repository.start("math", command="sweep")
    (held,) = repository.held()
    find(held, "machine").kill()
    wait_until(lambda: not processes.is_alive(held.pid))
    hold.unlink()
    outcome = finish(process)
    assert outcome.status == 1 and "Traceback" not in outcome.out + outcome.err, outcome
    assert "wrong" in repository.outcomes.values() and not repository.left()


@pytest.fixture
def cluster(repository, tmp_path):
    """A scheduler and two workers. Gives its address, and their processes."""
    file, started = tmp_path / "scheduler.json", []
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
    variables = clean_environment(**repository.variables, DASK_TEMPORARY_DIRECTORY=tmp_path)
    with (tmp_path / "log").open("w") as log:
        try:
            for words in (["scheduler", "--port", "0"], worker, worker):
                command = [sys.executable, "-m", "dask", *words, *common]
                started.append(subprocess.Popen(command, env=variables, stdout=log, stderr=log, cwd=tmp_path))
            wait_until(lambda: (tmp_path / "log").read_text().count("Registered to") == 2)
            yield json.loads(file.read_text())["address"], started
        finally:
            for process in started:
                process.kill()
                process.wait()


def test_a_cluster_gives_a_local_runs_results_though_a_worker_is_killed(repository, cluster):
    def results():
        operators = repository.report["operators"]
        return [each | {"tests": [test | {"seconds": 0} for test in each["tests"]]} for each in operators]

    def only_dask_is_left():
        return set(repository.left()) <= {each.pid for each in started}

    address, started = cluster
    local, local_results = repository.run("."), results()
    (hold := repository.stage / "hold").touch()

    process = repository.start(".", "--scheduler", address)
    repository.held(2)
    wait_until(lambda: len(repository.outcomes) == 2)
    os.killpg(process.pid, signal.SIGINT)
    outcome = finish(process)
    assert outcome.status == 130 and "Traceback" not in outcome.err, outcome
    assert repository.outcomes == {"index/first": "passed", "math/first": "passed"}
    wait_until(only_dask_is_left)

    process = repository.start(".", "--scheduler", address)
    (victim,) = [each for each in repository.held(2) if started[1].pid in [up.pid for up in each.parents()]]
    started[1].kill()
    wait_until(lambda: not processes.is_alive(victim.pid))
    hold.unlink()
    outcome = finish(process)
    assert (outcome.status, outcome.out, results()) == (1, local.out, local_results), outcome
    wait_until(only_dask_is_left)


def test_a_lost_scheduler_ends_the_run_and_its_processes(repository, cluster):
    address, started = cluster
    (repository.stage / "hold").touch()
    process = repository.start("math", "--scheduler", address)
    repository.held()
    started[0].kill()
    outcome = finish(process)
    assert outcome.status == 2 and address in outcome.err and "Traceback" not in outcome.err, outcome
    assert repository.report["complete"] is False
    wait_until(lambda: set(repository.left()) <= {each.pid for each in started})
    outcome = repository.run("math", "--scheduler", address)
    assert outcome.status == 2 and outcome.err.startswith("ascendsim: can't reach a Dask scheduler"), outcome
