"""A matrix product as the tiling classes describe it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ascendsim.host.tiling.platform import CoreMemType

FRACTAL_ROWS = 16


class TilingError(ValueError):
    pass


@dataclass
class Axis:
    """What the user asks of M, N or K. 0 leaves it open."""

    size: int = 0
    single: int = 0
    least_single: int = 0
    most_single: int = 0
    align: int = 0
    base: int = 0
    least_base: int = 0
    most_base: int = 0


@dataclass
class Problem:
    m: Axis
    n: Axis
    k: Axis
    cores: int
    split_k: bool
    a_bits: int
    b_bits: int
    c_bits: int
    a_transposed: bool
    b_transposed: bool
    in_fractals: bool  # a matrix has the NZ format
    c_in_ub: bool
    column_bytes: int  # of bias and quantisation words in L1
    scaled: bool
    sparse: bool
    three_by_three: bool  # a core's part of A is at most 3 x 3 blocks, all in L1
    through_ub: bool  # the chip has no Fixpipe and no bias table, so blocks pass through UB
    sizes: Mapping[CoreMemType, int]

    @property
    def units(self) -> tuple[int, int, int]:
        """What blocks are multiples of: 32 bytes along the rows of a matrix as it is stored, and 16 rows."""
        a_row, b_row = (max(FRACTAL_ROWS, 256 // bits) for bits in (self.a_bits, self.b_bits))
        k = 64 if self.scaled or self.sparse else max(a_row, b_row)
        return a_row if self.a_transposed else FRACTAL_ROWS, FRACTAL_ROWS if self.b_transposed else b_row, k


def count_parts(size: int, part: int) -> int:
    return -(-size // part)
