from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from helpers.operation_table import SOCS
from helpers.programs import Program
from isa.basic.cube.cases import nibbles, nz, times, whole, word, zz

import ascendsim
from ascendsim import asc
from ascendsim.asc.lib import host
from ascendsim.isa.dtypes import from_numpy

M, N, K = 48, 80, 128
HALF = np.float16
ND, NZ, GM = asc.CubeFormat.ND, asc.CubeFormat.NZ, asc.TPosition.GM
POLICY = asc.adv.MatmulPolicy
A, B, BIAS = whole(HALF, M, K), whole(HALF, K, N), whole(np.float32, N)
C = times(A, B)
EXAMPLES = Path(__file__).parents[3] / "examples"


def tiling(**changes):
    sizes = {"m": M, "n": N, "k_a": K, "k_b": K, "single_core_m": M, "single_core_n": N, "single_core_k": K}
    return asc.adv.TCubeTiling(**dict(sizes, base_m=32, base_n=32, base_k=64, is_bias=1, step_m=1, step_n=1) | changes)


def run(body, a=A, b=B, c=None, *, chip=2201, cores=(1, 0), tiles=None, types=None, config=None, policy=0, **more):
    """Calls body(mm, a, b, c, **more) in a kernel, with A and B set. Gives c, and the kinds of the findings."""
    arrays = dict(a=a, b=b, c=np.zeros((M, N), np.float32) if c is None else c, **more)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    types = {name: {"dtype": from_numpy(array.dtype)} | (types or {}).get(name, {}) for name, array in arrays.items()}
    kind = {(1, 0): asc.KernelType.AIC_ONLY, (1, 1): asc.KernelType.MIX_AIC_1_1, (1, 2): asc.KernelType.MIX_AIC_1_2}

    @asc.jit(kernel_type=kind[cores])
    def kernel(addresses: asc.ConstExpr[dict], tiles):
        tensors = {name: asc.GlobalTensor() for name in addresses}
        for name, address in addresses.items():
            tensors[name].set_global_buffer(asc.GlobalAddress(address, types[name]["dtype"]))
        declared = [asc.adv.MatmulType(**{"position": GM, "format": ND} | types[name]) for name in "abc"]
        mm = asc.adv.Matmul(*declared, matmul_config=config, matmul_policy=policy)
        asc.adv.register_matmul(asc.TPipe(), None, mm, tiles)
        mm.set_tensor_a(tensors["a"], declared[0].is_trans)
        mm.set_tensor_b(tensors["b"], declared[1].is_trans)
        body(mm, **tensors)
        mm.end()

    with ascendsim.Machine(SOCS[chip], devices=1) as machine, suppress(asc.KernelError):
        placed = {name: machine.array(array) for name, array in arrays.items()}
        kernel[1]({name: array.address for name, array in placed.items()}, tiles or tiling())
        arrays["c"] = placed["c"].numpy()
    return arrays["c"], [finding.kind for finding in machine.findings]


def check(expected, *arguments, **options):
    c, findings = run(*arguments, **options)
    assert findings == []
    np.testing.assert_array_equal(c.astype(np.float64).reshape(-1), np.reshape(expected, -1))


def all_at_once(mm, c, **others):
    mm.iterate_all(c)


def both(described):
    return {"a": described, "b": described}


def in_ub(dtype, count, at=0):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, at, count)


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@pytest.mark.parametrize("name", ["matmul.asc", "matmul_leaky_relu.asc", "flash_attention.py"])
def test_an_example_is_right_and_clean(name):
    Program(EXAMPLES / name).check()


def test_the_cpp_template_reaches_static_tilings_batches_and_callbacks():
    Program(Path(__file__).with_name("forms.asc")).check()


@pytest.mark.parametrize("cores", [(1, 0), (1, 1)])
@pytest.mark.parametrize(
    ("chip", "dtype", "result"),
    [
        (2201, HALF, HALF),
        (2201, np.float32, np.float32),
        (2201, np.int8, np.int32),
        (3510, ml_dtypes.bfloat16, np.float32),
        (3510, ml_dtypes.float8_e4m3fn, np.float32),
    ],
)
def test_types_with_a_bias(chip, dtype, result, cores):
    def body(mm, c, bias, **others):
        mm.set_bias(bias)
        mm.iterate_all(c)

    bias, c = BIAS.astype(result), np.zeros((M, N), result)
    check(C + BIAS, body, A.astype(dtype), B.astype(dtype), c, chip=chip, cores=cores, bias=bias)


@pytest.mark.parametrize(
    ("name", "described", "stored"),
    [
        ("a", {"is_trans": True}, A.T),
        ("b", {"is_trans": True}, B.T),
        ("a", {"format": NZ}, nz(A, 16)),
        ("b", {"format": NZ}, nz(B, 16)),
        ("b", {"format": NZ, "is_trans": True}, nz(B.T, 16)),
        ("a", {"format": asc.CubeFormat.COLUMN_MAJOR}, A.T),
    ],
)
def test_input_formats(name, described, stored):
    check(C, all_at_once, chip=3510, types={name: described}, **{name: stored})


def test_output_formats():
    check(nz(C, 16), all_at_once, types={"c": {"format": NZ}})
    split = asc.adv.MatmulConfig(is_enable_channel_split=True)
    check(nz(C, 8), all_at_once, types={"c": {"format": NZ}}, config=split)
    check(C.T, all_at_once, chip=3510, types={"c": {"format": asc.CubeFormat.COLUMN_MAJOR}})
    aligned = {"types": {"c": {"format": asc.CubeFormat.ND_ALIGN}}, "tiles": tiling(n=75, single_core_n=75)}
    check(np.pad(C[:, :75], ((0, 0), (0, 5))), all_at_once, b=B[:, :75], **aligned)


def test_a_tail_keeps_the_pitches_of_the_whole():
    def body(mm, a, c, **others):
        mm.set_tail(7, 21, 100)
        mm.set_tensor_a(a[3 * K :])
        mm.iterate_all(c[3 * N :])

    check(np.pad(times(A[3:10, :100], B[:100, :21]), ((3, M - 10), (0, N - 21))), body)


@pytest.mark.parametrize("sync", [True, False])
@pytest.mark.parametrize("order", [0, 1])
def test_blocks_come_in_the_tilings_order(order, sync):
    @asc.jit
    def body(mm, c, **others):
        block = in_ub(asc.float32, 1024)
        with mm.iterate(sync=sync) as count:
            asc.duplicate(block, 0.0, 1024)
            mm.get_tensor_c(block, en_sequential_write=True, sync=sync)
            asc.data_copy(c[1024 * count :], block, 1024)
            settle()

    corners = [(row, column) for column in (0, 32, 64) for row in (0, 32)]
    blocks = [
        C[row : row + 32, column : column + 32].reshape(-1) for row, column in (sorted(corners) if order else corners)
    ]
    expected = [np.pad(block, (0, 1024 - len(block))) for block in blocks]
    check(expected, body, c=np.zeros(6144, np.float32), cores=(1, 1), tiles=tiling(iterate_order=order))


def test_blocks_go_to_their_places_and_may_be_added_up():
    def body(mm, c, **others):
        for _ in mm.iterate():
            mm.get_tensor_c(c, en_atomic=1)

    check(C + 1, body, c=np.ones((M, N), np.float32))
    check(C, body, config=asc.adv.MatmulConfig(is_partial_output=True))


def test_partial_sums_stay_in_the_accumulator():
    def body(mm, a, b, c):
        mm.set_single_shape(32, 32, 64)
        for half in (0, 1):
            mm.set_tensor_a(a[64 * half :])
            mm.set_tensor_b(b[64 * half * N :])
            mm.iterate(en_partial_sum=bool(half)).step()
        mm.get_tensor_c(c)

    check(np.pad(C[:32, :32], ((0, M - 32), (0, N - 32))), body)


def test_triangles_skip_whole_blocks():
    below = np.arange(M)[:, None] // 32 - np.arange(N) // 32
    check(C * (below <= 0), all_at_once, policy=POLICY.TrianUpperMatmulPolicy)
    check(C * (below >= 0), all_at_once, policy=POLICY.TrianLowerMatmulPolicy)


def test_quantisation():
    def by_scalar(mm, c, **others):
        mm.set_quant_scalar(word(0.25))
        mm.iterate_all(c)

    def by_column(mm, c, words, **others):
        mm.set_quant_vector(words)
        for _ in mm.iterate():
            mm.get_tensor_c(c)

    check(C / 4, by_scalar, A.astype(np.int8), B.astype(np.int8), np.zeros((M, N), HALF))
    scales = 2.0 ** (np.arange(N) % 3 - 2)
    words = np.array([word(scale, 5) for scale in scales], np.uint64)
    check(np.clip(np.rint(C * scales) + 5, -128, 127), by_column, c=np.zeros((M, N), np.int8), words=words)


def test_int4_and_sparse_matrices():
    a, b, c = A.astype(np.int8), B.astype(np.int8), np.zeros((M, N), np.int32)
    check(C, all_at_once, nibbles(a), nibbles(b), c, types=both({"dtype": asc.int4}))

    def sparse(mm, c, indices, **others):
        mm.set_sparse_index(indices)
        mm.iterate_all(c)

    # The second and the fourth of every four, then the first and the third.
    kept = np.tile([False, True, False, True, True, False, True, False], K // 8)
    indices = np.full((K // 64, N, 8), 1 | 2 << 2 | 0 << 4 | 1 << 6, np.uint8)
    check(times(a[:, kept], b[kept]), sparse, a, b[kept].T, c, types={"b": {"is_trans": True}}, indices=indices)


@pytest.mark.parametrize("scale_format", [ND, NZ])
def test_mx_scales(scale_format):
    def body(mm, c, s, t, **others):
        mm.set_tensor_scale_a(s)
        mm.set_tensor_scale_b(t, scale_format == NZ)
        mm.iterate_all(c)

    s, t = whole(np.int64, M, K // 32, most=1), whole(np.int64, N, K // 32, most=1)
    expected = times(A * np.repeat(2.0**s, 32, 1), B * np.repeat(2.0**t, 32, 1).T)
    stored = (zz(s, 2), zz(t, 2)) if scale_format == NZ else (s, nz(t, 2))
    s, t = ((each + 127).astype(np.uint8).view(ml_dtypes.float8_e8m0fnu) for each in stored)
    a, b = A.astype(ml_dtypes.float8_e5m2), B.astype(ml_dtypes.float8_e4m3fn)
    types = both({"scale_format": scale_format})
    check(expected, body, a, b, chip=3510, policy=POLICY.MatmulWithScalePolicy, types=types, s=s, t=t)


def test_a_scalar_for_a_sums_the_columns_of_b():
    def body(mm, c, **others):
        mm.set_single_shape(1, N, K)
        mm.set_tensor_a(2)
        mm.iterate_all(c)

    check(2 * B.astype(np.float64).sum(0), body, c=np.zeros(N, np.float32))


@pytest.mark.parametrize(
    ("layout", "axes"),
    [("NORMAL", (0, 1, 2, 3)), ("BNGS1S2", (0, 1, 2, 3)), ("BSNGD", (0, 2, 1, 3)), ("SBNGD", (2, 0, 1, 3))],
)
def test_batches_with_b_shared_along_g(layout, axes):
    def body(mm, c, bias, **others):
        mm.set_bias(bias)
        mm.set_workspace(c)
        mm.iterate_n_batch(2, 4, 2, False)

    a, b, bias = whole(HALF, 2, 4, 16, 32), whole(HALF, 2, 2, 24, 32), whole(np.float32, 2, 4, 1, 24)
    expected = times(a, np.repeat(b, 2, 1).swapaxes(2, 3)) + bias
    fields = {"a": {"s": 16, "g": 4, "d": 32}, "b": {"s": 24, "g": 2, "d": 32}, "c": {"s1": 16, "g": 4, "s2": 24}}
    infos = {f"{x}_layout_info_{axis}": size for x in "abc" for axis, size in dict(fields[x], b=2, n=1).items()}
    tiles = tiling(single_core_m=16, single_core_n=24, single_core_k=32, **infos)
    types = {name: {"layout": asc.LayoutMode[layout], "is_trans": name == "b"} for name in "abc"}
    c = np.zeros(expected.size, np.float32)
    check(
        expected.transpose(axes),
        body,
        a.transpose(axes),
        b.transpose(axes),
        c,
        cores=(1, 1),
        tiles=tiles,
        types=types,
        bias=bias,
    )


def test_a_cube_core_takes_its_batch_counts_beforehand():
    def body(mm, c, **others):
        mm.set_single_shape(16, N, K)
        mm.set_batch_num(3, 1)
        mm.iterate_batch(c, False, 0, False)

    check(C, body, types={name: {"layout": asc.LayoutMode.NORMAL} for name in "abc"})


@pytest.mark.parametrize(
    "call",
    [
        lambda mm, c: mm.iterate_batch(c, False, 0, False, 0, 0, 0, True, 1),
        lambda mm, c: mm.iterate_n_batch(1, 1, 1, False, 0, 0, 0, True, False, 1),
        lambda mm, c: mm.get_batch_tensor_c(1, 1, False, False, 1),
        lambda mm, c: mm.get_batch_tensor_c(1, 1, synch=False),
        lambda mm, c: mm.get_tensor_c(0, False, False, 1),
    ],
)
def test_a_surplus_argument_is_refused(call):
    def body(mm, c, **others):
        with pytest.raises(TypeError, match=r"\(\): (too many|got an unexpected)"):
            call(mm, c)
        mm.iterate_all(c)

    check(C, body)


@pytest.mark.parametrize("position", ["VECOUT", "TSCM"])
def test_a_comes_from_on_chip(position):
    def body(mm, a, c, **others):
        local = asc.LocalTensor(asc.half, asc.TPosition[position], 0, M * K)
        asc.data_copy(local, a, M * K)
        mm.set_tensor_a(local)
        mm.iterate_all(c)

    stored, format = (A, ND) if position == "VECOUT" else (nz(A, 16), NZ)
    check(C, body, stored, cores=(1, 1), types={"a": {"position": asc.TPosition[position], "format": format}})


def test_a_shared_product_is_computed_once_for_both_vector_cores():
    def body(mm, c, **others):
        mm.iterate_all(c, en_atomic=1)
        asc.data_copy(in_ub(asc.float32, 64), c, 64)

    shared = both({"ib_share": True})
    check(C, body, cores=(1, 2), types=shared)
    check(C, body, cores=(1, 2), config=asc.adv.get_normal_config(enable_mix_dual_master=True))
    one_sided = run(lambda mm, c, **others: asc.get_sub_block_idx() or mm.iterate_all(c), cores=(1, 2), types=shared)
    assert one_sided[1] == ["deadlock"]


def test_split_m_gives_each_vector_core_its_half():
    def body(mm, c, **others):
        half = in_ub(asc.float32, M * N // 2)
        mm.iterate().step()
        mm.get_tensor_c(half, en_sequential_write=True)
        asc.data_copy(c[asc.get_sub_block_idx() * M * N // 2 :], half, M * N // 2)

    check(C, body, chip=3510, cores=(1, 2), policy=POLICY.SplitMMatmulPolicy, tiles=tiling(base_m=M, base_n=N))


@pytest.mark.parametrize("block", [32, N])
def test_a_result_stops_at_the_end_of_its_tensor_only_if_it_passes_through_the_workspace(block):
    kept = 40 * N

    def body(mm, c, **others):
        whole = in_ub(asc.float32, M * N)
        asc.duplicate(whole, 7.0, M * N)
        for _ in mm.iterate():
            mm.get_tensor_c(in_ub(asc.float32, kept))
        asc.data_copy(c, whole, M * N)

    options = {"cores": (1, 1), "tiles": tiling(base_n=block)}
    check(np.pad(C[:40], ((0, M - 40), (0, 0)), constant_values=7), body, **options)
    assert set(run(body, chip=3510, **options)[1]) == {"out-of-bounds"}
    padded = {"c": {"format": asc.CubeFormat.ND_ALIGN}}
    assert set(run(body, types=padded, **options)[1]) == {"out-of-bounds"}


def test_a_static_tiling_needs_no_other():
    config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, asc.adv.MatmulShapeParams(M, N, K, 16, 16, 32))
    assert config == replace(asc.adv.get_mdl_config(), **vars(asc.adv.MatmulShapeParams(M, N, K, 16, 16, 32)))
    half = asc.adv.MatmulType(GM, ND, asc.half)
    static = asc.adv.get_matmul_api_tiling(config, 1 << 19, half, half, half)
    check(C, all_at_once, config=static, tiles=asc.adv.TCubeTiling())


@pytest.mark.parametrize("waits", [True, False])
def test_an_asynchronous_product_must_be_waited_for(waits):
    def body(mm, c, **others):
        mm.iterate_all(c, sync=False, wait_iterate_all=True)
        if waits:
            mm.wait_iterate_all()
        asc.data_copy(in_ub(asc.float32, 64), c, 64)

    assert run(body, cores=(1, 1))[1] == ["race"] * (not waits)


@pytest.mark.parametrize("waits", [True, False])
def test_a_cube_core_must_order_one_product_before_the_next_reads_it(waits):
    def body(mm, c, d, **others):
        mm.iterate_all(d)
        if waits:
            asc.set_flag(asc.HardEvent.FIX_MTE2, 0)
            asc.wait_flag(asc.HardEvent.FIX_MTE2, 0)
        mm.set_tensor_a(d)
        mm.iterate_all(c)

    c, d = np.zeros((M, N), HALF), np.zeros((M, K), HALF)
    assert run(body, c=c, d=d)[1] == ["race"] * (not waits)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"tiles": tiling(base_m=256, base_n=256)}, "invalid-argument"),
        ({"a": A.astype(ml_dtypes.float8_e5m2), "b": B.astype(ml_dtypes.float8_e5m2)}, "invalid-argument"),
        ({"c": np.zeros((M, N), np.int8)}, "invalid-argument"),
        ({"b": B[:100]}, "out-of-bounds"),
    ],
)
def test_mistakes_are_named(options, kind):
    assert run(all_at_once, **options)[1] == [kind]


def test_undefined_inputs_reach_the_host_through_the_product():
    def body(mm, c, **others):
        mm.set_tensor_a(in_ub(asc.half, M * K))
        mm.iterate_all(c)

    assert run(body, cores=(1, 1))[1] == ["uninitialized"]


def tiler_for(chip, m, n, k, cores, data_type="FLOAT16"):
    tiler = host.MultiCoreMatmulTiling(host.PlatformAscendCManager.get_instance(SOCS[chip]))
    for setter in (tiler.set_a_type, tiler.set_b_type):
        setter(host.TPosition.GM, host.CubeFormat.ND, host.DataType[f"DT_{data_type}"], False)
    tiler.set_dim(cores)
    tiler.set_org_shape(m, n, k)
    tiler.enable_bias(True)
    return tiler


@pytest.mark.parametrize("chip", [2201, 3510])
def test_tilings_cover_the_product_and_fit_the_buffers(chip):
    random, t = np.random.default_rng(chip), asc.adv.TCubeTiling()
    for _ in range(60):
        m, n, k = (2 ** random.uniform(0, 13, 3)).astype(int).tolist()
        cores, (name, size) = (
            int(random.integers(1, 49)),
            [("FLOAT", 4), ("FLOAT16", 2), ("INT8", 1)][random.integers(3)],
        )
        tiler = tiler_for(chip, m, n, k, cores, name)
        assert tiler.get_tiling(t) == 0
        down, across = -(-m // t.single_core_m), -(-n // t.single_core_n)
        assert tiler.get_core_num() == (t.used_core_num, down, across)
        assert down * across == t.used_core_num <= cores and t.single_core_k == k
        a, b = t.base_m * t.base_k * size, t.base_k * t.base_n * size
        assert t.base_m % 16 == t.base_n % 16 == t.base_k * size % 32 == 0
        assert (
            max(a * t.db_l0a, b * t.db_l0b) <= 65536
            and t.base_m * t.base_n * 4 <= {2201: 1 << 17, 3510: 1 << 18}[chip]
            and t.base_n <= 256
        )
        assert a * t.depth_a1 + b * t.depth_b1 + 4 * t.base_n <= 524288


def test_a_tiling_keeps_to_what_is_asked_or_says_why_not():
    tiler, t = tiler_for(2201, 1024, 1024, 4096, 8), asc.adv.TCubeTiling()
    tiler.set_single_shape(512, 512, 2048)
    tiler.enable_multi_core_split_k(True)
    tiler.set_fix_split(128, 256)
    assert tiler.get_tiling(t) == 0
    assert (t.used_core_num, tiler.get_single_shape(), t.base_m, t.base_n) == (8, (512, 512, 2048), 128, 256)
    tiler.set_fix_split(144, 256)
    assert tiler.get_tiling(t) == -1 and "L0C" in tiler.error


def test_the_platform_describes_its_chip():
    old, new = (host.PlatformAscendCManager.get_instance(name) for name in ("Ascend910B4", "Ascend950PR_9579"))
    assert (old.get_core_num_aic(), old.get_core_num_aiv(), new.get_core_num_aic()) == (20, 40, 28)
    assert [each.get_core_mem_size(host.CoreMemType.UB) for each in (old, new)] == [196352, 253952]
    assert [each.get_core_mem_size(host.CoreMemType.L0_C) for each in (old, new)] == [131072, 262144]
    assert old.calc_tsch_num_blocks(39, 20, 40) == 20
