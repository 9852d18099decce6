"""PyTorch runs in processes of its own, since a process that has the device can't embed other machines."""

import importlib.util
import re
import socket
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from helpers import programs

pytestmark = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="needs PyTorch")
PROGRAMS = Path(__file__).with_name("programs")
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", "/dev/null"]


def assert_findings_match_marks(outcome, program):
    """Lines that end in `# @ name: kind` are one finding."""
    marked = defaultdict(set)
    for number, line in enumerate(program.read_text().splitlines(), 1):
        if mark := re.search(r"# @ (\w+): (\S+)", line):
            marked[mark.groups()].add(number)
    found = [(each["kind"], {site["line"] for site in each["sites"]}) for each in outcome.findings]
    assert len(found) == len(marked), outcome
    for (name, kind), lines in marked.items():
        assert any(kind == seen and lines <= named for seen, named in found), f"{name} was missed\n{outcome}"


def test_the_device():
    outcome = programs.run("--", *PYTEST, PROGRAMS / "device_checks.py")
    assert (outcome.status, outcome.findings) == (0, []), outcome


def test_a_sample_of_pytorchs_operators_matches_the_cpu():
    outcome = programs.run(PROGRAMS / "opinfo.py", "--", 7)
    matches = re.search(r"(\d+) match", outcome.out)
    # The device has no sparse tensors, and answers a cast to float64 with float32.
    assert all(re.search("[sS]parse|float64|to be on cpu", line) for line in outcome.out.splitlines()[:-1]), outcome
    assert matches and int(matches[1]) > 90 and not outcome.findings, outcome


def test_careful_use_of_streams_is_clean():
    outcome = programs.run(PROGRAMS / "streams.py", "--", "clean")
    assert "RESULT RIGHT" in outcome.out and not outcome.findings, outcome


def test_each_careless_use_is_named_by_its_lines():
    assert_findings_match_marks(programs.run(PROGRAMS / "streams.py", "--", "bugs"), PROGRAMS / "streams.py")


@pytest.mark.parametrize("launcher", ["torchrun", "spawn"])
def test_ranks(launcher, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [*torchrun, "--nproc-per-node=2", f"--log-dir={tmp_path}"] if launcher == "torchrun" else [sys.executable]
    outcome = programs.run("--", *command, PROGRAMS / "ranks.py", tmp_path / "store")
    assert outcome.out.count("clean so far: True") == 2, outcome
    assert_findings_match_marks(outcome, PROGRAMS / "ranks.py")


def test_a_rank_gets_an_exception_when_its_peer_is_killed(tmp_path):
    (script := tmp_path / "a.py").write_text("""import os, sys, torch, torch_npu, torch.distributed as dist
torch.npu.set_device(rank := int(os.environ["RANK"]))
dist.init_process_group("hccl", f"file://{sys.argv[1]}", rank=rank, world_size=2)
x = torch.ones(8).npu()
for turn in range(3):
    dist.all_reduce(x)
    print("sum", x.cpu()[0].item(), flush=True)
    if rank == 1:
        os.kill(os.getpid(), 9)
""")
    outcome = programs.run("-n", 2, script, "--", tmp_path / "store")
    assert re.findall(r"\d\.0", outcome.out) == ["2.0"] * 2 and "Traceback" in outcome.err, outcome
    assert [each["kind"] for each in outcome.findings] == ["deadlock"], outcome


def test_without_pytorch_the_import_says_how_to_get_it(tmp_path):
    (script := tmp_path / "a.py").write_text("import sys\nsys.modules['torch'] = None\nimport torch_npu\n")
    assert "pip install 'ascendsim[torch]'" in programs.run(script).err
