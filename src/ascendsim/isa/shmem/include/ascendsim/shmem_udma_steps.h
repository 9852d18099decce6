// The steps around a hand-made UDMA entry, under the vendor's names. They are kernel code, and checked like it.
#pragma once
#include "ascendsim/shmem_udma.h"

// Writes back and drops every cache line that the bytes touch.
ASCENDSIM_INLINE void dcci_cachelines(uint8_t* addr, uint64_t length)
{
    constexpr uint64_t LINE = 64;
    uint64_t start = reinterpret_cast<uint64_t>(addr);
    for (uint64_t at = start; at < start + length; at = (at / LINE + 1) * LINE) {
        AscendC::GlobalTensor<uint8_t> line;
        line.SetGlobalBuffer(reinterpret_cast<uint8_t*>(at));
        AscendC::DataCacheCleanAndInvalid<uint8_t, AscendC::CacheLine::SINGLE_CACHE_LINE,
                                          AscendC::DcciDst::CACHELINE_OUT>(line);
    }
}

ASCENDSIM_INLINE aclshmemi_udma_qp_table_t* aclshmemi_udma_active_table(aclshmemi_aiv_udma_info_t* udma_info)
{
    return &udma_info->direct;
}

// As in the vendor's build without relays, the second PE has no effect.
ASCENDSIM_INLINE uint32_t aclshmemi_udma_compute_slot(uint32_t pe, uint32_t = ~0u) { return pe; }

ASCENDSIM_INLINE aclshmemi_udma_wq_ctx_t* aclshmemi_udma_get_qp_ctx(aclshmemi_aiv_udma_info_t* udma_info, uint32_t slot,
                                                                    uint32_t qp_idx)
{
    return reinterpret_cast<aclshmemi_udma_wq_ctx_t*>(udma_info->direct.sq_ptr) + slot * udma_info->qp_num + qp_idx;
}

ASCENDSIM_INLINE void aclshmemi_udma_post_send_update_info(uint32_t cur_head, aclshmemi_udma_wq_ctx_t* qp_ctx_entry)
{
    qp_ctx_entry->head = cur_head;
    st_dev(cur_head, reinterpret_cast<uint32_t*>(qp_ctx_entry->db_addr), 0);
}

// Waits until the queue has given `idx` completions in all. A failed one ends it, with its status * 256 + substatus.
ASCENDSIM_INLINE uint32_t aclshmemi_udma_poll_cq(uint32_t slot, uint32_t qp_idx, uint32_t idx)
{
    aclshmemi_aiv_udma_info_t* info = aclshmemi_udma_qp_info_fetch();
    auto* queue = reinterpret_cast<aclshmemi_udma_cq_ctx_t*>(info->direct.scq_ptr) + slot * info->qp_num + qp_idx;
    if (idx == 0) return 0;
    for (uint32_t next = queue->tail, depth = queue->depth; next != idx; ++next) {
        auto* completion = reinterpret_cast<uint32_t*>(queue->buf_addr + next % depth * queue->cqe_size);
        uint32_t word;
        do {
            dcci_cachelines(reinterpret_cast<uint8_t*>(completion), sizeof word);
            word = *completion;
        } while ((word >> 2 & 1) == next / depth % 2);  // the owner bit of the lap before
        if (word >> 16) return word >> 16;
    }
    queue->tail = aclshmemi_udma_get_qp_ctx(info, slot, qp_idx)->tail = idx;
    st_dev(idx & 0xFFFFFF, reinterpret_cast<uint32_t*>(queue->db_addr), 0);
    return 0;
}
