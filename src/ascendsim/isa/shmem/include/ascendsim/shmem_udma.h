// UDMA's queues, for kernels that make their own work entries. isa/shmem/udma_*.py is the other end.
// Names and layouts are the vendor's.
#pragma once
#include <cstdint>

namespace shm {
constexpr uint32_t UDMA_SQ_BASKBLK_CNT = 32768, UDMA_CQ_DEPTH_DEFAULT = 32768;  // the depths of the two rings
constexpr uint32_t UDMA_MAX_SQE_BB_NUM = 4, UDMA_SQ_DEPTH_DEFAULT = UDMA_SQ_BASKBLK_CNT / UDMA_MAX_SQE_BB_NUM;
}  // namespace shm

enum class aclshmemi_udma_opcode_t : uint32_t {
    UDMA_OP_SEND = 0,
    UDMA_OP_SEND_WITH_IMM = 1,
    UDMA_OP_SEND_WITH_INV = 2,
    UDMA_OP_WRITE = 3,
    UDMA_OP_WRITE_WITH_IMM = 4,
    UDMA_OP_WRITE_WITH_NOTIFY = 5,
    UDMA_OP_READ = 6,
    UDMA_OP_CAS = 7,
    UDMA_OP_ATOMIC_SWAP = 8,
    UDMA_OP_ATOMIC_STORE = 9,
    UDMA_OP_ATOMIC_LOAD = 10,
    UDMA_OPCODE_FAA = 11,
    UDMA_OP_WRITE_WITH_REDUCE = 16,  // never in an entry
    UDMA_OPCODE_NOP = 17,
};

enum class aclshmemi_udma_db_mode_t : int32_t { INVALID_DB = -1, HW_DB = 0, SW_DB = 1 };

// The queue arrays are indexed by PE * qp_num + queue, and mem_ptr by PE. There are no receive queues.
struct aclshmemi_udma_qp_table_t {
    uint64_t sq_ptr, rq_ptr, scq_ptr, rcq_ptr, mem_ptr;
};

// No PE relays for another, so only `direct` has a meaning.
struct aclshmemi_aiv_udma_info_t {
    uint32_t qp_num;
    union {
        aclshmemi_udma_qp_table_t direct, relay;
    };
};

struct aclshmemi_udma_wq_ctx_t {
    uint32_t wqn;
    uint64_t buf_addr;
    uint32_t wqe_size, depth, head, tail;
    aclshmemi_udma_db_mode_t db_mode;
    uint64_t db_addr;
    uint32_t sl, wqe_cnt;
    uint64_t amo_addr;
};

struct aclshmemi_udma_cq_ctx_t {
    uint32_t cqn;
    uint64_t buf_addr;
    uint32_t cqe_size, depth, head, tail;
    aclshmemi_udma_db_mode_t db_mode;
    uint64_t db_addr;
};

// What an entry must say to reach a peer's heap, which starts at `addr`.
struct aclshmemi_ubmem_info_t {
    bool token_value_valid;
    uint32_t rmt_jetty_type : 2;
    uint8_t target_hint;
    uint32_t tpn, tid, rmt_token_value, len;
    uint64_t addr, eid_addr;
};

// A work entry is this header, a notify record if its opcode has one, a segment, and an atomic's operands.
struct aclshmemi_sqe_ctx_t {
    uint32_t sqe_bb_idx : 16, flag : 8, rsv0 : 3, nf : 1, token_en : 1, rmt_jetty_type : 2, owner : 1;
    uint32_t target_hint : 8, opcode : 8, rsv1 : 6, inline_msg_len : 10;
    uint32_t tp_id : 24, sge_num : 8;
    uint32_t rmt_jetty_or_seg_id : 20, rsv2 : 12;
    uint64_t rmt_eid_l, rmt_eid_h;
    uint32_t rmt_token_value;
    uint32_t udf_type : 8, reduce_data_type : 4, reduce_opcode : 4, rsv3 : 16;
    uint32_t rmt_addr_l_or_token_id, rmt_addr_h_or_token_value;
};

struct aclshmemi_notify_ctx_t {
    uint32_t notify_token_id : 20, rsv : 12;
    uint32_t notify_token_value, notify_addr_l, notify_addr_h, notify_data_l, notify_data_h, rsv2[2];
};

struct aclshmemi_sge_ctx_t {
    uint32_t len, token_id;
    uint64_t va;
};

struct aclshmemi_jfc_cqe_ctx_t {
    uint32_t s_r : 1, is_jetty : 1, owner : 1, inline_en : 1, opcode : 3, fd : 1, rsv : 8, substatus : 8, status : 8;
    uint32_t entry_idx : 16, local_num_l : 16;
    uint32_t local_num_h : 4, rmt_idx : 20, rsv1 : 8;
    uint32_t tpn : 24, rsv2 : 8;
    uint32_t byte_cnt, user_data_l, user_data_h, rmt_eid[4], data_l, data_h, inline_data[3];
};

static_assert(sizeof(aclshmemi_sqe_ctx_t) == 48 && sizeof(aclshmemi_jfc_cqe_ctx_t) == 64);
static_assert(sizeof(aclshmemi_udma_wq_ctx_t) == 64 && sizeof(aclshmemi_udma_cq_ctx_t) == 48);
static_assert(sizeof(aclshmemi_ubmem_info_t) == 40 && sizeof(aclshmemi_notify_ctx_t) == 32);
