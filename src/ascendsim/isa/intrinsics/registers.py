"""Reads and writes of the core's own registers."""

from typing import Any

from ascendsim.isa.basic.copy.padded import set_pad_value
from ascendsim.isa.c_api import control, reordering
from ascendsim.isa.c_api.declaring import VECTOR, c_call
from ascendsim.isa.cpp_types import U64
from ascendsim.isa.dtypes import void
from ascendsim.isa.positions import TPosition
from ascendsim.machine.core import Core

_OURS: dict[str, Any] = {"group": "intrinsics"}

c_call("get_ctrl", **_OURS)(control.get_control)
c_call("set_ctrl", **_OURS)(control.set_control)
c_call("get_coreid", **_OURS)(control.core_id)
c_call("get_rsvd_cnt", on=VECTOR, **_OURS)(reordering.kept)


@c_call("set_mov_pad_val", on=VECTOR, **_OURS)
def set_padding(core: Core, bits: U64) -> None:
    """A copy takes as many of the low bits as its elements have."""
    set_pad_value(core, void, bits, TPosition.MAX)
