"""What programs describe their data with: tensors, scalars, arrays and lists."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ascendsim.host.ops.dtypes import DType, Number, bytes_of, name_of, widened
from ascendsim.host.ops.headers import Status, require
from ascendsim.machine.sites import Site
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource

Shape = tuple[int, ...]
FORMAT_ND = 2
MOST_DIMENSIONS = 25


class Layout(NamedTuple):
    """A tensor without its address. Strides and the offset count elements."""

    dtype: DType
    shape: Shape
    strides: Shape
    offset: int = 0
    format: int = FORMAT_ND
    storage_shape: Shape | None = None
    # Hand-written aclnn functions can set these apart. None means as in the storage.
    original_shape: Shape | None = None
    original_format: int | None = None
    view_format: int | None = None
    shows_strides: bool = False  # to tiling code

    @classmethod
    def dense(cls, dtype: DType, shape: Sequence[int]) -> Layout:
        return cls(dtype, tuple(shape), tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))

    @classmethod
    def checked(
        cls,
        dtype: DType,
        shape: Sequence[int],
        strides: Sequence[int] | None,
        offset: int,
        format: int,
        storage_shape: Sequence[int] | None,
    ) -> Layout:
        require(len(shape) <= MOST_DIMENSIONS, f"a tensor has at most {MOST_DIMENSIONS} dimensions, not {len(shape)}")
        require(min((*shape, *(storage_shape or ())), default=0) >= 0, "a dimension is negative")
        strides = cls.dense(dtype, shape).strides if strides is None else tuple(strides)
        require(len(strides) == len(shape), f"{len(strides)} strides do not fit {len(shape)} dimensions")
        require(min((*strides, offset)) >= 0, "a stride or the offset is negative")
        return cls(dtype, tuple(shape), strides, offset, format, tuple(storage_shape) if storage_shape else None)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def stored_shape(self) -> Shape:
        return self.shape if self.storage_shape is None else self.storage_shape

    @property
    def origin_shape(self) -> Shape:
        return self.stored_shape if self.original_shape is None else self.original_shape

    @property
    def origin_format(self) -> int:
        return self.format if self.original_format is None else self.original_format

    @property
    def is_contiguous(self) -> bool:
        dense = Layout.dense(self.dtype, self.shape).strides
        dims = zip(self.shape, self.strides, dense, strict=True)
        return not self.size or all(count == 1 or stride == wanted for count, stride, wanted in dims)

    @property
    def repeats_elements(self) -> bool:
        dims = zip(self.shape, self.strides, strict=True)
        return self.size > 0 and any(count > 1 and not stride for count, stride in dims)

    @property
    def described_bytes(self) -> int:
        """From the storage's address to the end of the view or of the storage, whichever is further."""
        if not self.size:
            return 0
        last = self.offset + sum((count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True))
        return bytes_of(self.dtype, max(last + 1, math.prod(self.storage_shape or ())))


class Description(Resource):
    null_code = Status.PARAM_NULLPTR
    invalid_code = Status.PARAM_INVALID
    destroyed_at: Site | None = None

    def destroy(self, host: HostThread) -> None:
        self.destroyed_at = host.site
        self.retire(host.site)


class Tensor(Description):
    noun = "aclTensor"

    def __init__(self, host: HostThread, layout: Layout, address: int) -> None:
        super().__init__(host)
        self.layout, self.address = layout, address


class Scalar(Description):
    noun = "aclScalar"

    def __init__(self, host: HostThread, stored: NDArray[Any]) -> None:
        """`stored` has no dimension."""
        require(not stored.dtype.names, f"an aclScalar of {name_of(stored.dtype)} is not supported")
        super().__init__(host)
        self.stored = stored
        self.value: Number = stored.astype(widened(stored.dtype)).item()


class Array(Description):
    noun = "array"

    def __init__(self, host: HostThread, values: Sequence[Number]) -> None:
        super().__init__(host)
        self.value = tuple(values)


class IntArray(Array):
    noun = "aclIntArray"


class FloatArray(Array):
    noun = "aclFloatArray"


class BoolArray(Array):
    noun = "aclBoolArray"


class _List(Description):
    members: Sequence[Description]

    def destroy(self, host: HostThread) -> None:
        """A list owns its members."""
        super().destroy(host)
        for member in self.members:
            type(member).from_handle(host, member.handle).destroy(host)


class TensorList(_List):
    noun = "aclTensorList"
    members: Sequence[Tensor]

    def __init__(self, host: HostThread, members: Sequence[Tensor]) -> None:
        super().__init__(host)
        self.members = members


class ScalarList(_List):
    noun = "aclScalarList"

    def __init__(self, host: HostThread, members: Sequence[Scalar]) -> None:
        super().__init__(host)
        self.members, self.value = members, tuple(member.value for member in members)
