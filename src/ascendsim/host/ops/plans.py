"""A plan is what phase 1 makes: steps over views whose addresses are filled in at each launch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ascendsim.host.ops.dtypes import DType, bytes_of, name_of
from ascendsim.host.ops.objects import Layout, Shape
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream
from ascendsim.support.mapping import round_up

# A launch's addresses: 0, the workspace's, and then those of the caller's tensors.
Bases = tuple[int, ...]
ABSOLUTE, WORKSPACE, FIRST_TENSOR = 0, 1, 2
_WORKSPACE_ALIGNMENT = 512


@dataclass(eq=False)
class Buffer:
    base: int  # an index into Bases
    offset: int = 0  # bytes
    size: int = 0  # of one in the workspace
    values: bytes = b""  # if they come from the host


class View:
    """A tensor while an operator is planned: it has a shape and a type, and no values."""

    def __init__(self, buffer: Buffer, layout: Layout) -> None:
        self._buffer, self._layout = buffer, layout

    def __repr__(self) -> str:
        return f"{name_of(self.dtype)}{list(self.shape)}"

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def size(self) -> int:
        return self._layout.size

    def _address(self, bases: Bases) -> int:
        return bases[self._buffer.base] + self._buffer.offset + bytes_of(self.dtype, self._layout.offset)


def temporary(dtype: DType, shape: Sequence[int]) -> View:
    layout = Layout.dense(dtype, shape)
    return View(Buffer(WORKSPACE, size=bytes_of(dtype, layout.size)), layout)


class Step(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def views(self) -> Sequence[View]: ...

    def launch(self, host: HostThread, stream: Stream, bases: Bases) -> None: ...


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    workspace_bytes: int
    is_individual: bool = False
    invalid_because: str = ""  # it can be neither cached nor repeated
    unrepeatable_because: str = ""
    view_copies: tuple[tuple[View, View], ...] = ()  # source and destination


def place_temporaries(steps: Sequence[Step]) -> int:
    """Gives each buffer in the workspace its offset, sharing room between those that never live at once."""
    lives: dict[Buffer, range] = {}
    for number, step in enumerate(steps):
        for buffer in (view._buffer for view in step.views if view._buffer.base == WORKSPACE):
            lives[buffer] = range(lives[buffer].start if buffer in lives else number, number + 1)
    placed: list[Buffer] = []
    for buffer, life in lives.items():
        buffer.offset = 0
        for other in sorted(placed, key=lambda other: other.offset):
            if lives[other].stop > life.start and other.offset < buffer.offset + buffer.size:
                buffer.offset = max(buffer.offset, round_up(other.offset + other.size, _WORKSPACE_ALIGNMENT))
        placed.append(buffer)
    return max((buffer.offset + buffer.size for buffer in placed), default=0)
