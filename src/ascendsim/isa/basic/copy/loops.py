"""dav-3510's loop mode, which repeats each copy between device memory and UB in two outer loops."""

from __future__ import annotations

from ascendsim.isa.basic.copy.moves import BLOCK, Dims, require, require_multiple
from ascendsim.isa.basic.copy.params import DataCopyMVType, LoopModeParams
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core

_MODE = {DataCopyMVType.OUT_TO_UB: "loop mode into UB", DataCopyMVType.UB_TO_OUT: "loop mode out of UB"}
INTO_L1 = "loop mode into L1"
NO_LOOPS: tuple[Dims, Dims] = ((), ())


def loops(core: Core, direction: DataCopyMVType) -> tuple[Dims, Dims]:
    """The outer dimensions of the target and of the source."""
    return core.modes.get(_MODE[direction], NO_LOOPS) if core.arch.copy_loops else NO_LOOPS


def loops_into(core: Core) -> tuple[Dims, Dims]:
    """The same for the buffer that this kind of core fills from device memory. Only the C API sets those of L1."""
    if core.kind is CoreKind.VECTOR:
        return loops(core, DataCopyMVType.OUT_TO_UB)
    return core.modes.get(INTO_L1, NO_LOOPS) if core.arch.copy_loops else NO_LOOPS


@scalar_call(
    "void SetLoopModePara(const LoopModeParams& loopParams, DataCopyMVType type)",
    python="set_loop_mode_para",
    needs="copy_loops",
)
def set_loop_mode(core: Core, loop_params: LoopModeParams, type: DataCopyMVType) -> None:
    core.modes.set(_MODE[type], as_dimensions(loop_params, inward=type == DataCopyMVType.OUT_TO_UB))


def as_dimensions(loop_params: LoopModeParams, *, inward: bool) -> tuple[Dims, Dims]:
    target = (
        (loop_params.loop2_size, loop_params.loop2_dst_stride),
        (loop_params.loop1_size, loop_params.loop1_dst_stride),
    )
    source = (
        (loop_params.loop2_size, loop_params.loop2_src_stride),
        (loop_params.loop1_size, loop_params.loop1_src_stride),
    )
    for count, stride in target if inward else source:
        require(count, "a loop's size", 0, 2**21 - 1)
        require(stride, "a loop's stride on chip", 0, 2**21 - 1)
        require_multiple(stride if count > 1 else 0, "a loop's stride on chip", BLOCK)
    return target, source


@scalar_call("void ResetLoopModePara(DataCopyMVType type)", python="reset_loop_mode_para", needs="copy_loops")
def reset_loop_mode(core: Core, type: DataCopyMVType) -> None:
    core.modes.set(_MODE[type], NO_LOOPS)
