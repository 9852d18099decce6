"""Case files, their random data, their plug-ins and the standards of comparison."""

import math

import ml_dtypes
import numpy as np
import pytest

from ascendsim.machine.chips import default_chip
from ascendsim.optest import plugins
from ascendsim.optest.cases import Tensor, read_cases
from ascendsim.optest.comparison import compare
from ascendsim.optest.data import device_bytes, from_device, random_array, to_device
from ascendsim.optest.stated_inputs import with_declared_types

TABLE = """testcase_name,op_name,\
input_shapes,input_dtypes,output_shapes,output_dtypes,input_data_ranges,is_enabled,remark
a,join,"(((2, 3), (4,)), None, ())","(('fp16',), None, 'int64')"\
,"((10,),)","('bf16',)","((-1, inf), None, (0, 5))",True,中文
b,join,"((2,),)","('float32',)","((2,),)","('float32',)",,False,
"""


@pytest.fixture
def cases_of(tmp_path):
    def cases_of(text, encoding="utf-8"):
        (path := tmp_path / "cases.csv").write_bytes(text.encode(encoding))
        return read_cases(path, default_chip())

    return cases_of


def test_lists_absent_inputs_and_scalars(cases_of):
    first, second = cases_of(TABLE)
    assert first.inputs == [
        [Tensor(shape, "float16", "ND", shape, "ND", (-1, math.inf)) for shape in ((2, 3), (4,))],
        None,
        Tensor((), "int64", "ND", (), "ND", (0, 5)),
    ]
    assert (first.outputs, first.elements) == ([Tensor((10,), "bfloat16", "ND", (10,))], 10)
    assert cases_of(TABLE.replace("((10,),)", "(10,)"))[0].outputs == first.outputs
    assert second.skipped == "is_enabled is false"


@pytest.mark.parametrize("cell", ["(0.1, 0)", "((0.1, 0),)", "[['0.1', 0]]"])
def test_one_pair_of_tolerances_needs_no_outer_brackets(cases_of, cell):
    first, _ = cases_of(TABLE.replace("remark", "precision_tolerances").replace("中文", f'"{cell}"'))
    assert first.tolerances == ((0.1, 0),)


def test_each_tensor_of_a_list_gets_its_tolerances(cases_of):
    headings = "op_name,input_shapes,output_shapes,output_dtypes,precision_tolerances,absolute_precision\n"
    row = 'op,(),"(((1,), (2,)), None, (3,))","\'fp32\'","(((1, 2),), None, (3, 4))","((5, 6), None, 7)"'
    [case] = cases_of(headings + row)
    assert (case.tolerances, case.absolute) == (((1, 2), (1, 2), (3, 4)), (5, 6, 7))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_spreadsheets_file_reads_the_same(cases_of, encoding):
    saved = TABLE.replace("True", "TRUE").replace("False", "FALSE").replace("\n", ",,\r\n") + ",,,,\r\n"
    assert cases_of(saved, encoding) == cases_of(f"My cases,,\n\n{TABLE}") == cases_of(TABLE)
    assert cases_of("x,y\n1,2\n")[0].skipped == "cases.csv has no column op_name"


@pytest.mark.parametrize(
    ("old", "new", "column"),
    [
        ('"((10,),)"', '"((10,)"', "output_shapes"),
        ('"((10,),)"', '"((-1,),)"', "output_shapes"),
        ("(0, 5)", "__import__('os').getpid()", "input_data_ranges"),
        ("'int64'", "None", "input_dtypes"),
        ("中文", "x,y", "10"),
    ],
)
def test_a_bad_cell_is_named_and_the_other_rows_stay(cases_of, old, new, column):
    first, second = cases_of(TABLE.replace(old, new))
    assert f"cases.csv, row 2, column {column}:" in first.error and not second.error


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("manual_input_binaries", "('x.bin',)", "the column manual_input_binaries is not supported"),
        ("manual_input_binaries", "()", ""),
        ("soc_series", "('Ascend950',)", "soc_series leaves out Ascend910B"),
        ("soc_series", "('-Ascend910B',)", "soc_series leaves out Ascend910B"),
        ("soc_series", "('-Ascend950',)", ""),
    ],
)
def test_columns_that_skip_a_case(cases_of, column, cell, reason):
    assert cases_of(TABLE.replace("remark", column).replace("中文", f'"{cell}"'))[0].skipped == reason


def values(dtype, *limits):
    return random_array(Tensor((500,), dtype, values=limits), np.random.default_rng(1))


def test_data_keeps_to_its_range_and_has_the_special_values():
    assert set(values("int8", 125, 1000)) == {125, 126, 127} and set(values("int64")) == {-2, -1, 0, 1, 2}
    assert set(values("bool")) == {False, True} and set(values("float32", 0.1, 0.1)) == {np.float32(0.1)}
    wide = values("float16", -math.inf, 1e9, math.nan)
    assert (np.isnan(wide).sum(), np.isneginf(wide).sum(), np.isposinf(wide).sum()) == (1, 1, 0)
    assert np.isnan(values("float32", math.nan, math.nan)).all()
    assert np.isfinite(values("float64", -1.7e308, 1.7e308)).all()


def test_four_bit_types_are_packed_with_the_first_in_the_low_half():
    numbers = np.array([[1, -2, 7]], ml_dtypes.int4)
    assert to_device(numbers, "int4").tolist() == [0xE1, 0x07] and device_bytes("int4", (1, 3)) == 2
    assert from_device(np.array([0xE1, 0x07], np.uint8), "int4", (1, 3)).tolist() == [[1, -2, 7]]
    assert from_device(np.array([0xF1], np.uint8), "float4_e2m1", (2,)).tolist() == [0.5, -6]
    assert set(values("int4", -100, 100).tolist()) == set(range(-8, 8))


@pytest.mark.parametrize(
    ("dtype", "changes", "rule", "first"),
    [
        ("float32", {}, {}, None),
        ("float32", {7: 1.005}, {}, None),  # under 1% of the values, and within the limit of one error
        ("float32", {7: 1.005, 8: 1.005, 9: 1.005}, {}, 7),
        ("float32", {7: 1.5}, {}, 7),
        ("float32", {7: 1.5}, {"max_abs_error_limit": 1}, None),
        (ml_dtypes.bfloat16, {7: 1.5}, {}, None),
        ("float32", {7: 1 + 2**-23}, {"standard": "binary_equal"}, 7),
        ("float32", {7: 1.002}, {"standard": "stat_rel_err"}, 7),
        ("float32", {7: 1.001}, {"standard": "stat_rel_err"}, None),
        ("float32", {7: 1.001}, {"standard": "close"}, 7),
        ("float32", {7: 1.5}, {"standard": "cosine"}, None),
        ("float32", {7: 30}, {"standard": "cosine"}, 7),
        ("int8", {7: 2}, {}, 7),
        ("int8", {7: 2}, {"standard": "quant"}, None),
        ("int8", {7: 3}, {"standard": "quant"}, 7),
    ],
)
def test_standards(dtype, changes, rule, first):
    actual = np.ones(200, dtype)
    actual[list(changes)] = list(changes.values())
    mismatch = compare(actual, np.ones(200), rule)
    assert (mismatch and mismatch.first) == first


@pytest.mark.parametrize("standard", ["mixed", "stat_rel_err", "close", "cosine", "binary"])
def test_nan_never_passes_for_a_number(standard):
    golden = np.array([np.nan, np.inf, *range(1, 20000)], np.float32)
    assert compare(golden.copy(), golden, {"standard": standard}) is None
    for index, value in ((0, 1), (1, -np.inf), (5, np.nan)):
        (actual := golden.copy())[index] = value
        assert compare(actual, golden, {"standard": standard}).first == index


def test_large_integers_compare_exactly():
    assert compare(np.array([2**60 + 1]), np.array([2**60]), {}).text.startswith("1 of 1 values")


def test_a_markdown_fence_is_not_a_row(tmp_path):
    text = """```csv\nop_name,input_shapes,input_dtypes,output_dtypes\nneg,"((2,),)","'int8'","'int8'"\n```\n"""
    (path := tmp_path / "cases.csv").write_text(text)
    assert [(case.operator, case.error) for case in read_cases(path, default_chip())] == [("neg", "")]


def test_plugins_in_each_form(tmp_path):
    (tmp_path / "golden.py").write_text(
        '__golden__ = {"kernel": {"old": "scale"}}\n'
        "def scale(x, factor, bias=None): return x * factor\n"
        "class NewOneTestSpec:\n"
        "    class golden:\n"
        "        def __init__(self, factor=5): self.factor = factor\n"
        "        def __call__(self, x): return x * self.factor\n"
        "    customize_inputs = 'numpy.negative'\n"
    )
    (tmp_path / "unrelated.py").write_text("raise SystemExit")
    old, new = (plugins.load_plugin((tmp_path,), name) for name in ("old", "new_one"))
    given, meta, defaults = {"x": 2, "optional": None}, {"testcase_name": "a"}, {"factor": 3}
    assert plugins.call(old.golden, given, meta, defaults) == 6
    assert plugins.call(old.golden, given, {"factor": 4}, defaults) == 8
    assert plugins.call(new.golden, given, meta, defaults) == 10
    assert plugins.call(new.customize_inputs, given, meta, defaults) == -2


def test_a_plugin_may_take_an_array_of_one_value_as_a_number():
    given = {"axis": np.array([3]), "scale": np.array([[0.5]])}
    assert plugins.call(lambda axis, scale: int(axis) * float(scale), given, {}, {}) == 1.5


def test_a_stated_input_takes_a_declared_type_that_holds_its_values():
    inputs = [{"name": "x", "DataType": [[1, 1]]}, {"name": "sizes", "DataType": [[3, 9]]}]  # float16; int32, int64
    record = {"name": "Tile", "inputs": inputs, "outputs": [], "configs": [{}]}

    def types(written, sizes):
        given = [Tensor((2,), "float16"), Tensor((1,), written)]
        return [each.dtype for each in with_declared_types(given, record, {"sizes": sizes})]

    assert types("float16", [3]) == ["float16", "int32"]
    assert types("float16", [1 << 40]) == types("int64", [3]) == ["float16", "int64"]
    assert types("float16", None) == ["float16", "float16"]
