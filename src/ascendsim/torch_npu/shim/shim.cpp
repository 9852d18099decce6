// PyTorch's PrivateUse1 device, as far as only C++ can register it: allocators, the device guard, and the operators
// that make tensors. Whatever needs the machine is a request to torch_npu/_requests.py.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/DefaultDtype.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <atomic>

// From the interpreter that loads this library, whose headers need not be installed.
extern "C" {
int PyGILState_Ensure();
void PyGILState_Release(int state);
void PyErr_Fetch(void** type, void** value, void** traceback);
void PyErr_Restore(void* type, void* value, void* traceback);
void PyErr_SetInterrupt();
}

namespace {

constexpr auto kNpu = c10::DeviceType::PrivateUse1;
constexpr int kMostDevices = 128;
constexpr int64_t kOutOfMemory = 2, kInterrupted = 3;

struct Answer {
    int64_t status, value;
    const char* message;
};
using Handler = void (*)(const char* request, int64_t first, int64_t second, Answer* answer);

std::atomic<Handler> handler;  // null once Python is ending
std::atomic<int64_t> defaultStreams[kMostDevices];
thread_local int currentDevice = 0;
thread_local int64_t currentStreams[kMostDevices];
thread_local int64_t preparedAddress = 0;

Answer Send(const char* request, int64_t first, int64_t second) noexcept
{
    Answer answer{};
    if (Handler handle = handler) {
        // A tensor may be dropped while an exception is on its way.
        int state = PyGILState_Ensure();
        void *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        answer = {kInterrupted, 0, "KeyboardInterrupt"};  // Ctrl-C may end the handler before its first line
        handle(request, first, second, &answer);
        PyErr_Restore(type, value, traceback);
        PyGILState_Release(state);
    }
    return answer;
}

// For callers that may not throw. Python meets a Ctrl-C again once they return.
int64_t AskQuietly(const char* request, int64_t first = 0) noexcept
{
    Answer answer = Send(request, first, 0);
    if (answer.status == kInterrupted) PyErr_SetInterrupt();
    return answer.value;
}

int64_t Ask(const char* request, int64_t first = 0, int64_t second = 0)
{
    Answer answer = Send(request, first, second);
    if (answer.status == kInterrupted) {  // only Python code can raise what PyTorch passes on as KeyboardInterrupt
        torch::jit::Stack none;
        c10::Dispatcher::singleton().findSchemaOrThrow("_ascendsim::interrupt", "").callBoxed(none);
    }
    TORCH_CHECK_WITH(OutOfMemoryError, answer.status != kOutOfMemory, answer.message);
    TORCH_CHECK(answer.status == 0, answer.message);
    return answer.value;
}

int64_t Word(const void* pointer) { return reinterpret_cast<int64_t>(pointer); }
int IndexOf(c10::Device device) { return device.has_index() ? device.index() : currentDevice; }

int64_t DefaultStream(int device)
{
    if (!defaultStreams[device]) defaultStreams[device] = Ask("default_stream", device);
    return defaultStreams[device];
}

int64_t CurrentStream(int device) { return currentStreams[device] ? currentStreams[device] : DefaultStream(device); }
c10::Stream StreamOf(int device, int64_t id) { return c10::Stream(c10::Stream::UNSAFE, c10::Device(kNpu, device), id); }

struct OnDevice {
    int previous = currentDevice;
    explicit OnDevice(std::optional<c10::Device> device) { currentDevice = device ? IndexOf(*device) : currentDevice; }
    ~OnDevice() { currentDevice = previous; }
};

void Release(void* address) { AskQuietly("release", Word(address)); }

struct DeviceAllocator final : c10::Allocator {
    c10::DataPtr allocate(size_t size) override
    {
        int64_t address = std::exchange(preparedAddress, 0);
        if (size && !address) address = Ask("allocate", size, CurrentStream(currentDevice));
        void* data = reinterpret_cast<void*>(address);
        return {data, data, Release, c10::Device(kNpu, currentDevice)};
    }
    void copy_data(void*, const void*, size_t) const override
    {
        TORCH_CHECK(false, "ascendsim does not support lazy clones");
    }
} deviceAllocator;

struct PinnedAllocator final : c10::Allocator {
    c10::DataPtr allocate(size_t size) override
    {
        void* data = reinterpret_cast<void*>(size ? Ask("allocate_pinned", size) : 0);
        return {data, data, Release, c10::kCPU};
    }
    void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
} pinnedAllocator;

// Older releases lack some of these methods, so none says `override`. They also forbid two of them to throw.
constexpr bool kStreamsNeverThrow =
    noexcept(std::declval<c10::impl::DeviceGuardImplInterface&>().getStream(std::declval<c10::Device>()));

struct Guard final : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const { return kNpu; }
    c10::DeviceIndex deviceCount() const noexcept { return AskQuietly("device_count"); }
    c10::Device getDevice() const { return c10::Device(kNpu, currentDevice); }
    void setDevice(c10::Device device) const { currentDevice = IndexOf(device); }
    void uncheckedSetDevice(c10::Device device) const noexcept { currentDevice = IndexOf(device); }
    c10::Device exchangeDevice(c10::Device device) const
    {
        return c10::Device(kNpu, std::exchange(currentDevice, IndexOf(device)));
    }
    void synchronizeDevice(c10::DeviceIndex device) const
    {
        Ask("synchronize_device", device < 0 ? currentDevice : device);
    }

    c10::Stream getStream(c10::Device device) const noexcept(kStreamsNeverThrow)
    {
        return StreamOf(IndexOf(device), CurrentStream(IndexOf(device)));
    }
    c10::Stream getDefaultStream(c10::Device device) const
    {
        return StreamOf(IndexOf(device), DefaultStream(IndexOf(device)));
    }
    c10::Stream getNewStream(c10::Device device, int) const
    {
        return StreamOf(IndexOf(device), Ask("pooled_stream", IndexOf(device)));
    }
    c10::Stream getStreamFromGlobalPool(c10::Device device, bool) const { return getNewStream(device, 0); }
    c10::Stream exchangeStream(c10::Stream stream) const noexcept(kStreamsNeverThrow)
    {
        c10::Stream previous = getStream(stream.device());
        currentStreams[stream.device_index()] = stream.id();
        return previous;
    }
    bool queryStream(const c10::Stream& stream) const { return Ask("query_stream", stream.id()); }
    void synchronizeStream(const c10::Stream& stream) const { Ask("synchronize_stream", stream.id()); }
    void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream& stream) const
    {
        Ask("record_stream", Word(data.get()), stream.id());
    }

    void record(void** event, const c10::Stream& stream, c10::DeviceIndex, c10::EventFlag) const
    {
        *event = reinterpret_cast<void*>(Ask("record_event", Word(*event), stream.id()));
    }
    void block(void* event, const c10::Stream& stream) const
    {
        if (event) Ask("wait_event", Word(event), stream.id());
    }
    bool queryEvent(void* event) const { return !event || Ask("query_event", Word(event)); }
    void synchronizeEvent(void* event) const
    {
        if (event) Ask("synchronize_event", Word(event));
    }
    double elapsedTime(void* start, void* end, c10::DeviceIndex) const
    {
        return Ask("nanoseconds_between", Word(start), Word(end)) / 1e6;
    }
    void destroyEvent(void* event, c10::DeviceIndex) const noexcept
    {
        if (event) AskQuietly("destroy_event", Word(event));
    }
};
C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

void ResizeStorage(const c10::Storage& storage, size_t size)
{
    OnDevice on(storage.device());
    c10::DataPtr data = deviceAllocator.allocate(size);
    if (size && storage.nbytes()) Ask("copy_storage", Word(data.get()), Word(storage.data()));
    storage.set_data_ptr_noswap(std::move(data));
    storage.set_nbytes(size);
}

struct Hooks final : at::PrivateUse1HooksInterface {
    bool isBuilt() const { return true; }
    bool isAvailable() const { return true; }
    bool hasPrimaryContext(c10::DeviceIndex device) const { return defaultStreams[device]; }
    at::Generator getNewGenerator(c10::DeviceIndex) const { return at::detail::createCPUGenerator(); }
    c10::Allocator* getPinnedMemoryAllocator() const { return &pinnedAllocator; }
    bool isPinnedPtr(const void* address) const { return Ask("is_pinned", Word(address)); }
    void resizePrivateUse1Bytes(const c10::Storage& storage, size_t size) const { ResizeStorage(storage, size); }
};
const bool registered =
    (at::RegisterPrivateUse1HooksInterface(new Hooks), c10::SetAllocator(kNpu, &deviceAllocator), true);

const c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

at::Tensor Empty(c10::IntArrayRef sizes, std::optional<c10::ScalarType> type, std::optional<c10::Layout>,
                 std::optional<c10::Device> device, std::optional<bool>, std::optional<c10::MemoryFormat> format)
{
    OnDevice on(device);
    return at::detail::empty_generic(sizes, &deviceAllocator, kKeys, c10::dtype_or_default(type), format);
}

at::Tensor EmptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<c10::ScalarType> type,
                        std::optional<c10::Layout>, std::optional<c10::Device> device, std::optional<bool>)
{
    OnDevice on(device);
    return at::detail::empty_strided_generic(sizes, strides, &deviceAllocator, kKeys, c10::dtype_or_default(type));
}

void FitStorage(const at::Tensor& self)
{
    size_t needed =
        at::detail::computeStorageNbytes(self.sizes(), self.strides(), self.itemsize(), self.storage_offset());
    if (needed > self.storage().nbytes()) ResizeStorage(self.storage(), needed);
}

const at::Tensor& Resize(const at::Tensor& self, c10::IntArrayRef sizes, std::optional<c10::MemoryFormat> format)
{
    if (self.sizes() != sizes) self.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
    if (format) self.unsafeGetTensorImpl()->empty_tensor_restride(*format);
    FitStorage(self);
    return self;
}

at::Tensor& SetStorage(at::Tensor& self, c10::Storage storage, int64_t offset, c10::IntArrayRef sizes,
                       c10::IntArrayRef strides)
{
    TORCH_CHECK(storage.device() == self.device(), "a tensor on ", self.device(), " can't use a storage on ",
                storage.device());
    c10::TensorImpl* tensor = self.unsafeGetTensorImpl();
    tensor->set_storage_keep_dtype(std::move(storage));
    tensor->set_storage_offset(offset);
    strides.size() == sizes.size() ? tensor->set_sizes_and_strides(sizes, strides)
                                   : tensor->set_sizes_contiguous(sizes);
    FitStorage(self);
    return self;
}

// For CPU kernels that touch only sizes and strides.
void AsOnCpu(const c10::OperatorHandle& handle, torch::jit::Stack* stack)
{
    handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, m)
{
    m.impl("empty.memory_format", Empty);
    m.impl("empty_strided", EmptyStrided);
    m.impl("resize_", Resize);
    m.impl("set_.source_Storage_storage_offset", SetStorage);
    for (auto name : {"as_strided", "view", "_reshape_alias", "unfold", "view_as_real", "view_as_complex",
                      "set_.source_Storage", "set_.source_Tensor", "is_set_to"}) {
        m.impl(name, torch::CppFunction::makeFromBoxedFunction<AsOnCpu>());
    }
}

}  // namespace

extern "C" {
void ShimSetHandler(Handler handle) { handler = handle; }
int ShimDevice() { return currentDevice; }
void ShimSetDevice(int device) { currentDevice = device; }
// 0 stands for the default stream.
int64_t ShimStream(int device) { return currentStreams[device]; }
void ShimSetStream(int device, int64_t stream) { currentStreams[device] = stream; }
// The thread's next tensor gets this memory, which the machine has already allocated.
void ShimPrepare(int64_t address) { preparedAddress = address; }
// torch_npu.h calls this whenever an extension asks for the current stream.
void AscendsimPrepareLaunch(int64_t stream) { Ask("prepare_launch", stream); }
}
