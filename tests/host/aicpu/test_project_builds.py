"""AI CPU libraries that a project builds by itself, as HCCL's custom operators do, and an installer like theirs."""

import json
import shutil
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, Program, finish, start

PROJECT = Path(__file__).with_name("programs") / "project"
HOST = Program(PROJECT / "main.cc", marked=[PROJECT / "kernel.cc"])
CROSS = '"$ASCEND_HOME_PATH/toolkit/toolchain/hcc/bin/aarch64-target-linux-gnu-'
BUILDS = {
    "ccl_kernel": "cmake -S project -B . -DCMAKE_BUILD_TYPE=Release && make",
    "cross compiler": f'cmake -S project -B . -DPLAIN=ON -DCMAKE_CXX_COMPILER={CROSS}g++" '
    f'-DCMAKE_C_COMPILER={CROSS}gcc" && make',
    "one step": f'{CROSS}g++" -shared -O2 project/kernel.cc -I"$ASCEND_HOME_PATH/include" -o libsum.so',
}
# An installer copies its tree onto the folder above ASCEND_OPP_PATH.
INSTALL = """
    place=package/opp/vendors/mine/aicpu
    mkdir -p $place/config $place/kernel
    cp sum.json $place/config
    tar czf $place/kernel/sum.tar.gz libsum.so
    cp -rf package/* "$(dirname "$ASCEND_OPP_PATH")"/
    test -e "$ASCEND_HOME_PATH/opp/vendors/mine/aicpu/config/sum.json"
"""


@pytest.fixture(scope="module")
def data_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.mark.parametrize("way", BUILDS)
def test_the_library_gets_the_full_checks(way, tmp_path, data_folder):
    shutil.copytree(PROJECT, tmp_path / "project")
    operator = {"opKernelLib": "AICPUKernel", "kernelSo": "libsum.so", "functionName": "Sum"}
    (tmp_path / "sum.json").write_text(json.dumps({"Sum": {"opInfo": operator}}))
    script = f'set -e\neval "$("$@" env)"\n{BUILDS[way]}\n{INSTALL}'
    built = finish(start(["sh", "-c", script, "sh", *ASCENDSIM], cwd=tmp_path, env={"ASCENDSIM_DATA_DIR": data_folder}))
    assert built.status == 0, built
    descriptor = data_folder / "opp/vendors/mine/aicpu/config/sum.json"
    for case in ["clean", *HOST.bugs] if way == "ccl_kernel" else HOST.bugs:
        HOST.check(case, arguments=[descriptor])
