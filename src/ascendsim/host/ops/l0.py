"""The low-level operators, from which composite operators are planned."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.dtypes import DType, Number
from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.objects import Layout, Shape
from ascendsim.host.ops.plans import ABSOLUTE, WORKSPACE, Buffer, Plan, Step, View, place_temporaries, temporary
from ascendsim.host.ops.tasks import Computation, Formula, Values
from ascendsim.machine.chips import Arch
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.sqe import SqeType

_GELU_SCALE = 2 * math.sqrt(2 / math.pi)


class L0:
    """Each method adds a step to the plan and gives its result, which lies in the workspace."""

    def __init__(self, operator: str, arch: Arch) -> None:
        self._operator, self._arch = operator, arch
        self._steps: list[Step] = []
        self._invalid_because = self._never_repeats = ""
        self._relations: list[View] = []
        self._view_copies: list[tuple[View, View]] = []

    def contiguous(self, x: View) -> View:
        return x if x._layout.is_contiguous else self._add("Contiguous", [x], x.dtype, x.shape, _same)

    def cast(self, x: View, dtype: DTypeLike) -> View:
        wanted, x = np.dtype(dtype), self.contiguous(x)
        types.code_of(wanted)
        is_possible = x.dtype == wanted or not (x.dtype.names or wanted.names)
        require(is_possible, f"Cast of {x} to {types.name_of(wanted)} is not supported")
        return x if x.dtype == wanted else self._add("Cast", [x], wanted, x.shape, lambda x: types.converted(x, wanted))

    def view_copy(self, source: View, destination: View) -> None:
        """Writes a result to one of the caller's tensors. Where it can, the last step writes there instead."""
        require(
            source.shape == destination.shape,
            f"the output has shape {list(destination.shape)}, not {list(source.shape)}",
        )
        require(source.dtype == destination.dtype, f"the output is {destination.dtype}, not {source.dtype}")
        layout, last = destination._layout, self._steps[-1] if self._steps else None
        require(not layout.repeats_elements, "an output has a stride of 0")
        is_fresh = isinstance(last, Computation) and source in last.outputs and source._buffer.base == WORKSPACE
        if is_fresh and layout.is_contiguous and destination._buffer.base != WORKSPACE:
            self.relate(destination, source)
            source._buffer.base = destination._buffer.base
            source._buffer.offset = destination._buffer.offset + layout.offset * layout.dtype.itemsize
        else:
            self._view_copies.append((source, destination))
            self._compute("ViewCopy", [source], [destination], _same, _same)

    def add(self, x: View, y: View | Number, alpha: Number = 1) -> View:
        if alpha == 1:
            return self._elementwise("Add", np.add, x, y)
        return self._elementwise("Axpy", lambda x, y, alpha: x + y * alpha, x, y, alpha)

    def sub(self, x: View, y: View | Number, alpha: Number = 1) -> View:
        if x.dtype == types.BOOL:
            return self._elementwise("Sub", lambda x, y: x != y * bool(alpha), x, y)
        return self._elementwise("Sub", np.subtract, x, y) if alpha == 1 else self.add(x, y, -alpha)

    def mul(self, x: View, y: View | Number) -> View:
        return self._elementwise("Mul", np.multiply, x, y)

    def div(self, x: View, y: View | Number) -> View:
        _accept("RealDiv", x, _INEXACT)
        return self._elementwise("RealDiv", np.divide, x, y)

    def abs(self, x: View) -> View:
        _accept("Abs", x, (*types.REALS, np.dtype(np.complex64)))
        if x.dtype.kind == "c":
            return self._add(
                "ComplexAbs", [self.contiguous(x)], types.FLOAT, x.shape, lambda z: np.abs(z.astype(np.complex128))
            )
        return self._elementwise("Abs", np.abs, x)

    def exp(self, x: View) -> View:
        _accept("Exp", x, _INEXACT)
        return self._elementwise("Exp", np.exp, x)

    def relu(self, x: View) -> View:
        _accept("Relu", x, (*types.CUBE_FLOATS, *(each for each in types.INTEGERS if each != np.int16)))
        return self._elementwise("Relu", np.maximum, x, 0)

    def gelu(self, x: View) -> View:
        _accept("Gelu", x, types.CUBE_FLOATS)
        return self._elementwise("Gelu", lambda x: x / (1 + np.exp(-_GELU_SCALE * (x + 0.044715 * x * x * x))), x)

    def softmax(self, x: View, dim: int) -> View:
        _accept("Softmax", x, types.FLOATS)
        axes = axes_of(len(x.shape), [dim])

        def softmax(x: Values) -> Values:
            powers = np.exp(types.wide(x) - types.wide(x).max(axes, keepdims=True))
            return np.asarray(powers / powers.sum(axes, keepdims=True))

        return self._add(
            "SoftmaxV2", [self.contiguous(x)], x.dtype, x.shape, softmax, lambda x: x.any(axes, keepdims=True)
        )

    def reduce_sum(self, x: View, dims: Sequence[int] = (), keep_dims: bool = False) -> View:
        """Over all dimensions if `dims` is empty."""
        _accept("ReduceSum", x, types.NUMBERS)
        axes = axes_of(len(x.shape), dims or range(len(x.shape)))
        shape = [1 if axis in axes else count for axis, count in enumerate(x.shape) if keep_dims or axis not in axes]
        return self._add(
            "ReduceSum",
            [self.contiguous(x)],
            x.dtype,
            shape,
            lambda x: x.sum(axes, types.widened(x.dtype), keepdims=keep_dims),
            lambda x: x.any(axes, keepdims=keep_dims),
        )

    def concat(self, parts: Sequence[View], dim: int) -> View:
        require(parts and parts[0].shape, "there is nothing with a dimension to concatenate")
        first, (axis,) = parts[0], axes_of(len(parts[0].shape), [dim])
        others = {(part.dtype, len(part.shape), part.shape[:axis], part.shape[axis + 1 :]) for part in parts}
        require(len(others) == 1, f"{list(parts)} differ in more than dimension {axis}")
        shape = (*first.shape[:axis], sum(part.shape[axis] for part in parts), *first.shape[axis + 1 :])

        def join(*parts: Values) -> Values:
            return np.concatenate(parts, axis)

        return self._add("ConcatD", [self.contiguous(part) for part in parts], first.dtype, shape, join, join)

    def matmul(self, a: View, b: View) -> View:
        return self._matmul(a, b, a.dtype)

    def rms_norm(self, x: View, gamma: View, epsilon: float) -> tuple[View, View]:
        """The result, and the reciprocal of each root mean square."""
        _accept("RmsNorm", x, types.CUBE_FLOATS)
        require(gamma.dtype in (x.dtype, types.FLOAT), f"gamma is {gamma.dtype}, and x is {x.dtype}")
        kept = len(x.shape) - len(gamma.shape)
        require(gamma.shape and x.shape[kept:] == gamma.shape, f"gamma, {gamma}, is not the last dimensions of {x}")
        require(gamma.size, "gamma is empty")
        axes = tuple(range(kept, len(x.shape)))
        y, rstd = temporary(x.dtype, x.shape), temporary(types.FLOAT, x.shape[:kept] + (1,) * len(axes))

        def normalise(x: Values, gamma: Values) -> tuple[Values, Values]:
            scale = 1 / np.sqrt(np.square(types.wide(x)).mean(axes, keepdims=True) + np.float32(epsilon))
            return types.wide(x) * scale * types.wide(gamma), scale

        def undefined(x: Values, gamma: Values) -> tuple[ArrayLike, ArrayLike]:
            return x.any(axes, keepdims=True) | gamma, x.any(axes, keepdims=True)

        self._compute("RmsNorm", [self.contiguous(x), self.contiguous(gamma)], [y, rstd], normalise, undefined)
        return y, rstd

    def copy_to_npu(self, values: ArrayLike) -> View:
        """Host values, copied in the stream's order. The executor is not repeatable."""
        self._never_repeats = "CopyToNpu (host to device)"
        return self._constant("CopyToNpu", values)

    def copy_to_npu_sync(self, values: ArrayLike) -> View:
        """Host values, as of phase 1. The executor is neither cached nor repeatable."""
        self.abandon_cache("CopyToNpuSync")
        return self._constant("CopyToNpuSync", values)

    def copy_npu_to_npu(self, x: View) -> View:
        """A copy by DMA. The executor is not repeatable."""
        self._never_repeats = "CopyNpuToNpu (device to device)"
        return self._add("CopyNpuToNpu", [self.contiguous(x)], x.dtype, x.shape, _same, engine=SqeType.SDMA)

    def random_uniform(self, shape: Sequence[int], seed: int) -> View:
        """Floats in [0, 1), as a DSA task; not hardware's sequence. The executor is neither cached nor repeatable."""
        self.abandon_cache("a DSA random-number task")
        values = np.random.default_rng(seed).random(tuple(shape), np.float32)
        return self._add("DSARandomUniform", [], types.FLOAT, shape, lambda: values, engine=SqeType.DSA)

    def device_tensor(self, address: int, shape: Sequence[int], dtype: DTypeLike) -> View:
        """Device memory that the caller did not pass. An executor that uses it is not repeatable."""
        return View(Buffer(ABSOLUTE, address), Layout.dense(np.dtype(dtype), shape))

    def abandon_cache(self, reason: str) -> None:
        """For a plan that holds for this call only, such as one whose output's shape depends on the data."""
        self._invalid_because = self._invalid_because or reason

    def relate(self, *tensors: View) -> None:
        """Adds to the list of (output, intermediate) pairs, which a repeatable executor checks."""
        self._relations += tensors

    def _matmul(self, a: View, b: View, dtype: DType, rounding: Formula | None = None) -> View:
        prepare = rounding or types.wide
        _accept("MatMul", a, types.CUBE_FLOATS)
        require(a.dtype == b.dtype, f"MatMul takes one type, not {a.dtype} and {b.dtype}")
        require(a.shape and b.shape and a.shape[-1] == b.shape[-2:][0], f"{a} and {b} cannot be multiplied")
        batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
        shape = batch + a.shape[-2:-1] + (b.shape[-1:] if len(b.shape) > 1 else ())
        return self._add(
            "BatchMatMul" if batch else "MatMul",
            [self.contiguous(a), self.contiguous(b)],
            dtype,
            shape,
            lambda a, b: prepare(a) @ prepare(b),
            lambda a, b: (a @ np.ones(b.shape, np.float32) + np.ones(a.shape, np.float32) @ b) > 0,
            SqeType.CUBE_KERNEL,
        )

    def _constant(self, name: str, values: ArrayLike) -> View:
        array = np.array(values)
        types.code_of(array.dtype)
        return self._add(name, [], array.dtype, array.shape, lambda: array, engine=SqeType.HOST_DMA)

    def _elementwise(self, name: str, formula: Formula, x: View, *others: View | Number) -> View:
        _accept(name, x, types.NUMBERS)
        views = [x, *(other for other in others if isinstance(other, View))]
        require(all(view.dtype == x.dtype for view in views), f"{name} takes one type, not {views}")
        shape, wide = broadcast_shapes(*(view.shape for view in views)), types.widened(x.dtype)
        numbers = [types.converted(np.asarray(other), wide) for other in others if not isinstance(other, View)]
        inputs = [self.contiguous(view) for view in views]
        return self._add(name, inputs, x.dtype, shape, lambda *arrays: formula(*map(types.wide, arrays), *numbers))

    def _add(
        self,
        name: str,
        inputs: Sequence[View],
        dtype: DType,
        shape: Sequence[int],
        compute: Formula,
        undefined: Formula | None = None,
        engine: SqeType = SqeType.VECTOR_KERNEL,
    ) -> View:
        result = temporary(dtype, shape)
        self._compute(name, inputs, [result], compute, undefined or any_of, engine)
        return result

    def _compute(
        self,
        name: str,
        inputs: Sequence[View],
        outputs: Sequence[View],
        compute: Formula,
        undefined: Formula,
        engine: SqeType = SqeType.VECTOR_KERNEL,
        condition: View | None = None,
    ) -> None:
        if outputs[0].size:
            self._steps.append(
                Computation(name, self._operator, inputs, outputs, compute, undefined, engine, condition)
            )

    def _finish(self, *, is_individual: bool = False) -> Plan:
        size = place_temporaries(self._steps)
        return Plan(
            tuple(self._steps), size, is_individual, self._invalid_because, self._refusal(), tuple(self._view_copies)
        )

    def _refusal(self) -> str:
        if len(self._relations) % 2:
            return f"its tensor relation list has {len(self._relations)} entries, and must hold pairs"
        if self._never_repeats:
            return f"it launches {self._never_repeats}, which never repeats"
        for step in self._steps:
            if any(view._buffer.base == ABSOLUTE for view in step.views):
                return f"{step.name} uses a device tensor that is neither in the workspace nor the caller's"
        return ""


_INEXACT = [dtype for dtype in types.NUMBERS if types.category(dtype) >= 2]


def _accept(name: str, x: View, dtypes: Sequence[DType]) -> None:
    if x.dtype not in dtypes:
        raise CallError(Status.PARAM_INVALID, f"{name} takes {', '.join(map(str, dtypes))}, not {x.dtype}")


def axes_of(count: int, dims: Sequence[int]) -> Shape:
    """Of a tensor with `count` dimensions. One with none takes 0 and -1."""
    rank = max(count, 1)
    for dim in dims:
        require(-rank <= dim < rank, f"dimension {dim} is outside {-rank} to {rank - 1}")
    require(len({dim % rank for dim in dims}) == len(dims), f"a dimension is twice in {list(dims)}")
    return tuple(dim % rank for dim in dims) if count else ()


def broadcast_shapes(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise CallError(Status.PARAM_INVALID, f"the shapes {listed} do not broadcast") from None


def _same(x: Values) -> Values:
    return x


def any_of(*masks: Values) -> Values:
    return functools.reduce(np.logical_or, masks)
