"""Making, asking about and destroying communicators."""

from __future__ import annotations

from ascendsim.host.hccl.api.grouping import GroupedCalls
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import COMM, CONFIG, HCCL, NOT_SET, Result, require
from ascendsim.host.hccl.rank_tables import read_rank_table
from ascendsim.host.hccl.rendezvous import RendezvousTable, Request
from ascendsim.host.hccl.settings import read_settings, refuse_aloud
from ascendsim.machine.network import SERVER_LAYER
from ascendsim.machine.problems.ranks import DestroyedWhileBusy
from ascendsim.runtime import contexts
from ascendsim.runtime.c_types import Record, declared_constants
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.host_calls import host_call, python_call, unsupported
from ascendsim.runtime.host_files import host_path
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.support.ranks import ranks_per_server


def _complete(host: HostThread, member: Member) -> Member:
    grouped = host.state(GroupedCalls)
    if not grouped.depth:
        return host.runtime.state(RendezvousTable).wait_for_all(host, member)
    grouped.joining.append(member)
    return member


@host_call("HcclResult HcclGetRootInfo(HcclRootInfo* rootInfo)", COMM)
def get_root_info(host: HostThread) -> bytes:
    host.require_context()
    return host.runtime.state(RendezvousTable).new_root_info()


@host_call(
    "HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo* rootInfo, uint32_t rank, HcclComm* comm)",
    COMM,
)
@host_call(
    "HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo* rootInfo, uint32_t rank,"
    " const HcclCommConfig* config, HcclComm* comm)",
    COMM,
)
def init_from_root_info(
    host: HostThread, n_ranks: int, root_info: Record, rank: int, config: Record | None = None
) -> Member:
    rendezvous_table = host.runtime.state(RendezvousTable)
    number, request = rendezvous_table.number_in(host, bytes(root_info)), Request(rank, host.device, n_ranks)
    return _complete(
        host, rendezvous_table.join(host, number, f"hccl_group_{number}", request, read_settings(host, config))
    )


@python_call("join the job's ranks", HCCL)
def join_job(host: HostThread, size: int, rank: int, config: bytes) -> int:
    """The machine is the job's, so its ranks need no root info."""
    visible, servers = host.process.visible_devices, host.system.network.servers
    local = rank % ranks_per_server(max(size, 1), servers) if len(visible) < len(host.system.devices) else rank
    host.current_context = host.current_context or contexts.open_device(host, local % max(len(visible), 1))
    request, settings = Request(rank, host.device, size), read_settings(host, CONFIG.from_buffer_copy(config))
    return _complete(
        host, host.runtime.state(RendezvousTable).join(host, "job", "hccl_world_group", request, settings)
    ).handle


@host_call("HcclResult HcclCommInitClusterInfo(const char* clusterInfo, uint32_t rank, HcclComm* comm)", COMM)
@host_call(
    "HcclResult HcclCommInitClusterInfoConfig(const char* clusterInfo, uint32_t rank, HcclCommConfig* config,"
    " HcclComm* comm)",
    COMM,
)
def init_from_table(host: HostThread, cluster_info: str, rank: int, config: Record | None = None) -> Member:
    device, settings = host.device, read_settings(host, config)
    path, network = host_path(host, cluster_info), host.system.network
    try:
        ranks = read_rank_table(path, network.devices_per_server, has_pods=host.system.chip.super_pods)
        require(rank < len(ranks), f"it has {len(ranks)} ranks, so there is no rank {rank}")
        servers, wanted = len({each.location[SERVER_LAYER] for each in ranks}), ranks[rank].device
        advice = f"give --servers {servers}"
        require(len(ranks) <= len(host.system.devices), f"the machine has too few devices for its ranks: {advice}")
        # On a machine of one server, the device_id of a later server names no device, so any will do.
        if servers == 1 or network.servers > 1:
            own = device % network.devices_per_server
            require(own == wanted, f"device_id of rank {rank} is {wanted}, but it has set device {own}")
    except CallError as error:
        which = "" if str(path) in error.message else f" {cluster_info}"
        raise refuse_aloud(host, Result(error.code), f"rank table{which}: {error.message}") from None
    if servers > 1:
        network.move(device, ranks[rank].location)
    request = Request(rank, device, len(ranks))
    key = ("table", settings.name, tuple((each.device, *each.location.items()) for each in ranks))
    return _complete(host, host.runtime.state(RendezvousTable).join(host, key, "hccl_world_group", request, settings))


@host_call(
    "HcclResult HcclCommInitAll(uint32_t ndev, int32_t* devices, HcclComm* comms)",
    COMM,
    counts={"devices": "ndev", "comms": "ndev"},
)
def init_all(host: HostThread, devices: list[int]) -> list[Member]:
    require(devices and len(set(devices)) == len(devices), f"devices must be one or more, each once, not {devices}")
    for device in devices:
        require(0 <= device < len(host.process.visible_devices), f"there is no device {device}")
    rendezvous_table, settings = host.runtime.state(RendezvousTable), read_settings(host, None)
    number = rendezvous_table.new_number()
    requests = [Request(rank, host.check_device(device), len(devices)) for rank, device in enumerate(devices)]
    members = [rendezvous_table.join(host, number, f"hccl_group_{number}", request, settings) for request in requests]
    return [rendezvous_table.wait_for_all(host, member) for member in members]


@host_call(
    "HcclResult HcclCreateSubCommConfig(HcclComm* comm, uint32_t rankNum, uint32_t* rankIds, uint64_t subCommId,"
    " uint32_t subCommRankId, HcclCommConfig* config, HcclComm* subComm)",
    COMM,
    counts={"rankIds": "rankNum"},
)
def split(
    host: HostThread,
    comm: int,
    rank_ids: list[int] | None,
    sub_comm_id: int,
    sub_comm_rank_id: int,
    config: Record,
) -> Member | None:
    if rank_ids is None and sub_comm_id == NOT_SET:
        return None
    require(comm and rank_ids is not None, "comm or rankIds is null", Result.E_PTR)
    parent = Member.from_handle(host, int.from_bytes(host.memory.read(comm, 8), "little"))
    return _split(host, parent, rank_ids or [], sub_comm_id, sub_comm_rank_id, config)


@python_call("split a communicator", HCCL)
def split_for_python(host: HostThread, comm: int, ranks: list[int], number: int, config: bytes) -> int:
    parent = Member.from_handle(host, comm)
    require(parent.rank in ranks, f"the caller, rank {parent.rank}, is not one of {ranks}")
    return _split(host, parent, ranks, number, ranks.index(parent.rank), CONFIG.from_buffer_copy(config)).handle


def _split(host: HostThread, parent: Member, ranks: list[int], number: int, rank: int, config: Record) -> Member:
    require(parent.group.parent is None, "a sub-communicator cannot be split again", Result.E_NOT_SUPPORT)
    require(len(set(ranks)) == len(ranks), f"rankIds names a rank twice: {ranks}")
    expected = {index: parent.group.members[parent.check_rank(old, "a rank id")] for index, old in enumerate(ranks)}
    require(expected.get(rank) is parent, f"rankIds[{rank}] must be the caller's rank, {parent.rank}")
    settings, name = read_settings(host, config), f"{parent.name}_sub_{number}"
    # Programs give disjoint sub-communicators one id, so the lowest rank is part of the key.
    key = (parent.group, settings.name or name, min(ranks))
    request = Request(rank, parent.device, len(ranks), str(ranks))
    return _complete(host, host.runtime.state(RendezvousTable).join(host, key, name, request, settings, expected))


@host_call("HcclResult HcclCommDestroy(HcclComm comm)", COMM)
def destroy(host: HostThread, comm: Member) -> None:
    if comm.unfinished:
        host.system.findings.report(DestroyedWhileBusy(host.site, comm.latest_call.text, comm.latest_call.site))
        host.settle()
    if comm.unfinished and any(thread.waiting for thread in host.process.threads.values() if thread is comm.thread):
        # The documented way for another thread to free one that hangs.
        comm.group.fail(RtCode.STREAM_ABORT, f"rank {comm.rank} destroyed the communicator at {host.site}")
    if comm.alive:
        comm.destroy(host)


@host_call("HcclResult HcclGetRankId(HcclComm comm, uint32_t* rank)", COMM)
def get_rank(host: HostThread, comm: Member) -> int:
    return comm.rank


@host_call("HcclResult HcclGetRankSize(HcclComm comm, uint32_t* rankSize)", COMM)
def get_size(host: HostThread, comm: Member) -> int:
    return comm.size


@host_call("HcclResult HcclGetCommName(HcclComm comm, char* commName)", COMM)
def get_name(host: HostThread, comm: Member) -> str:
    return comm.name


def member_named(process: HostProcess, device: int, name: str) -> Member:
    for resource in process.resources.values():
        if isinstance(resource, Member) and (resource.name, resource.device) == (name, device):
            return resource
    raise CallError(Result.E_PARA, f"device {device} has no communicator named {name!r}")


@host_call("HcclResult HcclCommGetHandleWithName(const char* commName, HcclComm* comm)", COMM)
def get_by_name(host: HostThread, comm_name: str) -> Member:
    return member_named(host.process, host.device, comm_name)


@host_call("HcclResult HcclCommGetStatus(const char* commId, HcclCommStatus* status)", COMM)
def get_status(host: HostThread, comm_id: str) -> int:
    is_broken = member_named(host.process, host.device, comm_id).group.failure is not None
    return declared_constants()["HCCL_COMM_STATUS_INVALID" if is_broken else "HCCL_COMM_STATUS_READY"]


@host_call("HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult* asyncError)", COMM)
def get_async_error(host: HostThread, comm: Member) -> int:
    return Result.SUCCESS if comm.group.failure is None else Result.E_REMOTE


@host_call("const char* HcclGetErrorString(HcclResult code)", COMM)
def get_error_string(host: HostThread, code: int) -> str:
    return next((f"HCCL_{result.name}" for result in Result if result == code), "unknown error")


@host_call("uint32_t HcclGetCommConfigCapability()", COMM)
def get_capability(host: HostThread) -> int:
    return declared_constants()["HCCL_COMM_CONFIG_RESERVED"]


class _Determinism:
    def __init__(self, process: HostProcess) -> None:
        self.level = 0


@host_call("HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue)", COMM)
def set_config(host: HostThread, config: int, config_value: Record) -> None:
    require(config == 0 and config_value.value in (0, 1, 2), "only HCCL_DETERMINISTIC can be set, to 0, 1 or 2")
    host.process.state(_Determinism).level = config_value.value


@host_call("HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue* configValue)", COMM)
def get_config(host: HostThread, config: int) -> dict[str, int]:
    require(config == 0, "only HCCL_DETERMINISTIC can be read")
    return {"value": host.process.state(_Determinism).level}


unsupported(
    COMM,
    "HcclResult HcclCommSuspend(HcclComm comm)",
    "HcclResult HcclCommResume(HcclComm comm)",
    "HcclResult HcclCommSetMemoryRange(HcclComm comm, void* baseVirPtr, size_t size, size_t alignment, uint64_t flags)",
    "HcclResult HcclCommUnsetMemoryRange(HcclComm comm, void* baseVirPtr)",
    "HcclResult HcclCommActivateCommMemory(HcclComm comm, void* virPtr, size_t size, size_t offset,"
    " aclrtDrvMemHandle handle, uint64_t flags)",
    "HcclResult HcclCommDeactivateCommMemory(HcclComm comm, void* virPtr)",
    "HcclResult HcclCommWorkingDevNicSet(HcclComm comm, uint32_t* ranks, bool* useBackup, uint32_t nRanks)",
    "HcclResult HcclCommSymWinRegister(HcclComm comm, void* addr, uint64_t size, HcclCommSymWindow* winHandle,"
    " uint32_t flag)",
    "HcclResult HcclCommSymWinDeregister(HcclCommSymWindow winHandle)",
    "HcclResult HcclCommSymWinGet(HcclComm comm, void* ptr, size_t size, HcclCommSymWindow* winHandle, size_t* offset)",
)
