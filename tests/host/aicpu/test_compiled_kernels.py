import re
from pathlib import Path

import pytest
from helpers import programs
from helpers.programs import Program

SOURCES = Path(__file__).with_name("programs")
PROGRAM = Program(SOURCES / "main.asc", SOURCES / "kernels.aicpu")
EXAMPLE = Path(__file__).parents[3] / "examples" / "device_tiling"


def test_kernels_of_every_form():
    assert "pairs: 9 -9, 2.5\n" in PROGRAM.check("clean").out


@pytest.mark.parametrize("case", PROGRAM.bugs)
def test_a_bug_is_named_and_the_next_launch_works(case):
    outcome = PROGRAM.check(case)
    assert "RESULT RIGHT" in outcome.out or case == "never_set", outcome


def test_a_failed_assertion():
    outcome = PROGRAM.check("asserts")
    assert re.search(r"\[ASSERT\]` work.which != ASSERTS ' at .*kernels.aicpu:\d+", outcome.out), outcome
    assert re.search(r"kernel Misbehave.*SIGABRT at kernels.aicpu:\d+", outcome.err), outcome


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("k.aicpu", "__global__ __aicpu__ void K(void*) {}", "k.aicpu:1: error: the AI CPU kernel K must return"),
        ("k.aicpu", "\n__aicpu__ int K(void*) {}", "k.aicpu:2: error: an AI CPU kernel is marked both"),
        ("k.aicpu", "__global__ __aicpu__ int K(void*)\n{\nreturn nothing;\n}", "k.aicpu:3:"),
        (
            "k.asc",
            "__global__ __aicpu__ int K(void*) {}",
            "k.asc:1: error: an __aicpu__ kernel is defined in an .aicpu",
        ),
    ],
)
def test_a_bad_source(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    outcome = programs.ascendsim("cc", "--npu-arch=dav-2201", "-c", name, cwd=tmp_path)
    assert (outcome.status, message in outcome.err, "Traceback" in outcome.err) == (2, True, False), outcome


@pytest.mark.parametrize("source", ["with_event.asc", "polling.asc"])
def test_the_cpp_examples(source):
    assert "planned 12 tiles for 3001 elements" in Program(EXAMPLE / source, EXAMPLE / "plan.aicpu").check().out


def test_the_python_example_that_polls():
    Program(EXAMPLE / "device_tiling.py").check("poll")


def test_the_log_follows_a_task_all_the_way():
    outcome = Program(EXAMPLE / "device_tiling.py").check(None, "--log")
    way = [
        r"SQE +type=1 \(AICPU\) block_dim=1 stream_id=1 task_id=0 kernel_type=4 .*symbol='make_plan'",
        r"TS +stream 1, head 0, tail \d: starts AI CPU kernel make_plan, from device_tiling.py:\d+",
        r"message EVENT_TS_CTRL_MSG v0 AICPU_MSG_VERSION",
        r"table +no library, so logic kernel batchLoadsoFrombuf",
        r"message EVENT_TS_HWTS_KERNEL kernelType=4 kernelName='make_plan'",
        r"table +engine, KERNEL_TYPE_AICPU_CUSTOM",
        r"worker +0 of aicpu_custom_scheduler",
        r"reply +halEschedAckEvent result=0",
        r"TS +stream 1: AI CPU kernel make_plan has finished",
    ]
    assert re.search("(?s:.*)".join(way), outcome.err), outcome
