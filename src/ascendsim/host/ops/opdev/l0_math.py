"""The l0op functions that compute. Small floats are computed in float."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.dtypes import DType
from ascendsim.host.ops.headers import ACLNN, require
from ascendsim.host.ops.l0 import any_of, axes_of, broadcast_shapes
from ascendsim.host.ops.objects import IntArray, Scalar, Tensor
from ascendsim.host.ops.opdev.builder import Builder
from ascendsim.host.ops.opdev.objects import integers
from ascendsim.host.ops.opdev.wire import method
from ascendsim.host.ops.plans import View
from ascendsim.host.ops.tasks import Formula, Values
from ascendsim.runtime.host_calls import not_supported


def _numbers(builder: Builder, tensor: Tensor) -> View:
    if tensor.layout.dtype.names:
        raise not_supported(f"computing with {types.name_of(tensor.layout.dtype)}", ACLNN)
    return builder.dense(tensor)


def _elementwise(
    builder: Builder, name: str, formula: Formula, inputs: Sequence[Tensor], dtype: DType | None = None
) -> Tensor:
    views = [_numbers(builder, tensor) for tensor in inputs]
    shape = broadcast_shapes(*(tensor.layout.shape for tensor in inputs))
    like = next((tensor for tensor in inputs if tensor.layout.shape == shape), None)
    result = builder.empty(
        functools.reduce(types.promote, (view.dtype for view in views)) if dtype is None else dtype, shape, like
    )
    if like is not None and (stored := builder.dense(like).shape) != shape:  # a private format
        result.layout = result.layout._replace(storage_shape=stored, original_shape=shape)
    builder.l0._compute(name, views, [builder.dense(result)], lambda *values: formula(*map(types.wide, values)), any_of)
    return result


@method("Cast")
def cast(builder: Builder, x: Tensor, code: int) -> Tensor:
    dtype = types.from_code(code)
    if dtype == x.layout.dtype:
        return x
    if dtype.names:
        raise not_supported(f"converting to {types.name_of(dtype)}", ACLNN)
    return _elementwise(builder, "Cast", lambda x: types.converted(x, dtype), [x], dtype)


def _divide(x: Values, y: Values) -> Values:
    """Integers round toward zero."""
    return np.asarray(np.sign(x) * np.sign(y) * (abs(x) // abs(y)) if x.dtype.kind in "iu" else x / y)


_SAME_TYPE: dict[str, Formula] = {
    "Abs": np.abs,
    "Neg": np.negative,
    "Exp": np.exp,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": lambda x: 1 / x,
    "Square": np.square,
    "Sin": np.sin,
    "Cos": np.cos,
    "Trunc": np.trunc,
    "Add": np.add,
    "Sub": lambda x, y: x ^ y if x.dtype == y.dtype == types.BOOL else x - y,
    "Mul": np.multiply,
    "Div": _divide,
    "RealDiv": _divide,
    "Pow": lambda x, y: (
        np.power(x, y) if y.dtype.kind != "i" else np.where(y < 0, _divide(x**0, x ** abs(y)), x ** abs(y))
    ),
    "Maximum": np.maximum,
    "Minimum": np.minimum,
}
_BOOLEAN: dict[str, Formula] = {
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "LogicalNot": np.logical_not,
}


def _declare_elementwise(name: str, formula: Formula, dtype: DType | None) -> None:
    method(name)(lambda builder, *inputs: _elementwise(builder, name, formula, inputs, dtype))


for _name, _formula in (_SAME_TYPE | _BOOLEAN).items():
    _declare_elementwise(_name, _formula, types.BOOL if _name in _BOOLEAN else None)


@method("Muls")
def _multiply_by(builder: Builder, x: Tensor, factor: np.float32) -> Tensor:
    return _elementwise(builder, "Muls", lambda x: x * factor, [x])


@method("Axpy")
def _add_multiple(builder: Builder, x: Tensor, y: Tensor, factor: np.float32) -> Tensor:
    return _elementwise(builder, "Axpy", lambda x, y: x + y * factor, [x, y])


@method("Log")
def _logarithm(builder: Builder, x: Tensor, base: np.float32, scale: np.float32, shift: np.float32) -> Tensor:
    """A base of -1 means e."""
    require(base == -1 or base > 0, f"the base is {base}")
    divisor = 1.0 if base == -1 else math.log(base)
    return _elementwise(builder, "Log", lambda x: np.log(x * scale + shift) / divisor, [x])


@method("SelectV2")
def _select(builder: Builder, condition: Tensor, x: Tensor, y: Tensor, name: str = "SelectV2") -> Tensor:
    views = [builder.dense(tensor) for tensor in (condition, x, y)]
    require(views[1].dtype == views[2].dtype, f"{views[1]} and {views[2]} differ in type")
    result = builder.empty(views[1].dtype, broadcast_shapes(*(view.shape for view in views)))

    def undefined(of_condition: Values, of_x: Values, of_y: Values, condition: Values) -> Values:
        return np.asarray(of_condition | np.where(condition, of_x, of_y))

    builder.l0._compute(name, views, [builder.dense(result)], np.where, undefined, condition=views[0])
    return result


@method("MaskedFill")
def _masked_fill(builder: Builder, x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return _select(builder, mask, value, x, "MaskedFill")


def _constant(builder: Builder, name: str, values: Values, result: Tensor) -> Tensor:
    builder.l0._compute(name, [], [builder.dense(result)], lambda: values, np.asarray)
    return result


@method("ZerosLike")
def _zeros_like(builder: Builder, x: Tensor) -> Tensor:
    return _constant(
        builder, "ZerosLike", np.zeros((), x.layout.dtype), builder.empty(x.layout.dtype, x.layout.shape, x)
    )


@method("OnesLike")
def _ones_like(builder: Builder, x: Tensor) -> Tensor:
    return _constant(builder, "OnesLike", np.ones((), x.layout.dtype), builder.empty(x.layout.dtype, x.layout.shape, x))


@method("Arange")
def _arange(builder: Builder, start: Scalar, end: Scalar, step: Scalar, like: Tensor, is_closed: bool) -> Tensor:
    first, last, stride = (each.value.real for each in (start, end, step))
    require(stride and (last - first) * stride >= 0, f"no range goes from {first} to {last} by {stride}")
    count = math.floor((last - first) / stride) + 1 if is_closed else math.ceil((last - first) / stride)
    return _constant(builder, "Range", first + stride * np.arange(count), builder.empty(like.layout.dtype, [count]))


_REDUCTIONS: dict[str, Formula] = {
    "ReduceSumOp": np.sum,
    "ReduceMean": np.mean,
    "ReduceMin": np.min,
    "ReduceMax": np.max,
    "ReduceAny": np.any,
    "ReduceAll": np.all,
}


def _reduce(
    name: str, builder: Builder, x: Tensor, dims: IntArray, keeps_dims: bool, empty_means_none: bool = False
) -> Tensor:
    view, given = _numbers(builder, x), integers(dims)
    axes = axes_of(len(view.shape), given or range(0 if empty_means_none else len(view.shape)))
    shape = [1 if axis in axes else count for axis, count in enumerate(view.shape) if keeps_dims or axis not in axes]
    require(view.size or name not in ("ReduceMin", "ReduceMax"), "the tensor is empty")
    result = builder.empty(types.BOOL if name in ("ReduceAny", "ReduceAll") else view.dtype, shape)
    builder.l0._compute(
        name.removesuffix("Op"),
        [view],
        [builder.dense(result)],
        lambda x: _REDUCTIONS[name](types.wide(x), axes, keepdims=keeps_dims),
        lambda x: x.any(axes, keepdims=keeps_dims),
    )
    return result


for _name in _REDUCTIONS:
    method(_name)(functools.partial(_reduce, _name))


@method("Cumsum")
def _running_sum(
    builder: Builder, x: Tensor, dim: Tensor, is_exclusive: bool = False, is_reversed: bool = False
) -> Tensor:
    view = _numbers(builder, x)
    (axis,) = axes_of(len(view.shape), integers(dim)[:1]) or (0,)

    def sums(x: Values) -> Values:
        along = np.moveaxis(np.atleast_1d(types.wide(x)), axis, 0)[:: -1 if is_reversed else 1]
        shifted = np.concatenate([np.zeros_like(along[:1]), along[:-1]]) if is_exclusive else along
        return np.moveaxis(shifted.cumsum(0)[:: -1 if is_reversed else 1], 0, axis).reshape(x.shape)

    result = builder.empty(view.dtype, view.shape, x)
    builder.l0._compute("Cumsum", [view], [builder.dense(result)], sums, lambda marks: sums(marks) > 0)
    return result


@method("Sort")
def _sort(builder: Builder, x: Tensor, dim: int, is_descending: bool, index_code: int) -> list[Tensor]:
    view = _numbers(builder, x)
    require(view.shape, "the tensor has no dimension")
    (axis,) = axes_of(len(view.shape), [dim])

    def sort(x: Values) -> tuple[Values, Values]:
        order = np.argsort(np.flip(types.wide(x), axis) if is_descending else types.wide(x), axis, kind="stable")
        order = x.shape[axis] - 1 - np.flip(order, axis) if is_descending else order
        return np.take_along_axis(x, order, axis), order

    results: list[Tensor] = [builder.empty(dtype, view.shape, x) for dtype in (view.dtype, types.from_code(index_code))]
    outputs = [builder.dense(result) for result in results]
    builder.l0._compute("Sort", [view], outputs, sort, lambda marks: (marks.any(axis, keepdims=True),) * 2)
    return results
