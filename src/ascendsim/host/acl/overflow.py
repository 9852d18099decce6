"""Saturation mode, and the status that its overflows raise."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.errors import require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.overflow import STATUS_BYTES, DeviceOverflows, ReadOverflow, ResetOverflow
from ascendsim.runtime.streams import Stream


@RT.enum("aclrtFloatOverflowMode", "ACL_RT_OVERFLOW_MODE_")
class OverflowMode(IntEnum):
    SATURATION = 0
    INFNAN = 1
    UNDEF = 2


@host_call("aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode)", RT)
def set_overflow_mode(host: HostThread, mode: OverflowMode) -> None:
    device = host.require_context().device
    require(mode is not OverflowMode.UNDEF, "the mode is undefined")
    if mode is OverflowMode.SATURATION and not host.system.chip.arch.saturation_mode:
        raise not_supported(f"ACL_RT_OVERFLOW_MODE_SATURATION on {host.system.chip.arch.label}")
    if mode is OverflowMode.INFNAN and host.system.chip.arch.always_saturates:
        raise not_supported(f"ACL_RT_OVERFLOW_MODE_INFNAN on {host.system.chip.label}")
    host.process.state(DeviceOverflows).saturates[device] = mode is OverflowMode.SATURATION


@host_call("aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode* mode)", RT)
def get_overflow_mode(host: HostThread) -> OverflowMode:
    saturates = host.process.state(DeviceOverflows).saturates[host.require_context().device]
    return OverflowMode.SATURATION if saturates or host.system.chip.arch.always_saturates else OverflowMode.INFNAN


@host_call("aclError aclrtGetOverflowStatus(void* outputAddr, size_t outputSize, aclrtStream stream)", RT)
def get_overflow_status(host: HostThread, output_addr: int, output_size: int, stream: Stream) -> None:
    require(output_addr and output_size == STATUS_BYTES, "the status takes 64 bytes of device memory")
    host.system.memory.region(output_addr, output_size, write=True)
    stream.submit(host, ReadOverflow(output_addr))


@host_call("aclError aclrtResetOverflowStatus(aclrtStream stream)", RT)
def reset_overflow_status(host: HostThread, stream: Stream) -> None:
    stream.submit(host, ResetOverflow())
