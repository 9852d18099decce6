"""Device tensors as an operator sees them: where they lie, and CPU tensors that mirror them."""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ascendsim.host.torch.operators import Footprint, Span
from ascendsim.remote import session
from ascendsim.remote.client import ClientSession

Tensor = Any
Values = bytes | NDArray[np.uint8]
_MOST_SENT_BYTES = 1 << 18


class Operand(NamedTuple):
    """A device tensor's layout at the moment of the call. It does not keep the tensor alive."""

    storage: int
    storage_bytes: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any
    is_conj: bool
    is_neg: bool

    @classmethod
    def of(cls, tensor: Tensor) -> Operand:
        storage = tensor.untyped_storage()
        layout = tensor.storage_offset(), tuple(tensor.shape), tensor.stride(), tensor.dtype
        return cls(storage.data_ptr(), storage.nbytes(), *layout, tensor.is_conj(), tensor.is_neg())

    @property
    def address(self) -> int:
        return self.storage + self.offset * int(self.dtype.itemsize)

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    @property
    def span(self) -> Span:
        last = sum((count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True))
        return self.address, self.address + (last + 1) * self.dtype.itemsize

    @property
    def footprint(self) -> Footprint:
        """In the order of its addresses, which is also that of `in_memory_order`."""
        return self.address, *_pieces(self.shape, self.strides, self.dtype.itemsize)


@lru_cache(maxsize=1024)
def _pieces(shape: tuple[int, ...], strides: tuple[int, ...], size: int) -> tuple[int, tuple[tuple[int, int], ...]]:
    """The width of a run of bytes, and the dimensions that repeat it. A dense tensor is one run."""
    dims = [(count, stride * size) for count, stride in zip(shape, strides, strict=True) if stride and count > 1]
    dims.sort(key=lambda dim: -dim[1])
    while dims and dims[-1][1] == size:
        size *= dims.pop()[0]
    return size, tuple(dims)


def in_memory_order(values: Tensor, strides: Sequence[int]) -> Tensor:
    """Dense, with the dimensions sorted as `strides` sorts them."""
    if values.stride() == strides and values.is_contiguous():
        return values
    values = values[tuple(slice(None) if stride else slice(1) for stride in strides)] if 0 in strides else values
    if any(outer < inner for outer, inner in zip(strides, strides[1:], strict=False)):  # noqa: RUF007
        values = values.permute(sorted(range(len(strides)), key=lambda dim: -strides[dim]))
    return values.contiguous()


def bytes_of(dense: Tensor) -> Values:
    if dense.nbytes > _MOST_SENT_BYTES:
        array: NDArray[np.uint8] = dense.detach().as_strided((dense.numel(),), (1,)).view(torch.uint8).numpy()
        return array
    return ctypes.string_at(dense.data_ptr(), dense.nbytes)


def as_sent(values: Sequence[Values]) -> list[bytes | Span]:
    """The machine fetches an array itself, so the caller must keep that until its call returns."""
    return [each if isinstance(each, bytes) else (each.ctypes.data, each.ctypes.data + len(each)) for each in values]


class Mirrors:
    """Private views of device memory, one for each storage, so that aliases stay aliases. Writes to them go nowhere."""

    def __init__(self, known: dict[int, bytes]) -> None:
        """`known` has the bytes of some storages, by address."""
        self._bytes = {at: torch.frombuffer(bytearray(content), dtype=torch.uint8) for at, content in known.items()}

    def of(self, operand: Operand) -> Tensor:
        if operand.is_empty:
            return torch.empty_strided(operand.shape, operand.strides, dtype=operand.dtype, device="cpu")
        if operand.storage not in self._bytes:
            self._bytes[operand.storage] = _mapped(operand.storage, operand.storage_bytes)
        mirror = torch.empty(0, dtype=operand.dtype, device="cpu")
        mirror.set_(self._bytes[operand.storage].untyped_storage(), operand.offset, operand.shape, operand.strides)
        if operand.is_conj or operand.is_neg:
            torch._C._set_conj(mirror, operand.is_conj)
            torch._C._set_neg(mirror, operand.is_neg)
        return mirror

    def fill(self, spans: Iterable[Span], byte: int) -> None:
        for start, end in spans:
            for address, content in self._bytes.items():
                if address <= start < address + len(content):
                    content[start - address : end - address] = byte


def device_bytes(address: int, size: int) -> bytes:
    return _session().peek(address, size)


def _mapped(address: int, size: int) -> Tensor:
    skipped = address % mmap.PAGESIZE
    pages = _session().private_view(address - skipped, size + skipped)
    return torch.frombuffer(pages, dtype=torch.uint8, offset=skipped)


def _session() -> ClientSession:
    machine = session.current()
    if not isinstance(machine, ClientSession):
        raise RuntimeError("the npu device works on the process's own machine, not on an ascendsim.Machine")
    return machine
