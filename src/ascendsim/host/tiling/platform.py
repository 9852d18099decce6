"""PlatformAscendC: a chip, as tiling code asks about it."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.machine.chips import KIB, MIB, BufferKind, Chip


class CoreMemType(IntEnum):
    L0_A = 0
    L0_B = 1
    L0_C = 2
    L1 = 3
    L2 = 4
    UB = 5
    HBM = 6
    FB = 7
    BT = 8
    RESERVED = 9


class SocVersion(IntEnum):
    ASCEND910 = 0
    ASCEND910B = 1
    ASCEND310P = 2
    ASCEND310B = 3
    ASCEND950 = 4
    ASCEND910_95 = 4
    ASCEND910_55 = 5
    # Tilings also compare with chips that are not modelled.
    AS31XM1 = 6
    ASCEND031 = 7
    ASCEND035 = 8
    ASCEND310 = 9
    ASCEND610 = 10
    ASCEND610Lite = 11
    ASCEND910_93 = 12
    BS9SX1A = 13
    BS9SX2A = 14
    HI3796CV300CS = 15
    HI3796CV300ES = 16
    MC61AM21A = 17
    MC62 = 18
    SD3403 = 19
    KIRINX90 = 20
    KIRIN9030 = 21
    MC32DM11A = 22
    ASCEND350 = 23
    RESERVED_VERSION = 99999


class ReservedSize(IntEnum):
    RESERVED_SIZE_8K = 0
    RESERVED_SIZE_16K = 1
    RESERVED_SIZE_32K = 2


class PlatformAscendC:
    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self._reserved = 0

    def get_core_num(self) -> int:
        return self.chip.vector_cores

    def get_core_num_aic(self) -> int:
        return self.chip.cube_cores

    def get_core_num_aiv(self) -> int:
        return self.chip.vector_cores

    def get_core_num_vector(self) -> int:
        return self.chip.extra_vector_cores

    def get_soc_version(self) -> SocVersion:
        """Atlas A3 chips answer as ASCEND910B too."""
        return SocVersion[self.chip.arch.soc_version]

    def get_cur_npu_arch(self) -> int:
        return self.chip.arch.number

    def get_vec_reg_len(self) -> int:
        return 256

    def get_lib_api_work_space_size(self) -> int:
        return self.chip.arch.library_workspace_bytes

    def get_res_cube_group_work_space_size(self) -> int:
        return MIB

    def get_res_group_barrier_work_space_size(self) -> int:
        return MIB

    def get_core_mem_size(self, mem_type: CoreMemType) -> int:
        for_messages = self.chip.arch.message_reserve_bytes
        sizes = {
            CoreMemType.UB: self.chip.arch.reported_ub_bytes - for_messages - self._reserved,
            CoreMemType.L1: self.chip.buffer_bytes[BufferKind.L1] - for_messages,
            CoreMemType.L2: self.chip.l2_bytes,
            CoreMemType.HBM: self.chip.hbm_bytes,
            CoreMemType.RESERVED: 0,
        }
        if mem_type in sizes:
            return sizes[mem_type]
        return self.chip.buffer_bytes[BufferKind[CoreMemType(mem_type).name.replace("_", "")]]

    def get_core_mem_bw(self, mem_type: CoreMemType) -> int:
        """Bytes a cycle; known for L2 and HBM alone."""
        return {CoreMemType.L2: self.chip.arch.l2_rate, CoreMemType.HBM: self.chip.ddr_rate}.get(mem_type, 0)

    def reserve_local_memory(self, size: ReservedSize) -> None:
        self._reserved = 8 * KIB << size

    def calc_tsch_num_blocks(self, slice_num: int, aic_core_num: int, aiv_core_num: int) -> int:
        """The blocks to launch for work cut into `slice_num` parts, one for each vector core."""
        if not 0 < aic_core_num <= aiv_core_num:
            return slice_num
        return -(-slice_num // (aiv_core_num // aic_core_num))

    calc_tsch_block_dim = calc_tsch_num_blocks
