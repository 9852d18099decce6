"""SHMEM's Python API. Under `ascendsim run` and `ascendsim env` this is also `import shmem`.

Every C host call is here under its own name, with addresses as integers, and raises ShmemError where it fails.
`shmem.core` is the higher-level API, `shmem.device` is for Python kernels and `shmem.simt` for their threads.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

from ascendsim.host.shmem.definitions import DEFAULT_TIMEOUT, InitStatus
from ascendsim.shmem._calling import ShmemError, call

__all__ = ["InitAttr", "InitStatus", "OpEngineType", "OptionalAttr", "ShmemError", "TeamConfig"]

_UNIQUE_ID_BYTES = 136  # the size of the C struct
_RENAMED = {
    "get_ffts_config": "util_get_ffts_config",
    **{f"team_{name}": f"aclshmem_team_{name}" for name in ("my_pe", "n_pes", "translate_pe", "destroy")},
    **{f"team_split_{name}": f"aclshmem_team_split_{name}" for name in ("strided", "2d")},
}


class OpEngineType(IntEnum):
    MTE = 1
    SDMA = 2
    ROCE = 4
    UDMA = 8


@dataclass
class OptionalAttr:
    version: int = 0
    data_op_engine_type: int = OpEngineType.MTE
    shm_init_timeout: int = DEFAULT_TIMEOUT
    shm_create_timeout: int = DEFAULT_TIMEOUT
    control_operation_timeout: int = DEFAULT_TIMEOUT


@dataclass
class InitAttr:
    my_rank: int = 0
    n_ranks: int = 0
    ip_port: str = ""
    local_mem_size: int = 0
    option_attr: OptionalAttr = field(default_factory=OptionalAttr)


@dataclass
class TeamConfig:
    num_contexts: int = 0


def _init(attributes: InitAttr, unique_id: bytes | None) -> None:
    fields = asdict(attributes)
    fields["my_pe"], fields["n_pes"] = fields.pop("my_rank"), fields.pop("n_ranks")
    call("shmem.init", fields, unique_id)


def _status(action: Callable[[], None]) -> int:
    try:
        action()
    except ShmemError as error:
        return error.code
    return 0


def aclshmem_init(attributes: InitAttr) -> int:
    """Returns 0, or an error code."""
    return _status(partial(_init, attributes, None))


def aclshmem_get_unique_id() -> bytes:
    return bytes(call("aclshmemx_get_uniqueid")["internal"]).ljust(_UNIQUE_ID_BYTES, b"\0")


def aclshmem_init_using_unique_id(mype: int, npes: int, mem_size: int, uid: bytes) -> int:
    """Returns 0, or an error code."""
    return _status(partial(_init, InitAttr(mype, npes, "", mem_size), bytes(uid)))


def aclshmem_finalize() -> int:
    return _status(partial(call, "aclshmem_finalize"))


def aclshmemx_init_status() -> InitStatus:
    return InitStatus(call("aclshmemx_init_status"))


def aclshmem_global_exit(status: int) -> None:
    call("aclshmem_global_exit", status)
    sys.exit(status)


def aclshmem_team_get_config(team: int) -> TeamConfig:
    return TeamConfig(call("aclshmem_team_get_config", team)["num_contexts"])


def my_pe(team: int = 0) -> int:
    return int(call("aclshmem_team_my_pe", team))


def pe_count(team: int = 0) -> int:
    return int(call("aclshmem_team_n_pes", team))


def set_conf_store_tls(enable: bool, tls_info: str) -> int:
    """A hint: the PEs meet in the machine, over no network."""
    return 0


def set_conf_store_tls_key(tls_pk: str, tls_pk_pw: str, py_decrypt_func: Callable[[str], str] | None) -> int:
    """A hint: the PEs meet in the machine, over no network."""
    return 0


def __getattr__(name: str) -> Any:
    if name in ("core", "device", "simt"):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "_pyshmem":  # the vendor's compiled module, which has the same functions
        return sys.modules[__name__]
    if name in _RENAMED or name.startswith("aclshmem"):
        from ascendsim.host.libraries import find_call

        # The sized forms of put_signal have an x in Python alone.
        for c_name in (_RENAMED.get(name, name), name.replace("aclshmemx_put", "aclshmem_put")):
            if find_call(c_name):
                return partial(call, c_name)
    raise AttributeError(f"shmem.{name} is not supported; `ascendsim api` lists what is")
