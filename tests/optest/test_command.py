"""`ascendsim op` on operators in each style: ops-demo here, and the examples scaled_sum and add_custom."""

import json
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers.programs import ASCENDSIM, finish, run, start

EXAMPLES = Path(__file__).parents[2] / "examples"
BASE = "../shift_common/op_kernel/shift_base.h"
needs_gtest = pytest.mark.skipif(not Path("/usr/include/gtest").is_dir(), reason="needs libgtest-dev")


def op(*words, **options):
    return finish(start([*ASCENDSIM, "op", *words], **options), seconds=400)


@pytest.fixture(scope="module")
def shift(tmp_path_factory):
    copy = shutil.copytree(Path(__file__).with_name("ops-demo"), tmp_path_factory.mktemp("a folder") / "ops-demo")
    return copy / "math" / "shift"


@pytest.fixture
def run_op(shift, tmp_path):
    """Gives the outcome, and the tests of the report by their last name."""

    def run_op(*words, folder=shift, env=None):
        outcome = op("test", folder, "--max-elements", 10000, "--report", tmp_path / "r.json", *words, env=env)
        report = json.loads((tmp_path / "r.json").read_text())
        outcome.findings = report["findings"]
        return outcome, {test["name"].rpartition("::")[2]: test for test in report["operators"][0]["tests"]}

    return run_op


@contextmanager
def edited(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    yield
    path.write_text(text)


def test_cases_pass_and_name_their_kernels(run_op):
    outcome, tests = run_op("--only", "cases")
    assert outcome.status == 0, outcome
    assert {name: (test["outcome"], test["kernels"], test["compared"]) for name, test in tests.items()} == {
        "floats": ("passed", ["Shift:10"], True),
        "inferred": ("passed", ["Shift:10"], True),
        "integers": ("passed", ["Shift:20"], True),
        "large": ("skipped", [], False),
        "disabled": ("skipped", [], False),
    }
    assert "skipped 1: it is larger than --max-elements" in outcome.out and "no such attribute" not in outcome.out


def test_an_attribute_that_the_operator_lacks_is_named(shift, run_op):
    with edited(next(shift.rglob("*.csv")), "{'amount': 11}", "\"{'amount': 11, 'amuont': 12}\""):
        outcome, _ = run_op("-k", "integers")
    assert "has no such attribute, so only the golden got it: amuont\n" in outcome.out, outcome


def test_another_chip_takes_its_own_source_and_options(run_op):
    outcome, tests = run_op("--soc", "Ascend950PR_9599", "-k", "integers")
    assert (outcome.status, tests["integers"]["kernels"]) == (0, ["Shift:20"]), outcome


def test_a_kernel_may_declare_a_type_that_its_chip_lacks(run_op):
    outcome, _ = run_op("-k", "integers", "--cflags=-DOWN_TYPE")
    assert outcome.status == 0, outcome


def test_paths_in_compiler_flags_are_relative_to_the_command(shift, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "first.h").write_text("#include <second.h>\n")
    (tmp_path / "inc/second.h").touch()
    outcome = op("test", shift, "-k", "integers", "--cflags=-I inc -include first.h", cwd=tmp_path)
    assert outcome.status == 0, outcome


@pytest.mark.parametrize(("returned", "status", "words"), [("None", 1, "returned nothing"), ("[None]", 0, "no golden")])
def test_a_golden_with_no_values_never_counts_as_compared(shift, run_op, returned, status, words):
    with edited(shift / "tests/assets/golden.py", "    return ", f"    return {returned}  # "):
        outcome, _ = run_op("-k", "integers")
    assert outcome.status == status and words in outcome.out, outcome


def test_automatic_sync_is_off_as_the_repository_says(shift, run_op):
    with edited(shift / BASE, "PipeBarrier<PIPE_V>();", ""):
        outcome, tests = run_op("-k", "floats", "-k", "inferred")
    assert (outcome.status, outcome.kinds) == (66, ["race"]), outcome
    assert [test["outcome"] for test in tests.values()] == ["finding", "finding"]
    assert {site["file"] for site in outcome.findings[0]["sites"]} == {str((shift / BASE).resolve())}


def test_wrong_numbers_are_counted_located_and_traced_to_their_writer(shift, run_op):
    with edited(shift / BASE, "T(amount), count", "T(amount + int(GetBlockIdx() == 1)), count"):
        outcome, tests = run_op("-k", "integers")
        repeated = op(*shlex.split(outcome.out.partition("repeat: ")[2].partition("\n")[0])[2:])
    message = tests["integers"]["message"]
    assert (outcome.status, repeated.status) == (1, 1), outcome
    assert "y: 64 of 129 values are wrong" in message and "the first is at [64]" in message
    lines = (shift / BASE).read_text().splitlines()
    line = lines.index("    DataCopyPad(to, out, extent);") + 1
    assert "DataCopyPad on" in message and f"shift_base.h:{line}" in message
    assert message.splitlines()[1] in repeated.out


def test_a_kernel_that_does_not_compile_is_a_failed_build(shift, run_op):
    with edited(shift / BASE, '"../inc/share.h"', '"atvoss/util/dag.h"'):
        outcome, tests = run_op("-k", "integers")
    assert (outcome.status, tests["integers"]["outcome"]) == (2, "not built"), outcome
    assert "--opbase PATH" in outcome.out


def test_a_crash_a_hang_or_a_bad_row_costs_only_its_case(shift, run_op):
    row = """{0},shift,"((8,),)","('int32',)","((8,),)","('int32',)",{{'amount': {1}}}\n""".format
    rows = [row("crash", 1001), row("key", 1003), row("bad", "open('x')"), row("fine", 1)]
    with edited(shift / "tests/st/cases.csv", "floats,", f"{''.join(rows)}{row('hang', 1002)}floats,"):
        outcome, tests = run_op("-k", "::crash", "-k", "::key", "-k", "::bad", "-k", "::fine")
        hung, _ = run_op("-k", "::hang", "--timeout", 2)
    assert (outcome.status, tests["fine"]["outcome"]) == (1, "passed"), outcome
    assert "killed by SIG" in tests["crash"]["message"]
    assert "no kernel for tiling key 30, only for [10, 20]" in tests["key"]["message"]
    assert "cases.csv, row 4, column attributes" in tests["bad"]["message"]
    assert hung.status == 1 and "did not end within 2 s" in hung.out


@pytest.mark.parametrize(
    ("amount", "status", "words"),
    [(7, 0, "Shift:10"), (0, 1, "reached no kernel of Shift"), (-1, 2, "l0op::OfAnotherRepository(")],
)
def test_an_example_of_a_hand_written_function(run_op, amount, status, words):
    outcome, _ = run_op("-k", "test_aclnn", env={"AMOUNT": amount})
    assert outcome.status == status and words in outcome.out, outcome


@pytest.mark.parametrize(
    ("fault", "result", "words"),
    [
        ("", "passed", ""),
        ("double", "skipped", "gives Shift (float64 ND), for which it has no AI Core kernel"),
        ("short", "failed", "the tensor of first is int32 of shape (3, 50), and has 8 bytes"),
    ],
)
def test_a_graph_example(run_op, fault, result, words):
    outcome, tests = run_op("-k", "test_geir", env={"FAULT": fault})
    test = tests["examples/test_geir_shift.cpp"]
    assert test["outcome"] == result and words in test["message"], outcome
    assert fault or test["kernels"] == ["Shift:20", "Shift:10"]


def test_the_timeout_covers_a_host_source_that_compiles_for_ever(shift, run_op):
    endless = """template <int n, long k> constexpr long kCount = kCount<n - 1, 2 * k> + kCount<n - 1, 2 * k + 1>;
        template <long k> constexpr long kCount<0, k> = 1;
        long count = kCount<40, 1>;
        namespace ops {"""
    with edited(shift / "op_host/shift_def.cpp", "namespace ops {", endless):
        outcome, _ = run_op("-k", "integers", "--timeout", 1)
    assert outcome.status == 2 and "shift_def.cpp did not compile within 1 s (--timeout)" in outcome.out, outcome


@needs_gtest
def test_kernel_unit_tests(run_op):
    outcome, tests = run_op("--only", "units")
    assert (outcome.status, tests["Shift.Clean"]["outcome"]) == (66, "passed"), outcome
    assert tests["Shift.Clean"]["kernels"] == ["shift:20"]
    assert tests["Shift.ShortOutput"]["findings"][0]["kind"] == "out-of-bounds"


def test_a_template_kernel_with_generated_functions(run_op):
    outcome, tests = run_op("-k", "one_ragged_tile", "-k", "examples/", folder=EXAMPLES / "scaled_sum")
    assert outcome.status == 0, outcome
    assert [test["kernels"] for test in tests.values()] == [["ScaledSum:1"], ["ScaledSum:0"]]


def test_a_package_serves_the_users_own_caller_until_its_kernel_changes(shift, tmp_path):
    assert (built := op("build", shift, cwd=tmp_path)).status == 0, built
    script = """set -e
        sh build_out/shift_custom_opp_*.run --quiet --install-path="$PWD/opp"
        api=$PWD/opp/vendors/shift/op_api
        bisheng "$0" -I"$api/include" -L"$api/lib" -lcust_opapi -lopapi -o caller
        LD_LIBRARY_PATH=$api/lib:$LD_LIBRARY_PATH ./caller"""
    command = ("--", "bash", "-c", script, shift / "examples/test_aclnn_shift.cpp")
    assert (outcome := run(*command, cwd=tmp_path)).status == 0, outcome
    with edited(shift / "op_kernel/shift.cpp", "FLOATS = 10", "FLOATS = 11"):
        outcome = run(*command, cwd=tmp_path)
    assert outcome.status != 0 and "build it again" in outcome.err, outcome


def test_an_msopgen_project_builds_and_installs_without_its_cmake_files(tmp_path):
    data = tmp_path / "data"
    outcome = op("build", EXAMPLES / "add_custom", "-o", tmp_path, "--install", env={"ASCENDSIM_DATA_DIR": data})
    assert (data / "opp/vendors/add_custom/op_api/lib/libcust_opapi.so").is_file(), outcome
    assert outcome.status == 0 and len(list(tmp_path.glob("add_custom_custom_opp_*.run"))) == 1, outcome


def test_list(shift):
    rows = [line.split() for line in op("list", ".", cwd=shift.parents[1]).out.splitlines()[1:]]
    assert rows == [["math/shift", "Ascend910B1", "2", "5", "1"], ["math/shift", "Ascend950PR_9599", "2", "5", "0"]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-k", "no such test"], "no test ran"),
        (["--soc", "Ascend910_9391"], "defined for ascend910b, ascend950, not for Ascend910_9391"),
        (["--soc", "Ascend9"], "unknown SoC"),
        (["--opbase", "."], "is not a checkout of opbase"),
        (["--report", "report.txt"], "must be a .json, .html or .sarif file"),
        ([EXAMPLES / "device_tiling"], "holds no operator"),
    ],
)
def test_running_nothing_is_an_error(shift, words, message):
    outcome = op("test", shift, *words)
    assert outcome.status == 2 and message in outcome.out + outcome.err, outcome
