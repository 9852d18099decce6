"""Transposes of sixteen blocks, whose addresses are in pairs of address registers."""

from enum import IntEnum
from typing import Annotated

from ascendsim.isa.basic.vector.transposing import TransDataTo5HDParams, transpose_lists
from ascendsim.isa.c_api.declaring import UB, VECTOR, Work, c_call, c_instruction, declare
from ascendsim.isa.cpp_types import U8, U16, Cpp, enumeration
from ascendsim.isa.dtypes import DataType, uint8, uint16, uint32
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument


@enumeration("uint8_t", name="ub_addr8_t", scoped=False, namespace="")
class AddressRegister(IntEnum):
    VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 = range(8)


Register = Annotated[int, Cpp("ub_addr8_t")]


@c_call("asc_set_va_reg", on=VECTOR)
def set_addresses(
    core: Core, register_id: Register, at0: UB, at1: UB, at2: UB, at3: UB, at4: UB, at5: UB, at6: UB, at7: UB
) -> None:
    """The header unpacks the array of pointers."""
    core.modes.set(f"VA{int(register_id)}", tuple(each.offset for each in (at0, at1, at2, at3, at4, at5, at6, at7)))


def _sixteen(core: Core, first: int) -> list[int]:
    offsets: list[int] = []
    for name in (f"VA{int(first)}", f"VA{first + 1}"):
        if not (held := core.modes.get(name, ())):
            raise InvalidArgument(f"the transpose takes addresses from {name}, which has not been set")
        offsets += held
    return offsets


def _transpose(core: Core, dtype: DataType, dst: int, src: int, params: TransDataTo5HDParams) -> Work:
    work: Work = transpose_lists(core, _sixteen(core, dst), _sixteen(core, src), params, dtype)
    return work


def transpose(
    dtype: DataType, core: Core, dst: Register, src: Register, repeat: U8, dst_stride: U16, src_stride: U16
) -> Work:
    return _transpose(core, dtype, dst, src, TransDataTo5HDParams(False, False, repeat, dst_stride, src_stride))


declare("asc_transto5hd_b16", transpose, uint16, sync=True, on=VECTOR)
declare("asc_transto5hd_b32", transpose, uint32, sync=True, on=VECTOR)


@c_instruction("asc_transto5hd_b8", sync=True, on=VECTOR)
def transpose_bytes(
    core: Core, dst: Register, src: Register, repeat: U8, dst_stride: U16, src_stride: U16,
    dst_high_half: bool, src_high_half: bool,
) -> Work:  # fmt: skip
    params = TransDataTo5HDParams(dst_high_half, src_high_half, repeat, dst_stride, src_stride)
    return _transpose(core, uint8, dst, src, params)
