// Between the device library and the lane library, which is built and loaded only once a program needs it.
#pragma once
#include <cstdint>
#include <vector>

namespace ascendsim::lanes {
struct Shadows;
}

namespace ascendsim::device {

constexpr uint32_t kUnknownExtent = 1 << 18;  // reaches past the end of UB
constexpr int kMemoryRoutines = 16;  // the first operations of isa/reg/table.py, which alone need a path

struct Extent {
    uint64_t start, end;
};

// What outlasts one function.
struct CoreRegisters {
    std::vector<Extent>* extents;  // the tensors and arrays whose addresses the kernel has taken
    uint64_t count, squeezed;  // the AR register, and what the latest Squeeze added to it
};

struct RegisterCall {
    // From Python; see executor/register_functions.py.
    uint64_t ub, ubBytes, control, mask[2];
    uint64_t hasQuickWay;  // see whole.h
    void (*run)(RegisterCall& call, uint64_t word, const uint64_t* operands, uint64_t pc, uint64_t path);
    void (*noteScalar)(RegisterCall& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc);
    const uint64_t* undefinedEdges;  // where UB's undefined ranges start and end, as the function starts
    uint64_t edgeCount;

    uint64_t serial, heldBackAt;
    bool checked, storedUndefined;
    uint8_t* undefined;  // a byte for each of UB's, all ones if that is undefined; null if none is followed
    lanes::Shadows* shadows;
    CoreRegisters* core;
    void (*touch)(const void* address, uint64_t size, uint64_t flags, uint64_t pc);
    void (*report)(uint64_t problem, uint64_t pc, uint64_t otherPc, uint64_t address, uint64_t size, uint64_t detail);
};

}  // namespace ascendsim::device
