from pathlib import Path

import pytest
from helpers.aicpu import Bench

import ascendsim
from ascendsim.support.compilers import build_shared_library


@pytest.fixture(scope="module")
def bench():
    with ascendsim.Machine(devices=2) as machine:
        yield Bench(machine)
    assert [finding for finding in machine.findings if finding.severity == "error"] == []


@pytest.fixture(scope="session")
def library():
    """A library as any compiler builds it: with no hooks."""
    include = Path(ascendsim.__file__).with_name("native") / "include"
    source = Path(__file__).with_name("prebuilt.cpp")
    return build_shared_library("libprebuilt.so", [source], flags=["-g", f"-I{include}"]).read_bytes()
