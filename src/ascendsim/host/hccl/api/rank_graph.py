"""The calls that ask about the rank graph. topology.py has the graph."""

from __future__ import annotations

import ctypes
from typing import Any

from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import ENDPOINT, HCCL, LINK, LINK_MAGIC_WORD, RANK_GRAPH, Protocol, Result, require
from ascendsim.host.hccl.tables import HostTables
from ascendsim.host.hccl.topology import Topology
from ascendsim.machine.chips import lacking
from ascendsim.machine.network import POD_LAYER, SERVER_LAYER
from ascendsim.runtime.c_types import Record, build, declared_constants
from ascendsim.runtime.host_calls import host_call, python_call
from ascendsim.runtime.hosts import HostThread

_LAYER = "HcclComm comm, uint32_t netLayer"
_INSTANCE = f"{_LAYER}, uint32_t topoInstId"


def _topology(comm: Member, layer: int, instance: int = 0) -> Topology:
    """A rank's part of a layer is one topology instance, and has the number 0 there."""
    topology = comm.group.state(Topology)
    topology.check_layer(comm.rank, layer)
    require(instance == 0, f"there is no topology instance {instance}: the rank is only in instance 0")
    return topology


def _endpoint(member: Member, protocol: Protocol) -> dict[str, Any]:
    constants, topology = declared_constants(), member.group.state(Topology)
    place = {
        "devPhyId": member.device % member.group.runtime.system.network.devices_per_server,
        "superDevId": member.device,
        "serverIdx": topology.instance_of(member.rank, SERVER_LAYER)[0],
        "superPodIdx": topology.instance_of(member.rank, POD_LAYER)[0],
    }
    return {
        "protocol": protocol,
        "commAddr": {"type": constants["COMM_ADDR_TYPE_ID"], "id": member.device},
        "loc": {"locType": constants["ENDPOINT_LOC_TYPE_DEVICE"], "device": place},
    }


def _protocols(comm: Member, layer: int, source: int, destination: int) -> tuple[Protocol, ...]:
    ranks = comm.check_rank(source, "srcRank"), comm.check_rank(destination, "dstRank")
    return _topology(comm, layer).links(*ranks).get(layer, ())


@host_call("HcclResult HcclRankGraphGetLayers(HcclComm comm, uint32_t** netLayers, uint32_t* netLayerNum)", RANK_GRAPH)
def get_layers(host: HostThread, comm: Member) -> tuple[int, int]:
    return comm.state(HostTables).publish_numbers(host, comm.group.state(Topology).layers(comm.rank))


@host_call(
    f"HcclResult HcclRankGraphGetTopoInstsByLayer({_LAYER}, uint32_t** topoInsts, uint32_t* topoInstNum)", RANK_GRAPH
)
def get_instances(host: HostThread, comm: Member, net_layer: int) -> tuple[int, int]:
    _topology(comm, net_layer)
    return comm.state(HostTables).publish_numbers(host, [0])


@host_call(f"HcclResult HcclRankGraphGetRanksByLayer({_LAYER}, uint32_t** ranks, uint32_t* rankNum)", RANK_GRAPH)
@host_call(f"HcclResult HcclRankGraphGetRanksByTopoInst({_INSTANCE}, uint32_t** ranks, uint32_t* rankNum)", RANK_GRAPH)
def get_ranks(host: HostThread, comm: Member, net_layer: int, topo_inst_id: int = 0) -> tuple[int, int]:
    _, ranks = _topology(comm, net_layer, topo_inst_id).instance_of(comm.rank, net_layer)
    return comm.state(HostTables).publish_numbers(host, ranks)


@host_call(f"HcclResult HcclRankGraphGetRankSizeByLayer({_LAYER}, uint32_t* rankNum)", RANK_GRAPH)
def get_layer_size(host: HostThread, comm: Member, net_layer: int) -> int:
    return len(_topology(comm, net_layer).instance_of(comm.rank, net_layer)[1])


@host_call(
    f"HcclResult HcclRankGraphGetInstSizeListByLayer({_LAYER}, uint32_t** instSizeList, uint32_t* listSize)", RANK_GRAPH
)
def get_instance_sizes(host: HostThread, comm: Member, net_layer: int) -> tuple[int, int]:
    sizes = [len(ranks) for ranks in _topology(comm, net_layer).instances(net_layer)]
    return comm.state(HostTables).publish_numbers(host, sizes)


@host_call(f"HcclResult HcclRankGraphGetTopoTypeByLayer({_LAYER}, CommTopo* topoType)", RANK_GRAPH)
@host_call(f"HcclResult HcclRankGraphGetTopoType({_INSTANCE}, CommTopo* topoType)", RANK_GRAPH)
def get_topology(host: HostThread, comm: Member, net_layer: int, topo_inst_id: int = 0) -> int:
    return declared_constants()[f"COMM_TOPO_{_topology(comm, net_layer, topo_inst_id).shape(net_layer)}"]


@host_call(
    f"HcclResult HcclRankGraphGetLinks({_LAYER}, uint32_t srcRank, uint32_t dstRank, CommLink** links,"
    " uint32_t* linkNum)",
    RANK_GRAPH,
)
def get_links(host: HostThread, comm: Member, net_layer: int, src_rank: int, dst_rank: int) -> tuple[int, int]:
    has_switch = comm.chip.arch.unified_bus and net_layer != SERVER_LAYER  # other chips do not count theirs
    links = [
        {
            "header": {"version": 1, "magicWord": LINK_MAGIC_WORD, "size": ctypes.sizeof(LINK)},
            "srcEndpointDesc": _endpoint(comm.group.members[src_rank], protocol),
            "dstEndpointDesc": _endpoint(comm.group.members[dst_rank], protocol),
            "linkAttr": {"linkProtocol": protocol, "hop": 2 if has_switch else 1},
        }
        for protocol in _protocols(comm, net_layer, src_rank, dst_rank)
    ]
    return comm.state(HostTables).publish(host, b"".join(bytes(build(LINK, link)) for link in links)), len(links)


@python_call("list layers", HCCL)
def list_layers(host: HostThread, comm: int) -> dict[int, list[int]]:
    member = Member.from_handle(host, comm)
    topology = member.group.state(Topology)
    return {layer: topology.instance_of(member.rank, layer)[1] for layer in topology.layers(member.rank)}


@python_call("list links", HCCL)
def list_links(host: HostThread, comm: int, layer: int, peer: int) -> tuple[Protocol, ...]:
    member = Member.from_handle(host, comm)
    return _protocols(member, layer, member.rank, peer)


@host_call("HcclResult HcclGetHeterogMode(HcclComm comm, HcclHeterogMode* mode)", RANK_GRAPH)
def get_mixture(host: HostThread, comm: Member) -> int:
    return declared_constants()["HCCL_HETEROG_MODE_HOMOGENEOUS"]


@host_call(
    "HcclResult HcclRankGraphGetEndpointNum(HcclComm comm, uint32_t layer, uint32_t topoInstId, uint32_t* num)",
    RANK_GRAPH,
)
def count_endpoints(host: HostThread, comm: Member, layer: int, topo_inst_id: int) -> int:
    return len(_topology(comm, layer, topo_inst_id).protocols(layer))


@host_call(
    "HcclResult HcclRankGraphGetEndpointDesc(HcclComm comm, uint32_t layer, uint32_t topoInstId, uint32_t* descNum,"
    " EndpointDesc* endpointDesc)",
    RANK_GRAPH,
)
def get_endpoints(host: HostThread, comm: Member, layer: int, topo_inst_id: int, desc_num: int) -> list[Any]:
    count = count_endpoints(host, comm, layer, topo_inst_id)
    (room,) = host.read_records(ctypes.c_uint32, desc_num, 1)
    require(room >= count, f"descNum is {room}, and there are {count} endpoints")
    host.memory.write(desc_num, count.to_bytes(4, "little"))
    return [build(ENDPOINT, _endpoint(comm, protocol)) for protocol in comm.group.state(Topology).protocols(layer)]


@host_call(
    "HcclResult HcclRankGraphGetEndpointInfo(HcclComm comm, uint32_t rankId, const EndpointDesc* endpointDesc,"
    " EndpointAttr endpointAttr, uint32_t infoLen, void* info)",
    RANK_GRAPH,
)
def get_endpoint_attribute(
    host: HostThread, comm: Member, rank_id: int, endpoint_desc: Record, endpoint_attr: int, info_len: int
) -> bytes:
    """Every endpoint is one port, on die 0 of its device."""
    require(comm.chip.arch.unified_bus, lacking("the call", "unified_bus", comm.chip), Result.E_NOT_SUPPORT)
    owner, constants = comm.group.members[comm.check_rank(rank_id, "rankId")], declared_constants()
    require(endpoint_desc.commAddr.id == owner.device, f"it is no endpoint of rank {rank_id}", Result.E_NOT_FOUND)
    values = {"BW_COEFF": 1, "DIE_ID": 0, "LOCATION": constants["ENDPOINT_LOC_TYPE_DEVICE"]}
    by_number = {constants[f"ENDPOINT_ATTR_{name}"]: value for name, value in values.items()}
    require(endpoint_attr in by_number and info_len == 4, "endpointAttr is unknown, or infoLen is not 4")
    return by_number[endpoint_attr].to_bytes(4, "little")
