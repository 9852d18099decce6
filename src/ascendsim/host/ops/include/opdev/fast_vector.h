// opdev's vector. The size of its inline storage is only a hint.
#pragma once
#include <cstddef>
#include <vector>

namespace op {
namespace internal {

template <class T, size_t N> struct SmallVector : std::vector<T> {
    using std::vector<T>::vector;
};

// std::vector<bool> has no data().
struct BoolByte {
    BoolByte(bool value = false) : value(value) {}
    operator bool() const { return value; }
    bool value;
};
template <size_t N> struct SmallVector<bool, N> : std::vector<BoolByte> {
    using std::vector<BoolByte>::vector;
    bool* data() { return reinterpret_cast<bool*>(std::vector<BoolByte>::data()); }
    const bool* data() const { return reinterpret_cast<const bool*>(std::vector<BoolByte>::data()); }
    bool& operator[](size_t index) { return data()[index]; }
    const bool& operator[](size_t index) const { return data()[index]; }
};

}  // namespace internal

template <class T, size_t N = 8> using FVector = internal::SmallVector<T, N>;

}  // namespace op
