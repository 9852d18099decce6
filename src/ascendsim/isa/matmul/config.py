"""What describes a Matmul object before it runs: its matrices' types, its configuration and its policy."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated

from ascendsim.isa.cpp_types import U8, U32, Cpp, enumeration, record
from ascendsim.isa.dtypes import BY_CODE, DataType
from ascendsim.isa.positions import TPosition


@enumeration(namespace="")
class CubeFormat(IntEnum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    COLUMN_MAJOR = 8
    ROW_MAJOR = 0


@enumeration(namespace="")
class LayoutMode(IntEnum):
    NONE = 0
    BSNGD = 1
    SBNGD = 2
    BNGS1S2 = 3
    NORMAL = 4


@enumeration(namespace="")
class BatchMode(IntEnum):
    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


@enumeration(namespace="", scoped=False)
class BatchOutMode(IntEnum):
    SINGLE_BATCH = 0
    MULTI_BATCH = 1
    DYNAMIC = 2


@enumeration(namespace="")
class IterateOrder(IntEnum):
    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


@enumeration(namespace="")
class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1


@enumeration("uint8_t", namespace="", scoped=False)
class IterateMode(IntEnum):
    ITERATE_MODE_NORMAL = 1
    ITERATE_MODE_ALL = 2
    ITERATE_MODE_BATCH = 4
    ITERATE_MODE_N_BATCH = 8
    ITERATE_MODE_DEFAULT = 0xFF


@enumeration(namespace="")
class MatmulConfigMode(IntEnum):
    CONFIG_NORM = 0
    CONFIG_MDL = 1
    CONFIG_SPECIALMDL = 2
    CONFIG_IBSHARE = 3


@enumeration(name="MatmulPolicyKind", namespace="ascendsim")
class MatmulPolicy(IntEnum):
    MatmulPolicy = 0
    TrianUpperMatmulPolicy = 1
    TrianLowerMatmulPolicy = 2
    NBuffer33MatmulPolicy = 3
    MatmulWithScalePolicy = 4
    SplitMMatmulPolicy = 5
    SplitNMatmulPolicy = 6


@record(constructors=None, namespace="")
@dataclass
class MatmulConfig:
    """The defaults are CFG_NORM's. Most fields tune the real library's speed, and have no effect on results."""

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: U32 = 0
    basic_n: U32 = 0
    basic_k: U32 = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: Annotated[bool, Cpp("bool", "enVecND2NZ")] = False
    do_special_basic_block: bool = False
    do_mte2_preload: Annotated[int, Cpp("uint32_t", "doMTE2Preload")] = 0
    single_core_m: U32 = 0
    single_core_n: U32 = 0
    single_core_k: U32 = 0
    step_m: U32 = 0
    step_n: U32 = 0
    base_mn: Annotated[int, Cpp("uint32_t", "baseMN")] = 0
    single_core_mn: Annotated[int, Cpp("uint32_t", "singleCoreMN")] = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: Annotated[bool, Cpp("bool", "doIBShareNorm")] = False
    do_special_mdl: Annotated[bool, Cpp("bool", "doSpecialMDL")] = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: U8 = 0xFF
    enable_reuse: bool = True
    enable_ub_reuse: Annotated[bool, Cpp("bool", "enableUBReuse")] = True
    enable_l1_cache_ub: Annotated[bool, Cpp("bool", "enableL1CacheUB")] = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: Annotated[bool, Cpp("bool", "isA2B2Shared")] = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: Annotated[bool, Cpp("bool", "isCO1Shared")] = False
    shared_co1_buffer_size: Annotated[int, Cpp("uint32_t", "sharedCO1BufferSize")] = 65536
    batch_out_mode: Annotated[BatchOutMode, Cpp("BatchOutMode", "bmmOutMode")] = BatchOutMode.SINGLE_BATCH
    enable_l1_bank_conflict_optimise: bool = False
    enable_relu: bool = False


@record(constructors=None, namespace="ascendsim")
@dataclass
class MatmulOperand:
    """A MatmulType, as a value."""

    position: TPosition = TPosition.GM
    format: CubeFormat = CubeFormat.ND
    type_code: U8 = 0
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False
    scale_format: CubeFormat = CubeFormat.ND

    @property
    def dtype(self) -> DataType:
        return BY_CODE[self.type_code]


@record(constructors=None, namespace="ascendsim")
@dataclass
class MatmulSetup:
    a: MatmulOperand = field(default_factory=MatmulOperand)
    b: MatmulOperand = field(default_factory=MatmulOperand)
    c: MatmulOperand = field(default_factory=MatmulOperand)
    config: MatmulConfig = field(default_factory=MatmulConfig)
    policy: MatmulPolicy = MatmulPolicy.MatmulPolicy
    cube_only: bool = False  # the cube core runs the kernel's own calls, and serves no vector core
