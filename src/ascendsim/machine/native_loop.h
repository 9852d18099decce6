// A loop that step_runner.c can call, besides those of NumPy's ufuncs. It travels in a capsule.
#pragma once
#include <stdint.h>

#define NATIVE_LOOP_CAPSULE "ascendsim.NativeLoop"

enum { kMostOperands = 4 };

typedef struct {
    void (*function)(char** operands, const intptr_t* count, const intptr_t* strides, void* unused);
    enum {
        kMaps,  // one result for each item of the sources
        kLooksUp,  // likewise, but the first operand is a table with an item for each value of the second
        kReduces  // one result for all the items of its source
    } shape;
    int itemSizes[kMostOperands];  // the sources', then the result's, then 0
} NativeLoop;
