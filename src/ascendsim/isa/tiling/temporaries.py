"""The bytes of temporary buffer that a library call is sure to need. Size calls and kernels both ask here.

The reference gives no formula for any size. But some pages say what the steps of a call keep in the buffer, and a card
needs at least that. dav-3510 computes in registers where it can, so nothing is sure there.
"""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.isa.tiling.library import TopKMode
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK

USUAL_BYTES = 256  # what a size call answers if no more is sure: programs expect a size that they can allocate
FRACTAL = 16
_SORTED_AT_ONCE, _RECORD_BYTES = 32, 8
_THROUGH_ONE_STRIP, _THROUGH_TWO_STRIPS = (1, 2), (3, 4, 5, 6)  # values of TransposeType


def softmax_bytes(arch: Arch) -> int:
    """The rows' maxima; the tiling may take as few rows at a time as it likes."""
    return 0 if arch.register_vectors else BLOCK


def softmax_gradient_bytes(arch: Arch, width: int, itemsize: int) -> int:
    """The products of one row."""
    return 0 if arch.register_vectors else width * itemsize


def top_k_bytes(arch: Arch, inner: int, mode: TopKMode) -> int:
    """One row's sorted records, and as many again if they must be merged."""
    merges = mode == TopKMode.TOPK_NORMAL and inner > _SORTED_AT_ONCE
    return 0 if arch.register_vectors else inner * _RECORD_BYTES * (1 + merges)


def transpose_bytes(arch: Arch, kind: int, shape: Sequence[int], itemsize: int) -> int:
    """A strip of fractals along S, and to split or join the last axis, part of another. `shape` is [B, N, S, H/N]."""
    if arch.register_vectors or kind not in (*_THROUGH_ONE_STRIP, *_THROUGH_TWO_STRIPS) or len(shape) != 4:
        return 0
    return (FRACTAL + min(shape[3], FRACTAL) * (kind in _THROUGH_TWO_STRIPS)) * shape[2] * itemsize
