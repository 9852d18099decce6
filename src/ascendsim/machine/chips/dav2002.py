"""dav-2002: the 310P, of the Atlas 300I and 300V inference cards."""

from ascendsim.machine.chips.facts import GIB, KIB, MIB, Arch, Calls, CoreKind, Family, buffers

_MISSING = """
    DataCopyPad SetPadValue Copy Gatherb ShiftLeft ShiftRight SetAtomicMax SetAtomicMin GetReduceRepeatSumSpr GetAccVal
    GetSystemCycle DataSyncBarrier GetICachePreloadStatus ReadGmByPassDCache WriteGmByPassDCache SetCtrlSpr GetCtrlSpr
    ResetCtrlSpr CrossCoreSetFlag CrossCoreWaitFlag ffts_cross_core_sync GroupArrive GroupWait Fixpipe SetFixPipeConfig
    SetFixpipeNz2ndFlag SetFixpipePreQuantFlag SetHF32Mode SetHF32TransMode LoadDataWithTranspose LoadDataWithSparse
    MmadWithSparse SetLoadDataRepeat MatmulSetHF32 MatmulSetSparseIndex MatmulIterateNBatch MatmulGetBatchTensorC
"""
_CALLS = Calls(
    missing_groups=("c_api", "shmem"),
    missing=_MISSING.split(),
    missing_in_library=("SoftmaxFlashV3",),
    missing_types=(
        "bfloat16",
        "int64",
    ),
    fewer_types={
        "Cast": ("float16 int4", "float32 int16", "int16 float32", "float32 float32"),
        **dict.fromkeys(("Compare", "Compares", "CompareScalar"), ("int32",)),
        **dict.fromkeys(("SetAtomicAdd", "SetAtomicType"), ("int8", "int32")),
        **dict.fromkeys(("Mmad", "Matmul"), ("float32 float32 float32",)),
        "Scatter": ("int16", "int32"),
    },
    more_types={"Mmad": ("int32 uint8 int8", "int32 uint8 uint8")},
    cast_modes={
        **dict.fromkeys(("float16 int16", "int4 float16", "float32 int32"), ("NONE",)),
        **dict.fromkeys(("int8 float16", "uint8 float16"), ("NONE", "FLOOR", "CEIL", "ROUND", "TRUNC")),
        "int16 float16": ("RINT",),
        "float16 float32": ("NONE", "ODD"),
    },
)

ARCH = Arch(
    # Names
    number=2002,
    compiler_name="dav-m200",
    core_version=200,
    macros={CoreKind.VECTOR: ("__DAV_M200__",)},
    default_soc="Ascend310P3",
    soc_version="ASCEND310P",
    type_column="dav2201",
    intrinsic_types={
        "mmad": "s32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,u8,s8,f162f16,f162f32,"
        "f16u2,u8s8,b8u2,s4,u32u8u8",
        "data_move_l0c2ub": "f16,u16,s16,f32,s32,u32",
    },
    calls=_CALLS,
    # Cores
    coupled_cores=True,
    positions={"CO2": "VECOUT", "C1": "VECIN", "C2": "CO1"},
    # Sizes and rates
    buffer_bytes=buffers(UB=256, L1=1024, L0A=64, L0B=64, L0C=256, BT=0, FB=0, SS=0),
    vector_local_bytes=248 * KIB,
    reported_ub_bytes=256 * KIB,
    upper_reserves={},
    message_reserve_bytes=0,
    library_workspace_bytes=2 * MIB,
    l2_rate=114,
    slow_vector_rate=128.0,
    float_fractal_cycles=2,
    system_cycles_per_nanosecond=0.05,
    # Ways to program it
    simt=False,
    register_vectors=False,
    c_api_v220=False,
    c_api_c310=False,
    extended_library=False,
    older_library=True,
    matmul_whole_shape_in_l1=False,
    # Order
    vector_in_order=False,
    cube_ignores_mte3_events=False,
    ninth_event_id=False,
    presets_cube_flags=False,
    buffer_locks=False,
    hardware_barrier=False,
    cross_core_modes=(),
    cross_core_waits_on_scalar=False,
    cross_core_waits_on_pipes=False,
    intra_block_flags=False,
    # The vector unit
    count_form_uses_mask=True,
    compares_whole_repeats=True,
    orders_int32=False,
    scalars_in_tensors=False,
    bitwise_in_halfwords=False,
    long_shifts=False,
    rounding_shifts=False,
    flushes_subnormals=False,
    always_saturates=True,
    saturates_bfloat16=False,
    undeclared_types=("bfloat16_t", "complex32", "complex64"),
    saturation_flags=False,
    scatter=True,
    sorts_pairs=False,
    sorts_proposals=True,
    control_bits=(),
    writes_masked_groups=False,
    sum_uses_work=False,
    extreme_uses_work=True,
    interpolation_uses_work=True,
    # Copies
    l1_to_gm=False,
    l1_to_ub=True,
    l1_to_sub_block=False,
    copy_loops=False,
    nd_dma=False,
    byte_bursts=False,
    wide_copy_fields=False,
    compact_padding=False,
    pads_64_bit_values=False,
    padded_copies_to_l1=False,
    small_c0=False,
    dn_to_nz=False,
    bias_unit_bytes=64,
    bias_in_block_pairs=False,
    bias_from_bfloat16=False,
    fixpipe_unit_bytes=128,
    fixpipe_trims_scales=False,
    # The cube unit
    vector_moves_l0c=True,
    bias_table=False,
    l0a_is_nz=False,
    hf32_fraction_bits=11,
    optional_gemv=False,
    gm_to_l0=True,
    fills_l0=True,
    transposes_into_l0a=False,
    load_2d_v2=False,
    load_3d_boundary=True,
    load_3d_strides=False,
    load_3d_transposes_bytes=False,
    fixpipe_c310=False,
    fixpipe_to_ub=False,
    fixpipe_shifts_sums=True,
    # The runtime
    queue_depth=2048,
    task_scheduler_v2=False,
    aicpu_message_version=0,
    allocation_slack=True,
    most_notifies=1024,
    counting_notifies=False,
    saturation_mode=True,
    reduces_uint32=False,
    random_engine=False,
    # Between devices
    unified_bus=False,
    udma=False,
    ccu=False,
    sends_small_floats=False,
    reduces_uint64_and_float64=False,
    scatters_uneven_products=False,
)

# Names, cube cores, AI CPU cores, MHz, L2 in MiB, device memory in GiB, GM rate of a core.
_FAMILY = Family(
    "Ascend310P",
    ARCH,
    units=("ascend310p",),
    peer_access_always_on=False,
    super_pods=False,
    server_topology="310P",
    kernel_hccl=None,
)
_MEMORY = 24e9 / GIB
CHIPS = (
    *_FAMILY.chips(("Ascend310P1", 10, 8, 1060, 16, _MEMORY, 17), extra_vector_cores=8),
    *_FAMILY.chips(
        ("Ascend310P3", 8, 7, 1060, 16, _MEMORY, 17),
        ("Ascend310P5", 8, 8, 800, 16, _MEMORY, 17),
        ("Ascend310P7", 8, 8, 550, 16, _MEMORY, 17),
        extra_vector_cores=7,
    ),
)
