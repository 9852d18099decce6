"""dav-2201: Atlas A2 (910B) and Atlas A3 (910_93)."""

from ascendsim.machine.chips.facts import KIB, Arch, CoreKind, Family, buffers

ARCH = Arch(
    # Names
    number=2201,
    compiler_name="dav-c220",
    core_version=220,
    macros={
        CoreKind.CUBE: ("__DAV_CUBE__", "__DAV_C220_CUBE__"),
        CoreKind.VECTOR: ("__DAV_VEC__", "__DAV_C220_VEC__"),
    },
    default_soc="Ascend910B1",
    soc_version="ASCEND910B",
    type_column="dav2201",
    intrinsic_types={
        "mmad": "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8,h322f32,"
        "f32f32f32,f322f32",
        "data_move_l12bt": "u8,s8,f16,u16,s16,f32,s32,u32",
        "data_move_out2l1_nd2nz": "u8,s8,f16,bf16,u16,s16,f32,s32,u32",
        "fix_pipe_l0c2out": "f32,s32,f16",
    },
    # Sizes and rates
    buffer_bytes=buffers(UB=192, L1=512, L0A=64, L0B=64, L0C=128, BT=1, FB=2, SS=0),
    reported_ub_bytes=192 * KIB,
    l2_rate=110,
    slow_vector_rate=128.0,
    float_fractal_cycles=2,
    system_cycles_per_nanosecond=0.05,
    # Ways to program it
    simt=False,
    register_vectors=False,
    c_api_v220=True,
    c_api_c310=False,
    extended_library=False,
    matmul_whole_shape_in_l1=False,
    # Order
    vector_in_order=False,
    ninth_event_id=False,
    buffer_locks=False,
    cross_core_modes=(0, 1, 2),
    cross_core_waits_on_scalar=True,
    cross_core_waits_on_pipes=False,
    intra_block_flags=False,
    # The vector unit
    count_form_uses_mask=True,
    compares_whole_repeats=True,
    orders_int32=False,
    scalars_in_tensors=False,
    bitwise_in_halfwords=True,
    long_shifts=False,
    rounding_shifts=True,
    flushes_subnormals=False,
    saturates_bfloat16=True,
    saturation_flags=True,
    control_bits=(48,),
    writes_masked_groups=False,
    sum_uses_work=False,
    extreme_uses_work=True,
    interpolation_uses_work=True,
    # Copies
    l1_to_gm=True,
    l1_to_ub=False,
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
    l0a_is_nz=False,
    hf32_fraction_bits=11,
    optional_gemv=False,
    gm_to_l0=True,
    fills_l0=True,
    transposes_into_l0a=True,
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
    most_notifies=8192,
    counting_notifies=False,
    saturation_mode=True,
    reduces_uint32=False,
    random_engine=True,
    # Between devices
    unified_bus=False,
    udma=False,
    sends_small_floats=False,
    reduces_uint64_and_float64=False,
    scatters_uneven_products=False,
)

# Names, cube cores, AI CPU cores, MHz, L2 in MiB, device memory in GiB, GM rate of a core.
CHIPS = (
    *Family("Ascend910B", ARCH, units=("ascend910b",), peer_access_always_on=False).chips(
        ("Ascend910B1", 24, 6, 1850, 192, 64, 32),
        ("Ascend910B2", 24, 6, 1800, 192, 64, 32),
        ("Ascend910B2C", 24, 6, 1800, 192, 64, 32),  # HBM size unpublished; that of the B2
        ("Ascend910B3", 20, 6, 1800, 192, 64, 32),
        ("Ascend910B4", 20, 6, 1500, 96, 32, 32),
        ("Ascend910B4-1", 20, 6, 1500, 168, 32, 32),
    ),
    *Family("Ascend910_93", ARCH, units=("ascend910_93",), peer_access_always_on=True).chips(
        ("Ascend910_9362", 20, 6, 1500, 168, 64, 32),
        ("Ascend910_9363", 20, 6, 1500, 168, 32, 32),
        ("Ascend910_9372", 20, 6, 1800, 192, 64, 32),
        ("Ascend910_9381 Ascend910_9382", 24, 6, 1800, 192, 64, 32),
        ("Ascend910_9391 Ascend910_9392", 24, 6, 1850, 192, 64, 32),
    ),
)
