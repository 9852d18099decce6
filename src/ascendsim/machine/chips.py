"""The chips: names, core counts and memory sizes, as the vendor's platform files give them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Arch(IntEnum):
    DAV_2201 = 2201
    DAV_3510 = 3510

    @property
    def label(self) -> str:
        return f"dav-{self.value}"


class CoreKind(Enum):
    CUBE = "cube"
    VECTOR = "vector"


class BufferKind(IntEnum):
    """The on-chip buffers. The values are those of `ascendsim::Space` in built programs."""

    UB = 0
    L1 = 1
    L0A = 2
    L0B = 3
    L0C = 4
    BT = 5
    FB = 6
    SS = 7


@dataclass(frozen=True)
class Chip:
    name: str
    arch: Arch
    cube_cores: int
    aicpu_cores: int
    megahertz: int
    l2_bytes: int
    hbm_bytes: int
    ddr_rate: int

    @property
    def vector_cores(self) -> int:
        return 2 * self.cube_cores

    @property
    def buffer_bytes(self) -> Mapping[BufferKind, int]:
        return _BUFFER_BYTES[self.arch]

    @property
    def reported_ub_bytes(self) -> int:
        """What the platform file tells tiling code; dav-3510 holds back its reserves."""
        return (248 if self.arch is Arch.DAV_3510 else 192) * KIB

    @property
    def queue_depth(self) -> int:
        return 2049 if self.arch is Arch.DAV_3510 else 2048


class UnknownChipError(ValueError):
    pass


_BUFFER_BYTES = {
    arch: {kind: size * KIB for kind, size in zip(BufferKind, sizes, strict=True)}
    for arch, sizes in (
        (Arch.DAV_2201, (192, 512, 64, 64, 128, 1, 2, 0)),
        (Arch.DAV_3510, (256, 512, 64, 64, 256, 4, 4, 3)),
    )
}

# Names, cube cores, AI CPU cores, MHz, L2 in MiB, HBM in GiB, GM rate of a core.
_DAV_2201 = (
    ("Ascend910B1", 24, 6, 1850, 192, 64, 32),
    ("Ascend910B2", 24, 6, 1800, 192, 64, 32),
    ("Ascend910B2C", 24, 6, 1800, 192, 64, 32),  # HBM size unpublished; that of the B2
    ("Ascend910B3", 20, 6, 1800, 192, 64, 32),
    ("Ascend910B4", 20, 6, 1500, 96, 32, 32),
    ("Ascend910B4-1", 20, 6, 1500, 168, 32, 32),
    ("Ascend910_9362", 20, 6, 1500, 168, 64, 32),
    ("Ascend910_9363", 20, 6, 1500, 168, 32, 32),
    ("Ascend910_9372", 20, 6, 1800, 192, 64, 32),
    ("Ascend910_9381 Ascend910_9382", 24, 6, 1800, 192, 64, 32),
    ("Ascend910_9391 Ascend910_9392", 24, 6, 1850, 192, 64, 32),
)
_DAV_3510 = (
    ("Ascend950PR_950z", 4, 5, 1650, 16, 24, 4),
    ("Ascend950PR_9579", 28, 7, 1650, 128, 128, 31),
    ("Ascend950PR_957b Ascend950PR_957bx", 28, 5, 1650, 112, 112, 27),
    ("Ascend950PR_957c", 28, 5, 1650, 112, 84, 27),
    ("Ascend950PR_957d", 28, 5, 1650, 96, 96, 23),
    ("Ascend950PR_9589", 32, 6, 1650, 128, 128, 31),
    ("Ascend950PR_958b", 32, 7, 1650, 112, 112, 27),
    ("Ascend950PR_9599", 36, 6, 1800, 128, 128, 31),
    ("Ascend950DT_950x", 8, 5, 1650, 32, 24, 19),
    ("Ascend950DT_950y", 8, 5, 1650, 32, 16, 14),
    ("Ascend950DT_9571", 28, 7, 1650, 128, 144, 80),
    ("Ascend950DT_9572", 28, 7, 1650, 128, 96, 80),
    ("Ascend950DT_9573", 28, 5, 1650, 112, 126, 70),
    ("Ascend950DT_9574", 28, 5, 1650, 112, 84, 70),
    ("Ascend950DT_9575", 28, 7, 1650, 128, 96, 61),
    ("Ascend950DT_9576", 28, 7, 1650, 128, 64, 61),
    ("Ascend950DT_9577", 28, 5, 1650, 112, 84, 54),
    ("Ascend950DT_9578", 28, 5, 1650, 112, 56, 54),
    ("Ascend950DT_9581 Ascend950DT_9581x", 32, 6, 1650, 128, 144, 80),
    ("Ascend950DT_9582 Ascend950DT_9582x", 32, 6, 1650, 128, 96, 80),
    ("Ascend950DT_9583", 32, 7, 1650, 112, 126, 70),
    ("Ascend950DT_9584", 32, 7, 1650, 112, 84, 70),
    ("Ascend950DT_9585", 32, 6, 1650, 128, 96, 61),
    ("Ascend950DT_9586", 32, 6, 1650, 128, 64, 61),
    ("Ascend950DT_9587", 32, 7, 1650, 112, 84, 54),
    ("Ascend950DT_9588", 32, 7, 1650, 112, 56, 54),
    ("Ascend950DT_9591 Ascend950DT_95A1", 36, 6, 1800, 128, 144, 80),
    ("Ascend950DT_9592 Ascend950DT_95A2", 36, 6, 1800, 128, 96, 80),
    ("Ascend950DT_9595", 36, 6, 1800, 128, 96, 61),
    ("Ascend950DT_9596", 36, 6, 1800, 128, 64, 61),
)

CHIPS: Mapping[str, Chip] = {
    name: Chip(name, arch, cubes, aicpus, megahertz, l2 * MIB, hbm * GIB, rate)
    for arch, rows in ((Arch.DAV_2201, _DAV_2201), (Arch.DAV_3510, _DAV_3510))
    for names, cubes, aicpus, megahertz, l2, hbm, rate in rows
    for name in names.split()
}
DEFAULT_CHIPS = {Arch.DAV_2201: CHIPS["Ascend910B1"], Arch.DAV_3510: CHIPS["Ascend950PR_9599"]}


def chip_named(name: str) -> Chip:
    by_lower_name = {known.lower(): chip for known, chip in CHIPS.items()}
    if name.lower() in by_lower_name:
        return by_lower_name[name.lower()]
    if re.match(r"ascend(310|610|910(a|pro|premium))|kirin", name.lower()):
        raise UnknownChipError(
            f"{name} is not modelled: only dav-2201 and dav-3510 are; `ascendsim info` lists their chips"
        )
    close = difflib.get_close_matches(name, CHIPS, n=1)
    guess = f" (did you mean {close[0]}?)" if close else ""
    raise UnknownChipError(f"unknown SoC {name!r}{guess}; `ascendsim info` lists the chips")
