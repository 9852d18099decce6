// What PyTorch extensions use of torch_npu. Each of the vendor's headers includes this one.
// All of it is inline, over the device guard that `import torch_npu` registers.
#pragma once
#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>
#include <dlfcn.h>

#include <cstdio>
#include <functional>
#include <string>

#include "acl/acl.h"

// The vendor's log goes to files that nobody reads by default. Errors are shown here, and the rest is dropped.
#define ASCEND_LOGE(format, ...) std::fprintf(stderr, "[ERROR] " format "\n", ##__VA_ARGS__)
#define ASCEND_LOGW(...) ((void)0)
#define ASCEND_LOGI(...) ((void)0)
#define ASCEND_LOGD(...) ((void)0)
#define NPU_CHECK_ERROR(call, ...) \
    do { \
        int npuStatus = (call); \
        TORCH_CHECK(npuStatus == 0, #call, " failed with ", npuStatus, ": ", ::c10_npu::RecentError()); \
    } while (0)

namespace c10_npu {

inline const char* RecentError()
{
    const char* text = aclGetRecentErrMsg();
    return text ? text : "";
}

inline const c10::impl::DeviceGuardImplInterface& Guard()
{
    TORCH_CHECK(c10::impl::hasDeviceGuardImpl(c10::DeviceType::PrivateUse1),
                "ascendsim's npu device exists only in a Python program, after `import torch_npu`");
    return *c10::impl::getDeviceGuardImpl(c10::DeviceType::PrivateUse1);
}

inline c10::Device NpuDevice(c10::DeviceIndex index) { return c10::Device(c10::DeviceType::PrivateUse1, index); }

class NPUStream {
public:
    enum Unchecked { UNCHECKED };
    explicit NPUStream(c10::Stream stream) : stream_(stream) {}
    NPUStream(Unchecked, c10::Stream stream) : stream_(stream) {}

    // The argument says whether to empty the host's queue of operators first. There is no such queue here.
    aclrtStream stream(bool = true) const
    {
        // It gives the thread the stream's context, and notes the Python line for findings.
        static const auto prepare = reinterpret_cast<void (*)(int64_t)>(dlsym(RTLD_DEFAULT, "AscendsimPrepareLaunch"));
        prepare(stream_.id());
        return reinterpret_cast<aclrtStream>(stream_.id());
    }
    operator aclrtStream() const { return stream(); }
    operator c10::Stream() const { return stream_; }
    bool operator==(const NPUStream& other) const { return stream_ == other.stream_; }
    bool operator!=(const NPUStream& other) const { return stream_ != other.stream_; }
    c10::Stream unwrap() const { return stream_; }
    c10::StreamId id() const { return stream_.id(); }
    c10::Device device() const { return stream_.device(); }
    c10::DeviceIndex device_index() const { return stream_.device_index(); }
    c10::DeviceType device_type() const { return stream_.device_type(); }
    bool query() const { return stream_.query(); }
    void synchronize() const { stream_.synchronize(); }

private:
    c10::Stream stream_;
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex index = -1)
{
    return NPUStream(Guard().getStream(NpuDevice(index)));
}
inline NPUStream getDefaultNPUStream(c10::DeviceIndex index = -1)
{
    return NPUStream(Guard().getDefaultStream(NpuDevice(index)));
}
inline NPUStream getNPUStreamFromPool(c10::DeviceIndex index = -1)
{
    return NPUStream(Guard().getStreamFromGlobalPool(NpuDevice(index)));
}
inline NPUStream getStreamFromPool(bool /* highPriority */ = false, c10::DeviceIndex index = -1)
{
    return getNPUStreamFromPool(index);
}
inline void setCurrentNPUStream(NPUStream stream) { Guard().exchangeStream(stream); }

inline c10::DeviceIndex device_count() { return Guard().deviceCount(); }
inline c10::DeviceIndex current_device() { return Guard().getDevice().index(); }
inline void set_device(c10::DeviceIndex index)
{
    Guard().setDevice(NpuDevice(index));
    getCurrentNPUStream().stream();
}
inline aclError GetDevice(int32_t* index)
{
    *index = current_device();
    return ACL_SUCCESS;
}
inline aclError SetDevice(c10::DeviceIndex index)
{
    set_device(index);
    return ACL_SUCCESS;
}

struct NPUGuard : c10::DeviceGuard {
    using DeviceGuard::DeviceGuard;
    explicit NPUGuard(c10::DeviceIndex index) : DeviceGuard(NpuDevice(index)) {}
};
struct OptionalNPUGuard : c10::OptionalDeviceGuard {
    using OptionalDeviceGuard::OptionalDeviceGuard;
    explicit OptionalNPUGuard(c10::DeviceIndex index) : OptionalDeviceGuard(NpuDevice(index)) {}
};
using NPUStreamGuard = c10::StreamGuard;

}  // namespace c10_npu

namespace torch_npu::utils {
inline c10::DeviceType get_npu_device_type() { return c10::DeviceType::PrivateUse1; }
inline bool is_npu(const at::Device& device) { return device.is_privateuseone(); }
inline bool is_npu(const at::TensorOptions& options) { return is_npu(options.device()); }
inline bool is_npu(const at::Tensor& tensor) { return tensor.defined() && is_npu(tensor.device()); }
inline void torch_check_npu(const at::Tensor& tensor) { TORCH_CHECK(is_npu(tensor), "Expected NPU tensor"); }
}  // namespace torch_npu::utils

namespace at_npu::key {
constexpr c10::DeviceType NativeDeviceType = c10::DeviceType::PrivateUse1;
}

namespace at_npu::native {

// On a card a handler joins the host's queue of operators. Here it runs at once.
class OpCommand {
public:
    OpCommand& Name(const std::string& name)
    {
        name_ = name;
        return *this;
    }
    OpCommand& SetCustomHandler(std::function<int()> handler)
    {
        handler_ = std::move(handler);
        return *this;
    }
    void Run()
    {
        TORCH_CHECK(handler_, "ascendsim does not support an OpCommand with no custom handler: ", name_);
        RunOpApi(name_, handler_);
    }
    static void RunOpApi(const std::string& name, const std::function<int()>& handler, bool waits = false)
    {
        int status = handler();
        TORCH_CHECK(status == 0, name, " failed with ", status, ": ", c10_npu::RecentError());
        if (waits) c10_npu::getCurrentNPUStream().synchronize();
    }
    static void RunOpApiV2(const std::string& name, const std::function<int()>& handler, bool waits = false)
    {
        RunOpApi(name, handler, waits);
    }

private:
    std::string name_;
    std::function<int()> handler_;
};

// Tensors have only the formats that PyTorch's own strides describe.
inline int64_t get_npu_format(const at::Tensor& tensor)
{
    return tensor.dim() == 4 ? ACL_FORMAT_NCHW : tensor.dim() == 5 ? ACL_FORMAT_NCDHW : ACL_FORMAT_ND;
}
inline void RequirePlainFormat(int64_t format)
{
    TORCH_CHECK(format == ACL_FORMAT_ND || format == ACL_FORMAT_NCHW || format == ACL_FORMAT_NCDHW,
                "ascendsim does not support the private tensor format ", format);
}
inline std::vector<int64_t> get_npu_storage_sizes(const at::Tensor& tensor) { return tensor.sizes().vec(); }
inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t format)
{
    RequirePlainFormat(format);
    return tensor;
}
inline at::Tensor empty_with_format(c10::IntArrayRef sizes, const c10::TensorOptions& options, int64_t format,
                                    bool /* keepFormat */ = false)
{
    RequirePlainFormat(format);
    return at::empty(sizes, options);
}
inline at::Tensor from_blob(void* data, at::IntArrayRef sizes, const at::TensorOptions& options = {})
{
    c10::Device device = options.device().is_privateuseone() && options.device().has_index()
                             ? options.device()
                             : c10_npu::NpuDevice(c10_npu::current_device());
    return at::for_blob(data, sizes).options(options.device(device)).target_device(device).make_tensor();
}

struct OpPreparation {
    static at::Tensor apply_tensor_without_format(c10::IntArrayRef sizes, const c10::TensorOptions& options)
    {
        return at::empty(sizes, options);
    }
    static at::Tensor apply_tensor_without_format(const at::Tensor& model)
    {
        return at::empty(model.sizes(), model.options());
    }
    static at::Tensor apply_tensor_without_format(const at::Tensor& model, c10::IntArrayRef sizes)
    {
        return at::empty(sizes, model.options());
    }
    static at::Tensor unsafe_empty_workspace(uint64_t bytes)
    {
        return at::empty({int64_t(bytes)}, at::TensorOptions(c10::DeviceType::PrivateUse1).dtype(at::kByte));
    }
};

}  // namespace at_npu::native
