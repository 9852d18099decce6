"""The facts that describe an architecture and a chip. Each architecture's file gives their values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class CoreKind(Enum):
    CUBE = "cube"
    VECTOR = "vector"

    __hash__ = object.__hash__  # an enumeration's own is Python code, and these are in many keys


class BufferKind(IntEnum):
    """The on-chip buffers. The values are those of `ascendsim::Space` in built programs."""

    UB = 0
    L1 = 1
    L0A = 2
    L0B = 3
    L0C = 4
    BT = 5
    FB = 6
    SS = 7


@dataclass(frozen=True, eq=False, kw_only=True)
class Calls:
    """How a chip's calls differ from its column of `Types`. Calls have their C++ names, and types their Python names.

    Where a call has several typed operands, a choice names each: "int8 float16" is int8 from half.
    """

    missing_groups: Sequence[str]  # as in isa/groups.py
    missing: Sequence[str]
    missing_in_library: Sequence[str]  # some of the library's names are also those of basic calls
    missing_types: Sequence[str]  # no call takes these
    fewer_types: Mapping[str, Sequence[str]]
    more_types: Mapping[str, Sequence[str]]
    cast_modes: Mapping[str, Sequence[str]]  # for the pairs of types that take fewer rounding modes


AS_DECLARED = Calls(
    missing_groups=(), missing=(), missing_in_library=(), missing_types=(), fewer_types={}, more_types={}, cast_modes={}
)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Arch:
    """An architecture. No fact has a default, so a new architecture must answer every question."""

    # Names
    number: int  # __NPU_ARCH__
    compiler_name: str  # for --cce-aicore-arch, without -vec or -cube
    core_version: int  # __CCE_AICORE__
    macros: Mapping[CoreKind, tuple[str, ...]]  # what else the compiler defines for each kind of core
    default_soc: str
    soc_version: str  # the SocVersion that tiling code gets
    type_column: str  # the argument of `Types` that lists its element types
    intrinsic_types: Mapping[str, str]  # the platform file's lists that tiling code chooses its kernel by
    calls: Calls

    # Cores
    coupled_cores: bool  # one scalar unit drives both a cube unit and a vector unit
    positions: Mapping[str, str]  # a TPosition that stands for another one here

    # Sizes and rates
    buffer_bytes: Mapping[BufferKind, int]
    reported_ub_bytes: int  # what tiling code is told, which may leave out reserves
    message_reserve_bytes: int  # of UB and of L1, which GetCoreMemSize leaves out too
    upper_reserves: Mapping[str, int]  # UB above the reported, by its name in --cce-disable-NAME-reserved-ubuf
    library_workspace_bytes: int  # GetLibApiWorkSpaceSize
    vector_local_bytes: int  # TOTAL_VEC_LOCAL_SIZE
    l2_rate: int  # bytes a cycle
    slow_vector_rate: float  # bytes a cycle of Div, Exp and the like
    float_fractal_cycles: int  # of a float32 product outside the HF32 mode
    system_cycles_per_nanosecond: float

    # Ways to program it
    simt: bool
    register_vectors: bool  # the Reg API. The library then needs little temporary space
    c_api_v220: bool  # the C API that counts in blocks, and computes in UB
    c_api_c310: bool  # the C API that counts in bytes, and computes in registers
    extended_library: bool  # TopKConfig, Welford's correction and free tail, and the newer kinds of Transpose
    older_library: bool  # the library is built on the older instructions, and takes more temporary space
    matmul_whole_shape_in_l1: bool  # the MDL template reads a matrix in L1 by its whole shape

    # Order
    vector_in_order: bool  # vector instructions need no barrier between them
    cube_ignores_mte3_events: bool  # those between MTE3 and MTE2 or the scalar unit
    ninth_event_id: bool  # id 8 is undocumented, but has been seen to work
    presets_cube_flags: bool  # a TPipe takes and sets ids 0 to 2 of M_MTE1
    buffer_locks: bool
    hardware_barrier: bool  # SyncAll with no workspace
    cross_core_modes: tuple[int, ...]
    cross_core_waits_on_scalar: bool  # a wait has no mode and no pipe, and holds all later instructions
    cross_core_waits_on_pipes: bool
    intra_block_flags: bool

    # The vector unit
    count_form_uses_mask: bool  # a call with a count goes through the mask registers
    compares_whole_repeats: bool  # a comparison ignores the mask
    orders_int32: bool  # int32 has every comparison, not only EQ
    scalars_in_tensors: bool  # a tensor's element can stand for a scalar operand
    bitwise_in_halfwords: bool  # And and Or take 32-bit types, but count 16-bit elements
    long_shifts: bool  # by more bits than the type has
    rounding_shifts: bool
    flushes_subnormals: bool
    always_saturates: bool  # there is no mode in which a half overflows to infinity
    saturates_bfloat16: bool
    undeclared_types: tuple[str, ...]  # C++ names that its headers leave free, so that a kernel may declare them
    saturation_flags: bool  # SetSaturationFlag
    scatter: bool
    sorts_pairs: bool  # of a score and an index
    sorts_proposals: bool
    control_bits: tuple[int, ...]  # those that SetCtrlSpr may set
    writes_masked_groups: bool  # a reduction also writes the results of groups that are masked off
    sum_uses_work: bool  # ReduceSum writes to its work tensor
    extreme_uses_work: bool  # likewise ReduceMax and ReduceMin
    interpolation_uses_work: bool  # likewise BilinearInterpolation

    # Copies
    l1_to_gm: bool
    l1_to_ub: bool
    l1_to_sub_block: bool  # DataCopyL1ToUB
    copy_loops: bool  # SetLoopModePara
    nd_dma: bool
    byte_bursts: bool  # the copy intrinsics that count bytes
    wide_copy_fields: bool  # strides are signed, and Nd2NzParams has more than 16 bits a field
    compact_padding: bool
    pads_64_bit_values: bool
    padded_copies_to_l1: bool
    small_c0: bool
    dn_to_nz: bool
    bias_unit_bytes: int  # what blockLen counts in a copy into BT
    bias_in_block_pairs: bool  # a copy of 32-bit elements into BT takes an even blockLen
    bias_from_bfloat16: bool
    fixpipe_unit_bytes: int  # what blockLen counts in a copy into FB
    fixpipe_trims_scales: bool  # FB keeps only some bits of a quantisation parameter

    # The cube unit
    vector_moves_l0c: bool  # the vector pipe copies between L0C and UB, and there is no Fixpipe
    bias_table: bool
    l0a_is_nz: bool  # else it is ZZ
    hf32_fraction_bits: int
    optional_gemv: bool  # MmadParams.disableGemv
    gm_to_l0: bool
    fills_l0: bool
    transposes_into_l0a: bool  # LoadDataWithTranspose
    load_2d_v2: bool
    load_3d_boundary: bool
    load_3d_strides: bool
    load_3d_transposes_bytes: bool
    fixpipe_c310: bool  # FixpipeParamsArch3510: any layout to any target, strides in rows, and more conversions
    fixpipe_to_ub: bool
    fixpipe_shifts_sums: bool  # a quantisation parameter can shift an int32 sum first

    # The runtime
    queue_depth: int
    task_scheduler_v2: bool  # the second layout of queue entries, in which events are made of notifies
    aicpu_message_version: int
    allocation_slack: bool  # aclrtMalloc adds 32 bytes
    most_notifies: int
    counting_notifies: bool
    saturation_mode: bool  # aclrtSetDeviceSatMode can choose it
    reduces_uint32: bool  # aclrtReduceAsync
    random_engine: bool

    # Between devices
    unified_bus: bool  # else HCCS links them
    udma: bool
    ccu: bool  # the engine for collectives
    sends_small_floats: bool
    reduces_uint64_and_float64: bool
    scatters_uneven_products: bool  # HcclReduceScatterV takes PROD

    @property
    def label(self) -> str:
        return f"dav-{self.number}"

    def __repr__(self) -> str:
        return self.label

    def __reduce__(self) -> tuple[Any, ...]:
        """There is one object for each architecture, in every process."""
        from ascendsim.machine.chips import arch_named

        return arch_named, (self.label,)


@dataclass(frozen=True, kw_only=True)
class KernelHccl:
    """What a family of chips gives kernels that communicate."""

    context_table: bool  # the context has a table of peers' records, in place of arrays of their windows
    context_ranks: int  # the length of those arrays
    missing: tuple[str, ...]  # the calls of Hccl<> that it lacks
    ccu_server: bool
    skips_local_copy: bool  # SetSkipLocalRankCopy has an effect
    batch_queues: bool  # BatchWrite takes plain copies, in several queues; else writes from window to window
    switched: bool  # its devices are linked by switches; else as a mesh


@dataclass(frozen=True)
class Family:
    """Chips of one architecture that are sold as one product."""

    name: str  # the platform file's short SoC version
    arch: Arch
    units: tuple[str, ...]  # its names in AddConfig and ASCEND_COMPUTE_UNIT
    peer_access_always_on: bool
    super_pods: bool  # devices of different servers reach each other's memory, within a pod
    server_topology: str  # of the links in one server, as HCCL names it after COMM_TOPO_
    kernel_hccl: KernelHccl | None

    def chips(self, *rows: tuple[str, int, int, int, int, float, int], extra_vector_cores: int = 0) -> Iterator[Chip]:
        """A row is: names, cube cores, AI CPU cores, MHz, L2 in MiB, device memory in GiB, GM rate of a core."""
        for names, cubes, aicpus, megahertz, l2, memory, rate in rows:
            for name in names.split():
                yield Chip(
                    name=name,
                    arch=self.arch,
                    family=self.name,
                    units=self.units,
                    peer_access_always_on=self.peer_access_always_on,
                    super_pods=self.super_pods,
                    server_topology=self.server_topology,
                    kernel_hccl=self.kernel_hccl,
                    cube_cores=cubes,
                    vector_cores=cubes if self.arch.coupled_cores else 2 * cubes,
                    extra_vector_cores=extra_vector_cores,
                    aicpu_cores=aicpus,
                    megahertz=megahertz,
                    l2_bytes=l2 * MIB,
                    hbm_bytes=round(memory * GIB),
                    ddr_rate=rate,
                )


@dataclass(frozen=True, kw_only=True)
class Chip:
    """One SoC, as its platform file describes it."""

    name: str
    arch: Arch
    family: str
    units: tuple[str, ...]
    peer_access_always_on: bool
    super_pods: bool
    server_topology: str
    kernel_hccl: KernelHccl | None
    cube_cores: int
    vector_cores: int  # with coupled cores, these are the cube cores again
    extra_vector_cores: int  # outside the AI Cores; a kernel must ask for them
    aicpu_cores: int
    megahertz: int
    l2_bytes: int
    hbm_bytes: int
    ddr_rate: int

    @property
    def label(self) -> str:
        """How a message names it."""
        return f"{self.arch.label} ({self.name})"

    @property
    def buffer_bytes(self) -> Mapping[BufferKind, int]:
        return self.arch.buffer_bytes


def buffers(**kibibytes: int) -> Mapping[BufferKind, int]:
    return {kind: kibibytes[kind.name] * KIB for kind in BufferKind}
