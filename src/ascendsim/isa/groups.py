"""Operations come in groups, so that a program pays only for those that it uses.

A group is a package. All its modules are imported together, and it becomes three headers in `ascendsim/generated`:
`GROUP_types.h`, `GROUP_private.h` (what is in namespace ascendsim, for our own templates) and `GROUP.h`.
"""

from __future__ import annotations

from ascendsim.support.packages import import_modules

GROUPS = {
    "basic": "ascendsim.isa.basic",
    "tiling": "ascendsim.isa.tiling",
    "simt": "ascendsim.isa.simt",
    "shmem": "ascendsim.isa.shmem",
    "hccl": "ascendsim.isa.hccl",
    "matmul": "ascendsim.isa.matmul",
    "library": "ascendsim.isa.library",
    "c_api": "ascendsim.isa.c_api",
    "intrinsics": "ascendsim.isa.intrinsics",
}


def group_of(module: str) -> str:
    return next((group for group, package in GROUPS.items() if f"{module}.".startswith(f"{package}.")), "basic")


def load_group(group: str) -> None:
    import_modules(GROUPS[group])
