"""What calls do inside: a kernel may rely on their flags and barriers, and must keep clear of their scratch."""

import numpy as np
import pytest
from helpers.kernels import DAV_3510, barrier, bugs, expecting, gm, order, ub

from ascendsim import asc

F32, COUNT = asc.float32, 256
X = np.random.default_rng(0).integers(-99, 99, COUNT).astype(np.float32)
CHIPS = {"old": "Ascend910B1", "new": DAV_3510}


def run(case, body, chip="old", size=COUNT):
    """The body starts with X in `x`, ready for the vector pipe, and has no automatic synchronisation."""

    @asc.jit(auto_sync=False, kernel_type=asc.KernelType.AIV_ONLY)
    def kernel(source, target):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 16 * COUNT)
        x, y, z, work = (buffer.get_with_offset(COUNT, 4 * COUNT * index, F32) for index in range(4))
        asc.data_copy(x, gm(source), COUNT)
        order("MTE2_V")
        body(pipe, gm(target), x, y, z, work)

    result = np.zeros(size, np.float32)
    with expecting(__file__, case, soc=CHIPS[chip], devices=1):
        kernel[1](X, result)
    return result


def send(out, tensor, count=1):
    asc.data_copy_pad(out, tensor, asc.DataCopyExtParams(1, 4 * count, 0, 0, 0))  # ~ index_of_one_repeat, new_max: race


@pytest.mark.parametrize(
    ("case", "chip", "wanted"),
    [
        ("sum", "old", X.sum()),
        ("sum", "new", X.sum()),
        ("masked_sum", "old", X.sum()),
        ("max", "old", X.max()),
        ("index", "old", X.min()),
        ("index_of_one_repeat", "old", X[:64].min()),
        ("new_max", "new", X.max()),
    ],
)
def test_most_reductions_end_on_the_scalar_unit(case, chip, wanted):
    def body(pipe, out, x, y, z, work):
        if case == "sum":
            asc.reduce_sum(y, x, work, COUNT)
        elif case == "masked_sum":
            asc.reduce_sum(y, x, work, 64, 4, 8)
        elif "max" in case:
            asc.reduce_max(y, x, work, COUNT)  # ~ new_max: race
        else:
            asc.reduce_min(y, x, work, COUNT if case == "index" else 64, True)  # ~ index_of_one_repeat: race
        send(out, y)

    assert run(case, body, chip)[0] == wanted


@pytest.mark.parametrize(("case", "size"), [("clean", 10), ("short_work", 8)])
def test_an_index_needs_work_space_for_every_round(case, size):
    def body(pipe, out, x, y, z, work):
        asc.reduce_max(y, x, ub(F32, 12 * COUNT, size), COUNT, True)  # ~ short_work: out-of-bounds
        send(out, y, 2)

    assert run(case, body)[1].view(np.uint32) == X.argmax()


@pytest.mark.parametrize("case", ["sigmoid", "tanh_first", "acos_last", "acos_between"])
def test_a_library_call_has_barriers_of_its_own(case):
    def body(pipe, out, x, y, z, work):
        asc.muls(y, x, 0.01, COUNT)  # ~ tanh_first: race
        if case == "sigmoid":
            asc.adv.sigmoid(z, y, COUNT)
        elif case == "tanh_first":
            asc.adv.tanh(z, y, COUNT)  # ~ tanh_first: race
        else:
            asc.adv.acos(z, x, COUNT)  # ~ acos_last: race
        asc.adds(work, y if case == "acos_between" else z, 1, COUNT)  # ~ acos_last: race
        order("V_MTE3")
        send(out, work, COUNT)

    result = run(case, body)
    if case in ("sigmoid", "acos_between"):
        np.testing.assert_allclose(result - 1, 1 / (1 + np.exp(-X / 100)) if case == "sigmoid" else X / 100, atol=1e-6)


@pytest.mark.parametrize("case", ["clean", "select_bits_early", "reserve"])
def test_select_waits_for_its_sources_and_uses_the_reserve(case):
    def body(pipe, out, x, y, z, work):
        pipe.init_buffer(asc.TBuf(), 184 * 1024 - 16 * COUNT + 32 * (case == "reserve"))
        bits = work.reinterpret_cast(asc.uint8)
        asc.duplicate(y, 0, COUNT)
        asc.compares(bits, x, 0, asc.CMPMODE.GT, COUNT)  # ~ select_bits_early: race
        mode = asc.SelMode["VSEL_CMPMASK_SPR" if case == "select_bits_early" else "VSEL_TENSOR_TENSOR_MODE"]
        asc.select(z, bits, x, y, mode, 64)  # ~ select_bits_early: race; reserve: warning invalid-argument
        order("V_MTE3")
        send(out, z, 64)

    np.testing.assert_array_equal(run(case, body)[:64], np.maximum(X[:64], 0))


@pytest.mark.parametrize("case", ["clean", "upper_reserve"])
def test_the_end_of_ub_is_reserved_where_tiling_code_is_not_told_of_it(case):
    def body(pipe, out, x, y, z, work):
        rest = 248 * 1024 - 16 * COUNT + 32 * (case != "clean")
        pipe.init_buffer(asc.TBuf(), rest)  # ~ upper_reserve: warning invalid-argument
        order("MTE2_MTE3")
        send(out, x, COUNT)

    np.testing.assert_array_equal(run(case, body, "new"), X)


@pytest.mark.parametrize(("case", "chip"), [("clean", "old"), ("clean", "new"), ("indices_too_soon", "old")])
def test_the_scalar_unit_starts_a_progression(case, chip):
    def body(pipe, out, x, y, z, work):
        asc.abs(y, x, COUNT)  # ~ indices_too_soon: race
        barrier("V")
        if (case, chip) == ("clean", "old"):
            order("V_S")
        asc.create_vec_index(x, 5, COUNT)  # ~ indices_too_soon: race
        order("V_MTE3")
        send(out, x, COUNT)

    np.testing.assert_array_equal(run(case, body, chip), 5 + np.arange(COUNT))


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("case", ["flagged", "same_value", "two_values", "buffer_over_scratch", "no_spare"])
def test_filling_device_memory_goes_through_spare_ub(case, chip):
    def body(pipe, out, x, y, z, work):
        if case == "no_spare":
            pipe.init_buffer(asc.TBuf(), {"old": 192, "new": 248}[chip] * 1024 - 16 * COUNT)
        asc.init_output(out, 128, 3)  # ~ two_values, buffer_over_scratch: race; no_spare: invalid-argument
        if case == "buffer_over_scratch":
            pipe.init_buffer(later := asc.TBuf(), 512)
            asc.duplicate(later.get(F32), 0, 128)  # ~ buffer_over_scratch: race
            return
        if case == "flagged":
            order("MTE3_V")
        asc.init_output(out[128:], 128, 3 if case == "same_value" else 4)  # ~ two_values: race

    result = run(case, body, chip)
    if case in ("flagged", "same_value"):
        np.testing.assert_array_equal(result, np.repeat([3, 4 if case == "flagged" else 3], 128))


@pytest.mark.parametrize("case", ["apart", *bugs(__file__, "overlap_")])
def test_operands_that_must_lie_apart(case):
    def body(pipe, out, x, y, z, work):
        def target(name, wrong):
            barrier("V")
            return wrong if case == f"overlap_{name}" else y

        asc.duplicate(z, 0, COUNT)
        asc.adds(target("shifted", x), x[8:], 1, 128)  # ~ overlap_shifted: warning invalid-argument
        asc.adv.erf(target("erf", x), x, COUNT)  # ~ overlap_erf: warning invalid-argument
        asc.adv.silu(target("silu", x), x, COUNT)  # ~ overlap_silu: invalid-argument
        asc.brcb(target("brcb", x), x, 1, asc.BrcbRepeatParams())  # ~ overlap_brcb: warning invalid-argument
        offsets, halves = z.reinterpret_cast(asc.uint32), x.reinterpret_cast(asc.float16)
        asc.gather(target("gather", x), x, offsets, 0, 64)  # ~ overlap_gather: warning invalid-argument
        asc.axpy(target("axpy", x), halves, 2, 64)  # ~ overlap_axpy: warning invalid-argument
        temporary = target("temporary", x).reinterpret_cast(asc.uint8)
        asc.adv.sin(work, x, COUNT, temporary)  # ~ overlap_temporary: warning invalid-argument
        barrier("V")
        asc.adv.gelu(x, x, COUNT)
        asc.add(x, x, x[64:], 64)
        barrier("V")
        asc.cast(halves, x, asc.RoundMode.CAST_RINT, COUNT)

    run(case, body)


@pytest.mark.parametrize("case", ["at_the_end", *bugs(__file__, "idle_")])
def test_an_instruction_with_nothing_to_do_still_has_its_addresses_checked(case):
    def body(pipe, out, x, y, z, work):
        def far(name):
            return x[48 * 1024 + 8 * (case == f"idle_{name}") :]

        asc.add(y, far("add"), x, 0)  # ~ idle_add: warning out-of-bounds
        asc.exp(far("mask"), x, 64, 0, asc.UnaryRepeatParams())  # ~ idle_mask: warning out-of-bounds
        asc.adv.tanh(y, far("library"), 0)  # ~ idle_library: warning out-of-bounds
        asc.data_copy(out, far("copy"), 0)  # ~ idle_copy: warning out-of-bounds
        asc.data_copy(out[COUNT << 8 * (case == "idle_out") :], x, 0)  # ~ idle_out: warning out-of-bounds

    run(case, body)


@pytest.mark.parametrize("case", ["own_buffer", "spare_after_fill"])
def test_a_library_call_with_no_buffer_works_in_spare_ub(case):
    def body(pipe, out, x, y, z, work):
        temporary = {"temp_buffer": work.reinterpret_cast(asc.uint8)} if case == "own_buffer" else {}
        asc.init_output(out, COUNT, 3)  # ~ spare_after_fill: race
        barrier("V")
        asc.adv.sigmoid(y, x, COUNT, **temporary)  # ~ spare_after_fill: race

    assert (run(case, body) == 3).all()


@pytest.mark.parametrize("case", ["clean", "left_set"])
def test_a_vector_event_is_nothing_to_a_cube_core(case):
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
    def kernel():
        asc.set_flag(asc.HardEvent.V_MTE2, 0)  # ~ left_set: flag-misuse
        if asc.ascend_is_aiv() and case == "clean":
            asc.wait_flag(asc.HardEvent.V_MTE2, 0)

    with expecting(__file__, case, devices=1):
        kernel[1]()


@pytest.mark.parametrize(("case", "flag"), [("clean", 2), ("matmul_flag", 1)])
def test_a_matmul_object_takes_two_cross_core_flags(case, flag):
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def kernel():
        matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, F32)
        asc.adv.register_matmul(asc.TPipe(), None, asc.adv.Matmul(matrix, matrix, matrix))
        for call in (asc.cross_core_set_flag, asc.cross_core_wait_flag):
            call(flag, 1, asc.PipeID.PIPE_MTE3)  # ~ matmul_flag: warning flag-misuse

    with expecting(__file__, case, devices=1):
        kernel[1]()
