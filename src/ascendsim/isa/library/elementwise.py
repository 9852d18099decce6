"""Mathematics and activations."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import truediv
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.masks import counted, lanes_in_repeat
from ascendsim.isa.basic.vector.operands import Operand, elementwise
from ascendsim.isa.basic.vector.type_sets import ARITHMETIC, FLOATS, HALFWORDS, INTEGERS, REALS
from ascendsim.isa.cpp_types import I8, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, Scalar, bfloat16, bool8, float16, float32, int32, int64
from ascendsim.isa.library import composed
from ascendsim.isa.library.composed import in_steps
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import Matrix, computed, per_block, reading, size_of, writing
from ascendsim.isa.numbers.conversions import RoundMode, round_to_integers
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

_Formula = Callable[..., Any]
_COUNT = "[, uint32_t count]"
_UNARY_OPERANDS = f"const LocalTensor<T>& dst, const LocalTensor<T>& src{TMP}{_COUNT}"
_BINARY_OPERANDS = f"const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1{TMP}{_COUNT}"
_FLOATS = Types(FLOATS)
_ALGORITHMS = ("Sin", "Cos", "Atan", "Erf", "Fmod", "Power")


def mapped(core: Core, name: str, formula: _Formula, count: int | None, dst: LocalTensor, *sources: Any) -> Instruction:
    """Floats are computed in double precision. With no count, the first tensor's size is the count."""
    tensors = [each for each in sources if isinstance(each, LocalTensor)]
    like = tensors[0] if tensors else dst

    def compute(*arrays: Array) -> None:
        *values, result = arrays
        result[...] = formula(*(each if each.dtype.kind in "iub" else each.astype(np.float64) for each in values))

    scalar_type = dst.dtype if like.dtype is bool8 else like.dtype
    operands = [Operand(each) if isinstance(each, LocalTensor) else scalar_type.convert(each) for each in sources]
    lanes = counted(core, lanes_in_repeat(dst.dtype, like.dtype), size_of(like) if count is None else count)
    return elementwise(core, name, lanes, compute, Operand(dst), *operands)


def _each(function: Callable[[float], float]) -> _Formula:
    return lambda x: np.array(list(map(function, x.tolist())))


def _lgamma(x: float) -> float:
    return math.inf if x <= 0 and (math.isinf(x) or x.is_integer()) else math.lgamma(x)


def _digamma(x: Array) -> Array:
    """By reflection, recurrence and the asymptotic series."""
    y = np.where(x < 0, 1 - x, x)
    inverse = (y + 8) ** -2
    series = np.log(y + 8) - 0.5 / (y + 8) - inverse * (1 / 12 - inverse * (1 / 120 - inverse / 252))
    positive = series - sum(1 / (y + step) for step in range(8))
    return np.where(x < 0, np.where(x == np.floor(x), np.nan, positive - np.pi / np.tan(np.pi * x)), positive)


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind not in "iu":
        return np.asarray(np.power(base, exponent))
    return np.where((exponent < 0) & (abs(base) != 1), 0, np.power(base, abs(exponent)))


def _template(name: str, settings: str = REUSE) -> str:
    algorithm = f", const {name}Config& algorithm = default{name}Config" * (name in _ALGORITHMS)
    return f"template <typename T, {settings}{algorithm}> void {name}"


def _declare_unary(name: str, python: str, formula: _Formula, types: Types, head: str = "", dst: str = "T") -> None:
    @library_call(
        f"{head or _template(name)}(const LocalTensor<{dst}>& dst, const LocalTensor<T>& src{TMP}{_COUNT})",
        python,
        types,
    )
    def call(core: Core, dst: LocalTensor, src: LocalTensor, count: int | None = None) -> Instruction:
        return mapped(core, name, formula, count, dst, src)


def _declare_binary(name: str, python: str, formula: _Formula, types: Types, prototype: str = "") -> None:
    @library_call(prototype or f"{_template(name)}({_BINARY_OPERANDS})", python, types)
    def call(core: Core, dst: LocalTensor, src0: Any, src1: Any, count: int | None = None) -> Instruction:
        return mapped(core, name, formula, count, dst, src0, src1)


_UNARY: dict[str, _Formula] = {
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Erf": _each(math.erf),
    "Erfc": _each(math.erfc),
    "Lgamma": _each(_lgamma),
    "Digamma": _digamma,
    "Floor": np.floor,
    "Trunc": np.trunc,
    "Round": lambda x: round_to_integers(x, RoundMode.CAST_RINT),
    "Frac": lambda x: x - np.trunc(x),
    "Ceil": np.ceil,
}
for _name, _formula in _UNARY.items():
    _declare_unary(_name, _name.lower(), _formula, _FLOATS)

_declare_unary("Sign", "sign", np.sign, Types(FLOATS, (*FLOATS, int64)))


def _declare_composed(name: str, steps: _Formula, *, wide: bool, wide_in_registers: bool) -> None:
    @library_call(f"{_template(name)}({_UNARY_OPERANDS})", name.lower(), _FLOATS)
    def call(core: Core, dst: LocalTensor, src: LocalTensor, count: int | None = None) -> Instruction:
        registers = core.arch.register_vectors
        chosen = composed.sinh_by_division if steps is composed.sinh and registers else steps
        return in_steps(core, name, chosen, count, dst, src, wide=wide_in_registers if registers else wide)


for _name in ("Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Log2"):
    _declare_composed(_name, getattr(composed, _name.lower()), wide=True, wide_in_registers=True)
_declare_composed("Sigmoid", composed.sigmoid, wide=False, wide_in_registers=True)
_declare_composed("Log10", composed.log10, wide=False, wide_in_registers=True)
_declare_composed("Silu", composed.swish, wide=False, wide_in_registers=False)
_declare_composed("Log", composed.Value.log, wide=False, wide_in_registers=False)


@library_call(
    f"template <typename T, {REUSE}, const TanhConfig& algorithm = defaultTanhConfig,"
    f" bool compensated = bool(algorithm.algo)> void Tanh({_UNARY_OPERANDS})",
    "tanh",
    _FLOATS,
)
def tanh(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    compensated: bool = False,
) -> Instruction:
    if compensated:
        return mapped(core, "Tanh", np.tanh, count, dst, src)
    return in_steps(core, "Tanh", composed.tanh, count, dst, src, wide=True)


def _declare_gelu(name: str, python: str, steps: _Formula) -> None:
    head = _template(name, "bool highPrecision = false, bool highPerformance = false")

    @library_call(f"{head}({_UNARY_OPERANDS})", python, _FLOATS)
    def call(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        high_precision: bool = False,
        high_performance: bool = False,
    ) -> Instruction:
        divide = composed.by_reciprocal if high_performance and not core.arch.register_vectors else truediv
        return in_steps(core, name, lambda x: steps(x, divide), count, dst, src, wide=high_precision)


_declare_gelu("Gelu", "gelu", composed.gelu)
_declare_gelu("FasterGelu", "faster_gelu", composed.faster_gelu)
_declare_gelu("FasterGeluV2", "faster_gelu_v2", composed.faster_gelu_v2)


@library_call(f"{_template('GeGLU')}({_BINARY_OPERANDS})", "geglu", _FLOATS)
def geglu(core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int | None = None) -> Instruction:
    return in_steps(core, "GeGLU", composed.geglu, count, dst, src0, src1, wide=True)


@library_call(f"{_template('Fmod')}({_BINARY_OPERANDS})", "fmod", _FLOATS)
def fmod(core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int | None = None) -> Instruction:
    if core.arch.register_vectors:
        return mapped(core, "Fmod", np.fmod, count, dst, src0, src1)
    return in_steps(core, "Fmod", composed.fmod, count, dst, src0, src1, wide=True)


_declare_binary("Hypot", "hypot", np.hypot, Types((), (*FLOATS, bfloat16)))
_declare_binary("Xor", "xor", np.bitwise_xor, Types(HALFWORDS))
_declare_binary("ReGlu", "reglu", lambda a, b: a * np.maximum(b, 0), Types((*FLOATS, bfloat16)))
for _sources in (
    "const LocalTensor<T>& src0, const LocalTensor<T>& src1",
    "const LocalTensor<T>& src0, const T& src1",
    "const T& src0, const LocalTensor<T>& src1",
):
    _prototype = f"{_template('Power')}(const LocalTensor<T>& dst, {_sources}{TMP}{_COUNT})"
    _declare_binary("Power", "power", _power, Types((*FLOATS, int32), REALS), _prototype)


# dav-3510's newer calls take a config, which only says whether the source may be overwritten.
def _newer(name: str, types: str = "typename T") -> str:
    return f"template <const ::ascendsim::ReuseConfig& algorithm = ::ascendsim::kNoReuse, {types}> void {name}"


_TWO_TYPES, _ANY = "typename T, typename U", Types((), (bool8, *REALS))
_declare_unary("Rint", "rint", np.rint, Types((), FLOATS), _newer("Rint"))
_declare_unary("BitwiseNot", "bitwise_not", np.invert, Types((), INTEGERS), _newer("BitwiseNot"))
_declare_unary("LogicalNot", "logical_not", np.logical_not, _ANY, _newer("LogicalNot", "typename U, typename T"), "U")
_declare_unary("IsFinite", "is_finite", np.isfinite, _ANY, f"template <{_TWO_TYPES}> void IsFinite", "U")
for _kind in ("Nan", "Inf"):
    _head = _newer(f"Is{_kind}", "typename U, typename T")
    _declare_unary(f"Is{_kind}", f"is_{_kind.lower()}", getattr(np, f"is{_kind.lower()}"), _ANY, _head, "U")
for _kind in ("And", "Or", "Xor"):
    _name, _python = f"Bitwise{_kind}", f"bitwise_{_kind.lower()}"
    _prototype = (
        f"{_newer(_name)}(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,"
        " uint32_t count)"
    )
    _declare_binary(_name, _python, getattr(np, _python), Types((), INTEGERS), _prototype)
    _name, _python = f"Logical{_kind}", f"logical_{_kind.lower()}"
    _prototype = (
        f"{_newer(_name, _TWO_TYPES)}(const LocalTensor<T>& dst, const LocalTensor<U>& src0,"
        " const LocalTensor<U>& src1, uint32_t count)"
    )
    _declare_binary(_name, _python, getattr(np, _python), Types((), [bool8]), _prototype)


@library_call(
    f"template <typename T, uint8_t taylorExpandLevel, {REUSE}> void Exp(const LocalTensor<T>& dst,"
    f" const LocalTensor<T>& src{TMP}, uint32_t count)",
    "exp",
    _FLOATS,
)
def exp(core: Core, dst: LocalTensor, src: LocalTensor, count: int, taylor_expand_level: int = 0) -> Instruction:
    """The level is a hint: every level gives the nearest result here."""
    return mapped(core, "Exp", np.exp, count, dst, src)


@library_call(
    f"{_template('Swish')}(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T& beta)",
    "swish",
    _FLOATS,
)
def swish(core: Core, dst: LocalTensor, src: LocalTensor, count: int, beta: Scalar) -> Instruction:
    return in_steps(core, "Swish", lambda x: composed.swish(x, beta), count, dst, src, wide=False)


@library_call(
    f"{_template('SwiGLU')}(const LocalTensor<T>& dst, const LocalTensor<T>& src0,"
    f" const LocalTensor<T>& src1, float beta{TMP}{_COUNT})",
    "swiglu",
    _FLOATS,
)
def swiglu(
    core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, beta: float, count: int | None = None
) -> Instruction:
    return in_steps(core, "SwiGLU", lambda a, b: a * composed.swish(b, beta), count, dst, src0, src1, wide=True)


@library_call(
    f"template <{_TWO_TYPES}, {REUSE}> void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src,"
    " U scalar, const LocalTensor<uint8_t>& tempBuffer, uint32_t count)",
    "axpy",
    Types([(float16, float16), (float32, float32), (float32, float16)], of=("dst", "src")),
)
def axpy(core: Core, dst: LocalTensor, src: LocalTensor, scalar: Scalar, count: int | None = None) -> Instruction:
    factor, wide = float(src.dtype.convert(scalar)), not core.arch.register_vectors
    return in_steps(core, "Axpy", lambda x, old: x * factor + old, count, dst, src, dst, wide=wide)


@library_call(
    f"{_newer('Fma')}(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,"
    f" const LocalTensor<T>& src2{TMP}, uint32_t count)",
    "fma",
    Types((), FLOATS),
)
def fma(
    core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, src2: LocalTensor, count: int
) -> Instruction:
    return mapped(core, "Fma", lambda a, b, c: a * b + c, count, dst, src0, src1, src2)


@library_call(
    f"{_newer('SinCos')}(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1,"
    f" const LocalTensor<T>& src{TMP}, uint32_t count)",
    "sincos",
    Types((), FLOATS),
)
def sine_and_cosine(
    core: Core, dst0: LocalTensor, dst1: LocalTensor, src: LocalTensor, count: int
) -> Instruction | None:
    writes = [writing(core, each, count, 1) for each in (dst0, dst1)]
    return computed("SinCos", [reading(core, src, count, 1)], writes, lambda x: [np.sin(x), np.cos(x)])


@record(constructors=None)
@dataclass(frozen=True)
class LogicalAndsConfig:
    is_reuse_source: bool = False
    scalar_tensor_index: I8 = 1


def _declare_with_scalar(name: str, python: str, formula: _Formula, sources: str) -> None:
    @library_call(
        "template <const LogicalAndsConfig& config = DEFAULT_LOGICAL_ANDS_CONFIG, typename T, typename U, typename S>"
        f" void {name}(const LocalTensor<T>& dst, {sources}, uint32_t count)",
        python,
        Types((), [bool8]),
    )
    def call(core: Core, dst: LocalTensor, src0: Any, src1: Any, count: int, config: Any = None) -> Instruction | None:
        """Of two tensors, the config says which gives only its first element."""
        if not (isinstance(src0, LocalTensor) and isinstance(src1, LocalTensor)):
            vector, scalar = (src0, src1) if isinstance(src0, LocalTensor) else (src1, src0)
            return mapped(core, name, lambda x: formula(x, scalar != 0), count, dst, vector)
        vector, single = (src0, src1) if (config or LogicalAndsConfig()).scalar_tensor_index else (src1, src0)
        first = Matrix(single.elements(core, 1, align=single.dtype.itemsize), single.dtype, 1, 1)
        reads = [reading(core, vector, count, 1), first]
        return computed(name, reads, [writing(core, dst, count, 1)], lambda x, y: [formula(x, y)])


for _sources in (
    "const LocalTensor<U>& src0, const LocalTensor<S>& src1",
    "const LocalTensor<U>& src0, const S& src1",
    "const U& src0, const LocalTensor<S>& src1",
):
    _declare_with_scalar("LogicalAnds", "logical_ands", np.logical_and, _sources)
    _declare_with_scalar("LogicalOrs", "logical_ors", np.logical_or, _sources)


def _declare_bound(name: str, python: str, formula: _Formula) -> None:
    @library_call(
        f"{_template(name)}(const LocalTensor<T>& dst, const LocalTensor<T>& src{TMP}, T scalar, uint32_t count)",
        python,
        _FLOATS,
    )
    def call(core: Core, dst: LocalTensor, src: LocalTensor, scalar: Scalar, count: int) -> Instruction:
        return mapped(core, name, formula, count, dst, src, scalar)


_declare_bound("ClampMax", "clamp_max", np.minimum)
_declare_bound("ClampMin", "clamp_min", np.maximum)


def clamp(core: Core, dst: LocalTensor, src: LocalTensor, src0: Any, src1: Any, count: int) -> Instruction:
    return mapped(core, "Clamp", lambda x, low, high: np.minimum(np.maximum(x, low), high), count, dst, src, src0, src1)


def where(core: Core, dst: LocalTensor, src0: Any, src1: Any, condition: LocalTensor, count: int) -> Instruction:
    return mapped(core, "Where", np.where, count, dst, condition, src0, src1)


for _first in ("const LocalTensor<T>& src0", "U src0"):
    for _second in ("const LocalTensor<T>& src1", "S src1"):
        _types = ", ".join(
            ["typename T", *(f"typename {each[0]}" for each in (_first, _second) if "Tensor" not in each)]
        )
        _prototype = (
            f"{_newer('Clamp', _types)}(const LocalTensor<T>& dst, const LocalTensor<T>& src, {_first}, {_second},"
            " uint32_t count)"
        )
        library_call(_prototype, "clamp", Types((), REALS))(clamp)
        _prototype = (
            f"template <{_types}, typename V> void Where(const LocalTensor<T>& dst, {_first}, {_second},"
            " const LocalTensor<V>& condition, uint32_t count)"
        )
        library_call(_prototype, "where", _ANY)(where)


def _declare_progression(name: str, python: str) -> None:
    @library_call(
        f"template <typename T> void {name}(const LocalTensor<T>& dst, T first, T step, int32_t count)",
        python,
        Types(ARITHMETIC, REALS),
    )
    def call(core: Core, dst: LocalTensor, first: Scalar, step: Scalar, count: int) -> Instruction:
        if core.arch.register_vectors or dst.dtype.is_int():
            return mapped(core, name, lambda: first + step * np.arange(count), count, dst)
        return mapped(core, name, lambda: _progression(dst.dtype, first, step, count), count, dst)


def _progression(dtype: DataType, first: Scalar, step: Scalar, count: int) -> Array:
    """Each block of the first repeat is the one before plus a step, and so is each later repeat."""
    start, pace = (np.float32(dtype.convert(each)) for each in (first, step))
    values: Array = (start + pace * np.arange(per_block(dtype), dtype=np.float32)).astype(dtype.numpy)
    for times in (8, -(-count // lanes_in_repeat(dtype))):
        rows = np.full((times, len(values)), pace * len(values), dtype.numpy)
        rows[0] = values
        values = np.add.accumulate(rows).reshape(-1)
    return values[:count]


_declare_progression("Arange", "arange")
_declare_progression("ArithProgression", "arith_progression")
