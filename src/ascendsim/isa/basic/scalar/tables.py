"""Variables that a kernel's source declares in device memory."""

from __future__ import annotations

import ctypes

import numpy as np

from ascendsim.isa.declare import scalar_call
from ascendsim.machine.core import Core


@scalar_call("uint64_t DeviceTable(uint64_t initial, uint64_t bytes, const char* name)", namespace="ascendsim")
def device_table(core: Core, initial: int, bytes: int, name: str) -> int:
    """The address of this device's copy of the variable whose first value lies at `initial`, in the loaded code."""
    tables: dict[int, int] = core.device.notes.setdefault(device_table, {})
    if initial not in tables:
        table = core.system.memory.allocate(
            bytes, core.device.index, core.site, name=f"the variable {name}", zeroed=True
        )
        table.array[:bytes] = np.frombuffer(ctypes.string_at(initial, bytes), np.uint8)
        tables[initial] = table.address
    return tables[initial]
