// The macros with which host code defines a tiling record: a class with set_ and get_ methods over the kernel's layout.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

// The build of an operator package runs the host sources once, to write each record as a struct for the kernel.
#ifdef ASCENDSIM_DESCRIBING
#define ASCENDSIM_DESCRIBE_FIELD(Type, name, count) \
    static inline const int name##_described = \
        std::printf("\nascendsim field [\"%s\", \"%s\", \"%s\", %d]\n", kRecordName_, #Type, #name, int(count));
#define REGISTER_TILING_DATA_CLASS(operatorType, Name) \
    static const int operatorType##_described = \
        std::printf("\nascendsim record [\"%s\", \"%s\"]\n", #operatorType, Name::kRecordName_);
#else
#define ASCENDSIM_DESCRIBE_FIELD(Type, name, count)
#define REGISTER_TILING_DATA_CLASS(operatorType, Name)
#endif

#define BEGIN_TILING_DATA_DEF(Name) \
    class alignas(8) Name { \
    public: \
        static constexpr const char* kRecordName_ = #Name; \
        size_t GetDataSize() const { return sizeof *this; } \
        void SaveToBuffer(void* buffer, size_t capacity) const \
        { \
            if (capacity >= sizeof *this) \
                std::memcpy(buffer, this, sizeof *this); \
            else \
                std::fprintf(stderr, "ascendsim: SaveToBuffer needs %zu bytes, and has %zu\n", sizeof *this, \
                             capacity); \
        }
#define TILING_DATA_FIELD_DEF(Type, name) \
    void set_##name(Type value) { name##_ = value; } \
    Type get_##name() const { return name##_; } \
    ASCENDSIM_DESCRIBE_FIELD(Type, name, 0) \
    Type name##_ = {};
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) \
    void set_##name(const Type* values) { std::memmove(name##_, values, sizeof name##_); } \
    Type* get_##name() { return name##_; } \
    ASCENDSIM_DESCRIBE_FIELD(Type, name, count) \
    Type name##_[count] = {};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) ASCENDSIM_DESCRIBE_FIELD(Type, name, -1) alignas(8) Type name;
#define END_TILING_DATA_DEF }
