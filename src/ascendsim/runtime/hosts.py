"""The processes and threads that use a machine."""

from __future__ import annotations

from dataclasses import dataclass

from ascendsim.runtime.host_memory import HostMemory


@dataclass
class HostThread:
    tid: int
    memory: HostMemory
