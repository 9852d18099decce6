"""Device tensors as an operator sees them: where they lie, and CPU tensors that mirror them."""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ascendsim.host.torch.operators import Footprint, Span
from ascendsim.remote import session
from ascendsim.remote.client import ClientSession

Tensor = Any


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
        size = self.dtype.itemsize
        dims = [(count, stride * size) for count, stride in zip(self.shape, self.strides, strict=True) if stride]
        return self.address, size, tuple(sorted(dims, key=lambda dim: -dim[1]))

    def footprint_of(self, elements: NDArray[np.int64]) -> Footprint:
        """`elements` count from its first, and rise. Runs of neighbours become wide pieces."""
        edges = np.flatnonzero(np.diff(elements, prepend=-2, append=-2) != 1)
        run, size = int(np.gcd.reduce(np.diff(edges))), self.dtype.itemsize
        return self.address, run * size, elements[::run] * size


def in_memory_order(values: Tensor, strides: Sequence[int]) -> Tensor:
    """Dense, with the dimensions sorted as `strides` sorts them."""
    values = values[tuple(slice(None) if stride else slice(1) for stride in strides)] if 0 in strides else values
    if any(outer < inner for outer, inner in zip(strides, strides[1:], strict=False)):  # noqa: RUF007
        values = values.permute(sorted(range(len(strides)), key=lambda dim: -strides[dim]))
    return values.contiguous()


def bytes_of(dense: Tensor) -> bytes:
    return bytes((ctypes.c_char * dense.nbytes).from_address(dense.data_ptr()))


class Mirrors:
    """Private views of device memory, one for each storage, so that aliases stay aliases. Writes to them go nowhere."""

    def __init__(self) -> None:
        self._bytes: dict[int, Tensor] = {}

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


def _mapped(address: int, size: int) -> Tensor:
    machine = session.current()
    if not isinstance(machine, ClientSession):
        raise RuntimeError("the npu device works on the process's own machine, not on an ascendsim.Machine")
    skipped = address % mmap.PAGESIZE
    pages = machine.private_view(address - skipped, size + skipped)
    return torch.frombuffer(pages, dtype=torch.uint8, offset=skipped)
