"""Joining and leaving a job. No port is opened: an address or a unique id is only where the PEs meet."""

from __future__ import annotations

import ctypes
import os
import re
import signal
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from ascendsim.host.shmem.definitions import MOST_HEAP_BYTES, MOST_PES, VERSION, Code, InitStatus
from ascendsim.host.shmem.headers import BOTH_SIDES, HOST, SHMEM, Attributes, Bootstrap, UniqueIdRecord
from ascendsim.host.shmem.jobs import Job, Jobs
from ascendsim.host.shmem.members import Instances, Member, find_member, findings_for_errors, logging_errors, member_of
from ascendsim.isa.shmem.definitions import Engine
from ascendsim.isa.shmem.identity import PROFILED_BLOCKS, configure
from ascendsim.machine.chips import lacking
from ascendsim.machine.memory import OutOfMemoryError
from ascendsim.runtime.c_types import Record, build
from ascendsim.runtime.errors import CallError, require
from ascendsim.runtime.host_calls import host_call, not_supported, python_call
from ascendsim.runtime.hosts import HostThread

_ID_PREFIX = b"ascendsim shmem 1 "
_ADDRESS = re.compile(rb"tcp6?://.+:\d+")


def _and_host_state(name: str, *parameters: str) -> str:
    """The client's side of a call that changes `g_state_host`."""
    words = ", ".join(f"client::Word({parameter})" for parameter in parameters)
    return (
        f'int status = client::As<int>(client::Call("{name}", __builtin_return_address(0), {{{words}}}, {{}}));\n'
        "ascendsimShmemHostState(&g_state_host);\nreturn status;"
    )


@host_call("void ascendsimShmemHostState(aclshmem_host_state_t* state)", HOST)
def host_state(host: HostThread) -> dict[str, Any]:
    """What `g_state_host` is to hold."""
    member = find_member(host)
    if member is None:
        return {}
    notifies = [notify.handle for notify in member.notifies]
    return {"default_stream": member.stream.handle, "default_block_num": 1, "notify_arr": notifies}


@host_call(
    "int aclshmemx_init_attr(aclshmemx_bootstrap_t bootstrap_flags, aclshmemx_init_attr_t* attributes)",
    HOST,
    c_body=_and_host_state("aclshmemx_init_attr", "bootstrap_flags", "attributes"),
)
def init_attr(host: HostThread, bootstrap_flags: Bootstrap, attributes: Record) -> None:
    with logging_errors(host):
        key: Hashable = "MPI"
        if bootstrap_flags is Bootstrap.DEFAULT and (attributes.ip_port or not attributes.comm_args):
            key = _address_key(attributes.ip_port)
        elif bootstrap_flags is not Bootstrap.MPI:
            require(attributes.comm_args, "comm_args points at no unique id", Code.INVALID_PARAM)
            key = _id_key(host.read_records(UniqueIdRecord, attributes.comm_args, 1)[0].internal)
        _join(host, key, attributes)


@python_call("shmem.init", SHMEM)
def init_from_python(host: HostThread, attributes: dict[str, Any], unique_id: bytes | None) -> None:
    record = build(Attributes, attributes)
    with logging_errors(host):
        _join(host, _address_key(record.ip_port) if unique_id is None else _id_key(unique_id), record)


def _address_key(address: bytes) -> Hashable:
    message = f"ip_port is {address.decode(errors='replace')!r}, not like tcp://127.0.0.1:8998"
    require(_ADDRESS.fullmatch(address), message, Code.INVALID_PARAM)
    return address


def _id_key(unique_id: bytes) -> Hashable:
    require(unique_id.startswith(_ID_PREFIX), "the unique id is not from aclshmemx_get_uniqueid", Code.INVALID_PARAM)
    return unique_id.partition(b"\0")[0]  # a PE may have received it into a larger buffer


def _check_shape(my_pe: int, n_pes: int, size: int) -> None:
    require(0 < n_pes <= MOST_PES, f"n_pes is {n_pes}, outside 1 to {MOST_PES}", Code.INVALID_VALUE)
    require(0 <= my_pe < n_pes, f"my_pe is {my_pe}, outside 0 to {n_pes - 1}", Code.INVALID_VALUE)
    require(
        0 < size <= MOST_HEAP_BYTES, f"local_mem_size is {size}, outside 1 to {MOST_HEAP_BYTES}", Code.INVALID_VALUE
    )


def _join(host: HostThread, key: Hashable, attributes: Any) -> None:
    number, size, engines = attributes.my_pe, attributes.n_pes, attributes.option_attr.data_op_engine_type
    _check_shape(number, size, attributes.local_mem_size)
    require(0 < engines <= sum(Engine), f"data_op_engine_type is {engines}, which is no engine", Code.INVALID_VALUE)
    if engines & Engine.UDMA and not host.system.chip.arch.udma:
        raise CallError(Code.NOT_SUPPORTED, lacking("UDMA", "udma", host.system.chip))
    instances, jobs = host.process.state(Instances), host.runtime.state(Jobs)
    require(
        (host.device, attributes.instance_id) not in instances.members, "it is initialised already", Code.INNER_ERROR
    )
    key = (key, attributes.instance_id)
    job = jobs.forming.get(key) or Job(size)
    require(job.world.size == size, f"n_pes is {size}, and an earlier PE said {job.world.size}", Code.BOOTSTRAP_ERROR)
    require(number not in job.members, f"another host has joined as PE {number}", Code.BOOTSTRAP_ERROR)
    if not all(host.system.network.reaches(host.device, other.device) for other in job.members.values()):
        raise not_supported("SHMEM between devices that only RoCE links", SHMEM)
    try:
        member = Member(host, job, number, attributes)
    except OutOfMemoryError as error:
        raise CallError(Code.MALLOC_FAILED, f"no room for the symmetric heap: {error}") from None
    jobs.forming[key], job.members[number], job.world.pes[number] = job, member, member.pe
    instances.members[host.device, member.instance] = member
    deed = f"initialises with a heap of {attributes.local_mem_size} bytes"
    try:
        job.agree(host, number, deed, attributes.option_attr.shm_init_timeout, partial(_start, jobs, key))
    except CallError:
        member.close(host)
        if not job.members:
            jobs.forming.pop(key, None)
        raise
    member.connect(host)
    member.activate()


def _start(jobs: Jobs, key: Hashable) -> None:
    jobs.running[jobs.forming.pop(key)] = None


def _leave(host: HostThread, member: Member) -> None:
    member.finish_work(host)
    try:
        member.agree(host, "finalises")
    finally:
        member.close(host)


@host_call("int aclshmem_finalize()", HOST, c_body=_and_host_state("aclshmem_finalize"))
def finalize(host: HostThread) -> None:
    with logging_errors(host):
        _leave(host, member_of(host))


def _instance(host: HostThread, instance_id: int) -> Member:
    member = host.process.state(Instances).members.get((host.device, instance_id))
    if member is None:
        raise CallError(Code.INVALID_VALUE, f"there is no instance {instance_id}")
    return member


@host_call(
    "int aclshmemx_finalize(uint64_t instance_id)", HOST, c_body=_and_host_state("aclshmemx_finalize", "instance_id")
)
def finalize_instance(host: HostThread, instance_id: int) -> None:
    with logging_errors(host):
        _leave(host, _instance(host, instance_id))


@host_call(
    "int aclshmemx_instance_ctx_set(uint64_t instance_id)",
    BOTH_SIDES,
    c_body=_and_host_state("aclshmemx_instance_ctx_set", "instance_id"),
)
def set_instance(host: HostThread, instance_id: int) -> None:
    with logging_errors(host):
        member = _instance(host, instance_id)
    if member is not find_member(host) and host.process.has_work:
        host.settle()  # hardware would have started the held kernels under the old instance
    member.activate()


@host_call("aclshmem_instance_ctx* aclshmemx_instance_ctx_get()", HOST)
def get_instance(host: HostThread) -> int:
    return member_of(host).context_address(host)


@host_call("int aclshmemx_init_status()", HOST, returns_value=True)
def init_status(host: HostThread) -> int:
    return InitStatus.INITIALIZED if find_member(host) else InitStatus.NOT_INITIALIZED


@host_call("int aclshmemx_get_uniqueid(aclshmemx_uniqueid_t* uid)", HOST)
def get_unique_id(host: HostThread) -> dict[str, Any]:
    jobs = host.runtime.state(Jobs)
    jobs.unique_ids += 1
    return {"version": (1 << 16) + ctypes.sizeof(UniqueIdRecord), "internal": _ID_PREFIX + b"%d" % jobs.unique_ids}


@host_call(
    """int aclshmemx_set_attr_uniqueid_args(int my_pe, int n_pes, int64_t local_mem_size, aclshmemx_uniqueid_t* uid,
    aclshmemx_init_attr_t* aclshmem_attr)""",
    HOST,
)
def set_attr_uniqueid_args(
    host: HostThread, my_pe: int, n_pes: int, local_mem_size: int, uid: int, aclshmem_attr: int
) -> None:
    with logging_errors(host):
        _check_shape(my_pe, n_pes, local_mem_size)
        require(uid and aclshmem_attr, "uid or aclshmem_attr is null", Code.INVALID_PARAM)
    (attributes,), (unique_id,) = (
        host.read_records(Attributes, aclshmem_attr, 1),
        host.read_records(UniqueIdRecord, uid, 1),
    )
    attributes.local_mem_size, attributes.comm_args = local_mem_size, uid
    for record, address in ((attributes, aclshmem_attr), (unique_id, uid)):
        record.my_pe, record.n_pes = my_pe, n_pes
        host.memory.write(address, bytes(record))


@host_call(
    "void aclshmem_global_exit(int status)",
    HOST,
    c_body='client::Call("aclshmem_global_exit", __builtin_return_address(0), {client::Word(status)}, {});\n'
    "exit(status);",
)
def global_exit(host: HostThread, status: int) -> None:
    """The caller exits with `status`, and the other PEs' processes get SIGTERM."""
    with findings_for_errors(host) as member:
        host.say(f"PE {member.pe.number} ends the job with status {status}")
        others = {each.process.pid for each in member.job.members.values() if each.process.attached}
    for pid in others - {host.process.pid, os.getpid()}:
        os.kill(pid, signal.SIGTERM)


@host_call("void aclshmem_info_get_version(int* major, int* minor)", HOST)
def get_version(host: HostThread) -> tuple[int, int]:
    return VERSION


@host_call("void aclshmem_info_get_name(char* name)", HOST)
def get_name(host: HostThread) -> str:
    return f"ascendsim SHMEM v{VERSION[0]}.{VERSION[1]}"


@host_call("int32_t aclshmemx_set_conf_store_tls(bool enable, const char* tls_info, uint32_t tls_info_len)", HOST)
def set_tls(host: HostThread, enable: bool, tls_info: int, tls_info_len: int) -> int:
    """A hint: the PEs meet in the machine, over no network."""
    return 0


@host_call(
    """int32_t aclshmemx_set_config_store_tls_key(const char* tls_pk, uint32_t tls_pk_len, const char* tls_pk_pw,
    uint32_t tls_pk_pw_len, aclshmem_decrypt_handler decrypt_handler)""",
    HOST,
)
def set_tls_key(
    host: HostThread, tls_pk: int, tls_pk_len: int, tls_pk_pw: int, tls_pk_pw_len: int, decrypt_handler: int
) -> int:
    """A hint: the PEs meet in the machine, over no network."""
    return 0


@host_call("int aclshmemx_set_log_level(int level)", HOST)
def set_log_level(host: HostThread, level: int) -> None:
    """A hint: only errors are logged, to standard error."""
    require(0 <= level <= 4, f"the level is {level}, outside 0 to 4", Code.INVALID_PARAM)


@host_call("int aclshmemx_set_extern_logger(aclshmem_logger_t func)", HOST)
def set_extern_logger(host: HostThread, func: int) -> None:
    """A hint: only errors are logged, to standard error."""


@host_call("uint64_t util_get_ffts_config()", HOST)
def get_ffts_config(host: HostThread) -> int:
    """For util_set_ffts_config, to which it is a hint."""
    member = find_member(host)
    return member.pe.state_address if member else 0


@host_call("void aclshmemx_get_prof(aclshmem_prof_pe_t** out_profs, bool verbose)", HOST)
def get_profile(host: HostThread, out_profs: int, verbose: bool) -> None:
    with findings_for_errors(host) as member:
        profile = member.pe.profile
    if out_profs:
        host.memory.write(out_profs, (profile.address if profile else 0).to_bytes(8, "little"))
    if verbose and profile is not None:
        counts, cycles = profile.array[8:].view(np.int64).reshape(PROFILED_BLOCKS, 2, -1).swapaxes(0, 1)
        for block, frame in np.argwhere(counts):
            spent = f"{counts[block, frame]} times, {cycles[block, frame]} estimated cycles"
            host.process.output(f"PE {member.pe.number}, block {block}, frame {frame}: {spent}\n")


@host_call("void aclshmemx_show_prof()", HOST)
def show_profile(host: HostThread) -> None:
    get_profile(host, 0, True)


def _declare_setting(name: str, engine: Engine) -> None:
    @host_call(f"int aclshmemx_set_{name}_config(uint64_t offset, uint32_t ub_size, uint32_t sync_id)", BOTH_SIDES)
    def set_config(host: HostThread, offset: int, ub_size: int, sync_id: int) -> None:
        configure(member_of(host).pe, engine, offset, ub_size, sync_id)


for _name, _engine in (("mte", Engine.MTE), ("sdma", Engine.SDMA), ("rdma", Engine.ROCE), ("udma", Engine.UDMA)):
    _declare_setting(_name, _engine)
