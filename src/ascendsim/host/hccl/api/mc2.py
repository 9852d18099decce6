"""The calls through which communication operators and their tilings reach a communicator."""

from __future__ import annotations

from ascendsim.host.hccl.api.communicators import member_named
from ascendsim.host.hccl.api.rank_graph import get_layer_size, get_layers
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import COMM, HCCL, Result, require
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

_HCOM = Header("hccl/hcom.h", HCCL, (COMM.path,))
_MC2 = Header("hccl/hccl_mc2.h", HCCL, (COMM.path,))
_MESH, _SWITCH_AND_RING = 0b1, 0b110


@host_call("HcclResult HcomGetCommHandleByGroup(const char* group, HcclComm* commHandle)", _HCOM)
def get_by_group(host: HostThread, group: str) -> Member:
    return member_named(host.process, host.device, group)


@host_call("HcclResult HcomGetRankSize(const char* group, uint32_t* rankSize)", _HCOM)
def get_group_size(host: HostThread, group: str) -> int:
    return get_by_group(host, group).size


@host_call("HcclResult HcomGetRankId(const char* group, uint32_t* rankId)", _HCOM)
def get_group_rank(host: HostThread, group: str) -> int:
    return get_by_group(host, group).rank


@host_call("HcclResult CommGetNetLayers(HcclComm comm, uint32_t** netLayers, uint32_t* netLayerNum)", _HCOM)
def get_net_layers(host: HostThread, comm: Member) -> tuple[int, int]:
    return get_layers(host, comm)


@host_call("HcclResult CommGetInstSizeByNetLayer(HcclComm comm, uint32_t netLayer, uint32_t* rankNum)", _HCOM)
def get_instance_size(host: HostThread, comm: Member, net_layer: int) -> int:
    return get_layer_size(host, comm, net_layer)


@host_call("HcclResult CommGetInstTopoTypeByNetLayer(HcclComm comm, uint32_t netLayer, uint32_t* topoType)", _HCOM)
def get_algorithms(host: HostThread, comm: Member, net_layer: int) -> int:
    get_layer_size(host, comm, net_layer)
    facts = comm.chip.kernel_hccl
    return _SWITCH_AND_RING if facts is not None and facts.switched else _MESH


@host_call("HcclResult CommGetCCLBufSizeCfg(HcclComm comm, uint64_t* cclBufSize)", _HCOM)
def get_window_size(host: HostThread, comm: Member) -> int:
    return comm.settings.staging_bytes // 2


@host_call(
    "HcclResult HcclAllocComResourceByTiling(HcclComm comm, void* stream, void* mc2Tiling, void** commContext)", _MC2
)
def get_context(host: HostThread, comm: Member, stream: int, mc2_tiling: int) -> int:
    """A rank has one context, whatever the stream and the tiling."""
    from ascendsim.host.hccl.mc2.contexts import context_of

    require(mc2_tiling, "mc2Tiling is null", Result.E_PTR)
    return context_of(host, comm).address
