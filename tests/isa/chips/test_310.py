"""The 310P and 310B: their cores, the calls that only they have, and the calls that they lack."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import programs
from helpers.kernels import ub
from helpers.operation_table import SOCS, Case, Table, blank

import ascendsim
from ascendsim import asc
from ascendsim.isa.declare import all_operations
from ascendsim.machine.chips import ARCHS

P, B = 2002, 3002
PROGRAM = programs.Program(Path(__file__).with_name("coupled.asc"))
RANDOM = np.random.default_rng(310)


@pytest.mark.parametrize("case", ["by_hand", "matmul", "matmul_to_ub", "extra_cores", *PROGRAM.bugs])
def test_kernels_on_the_310p(case):
    outcome = PROGRAM.check(case, "--soc", SOCS[P])
    assert case != "padded" or "not on dav-2002 (Ascend310P3)" in outcome.err
    assert case in PROGRAM.bugs or "8 + 7 cores" in outcome.out


@pytest.mark.parametrize("case", ["by_hand", "matmul", "matmul_to_ub", "no_workspace", "padded"])
def test_kernels_on_the_310b(case):
    assert "1 + 0 cores" in PROGRAM.check(case, "--soc", SOCS[B], clean=True).out


def proposals():
    for dtype in (np.float16, np.float32):
        name = np.dtype(dtype).name
        boxes = RANDOM.integers(-9, 9, (64, 8)).astype(dtype)  # with equal scores
        scores, tensors = boxes[:, 4], {"p": boxes, "z": blank(dtype, 512), "x": np.arange(64, dtype=dtype)}
        relabelled = boxes.copy()
        relabelled[:32, 5] = np.arange(32)
        yield Case(f"concat-{name}", "asc.proposal_concat(p, x, 2, 5)", tensors, chips=[P], p=relabelled)
        yield Case(f"extract-{name}", "asc.proposal_extract(z, p, 3, 2)", tensors, chips=[P], z=boxes[:48, 2])
        runs = boxes[sorted(range(64), key=lambda i: (i // 16, -scores[i]))]
        yield Case(f"sort16-{name}", "asc.rp_sort16(z, p, 4)", tensors, chips=[P], z=runs)
        order = sorted(range(64), key=lambda i: -scores[i])
        lists = "asc.MrgSortSrcList(p, p[128:], p[256:], p[384:])"
        python = f"asc.mrg_sort4(z, {lists}, asc.MrgSort4Info([16] * 4, False, 15, 1))"
        cpp = "uint16_t n[] = {16, 16, 16, 16}; MrgSort4(z, {p, p[128], p[256], p[384]}, MrgSort4Info(n, false, 15, 1))"
        yield Case(f"merge-{name}", python, tensors | {"p": runs}, cpp=cpp, chips=[P], z=boxes[order])
        places = np.arange(64, dtype=np.uint32) * 70001
        tensors = {"x": scores, "i": places, **{each: blank(dtype, 512) for each in "stu"}}
        kind = "half" if dtype is np.float16 else "float"
        cpp = (
            f"static_assert(GetSortLen<{kind}>(64) == 512); LocalTensor<{kind}> c; Concat(c, x, t, 4);"
            f" Sort<{kind}, true>(s, c, i, u, 4); Extract(x, i, s, 4)"
        )
        wanted = {"x": scores[order], "i": places[order]}
        yield Case(f"library-sort-{name}", None, tensors, cpp=cpp, chips=[P], scratch=list("stu"), **wanted)


def float_bits(value):
    return int(np.float32(value).view(np.uint32))


def accumulators():
    sums = RANDOM.integers(-3000, 3000, 512).astype(np.int32)
    sums[:2] = np.iinfo(np.int32).min, np.iinfo(np.int32).max
    exact, columns = sums.astype(np.float64), np.arange(1, 33) / 8
    by_column = (exact.reshape(2, 16, 16) * columns.reshape(2, 1, 16)).reshape(-1)
    as_bytes = np.clip(np.rint(exact / 16) - 3, -128, 127)
    to_bytes = float_bits(1 / 16) | (-3 & 511) << 37 | 1 << 46
    in_halves = blank(np.int8, 1024).reshape(-1, 32)
    in_halves[:, 16:] = as_bytes.reshape(-1, 16)
    for name, dtype, scale, word, more, wanted in (
        ("same", np.int32, "DEQ_NONE", 0, "", sums),
        ("relu", np.int32, "DEQ_NONE", 0, "how.isRelu = true;", np.maximum(sums, 0)),
        (
            "first-rows",
            np.int32,
            "DEQ_NONE",
            0,
            "how.blockMode = BlockMode::BLOCK_MODE_VECTOR;",
            sums.reshape(2, -1)[:, :16],
        ),
        ("half-factor", np.float16, "DEQ", 0x3800, "", np.clip(exact / 2, -65504, 65504)),
        ("float-factor", np.float16, "DEQ16", float_bits(0.25), "", np.clip(exact / 4, -65504, 65504)),
        ("shifted", np.int16, "DEQ16", 2 << 32, "", np.clip(sums // 8, -32768, 32767)),
        ("bytes", np.int8, "DEQ8", to_bytes, "how.sidStoreMode = 2;", as_bytes),
        ("half-blocks", np.int8, "DEQ8", to_bytes, "how.sidStoreMode = 1;", in_halves),
        ("columns", np.float16, "VDEQ16", 0, "how.deqTensorAddr = w.GetPhyAddr();", np.clip(by_column, -65504, 65504)),
    ):
        cpp = (
            "LocalTensor<int32_t> c(TPosition::CO1, 0, 512); DataCopyEnhancedParams how;"
            " how.blockMode = BlockMode::BLOCK_MODE_MATRIX; DataCopy(c, x, DataCopyParams(1, 2, 0, 0), how);"
            f" how.deqScale = DeqScale::{scale}; how.deqValue = {word}ull; {more}"
            " DataCopy(z, c, DataCopyParams(2, 1, 0, 0), how)"
        )
        tensors = {"x": sums, "z": blank(dtype, 1024), "w": np.array([*map(float_bits, columns)], np.uint64)}
        yield Case(f"l0c-{name}", None, tensors, cpp=cpp, chips=[P], z=wanted)
    x = np.arange(48, dtype=np.float32)
    python = """
        c = asc.LocalTensor(asc.float32, asc.TPosition.C2, 0, 768)
        asc.broadcast_vec_to_mm(c, x, 2, 1, 2, 1)
        asc.data_copy(z, c, asc.DataCopyParams(2, 1, 1, 0), asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX))
    """
    wanted = np.r_[np.tile(x[:16], 16), np.tile(x[32:], 16)]
    yield Case("broadcast", python, {"x": x, "z": blank(np.float32, 512)}, cpp=False, chips=[P], z=wanted)


def vectors():
    large = np.array([60000, -60000, 1, -2] * 32, np.float16)
    tensors = {"x": large, "z": blank(np.float16, 128)}
    yield Case("saturates", "asc.add(z, x, x, 128)", tensors, chips=[P, B], z=[65504, -65504, 2, -4] * 32)
    x, places = np.arange(64, dtype=np.float32), RANDOM.permutation(64)
    tensors = {"x": x, "i": (4 * places).astype(np.uint32), "z": blank(np.float32, 64)}
    yield Case("scatter", "asc.scatter(z, x, i, 0, 64)", tensors, chips=[P, B], z=np.argsort(places))
    n = RANDOM.integers(-99, 99, 64).astype(np.int32)
    tensors = {"n": n, "z": blank(np.int32, 64), "bits": blank(np.uint8, 32)}
    yield Case("abs-int32", "asc.abs(z, n, 64)", tensors, chips=[B], z=abs(n))
    yield Case("mul-add-int32", "asc.mul_add_dst(z, n, n, 64)", tensors, chips=[B], z=n * n + tensors["z"])
    wanted = np.packbits(n < 5, bitorder="little")
    yield Case("less-int32", "asc.compares(bits, n, 5, asc.CMPMODE.LT, 64)", tensors, chips=[B], bits=wanted)


TABLE = Table([*proposals(), *accumulators(), *vectors()])


@pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
def test_operation(language, chip, case):
    TABLE.check(language, chip, case)


def messages_of(code, chip, **options):
    @asc.jit(**options)
    def kernel(unused):
        types = {"f": asc.float32, "h": asc.half, "n": asc.int32, "s": asc.int16, "b": asc.bfloat16}
        names = {name: ub(dtype, 1024 * index, 256) for index, (name, dtype) in enumerate(types.items())}
        asc.duplicate(ub(asc.int16, 0, 4096), 1, 4096)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        exec(code, {"asc": asc, **names})

    with suppress(ascendsim.CallFailed), ascendsim.Machine(SOCS[chip], devices=1) as machine:
        kernel[1](np.zeros(8))
    return [finding.message for finding in machine.findings]


@pytest.mark.parametrize(
    ("code", "lacking"),
    [
        ("asc.shift_left(n, n, 1, 64)", [P]),
        ("asc.cast(f, b, asc.RoundMode.CAST_NONE, 64)", [P]),
        ("asc.cast(h, f, asc.RoundMode.CAST_RINT, 64)", [P]),
        ("asc.add_relu(s, s, s, 64)", [B]),
        ("asc.set_deq_scale(1.0)", [B]),
        ("asc.adv.power(f[64:], f, f, 64)", [B]),
        ("asc.sync_all()", [P, B]),
        ("asc.set_atomic_max(asc.float32); asc.set_atomic_none()", [P, B]),
        ("asc.rp_sort16(f, f, 1)", [2201, B]),
    ],
)
def test_what_a_chip_lacks_is_refused_with_its_name(code, lacking):
    for chip in (2201, P, B):
        messages = messages_of(code, chip)
        assert [SOCS[chip] in message for message in messages] == [True] * (chip in lacking), messages


@pytest.mark.parametrize(("chip", "races"), [(P, 1), (B, 0)])
def test_only_the_310b_keeps_vector_calls_in_order(chip, races):
    code = "asc.adds(f, f, 1.0, 64); {}asc.muls(f[64:], f, 2.0, 64)"
    assert len(messages_of(code.format(""), chip, auto_sync=False)) == races
    assert messages_of(code.format("asc.pipe_barrier(asc.PipeID.PIPE_V); "), chip, auto_sync=False) == []


@pytest.mark.parametrize("arch", [arch for arch in ARCHS if arch.coupled_cores], ids=repr)
def test_the_lists_of_calls_name_calls_that_exist(arch):
    calls, operations = arch.calls, all_operations()
    assert set(calls.missing_in_library) <= {each.name for each in operations if each.group == "library"}
    assert {*calls.missing, *calls.fewer_types, *calls.more_types} - {"Matmul"} <= {each.name for each in operations}
