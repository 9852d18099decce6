"""The limits that docs/differences.md lists: the last that is allowed, and the first that is refused."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from helpers.hosts import add_to, ok, pattern
from helpers.programs import Program

import ascendsim
from ascendsim import acl, asc
from ascendsim.machine.memory import OutOfMemoryError

PROGRAM = Program(Path(__file__).with_name("programs") / "limits.asc")


def test_devices():
    with ascendsim.Machine(devices=256) as machine:
        assert machine.array(pattern(), device=255).numpy().tolist() == pattern().tolist()
    with pytest.raises(ValueError, match="from 1 to 256, not 257"):
        ascendsim.Machine(devices=257)


@pytest.mark.parametrize(("create", "most", "taken"), [("create_stream", 1984, 1), ("create_event", 65536, 0)])
def test_streams_and_events(ascendsim_machine, create, most, taken):
    ok(acl.rt.set_device(0))
    assert not any(getattr(acl.rt, create)()[1] for _ in range(most - taken))
    assert getattr(acl.rt, create)()[1] != 0 and str(most) in acl.get_recent_err_msg()


def test_blocks(ascendsim_machine):
    with pytest.raises(asc.KernelError, match="1 to 65535 blocks, not 65536"):
        asc.jit(lambda: None)[65536]()


@pytest.mark.parametrize("case", ["most_arguments", *PROGRAM.bugs])
def test_arguments_and_the_stack(case):
    outcome = PROGRAM.check(case)
    assert ("stack overflows" in outcome.err) == (case == "huge_frame")


def test_a_python_kernel_that_recurses_for_ever(ascendsim_machine):
    def deeper(depth):
        return deeper(depth + 1)

    with pytest.raises(asc.KernelError, match=rf"test_limits.py:{deeper.__code__.co_firstlineno + 1}: RecursionError"):
        asc.jit(deeper)[1](0)


def test_device_memory(ascendsim_machine):
    with pytest.raises(ascendsim.CallFailed, match=f"device 0 has {64 << 30} free"):
        ascendsim_machine.empty((64 << 30) + 1, np.uint8)


def test_machines_at_once():
    with ExitStack() as stack, pytest.raises(OutOfMemoryError, match="a process holds 8"):
        for _ in range(9):
            stack.enter_context(ascendsim.Machine())


def test_a_trace_says_what_it_left_out(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("ascendsim.machine.timeline.MOST_SLICES", 5)
    monkeypatch.setenv("ASCENDSIM_TRACE", str(tmp_path / "trace.json"))
    with ascendsim.Machine():
        for _ in range(3):
            add_to[1](pattern(), pattern(), 1.0)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == 5 and "more were left out" in capsys.readouterr().err
