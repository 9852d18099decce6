"""What basic calls do besides their instruction, and which of their operands must lie apart.

The C API has the same instructions with none of this.
"""

from __future__ import annotations

from types import SimpleNamespace

from ascendsim.isa.basic import scratch
from ascendsim.isa.basic.sync.inner import barrier, flag, with_steps, with_wait_inside
from ascendsim.isa.basic.sync.pipes import drain_all
from ascendsim.isa.basic.vector.overlaps import require_apart, require_other_start
from ascendsim.isa.basic.vector.selecting import SelMode
from ascendsim.isa.basic.vector.transposing import TransposeType
from ascendsim.isa.declare import refines
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import CoreStep, Instruction, PipeId
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems.inner import Overlap, Overlapping
from ascendsim.machine.regions import Region

S, V, MTE3 = PipeId.S, PipeId.V, PipeId.MTE3
_SELECT_KEEPS = 32  # elements in the reserve: its scalar, or the address of its bits


@refines("Select")
def select(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    """The forms that take bits and a mode load the compare register first, with a barrier after that."""
    if core.arch.register_vectors or not (hasattr(given, "sel_mask") and hasattr(given, "sel_mode")):
        return
    first: CoreStep
    if given.sel_mode == SelMode.VSEL_CMPMASK_SPR:
        first = _issuing(Instruction("Select", work.reads[-1:], run=tuple, pipe=V, site=core.site))
    else:
        size = given.dst.dtype.itemsize if given.sel_mode == SelMode.VSEL_TENSOR_SCALAR_MODE else 4
        first = scratch.using_reserve("Select", _SELECT_KEEPS * size)
    ends_with_barrier = hasattr(given, "count") and given.sel_mode != SelMode.VSEL_TENSOR_SCALAR_MODE
    with_steps(work, [first, barrier(V)], [barrier(V)] * ends_with_barrier)


@refines("AddDeqRelu")
def add_dequantise(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if not core.arch.register_vectors:
        sums = scratch.using_reserve(work.name, min(work.reads[0].size, scratch.RESERVED_BYTES))
        with_steps(work, [sums], [barrier(V)])


@refines("Sort")
def sort(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if not core.arch.vector_in_order:
        with_steps(work, after=[barrier(V)])


@refines("CreateVecIndex")
def count_up(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if not core.arch.register_vectors:
        with_scalar_start(core, work)


def with_scalar_start(core: Core, work: Instruction) -> None:
    """The scalar unit writes the first block of a progression, without waiting for any pipe."""
    written = work.writes[0]
    first = Region(written.space, written.start, min(written.width, BLOCK))
    with_steps(work, [_issuing(Instruction(work.name, (), (first,), tuple, site=core.site)), flag(S, V)])


@refines("TransDataTo5HD")
def transpose_lists(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if isinstance(getattr(given, "dst", None), LocalTensor):  # the scalar unit reads these tables of addresses
        with_steps(work, [flag(S, V)])


@refines("Compare")
def compare(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    """With registers there is no compare register: the scalar unit keeps those bits."""
    if core.arch.register_vectors and not hasattr(given, "dst"):
        with_steps(work, [flag(S, V)], [flag(V, S)])


@refines("GetCmpMask", "SetCmpMask")
def move_compare_mask(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if core.arch.register_vectors:
        with_steps(work, [drain_all], [drain_all])


@refines("Fixpipe")
def fixpipe(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    with_steps(work, [barrier(PipeId.FIX)])


@refines("DataCopy", "DataCopyPad")
def copy_to_l1(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    """From UB, all but a plain copy on a chip with registers first waits for the vector pipe."""
    if work.pipe is MTE3 and isinstance(getattr(given, "dst", None), LocalTensor):
        to_fractals = any(hasattr(each, "nd_num") for each in vars(given).values())
        if isinstance(given.src, LocalTensor) and (to_fractals or not core.arch.register_vectors):
            with_steps(work, [flag(V, MTE3)])


@refines("DataCopy")
def fractals_through_ub(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    """The older library makes fractals in the reserve of UB, and sends them on to L1 with MTE3."""
    to_fractals = any(hasattr(each, "nd_num") for each in vars(given).values())
    if core.arch.vector_moves_l0c and work.pipe is PipeId.MTE2 and to_fractals:
        with_steps(work, [scratch.using_reserve("DataCopy", 0)], [flag(PipeId.MTE2, V), flag(V, MTE3)])


@refines("Brcb", "Interleave", "DeInterleave")
def apart(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    require_apart(core, work.name, work.writes, work.reads)


@refines("Gather", "Gatherb")
def gather(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    dst, source, *_ = (each for each in vars(given).values() if isinstance(each, LocalTensor))
    require_other_start(core, work.name, dst, source)


@refines("Transpose")
def transpose(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if hasattr(given, "params") and given.params.transpose_type != TransposeType.TRANSPOSE_ND2ND_B16:
        require_apart(core, work.name, work.writes[-1:], work.reads)


@refines("Axpy", "MulAddDst")
def accumulate(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    """The last read is the destination's own."""
    if work.reads[0].size != work.writes[0].size:
        require_apart(core, work.name, work.writes, work.reads[:-1])


@refines("BilinearInterpolation")
def interpolate(core: Core, work: Instruction, given: SimpleNamespace) -> None:
    if len({given.src0.offset, given.src0_offset.offset, given.src1.offset}) < 3:
        core.report(Overlap(work.name, Overlapping.SOURCES))
    if not core.arch.vector_in_order:
        with_wait_inside(work, V)


def _issuing(instruction: Instruction) -> CoreStep:
    return lambda core: core.issue(instruction)
