"""ASCENDSIM_PYASC=vendor. To test the real package, name a Python that has it in ASCENDSIM_TEST_PYASC_PYTHON."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import programs

KERNEL = Path(__file__).with_name("either_package.py")
VENDOR_PYTHON = os.environ.get("ASCENDSIM_TEST_PYASC_PYTHON")


def _import(folder, choice):
    script = folder / "which.py"
    script.write_text("import asc.runtime\nprint(asc.runtime.__name__)\n")
    return programs.run(script, env={"ASCENDSIM_PYASC": choice, "PYTHONPATH": str(folder / "site")})


@pytest.mark.parametrize(("choice", "found"), [("", "ascendsim.asc.runtime"), ("vendor", "asc.runtime")])
def test_the_switch_chooses_the_package(tmp_path, choice, found):
    (tmp_path / "site" / "asc").mkdir(parents=True)
    for name in ("__init__.py", "runtime.py"):
        (tmp_path / "site" / "asc" / name).touch()
    assert _import(tmp_path, choice).out.split() == [found]


@pytest.mark.parametrize(
    ("choice", "message"), [("vendor", "has no pyasc package"), ("yes", "must be ascendsim or vendor")]
)
def test_a_choice_that_cannot_be_met_is_explained(tmp_path, choice, message):
    outcome = _import(tmp_path, choice)
    assert outcome.status != 0 and message in outcome.err


@pytest.mark.skipif(not VENDOR_PYTHON, reason="the vendor's pyasc is not installed")
def test_both_packages_give_the_same_bytes(tmp_path):
    for python, choice, package in ((sys.executable, "", "ascendsim.asc"), (VENDOR_PYTHON, "vendor", "asc")):
        variables = {"ASCENDSIM_PYASC": choice, "PYASC_HOME": str(tmp_path), "PYASC_CACHE_DIR": str(tmp_path / "cache")}
        outcome = programs.run("--", python, KERNEL, tmp_path / f"{package}.npy", env=variables)
        assert (outcome.status, outcome.findings, outcome.out.split()) == (0, [], [package]), outcome
    x, y, z = np.load(tmp_path / "asc.npy")
    np.testing.assert_allclose(z, np.exp(x) * y + y, rtol=1e-5)
    assert z.tobytes() == np.load(tmp_path / "ascendsim.asc.npy")[2].tobytes()
