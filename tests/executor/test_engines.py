"""The compiled engine against the reference, on random programs. helpers/engines.py does the same for marked ones."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from helpers import engines
from helpers.programs import Program, finish, run, start

pytestmark = pytest.mark.skipif(not engines.HAS_TWO, reason="the install compiled nothing")

HERE = Path(__file__).parent
SEEDS = 200
# The machine is a process of its own. This makes it say at its end how many instructions took the quick path.
TELLING = """
import gc, os, pathlib

def tell_and_exit(status, exit=os._exit):
    for system in [each for each in gc.get_objects() if type(each).__name__ == "System"]:
        pathlib.Path(__file__).with_name("replayed").write_text(str(system.replayed))
    exit(status)

os._exit = tell_and_exit
"""


def outcomes(env):
    ran = finish(start([sys.executable, HERE / "random_programs.py", 0, SEEDS], env=env))
    assert ran.status == 0, ran
    return [json.loads(line) for line in ran.out.splitlines()]


def test_random_programs_leave_the_same_values_times_and_findings():
    compiled, reference = outcomes({}), outcomes(engines.REFERENCE)
    assert len(compiled) == SEEDS
    replayed = [each.pop("replayed") for each in compiled]
    assert not any(each.pop("replayed") for each in reference)
    for one, other in zip(compiled, reference, strict=True):
        assert one == other
    # Both verdicts are well tried, and mostly by the quick path.
    kinds = Counter(kind for each in compiled for kind in {finding[0] for finding in each["findings"]})
    assert SEEDS / 4 < kinds["race"] < SEEDS * 0.9 and kinds["uninitialized"] > SEEDS / 4
    assert sum(replayed) > 40 * SEEDS


@pytest.mark.parametrize(
    ("name", "flags", "kinds"),
    [
        ("random_records", "--cce-auto-sync=off", {"race", "uninitialized"}),
        ("random_registers", "--npu-arch=dav-3510", {"race", "uninitialized", "out-of-bounds"}),
    ],
)
def test_random_built_kernels_leave_the_same_values_and_findings(name, flags, kinds):
    command = f"--cflags={flags}", HERE / f"programs/{name}.asc", "--", SEEDS
    compiled, reference = run(*command), run(*command, env=engines.REFERENCE)
    assert len(set(compiled.out.split()[1::2])) == SEEDS, compiled
    assert compiled.out.splitlines() == reference.out.splitlines()
    assert compiled.findings == reference.findings
    assert kinds <= set(compiled.kinds)


def test_every_instruction_of_a_clean_kernel_takes_the_quick_path(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "compares", False)
    program, told = Program(HERE / "programs/quantise.asc"), tmp_path / "replayed"
    (tmp_path / "sitecustomize.py").write_text(TELLING)
    program.check(env={"PYTHONPATH": tmp_path})
    assert int(told.read_text()) == 3 * 50 * 14
    program.check(env={"PYTHONPATH": tmp_path, **engines.REFERENCE})
    assert int(told.read_text()) == 0
