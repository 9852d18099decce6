"""Runs a case of Python kernels on a fresh machine in this process, and holds its findings against `# ~` marks.

The marks are those of helpers/programs.py, in the test's own module:

    def test_pipes(case):
        with expecting(__file__, case) as machine:
            kernel[1](x, y, case)

A case with no mark must find nothing. A kernel's failure is swallowed only where an error is expected.
"""

from contextlib import contextmanager
from functools import cache
from pathlib import Path

from helpers import engines
from helpers.programs import Program

import ascendsim
from ascendsim import asc

DAV_3510 = "Ascend950PR_9599"


@cache
def _marks(file):
    return Program(file)._expected


def bugs(file, prefix=""):
    return [case for case in _marks(file) if case.startswith(prefix)]


@contextmanager
def expecting(file, case, *, allow=(), **options):
    expected = _marks(file).get(case, {})
    machine = ascendsim.Machine(**options)
    try:
        with machine:
            yield machine
    except ascendsim.CallFailed:
        if not any(severity == "error" for severity, _ in expected):
            raise AssertionError(f"the kernel failed: {machine.findings}") from None
    findings = machine.findings
    engines.found.append(findings)
    for (severity, kind), lines in expected.items():
        named = [finding for finding in findings if (finding.severity, finding.kind) == (severity, kind)]
        assert len(named) == 1, f"expected one {severity}[{kind}] in {findings}"
        assert lines <= {(Path(site.file).name, site.line) for site in named[0].sites}, named[0]
    others = [each for each in findings if (each.severity, each.kind) not in expected and each.kind not in allow]
    assert not others, others


def gm(address, size=None):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address, size)
    return tensor


def ub(dtype, offset, count):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, offset, count)


def order(event, event_id=0):
    asc.set_flag(asc.HardEvent[event], event_id)
    asc.wait_flag(asc.HardEvent[event], event_id)


def barrier(pipe="ALL"):
    asc.pipe_barrier(asc.PipeID[f"PIPE_{pipe}"])
