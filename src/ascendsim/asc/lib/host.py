"""pyasc's host library: the platform, and the tiling of Matmul and of the vector library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascendsim.asc.lib import _library_tiling
from ascendsim.asc.lib.runtime import current_platform
from ascendsim.host.tiling.matmul import (
    BatchMatmulTiling,
    CubeFormat,
    DataType,
    DequantType,
    MatmulApiTiling,
    MatmulApiTilingBase,
    MatmulConfigParams,
    MatrixMadType,
    MatrixTraverse,
    MultiCoreMatmulTiling,
    ScheduleType,
    TPosition,
)
from ascendsim.host.tiling.platform import CoreMemType, PlatformAscendC, ReservedSize, SocVersion
from ascendsim.machine.chips import chip_named

__all__ = [
    "BatchMatmulTiling",
    "CoreMemType",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulApiTilingBase",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "ReservedSize",
    "ScheduleType",
    "SocVersion",
    "TPosition",
    "get_ascendc_platform",
]


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        return PlatformAscendC(chip_named(soc_version or current_platform()))


def get_ascendc_platform() -> PlatformAscendC:
    return PlatformAscendCManager.get_instance()


def __getattr__(name: str) -> Callable[..., Any]:
    function = _library_tiling.lookup(name) if name.startswith("get_") or name.endswith("_func") else None
    if function is None:
        raise AttributeError(f"{__name__}.{name} is not supported")
    return function
