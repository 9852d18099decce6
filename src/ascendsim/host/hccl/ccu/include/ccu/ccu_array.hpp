// Events, buffers, and arrays of resources that lie side by side.
#pragma once
#include <vector>

#include "ccu/ccu_variable.hpp"

namespace AscendC {
namespace ccu {

class Event final {
public:
    static constexpr HcommCcuResType KIND = HCOMM_CCU_RES_TYPE_EVENT;

    Event() : handle(detail::Allocate(KIND)) {}
    explicit Event(CcuEventHandle acqHandle, uint32_t index = 0) : handle(detail::Bind(KIND, acqHandle, index)) {}
    explicit Event(detail::Existing existing) : handle(existing.handle) {}

    CcuEventHandle handle;
};

class CcuBuffer final {
public:
    static constexpr HcommCcuResType KIND = HCOMM_CCU_RES_TYPE_CCU_BUF;

    CcuBuffer() : handle(detail::Allocate(KIND)) {}
    explicit CcuBuffer(detail::Existing existing) : handle(existing.handle) {}

    CcuBufferHandle handle;
};

// Of Variable, Event or CcuBuffer. An empty one may be made outside a kernel function.
template <typename T> class Array final {
public:
    explicit Array(uint32_t count) { Fill(count ? detail::Allocate(T::KIND, count) : 0, count); }
    Array(uint64_t acqHandle, uint32_t count)
    {
        static_assert(T::KIND != HCOMM_CCU_RES_TYPE_CCU_BUF, "the host reserves only variables and events");
        Fill(count ? detail::Bind(T::KIND, acqHandle, 0, count) : 0, count);
    }
    Array(Array&&) noexcept = default;
    Array& operator=(Array&&) noexcept = default;

    T& operator[](uint32_t index) { return items_[Checked(index)]; }
    const T& operator[](uint32_t index) const { return items_[Checked(index)]; }
    T* data() { return items_.data(); }
    const T* data() const { return items_.data(); }
    uint32_t size() const { return static_cast<uint32_t>(items_.size() - SPARE); }

private:
    // After the items come some that no call accepts, for an index or a count that is too large.
    enum : uint32_t { SPARE = 8 };

    void Fill(uint64_t first, uint32_t count)
    {
        for (uint64_t index = 0; index < uint64_t{count} + SPARE; ++index) {
            bool exists = index < count && first != detail::FAILED;
            items_.emplace_back(detail::Existing{exists ? first + index : detail::FAILED});
        }
    }

    uint32_t Checked(uint32_t index) const { return index < size() ? index : size(); }

    std::vector<T> items_;
};

}  // namespace ccu
}  // namespace AscendC
