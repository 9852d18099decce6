"""Adds an AI CPU operator's kernel to a plan. entry.cpp reads the arguments that this packs."""

from __future__ import annotations

import json
import struct
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ascendsim.host.aicpu.binaries import named_by_content
from ascendsim.host.aicpu.daemon.descriptors import KernelType
from ascendsim.host.aicpu.daemon.settings import worker_count
from ascendsim.host.aicpu.tasks import KernelSymbol, LibraryFile, submit_aicpu_kernel
from ascendsim.host.ops import dtypes
from ascendsim.host.ops.kernel_store import built_kernel
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.output_shapes import WORDS_PER_SHAPE, ShapeUpdate
from ascendsim.host.ops.plans import Bases, View, temporary
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import Arguments
from ascendsim.runtime.streams import Stream

_ENTRY = "RunCpuKernel"
_WORD = struct.Struct("<Q")


# The members of the classes in tensors.h, in the order of their `Fields`.
class _Shape(NamedTuple):
    dims: Sequence[int] = []
    format: int = 0
    unknown_rank: bool = False


class _Tensor(NamedTuple):
    shape: _Shape = _Shape()
    type: int = 0
    address: int = 0
    size: int = 0
    name: str = ""


class Attribute(NamedTuple):
    string: str = ""
    integer: int = 0
    real: float = 0.0
    boolean: bool = False
    type: int = 0
    strings: Sequence[str] = []
    integers: Sequence[int] = []
    reals: Sequence[float] = []
    booleans: Sequence[bool] = []
    types: Sequence[int] = []
    integer_lists: Sequence[Sequence[int]] = []
    shape: _Shape = _Shape()
    tensor: _Tensor = _Tensor()
    shapes: Sequence[_Shape] = []
    tensors: Sequence[_Tensor] = []


@dataclass(frozen=True)
class _Step:
    name: str
    library: LibraryFile
    inputs: Sequence[View | None]
    outputs: Sequence[View]
    attributes: Mapping[str, Attribute]
    shapes: View | None

    @property
    def details(self) -> dict[str, object]:
        return {"kernel": True, "tiling_key": "aicpu", "blocks": 1}

    @property
    def views(self) -> Sequence[View]:
        return [view for view in (*self.inputs, *self.outputs, self.shapes) if view is not None]

    def launch(self, host: HostThread, stream: Stream, bases: Bases) -> None:
        inputs, outputs = ([_tensor(view, bases) for view in side] for side in (self.inputs, self.outputs))
        node = _pack((self.name, inputs, outputs, [*self.attributes], [*self.attributes.values()]))
        head = _pack(
            (worker_count(host.system.chip.aicpu_cores), self.shapes._address(bases) if self.shapes else 0, len(node))
        )
        operator = KernelSymbol(KernelType.AICPU_CUSTOM, self.library, _ENTRY)
        submit_aicpu_kernel(host, stream, operator, self.name, 1, Arguments(head + node))


def add_cpu_kernel(
    l0: L0,
    name: str,
    library: LibraryFile,
    inputs: Sequence[View | None],
    outputs: Sequence[View],
    attributes: Mapping[str, Attribute],
    *,
    sets_shapes: bool,
) -> None:
    shapes = temporary(dtypes.INT64, [WORDS_PER_SHAPE * len(outputs)]) if sets_shapes else None
    l0._steps.append(_Step(name, library, inputs, outputs, attributes, shapes))
    if shapes is not None:
        l0.abandon_cache("a kernel whose output shape is known only after it runs")
        l0._steps.append(ShapeUpdate(name, shapes, outputs, has_known_words=True))


def packaged_library(host: HostThread, operator: str, address: int) -> LibraryFile:
    """At `address` a package has a length, and then the library, or the command that builds it as a JSON list."""
    content = host.memory.read(address + _WORD.size, _WORD.unpack(host.memory.read(address, _WORD.size))[0])
    known = host.process.state(_libraries)
    if content not in known:
        started = time.monotonic()
        library = built_kernel(operator, tuple(json.loads(content))) if content.startswith(b"[") else content
        host.runtime.driver.discount(started)  # other ranks may be waiting, with a timeout, while it compiles
        known[content] = named_by_content(library)
    return known[content]


def _libraries(process: HostProcess) -> dict[bytes, LibraryFile]:
    return {}


def _tensor(view: View | None, bases: Bases) -> _Tensor:
    if view is None:
        return _Tensor()
    layout = view._layout
    shape = _Shape(list(view.shape), layout.format if layout.original_format is None else layout.original_format)
    return _Tensor(shape, dtypes.code_of(view.dtype), view._address(bases), dtypes.bytes_of(view.dtype, view.size))


def _pack(value: Any) -> bytes:
    """As wire.h reads it. A tuple is a structure."""
    if isinstance(value, tuple):
        return b"".join(map(_pack, value))
    if isinstance(value, list):
        return _pack((len(value), *value))
    if isinstance(value, str):
        return _pack(len(text := value.encode(errors="surrogateescape"))) + text
    return struct.pack("<d", value) if isinstance(value, float | np.floating) else _WORD.pack(int(value) % 2**64)
