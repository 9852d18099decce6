// Local copies of the machine's objects, since opdev's getters return references.
#pragma once
#include <unordered_map>

#include "ascendsim/opdev/call.h"
#include "ascendsim/operators/entry.h"
#include "opdev/fast_vector.h"

namespace ascendsim::opdev {

struct TensorMirror {
    gert::Tensor tensor;
    gert::Shape view;
    op::FVector<int64_t, 25> strides;
    int64_t offset;
    ge::Format viewFormat;
    bool isContiguous, isOnHost, isFromWorkspace;
    uint64_t version;
};

// Of an array, a list, a scalar or a tensor on the host. The program may write to them.
struct ElementsMirror {
    size_t count;
    Words elements, stored;
};

// One thread's. Everything but `depth` is only a cache.
struct Mirrors {
    void (*store)() = Store;  // first, for the generated aclnn functions
    std::unordered_map<const void*, TensorMirror> tensors;
    std::unordered_map<const void*, ElementsMirror> elements;
    std::vector<const void*> writable;
    uint64_t version = 1;  // grows when a tensor may have changed
    int depth = 0;  // of the aclnn functions that are running. Outside them, the program may change any tensor

    // All libraries share it. It holds no string, so both of libstdc++'s ABIs agree on it.
    static Mirrors& Get()
    {
        void*& state = *ascendsimOpdevState();
        return *static_cast<Mirrors*>(state ? state : state = new Mirrors);
    }
    // Sends the elements that the program has changed.
    static void Store()
    {
        for (const void* handle : Get().writable) {
            ElementsMirror& mirror = Get().elements[handle];
            if (mirror.elements == mirror.stored) continue;
            mirror.stored = mirror.elements;
            Words answer;
            Send(Values("SetElements", static_cast<const aclTensor*>(handle),
                        Bytes{mirror.stored.data(), mirror.stored.size() * 8}),
                 answer);
        }
    }
    // In phase 2, when no reference is in use.
    void Trim()
    {
        if (depth > 0) return;
        writable.clear();
        if (tensors.size() + elements.size() > 4096) tensors.clear(), elements.clear();
    }
};

template <class... Arguments> aclnnStatus Call(Words& answer, const char* function, const Arguments&... arguments)
{
    Mirrors::Store();
    return Send(Values(function, arguments...), answer);
}
// A number or a handle, which is 0 if the function fails.
template <class Result, class... Arguments> Result Ask(const char* function, const Arguments&... arguments)
{
    Words answer;
    Call(answer, function, arguments...);
    return (Result)answer[0];
}
// For a function that may change tensors.
template <class... Arguments> aclnnStatus Change(const char* function, const Arguments&... arguments)
{
    Words answer;
    ++Mirrors::Get().version;
    return Call(answer, function, arguments...);
}

inline TensorMirror& MirrorOf(const aclTensor* tensor)
{
    Mirrors& mirrors = Mirrors::Get();
    TensorMirror& mirror = mirrors.tensors[tensor];
    const uint64_t version = mirrors.version;
    if (mirrors.depth > 0 && mirror.version == version) return mirror;
    Words answer;
    Send(Values("DescribeTensor", tensor), answer);
    const int64_t* word = answer.data();
    mirror.version = version;
    mirror.tensor.SetDataType(ge::DataType(*word++));
    mirror.tensor.SetStorageFormat(ge::Format(*word++));
    mirror.tensor.SetOriginFormat(ge::Format(*word++));
    mirror.viewFormat = ge::Format(*word++);
    mirror.offset = *word++;
    for (bool* flag : {&mirror.isContiguous, &mirror.isOnHost, &mirror.isFromWorkspace}) *flag = *word++;
    for (gert::Shape* shape :
         {&mirror.view, &mirror.tensor.MutableStorageShape(), &mirror.tensor.MutableOriginShape()}) {
        shape->SetDimNum(*word++);
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) (*shape)[axis] = *word++;
    }
    mirror.strides.assign(word + 1, word + 1 + *word);
    return mirror;
}

inline ElementsMirror& ElementsOf(const void* handle, bool isWritable)
{
    Mirrors& mirrors = Mirrors::Get();
    auto [place, isNew] = mirrors.elements.try_emplace(handle);
    ElementsMirror& mirror = place->second;
    if (isNew) {
        Words answer;
        Send(Values("GetElements", static_cast<const aclTensor*>(handle)), answer);
        mirror.count = answer[0];
        mirror.stored = mirror.elements = Words(answer.begin() + 1, answer.end());
    }
    if (isWritable && std::find(mirrors.writable.begin(), mirrors.writable.end(), handle) == mirrors.writable.end()) {
        mirrors.writable.push_back(handle);
    }
    return mirror;
}

}  // namespace ascendsim::opdev
