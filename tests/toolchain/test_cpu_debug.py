"""CPU debug mode, through a CMake project that gives its kernels to the plain C++ compiler."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers.programs import Program, ascendsim, run

from ascendsim.toolchain.toolkit import ensure_toolkit

PROJECT = Path(__file__).with_name("cpu_debug")
PROGRAM = Program(PROJECT)


@pytest.mark.parametrize("case", ["clean", "modes", "heap", "cleared", *PROGRAM.bugs])
def test_cpu_debug_project(case):
    PROGRAM.check(case)


def test_a_kernel_can_print_and_save_its_tensors(tmp_path):
    outcome = run(PROJECT, "--", "show", cwd=tmp_path)
    assert outcome.out == "0000: 0 1 4 9 16 25 36 49\n0008: 64 81\nlimit 4 1.5\nwritten 0\nRESULT RIGHT\n", outcome
    assert np.fromfile(tmp_path / "squares.bin", np.int32).tolist() == [i * i for i in range(10)]


def test_the_header_says_how_to_get_the_mode(tmp_path):
    (source := tmp_path / "a.cpp").write_text('#include "tikicpulib.h"\n')
    toolkit = ensure_toolkit()
    command = [toolkit.compiler.path, "-E", f"-I{toolkit.root}/tools/tikicpulib/lib/include", source]
    assert "bisheng --run-mode=cpu" in subprocess.run(command, capture_output=True, text=True).stderr


def test_a_chip_that_is_not_modelled_is_refused_by_name(tmp_path):
    outcome = ascendsim("cc", "-DASCENDSIM_CPU_DEBUG=Ascend910A", "-c", PROJECT / "kernels.cpp", cwd=tmp_path)
    assert outcome.status == 2 and "Ascend910A is not modelled" in outcome.err
