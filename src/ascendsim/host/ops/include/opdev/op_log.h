// Logging and checks for aclnn functions.
#pragma once
#include <string>
#include <unordered_map>

#include "aclnn/opdev/op_errno.h"
#include "ascendsim/operators/log.h"

// op_common/log/log.h has some of these too. As with the vendor's headers, the later one holds.
#undef OP_LOGD
#undef OP_LOGI
#undef OP_LOGW
#undef OP_LOGE
#undef OP_LOGE_WITHOUT_REPORT
#define OP_LOGD(...) ASCENDSIM_LOG(0, DLOG_DEBUG, __VA_ARGS__)
#define OP_LOGI(...) ASCENDSIM_LOG(0, DLOG_INFO, __VA_ARGS__)
#define OP_LOGW(...) ASCENDSIM_LOG(0, DLOG_WARN, __VA_ARGS__)
#define OP_EVENT OP_LOGI
#define OP_LOGE(code, ...) ASCENDSIM_LOG(0, DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(code, ...) ASCENDSIM_LOG(0, DLOG_ERROR, __VA_ARGS__)

#ifndef likely
#define likely(x) __builtin_expect((x), 1)
#define unlikely(x) __builtin_expect((x), 0)
#endif

#define OP_CHECK(condition, log, action) \
    do { \
        if (!(condition)) { \
            log; \
            action; \
        } \
    } while (false)
#define OP_CHECK_NO_RETURN(condition, log) OP_CHECK(condition, log, )
#define CHECK_COND(condition, result, ...) OP_CHECK(condition, OP_LOGE(result, __VA_ARGS__), return result)
#define CHECK_RET(condition, result) \
    OP_CHECK(condition, OP_LOGE(0, "this does not hold: %s", #condition), return result)
#define OP_CHECK_NOTNULL(pointer) CHECK_COND((pointer) != nullptr, ACLNN_ERR_INNER_NULLPTR, "%s is null", #pointer)
#define CHECK_RET_CODE(call, ...) \
    do { \
        const aclnnStatus ascendsimStatus = (call); \
        CHECK_COND(ascendsimStatus == ACLNN_SUCCESS, ascendsimStatus, __VA_ARGS__); \
    } while (false)
