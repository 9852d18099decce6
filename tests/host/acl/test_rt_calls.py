from pathlib import Path

import pytest
from helpers import programs

_KERNEL = """extern "C" __global__ __aicore__ void scale(__gm__ int32_t* data, int64_t factor)
{
    set_ffts_base_addr(0);
    for (int i = 0; i < 16; ++i) data[i] *= factor;
}
"""
_BUILD = """bisheng -c -x cce scale.cce --cce-aicore-arch=dav-c220-vec --cce-aicore-only -o scale.o &&
    "$PYASC_LINKER" -m aicorelinux -Ttext=0 scale.o -static -o linked.o"""
PARAM_INVALID, NOT_SUPPORTED = "107000", "207000"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rt")
    (folder / "scale.cce").write_text(_KERNEL)
    built = programs.run("--", "sh", "-c", _BUILD, cwd=folder)
    assert built.status == 0, built
    outcome = programs.run("--devices", "2", Path(__file__).with_name("rt_calls.cpp"), "--", folder / "linked.o")
    assert outcome.status == 0 and outcome.findings == [], outcome
    return {name: values for name, *values in map(str.split, outcome.out.splitlines())}


def test_a_registered_kernel_runs(printed):
    assert printed["result"] == [str(9 * index) for index in range(16)]


def test_the_machine_is_described(printed):
    assert printed["machine"] == ["Ascend910B1", "2", "24", "48"]


@pytest.mark.parametrize("misuse", ["wrong_magic", "unknown_kernel", "unknown_stub", "short_arguments", "unregistered"])
def test_bad_arguments_are_refused(printed, misuse):
    assert printed[misuse] == [PARAM_INVALID]


@pytest.mark.parametrize("call", ["unknown_information", "profiling"])
def test_what_is_missing_says_so(printed, call):
    assert printed[call] == [NOT_SUPPORTED]
