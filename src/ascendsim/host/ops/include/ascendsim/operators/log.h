// The log of host code. Errors go to the machine, which shows them if the operator's call then fails.
#pragma once
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "ascendsim/operator_calls.h"

#ifndef DLOG_DEBUG
#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#endif
#define DLOG_NULL 4
#define DLOG_EVENT 0x10

namespace ascendsim {
namespace operators {

// The lowest level that is printed, under the vendor's two variables.
inline int PrintedLevel()
{
    static const int lowest = [] {
        const char* prints = std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT");
        const char* level = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
        return !prints || *prints != '1' ? DLOG_NULL : level ? std::atoi(level) : DLOG_ERROR;
    }();
    return lowest;
}

// Most error macros both log and report one text, and the user needs it once.
inline bool& HasJustLogged()
{
    static thread_local bool has = false;
    return has;
}

inline void Log(int level, const char* format, va_list values)
{
    char text[2048];
    std::vsnprintf(text, sizeof text, format, values);
    const char* const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if (level >= PrintedLevel() && level <= DLOG_ERROR) std::printf("[%s] OP: %s\n", names[level], text);
    if (level == DLOG_ERROR) ascendsimLogError(text), HasJustLogged() = true;
}

}  // namespace operators
}  // namespace ascendsim

extern "C" inline int32_t CheckLogLevel(int32_t, int32_t level)
{
    return level == DLOG_ERROR || (level >= ascendsim::operators::PrintedLevel() && level < DLOG_ERROR);
}
extern "C" inline void DlogRecord(int32_t, int32_t level, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    ascendsim::operators::Log(level, format, values);
    va_end(values);
}
extern "C" inline int32_t AlogCheckDebugLevel(uint32_t module, int32_t level) { return CheckLogLevel(module, level); }

#define DLOG_TYPE_DEBUG 0
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define ASCENDSIM_LOG(module, level, format, ...) \
    do { \
        if (CheckLogLevel(module, level)) \
            DlogRecord(module, level, "[%s:%d] " format, __FILE__, __LINE__, ##__VA_ARGS__); \
    } while (0)
#define dlog_debug(module, ...) ASCENDSIM_LOG(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) ASCENDSIM_LOG(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) ASCENDSIM_LOG(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) ASCENDSIM_LOG(module, DLOG_ERROR, __VA_ARGS__)
