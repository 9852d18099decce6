// The log of AI CPU operators. Errors are printed. The other levels are ignored.
#pragma once
#include <cstdarg>
#include <cstdint>
#include <cstdio>

#define LOG_FUNC_VISIBILITY
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, AICPU = 36, RUN_LOG_MASK = 0x01000000 };

extern "C" __attribute__((weak)) int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }
extern "C" __attribute__((weak)) void DlogRecord(int32_t module, int32_t level, const char* format, ...)
{
    if (!CheckLogLevel(module, level)) return;
    va_list values;
    va_start(values, format);
    std::printf("[ERROR] AICPU: "), std::vprintf(format, values), std::printf("\n"), std::fflush(stdout);
    va_end(values);
}

#define ASCENDSIM_AICPU_LOG(module, level, format, ...) \
    do { \
        if (CheckLogLevel(module, level)) \
            DlogRecord(module, level, "[%s:%d] " format, __FILE__, __LINE__, ##__VA_ARGS__); \
    } while (0)
#define dlog_debug(module, ...) ASCENDSIM_AICPU_LOG(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) ASCENDSIM_AICPU_LOG(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) ASCENDSIM_AICPU_LOG(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) ASCENDSIM_AICPU_LOG(module, DLOG_ERROR, __VA_ARGS__)
#define CUST_KERNEL_LOG_DEBUG(ctx, ...) dlog_debug(AICPU, __VA_ARGS__)
#define CUST_KERNEL_LOG_INFO(ctx, ...) dlog_info(AICPU, __VA_ARGS__)
#define CUST_KERNEL_LOG_WARNING(ctx, ...) dlog_warn(AICPU, __VA_ARGS__)
#define CUST_KERNEL_LOG_ERROR(ctx, ...) dlog_error(AICPU, __VA_ARGS__)
