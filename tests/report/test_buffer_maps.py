"""The map of an on-chip buffer in a finding. The byte ranges are worked out from the programs' own numbers."""

from pathlib import Path

from helpers.programs import run

TILES = Path(__file__).with_name("programs") / "tiles.asc"
EXAMPLES = Path(__file__).parents[2] / "examples"
IN, OUT, LAST = 1024, 2048, 3072

PYTHON = """
import numpy as np
import asc

@asc.jit
def kernel(x):
    source = asc.GlobalTensor()
    source.set_global_buffer(x)
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(que=queue, num=1, len=64)
    tile = asc.LocalMemAllocator().alloc(asc.TPosition.VECCALC, x.dtype, 32)
    asc.data_copy(tile, source, 32)
    asc.abs(tile[8:], tile[8:], 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(source[56:], tile, 16)

kernel[1](np.zeros(64, np.float32))
"""


def tensors(buffer):
    return [(each["name"], each["start"], each["end"]) for each in buffer["tensors"]]


def test_a_map_has_the_named_buffers_and_the_offending_bytes():
    race, overrun, strided, undefined = (finding["buffer"] for finding in run(TILES, "--", 23).findings)
    assert (race["name"], race["size"]) == ("UB", 192 << 10)
    assert tensors(race) == [
        ("spareQueue (1 of 2)", 0, 512),
        ("spareQueue (2 of 2)", 512, IN),
        ("inBuf", IN, OUT),
        ("outBuf", OUT, LAST),
        ("lastBuf", LAST, LAST + 256),
    ]
    assert race["offending"] == [[IN + 64 * 4, IN + 96 * 4]]
    assert [each["ranges"] for each in race["accesses"]] == [[[IN, OUT]], race["offending"]]
    assert overrun["offending"] == [[LAST, LAST + 16 * 4]]
    assert strided["offending"] == [[start, start + 32] for start in range(OUT, OUT + 512, 128)]
    assert undefined["offending"][0][0] == 2 * 4


def test_a_fault_that_ends_the_kernel_has_its_map_and_the_clean_kernel_has_none():
    assert [finding["buffer"]["offending"] for finding in run(TILES, "--", 8).findings] == [[[IN + 4, IN + 5]]]
    assert run(TILES, "--", 0).findings == []


def test_two_tensors_of_an_allocator_on_one_line_keep_their_names():
    (race,) = run(EXAMPLES / "first_race.asc", "--", "racy").findings
    (first, start, end), second = tensors(race["buffer"])
    assert (first, start, second) == ("in", 0, ("out", end, 2 * end))


def test_a_python_kernel_has_names_and_device_memory_has_no_map(tmp_path):
    (script := tmp_path / "kernel.py").write_text(PYTHON)
    findings = {finding["kind"]: finding for finding in reversed(run(script).findings)}
    assert tensors(findings["race"]["buffer"]) == [("queue", 0, 64), ("tile", 64, 192)]
    assert findings["race"]["buffer"]["offending"] == [[96, 128]]
    assert "buffer" not in findings["out-of-bounds"]
