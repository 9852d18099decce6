"""The barriers, flags and reserved UB inside library calls, and which of their operands must lie apart.

Without registers, a call is many vector instructions with barriers between them. Where a barrier at its start or end
depends on the type or the shape, none is assumed.
"""

from __future__ import annotations

from types import SimpleNamespace

from ascendsim.isa.basic.inner_steps import with_scalar_start
from ascendsim.isa.basic.scratch import using_reserve
from ascendsim.isa.basic.sync.inner import barrier, flag, with_steps, with_wait_inside
from ascendsim.isa.basic.vector.overlaps import require_apart, require_other_start
from ascendsim.isa.declare import refines
from ascendsim.isa.dtypes import float32
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.inner import Overlap, Overlapping
from ascendsim.machine.regions import Region, any_overlap

S, V = PipeId.S, PipeId.V


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ONE_STEP = _names("ClampMax ClampMin Log UnPad")
_BARRIER_FIRST = _names("Fmod SelectWithBytesMask Sigmoid SoftmaxFlash SoftmaxFlashV3 TopK")
_BARRIER_LAST = _names("""
    Acosh Asin Asinh Atan Ceil Cos Cosh Digamma Erf Erfc Fmod Frac Power Sign Sin Sinh Tan Tanh Trunc Xor
    FasterGelu FasterGeluV2 GeGLU Gelu ReGlu Sigmoid Silu SwiGLU Swish
    LogSoftMax SoftMax SoftmaxFlashV2 SoftmaxFlashV3 SoftmaxGradFront
    BatchNorm DeepNorm LayerNormGrad LayerNormGradBeta Normalize RmsNorm WelfordFinalize WelfordUpdate
    CumSum ReduceAll ReduceAny ReduceMean ReduceProd ReduceXorSum Sum
    AscendAntiQuant AscendDequant AscendQuant DropOut SelectWithBytesMask TransData
""")
_SCALAR_WAITS_INSIDE = _names("GroupNorm Normalize ReduceXorSum")
_USE_THE_RESERVE = _names("Digamma DropOut LayerNorm Lgamma Power SelectWithBytesMask Sign")
_PROGRESSIONS = _names("Arange ArithProgression")

# The reference lets these write over a source, or says nothing about it.
_MAY_OVERLAP = _names("""
    Round Trunc Gelu FasterGelu FasterGeluV2 Sum Mean CumSum Pad UnPad Transpose DropOut Select SelectWithBytesMask
    SoftMax SimpleSoftMax SoftmaxFlash SoftmaxFlashV2 SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront AscendQuant
    BatchNorm DeepNorm GroupNorm LayerNorm LayerNormGrad LayerNormGradBeta RmsNorm
""")
# Without registers these keep a step in the destination, and then read that source again.
_REREAD = {"Silu": "src", "Swish": "src"}
_REREAD_IN_FLOAT = {"Frac": "src", "GeGLU": "src0 src1", "SwiGLU": "src0 src1", "ReGlu": "src0"}


@refines()
def order(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    name = given.call
    if core.arch.register_vectors:
        return
    if name in _PROGRESSIONS:
        _progression(core, work)
    elif name not in _ONE_STEP:
        with_steps(work, [barrier(V)] * (name in _BARRIER_FIRST), [barrier(V)] * (name in _BARRIER_LAST))
        if name in _SCALAR_WAITS_INSIDE:
            with_wait_inside(work, S)
        elif name not in _BARRIER_FIRST | _BARRIER_LAST:
            with_wait_inside(work, V)
    if name in _USE_THE_RESERVE:
        with_steps(work, [using_reserve(name, 0)])


@refines()
def overlaps(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    name = given.call
    if name not in _MAY_OVERLAP:
        if work.late is not None:
            first, *others = (each for each in vars(given).values() if isinstance(each, LocalTensor))
            require_other_start(core, name, first, *others)
        sources = work.reads[:-1] if name == "Axpy" else work.reads  # its last read is the destination's own
        require_apart(core, name, work.writes, sources, fails=_reads_again(core, name, given))
    temporary = getattr(given, "temp_buffer", None)
    # A reduction that may reuse its source has no need of the buffer, and neither have most calls in registers.
    if temporary is None or not temporary.capacity or name.startswith("Reduce") or core.arch.register_vectors:
        return
    start = Region(core.buffer(temporary.kind), temporary.offset, BLOCK)
    if any_overlap([start], [*work.reads, *work.writes[:1]]):
        core.report(Overlap(name, Overlapping.TEMPORARY))


def _reads_again(core: Core, name: str, given: SimpleNamespace) -> bool:
    if core.arch.register_vectors or not hasattr(given, "dst"):
        return False
    sources = (_REREAD | _REREAD_IN_FLOAT if given.dst.dtype is float32 else _REREAD).get(name, "")
    return any(getattr(given, source).offset == given.dst.offset for source in sources.split())


def _progression(core: Core, work: Instruction) -> None:
    with_scalar_start(core, work)
    with_steps(work, [flag(V, S)] * (work.writes[0].size <= BLOCK), [barrier(V)])
