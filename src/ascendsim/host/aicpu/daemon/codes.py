"""The result codes of the engine and of the scheduler."""

from __future__ import annotations

from enum import IntEnum


class Code(IntEnum):
    SUCCESS = 0
    TASK_FAILED = 1
    END_OF_SEQUENCE = 6
    ABORT = 8
    WAIT = 101
    BAD_PARAMETER = 11001
    OPEN_FAILED = 11002
    SYMBOL_NOT_FOUND = 11003
    ENGINE_INTERNAL = 11006
    INVALID_PARAMETER = 21001
    UNKNOWN_LOGIC_KERNEL = 21005
    INTERNAL = 21008
    UNKNOWN_COMMAND = 21202
    UNKNOWN_SUB_EVENT = 21210
    UNKNOWN_VERSION = 21217
    BAD_MAGIC = 21218


NOT_ERRORS = (Code.SUCCESS, Code.END_OF_SEQUENCE, Code.ABORT, Code.WAIT)
_LAST_ACKNOWLEDGED = 21200


class Refusal(Exception):
    """Ends the handling of one event with a code and a reason. The scheduler keeps serving."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


def require(condition: object, reason: str, code: int = Code.INVALID_PARAMETER) -> None:
    if not condition:
        raise Refusal(code, reason)


def acknowledged(code: int) -> int:
    """A code as a kernel acknowledgement carries it."""
    return code if 0 <= code <= _LAST_ACKNOWLEDGED else Code.INTERNAL


def describe_code(code: int) -> str:
    name = next((known.name for known in Code if known == code), None)
    return f"{code:d} ({name.lower().replace('_', ' ')})" if name else str(code)
