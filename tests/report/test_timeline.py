"""The virtual clock, the trace, the page and the progress line."""

import itertools
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from helpers.programs import run

from ascendsim.machine.chips import chip_named
from ascendsim.machine.system import System
from ascendsim.report.progress import Progress

KERNEL = """
import sys
import numpy as np
import asc

@asc.jit
def copy(x, y, tile: int, buffers: int, racy: int):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, buffers, tile * 4)
    for start in range(asc.get_block_idx() * tile, 1 << 17, asc.get_block_num() * tile):
        data = queue.alloc_tensor(x.dtype)
        asc.data_copy(data, source[start:], tile)  # </td><script>document.title = "run"</script> & more
        if racy:
            asc.abs(data, data, 8)
        queue.enque(data)
        asc.data_copy(target[start:], queue.deque(x.dtype), tile)
        queue.free_tensor(data)

x, racy = np.arange(1 << 17, dtype=np.float32), int(sys.argv[1])
copy[1](x, np.zeros_like(x), 1024, 1, racy)
copy[1](x, np.zeros_like(x), 1024, 2, 0)
copy[1](x, np.zeros_like(x), 8192, 2, 0)
copy[8](x, np.zeros_like(x), 8192, 2, 0)
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("timeline") / "<b>copy.py"
    path.write_text(KERNEL)
    return path


@pytest.fixture(scope="module")
def traced(script):
    outcome = run("--trace", script.with_name("trace.json"), script, "--", 0)
    assert outcome.status == 0, outcome
    return outcome, json.loads(script.with_name("trace.json").read_text())


def test_buffers_tiles_and_cores_each_shorten_the_estimate(traced):
    outcome, trace = traced
    durations = [event["dur"] for event in trace["traceEvents"] if event["name"] == "kernel copy"]
    assert len(durations) == 4 and durations == sorted(set(durations), reverse=True)
    summary = [line for line in outcome.err.splitlines() if "an estimated" in line]
    assert [float(re.search(r"estimated ([\d.]+) us", line)[1]) for line in summary] == pytest.approx(
        durations, abs=0.01
    )
    assert "bound by MTE2" in summary[1] and "\x1b" not in outcome.err


def test_slices_nest_on_named_tracks_and_arrows_join_them(traced, script):
    events = traced[1]["traceEvents"]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert {"vector core 0 MTE2", "vector core 7 MTE3", "host"} <= set(names.values())
    spans = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            start = round(event["ts"] * 1000)
            spans[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000)))
            assert event["args"]["source"].startswith(f"{script}:")
    for track, slices in spans.items():
        if "core" in names[track]:
            assert all(end <= start for (_, end), (start, _) in itertools.pairwise(slices))
    starts, finishes = ({event["id"]: event for event in events if event["ph"] == phase} for phase in "sf")
    assert starts.keys() == finishes.keys() and len(starts) > 256
    for number, start in starts.items():
        assert start["ts"] <= finishes[number]["ts"] and start["tid"] != finishes[number]["tid"]
        assert any(low <= round(start["ts"] * 1000) < high for low, high in spans[start["pid"], start["tid"]])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_shows_source_and_names_as_text(script, tmp_path):
    page = tmp_path / "report.html"
    assert run("--report", page, script, "--", 1).status == 66
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    assert "<title>ascendsim: 2 errors, 0 warnings</title>" in shown
    assert "&lt;script&gt;document.title" in shown and "<script" not in shown
    assert ">&lt;b&gt;copy.py</h3>" in shown
    assert shown.count('class="slice involved"') >= 2
    assert not re.search(r"\b(src|href)=|url\(", Path(page).read_text())


def test_progress_appears_after_some_seconds_on_a_terminal_only():
    system, shown = System(chip_named("Ascend910B1"), 1), []
    progress = Progress(system, shown.append)
    progress.after_slice(1.0, unfinished=True)
    assert not shown
    progress.after_slice(3.0, unfinished=True)
    progress.after_slice(0.1, unfinished=False)
    system.close()
    assert [text(True) for text in shown] == ["\x1b[Kascendsim: 4 s, running queued tasks\r", "\x1b[K\r"]
    assert [text(False) for text in shown] == ["", ""]
