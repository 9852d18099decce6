"""Outputs whose shapes the kernel works out, and writes to a tensor of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.host.ops.headers import Status, require
from ascendsim.host.ops.objects import Layout, Tensor
from ascendsim.host.ops.plans import FIRST_TENSOR, Bases, View
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream

WORDS_PER_SHAPE = 9  # the rank, and then the dimensions
_WIDE = 1 << 31  # in the rank, if the words have 64 bits


@dataclass(frozen=True)
class ShapeUpdate:
    """The step after the kernel. It waits for the stream."""

    operator: str
    shapes: View
    outputs: Sequence[View]
    has_known_words: bool  # else the first rank tells their size
    name: str = "ReadOutputShapes"

    @property
    def views(self) -> Sequence[View]:
        return [self.shapes]

    def launch(self, host: HostThread, stream: Stream, bases: Bases) -> None:
        stream.synchronize(host)

    def apply(self, host: HostThread, bases: Bases, tensors: Sequence[Tensor | None]) -> None:
        size = self.shapes.size * self.shapes.dtype.itemsize
        region = host.system.memory.region(self.shapes._address(bases), size)
        data = np.ndarray(size, np.uint8, region.space.array, region.origin)
        is_narrow = not self.has_known_words and not data[:4].view(np.uint32)[0] & _WIDE
        words = [int(word) for word in data.view(np.uint32 if is_narrow else self.shapes.dtype)]
        for place, output in enumerate(self.outputs):
            rank, *dims = words[place * WORDS_PER_SHAPE :][:WORDS_PER_SHAPE]
            shape = dims[: (rank := rank & ~_WIDE)]
            fits = 0 <= rank <= len(dims) and min(shape, default=0) >= 0 and math.prod(shape) <= output.size
            message = f"{self.operator} gave {output} the rank {rank} and the shape {shape}, which do not fit in it"
            require(fits, message, Status.INNER)
            if output._buffer.base >= FIRST_TENSOR and (tensor := tensors[output._buffer.base - FIRST_TENSOR]):
                dense = Layout.dense(output.dtype, shape)
                tensor.layout = dense._replace(offset=tensor.layout.offset, format=tensor.layout.format)
