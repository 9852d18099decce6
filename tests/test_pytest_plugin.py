import re
import sys

from helpers.programs import finish, start

SUITE = """
import numpy as np
import pytest
from ascendsim import Machine, acl


def free_twice(machine):
    array = machine.array(np.arange(8))
    array.free()
    acl.rt.free(array.address)


@pytest.fixture
def buffer(ascendsim_machine):
    array = ascendsim_machine.array(np.arange(8))
    yield array
    array.free()


def test_passes_when_clean(buffer):
    assert list(buffer.numpy()) == list(range(8))


def test_fails_on_a_finding(ascendsim_machine):
    free_twice(ascendsim_machine)


def test_passes_on_a_fresh_machine(ascendsim_machine):
    assert ascendsim_machine.findings == []


@pytest.mark.expect_finding("use-after-free")
def test_passes_when_expected(ascendsim_machine):
    free_twice(ascendsim_machine)


@pytest.mark.expect_finding("use-after-free")
def test_passes_when_the_expected_fails_a_call(ascendsim_machine):
    array = ascendsim_machine.array(np.arange(8))
    array.free()
    array.numpy()


@pytest.mark.expect_finding("use-after-free")
def test_fails_when_the_expected_is_missing():
    pass


@pytest.mark.expect_finding("race")
def test_fails_on_another_kind(ascendsim_machine):
    free_twice(ascendsim_machine)


@pytest.mark.ascendsim(soc="Ascend910B4", devices=2)
def test_passes_with_options():
    assert (acl.get_soc_name(), acl.rt.get_device_count()) == ("Ascend910B4", (2, 0))


def test_fails_without_the_fixture():
    acl.rt.set_device(0)
    address, _ = acl.rt.malloc(64, 0)
    acl.rt.free(address)
    acl.rt.free(address)


@pytest.fixture
def own_machine():
    with Machine() as machine:
        yield machine


def test_passes_on_a_machine_that_it_judges_itself(own_machine):
    free_twice(own_machine)
    assert [finding.kind for finding in own_machine.findings] == ["use-after-free"]


def test_passes_after_that():
    assert acl.get_soc_name() == "Ascend910B1"
"""


def test_each_test_passes_or_fails_as_its_name_says_under_xdist(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    options = ["-p", "ascendsim.pytest_plugin", "-p", "xdist.plugin", "-n", "2", "-rA", "--strict-markers"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    outcome = finish(start([sys.executable, "-m", "pytest", *options], cwd=tmp_path, env=env))
    verdicts = re.findall(r"^(PASSED|FAILED|ERROR) test_suite.py::(\w+)", outcome.out, re.M)
    names = re.findall(r"def (test_\w+)", SUITE)
    assert sorted(verdicts) == sorted(("PASSED" if "passes" in name else "FAILED", name) for name in names), outcome
    assert re.search(r"error\[use-after-free\]: .*\n.*test_suite.py:10\n", outcome.out)
