"""The built-in operators, each a composite of L0 operators, under the parameters of its phase 1."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.dtypes import DType, Number
from ascendsim.host.ops.headers import require
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.plans import View
from ascendsim.host.ops.tasks import Values

_Build = TypeVar("_Build", bound=Callable[..., None])
_KEEP_DTYPE, _USE_FP16, _USE_FP32_ADD = 0, 2, 4
_MOST_DIMENSIONS = 8
_ANY_RANK = ("Exp", "Cat", "Matmul", "RmsNorm")


class Builtin(NamedTuple):
    header: str
    parameters: str  # in C. Those named `out` or `…Out` are outputs, and `…Ref` is both
    build: Callable[..., None]


BUILTINS: dict[str, Builtin] = {}


def _builtin(name: str, header: str, parameters: str, *, in_place: bool = False) -> Callable[[_Build], _Build]:
    def declare(build: _Build) -> _Build:
        def checked(l0: L0, *arguments: object) -> None:
            rank = max((len(each.shape) for each in arguments if isinstance(each, View)), default=0)
            fits = rank <= _MOST_DIMENSIONS or name in _ANY_RANK
            require(fits, f"a tensor has {rank} dimensions, and {name} takes at most {_MOST_DIMENSIONS}")
            build(l0, *arguments)

        BUILTINS[name] = Builtin(header, parameters, checked)
        if in_place:
            own = parameters.replace("self", "selfRef").removesuffix(", aclTensor* out")
            BUILTINS[f"Inplace{name}"] = Builtin(header, own, lambda l0, x, *rest: checked(l0, x, *rest, x))
        return build

    return declare


_UNARY = "const aclTensor* self, aclTensor* out"
_TENSORS = "const aclTensor* self, const aclTensor* other"
_WITH_SCALAR = "const aclTensor* self, const aclScalar* other"


def _promoted(l0: L0, x: View, y: View | Number, *, inexact: bool = False) -> tuple[View, View | Number]:
    for view in (x, y):
        if isinstance(view, View):
            require(view.dtype in types.NUMBERS, f"the operator does not take {view.dtype}")
    dtype = types.promote(x.dtype, y.dtype) if isinstance(y, View) else types.promote_with_number(x.dtype, y)
    dtype = types.FLOAT if inexact and types.category(dtype) < 2 else dtype
    return l0.cast(x, dtype), l0.cast(y, dtype) if isinstance(y, View) else y


def _check_alpha(alpha: Number, dtype: DType) -> None:
    fits = types.category_of_number(alpha) <= max(types.category(dtype), 1)
    require(fits, f"alpha is a {type(alpha).__name__}, which cannot be cast to {dtype}")


def _deliver(l0: L0, result: View, out: View) -> None:
    fits = types.category(result.dtype) <= types.category(out.dtype)
    require(fits, f"the result is {result.dtype}, which cannot be cast to the output's {out.dtype}")
    l0.view_copy(l0.cast(result, out.dtype), out)


@_builtin("Add", "add", f"{_TENSORS}, const aclScalar* alpha, aclTensor* out", in_place=True)
@_builtin("Adds", "add", f"{_WITH_SCALAR}, const aclScalar* alpha, aclTensor* out", in_place=True)
def add(l0: L0, x: View, y: View | Number, alpha: Number, out: View) -> None:
    x, y = _promoted(l0, x, y)
    _check_alpha(alpha, x.dtype)
    _deliver(l0, l0.add(x, y, alpha), out)


@_builtin("Sub", "sub", f"{_TENSORS}, const aclScalar* alpha, aclTensor* out", in_place=True)
@_builtin("Subs", "sub", f"{_WITH_SCALAR}, const aclScalar* alpha, aclTensor* out", in_place=True)
def sub(l0: L0, x: View, y: View | Number, alpha: Number, out: View) -> None:
    x, y = _promoted(l0, x, y)
    _check_alpha(alpha, x.dtype)
    _deliver(l0, l0.sub(x, y, alpha), out)


@_builtin("Mul", "mul", f"{_TENSORS}, aclTensor* out", in_place=True)
@_builtin("Muls", "mul", f"{_WITH_SCALAR}, aclTensor* out", in_place=True)
def mul(l0: L0, x: View, y: View | Number, out: View) -> None:
    _deliver(l0, l0.mul(*_promoted(l0, x, y)), out)


@_builtin("Div", "div", f"{_TENSORS}, aclTensor* out", in_place=True)
@_builtin("Divs", "div", f"{_WITH_SCALAR}, aclTensor* out", in_place=True)
def div(l0: L0, x: View, y: View | Number, out: View) -> None:
    x, y = _promoted(l0, x, y)
    # Older chips judge the output by the inputs' type, so a quotient of whole numbers may be cut to a whole number.
    if (
        isinstance(y, View)
        and not l0._arch.register_vectors
        and types.category(x.dtype) <= types.category(out.dtype) < 2
    ):
        precise = types.FLOATS[-1] if x.dtype.name == "int32" else types.FLOAT
        l0.view_copy(l0.cast(l0.div(l0.cast(x, precise), l0.cast(y, precise)), out.dtype), out)
    else:
        _deliver(l0, l0.div(*_promoted(l0, x, y, inexact=True)), out)


@_builtin("Cast", "cast", "const aclTensor* self, aclDataType dtype, aclTensor* out")
def cast(l0: L0, x: View, dtype: int, out: View) -> None:
    l0.view_copy(l0.cast(x, types.from_code(dtype)), out)


@_builtin("Abs", "abs", _UNARY)
def absolute(l0: L0, x: View, out: View) -> None:
    l0.view_copy(l0.abs(x), out)


@_builtin("Exp", "exp", _UNARY, in_place=True)
def exp(l0: L0, x: View, out: View) -> None:
    require(
        types.category(x.dtype) != 1 or x.dtype == types.INT64, f"of the integers Exp takes only int64, not {x.dtype}"
    )
    _deliver(l0, l0.exp(x if types.category(x.dtype) >= 2 else l0.cast(x, types.FLOAT)), out)


@_builtin("Relu", "relu", _UNARY, in_place=True)
def relu(l0: L0, x: View, out: View) -> None:
    l0.view_copy(l0.relu(x), out)


@_builtin("Gelu", "gelu", _UNARY)
def gelu(l0: L0, x: View, out: View) -> None:
    l0.view_copy(l0.gelu(x), out)


@_builtin("Softmax", "softmax", "const aclTensor* self, int64_t dim, aclTensor* out")
def softmax(l0: L0, x: View, dim: int, out: View) -> None:
    _deliver(l0, l0.softmax(x, dim), out)


@_builtin(
    "ReduceSum",
    "reduce_sum",
    "const aclTensor* self, const aclIntArray* dims, bool keepDims, aclDataType dtype, aclTensor* out",
)
def reduce_sum(l0: L0, x: View, dims: Sequence[int], keep_dims: bool, dtype: int, out: View) -> None:
    l0.view_copy(l0.reduce_sum(l0.cast(x, types.from_code(dtype)), dims, keep_dims), out)


@_builtin("Cat", "cat", "const aclTensorList* tensors, int64_t dim, aclTensor* out")
def cat(l0: L0, parts: Sequence[View], dim: int, out: View) -> None:
    require(parts, "the list is empty")
    dtype = functools.reduce(types.promote, (part.dtype for part in parts))
    # As in PyTorch, a tensor of shape [0] goes with any other.
    kept = [part for part in parts if part.shape != (0,)] or parts
    _deliver(l0, l0.concat([l0.cast(part, dtype) for part in kept], dim), out)


@_builtin("Matmul", "matmul", "const aclTensor* self, const aclTensor* mat2, aclTensor* out, int8_t cubeMathType")
def matmul(l0: L0, a: View, b: View, out: View, math_type: int) -> None:
    require(_KEEP_DTYPE <= math_type <= _USE_FP32_ADD, f"cubeMathType is 0 to 4, not {math_type}")
    for view in (a, b, out):
        require(view.dtype in types.CUBE_FLOATS, f"Matmul takes float16, bfloat16 and float32, not {view.dtype}")
    dtype = types.promote(a.dtype, b.dtype)
    dtype = types.HALF if dtype == types.FLOAT and math_type == _USE_FP16 else dtype

    def prepare(x: Values) -> Values:
        from ascendsim.isa.basic.cube.arithmetic import Ties, round_to_hf32  # slow to import, and seldom needed

        return round_to_hf32(x, l0._arch, Ties.EVEN)

    rounds = dtype == types.FLOAT and math_type not in (_KEEP_DTYPE, _USE_FP32_ADD)
    l0.view_copy(l0._matmul(l0.cast(a, dtype), l0.cast(b, dtype), out.dtype, prepare if rounds else None), out)


@_builtin(
    "RmsNorm",
    "rms_norm",
    "const aclTensor* x, const aclTensor* gamma, double epsilon, const aclTensor* yOut, const aclTensor* rstdOut",
)
def rms_norm(l0: L0, x: View, gamma: View, epsilon: float, y_out: View, rstd_out: View) -> None:
    y, rstd = l0.rms_norm(x, gamma, epsilon)
    l0.view_copy(y, y_out)
    l0.view_copy(rstd, rstd_out)
