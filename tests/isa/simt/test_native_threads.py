from pathlib import Path

import numpy as np
import pytest
from helpers.kernels import DAV_3510
from helpers.programs import Program, run
from isa.simt.results import INPUT, RESULTS, THREADS, in_order

PROGRAM = Program(
    Path(__file__).with_name("programs") / "threads.asc", options=["--soc", DAV_3510, "--cflags=--enable-simt"]
)
MESSAGES = {
    "one_element": "thread 1 writes byte 1024 of device memory, which thread 0 of the same block",
    "early_exit": "127 of the 128 threads of block 0 reach a barrier; thread 77 has ended",
    "past_array": "index 128 is outside an array of type int [128]",
    "over_bound": "129 threads start a function whose launch bound is 128",
    "never_set": "in thread 0 for a change at byte",
}


def printed(outcome):
    lines = (line.partition(":") for line in outcome.out.splitlines() if ":" in line)
    return {name: np.array(values.split(), np.int32) for name, _, values in lines}


def groups():
    x, rank = INPUT[:THREADS], np.arange(THREADS)
    votes = np.repeat(((x % 2).reshape(-1, 8) << np.arange(8)).sum(axis=1), 8)
    active = x % 3 == 0
    before = (np.cumsum(active.reshape(-1, 32), axis=1) - 1).reshape(-1)
    alike = np.array([(active & (x % 2 == x[i] % 2))[i // 32 * 32 :][:32].sum() for i in rank])
    down = x[np.where(rank % 8 < 5, rank + 3, rank)]
    parts = [x[rank // 64 * 64 + 40], down * 1000 + rank % 64 // 8, votes * 2 + (rank < 64)]
    return np.concatenate([*parts, np.where(active, before * 100 + alike, -1)])


@pytest.mark.parametrize("options", [[], ["--seed", "3"]], ids=str)
def test_results(options):
    outcome = PROGRAM.check("clean", *options)
    results = printed(outcome)
    for name, expected in (RESULTS | {"groups": groups()}).items():
        np.testing.assert_array_equal(in_order(name, results[name]), expected, name)
    assert outcome.out.count("thread 2 of block 1\n") == 1


@pytest.fixture(scope="module")
def bugs():
    return PROGRAM.run("bugs")


def findings_of(case, outcome):
    (((severity, kind), lines),) = PROGRAM._expected[case].items()
    alike = [each for each in outcome.findings if (each["severity"], each["kind"]) == (severity, kind)]
    return [each for each in alike if lines <= {("threads.asc", site["line"]) for site in each["sites"]}]


@pytest.mark.parametrize("case", PROGRAM.bugs)
def test_bug(case, bugs):
    assert any(MESSAGES.get(case, "") in finding["message"] for finding in findings_of(case, bugs)), bugs


def test_no_bug_has_a_second_finding(bugs):
    named = [finding for case in PROGRAM.bugs for finding in findings_of(case, bugs)]
    # Without its barrier, thread 0 reads what no thread has written yet.
    assert [finding["kind"] for finding in bugs.findings if finding not in named] == ["uninitialized"], bugs
    assert len(bugs.findings) == len(PROGRAM.bugs) + 1, bugs


def test_a_failed_assertion_names_its_thread(bugs):
    assert "thread 9 of block 0: assertion" in bugs.err


def test_dav_2201_refuses_simt_by_name(tmp_path):
    source = tmp_path / "old_chip.asc"
    source.write_text('#include "simt_api/asc_simt.h"\n__simt_vf__ void Each() { asc_syncthreads(); }\nint main() {}\n')
    outcome = run("--soc", "Ascend910B1", source)
    assert outcome.status == 2 and "old_chip.asc:2: error: SIMT exists on dav-3510, not on dav-2201" in outcome.err


@pytest.mark.parametrize("case", ["poll", "branches", "overlapping", "gathered_apart", "gathered"])
def test_shapes(case):
    Program(PROGRAM.sources[0].with_name("shapes.asc"), options=PROGRAM.options).check(case)
