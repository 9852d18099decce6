// Registers as both a kernel and the lane library see them. Built programs depend on these layouts and numbers.
#pragma once
#include <cstdint>

namespace ascendsim::lanes {

constexpr int kPair = 128;  // added to an element type's code: two registers, of low halves and of high halves
enum Flags { kMerges = 1, kKeepsSubnormals = 2, kScalar = 4 };

struct alignas(32) Register {
    uint8_t bytes[256];
    uint64_t home = 0;  // where it was last written, which names it in copies; until then the rest means nothing
    uint64_t after;  // the time of the latest load that it depends on
    uint32_t undefined;  // names the pattern of its undefined bytes, or is 0
    uint32_t from : 24;  // its load's offset in UB; that footprint grows as lanes are used
    uint32_t unit : 8;  // by this many bytes at least, which is an element of the load
    uint64_t pc;  // of that load
    uint16_t span, inside, seen;  // bytes that it loaded, or 0; those within their buffer; its own bytes used so far
    uint16_t good;  // from here on its bytes stem from the load at `pc`, past the end of a buffer
};

struct Mask {
    uint64_t bits[4];  // one for each byte of a register; an element goes by its first
    uint64_t after;
};

// Holds back the end of an unaligned store, up to the next multiple of 32 bytes.
struct Unaligned {
    uint8_t bytes[32];
    uint64_t address, home, after, pc;
    uint32_t count = 0;
    bool primed = false;
};

struct Address {
    int32_t offset = 0;
    uint32_t step = 0;  // of the innermost loop; both in bytes
};

}  // namespace ascendsim::lanes

namespace AscendC::Reg {

enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskDist { DIST_NORM, DIST_US = 1, DIST_DS = 2, DIST_PACK = 1 };
enum class LoadDist {
    DIST_NORM,
    DIST_BRC_B8,
    DIST_BRC_B16,
    DIST_BRC_B32,
    DIST_US_B8 = 6,
    DIST_US_B16,
    DIST_DS_B8,
    DIST_DS_B16,
    DIST_DINTLV_B8 = 11,
    DIST_DINTLV_B16,
    DIST_UNPACK_B8,
    DIST_UNPACK_B16,
    DIST_BLK,
    DIST_E2B_B16,
    DIST_E2B_B32,
    DIST_UNPACK_B32,
    DIST_DINTLV_B32,
    DIST_UNPACK4_B8
};
enum class StoreDist {
    DIST_NORM_B8,
    DIST_NORM_B16,
    DIST_NORM_B32,
    DIST_FIRST_ELEMENT_B8,
    DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16,
    DIST_PACK_B32,
    DIST_INTLV_B8,
    DIST_INTLV_B16,
    DIST_PACK_B64,
    DIST_INTLV_B32,
    DIST_PACK4_B32,
    DIST_NORM = 16
};

}  // namespace AscendC::Reg
