"""Mistakes in register-level functions, each beside a clean twin."""

import shutil
from pathlib import Path

import pytest
from helpers.programs import Program, ascendsim, run

PROGRAM = Program(Path(__file__).with_name("programs") / "bugs.asc", options=["--cflags=--npu-arch=dav-3510"])
CLEAN = ["clean", "in_scope", "in_place", "same_register", "overwrite_fenced", "scalar_read_fenced", "counted"]
CLEAN += ["padded_sum", "after_unpacked", "late_use_fenced"]


@pytest.mark.parametrize("case", [*CLEAN, *PROGRAM.bugs])
def test_case(case):
    PROGRAM.check(case)


def test_scope_runs_before_its_variables_change_in_any_order():
    PROGRAM.check("in_scope", "--seed", "3")


def test_the_older_chip_refuses_at_the_line(tmp_path):
    source = tmp_path / "old.asc"
    source.write_text(
        '#include "kernel_operator.h"\n__global__ __vector__ void k()\n{\n__VEC_SCOPE__ {}\n}\nint main() {}\n'
    )
    outcome = run("--cflags=--npu-arch=dav-2201", source)
    assert outcome.status == 2, outcome
    assert any("old.asc:4:" in line and "need dav-3510" in line for line in outcome.err.split("\n")), outcome


def test_api_knows_the_names():
    outcome = ascendsim("api", "AscendC::MicroAPI::Mull")
    assert outcome.status == 0 and "dav-2201: not on this chip" in outcome.out and "int32" in outcome.out, outcome


@pytest.mark.skipif(not shutil.which("clang++"), reason="no clang++")
def test_a_template_may_have_a_static_cast_trait(tmp_path):
    """g++ 12 crashes on it."""
    (source := tmp_path / "trait.asc").write_text("""#include "kernel_operator.h"
using namespace AscendC::Reg;
template <typename T> __simd_vf__ void Widen(T)
{
    static constexpr CastTrait even = {RegLayout::ZERO};
    RegTensor<float> wide;
    RegTensor<half> narrow;
    if constexpr (AscendC::Std::IsSame<T, int>::value) Cast<float, half, even>(wide, narrow, CreateMask<half>());
}
__global__ __vector__ void k() { asc_vf_call<Widen<int>>(1); }
int main() {}
""")
    outcome = run("--cflags=--npu-arch=dav-3510", source)
    assert outcome.status == 0, outcome


@pytest.mark.parametrize("case", ["clean", "many_buffers", "long_function"])
def test_bounds_are_checked_at_any_size(case):
    Program(PROGRAM.sources[0].with_name("many_buffers.asc"), options=PROGRAM.options).check(case)
