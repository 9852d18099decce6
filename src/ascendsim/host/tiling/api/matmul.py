"""The calls behind the C++ classes PlatformAscendC and MatmulApiTiling."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

from ascendsim.host.tiling.matmul import SETTERS, MultiCoreMatmulTiling
from ascendsim.host.tiling.platform import CoreMemType, PlatformAscendC
from ascendsim.host.tiling.stated_platform import StatedPlatform
from ascendsim.isa.tiling.cube import TCubeTiling
from ascendsim.machine.chips import UnknownChipError, chip_named
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.core_limits import limited_chip
from ascendsim.runtime.errors import ACL, AclCode, CallError, require
from ascendsim.runtime.headers import ALL_BASE
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

TILING_CALLS = Header("ascendsim/tiling_calls.h", ACL, (ALL_BASE.path,))
# The questions that take no argument, by their C++ names less "Get".
PLATFORM_FACTS = {
    "CoreNum": PlatformAscendC.get_core_num,
    "CoreNumAic": PlatformAscendC.get_core_num_aic,
    "CoreNumAiv": PlatformAscendC.get_core_num_aiv,
    "CoreNumVector": PlatformAscendC.get_core_num_vector,
    "SocVersion": PlatformAscendC.get_soc_version,
    "CurNpuArch": PlatformAscendC.get_cur_npu_arch,
    "VecRegLen": PlatformAscendC.get_vec_reg_len,
    "LibApiWorkSpaceSize": PlatformAscendC.get_lib_api_work_space_size,
    "ResCubeGroupWorkSpaceSize": PlatformAscendC.get_res_cube_group_work_space_size,
    "ResGroupBarrierWorkSpaceSize": PlatformAscendC.get_res_group_barrier_work_space_size,
}
TILING_CALLS.struct(
    "ascendsimPlatform",
    "char soc[32]; uint64_t sizes[16]; uint64_t rates[16]; " + "; ".join(f"uint32_t {name}" for name in PLATFORM_FACTS),
)
TILING_CALLS.struct("ascendsimMatmulPlan", "int32_t fields[64]; int32_t cores[3]; char error[256]")


@host_call("aclError ascendsimGetPlatform(const char* soc, ascendsimPlatform* platform)", TILING_CALLS)
def get_platform(host: HostThread, soc: str | None) -> dict[str, Any]:
    platform = _platform(host, soc)
    facts = {
        "soc": platform.chip.name,
        "sizes": [platform.get_core_mem_size(kind) for kind in CoreMemType],
        "rates": [platform.get_core_mem_bw(kind) for kind in CoreMemType],
        **{name: fact(platform) for name, fact in PLATFORM_FACTS.items()},
    }
    return host.process.state(StatedPlatform).applied(facts, platform.chip)


@host_call("aclError ascendsimPlanMatmul(const char* soc, const char* calls, ascendsimMatmulPlan* plan)", TILING_CALLS)
def plan_matmul(host: HostThread, soc: str | None, calls: str) -> dict[str, Any]:
    (tiler, _), tiling = _replay(host, soc, calls), TCubeTiling()
    tiler.get_tiling(tiling)
    return {"fields": list(astuple(tiling)), "cores": list(tiler.get_core_num() or ()), "error": tiler.error}


@host_call(
    "aclError ascendsimTryMatmulSetter(const char* soc, const char* calls, ascendsimMatmulPlan* plan)", TILING_CALLS
)
def try_matmul_setter(host: HostThread, soc: str | None, calls: str) -> dict[str, Any]:
    """Gives the reason if the last of the calls is refused."""
    tiler, result = _replay(host, soc, calls)
    return {"fields": [], "cores": [], "error": tiler.error if result else ""}


def _replay(host: HostThread, soc: str | None, calls: str) -> tuple[MultiCoreMatmulTiling, int | None]:
    """`calls` has a line for each call to a setter: its Python name, then its arguments. Also gives the last result."""
    tiler, result = MultiCoreMatmulTiling(_platform(host, soc)), None
    known = {setter.method for setter in SETTERS}
    for name, *arguments in map(str.split, calls.splitlines()):
        require(name in known, f"the matmul tiling classes have no setter {name}", AclCode.INVALID_PARAM)
        result = getattr(tiler, name)(*map(int, arguments))
    return tiler, result


def _platform(host: HostThread, soc: str | None) -> PlatformAscendC:
    try:
        return PlatformAscendC(chip_named(soc) if soc else limited_chip(host))
    except UnknownChipError as error:
        raise CallError(AclCode.INVALID_PARAM, str(error)) from error
