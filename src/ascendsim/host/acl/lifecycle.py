"""Initialisation, and the errors that a thread has met."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.host_files import host_path, read_json_object
from ascendsim.runtime.hosts import HostProcess, HostThread


@RT.enum("aclrtLastErrLevel", "ACL_RT_")
class ErrorLevel(IntEnum):
    THREAD_LEVEL = 0


class Initialisation:
    def __init__(self, process: HostProcess) -> None:
        self.references = 0
        self.finalized = False
        self.shares_messages = False  # between threads


def _configure(host: HostThread, path: str) -> None:
    configuration = read_json_object(host_path(host, path), AclCode.INVALID_FILE, AclCode.PARSE_FILE)
    if (section := configuration.pop("defaultDevice", None)) is not None:
        device = str(section.get("default_device") if isinstance(section, dict) else "")
        require(
            device.isdecimal() and len(device) < 10,
            f"defaultDevice in {path} names no default_device",
            AclCode.INVALID_PARAM,
        )
        host.process.default_device = host.check_device(int(device))
    host.process.state(Initialisation).shares_messages = str(configuration.pop("err_msg_mode", "0")) == "1"
    if (section := configuration.pop("StackSize", None)) is not None:
        _set_stack_sizes(host, section, path)
    if configuration:
        host.say(f"these settings in {path} are not supported, and have no effect: {', '.join(configuration)}")


def _set_stack_sizes(host: HostThread, section: object, path: str) -> None:
    """The stack for divergent branches is not modelled, so its size is a hint."""
    for field, key in (("core", "aicore_stack_size"), ("thread", "simt_stack_size")):
        size = section.get(key, getattr(host.process.stacks, field)) if isinstance(section, dict) else None
        require(isinstance(size, int) and size >= 0, f"StackSize in {path} has no valid {key}", AclCode.INVALID_PARAM)
        assert isinstance(size, int)
        host.process.stacks = host.process.stacks.resized(**{field: size})


@host_call("aclError aclInit(const char* configPath)", RT)
def init(host: HostThread, config_path: str | None) -> None:
    state = host.process.state(Initialisation)
    if config_path and not state.references:
        _configure(host, config_path)
    state.references, state.finalized = state.references + 1, False
    require(state.references == 1, "ACL is already initialised", AclCode.REPEAT_INITIALIZE)


@host_call("aclError aclFinalize()", RT)
def finalize(host: HostThread) -> None:
    state = host.process.state(Initialisation)
    require(not state.finalized, "ACL is already finalised", AclCode.REPEAT_FINALIZE)
    state.references, state.finalized = 0, True
    host.process.state(Allocations).ended_in_order = True


@host_call("aclError aclFinalizeReference(uint64_t* refCount)", RT, optional=("refCount",))
def finalize_reference(host: HostThread) -> int:
    state = host.process.state(Initialisation)
    if state.references > 1:
        state.references -= 1
    else:
        finalize(host)
    return state.references


@host_call("const char* aclGetRecentErrMsg()", RT, on_error=None)
def recent_error_message(host: HostThread) -> str | None:
    shared = host.process.state(Initialisation).shares_messages
    messages: list[str] = []
    for thread in host.process.threads.values() if shared else [host]:
        messages += thread.error_messages
        thread.error_messages.clear()
    return "\n".join(messages) or None


@host_call(
    "aclError aclrtPeekAtLastError(aclrtLastErrLevel level)", RT, returns_value=True, on_error=AclCode.INVALID_PARAM
)
def peek_at_last_error(host: HostThread, level: ErrorLevel) -> int:
    return host.last_error


@host_call(
    "aclError aclrtGetLastError(aclrtLastErrLevel level)", RT, returns_value=True, on_error=AclCode.INVALID_PARAM
)
def get_last_error(host: HostThread, level: ErrorLevel) -> int:
    error, host.last_error = host.last_error, 0
    return error
