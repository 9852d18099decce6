// The macros with which host code defines a tiling record: a class with set_ and get_ methods over the kernel's layout.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

#define BEGIN_TILING_DATA_DEF(Name)                                                                    \
    class alignas(8) Name {                                                                            \
    public:                                                                                            \
        size_t GetDataSize() const { return sizeof *this; }                                            \
        void SaveToBuffer(void* buffer, size_t capacity) const                                         \
        {                                                                                              \
            if (capacity >= sizeof *this) std::memcpy(buffer, this, sizeof *this);                     \
            else std::fprintf(stderr, "ascendsim: SaveToBuffer needs %zu bytes, and has %zu\n", sizeof *this, capacity); \
        }
#define TILING_DATA_FIELD_DEF(Type, name)              \
    void set_##name(Type value) { name##_ = value; }   \
    Type get_##name() const { return name##_; }        \
    Type name##_ = {};
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                  \
    void set_##name(const Type* values) { std::memmove(name##_, values, sizeof name##_); } \
    Type* get_##name() { return name##_; }                                            \
    Type name##_[count] = {};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;
#define END_TILING_DATA_DEF }
// Only a build of an operator package has a use for the registration.
#define REGISTER_TILING_DATA_CLASS(operatorType, Name)
