"""Makes the tiling of a matrix product: each core's share, and the blocks of it that fit the core's buffers."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from ascendsim.host.tiling.platform import CoreMemType
from ascendsim.host.tiling.problem import Axis, Problem, TilingError, count_parts
from ascendsim.host.tiling.shares import among_cores
from ascendsim.isa.tiling.cube import TCubeTiling
from ascendsim.support.mapping import round_up

_USUAL_BASE_N, _MOST_BASE_K = 256, 1024
_ONE_SCALE_STEP = 0x01010101


def plan(problem: Problem, given: TCubeTiling) -> TCubeTiling:
    """`given` has the fields that the user sets directly."""
    sizes = (given.m, given.n, given.k_a)
    m, n, k = (
        replace(axis, size=axis.size or size)
        for axis, size in zip((problem.m, problem.n, problem.k), sizes, strict=True)
    )
    if min(m.size, n.size, k.size, problem.cores) < 1:
        raise TilingError("M, N, K and the number of cores must be positive: call SetShape or SetOrgShape, and SetDim")
    problem = replace(problem, m=m, n=n, k=k)
    tiling = replace(given, m=given.m or m.size, n=given.n or n.size, k_a=given.k_a or k.size, k_b=given.k_b or k.size)
    tiling.used_core_num, (tiling.single_core_m, tiling.single_core_n, tiling.single_core_k) = among_cores(problem)
    _choose_blocks(problem, tiling)
    _fill_l1(problem, tiling)
    tiling.batch_m = tiling.batch_n = tiling.single_batch_m = tiling.single_batch_n = 1
    tiling.mx_type_para = _ONE_SCALE_STEP * problem.scaled
    return tiling


def _blocks(axis: Axis, single: int, unit: int, usual: int) -> list[int]:
    """The sizes that a block may have, the largest first. They need not divide the share."""
    if axis.base:
        return [axis.base]
    least = round_up(axis.least_base or unit, unit)
    most = min(round_up(single, unit), axis.most_base or max(usual, least))
    return list(range(max(most // unit * unit, unit), min(least, most) - 1, -unit))


def _choose_blocks(problem: Problem, tiling: TCubeTiling) -> None:
    sizes, (m_unit, n_unit, k_unit) = problem.sizes, problem.units
    for name, axis, single, unit in (
        ("M", problem.m, tiling.single_core_m, m_unit),
        ("N", problem.n, tiling.single_core_n, n_unit),
    ):
        if axis.base > round_up(single, unit):
            raise TilingError(f"base{name} is fixed at {axis.base}, and a core's share of {name} is only {single}")
    along_k = replace(problem.k, base=min(problem.k.base, round_up(tiling.single_core_k, k_unit)))
    usual_m, usual_k = max(sizes[CoreMemType.L0_C] // (4 * _USUAL_BASE_N), m_unit), _MOST_BASE_K
    if problem.three_by_three:
        usual_m = round_up(count_parts(tiling.single_core_m, 3), m_unit)
        usual_k = round_up(count_parts(tiling.single_core_k, 3), k_unit)
    for m, n, k in product(
        _blocks(problem.m, tiling.single_core_m, m_unit, usual_m),
        _blocks(problem.n, tiling.single_core_n, n_unit, _USUAL_BASE_N),
        _blocks(along_k, tiling.single_core_k, k_unit, usual_k),
    ):
        a, b, c = m * k * problem.a_bits // 8, k * n * problem.b_bits // 8, m * n * 4
        copies = 1 if problem.k.base or k == k_unit or problem.three_by_three else 2
        if (
            a * copies <= sizes[CoreMemType.L0_A]
            and b * copies <= sizes[CoreMemType.L0_B]
            and c <= sizes[CoreMemType.L0_C]
            and _l1_bytes(problem, a, b, n) <= sizes[CoreMemType.L1]
            and (
                2 * max(a, b, c) <= sizes[CoreMemType.UB]
                if problem.through_ub
                else n * 4 * tiling.is_bias <= sizes[CoreMemType.BT]
            )
            and (not problem.c_in_ub or m * n * problem.c_bits // 8 <= sizes[CoreMemType.UB])
        ):
            tiling.base_m, tiling.base_n, tiling.base_k = m, n, k
            tiling.db_l0a = 1 + (2 * a <= sizes[CoreMemType.L0_A])
            tiling.db_l0b = 1 + (2 * b <= sizes[CoreMemType.L0_B])
            tiling.db_l0c = 1
            tiling.share_l0c_size = c
            if problem.through_ub:
                tiling.trans_length = tiling.share_ub_size = max(a, b, c)
            return
    raise TilingError("no block of baseM x baseN x baseK fits L0A, L0B, L0C, L1, the bias table and UB")


def _l1_bytes(problem: Problem, a: int, b: int, base_n: int) -> int:
    scales = (a * 8 // problem.a_bits + b * 8 // problem.b_bits) // 32 * problem.scaled
    return a + b + scales + base_n * problem.column_bytes


def _fill_l1(problem: Problem, tiling: TCubeTiling) -> None:
    a = tiling.base_m * tiling.base_k * problem.a_bits // 8
    b = tiling.base_k * tiling.base_n * problem.b_bits // 8
    along_k = count_parts(tiling.single_core_k, tiling.base_k)
    step_m = min(3, count_parts(tiling.single_core_m, tiling.base_m)) if problem.three_by_three else 1
    for step_k, copies in [*((step, 1 + (step < along_k)) for step in range(along_k, 0, -1)), (1, 1)]:
        depth = step_k * copies
        used = _l1_bytes(problem, a * depth * step_m, b * depth, tiling.base_n)
        if used <= problem.sizes[CoreMemType.L1]:
            break
    tiling.step_m, tiling.step_n, tiling.step_k_a, tiling.step_k_b = step_m, 1, step_k, step_k
    tiling.depth_a1, tiling.depth_b1, tiling.share_l1_size = depth * step_m, depth, used
