"""How the Python API reaches the machine. Nothing heavy is imported early, since AI CPU kernels load it too."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex

from ascendsim.remote.calling import CallFailed, checked_call

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Reduction = Literal["sum", "prod", "max", "min"]
_REDUCTIONS = ("sum", "prod", "max", "min")


class _HasAddress(Protocol):
    @property
    def address(self) -> int: ...


Address = SupportsIndex | _HasAddress
StreamHandle = SupportsIndex | None


class HcclError(CallFailed):
    """A call was refused. `code` is its `HcclResult`."""


def call(name: str, *arguments: object) -> Any:
    return checked_call(name, *arguments, error=HcclError)


def address_of(buffer: Address) -> int:
    address = getattr(buffer, "address", buffer)
    if hasattr(address, "shape") and address.shape:
        raise TypeError("a buffer is device memory, not a host array: pass an address or an ascendsim.DeviceArray")
    return natural(address, "an address")


def natural(value: Any, what: str) -> int:
    if not 0 <= operator.index(value) < 2**64:
        raise ValueError(f"{what} cannot be {value}")
    return operator.index(value)


def stream_handle(stream: StreamHandle) -> int:
    return int(call("aclrtCtxGetCurrentDefaultStream")) if stream is None else operator.index(stream)


def type_code(dtype: DTypeLike) -> int:
    import numpy as np

    from ascendsim.host.hccl.elements import NUMPY_TYPES

    for code, known in NUMPY_TYPES.items():
        if known == np.dtype(dtype):
            return int(code)
    raise ValueError(f"HCCL has no data type for {np.dtype(dtype)}")


def reduction_code(op: Reduction) -> int:
    if op not in _REDUCTIONS:
        raise ValueError(f"op is one of {', '.join(_REDUCTIONS)}, not {op!r}")
    return _REDUCTIONS.index(op)
