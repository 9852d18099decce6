"""A rank's settings, from its `HcclCommConfig` and its environment."""

from __future__ import annotations

import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass

import psutil

from ascendsim.host.hccl.headers import (
    CONFIG_MAGIC_WORD,
    DEFAULT_BUFFER_MEGABYTES,
    LONGEST_NAME,
    NOT_SET,
    Result,
    require,
)
from ascendsim.machine.chips import MIB
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostProcess, HostThread

CONFIG_START = struct.Struct("<8xI")  # where HcclCommConfigInit puts its magic word
_CCU_MODES = {5: "CCU_MS", 6: "CCU_SCHED"}  # by hcclOpExpansionMode


@dataclass(frozen=True)
class Settings:
    name: str
    staging_bytes: int
    connect_timeout: float
    execution_timeout: float | None
    expansion_mode: str  # as in HCCL_OP_EXPANSION_MODE; only the CCU's two have an effect


def refuse_aloud(host: HostThread, code: Result, message: str) -> CallError:
    """For a fault in what the user set up, which a bare status code would leave them to guess."""
    host.say(f"{host.call_name}: {message}")
    return CallError(code, message)


def _environment(process: HostProcess) -> Mapping[str, str]:
    """Another process's is that which it started with."""
    if process.pid == os.getpid():
        return os.environ
    try:
        return psutil.Process(process.pid).environ()
    except psutil.Error:
        return os.environ


def _variable(host: HostThread, name: str, default: float, least: float) -> float:
    text = host.process.state(_environment).get(name, "")
    try:
        value = float(text or default)
    except ValueError:
        value = least - 1
    if not least <= value < 2**31:
        raise refuse_aloud(host, Result.E_PARA, f"{name} must be a number from {least} up, not {text!r}")
    return value


def read_settings(host: HostThread, config: Record | None) -> Settings:
    name, megabytes = "", int(_variable(host, "HCCL_BUFFSIZE", DEFAULT_BUFFER_MEGABYTES, 1))
    execution = _variable(host, "HCCL_EXEC_TIMEOUT", 1836, 0)
    mode = host.process.state(_environment).get("HCCL_OP_EXPANSION_MODE", "")
    if config is not None:
        is_prepared = CONFIG_START.unpack_from(bytes(config)) == (CONFIG_MAGIC_WORD,)
        require(is_prepared, "config was not prepared by HcclCommConfigInit")
        require(config.hcclBufferSize, "hcclBufferSize is 0, and must be at least 1")
        require(len(config.hcclCommName) <= LONGEST_NAME, f"hcclCommName is longer than {LONGEST_NAME} characters")
        name = config.hcclCommName.decode(errors="replace")
        megabytes = megabytes if config.hcclBufferSize == NOT_SET else config.hcclBufferSize
        execution = execution if config.hcclExecTimeOut < 0 else config.hcclExecTimeOut
        mode = _CCU_MODES.get(config.hcclOpExpansionMode, "") if config.hcclOpExpansionMode else mode
    connecting = _variable(host, "HCCL_CONNECT_TIMEOUT", 120, 1)
    # The buffer has one half for input and one for output.
    return Settings(name, 2 * megabytes * MIB, connecting, execution or None, mode)
