"""AI CPU kernels as Python functions. They run in the device's scheduler process, apart from the host's state.

@aicpu.kernel
def plan(length, tiling):
    tiling[0] = length[0] // 128
    aicpu.data_store_barrier()

plan[1, stream](length, tiling)        # launches and waits
plan.queue[1, stream](length, tiling)  # only launches
"""

from __future__ import annotations

import functools
import math
import operator
import pickle
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, SupportsIndex

from ascendsim.host.aicpu.daemon.python_kernels import RunningKernel, pack_arguments, pack_library

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = [
    "GlobalArray",
    "Kernel",
    "block_idx",
    "block_num",
    "call",
    "data_store_barrier",
    "kernel",
    "platform",
    "printf",
]

_Configuration = int | tuple[int, SupportsIndex | None]


class GlobalArray:
    """`size` elements of device memory, flat. In a kernel, an index reads or writes one and a slice a NumPy array.

    An `ascendsim.DeviceArray` that is passed to a kernel arrives as one.
    """

    def __init__(self, address: SupportsIndex, dtype: DTypeLike, size: int) -> None:
        import numpy as np

        self.address, self.dtype, self.size = operator.index(address), np.dtype(dtype), operator.index(size)
        if self.dtype.hasobject or self.size < 0 or not 0 <= self.address < 1 << 63:
            raise ValueError(f"device memory holds no {self.size} elements of {self.dtype} at {self.address:#x}")

    def __repr__(self) -> str:
        return f"GlobalArray({self.address:#x}, {self.dtype}, {self.size})"

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        """A read-only copy."""
        import numpy as np

        address, count = self._place(index)
        data = RunningKernel.current().read(address, count * self.dtype.itemsize) if count else b""
        values = np.frombuffer(data, self.dtype)
        return values if isinstance(index, slice) else values[0]

    def __setitem__(self, index: SupportsIndex | slice, values: ArrayLike) -> None:
        import numpy as np

        address, count = self._place(index)
        elements = np.empty(count, self.dtype)
        elements[slice(None) if isinstance(index, slice) else 0] = values
        if count:
            RunningKernel.current().write(address, elements.tobytes())

    def _place(self, index: SupportsIndex | slice) -> tuple[int, int]:
        if isinstance(index, slice):
            first, stop, step = index.indices(self.size)
            if step != 1:
                raise IndexError("a slice of device memory has no step")
        elif -self.size <= (first := operator.index(index)) < self.size:
            first %= self.size
            stop = first + 1
        else:
            raise IndexError(f"index {first} is outside {self.size} elements")
        return self.address + first * self.dtype.itemsize, max(stop - first, 0)


_PLAIN = (int, float, bool, str, GlobalArray)


class _Launcher:
    def __init__(self, launch: Callable[..., None]) -> None:
        self._launch = launch

    def __getitem__(self, configuration: _Configuration) -> Callable[..., None]:
        """`[blocks]` on the default stream, or `[blocks, stream]`."""
        blocks, stream = configuration if isinstance(configuration, tuple) else (configuration, None)
        return functools.partial(self._launch, operator.index(blocks), 0 if stream is None else operator.index(stream))


class Kernel(_Launcher):
    """The function goes to the device at its first launch, with the values of the globals that it uses then.

    Arguments are copied at each launch. It returns None or 0 for success.
    """

    def __init__(self, function: Callable[..., int | None]) -> None:
        super().__init__(functools.partial(self._submit, True))
        self._function = function
        functools.update_wrapper(self, function)  # type: ignore[arg-type]

    @property
    def queue(self) -> _Launcher:
        return _Launcher(functools.partial(self._submit, False))

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function,)

    @functools.cached_property
    def _library(self) -> bytes:
        from ascendsim.support.pickling import pickle_with_code

        try:
            return pack_library(pickle_with_code({self._function.__name__: self._function}))
        except (pickle.PicklingError, TypeError) as error:
            raise TypeError(
                f"the kernel {self._function.__name__} uses what cannot go to the device: {error}"
            ) from None

    def _submit(self, waits: bool, blocks: int, stream: int, /, *arguments: object, **keywords: object) -> None:
        packed = _packed(
            [_for_device(value) for value in arguments], {key: _for_device(keywords[key]) for key in keywords}
        )
        if not stream:
            _host().current_device()
        _host().call("launch on the AI CPU", self._library, self._function.__name__, blocks, stream, packed, waits)


def kernel(function: Callable[..., int | None]) -> Kernel:
    return Kernel(function)


def data_store_barrier() -> None:
    """Hold the kernel until other units can see its earlier stores."""
    RunningKernel.current().barrier()


def block_idx() -> int:
    return RunningKernel.current().call.block_id


def block_num() -> int:
    return RunningKernel.current().call.block_num


def platform() -> dict[str, Any]:
    """What tiling needs to know of the chip: soc, cube_cores, vector_cores, ub_bytes and l2_bytes."""
    return dict(RunningKernel.current().call.event.scheduler.platform)


def printf(text: str, *values: object) -> None:
    print(text % values, end="")


def call(name: str, *arguments: SupportsIndex) -> int:
    """One of the C functions that the device offers its kernels, such as `HcommLocalCopyOnThread`."""
    return RunningKernel.current().call_machine(name, tuple(map(operator.index, arguments)))


def _for_device(value: Any) -> object:
    shape: Sequence[int] | None = getattr(value, "shape", None)
    if shape is not None and hasattr(value, "address"):
        return GlobalArray(value.address, value.dtype, math.prod(shape))
    return value


def _packed(arguments: list[object], keywords: dict[str, object]) -> bytes:
    if all(type(value) in _PLAIN for value in (*arguments, *keywords.values())):
        return pack_arguments(pickle.dumps((arguments, keywords)))
    from ascendsim.support.pickling import pickle_with_code  # slower, but it carries the host's own classes

    return pack_arguments(pickle_with_code((arguments, keywords)))


@functools.cache
def _host() -> ModuleType:
    """Not imported at the top: a kernel brings this module into the scheduler, which has no use for the machine."""
    from ascendsim.asc import _host

    return _host
