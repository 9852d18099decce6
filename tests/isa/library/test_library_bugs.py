"""Short temporary buffers, the size calls that they are held to, and arguments that the library refuses."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import programs
from helpers.kernels import ub
from helpers.operation_table import SOCS

import ascendsim
from ascendsim import asc
from ascendsim.asc.lib import host

PROGRAM = programs.Program(Path(__file__).with_name("temporaries.asc"))


@pytest.mark.parametrize("case", [case + twin for case in PROGRAM.bugs for twin in ("", "_fixed")])
def test_a_buffer_of_the_answered_size_is_just_enough(case):
    PROGRAM.check(case)


def test_plain_cpp_gets_tilings_and_sizes():
    outcome = programs.run(Path(__file__).with_name("tilings.cpp"))
    tilings = ["2 6 32 3 2", "1 2 3 16 13", "0", "8 64 0", "8 128 1"]
    assert outcome.out.splitlines() == [*tilings, "0 0", "544 544", "1056 1056", "2176 2176", "10 0 1200"], outcome
    assert "GetRmsNormTilingInfo: a shape of [2, 3], where 3 dimensions are needed" in outcome.err


def findings_of(code, chip=2201, **more):
    """x, y and z hold 2048 defined floats, h as many halves, q as many bytes, n as many integers; u is undefined."""

    @asc.jit
    def kernel(unused):
        types = dict.fromkeys("xyzu", asc.float32) | {"h": asc.half, "q": asc.int8, "n": asc.int32}
        names = {name: ub(dtype, 8192 * index, 2048) for index, (name, dtype) in enumerate(types.items())}
        for name in "xyzhqn":
            asc.duplicate(names[name].reinterpret_cast(asc.int16), 1, 1024 * types[name].itemsize)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        exec(
            code,
            {"asc": asc, "adv": asc.adv, "host": host, "tmp": lambda size: ub(asc.uint8, 65536, size), **names, **more},
        )

    with suppress(ascendsim.CallFailed), ascendsim.Machine(SOCS[chip], devices=1) as machine:
        kernel[1](np.zeros(8))
    return [(finding.kind, finding.message) for finding in machine.findings]


def platform(chip):
    return host.PlatformAscendCManager.get_instance(SOCS[chip])


# A call, its size call, and the least that this answers on dav-2201 and dav-3510. None: the call needs no buffer there.
SIZED = (
    (
        "adv.softmax(z, None, None, x, adv.SoftMaxTiling(4, 512), tmp(size))",
        "soft_max_min_tmp_size([4, 512], 4, False)",
        2336,
        9376,
    ),
    (
        "adv.softmax_flash_v2(z, u, u[64:], x, u[128:], y, y, adv.SoftMaxTiling(4, 512), temp_buffer=tmp(size))",
        "soft_max_flash_v2_min_tmp_size([4, 512], 4, 4, False)",
        288,
        None,
    ),
    (
        "adv.softmax_flash_v2(z, u, u[64:], x, u[128:], y, y, adv.SoftMaxTiling(4, 8), temp_buffer=tmp(size))",
        "soft_max_flash_v2_min_tmp_size([4, 8], 4, 4, False, True)",
        288,
        1248,
    ),
    (
        "adv.softmax_flash_v2(z, u, u[64:], x, u[128:], y, y, adv.SoftMaxTiling(4, 16), temp_buffer=tmp(size))",
        "soft_max_flash_v2_min_tmp_size([4, 16], 4, 4, False, True)",
        288,
        1376,
    ),
    (
        "adv.softmax_grad(z, x, y, adv.SoftMaxTiling(4, 512), temp_buffer=tmp(size))",
        "soft_max_grad_min_tmp_size([4, 512], 4, False, False)",
        2368,
        None,
    ),
    (
        "adv.topk(z, n, x, n, n, 4, adv.TopKInfo(2, 96, 90), temp_buffer=tmp(size))",
        "top_k_max_min_tmp_size(chip, 96, 2, False, False, 0, True, 4)[1]",
        1920,
        1920,
    ),
    (
        "adv.transpose(z, x, 1, host.get_transpose_tiling_info([1, 2, 48, 16], 0, 4, 1), tmp(size))",
        "transpose_max_min_tmp_size([1, 2, 48, 16], 4, 1)[1]",
        1024,
        None,
    ),
    ("adv.sin(z, x, 2048, tmp(size))", "sin_max_min_tmp_size([2048], 4, False)[1]", 768, None),
    ("adv.sin(z, x, 2048, tmp(size), is_reuse_source=True)", "sin_max_min_tmp_size([2048], 4, True)[1]", 512, None),
    ("adv.power(z, x, y, 100, tmp(size))", "power_max_min_tmp_size([100], [100], False, 4, False)[1]", 1280, 1200),
    (
        "adv.rmsnorm(z, x, y, 0.1, adv.RmsNormTiling(2, 2, 256, 256), tmp(size))",
        "rms_norm_max_min_tmp_size([2, 2, 256], 4)[1]",
        1056,
        None,
    ),
    (
        "adv.reduce_max(z, x, [8, 128], True, temp_buffer=tmp(size))",
        "reduce_max_max_min_tmp_size([8, 128], asc.float32, 0, True, False)[1]",
        2048,
        None,
    ),
    (
        "adv.broadcast(z, x, [8, 20], [8, 1], tmp(size))",
        "broad_cast_max_min_tmp_size(chip, [8, 1], [8, 20], 4, False)[1]",
        1024,
        None,
    ),
)


@pytest.mark.parametrize("chip", [2201, 3510])
@pytest.mark.parametrize(("code", "size_call", "older", "newer"), SIZED)
def test_python_kernels_are_held_to_pythons_size_calls(chip, code, size_call, older, newer):
    needed = older if chip == 2201 else newer
    if needed is None:
        assert findings_of(code, chip, size=32) == []
        return
    with ascendsim.Machine(SOCS[chip], devices=1):
        assert eval(f"host.get_{size_call}", {"host": host, "asc": asc, "chip": platform(chip)}) == needed
    assert findings_of(code, chip, size=needed) == []
    ((kind, message),) = findings_of(code, chip, size=needed - 32)
    assert kind == "invalid-argument"
    assert f"at least {needed} bytes of temporary buffer, and has {needed - 32}" in message


def test_less_than_a_repeat_needs_only_what_the_factor_call_promises():
    nodes, extra = host.get_sin_tmp_buffer_factor_size(4)
    assert findings_of("adv.sin(z, x, 16, tmp(size))", size=nodes * 16 * 4 + extra) == []
    assert len(findings_of("adv.sin(z, x, 16, tmp(size))", size=nodes * 16 * 4 + extra - 32)) == 1


@pytest.mark.parametrize(
    ("call", "place", "kinds"), [("sin", 767, ["uninitialized"]), ("sin", 768, []), ("log", 0, [])]
)
def test_a_call_leaves_the_bytes_that_it_needs_undefined(call, place, kinds):
    fill = "asc.duplicate(tmp(4096).reinterpret_cast(asc.int16), 1, 2048)"
    code = f"{fill}; adv.{call}(z, x, 2048, tmp(4096)); tmp(4096).get_value({place})"
    assert [kind for kind, _ in findings_of(code)] == kinds


def transposing(kind, shape):
    return f"adv.transpose(z, x, {kind}, host.get_transpose_tiling_info({shape}, 0, 4, {kind}))"


FLASH = "adv.softmax_flash_v3(g := z.reinterpret_cast(asc.half), y, y[64:], y[128:], g, h, y, y, y, adv.SoftMaxParams"
GROUPS = "adv.QuantizeConfig(adv.QuantizePolicy.PER_GROUP))"
# The chip, a call with a blank, what is right there and what is wrong, and a part of the message.
REFUSED = (
    (
        2201,
        "adv.welford_update(z, u, x, x, y, adv.WelfordUpdateParam({}, 1.0))",
        "1, 16, 16",
        "1, 16, 17",
        "1 to abLength",
    ),
    (2201, "adv.welford_update(z, u, x, x, y, adv.WelfordUpdateParam({}, 1.0))", "1, 8, 4", "1, 4, 4", "whole 32-byte"),
    (
        2201,
        "adv.welford_finalize(z, u, x, y, adv.WelfordFinalizePara(2, 16, {}))",
        "2, 8, 1, 8",
        "2, 8, 1, 7",
        "make the",
    ),
    (2201, FLASH + "({0}, {0}))", "8, 512", "8, 448", "512 or more"),
    (2201, FLASH + "(8, 512, 8, 512, 1, {}))", "8", "4", "splitMeanCnt of 4"),
    (2201, transposing("{0}", [16, 32]), "7", "13", "exists on dav-3510"),
    (2201, transposing(7, "[16, {}]"), "32", "24", "tiles of 16 x 16"),
    (2201, transposing(1, "[1, 2, {}, 16]"), "16", "8", "not supported"),
    (
        2201,
        "adv.trans_data(z.reinterpret_cast(asc.half), h, 5, [1, 17, 1, 2, 2], 6, [1, 1, {}, 2, 2, 16])",
        "2",
        "1",
        "(1, 1, 2,",
    ),
    (3510, "adv.philox_random(z, [1, 2], [0] * 4, 8, {})", "10", "8", "7 or 10"),
    (3510, "adv.philox_random(z, [1, 2], [0] * 4, adv.PhiloxRandomParams(8, 2, {}))", "8", "12", "stride of 8"),
    (3510, "adv.sort(z, x, {}, adv.SortConfig(adv.SortType.MERGE_SORT))", "64", "40", "no multiple of 32"),
    (3510, "adv.quantize(q, x, y, 0, adv.QuantizeParams(2, 64, {}), " + GROUPS, "32", "16", "groupSize of 16"),
    (3510, "adv.quantize(q, x, y, 0, adv.QuantizeParams(2, {}, 32), " + GROUPS, "64", "48", "whole 32-byte"),
    (2201, "adv.groupnorm(z, u, u[8:], x, y, y, 0.1, adv.GroupNormTiling(1, 6, 8, {}))", "3", "4", "in 4 groups"),
)


@pytest.mark.parametrize(("chip", "call", "right", "wrong", "words"), REFUSED)
def test_arguments_beyond_the_reference_are_refused(chip, call, right, wrong, words):
    assert findings_of(call.format(right), chip) == []
    ((kind, message),) = findings_of(call.format(wrong), chip)
    assert kind == "invalid-argument" and words in message


@pytest.mark.parametrize(
    ("call", "defined", "undefined"),
    [
        ("adv.welford_update(z, y, x, x, u, adv.WelfordUpdateParam(1, 64, 64, 1.0))", 31, 32),
        (transposing(7, [16, 16]).replace("z, x", "z, u"), 1, 2),
        ("adv.softmax(z, y, y[128:], u, adv.SoftMaxTiling(16, 32), data_format_nz=True)", 256 + 31, 256 + 32),
    ],
)
def test_undefined_elements_reach_the_results_that_depend_on_them(call, defined, undefined):
    """The first 32 elements of the source are defined."""
    for place, kinds in ((defined, []), (undefined, ["uninitialized"])):
        assert [kind for kind, _ in findings_of(f"asc.duplicate(u, 1, 32); {call}; z.get_value({place})")] == kinds


@pytest.mark.parametrize(
    "call",
    [
        "adv.reduce_sum(z, {}, [8, 64], True, last_axis=False)",
        "adv.rmsnorm(z, x, {}, 1e-5, host.get_rms_norm_tiling_info([1, 8, 64], [1, 8, 64], 65536, 4))",
        "adv.cumsum(z, y, {}, adv.CumSumInfo(8, 64))",
    ],
)
def test_an_operand_that_was_never_written_makes_all_results_undefined(call):
    for operand, kinds in (("x", []), ("u", ["uninitialized"])):
        assert [kind for kind, _ in findings_of(f"{call.format(operand)}; z.get_value(5)")] == kinds
