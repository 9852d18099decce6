from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers.operation_table import SOCS
from helpers.programs import Program

import ascendsim
from ascendsim import asc

PROGRAM = Program(Path(__file__).with_name("bugs.asc"))


@pytest.mark.parametrize("case", [case + twin for case in PROGRAM.bugs for twin in ("", "_fixed")])
def test_bugs_from_the_field(case):
    PROGRAM.check(case)


def findings_of(code, chip=2201, **options):
    """x and z hold 512 defined floats, h as many halves, n as many zeros, and u is undefined."""

    @asc.jit(**options)
    def kernel(unused):
        allocator = asc.LocalMemAllocator()
        types = {"x": asc.float32, "z": asc.float32, "h": asc.half, "n": asc.uint32, "u": asc.float32}
        names = {name: allocator.alloc(asc.TPosition.VECCALC, dtype, 512) for name, dtype in types.items()}
        for name in "xzhn":
            asc.duplicate(names[name], name != "n", 512)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        exec(code, {"asc": asc, "U": asc.UnaryRepeatParams, "B": asc.BinaryRepeatParams, **vars_of_enums(), **names})

    with ascendsim.Machine(SOCS[chip], devices=1) as machine, suppress(asc.KernelError):
        kernel[1](np.zeros(8, np.float32))
    return [(finding.severity, finding.kind) for finding in machine.findings]


def vars_of_enums():
    return {
        name: member for enum in (asc.RoundMode, asc.CMPMODE, asc.SelMode) for name, member in enum.__members__.items()
    }


INVALID, OUTSIDE, UNDEFINED = ("error", "invalid-argument"), ("error", "out-of-bounds"), ("error", "uninitialized")
MISALIGNED, DOUBTFUL = ("error", "misaligned"), ("warning", "invalid-argument")
COUNTER = "asc.set_mask_count(); asc.set_vector_mask({}, asc.float32, asc.MaskMode.COUNTER)"
MERGE = "asc.mrg_sort(z, asc.MrgSortSrcList(x, x, x, x), asc.MrgSort4Info([8] * 4, False, {}, 1))"
BITS = "n.reinterpret_cast(asc.uint8)"

# The code, with a gap; the last value that is right there; the first that is wrong; what that gives.
LIMITS = [
    ("asc.add(z, x, x, {})", 512, 513, OUTSIDE),
    ("asc.add(z, x, x, {})", 0, -1, INVALID),
    ("asc.add(z, x, x, {})", 1, 2**31 - 1, OUTSIDE),
    ("asc.add(z, x[{}:], x, 8)", 8, 4, MISALIGNED),
    ("asc.adds(z[504:], x, 1, {}, 1, U())", 8, 9, OUTSIDE),
    ("asc.adds(z, x, 1, 64, {}, U(1, 1, 0, 0))", 255, 256, INVALID),
    ("asc.adds(z[{}:], z[64:], 1, 256)", 64, 128, DOUBTFUL),
    ("asc.exp({0}, {0}, 8)", "x", "n", INVALID),
    ("asc.shift_left(n, n, {}, 8)", 32, 33, INVALID),
    (COUNTER + "; asc.adds(z, x, 1, 0, 1, U(), is_set_mask=False)", 512, 513, OUTSIDE),
    (
        "asc.set_mask_count(); {}; asc.adds(z, x, 1, 0, 1, U(), is_set_mask=False)",
        "asc.set_mask_norm()",
        "pass",
        INVALID,
    ),
    ("asc.cast(z, h, {}, 8)", "CAST_NONE", "CAST_RINT", INVALID),
    ("asc.cast(z.reinterpret_cast(asc.int4), h, CAST_NONE, {})", 8, 7, INVALID),
    ("{}; asc.cast(h, n.reinterpret_cast(asc.int32), CAST_NONE, 8)", "asc.set_deq_scale(1.0)", "pass", UNDEFINED),
    (f"asc.compare({BITS}, x, z, LT, {{}})", 64, 65, DOUBTFUL),
    (f"i = x.reinterpret_cast(asc.int32); asc.compare({BITS}, i, i, {{}}, 64)", "EQ", "LT", INVALID),
    (f"asc.select(z, {BITS}, x, 1, {{}}, 8)", "VSEL_TENSOR_SCALAR_MODE", "VSEL_CMPMASK_SPR", INVALID),
    ("asc.whole_reduce_sum(z, x, 64, {}, 1, 1, 0)", 255, 256, INVALID),
    ("asc.whole_reduce_max(z[{}:], x, 64, 1, 1, 1, 8)", 2, 1, MISALIGNED),
    ("asc.reduce_max(z, x, u[{}:], 512)", 496, 504, OUTSIDE),
    ("asc.duplicate(n, {}, 8); asc.gather(z, x, n, 0, 8)", 196604, 196608, OUTSIDE),
    ("asc.duplicate(n, {}, 8); asc.gather(z, x, n, 0, 8)", 4, 1, MISALIGNED),
    ("asc.gather_mask(z, x, {}, False, 0, asc.GatherMaskParams(1, 1, 8, 0))", 7, 8, INVALID),
    (MERGE, 3, 1, INVALID),
    ("{}; asc.get_acc_val(asc.float32)", "asc.reduce_sum(z, x, u, 8)", "pass", UNDEFINED),
    ("asc.set_ctrl_spr({0}, {0}, 1)", 48, 53, INVALID),
    # Undefined bytes spread lane by lane, and no further.
    ("asc.adds(u, x, 1, 5); asc.add(z, u, x, 64); z.get_value({})", 4, 5, UNDEFINED),
    ("asc.duplicate(u, 1, [0b101, 0], 1, 1, 8); u.get_value({})", 2, 1, UNDEFINED),
    ("asc.adds(u, x, 1, 5); asc.cast(h, u, CAST_NONE, 64); h.get_value({})", 4, 5, UNDEFINED),
    ("asc.adds(u, x, 1, 5); asc.reduce_sum(z, u, x, {}); z.get_value(0)", 5, 6, UNDEFINED),
    ("asc.adds(u, x, 1, 8); asc.block_reduce_max(z, u, 1, 64, 1, 1, 8); z.get_value({})", 0, 1, UNDEFINED),
    ("asc.adds(u, x, 1, 2); asc.brcb(z, u, 1, asc.BrcbRepeatParams()); z.get_value({})", 15, 16, UNDEFINED),
    (f"asc.select(z, {BITS}, {{}}, VSEL_TENSOR_TENSOR_MODE, 8); z.get_value(0)", "u, x", "x, u", UNDEFINED),
    (
        f"asc.adds(u, x, 1, 5); asc.compares({BITS}, u, 0, LT, 64); asc.select(z, {BITS}, x, x, VSEL_CMPMASK_SPR, 64)\n"
        "z.get_value({})",
        4,
        8,
        UNDEFINED,
    ),
    ("asc.adds(u, x, 1, 5); asc.duplicate(n, {}, 8); asc.gather(z, u, n, 0, 8); z.get_value(0)", 16, 20, UNDEFINED),
]


@pytest.mark.parametrize(("code", "right", "wrong", "finding"), LIMITS)
def test_the_last_valid_call_and_the_first_invalid_one(code, right, wrong, finding):
    assert findings_of(code.format(right)) == []
    assert findings_of(code.format(wrong)) == [finding]


def test_a_form_that_one_chip_lacks_is_refused_there():
    assert findings_of("asc.subs(z, x, 1, 8)", 3510) == []
    assert findings_of("asc.subs(z, x, 1, 8)", 2201) == [INVALID]


def test_scatter_needs_distinct_offsets():
    assert findings_of("asc.scatter(z, x, n, 0, 1)", 3510) == []
    assert findings_of("asc.scatter(z, x, n, 0, 2)", 3510) == [INVALID]


def test_lanes_that_are_masked_off_do_not_race():
    code = "asc.duplicate(z, 1, [0x55, 0], 1, 1, 8); asc.adds(z, z, 1, [{}, 0], 1, U())"
    assert findings_of(code.format(0xAA), auto_sync=False) == []
    assert findings_of(code.format(0xAB), auto_sync=False) == [("error", "race")]
