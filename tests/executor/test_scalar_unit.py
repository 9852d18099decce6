from pathlib import Path

import pytest
from helpers.programs import Program

SOURCE = Path(__file__).with_name("programs") / "scalar_unit.asc"
PROGRAM = Program(SOURCE)
CLEAN = ["loops", "gather", "globals", "pointers", "pools", "numbers", "poll_copy", "poll_load", "bounded_poll"]
VECTOR_CORE_EXCEPTION = 507035


@pytest.mark.parametrize("case", [*CLEAN, *PROGRAM.bugs])
def test_case(case):
    PROGRAM.check(case)


@pytest.mark.parametrize("case", ["loops", "globals", "poll_copy", "poll_load"])
@pytest.mark.parametrize("option", ["--seed=5", "--no-check"])
def test_results_hold_in_another_order_and_without_checks(case, option):
    PROGRAM.check(case, option)


def test_printf_and_dump_tensor():
    lines = PROGRAM.check("prints").out.splitlines()
    assert lines[:3] == [
        "text  1.50 18446744073709551615 ffffffff -3%",
        "DumpTensor: desc=7, addr=0x40, data_type=int32, position=UB, dump_size=3",
        "[0, 7, 14]",
    ]


@pytest.mark.parametrize(("case", "cause"), [("traps", "trapped"), ("asserts", "`x[1] < 0` failed. x is 7")])
def test_a_failing_kernel_fails_its_stream_with_its_line_and_the_host_lives_on(case, cause):
    line = next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"fails: {case}"))
    outcome = PROGRAM.run(case)
    assert f"status {VECTOR_CORE_EXCEPTION}" in outcome.out, outcome
    assert cause in outcome.err and f"scalar_unit.asc:{line}" in outcome.err, outcome


def test_a_wait_times_out_on_a_kernel_that_never_touches_memory():
    assert "status 507046" in PROGRAM.run("endless").out
