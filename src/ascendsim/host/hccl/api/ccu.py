"""The host's side of the CCU: resources, instances, and registering and launching kernels."""

from __future__ import annotations

import ctypes
from collections import Counter

from ascendsim.host.hccl.ccu.headers import CCU_RESOURCES, COMM_INSTANCES, LAUNCH, Code, ResourceType, require
from ascendsim.host.hccl.ccu.instances import (
    BY_EXPANSION_MODE,
    DIE_CAPACITY,
    DIES,
    Description,
    Instance,
    Kernel,
    Reservation,
    ccu_device,
    check_die,
    remaining,
)
from ascendsim.host.hccl.ccu.interpreter import RunKernel
from ascendsim.host.hccl.ccu.program import Program
from ascendsim.host.hccl.ccu.recorder import NOUNS, record
from ascendsim.host.hccl.ccu.registers import Array, EventBits, shared_registers
from ascendsim.host.hccl.ccu.transfers import token_of
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import Result
from ascendsim.host.hccl.settings import refuse_aloud
from ascendsim.host.hccl.threads import Thread
from ascendsim.machine.findings import Note
from ascendsim.runtime.errors import NegativeAnswer
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread

_DESCRIPTION = "HcommCcuResDescHandle resDesc"
_KERNEL_FUNCTION = "const void* kernelFunc, const void** kernelArgs, uint32_t argNum"
_LONGEST_NAME = 128


def _on_own_device(host: HostThread, resource: Description | Instance) -> None:
    where = f"the {resource.noun} is of device {resource.device}, and the caller is on device {host.device}"
    require(resource.device == host.device, where, Code(resource.invalid_code))


def _counted(kind: ResourceType) -> ResourceType:
    require(kind in DIE_CAPACITY, "resType is HCOMM_CCU_RES_TYPE_INVALID")
    return kind


@host_call("CcuResult HcommCcuInsResDescCreate(uint32_t dieId, HcommCcuResDescHandle* resDesc)", CCU_RESOURCES)
def create_description(host: HostThread, die_id: int) -> Description:
    return Description(host, die_id)


@host_call(f"CcuResult HcommCcuInsResDescDestroy({_DESCRIPTION})", CCU_RESOURCES)
def destroy_description(host: HostThread, res_desc: Description) -> None:
    res_desc.retire(host.site)


@host_call(f"CcuResult HcommCcuInsResDescQueryDieId({_DESCRIPTION}, uint32_t* dieId)", CCU_RESOURCES)
def get_die(host: HostThread, res_desc: Description) -> int:
    return res_desc.die


@host_call(
    f"CcuResult HcommCcuInsResDescSetNum({_DESCRIPTION}, HcommCcuResType resType, uint32_t resNum)", CCU_RESOURCES
)
def set_amount(host: HostThread, res_desc: Description, res_type: ResourceType, res_num: int) -> None:
    res_desc.amounts[_counted(res_type)] = res_num


@host_call(
    f"CcuResult HcommCcuInsResDescQueryNum({_DESCRIPTION}, HcommCcuResType resType, uint32_t* resNum)", CCU_RESOURCES
)
def get_amount(host: HostThread, res_desc: Description, res_type: ResourceType) -> int:
    return res_desc.amounts[_counted(res_type)]


@host_call(f"CcuResult HcommCcuQueryRemainResDesc({_DESCRIPTION})", CCU_RESOURCES)
def describe_remainder(host: HostThread, res_desc: Description) -> None:
    _on_own_device(host, res_desc)
    res_desc.amounts = remaining(host, res_desc.die)


@host_call(f"CcuResult HcommCcuInsQueryResDesc(CcuInsHandle ccuInsHandle, {_DESCRIPTION})", CCU_RESOURCES)
def describe_instance(host: HostThread, ccu_ins_handle: Instance, res_desc: Description) -> None:
    res_desc.amounts = Counter(ccu_ins_handle.shares[res_desc.die])


@host_call(f"CcuResult HcommCcuKernelQueryResReq({_KERNEL_FUNCTION}, {_DESCRIPTION})", CCU_RESOURCES)
def describe_kernel(host: HostThread, kernel_func: int, kernel_args: int, arg_num: int, res_desc: Description) -> None:
    _on_own_device(host, res_desc)
    program = _record(host, None, kernel_func, kernel_args, arg_num)
    require(res_desc.die == 0 or not program.channels, "the kernel's channels are on die 0, and resDesc is of die 1")
    res_desc.amounts = program.needs


@host_call(
    "CcuResult HcommCcuInsCreate(const HcommCcuResDescHandle* resDescs, uint32_t resDescNum,"
    " CcuInsHandle* ccuInsHandle)",
    CCU_RESOURCES,
    counts={"resDescs": "resDescNum"},
)
def create_instance(host: HostThread, res_descs: list[Description]) -> Instance:
    shares = {description.die: description.amounts for description in res_descs}
    require(0 < len(shares) == len(res_descs), "resDescs must have one description for each die that is used")
    for description in res_descs:
        _on_own_device(host, description)
    return Instance(host, shares)


@host_call(
    "CcuResult HcommCcuInsCreateDefault(const uint32_t* dieIds, uint32_t dieNum, CcuInsHandle* ccuInsHandle)",
    CCU_RESOURCES,
)
def create_whole_instance(host: HostThread, die_ids: int, die_num: int) -> Instance:
    """The vendor reserves both parameters, and does not read them."""
    return Instance(host, dict.fromkeys(range(DIES), DIE_CAPACITY))


@host_call("CcuResult HcommCcuInsDestroy(CcuInsHandle ccuInsHandle)", CCU_RESOURCES)
def destroy_instance(host: HostThread, ccu_ins_handle: int) -> None:
    instance = _instance(host, ccu_ins_handle)
    if instance.is_owned_by_communicator:
        raise refuse_aloud(host, Result.E_PARA, "the instance belongs to a communicator, which will destroy it")
    instance.destroy(host)


def _instance(host: HostThread, handle: int) -> Instance:
    """For the calls that answer an unknown handle with NOT_FOUND."""
    found = host.process.resources.get(handle)
    is_here = isinstance(found, Instance) and found.device == host.device
    require(is_here, f"device {host.device} has no CCU instance {handle:#x}", Code.E_NOT_FOUND)
    return Instance.from_handle(host, handle)


@host_call(
    "CcuResult HcommCcuVariableAlloc(CcuInsHandle insHandle, uint8_t dieId, uint32_t num,"
    " CcuVariableHandle* varHandle)",
    CCU_RESOURCES,
)
def reserve_variables(host: HostThread, ins_handle: Instance, die_id: int, num: int) -> Reservation:
    reservation = _reserve(host, ins_handle, die_id, ResourceType.VARIABLE, num)
    reservation.array.items = shared_registers(host.system, "reserved CCU variables", num, host.device, host.site)
    return reservation


@host_call(
    "CcuResult HcommCcuEventAlloc(CcuInsHandle insHandle, uint8_t dieId, uint32_t num, CcuEventHandle* eventHandle)",
    CCU_RESOURCES,
)
def reserve_events(host: HostThread, ins_handle: Instance, die_id: int, num: int) -> Reservation:
    reservation = _reserve(host, ins_handle, die_id, ResourceType.EVENT, num)
    reservation.array.items = [EventBits(f"reserved event {index}") for index in range(num)]
    return reservation


def _reserve(host: HostThread, instance: Instance, die: int, kind: ResourceType, count: int) -> Reservation:
    _on_own_device(host, instance)
    require(count, "num is 0")
    instance.reserve(host, check_die(die), kind, count)
    return Reservation(host, instance, kind, Array(NOUNS[kind], host.site))


# These let other engines touch the CCU's registers.
unsupported(
    CCU_RESOURCES,
    "CcuResult HcommCcuVariableGetAddr(CcuVariableHandle varHandle, uint32_t index, uint64_t* va)",
    "CcuResult HcommCcuEventGetAddr(CcuEventHandle eventHandle, uint32_t index, uint64_t* va)",
)


@host_call("CcuResult HcommCcuGetMemToken(uint64_t srcVa, uint64_t size, uint64_t* tokenInfo)", CCU_RESOURCES)
def get_token(host: HostThread, src_va: int, size: int) -> int:
    device, allocation = ccu_device(host), host.system.memory.find(src_va)
    require(src_va and size, "srcVa or size is 0")
    is_live = allocation is not None and allocation.freed_at is None and allocation.device in (None, device)
    is_whole = allocation is not None and src_va + size <= allocation.address + allocation.capacity
    if not (is_live and is_whole):
        message = f"the {size} bytes at {src_va:#x} are not all in one allocation of device {device}"
        raise refuse_aloud(host, Result.E_RUNTIME, message)
    return token_of(device)


class _Instances:
    """A communicator's two instances, which have nothing to do with each other."""

    def __init__(self, member: Member) -> None:
        self.own: Instance | None = None
        self.assigned: Instance | None = None


def _adopt(member: Member, instance: Instance) -> Instance:
    instance.is_owned_by_communicator = True
    member.on_destroy.append(instance.destroy)
    return instance


def _instances_of(host: HostThread, member: Member) -> _Instances:
    require(ccu_device(host) == member.device, f"the caller is on device {host.device}, its rank on {member.device}")
    return member.state(_Instances)


@host_call("HcclResult HcclCommAssignCcuIns(HcclComm comm, CcuInsHandle insHandle)", COMM_INSTANCES)
def assign_instance(host: HostThread, comm: Member, ins_handle: int) -> None:
    instances = _instances_of(host, comm)
    require(ins_handle and instances.assigned is None, "insHandle is 0, or the communicator has an instance already")
    instance = _instance(host, ins_handle)
    require(not instance.is_owned_by_communicator, "the instance belongs to a communicator already")
    instances.assigned = _adopt(comm, instance)


@host_call(
    "HcclResult HcclCommQueryAssignedCcuIns(HcclComm comm, CcuInsHandle* insHandles, uint32_t* insNum)", COMM_INSTANCES
)
def get_assigned_instance(host: HostThread, comm: Member) -> tuple[Instance, int]:
    instance = _instances_of(host, comm).assigned
    if instance is None:
        raise NegativeAnswer(Code.E_UNAVAIL, "no instance was assigned to the communicator")
    return instance, 1


@host_call("HcclResult HcclCommQueryCcuIns(HcclComm comm, CcuInsHandle* insHandles, uint32_t* insNum)", COMM_INSTANCES)
def get_own_instance(host: HostThread, comm: Member) -> tuple[Instance, int]:
    instances, share = _instances_of(host, comm), BY_EXPANSION_MODE.get(comm.settings.expansion_mode)
    if share is None:
        advice = "set HCCL_OP_EXPANSION_MODE=CCU_SCHED, or hcclOpExpansionMode to 6"
        raise refuse_aloud(host, Result.E_UNAVAIL, f"the communicator does not use the CCU: {advice}")
    if instances.own is None:
        if any(share - remaining(host, die) for die in range(DIES)):
            share = BY_EXPANSION_MODE["CCU_SCHED"]  # the smaller
        instances.own = _adopt(comm, Instance(host, dict.fromkeys(range(DIES), share)))
    return instances.own, 1


@host_call("CcuResult HcommCcuKernelRegisterStart(CcuInsHandle insHandle)", LAUNCH)
def start_round(host: HostThread, ins_handle: Instance) -> None:
    _on_own_device(host, ins_handle)
    require(ins_handle.round is None, "the last round lacks its HcommCcuKernelRegisterEnd", Code.E_INTERNAL)
    ins_handle.round = []


def _open_round(host: HostThread, instance: Instance) -> list[Kernel]:
    _on_own_device(host, instance)
    if instance.round is None:
        raise refuse_aloud(host, Result.E_INTERNAL, "no HcommCcuKernelRegisterStart came before it")
    return instance.round


def _record(host: HostThread, instance: Instance | None, function: int, arguments: int, count: int) -> Program:
    require(count <= 1, f"a kernel function takes one argument or none, not {count}")
    require(function and (arguments or not count), "kernelFunc or kernelArgs is null", Code.E_PTR)
    words = host.read_records(ctypes.c_uint64, arguments, count)
    require(all(words), "kernelArgs[0] is null", Code.E_PTR)
    return record(host, instance, function, words)


@host_call(
    "CcuResult HcommCcuKernelRegister(CcuInsHandle insHandle, uint32_t dieId, const char* kernelFuncName,"
    f" {_KERNEL_FUNCTION}, CcuKernelHandle* kernelHandle)",
    LAUNCH,
)
def register_kernel(
    host: HostThread,
    ins_handle: Instance,
    die_id: int,
    kernel_func_name: str | None,
    kernel_func: int,
    kernel_args: int,
    arg_num: int,
) -> Kernel:
    """The vendor reserves dieId, and does not read it."""
    kernels = _open_round(host, ins_handle)
    program = _record(host, ins_handle, kernel_func, kernel_args, arg_num)
    ins_handle.admit(host, program)
    kernels.append(Kernel(host, ins_handle, (kernel_func_name or "CCU_KERNEL")[:_LONGEST_NAME], program))
    return kernels[-1]


@host_call("CcuResult HcommCcuKernelRegisterEnd(CcuInsHandle insHandle)", LAUNCH)
def end_round(host: HostThread, ins_handle: Instance) -> None:
    _open_round(host, ins_handle)
    ins_handle.round = None


@host_call("CcuResult HcommCcuGetTaskArgsNum(CcuKernelHandle kernelHandle, uint32_t* taskArgsNum)", LAUNCH)
def count_arguments(host: HostThread, kernel_handle: Kernel) -> int:
    return max((number + 1 for number, _ in kernel_handle.program.arguments), default=0)


@host_call(
    "CcuResult HcommCcuKernelLaunch(ThreadHandle threadHandle, CcuKernelHandle kernelHandle, const void* taskArgs,"
    " uint32_t argNum)",
    LAUNCH,
)
def launch(host: HostThread, thread_handle: Thread, kernel_handle: Kernel, task_args: int, arg_num: int) -> None:
    thread, kernel, member = thread_handle, kernel_handle, thread_handle.member
    require(task_args or not arg_num, "taskArgs is null", Code.E_PTR)
    loaded = sorted({number for number, _ in kernel.program.arguments})
    mistakes = {
        "HcommCcuKernelRegisterEnd must come first": kernel in (kernel.instance.round or ()),
        f"the kernel is of device {kernel.instance.device}, and the thread of device {member.device}": (
            kernel.instance.device != member.device
        ),
        f"argNum is {arg_num}, but the kernel loads the arguments {loaded}": (
            len(loaded) != arg_num or loaded != list(range(len(loaded)))
        ),
        "a channel of the kernel was destroyed, or is of another communicator than the thread": any(
            not channel.alive or channel.member is not member for channel in kernel.program.channels
        ),
    }
    for mistake in (text for text, is_made in mistakes.items() if is_made):
        raise refuse_aloud(host, Result.E_INTERNAL, mistake)
    command = RunKernel(member, kernel, host.read_records(ctypes.c_uint64, task_args, arg_num))
    thread.stream.submit(host, command, f"CCU kernel {kernel.name}")
    member.latest_call = Note(host.site, host.call_name)
