"""A small Pythonic layer for tests and notebooks: a fresh machine, arrays in and out, and exceptions."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ascendsim.remote import session
from ascendsim.remote.assembly import job_report
from ascendsim.remote.calling import CallFailed as CallFailed
from ascendsim.remote.calling import checked_call
from ascendsim.remote.embedded import EmbeddedSession
from ascendsim.report.document import Entry
from ascendsim.support.arrays import without_torch
from ascendsim.support.options import Options


class SourceLine(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    """As in the JSON report."""

    kind: str
    severity: str
    message: str
    count: int
    sites: tuple[SourceLine, ...]


def _finding(entry: Entry) -> Finding:
    sites = tuple(SourceLine(site["file"], site["line"]) for site in entry["sites"])
    return Finding(entry["kind"], entry["severity"], entry["message"], entry["count"], sites)


def _as_numpy(values: Any) -> NDArray[Any]:
    return np.asarray(without_torch(values), order="C")


class Machine:
    """A fresh machine. Within its `with` block, kernel launches and `acl` calls on any thread go to it.

    Leaving the block waits for queued work and closes the machine. `findings` stays readable afterwards.
    An option that is left out follows its variable, and so the flag of `ascendsim run`.
    """

    def __init__(
        self,
        soc: str | None = None,
        devices: int | None = None,
        seed: int | None = None,
        check: bool | None = None,
        fresh_memory: str | None = None,
        servers: int | None = None,
    ) -> None:
        given: dict[str, Any] = {"soc": soc, "devices": devices, "seed": seed, "check": check}
        given |= {"fresh_memory": fresh_memory, "servers": servers}
        chosen = {name: value for name, value in given.items() if value is not None}
        self._options = replace(Options.from_environment(), report=None, **chosen)
        self._reports_to_run = True
        self._session: EmbeddedSession | None = None
        self._is_open = False
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        if self._session is not None:
            raise RuntimeError("a Machine can be entered only once: make a new one")
        report = job_report(self._options) if self._reports_to_run else None
        self._session, self._is_open = EmbeddedSession(replace(self._options, report=report)), True
        self._exit_stack.callback(self._session.close)
        self._exit_stack.enter_context(session.using(self._session))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._exit_stack:
            try:
                if error is None:
                    self.synchronize()
            finally:
                self._is_open = False

    @property
    def findings(self) -> list[Finding]:
        """What the checks have found so far. Leaks are known only after the block."""
        if self._session is None:
            return []
        with self._session.runtime.entered():
            return [_finding(entry) for entry in self._session.reporter.entries()]

    def array(self, values: ArrayLike, device: int = 0) -> DeviceArray:
        """A copy of a NumPy array, a CPU torch tensor or a list, on a device."""
        source = _as_numpy(values)
        array = self.empty(source.shape, source.dtype, device)
        self._call("write array", array.address, source.ctypes.data, source.nbytes)
        return array

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32, device: int = 0) -> DeviceArray:
        """An array whose bytes are undefined, as after `aclrtMalloc`."""
        extents = tuple(map(operator.index, shape)) if isinstance(shape, Sequence) else (operator.index(shape),)
        if min(extents, default=0) < 0 or np.dtype(dtype).hasobject:
            raise ValueError(f"a device cannot hold an array of shape {extents} and type {np.dtype(dtype)}")
        size = math.prod(extents) * np.dtype(dtype).itemsize
        return DeviceArray(self, self._call("allocate array", device, size), extents, np.dtype(dtype), device)

    def stream(self, device: int = 0) -> Stream:
        """A new stream. Its device becomes the calling thread's current one."""
        return Stream(self, self._call("create stream", device), device)

    def synchronize(self) -> None:
        """Wait for all queued work on every device. Raises CallFailed if any failed."""
        self._call("synchronize process")

    def _call(self, name: str, *arguments: object) -> Any:
        if self._session is None or not self._is_open:
            raise RuntimeError("use a Machine, its arrays and its streams inside its `with` block")
        return checked_call(name, *arguments, machine=self._session)


class DeviceArray:
    """Contiguous device memory with a shape. Pass it to a kernel, or its `address` to an `acl` call."""

    def __init__(
        self, machine: Machine, address: int, shape: tuple[int, ...], dtype: np.dtype[Any], device: int
    ) -> None:
        self._machine = machine
        self.address, self.shape, self.dtype, self.device = address, shape, dtype, device

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def numpy(self) -> NDArray[Any]:
        """Wait for the device's queued work, and copy the array to the host."""
        values = np.empty(self.shape, self.dtype)
        self._machine._call("synchronize process", self.device)
        self._machine._call("read array", values.ctypes.data, self.address, self.nbytes)
        return values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray reaches the host only as a copy")
        return np.asarray(self.numpy(), dtype)

    def copy_from(self, values: ArrayLike) -> None:
        """Wait for the device's queued work, and overwrite the array with values of its shape."""
        source = _as_numpy(values).astype(self.dtype, casting="same_kind", copy=False)
        if source.shape != self.shape:
            raise ValueError(f"expected values of shape {self.shape}, not {source.shape}")
        self._machine._call("synchronize process", self.device)
        self._machine._call("write array", self.address, source.ctypes.data, self.nbytes)

    def free(self) -> None:
        """Free it at once, as `aclrtFree` does. Otherwise it ends with the machine."""
        self._machine._call("aclrtFree", self.address)


class Stream:
    """Pass it wherever a launch or an `acl` call takes a stream."""

    def __init__(self, machine: Machine, handle: int, device: int) -> None:
        self._machine, self._handle, self.device = machine, handle, device

    def __index__(self) -> int:
        return self._handle

    def synchronize(self) -> None:
        """Wait for its queued work. Raises CallFailed if any failed."""
        self._machine._call("aclrtSynchronizeStream", self._handle)

    def wait_for(self, other: Stream) -> None:
        """Make its later work come after all that is now queued on `other`."""
        self._machine._call("order streams", other._handle, self._handle)
