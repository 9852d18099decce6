"""The Matmul tiler leaves tails where CANN's does, and refuses what CANN's refuses."""

from pathlib import Path

import pytest
from helpers.programs import Program

from ascendsim import asc
from ascendsim.asc.lib import host

PROGRAM = Program(Path(__file__).with_name("shares.asc"))


def tiler_for(m, n, k, cores, layout="ND"):
    tiler = host.MultiCoreMatmulTiling(host.PlatformAscendCManager.get_instance("Ascend910B1"))
    for setter in (tiler.set_a_type, tiler.set_b_type):
        setter(host.TPosition.GM, host.CubeFormat[layout], host.DataType.DT_FLOAT16)
    tiler.set_org_shape(m, n, k)
    tiler.set_shape(m, n, k)
    tiler.set_dim(cores)
    return tiler


def shares(tiler):
    tiling = asc.adv.TCubeTiling()
    assert tiler.get_tiling(tiling) == 0, tiler.error
    return tiling.used_core_num, tiling.single_core_m, tiling.single_core_n


@pytest.mark.parametrize(
    ("shape", "cores", "expected"),
    [
        ((16, 16, 16), 24, (1, 16, 16)),
        ((64, 64, 64), 24, (1, 64, 64)),
        ((128, 128, 128), 8, (8, 128, 16)),
        ((128, 128, 128), 24, (24, 43, 16)),
        ((32, 128, 128), 36, (1, 32, 128)),
        ((256, 32, 128), 48, (1, 256, 32)),
        ((512, 1024, 512), 2, (2, 256, 1024)),
        ((512, 1024, 512), 24, (24, 86, 256)),
        ((512, 1024, 512), 48, (44, 47, 256)),
        ((1024, 640, 256), 8, (8, 256, 320)),
        ((100, 200, 300), 1, (1, 100, 200)),
        ((100, 200, 300), 8, (7, 112, 30)),
        ((1, 4096, 4096), 48, (16, 16, 256)),
        ((4096, 4096, 4096), 24, (24, 1366, 512)),
        ((32, 7168, 2048), 24, (23, 32, 312)),
    ],
)
def test_shares_are_those_of_canns_tiler(shape, cores, expected):
    assert shares(tiler_for(*shape, cores)) == expected


def test_shares_of_nz_matrices_are_whole_fractals():
    assert shares(tiler_for(512, 1024, 512, 24, "NZ")) == (24, 96, 256)


def test_a_fixed_share_is_kept_as_it_is_given():
    tiler = tiler_for(256, 256, 256, 2)
    tiler.set_single_shape(512, -1, -1)
    assert shares(tiler) == (2, 512, 256)


def test_shares_keep_to_a_range_and_an_alignment():
    tiler = tiler_for(512, 1024, 512, 24)
    tiler.set_align_split(64, 1, 1)
    tiler.set_single_range(-1, -1, -1, -1, 512, -1)
    _, rows, columns = shares(tiler)
    assert rows % 64 == 0 and columns >= 512


@pytest.mark.parametrize(
    ("setter", "arguments", "named"),
    [
        ("set_fix_split", (100, 128), "baseM is 100"),
        ("set_fix_split", (-1, -1, 7), "baseK is 7"),
        ("set_fix_split", (0, 0, 0), "is 0"),
        ("set_buffer_space", (1 << 20,), "L1"),
        ("set_batch_num", (0,), "batch"),
    ],
)
def test_a_refused_setter_says_why_and_the_search_goes_on_without_it(setter, arguments, named):
    tiler = tiler_for(256, 256, 256, 1)
    assert getattr(tiler, setter)(*arguments) == -1 and named in tiler.error
    assert shares(tiler) == (1, 256, 256)
    assert (tiler.get_base_m(), tiler.get_base_n(), tiler.get_base_k()) == (128, 256, 64)


@pytest.mark.parametrize(("side", "cores", "result"), [(64, 1, -1), (120, 1, 0), (256, 2, 0), (256, 8, -1)])
def test_a_fixed_block_must_fit_a_share(side, cores, result):
    tiler = tiler_for(side, side, side, cores)
    assert tiler.set_fix_split(128, 128) == 0
    assert tiler.get_tiling(asc.adv.TCubeTiling()) == result


@pytest.mark.parametrize("case", ["clean", *PROGRAM.bugs])
def test_a_kernel_must_set_its_tails(case):
    PROGRAM.check(case)
