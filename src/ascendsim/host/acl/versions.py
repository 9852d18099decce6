"""Which CANN release the machine stands in for."""

from __future__ import annotations

from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

CANN_VERSION = (9, 1, 0)
_ACL_VERSION = (1, 17, 0)
_VERSION_TEXT = ".".join(map(str, CANN_VERSION))
_PACKAGES = "CANN RUNTIME COMPILER HCCL TOOLKIT OPP OPP_KERNEL DRIVER"

RT.constants("ACL_", MAJOR_VERSION=_ACL_VERSION[0], MINOR_VERSION=_ACL_VERSION[1], PATCH_VERSION=_ACL_VERSION[2])
RT.constants("ACL_PKG_VERSION_", MAX_SIZE=128, PARTS_MAX_SIZE=64)
RT.enumerators("aclCANNPackageName", "ACL_PKG_NAME_", _PACKAGES)
RT.struct(
    "aclCANNPackageVersion",
    """char version[128]; char majorVersion[64]; char minorVersion[64]; char releaseVersion[64];
    char patchVersion[64]; char reserved[128]""",
)


@host_call(
    "aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion)",
    RT,
    python="acl.get_version",
)
def get_version(host: HostThread) -> tuple[int, int, int]:
    return _ACL_VERSION


@host_call("aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion* version)", RT)
def get_cann_version(host: HostThread, name: int) -> dict[str, str]:
    require(0 <= name < len(_PACKAGES.split()), f"{name} names no package", AclCode.INVALID_PARAM)
    major, minor, release = map(str, CANN_VERSION)
    return {"version": _VERSION_TEXT, "majorVersion": major, "minorVersion": minor, "releaseVersion": release}


@host_call("aclError aclsysGetVersionStr(char* pkgName, char* versionStr)", RT)
def get_version_text(host: HostThread, pkg_name: str) -> str:
    require(pkg_name, "pkgName is empty", AclCode.INVALID_PARAM)
    return _VERSION_TEXT


@host_call("aclError aclsysGetVersionNum(char* pkgName, int32_t* versionNum)", RT)
def get_version_number(host: HostThread, pkg_name: str) -> int:
    require(pkg_name, "pkgName is empty", AclCode.INVALID_PARAM)
    major, minor, patch = CANN_VERSION
    return major * 10_000_000 + minor * 100_000 + patch * 1000
