import shutil
import tempfile
from pathlib import Path

import pytest

from ascendsim.toolchain.build import build_target
from ascendsim.toolchain.toolkit import ensure_toolkit


@pytest.fixture(scope="session")
def demo():
    return build_target([Path(__file__).parent / "programs" / "host.cpp"])


@pytest.fixture
def jobs_folder():
    """Where this test's jobs keep their sockets. Not under tmp_path, which is too long for one."""
    folder = Path(tempfile.mkdtemp(prefix="jobs", dir="/tmp"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def env(jobs_folder):
    """A shell after `ascendsim env`."""
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    crowded = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
    return ensure_toolkit().environment() | as_root | crowded | {"XDG_RUNTIME_DIR": str(jobs_folder)}
