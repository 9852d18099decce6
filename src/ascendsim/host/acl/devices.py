"""Choosing a device, contexts, and access between devices."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime import contexts
from ascendsim.runtime.contexts import Context, DeviceState, StateCallbacks
from ascendsim.runtime.errors import RtCode, require
from ascendsim.runtime.headers import BASE, RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread, seconds_of
from ascendsim.runtime.streams import Stream

RT.enum("aclrtDeviceState", "ACL_RT_DEVICE_STATE_")(DeviceState)
RT.callback("void aclrtDeviceStateCallback(int32_t deviceId, aclrtDeviceState state, void* args)")


@RT.enum("aclrtRunMode", "ACL_")
class RunMode(IntEnum):
    DEVICE = 0
    HOST = 1


@host_call("aclError aclrtGetRunMode(aclrtRunMode* runMode)", RT)
def get_run_mode(host: HostThread) -> RunMode:
    return RunMode.HOST


@host_call("const char* aclrtGetSocName()", BASE, python="acl.get_soc_name", on_error=None)
def get_soc_name(host: HostThread) -> str:
    return host.system.chip.name


@host_call("aclError aclrtGetDeviceCount(uint32_t* count)", RT)
def get_device_count(host: HostThread) -> int:
    return len(host.process.visible_devices)


@host_call("aclError aclrtSetDevice(int32_t deviceId)", RT)
def set_device(host: HostThread, device_id: int) -> None:
    contexts.open_device(host, device_id)


@host_call("aclError aclrtGetDevice(int32_t* deviceId)", RT)
def get_device(host: HostThread) -> int:
    return host.process.number_of(host.device)


@host_call("aclError aclrtResetDevice(int32_t deviceId)", RT)
def reset_device(host: HostThread, device_id: int) -> None:
    context = contexts.primary_context(host.process, host.check_device(device_id))
    if context is not None:
        context.references -= 1
        if not context.references:
            contexts.close_device(host, context)


@host_call("aclError aclrtResetDeviceForce(int32_t deviceId)", RT)
def reset_device_force(host: HostThread, device_id: int) -> None:
    context = contexts.primary_context(host.process, host.check_device(device_id))
    if context is not None:
        contexts.close_device(host, context)


@host_call("aclError aclrtSynchronizeDevice()", RT)
def synchronize_device(host: HostThread) -> None:
    contexts.synchronize_device(host)


@host_call("aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout)", RT)
def synchronize_device_with_timeout(host: HostThread, timeout: int) -> None:
    contexts.synchronize_device(host, seconds_of(timeout))


@host_call(
    "aclError aclrtRegDeviceStateCallback(const char* regName, aclrtDeviceStateCallback callback, void* args)", RT
)
def register_state_callback(host: HostThread, reg_name: str, callback: int, args: int) -> None:
    register_by_name(host.process.state(StateCallbacks).devices, reg_name, callback, args)


def register_by_name(callbacks: dict[str, tuple[int, int]], name: str, function: int, argument: int) -> None:
    """A null function takes the name's callback away."""
    if function:
        require(name not in callbacks, f"a callback is already registered as {name}")
        callbacks[name] = (function, argument)
    else:
        callbacks.pop(name, None)


@host_call("aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId)", RT)
def create_context(host: HostThread, device_id: int) -> Context:
    host.current_context = Context(host, host.check_device(device_id), primary=False)
    return host.current_context


@host_call("aclError aclrtDestroyContext(aclrtContext context)", RT)
def destroy_context(host: HostThread, context: Context) -> None:
    require(not context.primary, "the context of aclrtSetDevice ends with aclrtResetDevice")
    context.destroy(host, host.site)
    if host.current_context is context:
        host.current_context = contexts.primary_context(host.process, context.device)


@host_call("aclError aclrtSetCurrentContext(aclrtContext context)", RT, python="acl.rt.set_context")
def set_current_context(host: HostThread, context: Context) -> None:
    host.current_context = context


@host_call("aclError aclrtGetCurrentContext(aclrtContext* context)", RT, python="acl.rt.get_context")
def get_current_context(host: HostThread) -> Context:
    return host.context


@host_call("aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream)", RT)
def get_default_stream(host: HostThread) -> Stream:
    return host.context.default_stream


@host_call(
    "aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t* flags, int32_t* active)", RT, optional=("flags",)
)
def get_primary_context_state(host: HostThread, device_id: int) -> tuple[int, int]:
    return 0, int(contexts.primary_context(host.process, host.check_device(device_id)) is not None)


def _check_pair(host: HostThread, device: int, peer: int) -> tuple[int, int]:
    require(device != peer, f"device {device} cannot be its own peer")
    return host.check_device(device), host.check_device(peer)


@host_call("aclError aclrtDeviceCanAccessPeer(int32_t* canAccessPeer, int32_t deviceId, int32_t peerDeviceId)", RT)
def can_access_peer(host: HostThread, device_id: int, peer_device_id: int) -> int:
    _check_pair(host, device_id, peer_device_id)
    return 1


@host_call("aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags)", RT)
def enable_peer_access(host: HostThread, peer_device_id: int, flags: int) -> None:
    require(flags == 0, "flags is reserved, and must be 0", RtCode.FEATURE_NOT_SUPPORT)
    host.process.peers.add(_check_pair(host, get_device(host), peer_device_id))


@host_call("aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId)", RT)
def disable_peer_access(host: HostThread, peer_device_id: int) -> None:
    host.process.peers.discard(_check_pair(host, get_device(host), peer_device_id))


@host_call("aclError aclrtDevicePeerAccessStatus(int32_t deviceId, int32_t peerDeviceId, int32_t* status)", RT)
def peer_access_status(host: HostThread, device_id: int, peer_device_id: int) -> int:
    return int((host.check_device(device_id), host.check_device(peer_device_id)) in host.process.peers)


@host_call("aclError aclrtDeviceGetBareTgid(int32_t* pid)", RT)
def get_process_id(host: HostThread) -> int:
    return host.process.pid
