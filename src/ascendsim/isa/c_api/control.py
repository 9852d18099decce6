"""The core's own registers, where the C++ API has no call that the header could forward to."""

from ascendsim.isa.basic.vector import saturation
from ascendsim.isa.c_api.declaring import c_call
from ascendsim.isa.cpp_types import I64, U64
from ascendsim.machine.core import Core

_KNOWN_BITS = (
    saturation.FLOATS_OVERFLOW,
    saturation.KEEP_NAN,
    saturation.INTEGERS_SATURATE,
    saturation.CASTS_WRAP,
    saturation.GLOBAL_SATURATION,
)


@c_call("asc_get_ctrl")
def get_control(core: Core) -> I64:
    return sum(saturation.control_bit(core, bit) << bit for bit in _KNOWN_BITS)


@c_call("asc_set_ctrl")
def set_control(core: Core, config: U64) -> None:
    """Changing a bit that has no meaning here is refused."""
    changed = config ^ get_control(core)
    for bit in range(64):
        if changed >> bit & 1:
            saturation.set_control(core, bit, bit, config >> bit & 1)


@c_call("asc_get_core_id")
def core_id(core: Core) -> I64:
    return core.block.place[core.block.cores.index(core)].index
