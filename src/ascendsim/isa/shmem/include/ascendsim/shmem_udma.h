// UDMA's queues, for kernels that make their own work entries. isa/shmem/udma_*.py is the other end.
#pragma once
#include <cstdint>

enum class aclshmemi_udma_opcode_t : uint32_t {
    UDMA_OP_SEND = 0,
    UDMA_OP_WRITE = 3,
    UDMA_OP_WRITE_WITH_IMM = 4,
    UDMA_OP_WRITE_WITH_NOTIFY = 5,
    UDMA_OP_READ = 6,
    UDMA_OP_CAS = 7,
    UDMA_OP_SWAP = 8,
    UDMA_OP_STORE = 9,
    UDMA_OP_LOAD = 10,
    UDMA_OP_FAA = 11,
    UDMA_OP_NOP = 0x11,
};

// The queue arrays are indexed by PE * qp_num + queue, and mem_ptr by PE. There are no receive queues.
struct aclshmemi_aiv_udma_info_t {
    uint32_t qp_num;
    uint64_t sq_ptr, rq_ptr, scq_ptr, rcq_ptr, mem_ptr;
};

struct aclshmemi_udma_wq_ctx_t {
    uint32_t wqn;
    uint64_t buf_addr;
    uint32_t wqe_size, depth, head, tail, db_mode;
    uint64_t db_addr;
    uint32_t sl, wqe_cnt;
    uint64_t amo_addr;
};

struct aclshmemi_udma_cq_ctx_t {
    uint32_t cqn;
    uint64_t buf_addr;
    uint32_t cqe_size, depth, head, tail, db_mode;
    uint64_t db_addr;
};

// What an entry must say to reach a peer's heap, which starts at `addr`.
struct aclshmemi_ubmem_info_t {
    bool token_value_valid;
    uint32_t rmt_jetty_type;
    uint8_t target_hint;
    uint32_t tpn, tid, rmt_token_value, len;
    uint64_t addr, eid_addr;
};

// A work entry is this header, a notify record if its opcode has one, a segment, and an atomic's operands.
struct aclshmemi_sqe_ctx_t {
    uint32_t sqe_bb_idx : 16, flag : 8, : 4, token_en : 1, rmt_jetty_type : 2, owner : 1;
    uint32_t target_hint : 8, opcode : 8, : 6, inline_msg_len : 10;
    uint32_t tp_id : 24, sge_num : 8;
    uint32_t rmt_jetty_or_seg_id : 20, : 12;
    uint64_t rmt_eid_l, rmt_eid_h;
    uint32_t rmt_token_value;
    uint32_t udf_type : 8, reduce_data_type : 4, reduce_opcode : 4, : 16;
    uint64_t rmt_addr;
};

struct aclshmemi_notify_ctx_t {
    uint32_t notify_token_id, notify_token_value;
    uint64_t notify_addr, notify_data, reserved;
};

struct aclshmemi_sge_ctx_t {
    uint32_t len, token_id;
    uint64_t va;
};

struct aclshmemi_jfc_cqe_ctx_t {
    uint32_t : 2, owner : 1, : 1, opcode : 3, : 9, substatus : 8, status : 8;
    uint32_t entry_idx : 16, : 16;
    uint32_t queue_id, tpn, byte_cnt, user_data[2], rmt_eid[4], data[2], inline_data[3];
};

static_assert(sizeof(aclshmemi_sqe_ctx_t) == 48 && sizeof(aclshmemi_jfc_cqe_ctx_t) == 64);
static_assert(sizeof(aclshmemi_udma_wq_ctx_t) == 64 && sizeof(aclshmemi_udma_cq_ctx_t) == 48);
static_assert(sizeof(aclshmemi_ubmem_info_t) == 48);
