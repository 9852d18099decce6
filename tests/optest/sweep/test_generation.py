"""The parts of a sweep that need no machine: templates, shrinking, the strict rule and saved rows."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.machine.chips import default_chip
from ascendsim.optest.cases import Case, Tensor, read_cases
from ascendsim.optest.comparison import compare
from ascendsim.optest.sweep.rows import append_rows, check_case_file, csv_text
from ascendsim.optest.sweep.shrinking import shrunk
from ascendsim.optest.sweep.templates import Point, Template
from ascendsim.support.options import OptionError


def tensor(*shape, dtype="float32", values=()):
    return Tensor(shape, dtype, origin_shape=shape, values=values)


def template(inputs, outputs, attributes=(), rows=()):
    case = Case("own", "op", list(inputs.values()), outputs, dict(attributes))
    return Template(case, {"inputs": [{"name": name} for name in inputs]}, (), rows)


def shapes(case):
    return [each.shape for each in (*case.inputs, *case.outputs)]


def test_equal_dimensions_stay_equal_and_a_broadcast_stays():
    made = template({"x": tensor(4, 9, 4), "bias": tensor(1, 9, 1)}, [tensor(36, 4)])
    assert shapes(made.make((7, 100), made.types)) == [(7, 100, 7), (1, 100, 1), (700, 7)]


def test_a_one_varies_if_all_inputs_have_it():
    made = template({"x": tensor(1, 9), "y": tensor(1, 9)}, [tensor(1, 9)])
    assert shapes(made.make((5, 3), made.types)) == [(3, 5)] * 3


def test_attributes_and_indices_follow_the_dimensions_that_they_name():
    inputs = {"x": tensor(2, 30), "indices": tensor(2, dtype="int32", values=(0, 29)), "axes": tensor(2, dtype="int32")}
    made = template(inputs, [tensor(2, 30)], {"axes": [2, 30], "depth": 30, "shape": [2, 30], "groups": 2})
    case = made.make((5, 11), made.types)
    assert case.attributes == {"axes": [2, 30], "depth": 11, "shape": [5, 11], "groups": 2}
    assert (shapes(case)[:3], case.inputs[1].values) == ([(5, 11), (5,), (2,)], (0, 10))


def test_types_vary_only_within_a_kind_of_number():
    rows = [[(code, 2)] * 2 for code in (0, 1, 3)]  # float32, float16 and int32, in ND
    assert template({"x": tensor(9)}, [tensor(9)], rows=rows).all_types == [("float32",) * 2, ("float16",) * 2]


@pytest.mark.parametrize(
    ("fails", "smallest"),
    [
        (lambda rows, columns: columns > 65535, (1, 65536)),
        (lambda rows, columns: rows > 1 and columns % 8 == 3, (2, 3)),
        (lambda rows, columns: rows > 255 and columns > 3000 and columns % 16 == 11, (256, 3003)),
    ],
)
def test_shrinking_finds_the_edge(fails, smallest):
    assert shrunk(Point(None, (777, 100011), ()), lambda point: fails(*point.sizes)).sizes == smallest


@pytest.mark.parametrize("rule", [{"standard": "close", "ptol": 0.1}, {"standard": "cosine"}, {}])
def test_one_value_that_is_far_off_or_undefined_fails_only_a_strict_case(rule):
    golden = np.linspace(0.001, 0.002, 1000, dtype=np.float32)
    near, far, nothing = golden.copy(), golden.copy(), np.zeros(1000, bool)
    near[7] *= 1.05
    far[7] = 0
    assert compare(far, golden, rule) is None and compare(near, golden, rule, nothing) is None
    assert compare(far, golden, rule, nothing).first == 7
    assert compare(near, golden, rule, np.arange(1000) == 7).first == 7


SHAPES = st.lists(st.integers(1, 9), max_size=3).map(tuple)
TENSORS = st.builds(
    lambda shape, dtype, values: tensor(*shape, dtype=dtype, values=values),
    SHAPES,
    st.sampled_from(["float16", "int8"]),
    st.sampled_from([(-1, 1), (0.5, 2)]),
)
OPERANDS = st.lists(st.none() | TENSORS | st.lists(TENSORS, min_size=1, max_size=3), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(OPERANDS.filter(any), st.dictionaries(st.just("a"), st.text("x,'\"=\n") | st.lists(st.integers())))
def test_a_row_reads_back_as_its_case(tmp_path_factory, inputs, attributes):
    case = Case("name", "op", inputs, [tensor(3)], attributes, is_strict=True, cores=2)
    path = tmp_path_factory.getbasetemp() / "row.csv"
    path.write_text(csv_text(case))
    assert read_cases(path, default_chip()) == [case]


NEW = Case("new", "op", [tensor(5)], [tensor(5)], is_strict=True)
OLD = 'op_name{0}testcase_name{0}input_shapes{0}input_dtypes{0}output_dtypes{0}remark{1}op{0}old{0}"(3,)"{0}"(\'fp32\',)"{0}"(\'fp32\',)"{0}"两行{1}说明"'  # noqa: E501


@pytest.mark.parametrize(
    ("delimiter", "ending", "encoding", "last"),
    [(",", "\n", "utf-8", "\n"), (",", "\r\n", "utf-8-sig", ""), (";", "\r\n", "gb18030", "\r\n\r\n")],
)
def test_saving_keeps_the_old_rows_of_a_file_as_people_save_it(delimiter, ending, encoding, last, tmp_path):
    path = tmp_path / "cases.csv"
    path.write_bytes((OLD.format(delimiter, ending) + last).encode(encoding))
    (old,) = read_cases(path, default_chip())
    assert [append_rows(path, [csv_text(each)]) for each in (NEW, NEW, replace(NEW, name="next"))] == [1, 0, 1]
    assert read_cases(path, default_chip()) == [old, NEW, replace(NEW, name="next")]
    rows = [row for row in csv.reader(io.StringIO(path.read_bytes().decode(encoding)), delimiter=delimiter) if row]
    assert rows[1][5] == f"两行{ending}说明" and len(set(map(len, rows))) == 1


@pytest.mark.parametrize("text", ["notes\n", "api_name,op_name\n", 'op_name,remark\nop,"open\n', "op_name\nop,1\n"])
def test_a_file_that_rows_would_spoil_is_refused(text, tmp_path):
    (path := tmp_path / "cases.csv").write_text(text)
    with pytest.raises(OptionError, match="can't save cases"):
        check_case_file(path)
    assert path.read_text() == text
