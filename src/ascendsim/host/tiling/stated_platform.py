"""The platform that a unit test states with SetPlatformRes. Its tiling sees that; its kernels still run on the chip."""

from __future__ import annotations

from typing import Any

from ascendsim.host.tiling.platform import CoreMemType
from ascendsim.machine.chips import Chip

_SIZES = {
    ("AICoreSpec", "l0_a_size"): CoreMemType.L0_A,
    ("AICoreSpec", "l0_b_size"): CoreMemType.L0_B,
    ("AICoreSpec", "l0_c_size"): CoreMemType.L0_C,
    ("AICoreSpec", "l1_size"): CoreMemType.L1,
    ("AICoreSpec", "ub_size"): CoreMemType.UB,
    ("AICoreSpec", "bt_size"): CoreMemType.BT,
    ("SoCInfo", "l2_size"): CoreMemType.L2,
}


class StatedPlatform:
    """Of one process."""

    def __init__(self, process: object) -> None:
        self.entries: dict[tuple[str, str], str] = {}  # by section and key

    def applied(self, facts: dict[str, Any], chip: Chip) -> dict[str, Any]:
        """`facts` are the fields of ascendsimPlatform."""
        numbers = {key: int(value) for key, value in self.entries.items() if value.isdecimal()}
        for key in _SIZES.keys() & numbers.keys():
            reserved = chip.arch.message_reserve_bytes * (_SIZES[key] in (CoreMemType.UB, CoreMemType.L1))
            facts["sizes"][_SIZES[key]] = max(numbers[key] - reserved, 0)
        is_split = self.entries.get(("SoCInfo", "core_type_list")) == "CubeCore,VectorCore"
        keys = {
            "CoreNum": "core_num",
            "CoreNumAic": "cube_core_cnt" if is_split else "ai_core_cnt",
            "CoreNumAiv": "vector_core_cnt" if is_split else "ai_core_cnt",
        }
        return facts | {name: numbers["SoCInfo", key] for name, key in keys.items() if ("SoCInfo", key) in numbers}
