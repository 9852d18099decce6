"""Races between ranks do not depend on which host runs first."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers.programs import Program, finish, run, start
from helpers.ranks import MPI_VARIABLES, needs_mpi

from ascendsim.toolchain.toolkit import ensure_toolkit

SOURCE = Path(__file__).with_name("programs") / "turns.asc"
TURNS = Program(SOURCE)
RUNS = int(os.environ.get("TURNS_RUNS", 2))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    devices = [{"device_id": str(rank), "rank_id": str(rank)} for rank in range(3)]
    servers = [{"server_id": "0", "device": devices}]
    path = tmp_path_factory.mktemp("turns") / "table.json"
    path.write_text(json.dumps({"status": "completed", "version": "1.0", "server_count": "1", "server_list": servers}))
    return path


@pytest.mark.parametrize("options", [(), ("-n", 3)], ids=["threads", "processes"])
def test_every_run_has_the_same_race(table, options):
    outcomes = [TURNS.check("stream", *options, arguments=[table]) for _ in range(RUNS)]
    assert len({(each.findings[0]["message"], each.findings[0]["count"]) for each in outcomes}) == 1


@pytest.mark.parametrize("case", ["event", "device", "query", "last_to_first"])
def test_other_waits_and_the_other_direction(table, case):
    TURNS.check(case, arguments=[table])


@pytest.mark.parametrize("case", ["join", "barrier", "spin"])
def test_threads_that_order_themselves_are_clean(table, case):
    TURNS.check(case, arguments=[table])


def test_processes_that_meet_in_a_collective_are_clean(table):
    TURNS.check("hccl_barrier", "-n", 3, arguments=[table])


@pytest.fixture(scope="module")
def with_mpi(tmp_path_factory):
    if not shutil.which("mpicxx"):
        pytest.skip("MPI's compiler is not installed")
    flags = finish(start(["mpicxx", "-show"])).out.split()[1:]
    program = tmp_path_factory.mktemp("turns") / "turns"
    command = [
        "bisheng",
        "--npu-arch=dav-2201",
        "-DWITH_MPI",
        "-DOMPI_SKIP_MPICXX",
        SOURCE,
        *flags,
        "-lhccl",
        "-o",
        program,
    ]
    built = finish(start(command, env=ensure_toolkit().environment()))
    assert built.status == 0, built
    return program


@needs_mpi
@pytest.mark.parametrize(("case", "kinds"), [("mpi_barrier", []), ("stream", ["race"])])
def test_mpi_ranks_race_unless_a_barrier_orders_them(table, with_mpi, case, kinds):
    for _ in range(RUNS - 1):
        outcome = run("--", "mpirun", "-n", 3, with_mpi, case, table, env=MPI_VARIABLES)
        assert (outcome.kinds, outcome.out.count("RESULT RIGHT")) == (kinds, 3), outcome
