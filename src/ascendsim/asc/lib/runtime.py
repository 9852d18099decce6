"""pyasc's devices and streams. A stream is an ACL handle, and 0 is the device's default one."""

from __future__ import annotations

from ascendsim.asc import _host
from ascendsim.asc._host import current_device as current_device


def current_stream(device_id: int | None = None) -> int:
    if device_id not in (None, current_device()):
        raise ValueError(f"device {device_id} is not the current one: call set_device first")
    return 0


def current_platform() -> str:
    return str(_host.call("aclrtGetSocName"))


def device_count() -> int:
    return int(_host.call("aclrtGetDeviceCount"))


def set_device(device_id: int) -> None:
    _host.call("aclrtSetDevice", device_id)


def reset_device(device_id: int | None = None) -> None:
    _host.call("aclrtResetDevice", current_device() if device_id is None else device_id)


def create_stream(priority: int = 0) -> int:
    current_device()
    return int(_host.call("aclrtCreateStreamWithConfig", priority, 0))


def destroy_stream(stream_handle: int) -> None:
    _host.call("aclrtDestroyStream", stream_handle)


def synchronize(stream_handle: int | None = None, timeout: int = 0) -> None:
    """`timeout` is in milliseconds; 0 waits for ever."""
    current_device()
    _host.call("aclrtSynchronizeStreamWithTimeout", stream_handle or 0, timeout or -1)


def synchronize_device() -> None:
    current_device()
    _host.call("aclrtSynchronizeDevice")
