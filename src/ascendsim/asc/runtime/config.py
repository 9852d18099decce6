"""pyasc's platform settings."""

from __future__ import annotations

from enum import Enum

from ascendsim.asc import _host
from ascendsim.asc._jit import KernelType as KernelType
from ascendsim.machine.chips import CHIPS
from ascendsim.remote import session


class Backend(Enum):
    Model = "Model"
    NPU = "NPU"


Platform = Enum("Platform", {name.replace("-", "_"): name for name in CHIPS})  # type: ignore[misc]


def set_platform(
    backend: Backend | str, soc_version: Enum | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Both backends are the virtual machine. A SoC holds if the machine has not started and `--soc` names none."""
    is_npu = Backend(backend) is Backend.NPU
    if soc_version is not None:
        wanted = Platform(soc_version).value
        session.prefer(wanted)
        actual = _host.call("aclrtGetSocName")
        if is_npu and check and actual != wanted:
            raise ValueError(f"the SoC is {actual}, not {wanted}")
    if device_id is not None:
        _host.call("aclrtSetDevice", device_id)
