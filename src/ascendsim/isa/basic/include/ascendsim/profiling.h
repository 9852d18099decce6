// Marks for the vendor's profilers and debug builds. They have no effect on results, and none on the timeline.
#pragma once
#include "ascendsim/builtins.h"

#define TRACE_START(...)
#define TRACE_STOP(...)
#ifndef ASSERT_MSG
#define ASSERT_MSG(...)
#endif

inline void asc_time_stamp(uint32_t) {}
inline void asc_prof_start() {}
inline void asc_prof_stop() {}
template <pipe_t pipe = PIPE_S> void asc_mark_stamp(uint16_t) {}
template <pipe_t pipe, uint16_t index> void asc_mark_stamp() {}

namespace AscendC {

inline void PrintTimeStamp(uint32_t) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <pipe_t pipe = PIPE_S> void MarkStamp(uint16_t) {}
template <pipe_t pipe, uint16_t index> void MarkStamp() {}

}  // namespace AscendC
