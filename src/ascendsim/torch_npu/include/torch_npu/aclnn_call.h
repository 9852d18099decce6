// EXEC_NPU_CMD(aclnnName, arguments...): both phases of an aclnn operator, on PyTorch's tensors and current stream.
// Many projects carry a macro of this name themselves, so only op-plugin's headers include this file.
#pragma once
#include <cstdlib>
#include <memory>
#include <sstream>
#include <tuple>

#include "aclnn/acl_meta.h"
#include "torch_npu/torch_npu.h"

namespace at_npu::aclnn {

// In the installed operator packages, then among the built-in operators.
inline void* Find(const std::string& name)
{
    std::istringstream folders(getenv("ASCEND_CUSTOM_OPP_PATH") ? getenv("ASCEND_CUSTOM_OPP_PATH") : "");
    std::vector<std::string> libraries;
    for (std::string folder; std::getline(folders, folder, ':');)
        libraries.push_back(folder + "/op_api/lib/libcust_opapi.so");
    libraries.insert(libraries.end(), {"libcust_opapi.so", "libopapi.so"});
    for (const std::string& path : libraries) {
        void* library = dlopen(path.c_str(), RTLD_LAZY);
        if (void* function = library ? dlsym(library, name.c_str()) : nullptr) return function;
    }
    TORCH_CHECK(false, name, " is in no package on ASCEND_CUSTOM_OPP_PATH, and is not built in");
    return nullptr;  // g++ does not see that the check always throws
}

inline aclDataType TypeOf(at::ScalarType type)
{
    switch (type) {
        case at::kFloat: return ACL_FLOAT;
        case at::kHalf: return ACL_FLOAT16;
        case at::kBFloat16: return ACL_BF16;
        case at::kDouble: return ACL_DOUBLE;
        case at::kChar: return ACL_INT8;
        case at::kByte: return ACL_UINT8;
        case at::kShort: return ACL_INT16;
        case at::kInt: return ACL_INT32;
        case at::kLong: return ACL_INT64;
        case at::kBool: return ACL_BOOL;
        case at::kComplexFloat: return ACL_COMPLEX64;
        case at::kFloat8_e5m2: return ACL_FLOAT8_E5M2;
        case at::kFloat8_e4m3fn: return ACL_FLOAT8_E4M3FN;
        default: TORCH_CHECK(false, "aclnn has no data type for ", type);
    }
}

// Turns PyTorch's arguments into aclnn's, and destroys those when the call is over.
class Arguments {
public:
    aclTensor* operator()(const at::Tensor& tensor)
    {
        return tensor.defined() ? Keep(Describe(tensor), aclDestroyTensor) : nullptr;
    }
    aclTensorList* operator()(at::TensorList tensors)
    {
        std::vector<aclTensor*> members;
        for (const at::Tensor& tensor : tensors) members.push_back(Describe(tensor));
        return Keep(aclCreateTensorList(members.data(), members.size()), aclDestroyTensorList);
    }
    aclTensorList* operator()(const std::vector<at::Tensor>& tensors) { return (*this)(at::TensorList(tensors)); }
    aclScalar* operator()(const at::Scalar& scalar)
    {
        at::Tensor value = at::scalar_tensor(scalar, scalar.type());
        return Keep(aclCreateScalar(value.data_ptr(), TypeOf(scalar.type())), aclDestroyScalar);
    }
    aclIntArray* operator()(at::IntArrayRef values)
    {
        return Keep(aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray);
    }
    aclIntArray* operator()(const std::vector<int64_t>& values) { return (*this)(at::IntArrayRef(values)); }
    aclDataType operator()(at::ScalarType type) { return TypeOf(type); }
    const char* operator()(const std::string& text) { return text.c_str(); }
    template <typename T> auto operator()(const std::optional<T>& value) { return value ? (*this)(*value) : nullptr; }
    template <typename T, typename = std::enable_if_t<std::is_scalar_v<T>>> T operator()(T value) { return value; }

private:
    static aclTensor* Describe(const at::Tensor& tensor)
    {
        int64_t stored = tensor.storage().nbytes() / tensor.itemsize();
        return aclCreateTensor(tensor.sizes().data(), tensor.dim(), TypeOf(tensor.scalar_type()),
                               tensor.strides().data(), tensor.storage_offset(),
                               aclFormat(native::get_npu_format(tensor)), &stored, 1,
                               const_cast<void*>(tensor.storage().data()));
    }
    template <typename T, typename Destroy> T* Keep(T* made, Destroy destroy)
    {
        kept_.emplace_back(made, destroy);
        return made;
    }
    std::vector<std::shared_ptr<void>> kept_;
};

template <typename... Given> void Execute(const std::string& name, const Given&... given)
{
    aclrtStream stream = c10_npu::getCurrentNPUStream().stream();
    Arguments convert;
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    auto plan = reinterpret_cast<int (*)(decltype(convert(given))..., uint64_t*, aclOpExecutor**)>(
        Find(name + "GetWorkspaceSize"));
    native::OpCommand::RunOpApi(name + "GetWorkspaceSize", [&] { return plan(convert(given)..., &bytes, &executor); });
    at::Tensor workspace = native::OpPreparation::unsafe_empty_workspace(bytes);
    auto launch = reinterpret_cast<int (*)(void*, uint64_t, aclOpExecutor*, aclrtStream)>(Find(name));
    native::OpCommand::RunOpApi(name, [&] { return launch(workspace.data_ptr(), bytes, executor, stream); });
}

}  // namespace at_npu::aclnn

#define EXEC_NPU_CMD(name, ...) ::at_npu::aclnn::Execute(#name, __VA_ARGS__)
#define EXEC_NPU_CMD_EXT EXEC_NPU_CMD
