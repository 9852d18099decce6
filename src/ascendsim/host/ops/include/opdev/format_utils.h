#pragma once
#include "opdev/common_types.h"

namespace op {

inline bool IsPrivateFormat(Format format) { return ascendsim::IsPrivateFormat(format); }
inline Format ToFormat(const std::string& name) { return ge::TypeUtils::SerialStringToFormat(name); }
inline ge::AscendString ToString(Format format) { return ge::TypeUtils::FormatToAscendString(format); }
inline Format ToOpFormat(aclFormat format) { return format == ACL_FORMAT_UNDEFINED ? ge::FORMAT_MAX : Format(format); }
inline aclFormat ToAclFormat(Format format)
{
    return format == ge::FORMAT_MAX ? ACL_FORMAT_UNDEFINED : aclFormat(format);
}

// These take a Format, so that they are chosen over ge's, which take a number.
inline Format GetPrimaryFormat(Format format) { return Format(ge::GetPrimaryFormat(format)); }
inline int32_t GetSubFormat(Format format) { return ge::GetSubFormat(format); }
inline int32_t GetPrimaryFormat(int32_t format) { return ge::GetPrimaryFormat(format); }
inline int32_t GetSubFormat(int32_t format) { return ge::GetSubFormat(format); }
inline bool HasSubFormat(int32_t format) { return ge::HasSubFormat(format); }
inline bool HasC0Format(int32_t format) { return ge::HasC0Format(format); }
inline int64_t GetC0Format(int32_t format) { return ge::GetC0Value(format); }
inline Format GetFormatFromSub(int32_t primary, int32_t sub) { return Format(ge::GetFormatFromSub(primary, sub)); }

}  // namespace op
