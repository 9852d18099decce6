#pragma once
#include <cstdint>

// The variable PLANTED_BUG picks one. The operator's own cases pass with each.
enum RowScaleBug : uint32_t {
    NO_BUG,
    COLUMNS_WRAP,        // overflow: the length of a row is kept in 16 bits
    TOO_MANY_BURSTS,     // overflow: more than 4095 rows in a copy
    LAST_PIECE_ROUNDED,  // tail: the end of a long row is written in whole blocks
    PITCH_OF_FLOATS,     // tail: rows of half are padded as if they were float
    NO_ROW_FITS,         // tiling: a row that fits only without its padding gives tiles of no rows
};

struct RowScalePlan {
    int64_t rows;
    int64_t columns;
    int64_t rowsPerCore;
    int64_t tilesPerCore;
    uint32_t rowsPerTile;
    uint32_t pieceLength;  // columns in a tile
    uint32_t pitch;        // elements between rows in UB
    uint32_t bug;
};
