"""SHMEM's enumerations and records, which hosts and kernels share."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any

from ascendsim.isa.cpp_types import U32, Cpp, record
from ascendsim.machine.findings import InvalidArgument

TEAM_WORLD, TEAM_INVALID = 0, -1


class Engine(IntEnum):
    MTE = 1
    SDMA = 2
    ROCE = 4
    UDMA = 8


class SignalOp(IntEnum):
    SIGNAL_SET = 0
    SIGNAL_ADD = 1


class ComparisonType(IntEnum):
    CMP_EQ = 0
    CMP_NE = 1
    CMP_GT = 2
    CMP_GE = 3
    CMP_LT = 4
    CMP_LE = 5


@record(name="non_contiguous_copy_param", constructors=None, namespace="")
@dataclass
class NonContiguousCopyParam:
    """`repeat` rows of `length` elements, whose starts lie `src_ld` and `dst_ld` elements apart."""

    repeat: U32 = 0
    length: U32 = 0
    src_ld: Annotated[int, Cpp("uint32_t", "src_ld")] = 0
    dst_ld: Annotated[int, Cpp("uint32_t", "dst_ld")] = 0


_COMPARISONS = (operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le)


def comparison(cmp: int) -> Callable[[Any, Any], Any]:
    if not 0 <= cmp < len(_COMPARISONS):
        raise InvalidArgument(f"{cmp} is no comparison: ACLSHMEM_CMP_EQ to ACLSHMEM_CMP_LE are 0 to 5")
    return _COMPARISONS[cmp]
