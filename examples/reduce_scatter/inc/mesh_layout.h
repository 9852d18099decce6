// What the host and the kernel agree on.
#pragma once
#include <cstdint>

namespace mesh {

constexpr uint32_t MOST_BLOCKS = 8;
constexpr uint64_t ALIGNMENT = 32;

// A rank's context: the flags of each block, each in a cache line of its own, then a Peer for each rank.
constexpr uint64_t READY = 0, DONE = 512, FLAGS_PER_BLOCK = 1024, FLAG_BYTES = MOST_BLOCKS * FLAGS_PER_BLOCK;

struct Peer {
    uint64_t staging, context;
};

struct Call {
    uint64_t send, recv, sliceBytes, context, stagingBytes;
    uint32_t rank, ranks, dataType, op;
};

}  // namespace mesh
