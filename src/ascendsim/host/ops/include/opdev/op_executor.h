// The executor while an aclnn function builds it. host/ops/opdev/builder.py does the work.
#pragma once
#include "opdev/op_dfx.h"

struct aclOpExecutor : ascendsim::opdev::Handle {
    aclTensor* AllocTensor(const op::Shape& shape, op::DataType type, op::Format format = ge::FORMAT_ND)
    {
        return AllocTensor(shape, shape, type, format, format);
    }
    aclTensor* AllocTensor(op::DataType type, op::Format storageFormat, op::Format originFormat)
    {
        return AllocTensor({}, {}, type, storageFormat, originFormat);
    }
    aclTensor* AllocTensor(const op::Shape& storage, const op::Shape& origin, op::DataType type,
                           op::Format storageFormat, op::Format originFormat)
    {
        return Make<aclTensor>("AllocTensor", storage, origin, type, storageFormat, originFormat);
    }
    aclTensor* AllocHostTensor(const op::Shape& shape, op::DataType type, op::Format format = ge::FORMAT_ND)
    {
        return AllocHostTensor(shape, shape, type, format, format);
    }
    aclTensor* AllocHostTensor(const op::Shape& storage, const op::Shape& origin, op::DataType type,
                               op::Format storageFormat, op::Format originFormat)
    {
        return Make<aclTensor>("AllocHostTensor", storage, origin, type, storageFormat, originFormat);
    }
    template <class T> aclTensor* AllocHostTensor(const T* values, uint64_t count, op::DataType type)
    {
        return Make<aclTensor>("ConvertToTensor", ascendsim::opdev::Typed(values, count), type);
    }
    template <class T> const aclTensor* ConvertToTensor(const T* values, uint64_t count, op::DataType type)
    {
        return AllocHostTensor(values, count, type);
    }
    // Of a scalar or an array.
    template <class T> const aclTensor* ConvertToTensor(const T* object, op::DataType type)
    {
        return Make<aclTensor>("ConvertToTensor", object, type);
    }
    aclTensor* CreateView(const aclTensor* tensor, const op::Shape& shape, int64_t offset)
    {
        return Make<aclTensor>("CreateView", tensor, shape, offset);
    }
    aclTensor* CreateView(const aclTensor* tensor, const op::Shape& shape, const op::Shape& storage,
                          const op::Strides& strides, int64_t offset)
    {
        return Make<aclTensor>("CreateStridedView", tensor, shape, storage, strides, offset);
    }

    aclIntArray* AllocIntArray(const int64_t* values, uint64_t count) { return MakeArray<aclIntArray>(values, count); }
    aclFloatArray* AllocFloatArray(const float* values, uint64_t count)
    {
        return MakeArray<aclFloatArray>(values, count);
    }
    aclBoolArray* AllocBoolArray(const bool* values, uint64_t count) { return MakeArray<aclBoolArray>(values, count); }
    aclTensorList* AllocTensorList(const aclTensor* const* tensors, uint64_t count)
    {
        return Make<aclTensorList>("AllocTensorList", std::vector<const aclTensor*>(tensors, tensors + count));
    }
    aclScalarList* AllocScalarList(const aclScalar* const* scalars, uint64_t count)
    {
        return Make<aclScalarList>("AllocScalarList", std::vector<const aclScalar*>(scalars, scalars + count));
    }
    aclScalar* AllocScalar(const void* data, op::DataType type)
    {
        using namespace ascendsim::opdev;
        return Make<aclScalar>("AllocScalar", Values(Bytes{data, size_t(ge::GetSizeInBytes(1, type))}, type));
    }
    template <class T> aclScalar* AllocScalar(T value) { return AllocScalar(&value, ascendsim::opdev::TypeOf<T>()); }

    uint64_t GetWorkspaceSize() const { return ascendsim::opdev::Ask<uint64_t>("GetWorkspaceSize", this); }
    void AddTensorRelation(const aclTensor* output, const aclTensor* intermediate)
    {
        ascendsim::opdev::Change("AddTensorRelation", this, output, intermediate);
    }
    void AbandonCache(bool disableRepeat = false) { ascendsim::opdev::Change("AbandonCache", this, disableRepeat); }

private:
    template <class T, class... Arguments> T* Make(const char* function, const Arguments&... arguments)
    {
        return ascendsim::opdev::Ask<T*>(function, this, arguments...);
    }
    template <class Array, class T> Array* MakeArray(const T* values, uint64_t count)
    {
        return Make<Array>("AllocArray", ascendsim::opdev::Typed(values, count));
    }
};

class UniqueExecutor {
public:
    explicit UniqueExecutor(const char* function)
        : builder_(ascendsim::opdev::Ask<aclOpExecutor*>("CreateExecutor", function))
    {
        ++ascendsim::opdev::Mirrors::Get().depth, ++ascendsim::opdev::Mirrors::Get().version;
    }
    ~UniqueExecutor() { ascendsim::opdev::Change("DropExecutor", builder_), --ascendsim::opdev::Mirrors::Get().depth; }
    UniqueExecutor(const UniqueExecutor&) = delete;

    aclOpExecutor* get() const { return isReleased_ ? nullptr : builder_; }
    aclOpExecutor* operator->() { return get(); }
    void ReleaseTo(aclOpExecutor** executor)
    {
        if (executor) *executor = ascendsim::opdev::Ask<aclOpExecutor*>("ReleaseTo", get()), isReleased_ = true;
    }

private:
    aclOpExecutor* builder_;
    bool isReleased_ = false;
};

inline aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    ascendsim::opdev::Mirrors::Get().Trim();
    return ascendsimRunOperator(workspace, size, executor, stream);
}
