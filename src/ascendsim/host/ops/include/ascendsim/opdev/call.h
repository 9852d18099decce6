// How opdev reaches the machine, where its objects live. A pointer to one is a handle, and is never dereferenced.
// host/ops/opdev/wire.py reads these words.
#pragma once
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "ascendsim/operator_calls.h"
#include "ascendsim/operators/tensors.h"

namespace ascendsim::opdev {

using Words = std::vector<int64_t>;

struct Bytes {
    const void* data;
    size_t size;
};

// Tagged values.
class Values {
public:
    template <class... Items> explicit Values(const Items&... items) { (Add(items), ...); }
    const Words& words() const { return words_; }

private:
    enum Tag : int64_t { kNone, kBool, kInteger, kFloat, kDouble, kText, kBytes, kHandle, kList, kTypeCode };
    template <class T, class... Others> static constexpr bool IsAny = (std::is_same_v<T, Others> || ...);

    void Put(Tag tag, int64_t word) { words_.push_back(tag), words_.push_back(word); }
    void Put(Tag tag, const void* data, size_t size)
    {
        Put(tag, size);
        const size_t start = words_.size();
        words_.resize(start + (size + 7) / 8);
        if (size) std::memcpy(&words_[start], data, size);
    }
    void Add(std::nullptr_t) { Put(kNone, 0); }
    void Add(const char* text) { text ? Put(kText, text, std::strlen(text)) : Add(nullptr); }
    void Add(const std::string& text) { Add(text.c_str()); }
    void Add(const Bytes& bytes) { Put(kBytes, bytes.data, bytes.size); }
    void Add(const Values& list)
    {
        Put(kList, list.words_.size());
        words_.insert(words_.end(), list.words_.begin(), list.words_.end());
    }
    template <class T> void AddList(const T* items, size_t count)
    {
        Values list;
        for (size_t i = 0; i < count; ++i) list.Add(items[i]);
        Add(list);
    }
    template <class T> void Add(const T& value)
    {
        using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
        if constexpr (std::is_same_v<T, bool>) {
            Put(kBool, value);
        } else if constexpr (std::is_same_v<T, ge::DataType>) {
            Put(kTypeCode, value);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            Put(kInteger, int64_t(value));
        } else if constexpr (std::is_floating_point_v<T>) {
            Put(std::is_same_v<T, float> ? kFloat : kDouble, &value, sizeof value);
        } else if constexpr (std::is_convertible_v<T, const char*>) {
            Add(static_cast<const char*>(value));
        } else if constexpr (std::is_same_v<Target, std::string>) {
            value ? Add(*value) : Add(nullptr);
        } else if constexpr (std::is_pointer_v<T>) {
            constexpr bool isHandle = IsAny<Target, aclTensor, aclTensorList, aclScalar, aclScalarList, aclIntArray,
                                            aclFloatArray, aclBoolArray, aclOpExecutor>;
            Put(isHandle ? kHandle : kInteger, reinterpret_cast<int64_t>(value));
        } else if constexpr (std::is_base_of_v<operators::Dims, T>) {
            AddList(&value[0], value.GetDimNum());
        } else if constexpr (std::is_trivially_copyable_v<T>) {
            Put(kBytes, &value, sizeof value);
        } else {
            AddList(value.data(), value.size());
        }
    }

    Words words_;
};

// Runs a function of host/ops/opdev. Only one that changes nothing may have a long answer, as it is then asked again.
inline aclnnStatus Send(const Values& request, Words& answer)
{
    const Words& words = request.words();
    size_t size = 1024;
    aclnnStatus status;
    do {
        answer.assign(size / 8, 0);
        status = ascendsimCallOpdev(words.data(), 8 * words.size(), answer.data(), 8 * answer.size(), &size);
    } while (status == 0 && size > 8 * answer.size());
    return status;
}

}  // namespace ascendsim::opdev
