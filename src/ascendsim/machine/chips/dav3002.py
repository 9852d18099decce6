"""dav-3002: the 310B, of the Atlas 200I A2 and developer boards such as the Orange Pi AIpro."""

from ascendsim.machine.chips.facts import KIB, MIB, Arch, Calls, CoreKind, Family, buffers

# The reference marks more calls as unsupported. Those that the vendor's headers implement all the same are left in.
_MISSING = """
    AddDeqRelu CastDeq CastDequant SetDeqScale ScalarCast BilinearInterpolation GetCmpMask SetCmpMask
    GetReduceRepeatSumSpr GetAccVal GetReduceRepeatMaxMinSpr GetReduceMaxMinCount SetPadValue SetAtomicMax SetAtomicMin
    GetArchVersion Trap ICachePreLoad GetICachePreloadStatus ReadGmByPassDCache WriteGmByPassDCache SetCtrlSpr
    GetCtrlSpr ResetCtrlSpr SyncAll InitDetermineComputeWorkspace WaitPreBlock NotifyNextBlock CrossCoreSetFlag
    CrossCoreWaitFlag ffts_cross_core_sync GroupArrive GroupWait LoadDataWithSparse MmadWithSparse MatmulSetSparseIndex
    MatmulIterateNBatch MatmulGetBatchTensorC
"""
_MISSING_IN_LIBRARY = """
    AdjustSoftMaxRes LogSoftMax SoftmaxFlashV3 GroupNorm LayerNormGrad BroadcastMatrix Power Select SelectWithBytesMask
    Transpose
"""
_CALLS = Calls(
    missing_groups=("c_api", "shmem"),
    missing=_MISSING.split(),
    missing_in_library=_MISSING_IN_LIBRARY.split(),
    missing_types=("int4",),
    fewer_types={
        **dict.fromkeys(("AddRelu", "SubRelu"), ("int16",)),
        **dict.fromkeys(("AddReluCast", "SubReluCast"), ("int8 int16",)),
        **dict.fromkeys(("SetAtomicAdd", "SetAtomicType"), ("int8", "bfloat16")),
        "Cast": ("float16 int32",),
        "Compare": ("int32",),
        "MulAddDst": ("float32 float16",),
    },
    more_types={
        "Abs": ("int16", "int32"),
        "MulAddDst": ("int16 int16", "uint16 uint16", "int32 int32", "uint32 uint32"),
        **dict.fromkeys(("Compares", "CompareScalar"), ("int16", "uint16", "uint32")),
        **dict.fromkeys(("Gather", "Scatter"), ("int8", "uint8")),
        "Mmad": ("int32 int4 int4",),
    },
    cast_modes={},
)

ARCH = Arch(
    # Names
    number=3002,
    compiler_name="dav-m300",
    core_version=300,
    macros={CoreKind.VECTOR: ("__DAV_M300__",)},
    default_soc="Ascend310B4",
    soc_version="ASCEND310B",
    type_column="dav2201",
    intrinsic_types={
        "mmad": "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4",
        "data_move_l12bt": "u8,s8,f16,u16,s16,f32,s32,u32",
        "data_move_out2l1_nd2nz": "u8,s8,f16,bf16,u16,s16,f32,s32,u32",
        "fix_pipe_l0c2out": "f32,s32,f16",
        "fix_pipe_l0c2ub": "f32,s32,f16",
    },
    calls=_CALLS,
    # Cores
    coupled_cores=True,
    positions={"CO2": "VECOUT"},
    # Sizes and rates
    buffer_bytes=buffers(UB=256, L1=1024, L0A=64, L0B=64, L0C=128, BT=1, FB=2, SS=0),
    vector_local_bytes=184 * KIB,
    reported_ub_bytes=248 * KIB,
    upper_reserves={},
    message_reserve_bytes=0,
    library_workspace_bytes=2 * MIB,
    l2_rate=256,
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
    vector_in_order=True,
    cube_ignores_mte3_events=False,
    ninth_event_id=False,
    presets_cube_flags=True,
    buffer_locks=False,
    hardware_barrier=False,
    cross_core_modes=(),
    cross_core_waits_on_scalar=False,
    cross_core_waits_on_pipes=False,
    intra_block_flags=False,
    # The vector unit
    count_form_uses_mask=False,
    compares_whole_repeats=False,
    orders_int32=True,
    scalars_in_tensors=False,
    bitwise_in_halfwords=False,
    long_shifts=False,
    rounding_shifts=True,
    flushes_subnormals=False,
    always_saturates=True,
    saturates_bfloat16=True,
    undeclared_types=("complex32", "complex64"),
    saturation_flags=False,
    scatter=True,
    sorts_pairs=True,
    sorts_proposals=False,
    control_bits=(),
    writes_masked_groups=True,
    sum_uses_work=False,
    extreme_uses_work=True,
    interpolation_uses_work=True,
    # Copies
    l1_to_gm=True,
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
    vector_moves_l0c=False,
    bias_table=True,
    l0a_is_nz=False,
    hf32_fraction_bits=11,
    optional_gemv=False,
    gm_to_l0=True,
    fills_l0=True,
    transposes_into_l0a=True,
    load_2d_v2=False,
    load_3d_boundary=False,
    load_3d_strides=False,
    load_3d_transposes_bytes=False,
    fixpipe_c310=False,
    fixpipe_to_ub=True,
    fixpipe_shifts_sums=True,
    # The runtime
    queue_depth=2048,
    task_scheduler_v2=False,
    aicpu_message_version=0,
    allocation_slack=True,
    most_notifies=8192,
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
# Only the B1's file gives a size of memory, which the others take too.
CHIPS = (
    *Family(
        "Ascend310B",
        ARCH,
        units=("ascend310b",),
        peer_access_always_on=False,
        super_pods=False,
        server_topology="1DMESH",
        kernel_hccl=None,
    ).chips(
        ("Ascend310B1 Ascend310B2 Ascend310B3", 1, 4, 1224, 4, 32, 17),
        ("Ascend310B4", 1, 4, 500, 4, 32, 8),
    ),
)
