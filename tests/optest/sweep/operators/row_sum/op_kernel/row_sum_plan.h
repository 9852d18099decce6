#pragma once
#include <cstdint>

// The variable PLANTED_BUG picks one. The operator's own cases pass with each.
enum RowSumBug : uint32_t {
    NO_BUG,
    SHORT_TAIL_DROPPED,   // tail: a last chunk of less than a block
    WHOLE_TAIL_DROPPED,   // tail: a last chunk that is whole
    REPEATS_WRAP,         // overflow: more than 255 rows in a tile
    WORK_BUFFER_IGNORED,  // tiling: the longest rows that are thought to fit, do not
    SPARE_ROWS_OVERLAP,   // tiling: cores start at the wrong row, if rows do not divide evenly
};

struct RowSumPlan {
    int64_t columns;
    int64_t rowsPerCore;
    int64_t spareRows;  // the first cores take one more each
    int64_t chunks;     // of a long row
    uint32_t chunkLength;
    uint32_t lastChunkLength;
    uint32_t rowsPerTile;
    uint32_t bug;
};
