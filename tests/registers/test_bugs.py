"""Mistakes in register-level functions, each beside a clean twin."""

from pathlib import Path

import pytest
from helpers.programs import Program, ascendsim, run

PROGRAM = Program(Path(__file__).with_name("programs") / "bugs.asc", options=["--cflags=--npu-arch=dav-3510"])
CLEAN = ["clean", "in_scope", "in_place", "same_register", "overwrite_fenced", "scalar_read_fenced", "counted"]
CLEAN += ["padded_sum"]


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
