"""Cuts a matrix product among cores, and each core's share into blocks that fit its buffers.

The choices keep to the documented constraints. They are not those of CANN's own search.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import lcm, prod

from ascendsim.host.tiling.platform import CoreMemType
from ascendsim.isa.tiling.cube import TCubeTiling
from ascendsim.support.mapping import round_up

_FRACTAL_ROWS = 16
_USUAL_BASE_M, _USUAL_BASE_N, _USUAL_BASE_K = 128, 256, 256
_WORTH_FOR_NO_TAILS = 2  # times the smallest share
_LEAST_SCALED_N = 128  # the vendor's MX sample is right only if so few columns stay with one core
_ONE_SCALE_STEP = 0x01010101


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
    a_on_chip: bool  # then all its rows are with one core
    b_on_chip: bool
    c_in_ub: bool
    column_bytes: int  # of bias and quantisation words in L1
    scaled: bool
    sparse: bool
    three_by_three: bool  # a core's part of A is at most 3 x 3 blocks, all in L1
    sizes: Mapping[CoreMemType, int]

    @property
    def units(self) -> tuple[int, int, int]:
        """What blocks are multiples of: 32 bytes along the rows of a matrix as it is stored, and 16 rows."""
        a_row, b_row = (max(_FRACTAL_ROWS, 256 // bits) for bits in (self.a_bits, self.b_bits))
        k = 64 if self.scaled or self.sparse else max(a_row, b_row)
        return a_row if self.a_transposed else _FRACTAL_ROWS, _FRACTAL_ROWS if self.b_transposed else b_row, k


def plan(problem: Problem, given: TCubeTiling) -> TCubeTiling:
    """`given` has the fields that the user sets directly."""
    sizes = (given.m, given.n, given.k_a)
    m, n, k = (
        replace(axis, size=axis.size or size)
        for axis, size in zip((problem.m, problem.n, problem.k), sizes, strict=True)
    )
    if min(m.size, n.size, k.size, problem.cores) < 1:
        raise TilingError("M, N, K and the number of cores must be positive: call SetShape or SetOrgShape, and SetDim")
    if problem.scaled and not (n.least_single or n.most_single):
        n = replace(n, least_single=_LEAST_SCALED_N)
    problem = replace(problem, m=m, n=n, k=k)
    tiling = replace(given, m=given.m or m.size, n=given.n or n.size, k_a=given.k_a or k.size, k_b=given.k_b or k.size)
    tiling.used_core_num, (tiling.single_core_m, tiling.single_core_n, tiling.single_core_k) = _among_cores(problem)
    _choose_blocks(problem, tiling)
    _fill_l1(problem, tiling)
    tiling.batch_m = tiling.batch_n = tiling.single_batch_m = tiling.single_batch_n = 1
    tiling.mx_type_para = _ONE_SCALE_STEP * problem.scaled
    return tiling


def _count(size: int, part: int) -> int:
    return -(-size // part)


def _shares(axis: Axis, unit: int, cores: int) -> set[int]:
    if axis.single:
        return {min(axis.single, axis.size)}
    unit = lcm(axis.base or unit, axis.align or 1)
    shares = {min(round_up(_count(axis.size, parts), unit), axis.size) for parts in range(1, cores + 1)}
    return {share for share in shares if min(axis.least_single, axis.size) <= share <= (axis.most_single or share)}


def _among_cores(problem: Problem) -> tuple[int, tuple[int, ...]]:
    axes = (problem.m, problem.n, problem.k)
    most = [1 if whole else problem.cores for whole in (problem.a_on_chip, problem.b_on_chip, not problem.split_k)]
    shares = [_shares(*each) for each in zip(axes, problem.units, most, strict=True)]

    def used(shape: tuple[int, ...]) -> int:
        parts = [_count(axis.size, share) for axis, share in zip(axes, shape, strict=True)]
        return prod(parts if problem.split_k else parts[:2])

    least = min((prod(shape) for shape in product(*shares) if used(shape) <= problem.cores), default=0)

    def cost(shape: tuple[int, ...]) -> tuple[int, ...]:
        # Two vector cores share a cube core, so an even number is used whole. Kernels tend to count on shares
        # without tails, and if they fix their blocks, on N being cut before M.
        odd = problem.cores % 2 == 0 and used(shape) % 2
        tails = any(axis.size % share for axis, share in zip(axes, shape, strict=True))
        tails |= prod(shape) > _WORTH_FOR_NO_TAILS * least and not (problem.m.base or problem.n.base)
        outline = shape[1] if problem.m.base and problem.n.base else shape[0] + shape[1]
        return max(used(shape) - problem.cores, 0), odd, tails, prod(shape), outline, -shape[2], shape[0]

    best = min(product(*shares), key=cost, default=None)
    if best is None:
        raise TilingError(f"no split among {problem.cores} cores keeps to SetSingleRange")
    # With shares that are fixed too small, each core takes several.
    return min(used(best), problem.cores), best


def _blocks(axis: Axis, single: int, unit: int, usual: int, name: str) -> list[int]:
    """The sizes that a block may have, the largest first."""
    if axis.base:
        if axis.base % _FRACTAL_ROWS and name != "K":
            raise TilingError(f"base{name} is {axis.base}, which is not a multiple of {_FRACTAL_ROWS}")
        return [axis.base]
    least = round_up(axis.least_base or unit, unit)
    most = min(round_up(single, unit), axis.most_base or max(usual, least))
    sizes = range(max(most // unit * unit, unit), min(least, most) - 1, -unit)
    # Blocks that divide the share come first, unless they are small.
    return sorted(sizes, key=lambda size: round_up(single, unit) % size > 0 or 2 * size < most)


def _choose_blocks(problem: Problem, tiling: TCubeTiling) -> None:
    sizes, (m_unit, n_unit, k_unit) = problem.sizes, problem.units
    usual_m, usual_k = _USUAL_BASE_M, _USUAL_BASE_K
    if problem.three_by_three:
        usual_m = round_up(_count(tiling.single_core_m, 3), m_unit)
        usual_k = round_up(_count(tiling.single_core_k, 3), k_unit)
    # A kernel that takes its results in UB needs room for more than one block there.
    ub_share = 1 if problem.m.base and problem.n.base else 3
    for m, n, k in product(
        _blocks(problem.m, tiling.single_core_m, m_unit, usual_m, "M"),
        _blocks(problem.n, tiling.single_core_n, n_unit, _USUAL_BASE_N, "N"),
        _blocks(problem.k, tiling.single_core_k, k_unit, usual_k, "K"),
    ):
        a, b, c = m * k * problem.a_bits // 8, k * n * problem.b_bits // 8, m * n * 4
        copies = 1 if problem.k.base or k == k_unit or problem.three_by_three else 2
        if (
            a * copies <= sizes[CoreMemType.L0_A]
            and b * copies <= sizes[CoreMemType.L0_B]
            and c <= sizes[CoreMemType.L0_C]
            and _l1_bytes(problem, a, b, n) <= sizes[CoreMemType.L1]
            and n * 4 * tiling.is_bias <= sizes[CoreMemType.BT]
            and (not problem.c_in_ub or m * n * problem.c_bits // 8 * ub_share <= sizes[CoreMemType.UB])
        ):
            tiling.base_m, tiling.base_n, tiling.base_k = m, n, k
            tiling.db_l0a = 1 + (2 * a <= sizes[CoreMemType.L0_A])
            tiling.db_l0b = 1 + (2 * b <= sizes[CoreMemType.L0_B])
            tiling.db_l0c = 1
            tiling.share_l0c_size = c
            return
    raise TilingError("no block of baseM x baseN x baseK fits L0A, L0B, L0C, L1, the bias table and UB")


def _l1_bytes(problem: Problem, a: int, b: int, base_n: int) -> int:
    scales = (a * 8 // problem.a_bits + b * 8 // problem.b_bits) // 32 * problem.scaled
    return a + b + scales + base_n * problem.column_bytes


def _fill_l1(problem: Problem, tiling: TCubeTiling) -> None:
    a = tiling.base_m * tiling.base_k * problem.a_bits // 8
    b = tiling.base_k * tiling.base_n * problem.b_bits // 8
    along_k = _count(tiling.single_core_k, tiling.base_k)
    step_m = min(3, _count(tiling.single_core_m, tiling.base_m)) if problem.three_by_three else 1
    for step_k, copies in [*((step, 1 + (step < along_k)) for step in range(along_k, 0, -1)), (1, 1)]:
        depth = step_k * copies
        used = _l1_bytes(problem, a * depth * step_m, b * depth, tiling.base_n)
        if used <= problem.sizes[CoreMemType.L1]:
            break
    tiling.step_m, tiling.step_n, tiling.step_k_a, tiling.step_k_b = step_m, 1, step_k, step_k
    tiling.depth_a1, tiling.depth_b1, tiling.share_l1_size = depth * step_m, depth, used
