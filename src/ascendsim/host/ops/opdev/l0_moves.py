"""The l0op functions that move elements. One NumPy formula moves both the values and the marks of undefined ones."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops import formats
from ascendsim.host.ops.headers import ACLNN, Status, require
from ascendsim.host.ops.l0 import axes_of
from ascendsim.host.ops.objects import IntArray, Tensor, TensorList
from ascendsim.host.ops.opdev.builder import Builder
from ascendsim.host.ops.opdev.l0_math import cast
from ascendsim.host.ops.opdev.objects import integers
from ascendsim.host.ops.opdev.wire import method
from ascendsim.host.ops.tasks import Formula, Values
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import not_supported

_ND, _NZ, _NCHW, _NC1HWC0 = (formats.FORMATS[name] for name in ("ND", "FRACTAL_NZ", "NCHW", "NC1HWC0"))
_FRACTAL_ROWS = 16


def _move(builder: Builder, name: str, inputs: Sequence[Tensor], formula: Formula, out: Tensor | None = None) -> Tensor:
    views = [builder.dense(tensor) for tensor in inputs]
    try:
        shape = formula(*(np.broadcast_to(False, view.shape) for view in views)).shape
    except (ValueError, IndexError) as error:
        raise CallError(Status.PARAM_INVALID, f"it cannot take {views}: {error}") from None
    result = out or builder.empty(views[0].dtype, shape, inputs[0] if len(shape) == len(views[0].shape) else None)
    target = builder.dense(result)
    require(
        (target.shape, target.dtype) == (shape, views[0].dtype), f"the output is {target}, not of shape {list(shape)}"
    )
    builder.l0._compute(name, views, [target], formula, formula)
    return result


@method("Transpose")
def _transpose(builder: Builder, x: Tensor, *rest: IntArray | Tensor) -> Tensor:
    order = integers(rest[-1])
    return _move(builder, "Transpose", [x], lambda x: x.transpose(order), _output(rest, 2))


@method("BroadcastTo", "Expand")
def _broadcast_to(builder: Builder, x: Tensor, *rest: IntArray | Tensor) -> Tensor:
    given, own = integers(rest[-1]), x.layout.shape
    shape = [own[at] if dim == -1 and -at <= len(own) else dim for at, dim in enumerate(given, -len(given))]
    return _move(builder, "BroadcastTo", [x], lambda x: np.broadcast_to(x, shape), _output(rest, 2))


@method("Fill")
def _fill(builder: Builder, dims: Tensor, value: Tensor, shape: IntArray) -> Tensor:
    """`dims` repeats the shape."""
    wanted = integers(shape)
    return _move(builder, "Fill", [value], lambda value: np.broadcast_to(value.reshape(()), wanted))


@method("Slice")
def _slice(builder: Builder, x: Tensor, *rest: IntArray | Tensor) -> Tensor:
    starts, sizes, shape = integers(rest[-2]), integers(rest[-1]), x.layout.shape
    require(len(starts) == len(sizes) == len(shape), f"the offsets and sizes do not fit the shape {list(shape)}")
    parts = []
    for start, size, count in zip(starts, sizes, shape, strict=True):
        parts.append(slice(start, count if size == -1 else start + size))
        require(0 <= start <= parts[-1].stop <= count, f"{sizes} from {starts} is outside {list(shape)}")
    return _move(builder, "Slice", [x], lambda x: x[(*parts, ...)], _output(rest, 3))


@method("Pad")
def _pad(builder: Builder, x: Tensor, paddings: Tensor) -> Tensor:
    given = integers(paddings)
    widths = list(zip(given[::2], given[1::2], strict=False))
    return _move(builder, "Pad", [x], lambda x: np.pad(x, widths))


@method("ConcatD")
def _concatenate(builder: Builder, parts: TensorList, dim: int, code: int | None = None) -> Tensor:
    require(parts.members, "the list is empty")
    dtype = types.code_of(parts.members[0].layout.dtype) if code is None else code
    inputs = [cast(builder, part, dtype) for part in parts.members]
    return _move(builder, "ConcatD", inputs, lambda *parts: np.concatenate(parts, dim))


@method("SplitV")
def _split(builder: Builder, x: Tensor, sizes: IntArray, dim: int) -> TensorList:
    (axis,), counts = axes_of(len(x.layout.shape), [dim]), integers(sizes)
    require(sum(counts) == x.layout.shape[axis], f"{counts} do not add up to {x.layout.shape[axis]}")

    def part(start: int, stop: int) -> Tensor:
        return _move(builder, "SplitV", [x], lambda x: x[(slice(None),) * axis + (slice(start, stop),)])

    ends = itertools.pairwise(itertools.accumulate(counts, initial=0))
    return builder.own(TensorList(builder.host, list(itertools.starmap(part, ends))))


@method("TransData", "TransDataSpecial")
def _trans_data(builder: Builder, x: Tensor, format: int, groups: int) -> Tensor:
    """`groups` matters only for the formats of convolution weights, which are refused."""
    layout = x.layout
    source, shape = (
        formats.primary(layout.format),
        layout.origin_shape if layout.format in formats.PRIVATE else layout.shape,
    )
    if source == format:
        return x
    c0 = 32 if layout.dtype.itemsize == 1 else 16

    def padded(x: Values, *units: int) -> Values:
        return np.pad(x, [(0, -count % unit) for count, unit in zip(x.shape, units, strict=True)])

    def to_nz(x: Values) -> Values:
        x = padded(x, *[1] * (x.ndim - 2), _FRACTAL_ROWS, c0)
        return np.moveaxis(x.reshape(*x.shape[:-2], -1, _FRACTAL_ROWS, x.shape[-1] // c0, c0), -2, -4)

    def from_nz(x: Values) -> Values:
        rows = np.moveaxis(x, -4, -2).reshape(*x.shape[:-4], x.shape[-3] * x.shape[-2], -1)
        return rows[..., : shape[-2], : shape[-1]]

    def to_5hd(x: Values) -> Values:
        return np.moveaxis(padded(x, 1, c0, 1, 1).reshape(shape[0], -1, c0, *shape[2:]), 2, -1)

    def from_5hd(x: Values) -> Values:
        return np.moveaxis(x, -1, 2).reshape(shape[0], -1, *shape[2:])[:, : shape[1]]

    formulas = {(_ND, _NZ): to_nz, (_NZ, _ND): from_nz, (_NCHW, _NC1HWC0): to_5hd, (_NC1HWC0, _NCHW): from_5hd}
    if (source, format) not in formulas:
        raise not_supported(f"going from {formats.name_of(source)} to {formats.name_of(format)}", ACLNN)
    result = _move(builder, "TransData", [x], formulas[source, format])
    plain = source if format in formats.PRIVATE else format
    result.layout = result.layout.dense(layout.dtype, shape)._replace(
        format=format, storage_shape=result.layout.shape, original_shape=shape, original_format=plain, view_format=plain
    )
    return result


def _output(rest: Sequence[IntArray | Tensor], count: int) -> Tensor | None:
    """The longer form of a function takes its output first."""
    return rest[0] if len(rest) == count and isinstance(rest[0], Tensor) else None
