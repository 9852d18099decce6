"""Whole jobs, with a process for each PE."""

from pathlib import Path

import numpy as np
import pytest
from helpers.kernels import DAV_3510
from helpers.programs import run

EXAMPLES = Path(__file__).parents[3] / "examples"


def run_job(pes, source, *arguments):
    return run("--soc", DAV_3510, "-n", str(pes), source, "--", *arguments)


def assert_right(outcome, pes):
    assert (outcome.status, outcome.findings, outcome.out.count("RESULT RIGHT")) == (0, [], pes), outcome


@pytest.mark.parametrize("pes", [4, 8])
def test_dispatch_and_combine_in_python(pes):
    assert_right(run_job(pes, EXAMPLES / "expert_parallel.py"), pes)


@pytest.mark.parametrize("pes", [4, 8])
def test_dispatch_and_combine_in_cpp_agree_with_numpy(pes, tmp_path):
    assert_right(run_job(pes, EXAMPLES / "expert_parallel.asc", tmp_path), pes)
    for pe in range(pes):
        tokens, weights, experts, out = (
            np.fromfile(tmp_path / f"{pe}.{name}", np.int32 if name == "experts" else np.float32).reshape(12, -1)
            for name in ("tokens", "weights", "experts", "out")
        )
        np.testing.assert_allclose(out, tokens * (weights * (experts + 1)).sum(1, keepdims=True), rtol=1e-6)


def test_a_hand_made_transfer():
    assert_right(run_job(2, EXAMPLES / "udma_by_hand.asc"), 2)


@pytest.mark.parametrize(
    ("mistake", "kind", "line"),
    [
        ("unflushed", "stale-read", "entry[0] ="),
        ("plain_store", "stale-read", "*doorbell ="),
        ("no_poll", "race", "st_dev(head"),
    ],
)
def test_each_missing_step_is_one_finding(mistake, kind, line):
    source = EXAMPLES / "udma_by_hand.asc"
    outcome, lines = run_job(2, source, mistake), source.read_text().splitlines()
    assert (outcome.status, outcome.kinds) == (66, [kind]), outcome
    assert any(line in lines[site["line"] - 1] for site in outcome.findings[0]["sites"]), outcome


def test_the_typed_sized_and_simt_names():
    assert_right(run_job(2, Path(__file__).with_name("programs") / "forms.asc"), 2)


def test_an_entry_is_filled_under_the_vendors_names():
    assert_right(run_job(2, Path(__file__).with_name("programs") / "udma_fields.asc"), 2)


def test_a_pe_that_leaves_without_finalising_is_named():
    outcome = run_job(2, Path(__file__).with_name("programs") / "endings.py", "return")
    assert (outcome.status, outcome.kinds) == (66, ["deadlock"]), outcome
    assert "PE 1 had not come" in outcome.err


def test_global_exit_ends_every_pe():
    outcome = run_job(2, Path(__file__).with_name("programs") / "endings.py", "global_exit")
    assert outcome.status and not outcome.findings and "ends the job with status 3" in outcome.err, outcome
