// What the host hands the AI CPU kernel.
#pragma once
#include <cstdint>

constexpr uint32_t MOST_RANKS = 8;

// Notifies: of the main thread and the stream's thread; and of each channel.
constexpr uint32_t START = 0, FINISH = 0;
constexpr uint32_t STAGED = 0, TAKEN = 1;

struct Link {
    uint64_t thread, channel;
    char* staging;
};

struct AllGatherCall {
    char commName[128];
    const char* send;
    char* recv;
    uint64_t bytes, stagingBytes;  // that each rank sends, and that it can stage at once
    uint64_t streamThread;
    uint32_t rank, ranks;
    Link links[MOST_RANKS];  // by rank; the rank's own has the main thread and no channel
};
