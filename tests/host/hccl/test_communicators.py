"""Every way to make a communicator, and to get it wrong."""

import json
import socket

import numpy as np
import pytest
from helpers.fuzzing import rounds, with_an_odd_field
from helpers.hosts import kinds, ok
from helpers.ranks import on_threads

import ascendsim
from ascendsim import acl, hccl
from ascendsim.host.hccl.rank_tables import read_rank_table
from ascendsim.runtime.errors import CallError

DEVICES = [2, 0, 1]  # by rank


def table(version):
    if version == "2.0":
        address = {"addr_type": "IPV4", "addr": "127.0.0.1", "ports": ["0/0"]}
        level = {"net_layer": 0, "net_instance_id": "a", "net_type": "TOPO_FILE_DESC", "rank_addr_list": [address]}
        ranks = [{"rank_id": r, "local_id": d, "device_id": d, "level_list": [level]} for r, d in enumerate(DEVICES)]
        return json.loads(json.dumps({"version": "2.0", "status": "completed", "rank_count": 3, "rank_list": ranks}))
    devices = [{"device_id": str(d), "device_ip": "127.0.0.1", "rank_id": str(r)} for r, d in enumerate(DEVICES)]
    servers = [{"server_id": "one", "device": devices}]
    fields = {"version": version, "status": "completed", "server_count": "1", "server_list": servers}
    if version == "1.2":
        servers[0]["host_ip"] = "127.0.0.1"
        devices[0] |= {"super_device_id": "7", "device_port": "16666"}
        fields["super_pod_list"] = [{"super_pod_id": "0", "server_list": [{"server_id": "one"}]}]
    return fields


def gather_devices(machine, comm, device):
    own, everyone = machine.array(np.int32([device]), device), machine.empty(comm.size, np.int32, device)
    comm.all_gather(own, everyone, 1, np.int32)
    return everyone.numpy().tolist()


@pytest.mark.parametrize("source", ["root info", "1.0", "1.2", "2.0"])
def test_ranks_meet(machine, tmp_path, source):
    root_info, path = hccl.get_root_info(), tmp_path / "table.json"
    path.write_text(json.dumps(table(source)))

    def work(device):
        rank = DEVICES.index(device)
        with (
            hccl.init_root_info(3, root_info, rank)
            if source == "root info"
            else hccl.init_rank_table(path, rank) as comm
        ):
            return comm.rank, comm.size, gather_devices(machine, comm, device)

    assert on_threads(3, work) == [(DEVICES.index(device), 3, DEVICES) for device in range(3)]
    assert not machine.findings


def test_sub_communicators_renumber_their_ranks(machine):
    world = hccl.init_all(range(5))

    def work(rank):
        with world[rank].split([4, 2, 0] if rank % 2 == 0 else [1, 3], 7) as part:
            with pytest.raises(hccl.HcclError, match="cannot be split again"):
                part.split([part.rank])
            return part.name, gather_devices(machine, part, rank)

    name = f"{world[0].name}_sub_7"
    assert on_threads(5, work) == [(name, [1, 3] if rank % 2 else [4, 2, 0]) for rank in range(5)]
    assert not machine.findings


def test_one_thread_joins_for_every_rank_within_a_group(machine):
    root_info, comms = hccl.get_root_info(), []
    with hccl.group():
        for rank in range(2):
            ok(acl.rt.set_device(rank))
            comms.append(hccl.init_root_info(2, root_info, rank, name="both", buffer_megabytes=3))
    assert [(comm.name, comm.staging().size) for comm in comms] == [("both", 6 << 20)] * 2


@pytest.mark.parametrize(
    ("bug", "said"), [("size", "disagree on who"), ("rank", "as rank 0"), ("device", "both on device 0")]
)
def test_ranks_that_disagree_on_the_communicator_get_one_finding(machine, bug, said):
    root_info = hccl.get_root_info()

    def work(rank):
        ok(acl.rt.set_device(0 if bug == "device" else rank))
        hccl.init_root_info(2 + (bug == "size" and rank), root_info, 0 if bug == "rank" else rank)

    assert [(error.code, said in str(error)) for error in on_threads(2, work)] == [(1, True)] * 2
    assert kinds(machine) == ["api-misuse"]


def test_a_rank_that_never_joins_is_named(machine):
    root_info = hccl.get_root_info()
    errors = on_threads(2, lambda device: hccl.init_root_info(3, root_info, 2 * device))
    assert [error.code for error in errors] == [9, 9]
    assert kinds(machine) == ["deadlock"] and "for rank 1 to join" in machine.findings[0].message


def test_root_info_from_elsewhere_is_refused(machine, monkeypatch):
    with ascendsim.Machine() as other:
        other.stream(0)
        from_another_job = hccl.get_root_info()
        with monkeypatch.context() as patch:
            patch.setattr(socket, "gethostname", lambda: "elsewhere")
            from_another_host = hccl.get_root_info()
    cases = {bytes(4108): "does not come from", from_another_job: "another job", from_another_host: "host elsewhere"}
    for root_info, said in cases.items():
        with pytest.raises(hccl.HcclError, match=said):
            hccl.init_root_info(2, root_info, 0)
    assert not machine.findings


def test_more_ranks_than_devices_are_refused(machine):
    with pytest.raises(hccl.HcclError, match="--devices"):
        hccl.init_root_info(9, hccl.get_root_info(), 0)


@pytest.mark.parametrize(("value", "size"), [("1", 2 << 20), ("0", None), ("big", None)])
def test_the_staging_buffer_follows_the_environment(machine, monkeypatch, value, size):
    monkeypatch.setenv("HCCL_BUFFSIZE", value)
    if size:
        assert hccl.init_all([0])[0].staging().size == size
    else:
        with pytest.raises(hccl.HcclError, match="HCCL_BUFFSIZE"):
            hccl.init_all([0])


DEVICE, LEVEL = "server_list[0].device[1]", "rank_list[1].level_list[0]"


@pytest.mark.parametrize(
    ("version", "path", "value", "said"),
    [
        ("1.0", "version", "3.0", "version must be"),
        ("1.0", "status", "initializing", "status must be"),
        ("1.0", "server_count", "2", "server_count is 2"),
        ("1.0", "server_list", [], "server_list must be"),
        ("1.0", f"{DEVICE}.rank_id", None, f"{DEVICE} lacks the field rank_id"),
        ("1.0", f"{DEVICE}.rank_id", "0", f"{DEVICE}.rank_id is 0"),
        ("1.0", f"{DEVICE}.rank_id", "3", f"{DEVICE}.rank_id is 3"),
        ("1.0", f"{DEVICE}.device_id", "-1", f"{DEVICE}.device_id must be"),
        ("1.0", f"{DEVICE}.device_id", "2", f"{DEVICE}.device_id is 2 again"),
        ("1.0", f"{DEVICE}.device_id", "8", "a server has 8 devices"),
        ("1.0", f"{DEVICE}.device_id", "5", "device_id of rank 1 is 5, but it has set device 0"),
        ("1.0", f"{DEVICE}.device_ip", "1.2.3", f"{DEVICE}.device_ip must be"),
        ("1.2", "super_pod_list[0].super_pod_id", None, "lacks the field super_pod_id"),
        ("2.0", "rank_count", 4, "rank_count is 4"),
        ("2.0", f"{LEVEL}.net_layer", 8, f"{LEVEL}.net_layer is 8"),
        ("2.0", f"{LEVEL}.rank_addr_list[0].addr_type", "MAC", "addr_type must be"),
        ("2.0", f"{LEVEL}.net_instance_id", "b", "has no layer in which all ranks"),
    ],
)
def test_a_malformed_rank_table_names_the_field(machine, tmp_path, capsys, version, path, value, said):
    parent = fields = table(version)
    *steps, last = [
        int(step) if step.isdigit() else step for step in path.replace("]", "").replace("[", ".").split(".")
    ]
    for step in steps:
        parent = parent[step]
    parent[last] = value
    if value is None:
        del parent[last]
    (tmp_path / "table.json").write_text(json.dumps(fields))
    with pytest.raises(hccl.HcclError) as refusal:
        hccl.init_rank_table(tmp_path / "table.json", 1)
    assert said in str(refusal.value) and said in capsys.readouterr().err


def test_a_rank_table_with_any_odd_field_is_read_or_refused(tmp_path):
    refused = 0
    for chance in rounds(300):
        fields = with_an_odd_field(chance, table(chance.choice(["1.0", "1.2", "2.0"])))
        (tmp_path / "table.json").write_text(json.dumps(fields))
        try:
            ranks = read_rank_table(tmp_path / "table.json", 8)
            assert len({(each.device, each.location[0]) for each in ranks}) == len(ranks)
        except CallError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_rank_table_as_people_save_it(tmp_path, encoding):
    text = json.dumps({"备注": "三张卡"} | table("1.0"), indent="\t", sort_keys=True, ensure_ascii=False)
    (tmp_path / "表.json").write_text(text.replace('"2"', "2"), encoding, newline="\r\n")
    if encoding == "gbk":
        with pytest.raises(CallError, match=r"line \d+: save it as UTF-8"):
            read_rank_table(tmp_path / "表.json", 8)
    else:
        assert [each.device for each in read_rank_table(tmp_path / "表.json", 8)] == DEVICES


def test_files_that_are_no_rank_table(machine, tmp_path):
    two_servers = table("1.0") | {"server_count": "2", "server_list": table("1.0")["server_list"] * 2}
    contents = {
        "{": "not JSON",
        "[]": "a JSON object",
        "[" * 10**5: "not JSON",
        json.dumps(two_servers): "an id of its own",
    }
    for content, said in contents.items():
        (tmp_path / "table.json").write_text(content)
        with pytest.raises(hccl.HcclError, match=said):
            hccl.init_rank_table(tmp_path / "table.json", 0)
    for path, said in ((tmp_path / "absent.json", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(hccl.HcclError, match=said):
            hccl.init_rank_table(path, 0)
