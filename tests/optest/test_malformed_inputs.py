"""A damaged case file or build file is read, or refused with a reason."""

import json
import shutil
from pathlib import Path

import pytest
from helpers.fuzzing import damaged, rounds, with_an_odd_field

from ascendsim.machine.chips import chip_named
from ascendsim.optest import build_files
from ascendsim.optest.cases import read_cases
from ascendsim.optest.folders import Operator
from ascendsim.support.compilers import BuildError

DEMO = Path(__file__).with_name("ops-demo")
CASES = (DEMO / "math/shift/tests/st/cases.csv").read_text()
CHIP = chip_named("Ascend950PR_9599")
HEADINGS = "testcase_name,op_name,input_shapes,input_dtypes,output_dtypes,attributes\n"
ODD_CELLS = [
    "()",
    "(())",
    "[[],[]]",
    "None",
    "-1",
    "1e999",
    "'x'",
    "{}",
    "{1: 2}",
    "(None,)",
    "((None,),)",
    "b''",
    "1j",
]
ODD_CELLS += ["(('a', 1),)", "(-'a',)", "True", "((1, 2), 3)", "...", "{**a}", "{[]: 1}", "(" * 9, "\0", "9" * 5000]
CMAKE_WORDS = ["if(", "else()", "endif()", "(", ")", '"', "'", "set(", "list(APPEND)", "${UNITS}", "MATCHES", "IN_LIST"]
CMAKE_WORDS += ["NOT", "AND", "[", "ascend950", "ASCEND_COMPUTE_UNIT", "STREQUAL", "OPTIONS", "\\", "#[[", "LESS", "${"]


def test_case_files(tmp_path):
    path, read, refused = tmp_path / "cases.csv", 0, 0
    columns = [*HEADINGS.strip().split(","), "input_formats", "input_data_ranges", "output_shapes", "soc_series"]
    columns += ["input_ori_shapes", "output_inplace_indexes", "precision_tolerances", "is_enabled", "core_limit"]
    usual = ["a", "shift", "((2, 3),)", "('float32',)", "('float32',)", "{}", "('ND',)", "((0, 1),)"] + [""] * 7
    for chance in rounds(400):
        cells = [chance.choice(ODD_CELLS) if chance.random() < 0.15 else cell for cell in usual]
        with_odd_cells = ",".join(columns) + "\n" + ",".join(f'"{cell}"' for cell in cells)
        path.write_bytes(damaged(chance, CASES.encode()) if chance.random() < 0.3 else with_odd_cells.encode())
        for case in read_cases(path, CHIP):
            assert case.elements >= 0 and (not case.error or "cases.csv" in case.error)
            read, refused = read + (not case.error), refused + bool(case.error)
    assert read and refused


@pytest.mark.parametrize(
    ("cell", "limit"),
    [("(" * 500 + ")" * 500, "16 levels"), ("(" + "1," * (1 << 19) + ")", "1,000,000 characters")],
    ids=["deep", "long"],
)
def test_a_cell_beyond_a_limit_costs_only_its_row(tmp_path, cell, limit):
    row = '{},shift,"((2,),)","(\'int8\',)","(\'int8\',)","{}"\n'
    (path := tmp_path / "cases.csv").write_text(HEADINGS + row.format("bad", cell) + row.format("good", "{}"))
    bad, good = read_cases(path, CHIP)
    assert "row 2, column attributes" in bad.error and limit in bad.error and not good.error


def test_an_oversized_case_file_is_not_read(tmp_path):
    with (path := tmp_path / "cases.csv").open("w") as file:
        file.write(HEADINGS)
        file.truncate(1 << 40)
    [case] = read_cases(path, CHIP)
    assert "64 MiB" in case.error


def test_build_files(tmp_path):
    root = shutil.copytree(DEMO, tmp_path / "ops-demo")
    cmake, configuration = root / "math/shift/CMakeLists.txt", next(root.rglob("ascendc_config.json"))
    words, entries, refusals = cmake.read_text().replace("(", "( ").split(" "), json.loads(configuration.read_text()), 0
    for chance in rounds(300):
        changed = [chance.choice(CMAKE_WORDS) if chance.random() < 0.05 else word for word in words]
        cmake.write_text(" ".join(changed if chance.random() < 0.6 else words))
        configuration.write_text(json.dumps(with_an_odd_field(chance, entries)))
        build_files.configurations.cache_clear()
        try:
            files = build_files.BuildFiles(Operator(cmake.parent), chance.choice([CHIP, chip_named("Ascend910B1")]))
            found = [*files.dependencies(), *files.arch_folders(), files.aclnn_style(), *files.kernel_options("Shift")]
            assert all(isinstance(each, str) for each in [*found, files.kernel_file("Shift") or ""])
        except BuildError as error:
            refusals += 1
            assert str(root) in str(error)
    assert refusals
