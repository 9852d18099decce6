"""Logical positions of tensors, and the buffers that they stand for."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.isa.cpp_types import enumeration
from ascendsim.machine.chips import Arch, BufferKind


@enumeration("uint8_t")
class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    LCM = 11
    SPM = 12
    SHM = 12
    TSCM = 13
    C2PIPE2GM = 14
    C2PIPE2LOCAL = 15
    MAX = 16


@enumeration("uint8_t")
class Hardware(IntEnum):
    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7
    MAX = 8


@enumeration("uint8_t")
class DataFormat(IntEnum):
    ND = 0
    NZ = 1
    NCHW = 2
    NC1HWC0 = 3
    NHWC = 4
    NCDHW = 5
    NDC1HWC0 = 6
    FRACTAL_Z_3D = 7


@enumeration("uint8_t")
class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


@enumeration("uint8_t")
class CacheRwMode(IntEnum):
    READ = 1
    WRITE = 2
    RW = 3


def placed(position: TPosition, arch: Arch) -> TPosition:
    """The position that `position` stands for, as CO2 stands for a place in UB on the 310 chips."""
    return TPosition[arch.positions.get(position.name, position.name)] if arch.positions else position


# CO2 is device memory, unless `placed` says otherwise. Hardware's values are those of BufferKind plus one.
BUFFER_OF = {
    **dict.fromkeys((TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC), BufferKind.UB),
    **dict.fromkeys((TPosition.A1, TPosition.B1, TPosition.C1, TPosition.SPM, TPosition.TSCM), BufferKind.L1),
    TPosition.A2: BufferKind.L0A,
    TPosition.B2: BufferKind.L0B,
    TPosition.CO1: BufferKind.L0C,
    TPosition.C2: BufferKind.BT,
    TPosition.C2PIPE2GM: BufferKind.FB,
    TPosition.C2PIPE2LOCAL: BufferKind.FB,
}
DEFAULT_POSITION = {
    BufferKind.UB: TPosition.VECCALC,
    BufferKind.L1: TPosition.A1,
    BufferKind.L0A: TPosition.A2,
    BufferKind.L0B: TPosition.B2,
    BufferKind.L0C: TPosition.CO1,
    BufferKind.BT: TPosition.C2,
    BufferKind.FB: TPosition.C2PIPE2GM,
}
