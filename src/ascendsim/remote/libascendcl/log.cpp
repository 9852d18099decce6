// The log's functions, for programs that declare them without the header.
#include <cstdint>

extern "C" __attribute__((visibility("default"))) int32_t CheckLogLevel(int32_t module, int32_t level);
extern "C" __attribute__((visibility("default"))) void DlogRecord(int32_t, int32_t level, const char* format, ...);

#include "../../host/ops/include/ascendsim/operators/log.h"

// Taking the address of an inline function makes the library define it.
__attribute__((used)) static const auto kCheckLogLevel = CheckLogLevel;
__attribute__((used)) static const auto kDlogRecord = DlogRecord;

extern "C" void DlogFlush() { std::fflush(stdout); }
