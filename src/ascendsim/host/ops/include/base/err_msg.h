// Error reports of host code. They join the errors of the log.
#pragma once
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/dlog_pub.h"

namespace ascendsim {
namespace operators {

inline int32_t Report(const char* format, ...)
{
    va_list values;
    va_start(values, format);
    if (!HasJustLogged()) Log(DLOG_ERROR, format, values);
    va_end(values);
    HasJustLogged() = false;
    return 0;
}

// The vendor's library has a sentence for each code. This gives the code with its values.
inline int32_t ReportValues(const char* code, const std::vector<const char*>& keys = {},
                            const std::vector<const char*>& values = {})
{
    std::string text = code;
    for (size_t i = 0; i < keys.size() && i < values.size(); ++i) text = text + ", " + keys[i] + ": " + values[i];
    return Report("%s", text.c_str());
}

}  // namespace operators
}  // namespace ascendsim

#define REPORT_INNER_ERR_MSG(code, ...) (void)::ascendsim::operators::Report(__VA_ARGS__)
#define REPORT_USER_DEFINED_ERR_MSG REPORT_INNER_ERR_MSG
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
#define REPORT_PREDEFINED_ERR_MSG(...) ::ascendsim::operators::ReportValues(__VA_ARGS__)
#define REG_FORMAT_ERROR_MSG(sentences, length) static_assert(true, "")
