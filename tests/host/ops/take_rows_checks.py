"""Calls the package of take_rows/. Run as a program, it makes every check on one machine and prints the outcomes."""

import ctypes
import json
import os
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest

from ascendsim import acl, aclnn
from ascendsim.remote.calling import checked_call

X = np.array([[-2.5, 0, 1.5, 4], [3, -1, 0.25, 1.75], [1.25, 2, -3.5, 1]], np.float32)
Y = np.array([2, -1, 3, 1], np.float32)
CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


class Array:
    def __init__(self, values):
        self.shape, self.dtype, self._size = values.shape, values.dtype, values.nbytes
        self.address, _ = acl.rt.malloc(max(values.nbytes, 1), 0)
        acl.rt.memcpy(self.address, values.nbytes, values.ctypes.data, values.nbytes, 1)
        self.tensor = aclnn.Tensor(self)

    def read(self):
        assert acl.rt.synchronize_device() == 0
        values = np.empty(self.shape, self.dtype)
        acl.rt.memcpy(values.ctypes.data, self._size, self.address, self._size, 2)
        return values


def output(*shape, dtype=np.float32):
    return Array(np.full(shape, 77, dtype))


def plan(name, *arguments):
    """Phase 1, through C. Gives the status or the executor."""
    size, handle = ctypes.c_uint64(), ctypes.c_uint64()
    words = [getattr(each, "tensor", each) for each in arguments]
    words = [ctypes.c_uint64(each._handle) if isinstance(each, aclnn.Tensor) else each for each in words]
    acl.get_recent_err_msg()
    status = LIBRARY[f"{name}GetWorkspaceSize"](*words, ctypes.byref(size), ctypes.byref(handle))
    return status or aclnn.Executor(handle.value, size.value, "", 0, ())


def run(executor):
    """Gives the names of its steps, with a star on each kernel."""
    assert isinstance(executor, aclnn.Executor), (executor, acl.get_recent_err_msg())
    log = Path(os.environ["ASCENDSIM_OPERATOR_LOG"])
    log.write_text("")
    executor.run(acl.rt.malloc(executor.workspace_size, 0)[0] if executor.workspace_size else None)
    return [each["step"] + "*" * each["kernel"] for each in map(json.loads, log.read_text().splitlines())]


def take_rows(x, count, scale, out, mode=b""):
    LIBRARY.aclCreateScalar.restype = ctypes.c_uint64
    scalar = LIBRARY.aclCreateScalar(ctypes.byref(ctypes.c_int32(count)), 3)
    return plan("aclnnTakeRows", x, ctypes.c_uint64(scalar), ctypes.c_double(scale), mode, out)


def transposed():
    return aclnn.Tensor(Array(X), (4, 3), strides=(1, 4), storage_shape=(3, 4))


@check
def inference_reads_values_and_sets_the_type():
    assert (ROWS.inputs, ROWS.value_inputs, ROWS.attributes) == (["x", "count"], ["count"], ["scale", "factor"])
    assert ROWS.infer([aclnn.TensorSpec((5, 7), np.int32), np.array([2])]) == [aclnn.TensorSpec((2, 7), np.float32)]


@check
def python_runs_the_kernel():
    y = output(2, 4)
    steps = run(ROWS.plan([Array(X.astype(np.int32)), np.array([2])], [y], {"scale": 1.5}))
    assert steps == ["CopyToNpu", "TakeRows*"] and np.array_equal(y.read(), 1.5 * np.trunc(X[:2]))


@check
def tiling_sees_strides_under_ignore_contiguous():
    y = output(3, 3)
    assert "Contiguous" not in run(ROWS.plan([transposed(), np.array([3])], [y]))
    assert np.array_equal(y.read(), X.T[:3])


@check
def bad_arguments_are_named():
    x, y, count = Array(X), output(2, 4), np.array([2])
    for inputs, attributes, message in [
        (
            [x, np.array([9])],
            {},
            r"TakeRows failed.*\n.*\n  take_rows_tiling.cpp:\d+: 9 rows are more than 3 \(",
        ),
        ([x], {}, r"2 inputs \(x, count\), not 1"),
        ([None, count], {}, "x is null"),
        ([x, count], {"size": 1}, "no attribute size; it has scale"),
        ([x, count], {"scale": "big"}, "scale is of type Float"),
        (
            [aclnn.Tensor(x, (3, 4), 29), count],
            {},
            r"as \(float32, int64, float32\) or .* not \(int4, int64, float32\)",
        ),
    ]:
        with pytest.raises(aclnn.AclnnError, match=message):
            ROWS.plan(inputs, [y], attributes)


@check
def a_kernel_writes_straight_to_a_contiguous_output():
    y = output(2, 4)
    assert run(take_rows(Array(X), 2, 2.0, y)) == ["CopyToNpu", "TakeRows*"]
    assert np.array_equal(y.read(), 2 * X[:2])


@check
def strided_tensors_are_copied_and_cast():
    y = output(3, 5, dtype=np.float16)
    columns = aclnn.Tensor(y, (2, 3), strides=(2, 5), offset=1, storage_shape=(3, 5))
    assert run(take_rows(transposed(), 2, 2.0, columns)) == ["Contiguous", "CopyToNpu", "TakeRows*", "Cast", "ViewCopy"]
    expected = np.full((3, 5), 77, np.float16)
    expected[:, 1:4:2] = 2 * X[:, :2]
    assert np.array_equal(y.read(), expected)


@check
def a_strided_view_reaches_tiling():
    y = output(4, 3)
    assert run(take_rows(transposed(), 4, 1.0, y, b"strides")) == ["CopyToNpu", "TakeRows*"]
    assert np.array_equal(y.read(), X.T)


@check
def a_repeatable_executor_follows_its_tensors():
    x, y, other_x, other_y = Array(X), output(1, 4), Array(X[::-1].copy()), output(1, 4)
    executor = take_rows(x, 1, 3.0, y)
    executor.set_repeatable()
    run(executor)
    executor.set_input_tensor_addr(0, x.tensor, other_x)
    executor.set_output_tensor_addr(0, y.tensor, other_y)
    run(executor)
    executor.destroy()
    assert np.array_equal([y.read()[0], other_y.read()[0]], 3 * X[[0, 2]])


@check
def an_equal_call_comes_from_the_cache():
    run(take_rows(Array(X), 1, 4.0, output(1, 4)))
    for count, scale, is_cached in [(1, 4.0, True), (1, 5.0, False), (2, 4.0, False)]:
        y = output(count, 4)
        executor = take_rows(Array(-X), count, scale, y)
        if is_cached:
            with pytest.raises(aclnn.AclnnError, match="wrapper of the cache"):
                executor.set_repeatable()
        run(executor)
        assert np.array_equal(y.read(), -scale * X[:count])


@check
def some_executors_refuse_to_repeat():
    for mode, reason in {
        b"abandon": "MarkOpCacheInvalid",
        b"to npu": "CopyToNpu",
        b"unlisted": "does not list",
    }.items():
        for sign in (1, -1):
            y = output(1, 4)
            executor = take_rows(Array(sign * X), 1, 1.0, y, mode)
            with pytest.raises(aclnn.AclnnError, match=reason if sign == 1 else "repeatable"):
                executor.set_repeatable()
            run(executor)
            assert np.array_equal(y.read(), sign * X[:1])


@check
def failures_of_phase_one_give_their_causes():
    x, y = Array(X), output(1, 4)
    for arguments, status, cause in [
        ((Array(Y), 1, 1.0, y), 161002, "x is [4]"),
        ((x, 4, 1.0, y), 561103, "4 rows are more than 3"),
        ((x, 2, 1.0, y), 561103, "ViewCopy: the output has shape [1, 4], not [2, 4]"),
        ((x, 1, 1.0, y, b"absent"), 561003, "no loaded package has the operator Absent"),
    ]:
        assert take_rows(*arguments) == status
        assert cause in acl.get_recent_err_msg()


@check
def a_refused_launch_cannot_be_ignored():
    executor = take_rows(Array(X), 1, 1.0, output(1, 4), b"aicpu")
    assert "TakeRows runs on the AI CPU" in acl.get_recent_err_msg()
    with pytest.raises(aclnn.AclnnError, match="executor is null"):
        run(executor)


@check
def a_wrapper_calls_the_generated_function():
    y = output(4, 3)
    assert "TakeRows*" in run(plan("aclnnAbs", transposed(), y))
    assert np.array_equal(y.read(), -X.T)


@check
def a_later_version_takes_more_attributes():
    LIBRARY.aclCreateIntArray.restype = ctypes.c_uint64
    count, y = ctypes.c_uint64(LIBRARY.aclCreateIntArray(ctypes.byref(ctypes.c_int64(3)), 1)), output(3, 4)
    run(plan("aclnnInnerTakeRowsV2", Array(X), count, ctypes.c_double(2), ctypes.c_double(-3), y))
    assert np.array_equal(y.read(), -6 * X)


@check
def a_kernel_gives_its_output_a_shape():
    for name in ("aclnnKeepPositive", "aclnnInnerKeepPositive"):
        for values in (X, -X):
            y = output(12)
            run(plan(name, Array(values), y))
            (count,) = y.tensor.view_shape()
            assert np.array_equal(y.read()[:count], values[values > 0])


@check
def a_selected_element_is_undefined_if_the_chosen_side_is():
    run(plan("aclnnHelper", b"select unwritten", Array(X), Array(Y), out := output(*X.shape)))
    acl.rt.synchronize_device()
    edges = np.flatnonzero(np.diff(~np.less(X, Y).ravel(), prepend=False, append=False))
    assert checked_call("undefined ranges", out.address)[: len(edges) - 1] == list(4 * edges[:-1])


def _in_blocks():
    blocks = np.zeros((2, 2, 16, 16))
    for (row, column), value in np.ndenumerate(X):
        blocks[(column + 15) // 16, (row + 14) // 16, (row + 14) % 16, (column + 15) % 16] = value
    return blocks


with np.errstate(all="ignore"):
    _x, _y = X.astype(float), Y.astype(float)
    HELPERS = {
        **{"Abs": abs(_x), "Neg": -_x, "Exp": np.e**_x, "Sqrt": _x**0.5, "Rsqrt": _x**-0.5, "Reciprocal": _x**-1},
        **{"Square": _x * _x, "Sin": np.sin(_x), "Cos": np.cos(_x), "Trunc": X.astype(int), "LogicalNot": X == 0},
        **{"ZerosLike": 0 * _x, "OnesLike": _x**0, "Add": _x + _y, "Sub": _x - _y, "Mul": _x * _y, "Div": _x / _y},
        **{
            "RealDiv": _x / _y,
            "Pow": _x**_y,
            "Maximum": np.where(_x > _y, _x, _y),
            "Minimum": np.where(_x < _y, _x, _y),
        },
        **{"Equal": _x == _y, "NotEqual": _x != _y, "Less": _x < _y, "LessEqual": _x <= _y, "Greater": _x > _y},
        **{"GreaterEqual": _x >= _y, "LogicalAnd": X != 0, "LogicalOr": _x**0, "ReduceAny": [[1]] * 3},
        **{
            "ReduceSumOp": [[3], [4], [0.75]],
            "ReduceMean": [[0.75], [1], [0.1875]],
            "ReduceMin": [[-2.5], [-1], [-3.5]],
        },
        **{"ReduceAll": [[0], [1], [1]], "ReduceMax": 4, "Axpy": _x + _y / 2, "Log": np.log2(3 * _x + 20)},
        "Div of integers": np.trunc(4 * _x / [2, -3, 4, -5]),
        **{"SelectV2": np.where(_x < _y, _x, -_y), "MaskedFill": np.where(_x < _y, 9, _x), "Arange": [7, 5, 3, 1]},
        "Cumsum": [X[1] + X[2], X[2], 0 * X[2]],
        "Sort": [[3, 2, 1, 0], [0, 3, 2, 1], [1, 0, 3, 2]],
        **{"Fill": [[1.5] * 3] * 2, "BroadcastTo": [Y, Y], "Transpose": X.T, "Slice": X[1:, 1:3], "SplitV": X[:, 1:]},
        "Pad": [[0] * 6, *([*row, 0, 0] for row in X)],
        **{"Reshape": X.reshape(2, 2, 3), "UnsqueezeNd": X[None, :, :, None], "SqueezeNd": X.reshape(1, 12)},
        **{
            "TensorMove": X,
            "ConcatD": [*X, Y],
            "TransData": _in_blocks(),
            "TransData and back": -X.reshape(1, 3, 2, 2),
        },
        **{"CopyNpuToNpu": X[1, 1:3], "no Contiguous": -X.reshape(4, 3), "host tensor": [5, 6, 7]},
        "small floats": [5, 3, 0x3C00, 0x3F80, 3, 2048, -65504],
        "types": [0, 6, 17, 28, 0, 1004, 1, 0, 0, 1],
    }


def _helper(name, expected):
    out = output(*np.shape(expected))
    run(plan("aclnnHelper", name.encode(), Array(X), Array(Y), out))
    np.testing.assert_allclose(out.read(), np.asarray(expected, float), rtol=1e-6)


CHECKS |= {name: lambda name=name: _helper(name, HELPERS[name]) for name in HELPERS}

if __name__ == "__main__":
    ROWS, LIBRARY = aclnn.load(sys.argv[1], "TakeRows"), ctypes.CDLL(sys.argv[1])
    acl.rt.set_device(0)
    outcomes = dict.fromkeys(CHECKS, "")
    for label, function in CHECKS.items():
        try:
            function()
        except (Exception, pytest.fail.Exception):
            outcomes[label] = traceback.format_exc()
    print(json.dumps(outcomes))
