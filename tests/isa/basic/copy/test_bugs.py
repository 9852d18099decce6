from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers.operation_table import SOCS
from helpers.programs import Program
from isa.basic.cube import cases as cube_cases

import ascendsim
from ascendsim import asc

PROGRAM = Program(Path(__file__).with_name("bugs.asc"))


@pytest.mark.parametrize("case", [case + twin for case in PROGRAM.bugs for twin in ("", "_fixed")])
def test_bugs_from_the_field(case):
    PROGRAM.check(case, allow=["uninitialized"] * (case == "packed_rows"))


def run(code, chip=2201):
    """Runs on every core of one mixed block. g holds 4096 floats, and h as many halves."""
    floats, halves = np.arange(4096, dtype=np.float32), np.ones(4096, np.float16)

    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def kernel(g, h):
        names = {"asc": asc, "g": asc.GlobalTensor(), "h": asc.GlobalTensor(), **cube_cases.NAMES}
        names["g"].set_global_buffer(g)
        names["h"].set_global_buffer(h)
        asc.init_soc_state()
        exec(code, names | {"cube": asc.ascend_is_aic(), "first": asc.ascend_is_aiv() and not asc.get_sub_block_idx()})

    with ascendsim.Machine(SOCS[chip], devices=1) as machine, suppress(asc.KernelError):
        kernel[1](floats, halves)
    return [finding.kind for finding in machine.findings], floats


PAD = "asc.data_copy_pad(VECCALC(g), g, asc.DataCopyExtParams(1, {}), asc.DataCopyPadExtParams(asc.float32, {}))"
MMAD = "asc.mmad({}, A2(h), B2(h), sizes({}))"
# The code, with a gap; the last value that is right there; the first that is wrong; what that gives.
LIMITS = [
    ("asc.data_copy(VECCALC(g, {}), g, 8)", 32, 16, "misaligned"),
    ("asc.data_copy(VECCALC(g, 192 * 1024 - 32), g, {})", 8, 16, "out-of-bounds"),
    ("asc.data_copy(A1(g), g[{}:], 8)", 4088, 4112, "out-of-bounds"),
    ("asc.data_copy(VECCALC(g), g, asc.DataCopyParams({}, 0))", 4095, 4096, "invalid-argument"),
    ("asc.data_copy({}(g), g, 8)", "A1", "A2", "invalid-argument"),
    (PAD.format("{}", "False"), 8, 6, "invalid-argument"),
    (PAD.format(8, "True, {}"), 8, 9, "invalid-argument"),
    (PAD.format(8, "{}, 0, 6") + "; cube or VECCALC(g).get_value(2)", True, False, "uninitialized"),
    ("asc.set_atomic_add(asc.{})", "int32", "uint32", "invalid-argument"),
    ("asc.data_copy(A1(g), g, asc.{}2NzParams(1, 1, 8, 0, 8, 1, 1, 0))", "Nd", "Dn", "invalid-argument"),
    ("asc.load_data(A2({0}), A1({0}), asc.LoadData2DParams(0, 1, 1, 0, 0, True))", "h", "g", "invalid-argument"),
    ("asc.load_data(B2(h), A1(h), asc.LoadData2DParams(0, {}, 1))", 128, 129, "out-of-bounds"),
    (MMAD.format("CO1(g)", "{}, 256, 16"), 128, 129, "out-of-bounds"),
    (MMAD.format("CO1(g, {})", "16, 16, 16"), 1024, 512, "misaligned"),
    (MMAD.format("CO1({})", "16, 16, 16"), "g", "h", "invalid-argument"),
    (MMAD.format("CO1(g)", "16, 16, 16, True, {}"), 2, 1, "invalid-argument"),
    ("asc.fixpipe(A1(h), CO1(g), out(16, 16, 16, 16, {}))", 1, 0, "invalid-argument"),
    ("asc.fixpipe({}(h), CO1(g), out(16, 16, 16, 16, 1))", "A1", "VECCALC", "invalid-argument"),
]


@pytest.mark.parametrize(("code", "right", "wrong", "kind"), LIMITS)
def test_a_limit_is_exact(code, right, wrong, kind):
    assert run(code.format(right))[0] == []
    assert run(code.format(wrong))[0] == [kind]


CUBE_TO_VECTORS = """
if cube:
    asc.data_copy(A1(g), g, 512)
    settle()
    {cube}
    settle()
    asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
else:
    asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
    asc.data_copy(g[2048 + 256 * asc.get_sub_block_idx() :], VECCALC(g), 256)
"""
FLOATS = np.arange(512.0)
# The product of the first 32 x 8 floats and the transpose of the first 16 x 8, or of 16 x 8 and 32 x 8.
MULTIPLY = (
    "asc.load_data(A2(g), A1(g), asc.LoadData2DParams(0, 2, 1));"
    "asc.load_data(B2(g), A1(g), asc.LoadData2DParams(0, 2, 1));"
    "settle(); asc.mmad(CO1(g), A2(g), B2(g), sizes(32, 32, 8)); settle();"
)
PRODUCT = FLOATS[:256].reshape(32, 8) @ FLOATS[:256].reshape(32, 8).T
TO_UB = "asc.fixpipe(VECCALC(g), CO1(g), asc.FixpipeParamsArch3510({}), asc.FixpipeConfig(asc.CO2Layout.{}, True));"
COLUMNS = "params=asc.Nz2NdParams(1, 0, 0, 1)"


@pytest.mark.parametrize(
    ("cube", "expected"),
    [
        ("[asc.data_copy_l1_to_ub(VECCALC(g), A1(g, 1024 * i), 256, i) for i in (0, 1)]", FLOATS),
        (MULTIPLY + TO_UB.format("16, 32, 32, 16, dual_dst_ctl=1", "ROW_MAJOR"), PRODUCT[:, :16]),
        (MULTIPLY + TO_UB.format("32, 16, 32, 16, dual_dst_ctl=2", "ROW_MAJOR"), np.hsplit(PRODUCT[:16], 2)),
        (
            MULTIPLY
            + TO_UB.format(f"32, 8, 32, 8, {COLUMNS}", "COLUMN_MAJOR")
            + TO_UB.format("32, 8, 32, 128, sub_block_id=True", "NZ"),
            [*PRODUCT[:8].T.reshape(-1), *cube_cases.nz(PRODUCT[:8], 16).reshape(-1)],
        ),
    ],
    ids=["L1", "split rows", "split columns", "column-major and NZ"],
)
def test_the_cube_core_of_dav_3510_writes_its_vector_cores_ub(cube, expected):
    findings, floats = run(CUBE_TO_VECTORS.format(cube=cube), 3510)
    assert findings == []
    np.testing.assert_array_equal(floats[2048:2560], np.reshape(expected, -1))


@pytest.mark.parametrize("waits", [True, False])
@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        ("asc.data_copy(A1(g), VECCALC(g), 64)", FLOATS[:64]),
        (
            "asc.data_copy(A1(g), VECCALC(g), asc.Nd2NzParams(1, 4, 16, 0, 16, 4, 1, 0))",
            cube_cases.nz(FLOATS[:64].reshape(4, 16), 8),
        ),
        (
            "asc.data_copy_pad(A1(g), VECCALC(g), asc.DataCopyExtParams(8, 32, 1, 0), "
            "asc.Nd2NzParams(1, 8, 8, 0, 8, 8, 1))",
            FLOATS[:128].reshape(8, 16)[:, :8],
        ),
    ],
    ids=["plain", "to NZ", "padded"],
)
def test_a_vector_core_writes_its_cube_cores_l1(copy, expected, waits):
    findings, floats = run(f"""
if first:
    asc.data_copy(VECCALC(g), g, 128); settle(); {copy}
if not cube:
    asc.cross_core_set_flag(0, 2, asc.PipeID.{"PIPE_MTE3" if waits else "PIPE_V"})
else:
    asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_S)
    asc.data_copy(g[2048:], A1(g), 64)
""")
    assert findings == ([] if waits else ["race"])
    np.testing.assert_array_equal(floats[2048:2112], np.reshape(expected, -1))


def test_a_dump_shows_the_bits_that_the_fixpipe_buffer_keeps(capsys):
    code = """
if cube:
    ones, scales = (asc.LocalTensor(asc.uint64, at, 0, 16) for at in (asc.TPosition.C1, asc.TPosition.C2PIPE2GM))
    asc.fill(ones.reinterpret_cast(asc.uint32), asc.InitConstValueParams(1, 4, 0, 0xFFFFFFFF))
    settle()
    asc.data_copy(scales, ones, 16)
    asc.dump_tensor(scales, 1, 1)
    asc.dump_tensor(ones.reinterpret_cast(asc.hifloat8), 2, 1)
"""
    assert run(code, 3510)[0] == []
    printed = capsys.readouterr().out
    assert f"position=FIXBUF, dump_size=1\n[{0x00007FE0FFFFE0FF}]" in printed
    assert "data_type=hifloat8, position=L1, dump_size=1\n[-0.00" in printed
