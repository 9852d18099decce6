"""The entries of the vendor's platform file that follow from a chip's facts, for fe::PlatFormInfos."""

from __future__ import annotations

from ascendsim.host.tiling.api.matmul import TILING_CALLS
from ascendsim.host.tiling.stated_platform import StatedPlatform
from ascendsim.machine.chips import BufferKind, Chip
from ascendsim.runtime.core_limits import limited_chip
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread


def platform_file(chip: Chip) -> dict[str, dict[str, object]]:
    """Values by section and key."""
    sizes, is_split = chip.buffer_bytes, not chip.arch.coupled_cores
    unified_buffer = {"ub_size": chip.arch.reported_ub_bytes, "ubblock_size": 32, "vec_calc_size": 128}
    return {
        "version": {"SoC_version": chip.name, "Short_SoC_version": chip.family, "NpuArch": chip.arch.number},
        "SoCInfo": {
            "ai_core_cnt": chip.cube_cores,
            "cube_core_cnt": chip.cube_cores,
            "vector_core_cnt": chip.vector_cores,
            "ai_cpu_cnt": chip.aicpu_cores,
            "memory_size": chip.hbm_bytes,
            "l2_size": chip.l2_bytes,
            **({"core_type_list": "CubeCore,VectorCore", "cube_vector_combine": "split"} if is_split else {}),
        },
        "AICoreSpec": {
            "cube_freq": chip.megahertz,
            **dict.fromkeys(("cube_m_size", "cube_n_size", "cube_k_size"), 16),
            "l0_a_size": sizes[BufferKind.L0A],
            "l0_b_size": sizes[BufferKind.L0B],
            "l0_c_size": sizes[BufferKind.L0C],
            "l1_size": sizes[BufferKind.L1],
            "bt_size": sizes[BufferKind.BT],
            **unified_buffer,
        },
        "VectorCoreSpec": {"vec_freq": chip.megahertz, **unified_buffer},
        "AICoreMemoryRates": {"ddr_rate": chip.ddr_rate, "l2_rate": chip.arch.l2_rate},
        "AICoreintrinsicDtypeMap": {f"Intrinsic_{name}": types for name, types in chip.arch.intrinsic_types.items()},
    }


@host_call("const char* ascendsimGetPlatformFile()", TILING_CALLS)
def get_platform_file(host: HostThread) -> str:
    """A line for each entry: its section, key and value."""
    sections = platform_file(limited_chip(host)).items()
    entries = {(section, key): value for section, own in sections for key, value in own.items()}
    entries |= host.process.state(StatedPlatform).entries
    return "".join(f"{section} {key} {value}\n" for (section, key), value in entries.items())


@host_call("void ascendsimSetPlatformEntry(const char* section, const char* key, const char* value)", TILING_CALLS)
def set_platform_entry(host: HostThread, section: str, key: str, value: str) -> None:
    if len(value.split()) == 1:
        host.process.state(StatedPlatform).entries[section, key] = value
