// What the generated stubs of every host library call. It lives in libascendcl.so.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>

namespace ascendsim::client {

// Memory that the machine will certainly read, sent with the call to save a round trip.
struct Ahead {
    uint64_t address;
    uint64_t size;
};
constexpr uint64_t WHOLE_STRING = ~uint64_t{0};

// `data` is a string or a struct, or null. It is valid until this thread's next call.
struct Result {
    uint64_t word;
    const char* data;
};

// Runs a call in the machine. `caller` is the stub's return address.
Result Call(const char* name, void* caller, std::initializer_list<uint64_t> words, std::initializer_list<Ahead> ahead);

// A copy of the string that lasts as long as the process.
const char* Keep(const char* text);

// A float travels as its own bits, and a struct as its address.
template <typename T> uint64_t Word(const T& value)
{
    if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
        return reinterpret_cast<uint64_t>(&value);
    } else if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<uint64_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
        uint64_t word = 0;
        std::memcpy(&word, &value, sizeof value);
        return word;
    } else {
        return static_cast<uint64_t>(value);
    }
}

template <typename T> T As(Result result)
{
    if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
        return const_cast<T>(Keep(result.data));
    } else if constexpr (!std::is_void_v<T>) {
        T value{};
        const void* bytes = &result.word;
        if constexpr (std::is_class_v<T> || std::is_union_v<T>) bytes = result.data;
        if (bytes) std::memcpy(&value, bytes, sizeof value);
        return value;
    }
}

}  // namespace ascendsim::client
