"""SHMEM's codes and limits. It imports nothing heavy."""

from __future__ import annotations

from enum import IntEnum

VERSION = (1, 1)
MOST_PES, MOST_TEAMS, MOST_HEAP_BYTES = 16384, 2048, 40 << 30
DEFAULT_TIMEOUT = 120  # seconds

# The element types in the names of calls, each with its C type.
WAIT_TYPES = {
    "float": "float",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "char": "char",
}
HOST_TYPES = {**WAIT_TYPES, "double": "double"}
BITS = (8, 16, 32, 64, 128)


class Code(IntEnum):
    SUCCESS = 0
    INVALID_PARAM = -1
    INVALID_VALUE = -2
    SMEM_ERROR = -3
    INNER_ERROR = -4
    NOT_INITED = -5
    BOOTSTRAP_ERROR = -6
    TIMEOUT_ERROR = -7
    MALLOC_FAILED = -8
    DL_FUNC_FAILED = -9
    INNER_TIMEOUT = -10
    UNDER_API_UNLOAD = -11
    NOT_SUPPORTED = -100


class InitStatus(IntEnum):
    NOT_INITIALIZED = 0
    SHM_CREATED = 1
    INITIALIZED = 2
    INVALID = 2**31 - 1
