// Types and formats, to and from their names.
#pragma once
#include <string>

#include "graph/ascend_string.h"

namespace ge {

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length)
    {
        return GetSizeByDataType(type) > 0 && (length = GetSizeByDataType(type));
    }
    static std::string DataTypeToSerialString(DataType type) { return ascendsim::NameOfType(type); }
    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(DataType type) { return ascendsim::NameOfType(type); }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
    static DataType SerialStringToDataType(const std::string& name)
    {
        for (int code = 0; code < DT_MAX; ++code) {
            if (name == ascendsim::NameOfType(code)) return DataType(code);
        }
        return DT_UNDEFINED;
    }
    static Format SerialStringToFormat(const std::string& name)
    {
        for (int code = 0; code < FORMAT_END; ++code) {
            if (name == ascendsim::NameOfFormat(code)) return Format(code);
        }
        return FORMAT_RESERVED;
    }
    static Format DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }
};

}  // namespace ge
