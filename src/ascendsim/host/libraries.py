"""The list of host libraries. Each is imported only when a program makes one of its calls."""

from __future__ import annotations

from ascendsim.runtime.c_types import Header, declared_headers
from ascendsim.runtime.host_calls import HostCall, PythonCall, declared_call, declared_calls
from ascendsim.support.packages import import_modules

ACL_PACKAGE = "ascendsim.host.acl"
# Packages whose modules declare host calls or headers, the most used first.
PACKAGES = (
    ACL_PACKAGE,
    "ascendsim.host.tiling.api",
    "ascendsim.host.ops.api",
    "ascendsim.host.hccl.api",
    "ascendsim.host.shmem.api",
    "ascendsim.host.torch",
)
# Modules that declare calls for AI CPU kernels.
_AICPU_MODULES = ("ascendsim.host.hccl.api.primitives",)


def find_call(name: str) -> HostCall | PythonCall | None:
    """Imports only as many libraries as it takes."""
    for package in PACKAGES:
        if (call := declared_call(name)) and call.function is not None:
            return call
        import_modules(package)
    return declared_call(name)


def host_calls(*packages: str) -> list[HostCall]:
    """Every call with a C form, by name. Naming packages saves importing the others."""
    for package in packages or PACKAGES:
        import_modules(package)
    return declared_calls()


def headers() -> list[Header]:
    host_calls()
    return sorted(declared_headers().values(), key=lambda header: header.path)


def import_aicpu_calls() -> None:
    for module in _AICPU_MODULES:
        import_modules(module)
