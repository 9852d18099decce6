// The objects of aclnn functions, with their methods. They are empty, as `this` is the machine's handle.
#pragma once
// Host sources rely on the vendor's headers to include most of these.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <unordered_set>

#include "ascendsim/opdev/mirrors.h"
#include "graph/utils/type_utils.h"
#include "opdev/bfloat16.h"
#include "opdev/fp16_t.h"
#include "opdev/op_def.h"
#include "securec.h"

namespace op {

constexpr uint64_t MAX_DIM_NUM = 25;
using Strides = FVector<int64_t, MAX_DIM_NUM>;
using ShapeVector = FVector<int64_t, MAX_DIM_NUM>;
using Shape = gert::Shape;
using Format = ge::Format;
using DataType = ge::DataType;
using Tensor = gert::Tensor;
using StorageShape = gert::StorageShape;
using StorageFormat = gert::StorageFormat;
using TensorPlacement = gert::TensorPlacement;

inline ge::AscendString ToString(DataType type) { return ge::TypeUtils::DataTypeToAscendString(type); }
inline size_t TypeSize(DataType type) { return ge::GetSizeByDataType(type) > 0 ? ge::GetSizeByDataType(type) : 16; }
inline void ToContiguousStrides(const Shape& shape, Strides& strides)
{
    strides.assign(shape.GetDimNum(), 1);
    for (size_t axis = strides.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
}

}  // namespace op

namespace ascendsim::opdev {

template <class T> constexpr op::DataType TypeOf()
{
    using namespace ge;
    if constexpr (std::is_same_v<T, bool>) return DT_BOOL;
    if constexpr (std::is_same_v<T, op::fp16_t>) return DT_FLOAT16;
    if constexpr (std::is_same_v<T, op::bfloat16>) return DT_BF16;
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DT_FLOAT : DT_DOUBLE;
    if constexpr (std::is_same_v<T, std::complex<float>>) return DT_COMPLEX64;
    if constexpr (std::is_same_v<T, std::complex<double>>) return DT_COMPLEX128;
    if constexpr (std::is_unsigned_v<T>) {
        return sizeof(T) == 1 ? DT_UINT8 : sizeof(T) == 2 ? DT_UINT16 : sizeof(T) == 4 ? DT_UINT32 : DT_UINT64;
    }
    return sizeof(T) == 1 ? DT_INT8 : sizeof(T) == 2 ? DT_INT16 : sizeof(T) == 4 ? DT_INT32 : DT_INT64;
}
template <class T> Values Typed(const T* values, size_t count)
{
    return Values(Bytes{values, values ? count * sizeof(T) : 0}, TypeOf<T>());
}

template <class T> ge::AscendString Listed(const T* values, size_t count)
{
    std::string text;
    for (size_t i = 0; i < count; ++i) text += (i ? ", " : "") + std::to_string(values[i]);
    return ('[' + text + ']').c_str();
}

class Handle {
    Handle(const Handle&) = delete;
};

template <class Member> struct List : Handle {
    uint64_t Size() const { return ElementsOf(this, false).count; }
    const Member* const* GetData() const { return reinterpret_cast<Member**>(ElementsOf(this, false).elements.data()); }
    const Member* operator[](uint64_t index) const { return GetData()[index]; }
    Member*& operator[](uint64_t index)
    {
        return reinterpret_cast<Member**>(ElementsOf(this, true).elements.data())[index];
    }
    ge::AscendString ToString() const
    {
        std::string text;
        for (size_t i = 0; i < Size(); ++i) text = text + (i ? ", " : "") + (*this)[i]->ToString().GetString();
        return ('[' + text + ']').c_str();
    }
};

}  // namespace ascendsim::opdev

template <class T> struct aclArray : ascendsim::opdev::Handle {
    uint64_t Size() const { return ascendsim::opdev::ElementsOf(this, false).count; }
    const T* GetData() const { return reinterpret_cast<T*>(ascendsim::opdev::ElementsOf(this, false).elements.data()); }
    const T& operator[](uint64_t index) const { return GetData()[index]; }
    T& operator[](uint64_t index)
    {
        return reinterpret_cast<T*>(ascendsim::opdev::ElementsOf(this, true).elements.data())[index];
    }
    ge::AscendString ToString() const { return ascendsim::opdev::Listed(GetData(), Size()); }
};
struct aclIntArray : aclArray<int64_t> {};
struct aclFloatArray : aclArray<float> {};
struct aclBoolArray : aclArray<bool> {};

struct aclTensor : ascendsim::opdev::Handle {
    op::DataType GetDataType() const { return Mirror().tensor.GetDataType(); }
    const op::Shape& GetViewShape() const { return Mirror().view; }
    const op::Shape& GetStorageShape() const { return Mirror().tensor.GetStorageShape(); }
    const op::Shape& GetOriginalShape() const { return Mirror().tensor.GetOriginShape(); }
    op::Format GetViewFormat() const { return Mirror().viewFormat; }
    op::Format GetStorageFormat() const { return Mirror().tensor.GetStorageFormat(); }
    op::Format GetOriginalFormat() const { return Mirror().tensor.GetOriginFormat(); }
    const op::Strides& GetViewStrides() const { return Mirror().strides; }
    int64_t GetViewOffset() const { return Mirror().offset; }
    int64_t Size() const { return GetStorageShape().GetShapeSize(); }
    int64_t Numel() const { return GetViewShape().GetShapeSize(); }
    bool IsEmpty() const { return Numel() == 0; }
    bool IsFromWorkspace() const { return Mirror().isFromWorkspace; }
    op::TensorPlacement GetPlacement() const { return Mirror().isOnHost ? gert::kOnHost : gert::kOnDeviceHbm; }
    // The vendor's is not const. Here a change to it would be lost, so it does not compile.
    const op::Tensor* GetTensor() const { return &Mirror().tensor; }
    int64_t GetStorageOffset() const { return ascendsim::opdev::Ask<int64_t>("GetStorageOffset", this); }
    void* GetStorageAddr() const
    {
        using namespace ascendsim::opdev;
        return Mirror().isOnHost ? ElementsOf(this, true).elements.data() : Ask<void*>("GetStorageAddr", this);
    }
    void* GetData() const
    {
        const int64_t offset = GetViewOffset() + GetStorageOffset();
        return static_cast<char*>(GetStorageAddr()) + ge::GetSizeInBytes(offset, GetDataType());
    }
    ge::AscendString ToString() const
    {
        const op::Shape& shape = GetViewShape();
        const std::string dims = ascendsim::opdev::Listed(&shape[0], shape.GetDimNum()).GetString();
        return (op::ToString(GetDataType()).GetString() + dims).c_str();
    }

    void SetDataType(op::DataType type) { Set("SetDataType", type); }
    void SetViewShape(const op::Shape& shape) { Set("SetViewShape", shape); }
    void SetStorageShape(const op::Shape& shape) const { Set("SetStorageShape", shape); }
    void SetOriginalShape(const op::Shape& shape) const { Set("SetOriginalShape", shape); }
    void SetViewFormat(op::Format format) { Set("SetViewFormat", format); }
    void SetStorageFormat(op::Format format) { Set("SetStorageFormat", format); }
    void SetOriginalFormat(op::Format format) { Set("SetOriginalFormat", format); }
    void SetViewStrides(const op::Strides& strides) { Set("SetViewStrides", strides); }
    void SetViewOffset(int64_t offset) const { Set("SetViewOffset", offset); }
    void SetStorageOffset(int64_t offset) { Set("SetStorageOffset", offset); }
    void SetStorageAddr(void* address) const { Set("SetStorageAddr", address); }
    void SetFromWorkspace(bool is) const { Set("SetFromWorkspace", is); }

    // Of a tensor on the host.
    template <class T> void SetData(int64_t index, const T value, op::DataType type) { Write(index, &value, 1, type); }
    template <class T> void SetData(const T* values, uint64_t count, op::DataType type)
    {
        Write(0, values, count, type);
    }
    void SetBoolData(const bool* values, uint64_t count, op::DataType type) { SetData(values, count, type); }
    void SetIntData(const int64_t* values, uint64_t count, op::DataType type) { SetData(values, count, type); }
    void SetFloatData(const float* values, uint64_t count, op::DataType type) { SetData(values, count, type); }
    void SetFp16Data(const op::fp16_t* values, uint64_t count, op::DataType type) { SetData(values, count, type); }
    void SetBf16Data(const op::bfloat16* values, uint64_t count, op::DataType type) { SetData(values, count, type); }

private:
    const ascendsim::opdev::TensorMirror& Mirror() const { return ascendsim::opdev::MirrorOf(this); }
    // References that the program holds see the change too.
    template <class T> void Set(const char* setter, const T& value) const
    {
        ascendsim::opdev::Change(setter, this, value), Mirror();
    }
    template <class T> void Write(int64_t index, const T* values, uint64_t count, op::DataType type)
    {
        ascendsim::opdev::Words converted;
        if (ascendsim::opdev::Call(converted, "ConvertElements", this, index, ascendsim::opdev::Typed(values, count),
                                   type))
            return;
        std::memcpy(static_cast<char*>(GetStorageAddr()) + converted[0], &converted[2], converted[1]);
    }
};

struct aclScalar : ascendsim::opdev::Handle {
    op::DataType GetDataType() const { return op::DataType(Mirror().type); }
    const void* GetData() const { return Mirror().bytes; }
    uint64_t Size() const { return op::TypeSize(GetDataType()); }
    bool ToBool() const { return Mirror().isInteger ? Mirror().integer != 0 : std::abs(ToComplex128()) >= 0x1p-23; }
    float ToFloat() const { return To<float>(); }
    double ToDouble() const { return To<double>(); }
    int8_t ToInt8() const { return To<int8_t>(); }
    int16_t ToInt16() const { return To<int16_t>(); }
    int32_t ToInt32() const { return To<int32_t>(); }
    int64_t ToInt64() const { return To<int64_t>(); }
    uint8_t ToUint8() const { return To<uint8_t>(); }
    uint16_t ToUint16() const { return To<uint16_t>(); }
    uint32_t ToUint32() const { return To<uint32_t>(); }
    uint64_t ToUint64() const { return To<uint64_t>(); }
    op::fp16_t ToFp16() const { return ToFloat(); }
    op::bfloat16 ToBf16() const { return ToFloat(); }
    std::complex<float> ToComplex64() const { return std::complex<float>(ToComplex128()); }
    std::complex<double> ToComplex128() const { return {Mirror().real, Mirror().imaginary}; }
    ge::AscendString ToString() const { return std::to_string(ToDouble()).c_str(); }
    template <class T> bool CheckOverflows() const
    {
        return ascendsim::opdev::Ask<bool>("CheckOverflows", this, ascendsim::opdev::TypeOf<T>());
    }

private:
    struct Value {
        int64_t type, isInteger, integer;
        double real, imaginary;
        char bytes[16];
    };
    const Value& Mirror() const
    {
        return *reinterpret_cast<Value*>(ascendsim::opdev::ElementsOf(this, false).elements.data());
    }
    template <class T> T To() const
    {
        return Mirror().isInteger && std::is_integral_v<T> ? T(Mirror().integer) : T(Mirror().real);
    }
};

struct aclTensorList : ascendsim::opdev::List<aclTensor> {};
struct aclScalarList : ascendsim::opdev::List<aclScalar> {};

template <class T> auto ToString(const T* object) -> decltype(object->ToString())
{
    return object ? object->ToString() : "null";
}
inline ge::AscendString ToString(aclDataType type) { return op::ToString(op::DataType(type)); }
