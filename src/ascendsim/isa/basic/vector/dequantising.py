"""The DEQSCALE register, and the conversions that scale by it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from ascendsim.isa.basic.vector.forms import SET_MASK, repeat_parameters, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import BLOCK_BYTES, Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, UnaryRepeatParams, elementwise, idle, lane_spread
from ascendsim.isa.cpp_types import Cpp, record
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import float16, int8, int16, int32, uint8, uint64
from ascendsim.isa.numbers import halves
from ascendsim.isa.numbers.conversions import Array
from ascendsim.isa.numbers.native import loop
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.lowering import Lowered, Lowering
from ascendsim.machine.problems.undefined import UnsetScale

DEQ_SCALE = "dequantisation scale"
_GROUPS = 16  # one set of parameters for each int16 of a block
_OFFSET_SHIFT, _SIGN_SHIFT = 37, 46
_SCALE_BITS = 0xFFFF_E000  # the chip keeps ten bits of a float's fraction


@record()
@dataclass
class VdeqInfo:
    vdeq_scale: Annotated[tuple[float, ...], Cpp("float", length=_GROUPS)] = (0.0,) * _GROUPS
    vdeq_offset: Annotated[tuple[int, ...], Cpp("int16_t", length=_GROUPS)] = (0,) * _GROUPS
    vdeq_sign_mode: Annotated[tuple[bool, ...], Cpp("bool", length=_GROUPS)] = (False,) * _GROUPS


@scalar_call("void SetDeqScale(half scale)", python="set_deq_scale", on=CoreKind.VECTOR)
def set_half_scale(core: Core, scale: float) -> None:
    core.modes.set(DEQ_SCALE, float16.to_bits(scale))


@scalar_call("void SetDeqScale(float scale, int16_t offset, bool signMode)", python="set_deq_scale", on=CoreKind.VECTOR)
def set_scale(core: Core, scale: float, offset: int, sign_mode: bool) -> None:
    core.modes.set(DEQ_SCALE, _parameters(scale, offset, sign_mode))


@scalar_call(
    f"template <typename T> void SetDeqScale({tensors('vdeq')}, const VdeqInfo& vdeqInfo)",
    python="set_deq_scale",
    on=CoreKind.VECTOR,
    types=Types([uint64]),
)
def set_scales(core: Core, vdeq: LocalTensor, vdeq_info: VdeqInfo) -> None:
    words = np.array(
        list(map(_parameters, vdeq_info.vdeq_scale, vdeq_info.vdeq_offset, vdeq_info.vdeq_sign_mode)), np.uint64
    )
    table = vdeq.elements(core, _GROUPS, write=True)
    core.issue(Instruction("SetDeqScale", (), (table,), lambda: table.store(words), site=core.site))
    core.modes.set(DEQ_SCALE, vdeq.offset // BLOCK_BYTES)


def _parameters(scale: float, offset: int, signed: bool) -> int:
    return int(np.float32(scale).view(np.uint32)) | (int(offset) & 0x1FF) << _OFFSET_SHIFT | bool(signed) << _SIGN_SHIFT


def _register(core: Core) -> int:
    value: int | None = core.modes.get(DEQ_SCALE, None)
    if value is None:
        raise Fault(UnsetScale())
    return value


def half_scale(core: Core) -> np.float64:
    return np.float64(float16.from_bits(_register(core) & 0xFFFF))


def _dequantise(source: Array, scale: Any, result: Array) -> None:
    result[...] = source * scale


def _expand_dequantise(lowering: Lowering, source: Array, scale: Any, result: Array) -> bool:
    if halves.NARROW is None or source.dtype != np.int32 or result.dtype != np.float16:
        return False
    odd = lowering.scratch(result.size, np.float32)
    is_scaled = lowering.add_loop(loop("scale_to_odd_float"), source, scale, odd)
    return is_scaled and lowering.add_loop(halves.NARROW, odd, result)


dequantise = Lowered(_dequantise, _expand_dequantise)


def _to_bytes(core: Core, lanes: Lanes, dst: Operand, src: Operand, per_lane: bool, high_half: bool) -> Instruction:
    """Each block of int16 becomes one half of a block."""
    if not lanes.total:
        return idle("CastDequant", lanes)
    register = _register(core)
    source = src.region(core, lanes)
    repeat, lane = np.divmod(lanes.numbers(), lanes.width)
    block, group = np.divmod(lane, _GROUPS)
    pitch = 8 if dst.repeat_stride is None else dst.repeat_stride
    offsets = (repeat * pitch + block * dst.block_stride) * BLOCK_BYTES + group + _GROUPS * high_half
    written = dst.tensor.scattered(core, offsets, 1, write=True)
    table = LocalTensor.at(uint64, TPosition.VECCALC, (register & 0x3FFF) * BLOCK_BYTES)
    reads = [source, table.elements(core, _GROUPS)] if per_lane else [source]

    def run() -> None:
        words = reads[1].load(np.uint64)[group] if per_lane else np.array([register], np.uint64)
        scale = (words & _SCALE_BITS).astype(np.uint32).view(np.float32)
        offset = ((words >> _OFFSET_SHIFT & 0x1FF).astype(np.int32) ^ 256) - 256
        low = -128 * (words >> _SIGN_SHIFT & 1).astype(np.int32)
        scaled = np.clip(np.rint(source.load(np.int16) * scale), -256, 255) + offset
        written.store(np.clip(scaled, low, low + 255).astype(np.int16).astype(np.uint8))

    spread = lane_spread(written.size, lanes.total, [src])
    return Instruction(
        "CastDequant", reads, (written,), run, PipeId.V, lambda undefined: spread(undefined[:1]), modes=lanes.modes
    )


def _cast(core: Core, lanes: Lanes, dst: Operand, src: Operand, per_lane: bool, high_half: bool) -> Instruction:
    if src.tensor.dtype is int16:
        return _to_bytes(core, lanes, dst, src, per_lane, high_half)
    return elementwise(core, "CastDequant", lanes, dequantise, dst, src, half_scale(core))


def cast_dequant(
    core: Core, dst: LocalTensor, src: LocalTensor, count: int, is_vec_deq: bool = True, half_block: bool = True
) -> Instruction:
    lanes = counted(core, lanes_in_repeat(src.dtype), count)
    return _cast(core, lanes, Operand(dst), Operand(src), is_vec_deq, half_block)


def cast_dequant_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(src.dtype), mask, repeat_times, is_set_mask)
    return _cast(core, lanes, *repeat_params.operands(dst, src), is_vec_deq, half_block)


_TYPES = Types([(float16, int32), (int8, int16), (uint8, int16)], of=("dst", "src"))
for _name, _python in (("CastDequant", "cast_dequant"), ("CastDeq", "cast_deq")):
    _call = f"bool isVecDeq = true, bool halfBlock = true> void {_name}({tensors('dst')}, {tensors('src', of='U')}"
    vector_instruction(f"template <typename T, typename U, {_call}, uint32_t count)", python=_python, types=_TYPES)(
        cast_dequant
    )
    vector_instruction(
        f"template <typename T, typename U, {SET_MASK}, {_call}, {repeat_parameters('Unary')})",
        length="int32_t",
        python=_python,
        types=_TYPES,
    )(cast_dequant_masked)
