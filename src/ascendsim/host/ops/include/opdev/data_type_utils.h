#pragma once
#include "opdev/common_types.h"

namespace op {

constexpr uint32_t kDataTypeSizeBitOffset = ge::kDataTypeSizeBitOffset;

inline bool CheckType(DataType type, const std::initializer_list<DataType>& allowed)
{
    return std::count(allowed.begin(), allowed.end(), type) > 0;
}
inline bool IsComplexType(DataType type)
{
    return CheckType(type, {ge::DT_COMPLEX32, ge::DT_COMPLEX64, ge::DT_COMPLEX128});
}
inline bool IsFloatingType(DataType type)
{
    const bool isSmall = type >= ge::DT_HIFLOAT8 && type <= ge::DT_FLOAT4_E1M2;
    return isSmall || CheckType(type, {ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_DOUBLE});
}
inline bool IsIntegralType(DataType type, bool countsBool = false)
{
    return (type >= ge::DT_INT8 && type <= ge::DT_UINT64) || (countsBool && type == ge::DT_BOOL);
}
inline bool IsRealNumberType(DataType type) { return IsFloatingType(type) || IsIntegralType(type); }
inline bool CanCast(DataType from, DataType to)
{
    if (IsComplexType(from)) return IsComplexType(to);
    return to == ge::DT_BOOL ? from == to : !(IsFloatingType(from) && IsIntegralType(to));
}
inline DataType PromoteType(DataType a, DataType b) { return ascendsim::opdev::Ask<DataType>("PromoteType", a, b); }

constexpr DataType ToOpDataType(aclDataType type)
{
    return type == ACL_DT_UNDEFINED ? ge::DT_UNDEFINED : DataType(type);
}
constexpr aclDataType ToAclDataType(DataType type)
{
    return type == ge::DT_UNDEFINED ? ACL_DT_UNDEFINED : aclDataType(type);
}
inline DataType ToDataType(const std::string& name) { return ge::TypeUtils::SerialStringToDataType(name); }
inline int64_t CalcShapeBytes(int64_t count, DataType type, bool roundsUp = false)
{
    return (count * ascendsim::BitsOfType(type) + 7 * roundsUp) / 8;
}
inline ge::AscendString ToString(const std::initializer_list<DataType>& types)
{
    std::string text;
    for (DataType type : types) text = text + (text.empty() ? "" : ", ") + ToString(type).GetString();
    return ('[' + text + ']').c_str();
}

}  // namespace op
