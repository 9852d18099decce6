"""Ranks on several servers."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers.programs import Program, run
from helpers.ranks import A5, on_threads, values

import ascendsim
from ascendsim import acl, asc, hccl
from ascendsim.support.ranks import server_of

A2, A3 = "Ascend910B1", "Ascend910_9391"
PROGRAMS = Path(__file__).with_name("programs")
PROGRAM = Program(PROGRAMS / "servers.cc")
UB = ["UB_CTP", "UB_MEM"]


def table(soc, servers, each, pods=None):
    """`pods` has the pod of each server."""
    if soc == A5:

        def level(layer, name):
            addresses = [{"addr_type": "EID", "addr": "1", "ports": ["0/0"]}]
            return {"net_layer": layer, "net_instance_id": name, "net_type": "CLOS", "rank_addr_list": addresses}

        def levels(server):
            return [level(0, f"s{server}"), level(1, f"p{pods[server]}"), level(3, "all")]

        ranks = [
            {"rank_id": rank, "local_id": rank % each, "device_id": rank % each, "level_list": levels(rank // each)}
            for rank in range(servers * each)
        ]
        return {"version": "2.0", "rank_list": ranks}
    listed = [
        {"server_id": f"s{s}", "device": [{"device_id": str(d), "rank_id": str(s * each + d)} for d in range(each)]}
        for s in range(servers)
    ]
    fields = {"version": "1.2" if pods else "1.0", "status": "completed", "server_list": listed}
    members = {pod: [{"server_id": f"s{s}"} for s in range(servers) if pods[s] == pod] for pod in set(pods or ())}
    return fields | {"super_pod_list": [{"super_pod_id": str(pod), "server_list": members[pod]} for pod in members]}


def saved(tmp_path, *arguments):
    (path := tmp_path / "table.json").write_text(json.dumps(table(*arguments)))
    return path


def joined(path, size):
    return on_threads(size, lambda rank: hccl.init_rank_table(path, rank))


# Three servers of two ranks, as rank 2 sees them. The links are to ranks 3, 0 and 4, by layer.
@pytest.mark.parametrize(
    ("soc", "pods", "layers", "links"),
    [
        (A2, None, {0: [2, 3], 1: [*range(6)]}, [{0: ["HCCS"]}, {1: ["ROCE"]}, {1: ["ROCE"]}]),
        (A3, [0, 0, 0], {0: [2, 3], 1: [*range(6)]}, [{0: ["HCCS"]}, {1: ["HCCS"]}, {1: ["HCCS"]}]),
        (A3, [0, 0, 1], {0: [2, 3], 1: [0, 1, 2, 3], 2: [*range(6)]}, [{0: ["HCCS"]}, {1: ["HCCS"]}, {2: ["ROCE"]}]),
        (A5, [0, 0, 0], {0: [2, 3], 1: [*range(6)]}, [{0: UB, 1: UB}, {1: UB}, {1: UB}]),
        (
            A5,
            [0, 0, 1],
            {0: [2, 3], 1: [0, 1, 2, 3], 3: [*range(6)]},
            [{0: UB, 1: UB, 3: ["ROCE"]}, {1: UB, 3: ["ROCE"]}, {3: ["ROCE"]}],
        ),
    ],
)
def test_the_table_gives_the_layers_and_links(tmp_path, soc, pods, layers, links):
    with ascendsim.Machine(soc=soc):
        comms = joined(saved(tmp_path, soc, 3, 2, pods), 6)
        assert comms[2].layers() == layers
        for peer, expected in zip((3, 0, 4), links, strict=True):
            assert {layer: found for layer in layers if (found := comms[2].links(peer, layer))} == expected
        parts = on_threads(6, lambda rank: comms[rank].split([rank, rank ^ 1][:: 1 - rank % 2 * 2], 5))
        assert parts[2].layers() == {0: [0, 1]}


@asc.jit
def peek(source, target):
    target[0] = source[0]


@pytest.mark.parametrize(
    ("soc", "pods", "peer", "said"),
    [
        (A2, None, 1, ""),
        (A2, None, 2, "on device 2, in another server"),
        (A3, [0, 0, 1], 2, ""),
        (A3, [0, 0, 1], 4, "on device 4, in another pod"),
        (A5, [0, 0, 1], 2, ""),
        (A5, [0, 0, 1], 4, "on device 4, in another pod"),
    ],
)
def test_a_kernel_reaches_only_what_is_linked(tmp_path, soc, pods, peer, said):
    with ascendsim.Machine(soc=soc) as machine:
        joined(saved(tmp_path, soc, 3, 2, pods), 6)
        theirs, own = machine.array(np.int32([41 + peer]), peer), machine.empty(1, np.int32, 0)
        acl.rt.set_device(0)
        peek[1](theirs, own)
        assert own.numpy().tolist() == [41 + peer]
    assert [(each.kind, said in each.message) for each in machine.findings] == [("out-of-bounds", True)] * bool(said)


@pytest.mark.parametrize("case", ["near", "far"])
def test_a_copy_in_a_loop_is_checked_at_every_turn(case):
    Program(PROGRAMS / "far_reads.asc", options=["--servers", 2, "--devices", 2]).check(case)


def test_built_in_calls_cross_eight_servers(tmp_path):
    rows, path = values(64, 33), saved(tmp_path, A2, 8, 8)
    with ascendsim.Machine(servers=8) as machine:

        def work(rank):
            with hccl.init_rank_table(path, rank) as comm:
                data = machine.array(rows[rank], rank)
                comm.all_reduce(data, data, 33, np.float32, "sum")
                return data.numpy().tolist(), comm.layers()[0][0]

        assert on_threads(64, work) == [(rows.sum(0).tolist(), rank // 8 * 8) for rank in range(64)]
    assert not machine.findings


@pytest.mark.parametrize(
    ("soc", "servers", "each", "pods", "case"),
    [
        (A2, 2, 8, None, "clean"),
        (A3, 4, 16, [0, 0, 1, 1], "clean"),
        (A5, 2, 2, [0, 1], "clean"),
        (A2, 2, 2, None, "direct"),
    ],
)
def test_processes_gather_in_two_levels(tmp_path, soc, servers, each, pods, case):
    options = ["--soc", soc, "--servers", servers, "--devices", each, "-n", servers * each]
    outcome = PROGRAM.check(case, *options, arguments=[saved(tmp_path, soc, servers, each, pods)])
    assert outcome.out.count("RESULT RIGHT") == servers * each


def test_without_the_option_the_error_names_it(tmp_path):
    for each, ranks in ((2, 4), (8, 1)):
        outcome = PROGRAM.run("clean", "-n", ranks, arguments=[saved(tmp_path, A2, 2, each)])
        assert outcome.status and "give --servers" in outcome.err, outcome


def test_a_rank_sees_the_devices_of_its_server(tmp_path):
    (tmp_path / "job.py").write_text(
        "import os, acl\nfrom ascendsim import hccl\n"
        "with hccl.init() as comm:\n"
        "    print(comm.rank, os.environ['LOCAL_RANK'], "
        "acl.rt.get_device()[0], acl.rt.get_device_count()[0], comm.layers())\n"
    )
    outcome = run("-n", 4, "--servers", 2, tmp_path / "job.py")
    expected = [f"{r} {r % 2} {r % 2} 8 {{0: [{r & 2}, {r | 1}], 1: [0, 1, 2, 3]}}" for r in range(4)]
    assert sorted(outcome.out.splitlines()) == expected, outcome


def test_a_process_finds_its_server():
    assert server_of({"OMPI_COMM_WORLD_RANK": "8", "OMPI_COMM_WORLD_SIZE": "15"}, 2) == 1
    assert server_of({"RANK_ID": "7", "RANK_SIZE": "15", "ASCENDSIM_SERVER_ID": ""}, 2) == 0
    assert server_of({"RANK": "0", "WORLD_SIZE": "2", "ASCENDSIM_SERVER_ID": "1"}, 2) == 1
    assert server_of({}, 2) is None
    with pytest.raises(ValueError, match="must be from 0 to 1, not '2'"):
        server_of({"ASCENDSIM_SERVER_ID": "2"}, 2)
