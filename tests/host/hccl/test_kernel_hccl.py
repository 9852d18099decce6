"""Contexts and `Hccl<>`, in kernels that are launched directly."""

from pathlib import Path

import pytest
from helpers.programs import Program
from helpers.ranks import A5

A2, A3 = "Ascend910B1", "Ascend910_9362"
PROGRAM = Program(Path(__file__).with_name("programs") / "kernel_hccl.asc")
COMMON = ["all_reduce", "all_gather", "reduce_scatter", "all_to_all", "computed", "muted"]
CASES = {
    A2: [*COMMON, "query", "skip_own", "window_batch"],
    A3: [*COMMON, "query", "all_to_all_v", "by_steps", "two_groups", "queues"],
    A5: [*COMMON, "all_to_all_v", "write_v"],
}


@pytest.mark.parametrize(("soc", "seed"), [(A2, ()), (A3, ("--seed", 5)), (A5, ())])
def test_every_call_is_right_and_clean(soc, seed):
    outcome = PROGRAM.check(None, "--soc", soc, *seed, arguments=CASES[soc])
    assert outcome.out.count("RESULT RIGHT") == len(CASES[soc])


@pytest.mark.parametrize("case", PROGRAM.bugs)
def test_a_mistake_is_named(case):
    PROGRAM.check(case, "--soc", A3)


def test_a_call_that_the_chip_lacks_is_refused():
    outcome = PROGRAM.run("all_to_all_v", "--soc", A2)
    assert outcome.kinds == ["invalid-argument"] and "Hccl has no AlltoAllV" in outcome.err, outcome


@pytest.mark.parametrize(("soc", "topology"), [(A2, "mesh"), (A3, "switch")])
def test_the_tiling_class_and_the_host_calls(soc, topology):
    Program(Path(__file__).with_name("programs") / "mc2_host.cpp").check(topology, "--soc", soc)
