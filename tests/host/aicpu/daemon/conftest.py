import pytest
from helpers.aicpu import Bench, prebuilt_library

import ascendsim


@pytest.fixture(scope="module")
def bench():
    with ascendsim.Machine(devices=2) as machine:
        yield Bench(machine)
    assert [finding for finding in machine.findings if finding.severity == "error"] == []


@pytest.fixture(scope="session")
def library():
    return prebuilt_library()
