"""Declares the forms of an elementwise call: a count, a number of leading lanes in each repeat, a bit for each lane."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ascendsim.isa.basic.vector.masks import Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import (
    BinaryRepeatParams,
    Formula,
    Number,
    Operand,
    Single,
    Taint,
    UnaryRepeatParams,
    elementwise,
)
from ascendsim.isa.basic.vector.precision import flushing
from ascendsim.isa.basic.vector.saturation import saturating
from ascendsim.isa.cpp_types import I8, record
from ascendsim.isa.declare import Choice, Types, instruction
from ascendsim.isa.dtypes import DataType, Scalar, complex32, uint16
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

SET_MASK = "bool isSetMask = true"
# As the vendor declares it: kernels pass these functions as template arguments, which need the exact type.
_COUNT = "const int32_t& count"


@record(constructors=None, members="template <typename C = BinaryConfig> static constexpr C kDefault{};")
@dataclass(frozen=True)
class BinaryConfig:
    scalar_tensor_index: I8 = 1  # which of two tensors stands for the scalar


_SECOND_IS_SCALAR = BinaryConfig()


@dataclass(frozen=True)
class Family:
    name: str
    python: str
    formula: Callable[..., Formula]  # from the destination's type, or if `mixed`, from it and the sources'
    dav2201: Sequence[Choice]
    dav3510: Sequence[Choice] | None = None
    config: type | None = None  # the record that chooses its precision on dav-3510
    mixed: bool = False  # types are pairs: the destination's and the sources'
    accumulates: bool = False  # the destination is also the formula's last source
    setting: Callable[[Core], Any] | None = None  # gives a last source from the core's registers
    overflows: bool = False  # its integer results can, and saturate if the core is set to
    count_only: bool = False
    taint: Taint = Taint.LANES
    in_registers: Callable[..., Formula] | None = None  # the formula where tensor calls are made of register calls
    of_core: bool = False  # the formulas take the core first
    check: Callable[[Core, DataType, Scalar], None] | None = None  # of the scalar
    # Wider types that dav-2201 lets into the count form, but treats as 16-bit: the count has to be doubled.
    as_halfwords: Sequence[DataType] = ()

    def types(self, source: str, *, with_mask: bool, only_3510: bool = False) -> Types:
        dav3510 = self.dav2201 if self.dav3510 is None else self.dav3510
        return Types(
            () if only_3510 else [*self.dav2201, *(() if with_mask else self.as_halfwords)],
            [choice for choice in dav3510 if not with_mask or has_mask_form(choice)],
            of=("dst", source) if self.mixed else ("dst",),
        )

    def work(self, core: Core, lanes: Lanes, config: Any, dst: Operand, *sources: Any) -> Instruction:
        dtype = dst.tensor.dtype
        make = self.in_registers if self.in_registers and core.arch.register_vectors else self.formula
        formula = make(*[core] * self.of_core, dtype, *([sources[0].tensor.dtype] if self.mixed else []))
        if self.config is not None:
            formula = flushing(core, config or self.config(), dtype, formula)
        formula = saturating(core, dtype, formula, integers=self.overflows)
        more = [dst] * self.accumulates + ([] if self.setting is None else [self.setting(core)])
        taint = Taint.LANES if self.taint is Taint.DIFFERENCE and dtype.numpy.kind not in "iu" else self.taint
        return elementwise(core, self.name, lanes, formula, dst, *sources, *more, taint=taint)

    def scalar(self, core: Core, dtype: DataType, value: Scalar) -> Any:
        if self.check is None:
            return Number(value, dtype)
        self.check(core, dtype, value)
        return dtype.convert(value)


def has_mask_form(choice: Choice) -> bool:
    """The mask register has a bit for each lane of 16 or 32 bits."""
    dtypes = choice if isinstance(choice, tuple) else (choice,)
    return max(dtype.bits for dtype in dtypes) in (16, 32) and complex32 not in dtypes


def vector_instruction(
    prototype: str, length: str = "uint64_t", **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare a vector core's instruction; with MASK among its parameters, once as a `length` and once as bits."""

    def declare(function: Callable[..., Any]) -> Callable[..., Any]:
        for form in (f"{length} mask", "const uint64_t mask[2]")[: 1 + (" MASK," in prototype)]:
            instruction(prototype.replace(" MASK,", f" {form},"), on=CoreKind.VECTOR, **options)(function)
        return function

    return declare


def tensors(*names: str, of: str = "T") -> str:
    return ", ".join(f"const LocalTensor<{of}>& {name}" for name in names)


def declare_unary(family: Family) -> None:
    def by_count(core: Core, dst: LocalTensor, src: LocalTensor, count: int, config: Any = None) -> Instruction:
        lanes = counted(core, lanes_in_repeat(dst.dtype, src.dtype), count)
        return family.work(core, lanes, config, Operand(dst), Operand(src))

    def by_mask(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
        config: Any = None,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(dst.dtype, src.dtype), mask, repeat_times, is_set_mask)
        return family.work(core, lanes, config, *repeat_params.operands(dst, src))

    _declare_both(family, ["src"], "", "Unary", by_count, by_mask)


def declare_binary(family: Family) -> None:
    def by_count(
        core: Core,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int,
        is_set_mask: bool = True,
        config: Any = None,
    ) -> Instruction:
        if dst.dtype in family.as_halfwords and core.arch.bitwise_in_halfwords:
            dst, src0, src1 = dst.viewed(uint16), src0.viewed(uint16), src1.viewed(uint16)
        lanes = counted(core, lanes_in_repeat(dst.dtype, src0.dtype), count, is_set_mask)
        return family.work(core, lanes, config, Operand(dst), Operand(src0), Operand(src1))

    def by_mask(
        core: Core,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: BinaryRepeatParams,
        is_set_mask: bool = True,
        config: Any = None,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(dst.dtype, src0.dtype), mask, repeat_times, is_set_mask)
        return family.work(core, lanes, config, *repeat_params.operands(dst, src0, src1))

    _declare_both(family, ["src0", "src1"], "", "Binary", by_count, by_mask)


def declare_with_scalar(family: Family, *, flexible: bool = False) -> None:
    """A tensor and a scalar. If `flexible`, dav-3510 also takes the scalar first, or from a tensor."""

    def by_count(
        core: Core, dst: LocalTensor, src: LocalTensor, scalar: Scalar, count: int, is_set_mask: bool = True
    ) -> Instruction:
        lanes = counted(core, lanes_in_repeat(dst.dtype, src.dtype), count, is_set_mask)
        return family.work(core, lanes, None, Operand(dst), Operand(src), family.scalar(core, src.dtype, scalar))

    def by_mask(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        scalar: Scalar,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(dst.dtype, src.dtype), mask, repeat_times, is_set_mask)
        return family.work(core, lanes, None, *repeat_params.operands(dst, src), family.scalar(core, src.dtype, scalar))

    if not flexible:
        _declare_both(family, ["src"], ", const S& scalar", "Unary", by_count, by_mask)
        return
    _declare_flexible(family, f"{tensors('src', of='D')}, const S& scalar", by_count, by_mask, only_3510=False)
    _declare_scalar_first(family)
    _declare_scalar_in_tensor(family)


def _declare_scalar_first(family: Family) -> None:
    def by_count(
        core: Core, dst: LocalTensor, scalar: Scalar, src: LocalTensor, count: int, is_set_mask: bool = True
    ) -> Instruction:
        lanes = counted(core, lanes_in_repeat(dst.dtype), count, is_set_mask)
        return family.work(core, lanes, None, Operand(dst), Number(scalar, src.dtype), Operand(src))

    def by_mask(
        core: Core,
        dst: LocalTensor,
        scalar: Scalar,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times, is_set_mask)
        result, source = repeat_params.operands(dst, src)
        return family.work(core, lanes, None, result, Number(scalar, src.dtype), source)

    _declare_flexible(family, f"const S& scalar, {tensors('src', of='D')}", by_count, by_mask)


def _declare_scalar_in_tensor(family: Family) -> None:
    def by_count(
        core: Core,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int,
        is_set_mask: bool = True,
        config: BinaryConfig = _SECOND_IS_SCALAR,
    ) -> Instruction:
        lanes = counted(core, lanes_in_repeat(dst.dtype), count, is_set_mask)
        return family.work(core, lanes, None, Operand(dst), *one_as_scalar(config, Operand(src0), Operand(src1)))

    def by_mask(
        core: Core,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
        config: BinaryConfig = _SECOND_IS_SCALAR,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times, is_set_mask)
        result, first = repeat_params.operands(dst, src0)
        return family.work(core, lanes, None, result, *one_as_scalar(config, first, first._replace(tensor=src1)))

    _declare_flexible(family, tensors("src0", "src1", of="D"), by_count, by_mask)


def one_as_scalar(config: BinaryConfig, first: Operand, second: Operand) -> tuple[Operand | Single, Operand | Single]:
    return (Single(first.tensor), second) if config.scalar_tensor_index == 0 else (first, Single(second.tensor))


def _declare_flexible(
    family: Family, sources: str, by_count: Callable[..., Any], by_mask: Callable[..., Any], only_3510: bool = True
) -> None:
    has_scalar = "S&" in sources
    head = (
        f"template <typename T = void, {SET_MASK}, {config_parameter(BinaryConfig)}, typename D"
        f"{', typename S' * has_scalar}> void {family.name}({tensors('dst', of='D')}, {sources}"
    )
    # Where the scalar is a number, its place is plain without the config.
    options: dict[str, Any] = {"python": family.python, "hints": ["config"] * has_scalar}
    types = family.types("", with_mask=False, only_3510=only_3510)
    vector_instruction(f"{head}, {_COUNT})", types=types, **options)(by_count)
    types = family.types("", with_mask=True, only_3510=only_3510)
    vector_instruction(f"{head}, {repeat_parameters('Unary')})", types=types, **options)(by_mask)


def config_parameter(config: type) -> str:
    return f"const {config.__name__}& config = {config.__name__}::kDefault<>"


def repeat_parameters(kind: str) -> str:
    return f"MASK, uint8_t repeatTimes, const {kind}RepeatParams& repeatParams"


def _declare_both(
    family: Family,
    sources: Sequence[str],
    scalar: str,
    kind: str,
    by_count: Callable[..., Any],
    by_mask: Callable[..., Any],
) -> None:
    types = ["typename T", *["typename U"] * family.mixed]
    config = [config_parameter(family.config)] if family.config else []
    deduced = ["typename S"] * bool(scalar)
    call = f"void {family.name}({tensors('dst')}, {tensors(*sources, of='U' if family.mixed else 'T')}{scalar}"
    forms = [(by_count, [*config, *[SET_MASK] * (kind == "Binary" or bool(scalar))], _COUNT)]
    if not family.count_only:
        forms.append((by_mask, [SET_MASK, *config], repeat_parameters(kind)))
    for function, settings, extent in forms:
        vector_instruction(
            f"template <{', '.join([*types, *settings, *deduced])}> {call}, {extent})",
            python=family.python,
            types=family.types(sources[0], with_mask=function is by_mask),
        )(function if family.config or scalar else _without_config(function))


def _without_config(function: Callable[..., Any]) -> Callable[..., Any]:
    """Both front ends go by a function's signature, and most families take no config."""
    signature = inspect.signature(function)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "config"]
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return function
