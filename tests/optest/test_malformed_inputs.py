"""A damaged case file, build file or history is read, or refused with a reason."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers.fuzzing import damaged, rounds, with_an_odd_field

from ascendsim.machine.chips import chip_named
from ascendsim.optest import build_files
from ascendsim.optest.cases import Case, CaseError, Tensor, flat, read_cases
from ascendsim.optest.data import UnsupportedError, random_array
from ascendsim.optest.folders import Operator
from ascendsim.optest.history import History, SavedRun
from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.optest.settings import Settings
from ascendsim.optest.stated_inputs import stated_values
from ascendsim.optest.sweep.rows import append_rows, csv_text
from ascendsim.optest.sweep.templates import Template, distinct
from ascendsim.support.compilers import BuildError
from ascendsim.support.options import OptionError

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
ODD_CELLS += ["((True, 2),)", "((0, 9" + "9" * 30 + "),)", "((1, " + "9" * 400 + "),)", "(nan, 1)", "((5, -inf, nan),)"]
ODD_CELLS += ["{'index': [[1], []]}", "{'index': 'a'}", "{'shape': [2.0, 3]}", "(((2, 3), ()),)", "('int8',)", "(1,)"]
CMAKE_WORDS = ["if(", "else()", "endif()", "(", ")", '"', "'", "set(", "list(APPEND)", "${UNITS}", "MATCHES", "IN_LIST"]
CMAKE_WORDS += ["NOT", "AND", "[", "ascend950", "ASCEND_COMPUTE_UNIT", "STREQUAL", "OPTIONS", "\\", "#[[", "LESS", "${"]


def use(case, path):
    """As a run and a sweep do, short of the machine."""
    for tensor in flat(case.inputs):
        assert random_array(tensor, np.random.default_rng(0)).shape == tensor.shape
        stated_values("index", case.attributes.get("index", 0), tensor.dtype)
    for template in distinct([Template(case, {"inputs": [{"name": "index"}] * len(case.inputs)}, (), ())]):
        made = template.make((5,) * len(template.sizes), template.types)
        path.write_text(csv_text(made), encoding="utf-8")
        [again] = read_cases(path, CHIP)
        assert not again.error and [each.shape for each in flat(again.inputs)] == [
            each.shape for each in flat(made.inputs)
        ], path.read_text()


def test_case_files(tmp_path):
    path, read, refused = tmp_path / "cases.csv", 0, 0
    columns = [*HEADINGS.strip().split(","), "input_formats", "input_data_ranges", "output_shapes", "soc_series"]
    columns += ["input_ori_shapes", "output_inplace_indexes", "precision_tolerances", "is_enabled", "core_limit"]
    columns += ["absolute_precision"]
    usual = ["a", "shift", "((2, 3),)", "('float32',)", "('float32',)", "{}", "('ND',)", "((0, 1),)"] + [""] * 8
    for chance in rounds(400):
        cells = [chance.choice(ODD_CELLS) if chance.random() < 0.15 else cell for cell in usual]
        with_odd_cells = ",".join(columns) + "\n" + ",".join(f'"{cell}"' for cell in cells)
        path.write_bytes(damaged(chance, CASES.encode()) if chance.random() < 0.3 else with_odd_cells.encode())
        for case in read_cases(path, CHIP):
            assert case.elements >= 0 and (not case.error or "cases.csv" in case.error)
            if case.operator and case.elements < 1000:
                with suppress(CaseError, UnsupportedError):
                    use(case, tmp_path / "swept.csv")
            read, refused = read + (not case.error), refused + bool(case.error)
    assert read and refused


@pytest.mark.parametrize(
    ("cell", "limit"),
    [
        ("(" * 500 + ")" * 500, "16 levels"),
        ("(" + "1," * (1 << 19) + ")", "1,000,000 characters"),
        ("((" + "1," * 33 + "),)", "32 dimensions"),
        (f"((0, {1 << 28}, {1 << 29}),)", "2**56 elements"),
    ],
    ids=["deep", "long", "dimensions", "elements"],
)
def test_a_cell_beyond_a_limit_costs_only_its_row(tmp_path, cell, limit):
    row = '{},shift,"{}","(\'int8\',)","(\'int8\',)",\n'
    (path := tmp_path / "cases.csv").write_text(HEADINGS + row.format("bad", cell) + row.format("good", "((2,),)"))
    bad, good = read_cases(path, CHIP)
    assert "row 2, column input_shapes" in bad.error and limit in bad.error and not good.error


def test_an_oversized_case_file_is_not_read(tmp_path):
    with (path := tmp_path / "cases.csv").open("w") as file:
        file.write(HEADINGS)
        file.truncate(1 << 40)
    [case] = read_cases(path, CHIP)
    assert "64 MiB" in case.error


def test_saving_into_a_damaged_case_file_loses_no_case(tmp_path):
    path, saved = tmp_path / "cases.csv", 0
    new = Case("new", "shift", *[[Tensor((5,), "int8", origin_shape=(5,))]] * 2, is_strict=True)
    for chance in rounds(150):
        path.write_bytes(data := damaged(chance, CASES.encode()))
        before = [case for case in read_cases(path, CHIP) if case.operator]
        try:
            saved += append_rows(path, [csv_text(new)])
        except OptionError:
            assert path.read_bytes() == data
        else:
            assert [case for case in read_cases(path, CHIP) if case.operator] == [*before, new], data
    assert saved


def test_a_damaged_history_counts_as_none(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_CACHE_DIR", str(tmp_path))
    history = History(Settings(), {})
    record = SavedRun(OperatorResult("/op", "soc", [TestResult(Settings().kinds[0], "a", Outcome.WRONG)]), {"f": "1"})
    history.save_record(record)
    [path] = tmp_path.glob("results/*")
    whole = path.read_bytes()
    assert history.record("/op") == record
    for chance in rounds(200):
        odd = json.dumps(with_an_odd_field(chance, json.loads(whole))).encode()
        path.write_bytes(odd if chance.random() < 0.5 else damaged(chance, whole))
        assert history.record("/op") in (None, record)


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
