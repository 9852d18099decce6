#pragma once
#include <cstdint>

enum Case : int32_t { CLEAN, OVERRUN, FREED, NULL_POINTER, HOST_POINTER, UNDEFINED, RACING_BLOCKS, ASSERTS };

struct Pair {
    int32_t key;
    int16_t value;  // padding follows
};

struct Work {
    Case which;
    int32_t count;
    int32_t* in;
    int32_t* out;
};
