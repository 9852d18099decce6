"""The l0op functions that make views of a tensor, and those that copy into and out of strided views."""

from __future__ import annotations

import math

from ascendsim.host.ops import formats
from ascendsim.host.ops.dtypes import name_of
from ascendsim.host.ops.headers import require
from ascendsim.host.ops.l0 import axes_of
from ascendsim.host.ops.objects import FORMAT_ND, IntArray, Tensor
from ascendsim.host.ops.opdev.builder import Builder, is_contiguous, is_in_workspace, storage_of
from ascendsim.host.ops.opdev.objects import create_view, integers, is_dense_in_some_order
from ascendsim.host.ops.opdev.wire import function, method
from ascendsim.host.ops.plans import Buffer, View
from ascendsim.host.ops.tasks import Values
from ascendsim.runtime.hosts import HostThread


def _as_shape(builder: Builder, x: Tensor, shape: tuple[int, ...]) -> Tensor:
    layout = x.layout
    is_same = layout.shape == layout.stored_shape == layout.origin_shape == shape and layout.is_contiguous
    return x if is_same else create_view(builder, x, shape, layout.offset)


def _copy(builder: Builder, name: str, source: View, destination: View) -> None:
    def move(x: Values) -> Values:
        return x.reshape(destination.shape)

    builder.l0._compute(name, [source], [destination], move, move)


def _require_contiguous(x: Tensor) -> None:
    require(is_contiguous(x.layout), "the tensor is not contiguous")


@method("Contiguous")
def _contiguous(builder: Builder, x: Tensor) -> Tensor:
    if is_contiguous(x.layout):
        return _as_shape(builder, x, x.layout.shape)
    result = builder.empty(x.layout.dtype, x.layout.shape, x)
    _copy(builder, "Contiguous", builder.view(x), builder.view(result))
    return result


@method("PickViewAsContiguous")
def _pick_view(builder: Builder, x: Tensor) -> Tensor:
    require(is_dense_in_some_order(x), "the tensor is contiguous in no order of its axes")
    return _as_shape(builder, x, x.layout.shape)


@method("ViewCopy")
def _view_copy(builder: Builder, x: Tensor, y: Tensor) -> Tensor:
    """As in the real library, the steps that make a contiguous result write straight to a contiguous output."""
    source, target = x.layout, y.layout
    require(not is_in_workspace(y), "the output is in the workspace")
    require(source.dtype == target.dtype, f"the output is {name_of(target.dtype)}, not {name_of(source.dtype)}")
    wrong_format = f"the output is in {formats.name_of(target.format)}, not {formats.name_of(source.format)}"
    require(source.format in (FORMAT_ND, target.format), wrong_format)
    is_same_shape = source.shape == target.shape or source.size == target.size == 1
    require(is_same_shape, f"the output has shape {list(target.shape)}, not {list(source.shape)}")
    require(not target.repeats_elements, "an output has a stride of 0")
    are_contiguous = is_contiguous(source) and is_contiguous(target)
    if are_contiguous and is_in_workspace(x) and _is_whole(builder, x):
        return _review_to_out(builder, x, y)
    first, second = ((builder.dense if are_contiguous else builder.view)(each) for each in (x, y))
    builder.l0._view_copies.append((first, second))
    if storage_of(x) is not storage_of(y) or first._layout != second._layout:
        _copy(builder, "ViewCopy", first, second)
    return y


def _is_whole(builder: Builder, x: Tensor) -> bool:
    """Whether no step uses more of its storage than it covers."""
    own = builder.view(x)
    views = [view for step in builder.l0._steps for view in step.views if view._buffer is own._buffer]
    return not x.layout.offset and all(view._layout.described_bytes <= x.layout.described_bytes for view in views)


@method("ReViewToOut")
def _review_to_out(builder: Builder, x: Tensor, y: Tensor) -> Tensor:
    storage = storage_of(x)
    require(is_dense_in_some_order(y) and not is_in_workspace(y), "the output has gaps, or is in the workspace")
    require(is_in_workspace(x), "the result is not in the workspace")
    assert isinstance(storage, Buffer)
    builder.l0.relate(builder.view(y), builder.view(x))
    builder.redirect(storage, y)
    return y


@method("TensorMove", "TensorMoveAiCore")
def _tensor_move(builder: Builder, x: Tensor, y: Tensor) -> Tensor:
    first, second = builder.dense(x), builder.dense(y)
    require((first.dtype, first.size) == (second.dtype, second.size), f"{first} does not fit {second}")
    _copy(builder, "TensorMove", first, second)
    return y


@method("Reshape")
def _reshape(builder: Builder, x: Tensor, wanted: list[int] | IntArray) -> Tensor:
    _require_contiguous(x)
    given = integers(wanted)
    known = math.prod(dim for dim in given if dim != -1)
    require(known, f"the shape {given} is empty")
    shape = tuple(x.layout.size // known if dim == -1 else dim for dim in given)
    fits = given.count(-1) <= 1 and math.prod(shape) == x.layout.size
    require(fits, f"the shape {list(x.layout.shape)} cannot become {given}")
    if len(shape) == len(x.layout.shape):
        return _as_shape(builder, x, shape)
    return builder.in_nd(create_view(builder, x, shape, x.layout.offset))


@function("ReFormat", takes_null=True)
def _reformat(host: HostThread, builder: Builder | None, x: Tensor | None, format: int) -> Tensor:
    """With no executor, it changes the tensor itself."""
    require(x, "the tensor is null")
    assert x is not None
    rank = len(x.layout.shape)
    require(formats.PLAIN_RANKS.get(format) in (None, rank), f"{rank} dimensions do not fit {formats.name_of(format)}")
    result = x if builder is None else create_view(builder, x, x.layout.shape, x.layout.offset)
    result.layout = result.layout._replace(format=format, original_format=None, view_format=None)
    return result


@method("UnsqueezeNd")
def _unsqueeze(builder: Builder, x: Tensor, dims: IntArray | int) -> Tensor:
    _require_contiguous(x)
    rank, rest = len(x.layout.shape) + len(integers(dims)), iter(x.layout.shape)
    axes = axes_of(rank, integers(dims))
    return create_view(builder, x, [1 if axis in axes else next(rest) for axis in range(rank)], x.layout.offset)


@method("SqueezeNd")
def _squeeze(builder: Builder, x: Tensor, dims: IntArray | int) -> Tensor:
    _require_contiguous(x)
    shape = x.layout.shape
    axes = [axis for dim in integers(dims) or range(len(shape)) for axis in axes_of(len(shape), [dim])]
    kept = [count for axis, count in enumerate(shape) if count != 1 or axis not in axes]
    return create_view(builder, x, kept, x.layout.offset)
