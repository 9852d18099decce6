"""The compiled modules are used while their sources are unchanged, and the sources work without them."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import ascendsim

PACKAGE = Path(ascendsim.__file__).parent
EXAMPLE = Path(__file__).parents[1] / "examples/add.py"
WHICH = "import ascendsim.machine.core as m; print(type(m.Core.issue).__name__ != 'function')"


def python(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "ASCENDSIM_INTERPRETED"} | variables
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True).stdout.strip()


@pytest.mark.skipif(not Path(sysconfig.get_path("include"), "Python.h").exists(), reason="needs Python's headers")
def test_an_edited_source_is_what_runs(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "ascendsim")
    assert python("-c", WHICH, PYTHONPATH=str(tmp_path)) == "True", "not compiled: run `make lint`"
    with (tmp_path / "ascendsim/machine/regions.py").open("a") as source:
        source.write("print('edited')\n")
    assert python("-c", WHICH, PYTHONPATH=str(tmp_path)).split() == ["edited", "False"]


def test_the_sources_run_by_themselves():
    assert python("-c", WHICH, ASCENDSIM_INTERPRETED="1") == "False"
    assert python(EXAMPLE, ASCENDSIM_INTERPRETED="1") == "RESULT RIGHT"
