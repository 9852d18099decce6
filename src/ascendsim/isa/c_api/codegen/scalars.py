"""Synchronisation, caches, modes and scalar arithmetic: the C API's names for calls that take no buffer."""

from collections.abc import Iterator

from ascendsim.isa.c_api.codegen.forwards import forward, refusal

_ATOMIC_TYPES = {
    "float": "float",
    "float16": "half",
    "bfloat": "bfloat16_t",
    "int": "int32_t",
    "int8": "int8_t",
    "int16": "int16_t",
}
_ROUNDINGS = {"rn": "RINT", "rna": "ROUND", "rd": "FLOOR", "ru": "CEIL"}
_GROUPS = {"inter": 0, "subblock": 1, "block": 2}
_MERGE = (
    "(T* dst, T* const* src, uint8_t repeat, uint16_t length0, uint16_t length1, uint16_t length2, uint16_t length3,"
    " bool suspend, uint8_t valid)"
)
_MERGED = (
    "(dst, src[0], src[1], valid & 4 ? src[2] : src[0], valid & 8 ? src[3] : src[0], repeat,"
    " length0, length1, length2, length3, suspend, valid)"
)
_BOTH_CHIPS = {
    "void asc_init()": "$InitSocState()",
    "void asc_sync()": "pipe_barrier(PIPE_ALL)",
    "void asc_sync_vec()": "pipe_barrier(PIPE_ALL)",
    "void asc_sync_pipe(pipe_t pipe)": "pipe_barrier(pipe)",
    "void asc_sync_mte2(int)": "pipe_barrier(PIPE_MTE2)",
    "void asc_sync_mte3(int)": "pipe_barrier(PIPE_MTE3)",
    "void asc_sync_notify(pipe_t pipe, pipe_t target, int id)": "set_flag(pipe, target, event_t(id))",
    "void asc_sync_wait(pipe_t pipe, pipe_t target, int id)": "wait_flag(pipe, target, event_t(id))",
    **{
        f"void asc_sync_{name}_arrive(pipe_t on, int64_t id)": f"ffts_cross_core_sync(on, {1 | mode << 4} | id << 8)"
        for name, mode in _GROUPS.items()
    },
    "void asc_sync_data_barrier(mem_dsb_t scope)": "dsb(scope)",
    "int64_t asc_get_block_idx()": "get_block_idx()",
    "int64_t asc_get_block_num()": "get_block_num()",
    "int64_t asc_get_sub_block_id()": "get_subblockid()",
    "int64_t asc_get_sub_block_num()": "get_subblockdim()",
    "int64_t asc_get_system_cycle()": "get_sys_cnt()",
    "void asc_set_ffts_base_addr(uint64_t address)": "set_ffts_base_addr(address)",
    "int64_t asc_get_ffts_base_addr()": "get_ffts_base_addr()",
    "void asc_get_arch_ver(uint32_t& version)": "$GetArchVersion(version)",
    "uint64_t asc_get_phy_buf_addr(uint64_t offset)": "offset",
    "constexpr int64_t asc_get_vf_len()": "256",
    "int64_t asc_sflbits(int64_t value)": "$CountBitsCntSameAsSignBit(value)",
    "int64_t asc_ffz(uint64_t value)": "$GetSFFValue<0>(value)",
    "int64_t asc_ffs(uint64_t value)": "$GetSFFValue<1>(value)",
    "int64_t asc_popc(uint64_t value)": "bcnt1(value)",
    "int64_t asc_zero_bits_cnt(uint64_t value)": "bcnt0(value)",
    "int64_t asc_clz(uint64_t value)": "clz(value)",
    "uint64_t asc_set_nthbit(uint64_t bits, int64_t index)": "bits | uint64_t(1) << (index & 63)",
    "uint64_t asc_clear_nthbit(uint64_t bits, int64_t index)": "bits & ~(uint64_t(1) << (index & 63))",
    **{
        f"int32_t asc_float2int32_{suffix}(float value)": f"$ScalarCast<float, int32_t, $RoundMode::CAST_{mode}>(value)"
        for suffix, mode in _ROUNDINGS.items()
    },
    "void asc_store_dev(T* address, std::remove_cv_t<T> value)": "st_dev(value, address, 0)",
    **{
        f"void asc_set_atomic_{kind.lower()}_{suffix}()": f"$SetAtomic{kind}<{cpp}>()"
        for kind in ("Add", "Max", "Min")
        for suffix, cpp in _ATOMIC_TYPES.items()
    },
    "void asc_get_store_atomic_config(asc_store_atomic_config& to)": "to.config = asc_get_store_atomic_config()",
    "int64_t asc_get_program_counter()": "::ascendsim::ReturnAddress()",
    "void asc_set_atomic_none()": "$SetAtomicNone()",
    "void asc_ub_dcci_single(void* address)": "dcci(address, 0, uint64_t($DcciDst::CACHELINE_UB))",
    **{
        f"void asc_dcci_entire_{name.lower()}()": f"dcci(nullptr, 1, uint64_t($DcciDst::CACHELINE_{name}))"
        for name in ("ALL", "UB", "OUT", "ATOMIC")
    },
    "void asc_icache_preload(const void*, int64_t length)": "$ICachePreLoad(length)",
    "int64_t asc_get_icache_preload_status()": "$GetICachePreloadStatus()",
    "void asc_datacache_preload(uint64_t*, int64_t offset)": "$DataCachePreload($GlobalTensor<uint64_t>(), offset)",
    "void asc_set_mask_count()": "$SetMaskCount()",
    "void asc_set_mask_norm()": "$SetMaskNorm()",
    "void asc_set_vector_mask(uint64_t high, uint64_t low)": "$SetVectorMask<half>(high, low)",
    "void asc_set_deq_scale(half scale)": "$SetDeqScale(scale)",
    "void asc_set_deq_scale(float scale, int16_t offset, bool sign)": "$SetDeqScale(scale, offset, sign)",
    "void asc_set_deq_scale(T* tmp, const float* scales, const int16_t* offsets, const bool* signs)": (
        "asc_set_deq_scale(tmp, $VdeqInfo(scales, offsets, signs))"
    ),
    "int64_t asc_get_acc_val()": "::ascendsim::BitsOf($GetAccVal<float>())",
    **{
        f"void asc_get_reduce_{kind}_cnt(T& value, uint32_t& index)": (
            "T bits; $GetReduceRepeatMaxMinSpr(value, bits); index = ::ascendsim::BitsOf(bits)"
        )
        for kind in ("max", "min")
    },
    "void asc_get_vms4_sr(uint16_t* sorted)": "$GetMrgSortResult(sorted[0], sorted[1], sorted[2], sorted[3])",
    **{f"void asc_mrgsort4{sync}{_MERGE}": f"asc_mrgsort4{sync}{_MERGED}" for sync in ("", "_sync")},
    "void asc_set_va_reg(ub_addr8_t name, T* const* at)": (
        "asc_set_va_reg(name, at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7])"
    ),
    "void asc_enable_hf32()": "$SetHF32Mode(true)",
    "void asc_set_fp32_mode()": "$SetHF32Mode(false)",
    "void asc_enable_hf32_trans(uint32_t toward_zero)": "$SetHF32TransMode(toward_zero != 0)",
    "void asc_set_mmad_direction_m()": "$SetMMColumnMajor()",
    "void asc_set_mmad_direction_n()": "$SetMMRowMajor()",
}
_V220 = {
    **{f"void asc_sync_{name}_wait(pipe_t, int64_t id)": "wait_flag_dev(id)" for name in _GROUPS},
    "void asc_dcci_single(void* address)": "dcci(address, 0)",
}
_C310 = {
    **{f"void asc_sync_{name}_wait(pipe_t pipe, int64_t id)": "wait_flag_dev(pipe, id)" for name in _GROUPS},
    "void asc_sync_intra_arrive(pipe_t pipe, uint64_t id)": "set_intra_block(pipe, id)",
    "void asc_sync_intra_wait(pipe_t pipe, uint64_t id)": "wait_intra_block(pipe, id)",
    "void asc_lock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK)": "get_buf(pipe, id, mode)",
    "void asc_unlock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK)": "rls_buf(pipe, id, mode)",
    "void asc_dcci_single(void* address)": "if (ascendsim_thread_rank() < 0) dcci(address, 0)",
    "void asc_ndim_copy_dci()": "$NdDmaDci()",
}
_REFUSED = """asc_get_overflow_status asc_get_phy_stack_base asc_get_smmu_tag_version asc_get_status
    asc_get_sys_virtual_base asc_load_image_to_cbuf asc_load_image_to_cbuf_sync asc_set_l0c2gm_lrelu_alpha
    asc_set_l0c2gm_quant_post asc_set_l0c2gm_relu_alpha asc_set_l3d_rpt_b asc_set_store_atomic_config_v2"""
UNSUPPORTED = _REFUSED.split()


def functions() -> Iterator[str]:
    yield from (forward(*row) for row in _BOTH_CHIPS.items())
    yield "#if ASCENDSIM_HAS_C_API_C310"
    yield from (forward(*row) for row in _C310.items())
    yield "#else"
    yield from (forward(*row) for row in _V220.items())
    yield "#endif"
    yield from map(refusal, UNSUPPORTED)
