"""The core's own registers, where the C++ API has no call that the header could forward to."""

from ascendsim.isa.basic.copy.moves import require
from ascendsim.isa.basic.scalar.access import CacheLine, DcciDst, clean_and_invalidate
from ascendsim.isa.basic.vector import saturation
from ascendsim.isa.c_api.declaring import C310, V220, c_call
from ascendsim.isa.cpp_types import I64, U16, U64
from ascendsim.machine.core import Core

_STORE_ATOMIC = "store-atomic configuration"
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


@c_call("asc_set_store_atomic_config_v1", needs=V220)
def set_store_atomic(core: Core, type: U16, op: U16) -> None:
    """No call of the C API stores by it; it can only be read back."""
    require(type, "type", 0, 6)
    require(op, "op", 0, 0)
    core.modes.set(_STORE_ATOMIC, type)


@c_call("asc_get_store_atomic_config")
def get_store_atomic(core: Core) -> U64:
    return core.modes.get(_STORE_ATOMIC, 0)


@c_call("asc_dci", needs=C310)
def drop_cache(core: Core) -> None:
    core.observer.discard_cache(core.scalar)
    clean_and_invalidate(core, 0, CacheLine.ENTIRE_DATA_CACHE, DcciDst.CACHELINE_ALL)


@c_call("asc_get_core_id")
def core_id(core: Core) -> I64:
    return core.block.place[core.block.cores.index(core)].index
