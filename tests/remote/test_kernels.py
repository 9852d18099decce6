import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, finish, run, start

from ascendsim.machine.chips import arch_named
from ascendsim.toolchain.build import build_target

CPP, PYTHON = (Path(__file__).with_name("programs") / name for name in ("kernels.asc", "kernels.py"))


def marked(path, mark):
    (number,) = [number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(mark)]
    return f"{path.name}:{number}"


def test_device_output_is_on_the_programs_own_standard_output_in_order(env, tmp_path):
    outcome = finish(start(["sh", "-c", '"$0" greet > out', build_target([CPP])], env=env, cwd=tmp_path))
    assert (outcome.status, outcome.out) == (0, ""), outcome
    assert (tmp_path / "out").read_text() == "host 1\nkernel 2\nhost 2\nkernel 4\nAscend910B1\n"


def test_each_program_of_a_script_gets_the_chip_it_was_built_for():
    programs = build_target([CPP], arch=arch_named("dav-3510")), build_target([CPP])
    outcome = run("--", "sh", "-c", '"$0" greet && "$1" greet', *programs)
    assert [line for line in outcome.out.split() if "Ascend" in line] == ["Ascend950PR_9599", "Ascend910B1"], outcome


def test_python_kernels_run_from_any_rank_and_print_there(tmp_path):
    outcome = run("-n", 2, "--", "sh", "-c", '"$0" "$1" times > $RANK', sys.executable, PYTHON, cwd=tmp_path)
    assert (outcome.status, outcome.findings) == (0, []), outcome
    for rank in "01":
        assert (tmp_path / rank).read_text() == f"host of rank {rank}\nkernel of rank {rank}\nright on rank {rank}\n"


@pytest.mark.parametrize("target", [[CPP], [PYTHON], ["-n", 1, PYTHON]], ids=["c++", "embedded", "client"])
def test_ctrl_c_shows_where_the_core_stands(target):
    process = start(["env", "--default-signal=INT", *ASCENDSIM, "run", *target, "--", "forever"])
    assert "ready\n" in iter(process.stdout.readline, "")
    os.killpg(process.pid, signal.SIGINT)
    outcome = finish(process)
    assert outcome.status == 130 and f"  {marked(target[-1], '@loops')}   kernel forever" in outcome.err, outcome


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_gdb_stops_at_a_line_of_a_kernel():
    process = start([*ASCENDSIM, "run", "--gdb", CPP, "--", "greet"], stdin=subprocess.PIPE)
    commands = [f"break {marked(CPP, '@greets')}", "run", "print doubled", "continue", "print doubled", "continue"]
    outcome = finish(process, text="\n".join(commands) + "\n")
    assert outcome.status == 0 and "$1 = 2" in outcome.out and "$2 = 4" in outcome.out, outcome
