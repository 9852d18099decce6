"""How the Python API reaches the machine."""

from __future__ import annotations

from typing import Any

from ascendsim.remote.calling import CallFailed, checked_call


class ShmemError(CallFailed):
    """A call was refused. `code` is its `aclshmem_error_code_t`, or the runtime's if queued work failed."""


def call(name: str, *arguments: object) -> Any:
    result = checked_call(name, *(getattr(each, "address", each) for each in arguments), error=ShmemError)
    return None if result == () else result
