"""The CCU engine."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers.programs import Program, ascendsim
from helpers.ranks import A5

from ascendsim import hccl

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLE = Path(__file__).parents[3] / "examples" / "ccu_reduce_scatter"
ALONE = Program(PROGRAMS / "ccu_alone.cc", options=["--soc", A5])
RANKS = Program(PROGRAMS / "ccu_ranks.cc", options=["--soc", A5])


def test_control_flow_loops_reductions_and_resources():
    outcome = ALONE.check("clean")
    assert "HCCL_OP_EXPANSION_MODE=CCU_SCHED" in outcome.err


def test_each_mistake_of_one_rank_is_one_finding_on_its_line():
    lines = ALONE.sources[0].read_text().splitlines()
    marks = {
        n: found.groups() for n, line in enumerate(lines, 1) if (found := re.search(r";  // ([a-z-]+): (.*)", line))
    }
    outcome = ALONE.run("mistakes")
    assert "RESULT RIGHT" in outcome.out and len(outcome.findings) == len(marks), outcome
    for finding, (line, (kind, words)) in zip(outcome.findings, marks.items(), strict=True):
        assert finding["kind"] == kind and words in finding["message"], (line, finding)
        frames = [frame for site in finding["sites"] for frame in (site, *site.get("callers", ()))]
        assert line in [frame["line"] for frame in frames], finding


@pytest.mark.parametrize("case", ["clean", *RANKS.bugs])
def test_between_ranks_a_missing_wait_is_a_race_and_a_missing_record_a_deadlock(case):
    RANKS.check(case, allow=["use-after-free"] * (case in ("no_event_wait", "shared_bit")))


def test_another_chip_has_no_ccu(machine):
    (comm,) = hccl.init_all([0])
    with pytest.raises(hccl.HcclError, match="the CCU exists on dav-3510, not on"):
        hccl._calling.call("HcclCommQueryCcuIns", comm.handle)


@pytest.mark.parametrize("machine_options", [[], ["--servers", 2, "--devices", 2]])
def test_the_example_runs(machine_options):
    Program(*sorted(EXAMPLE.glob("*.cc")), options=["--soc", A5]).check(3, *machine_options)


def test_the_example_is_a_reduce_scatter(tmp_path):
    library = tmp_path / "libreduce_scatter.so"
    built = ascendsim(
        "cc",
        "-shared",
        "-fPIC",
        "-std=c++14",
        "-Wall",
        "-Wextra",
        "-Werror",
        EXAMPLE / "reduce_scatter.cc",
        "-o",
        library,
    )
    assert built.status == 0, built
    common = {"symbol": "CcuReduceScatter", "soc": A5, "repeats": 2}
    hccl.verify(
        library,
        "reduce_scatter",
        ranks=[2],
        counts=[1, 70001],
        dtypes=[np.float16, np.int32],
        ops=["sum", "max"],
        **common,
    )
    hccl.verify(library, "reduce_scatter", ranks=[8], counts=[2053], **common)
