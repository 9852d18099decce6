import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, SECONDS, finish, start

from ascendsim.remote import job_folders, processes
from ascendsim.remote.wire import Message, MessageKind, MessageSocket

PYTHON_HOST = Path(__file__).with_name("programs") / "host.py"


def addresses(*outcomes):
    assert all(outcome.status == 0 for outcome in outcomes), outcomes
    return [address for outcome in outcomes for address in re.findall(r"address (\w+)", outcome.out)]


def job_processes(jobs_folder):
    return processes.started_with("XDG_RUNTIME_DIR", str(jobs_folder))


def machine_of(jobs_folder):
    (machine,) = [
        pid for pid in job_processes(jobs_folder) if b"remote.server" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    return machine


def assert_nothing_is_left(jobs_folder):
    deadline = time.monotonic() + SECONDS / 4
    while left := job_processes(jobs_folder) + list(jobs_folder.glob("ascendsim-*/*")):
        assert time.monotonic() < deadline, left
        time.sleep(0.02)


@pytest.mark.parametrize("language", ["c++", "python"])
def test_a_bare_program_exits_with_66_after_its_own_cleanup(language, demo, env, jobs_folder, tmp_path):
    program = [demo] if language == "c++" else [sys.executable, PYTHON_HOST]
    report = tmp_path / "report.json"
    outcome = finish(start([*program, "free_twice"], env=env | {"ASCENDSIM_REPORT": report}))
    assert outcome.status == 66, outcome
    assert outcome.out.splitlines()[-1] in ("destructors ran", "exit handler's status: 0")
    assert outcome.err.count("error[") == len(json.loads(report.read_text())["findings"]) == 1
    assert_nothing_is_left(jobs_folder)


def test_a_multiprocessing_worker_exits_with_66(env):
    outcome = finish(start([sys.executable, PYTHON_HOST, "worker"], env=env))
    assert "the worker's status: 66" in outcome.out and "error[use-after-free]" in outcome.err, outcome


def test_a_scripts_next_program_is_not_blamed_for_the_last(demo, env, jobs_folder):
    outcome = finish(start(["sh", "-c", '"$0" free_twice; echo "status $?"; "$0" status', demo], env=env))
    assert "status 66" in outcome.out and outcome.status == 7, outcome


@pytest.mark.parametrize("language", ["c++", "python"])
def test_a_bad_variable_is_named(language, demo, env):
    program = [demo] if language == "c++" else [sys.executable, "-c", "import acl; acl.init()"]
    outcome = finish(start(program, env=env | {"ASCENDSIM_SOC": "Ascend911"}))
    assert outcome.status == 2 and "unknown SoC 'Ascend911'" in outcome.err and "Traceback" not in outcome.err, outcome


def test_a_process_group_shares_a_machine_across_languages(demo, env, jobs_folder, tmp_path):
    script = 'RANK=0 "$1" "$2" meet "$3" 2 & "$0" meet "$3" 2; wait'
    outcome = finish(start(["sh", "-c", script, demo, sys.executable, PYTHON_HOST, tmp_path], env=env))
    assert len(set(addresses(outcome))) == 2
    assert_nothing_is_left(jobs_folder)


def test_ranks_of_one_run_share_a_machine(env, jobs_folder, tmp_path):
    outcome = finish(start([*ASCENDSIM, "run", "-n", 2, PYTHON_HOST, "--", "meet", tmp_path, 2], env=env))
    assert len(set(addresses(outcome))) == 2
    assert sorted(re.findall(r"of (.*)", outcome.out)) == ["['0', '0', '2']", "['1', '1', '2']"]
    assert_nothing_is_left(jobs_folder)


def test_ranks_that_outlive_a_failed_one_are_stopped(env, jobs_folder):
    script = 'if [ "$RANK" = 1 ]; then exit 3; fi; exec sleep 600'
    outcome = finish(start([*ASCENDSIM, "run", "-n", 3, "--", "sh", "-c", script], env=env))
    assert outcome.status == 3 and "the other 2 are being stopped" in outcome.err, outcome
    assert_nothing_is_left(jobs_folder)


@pytest.mark.parametrize("launcher", ["mpirun", "mpirun.mpich"])
def test_two_mpi_jobs_in_one_process_group_stay_apart(launcher, demo, env, jobs_folder, tmp_path):
    if not shutil.which(launcher):
        pytest.skip(f"{launcher} is not installed")
    # Two Open MPI jobs that start together would race to make one session folder.
    job = f'TMPDIR=$(mktemp -d -p "$2") {launcher} -n 3 "$0" meet "$1" 6'
    (tmp_path / "met").mkdir()
    found = addresses(finish(start(["sh", "-c", f"{job} & {job}; wait", demo, tmp_path / "met", tmp_path], env=env)))
    assert [found.count(address) for address in set(found)] == [2, 2, 2]
    assert_nothing_is_left(jobs_folder)


@pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")
def test_a_rank_that_starts_after_another_has_ended_is_in_the_same_report(demo, env, jobs_folder, tmp_path):
    first = '"$0" free_twice; echo $?; touch over'
    second = 'until [ -e over ]; do sleep .1; done; "$0" status; echo $?'
    command = ["mpirun", "-n", 1, "sh", "-c", first, demo, ":", "-n", 1, "sh", "-c", second, demo]
    outcome = finish(start(command, env=env | {"ASCENDSIM_REPORT": "report.json"}, cwd=tmp_path))
    assert {"66", "7"} <= set(outcome.out.split()), outcome
    assert_nothing_is_left(jobs_folder)
    assert len(json.loads((tmp_path / "report.json").read_text())["findings"]) == 1


@pytest.mark.parametrize(
    ("how", "victim", "number", "said"),
    [
        ("run", "group", signal.SIGINT, "stopped by SIGINT"),
        ("run", "host", signal.SIGKILL, "the program was killed by SIGKILL"),
        ("run", "machine", signal.SIGKILL, "the machine "),
        ("run", "run", signal.SIGKILL, "the run was killed"),
        ("python", "run", signal.SIGTERM, "stopped by SIGTERM"),
        ("bare", "host", signal.SIGKILL, "1 error"),
        ("bare", "machine", signal.SIGKILL, "the machine has ended"),
    ],
)
def test_killing_any_part_ends_the_rest_and_keeps_the_findings(
    how, victim, number, said, demo, env, jobs_folder, tmp_path
):
    report = tmp_path / "report.json"
    run = [*ASCENDSIM, "run", PYTHON_HOST if how == "python" else demo, "--"]
    # A test runner started in the background passes on that it ignores SIGINT.
    command = ["env", "--default-signal=INT", *([demo] if how == "bare" else run), "hang"]
    process = start(command, env=env | {"ASCENDSIM_REPORT": report})
    host = int(process.stdout.readline().removeprefix("ready"))
    pids = {"group": -process.pid, "run": process.pid, "host": host}
    os.kill(machine_of(jobs_folder) if victim == "machine" else pids[victim], number)
    outcome = finish(process)
    assert outcome.status != 0 and said in outcome.err and "Traceback" not in outcome.err, outcome
    assert_nothing_is_left(jobs_folder)
    assert len(json.loads(report.read_text())["findings"]) == 1


def test_the_machine_is_private_and_outlives_a_malformed_client(demo, env, jobs_folder, tmp_path):
    process = start([demo, "meet", tmp_path, 2], env=env)
    assert process.stdout.readline().startswith("address")
    (folder,) = jobs_folder.glob("ascendsim-*/*")
    assert folder.parent.stat().st_mode & 0o777 == 0o700
    machine = machine_of(jobs_folder)
    sockets = set(
        re.findall(r"socket:\[(\d+)", " ".join(str(fd.readlink()) for fd in Path(f"/proc/{machine}/fd").iterdir()))
    )
    assert sockets <= {line.split()[6] for line in Path(f"/proc/{machine}/net/unix").read_text().splitlines()}
    for greeting in (
        Message(MessageKind.JOIN),
        Message(MessageKind.THREAD, [1]),
        Message(MessageKind.RETURN),
        b"x" * 40,
    ):
        with job_folders.connect(folder) as connection:
            channel = MessageSocket(connection)
            connection.sendall(greeting) if isinstance(greeting, bytes) else channel.send(greeting)
            assert channel.receive().kind is MessageKind.REFUSED
    (tmp_path / "1").touch()
    assert finish(process).status == 0


def test_a_folder_that_others_can_enter_is_refused(jobs_folder, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(jobs_folder))
    job_folders.private_folder().chmod(0o755)
    with pytest.raises(job_folders.JobError, match="not private"):
        job_folders.private_folder()


def test_ctrl_c_makes_no_finding_of_ranks_that_it_cuts_short(env, jobs_folder):
    process = start(
        ["env", "--default-signal=INT", *ASCENDSIM, "run", "-n", 2, PYTHON_HOST, "--", "leave_late"], env=env
    )
    assert [process.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
    os.killpg(process.pid, signal.SIGINT)
    outcome = finish(process)
    assert outcome.status == 130 and "error[" not in outcome.err and "warning[" not in outcome.err, outcome
    assert_nothing_is_left(jobs_folder)


@pytest.mark.parametrize("victim", ["scheduler", "run"])
def test_an_ai_cpu_scheduler_is_missed_and_leaves_nothing(victim, env, jobs_folder, tmp_path):
    command = [*ASCENDSIM, "run", PYTHON_HOST, "--", "use_the_ai_cpu"]
    process = start(command, env=env | {"TMPDIR": tmp_path}, stdin=subprocess.PIPE)
    scheduler = int(process.stdout.readline())
    assert process.stdout.readline() == "idle\n"
    if victim == "run":
        process.terminate()
        process.wait()
    else:
        os.kill(scheduler, signal.SIGKILL)
        while processes.is_alive(scheduler) or len(list(Path(f"/proc/{scheduler}/task").glob("*"))) > 1:
            time.sleep(0.01)
    outcome = finish(process, text="")
    assert ("stopped by SIGTERM" if victim == "run" else "ended while it was idle") in outcome.err, outcome
    assert_nothing_is_left(jobs_folder)
    assert not list(tmp_path.iterdir())


def test_a_rank_whose_launcher_has_gone_waits_for_no_stranger(demo, env, jobs_folder):
    with start(["sleep", 600], env={"RANK": 0}) as stranger:
        try:
            script = '(sleep 0.5; PMIX_RANK=0 PMIX_NAMESPACE=lost exec "$0" status) &'
            assert "RESULT RIGHT" in finish(start(["sh", "-c", script, demo], env=env)).out
            assert_nothing_is_left(jobs_folder)
        finally:
            stranger.kill()


def test_findings_that_a_full_disk_loses_never_pass_for_none(env, jobs_folder):
    script = """
import acl, resource
acl.rt.set_device(0)
memory, _ = acl.rt.malloc(64, 0)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
acl.rt.free(memory), acl.rt.free(memory)
"""
    outcome = finish(start([*ASCENDSIM, "run", "--", sys.executable, "-Bc", script], env=env))
    assert outcome.status == 2 and "findings may be missing" in outcome.err and "was killed" not in outcome.err, outcome
    assert_nothing_is_left(jobs_folder)
