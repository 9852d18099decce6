// The macros with which host code defines a tiling record: a class with set_ and get_ methods over the kernel's layout.
#pragma once
// Host sources rely on the vendor's header to include most of these.
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ascendsim/operators/records.h"
#include "securec.h"

namespace optiling {
}

#define BEGIN_TILING_DATA_DEF(Name) \
    class alignas(8) Name { \
    public: \
        static const char* RecordName_() { return #Name; } \
        Name() {} \
        explicit Name(void* buffer) { SetDataPtr(buffer); } \
        Name(const Name&) = default; \
        Name& operator=(const Name&) = default; \
        ~Name() { ::ascendsim::operators::EndCopy(this); } \
        size_t GetDataSize() const { return ::ascendsim::operators::UpdateCopies(), sizeof *this; } \
        void SetDataPtr(void* buffer) \
        { \
            ::ascendsim::operators::EndCopy(this); \
            if (buffer) ::ascendsim::operators::Copies().push_back({this, buffer, sizeof *this}); \
        } \
        void SaveToBuffer(void* buffer, size_t capacity) const \
        { \
            if (capacity >= GetDataSize()) \
                std::memcpy(buffer, this, sizeof *this); \
            else \
                std::fprintf(stderr, "ascendsim: SaveToBuffer needs %zu bytes, and has %zu\n", sizeof *this, \
                             capacity); \
        }
#define ASCENDSIM_NEW_FIELD(Type, name, count) \
    (::ascendsim::operators::DescribeField(RecordName_(), #Type, #name, count), (Type)0)
#define TILING_DATA_FIELD_DEF(Type, name) \
    void set_##name(Type value) { name##_ = value, ::ascendsim::operators::UpdateCopies(); } \
    Type get_##name() const { return name##_; } \
    Type name##_ = ASCENDSIM_NEW_FIELD(Type, name, 0);
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) \
    void set_##name(const Type* values) \
    { \
        std::memmove(name##_, values, sizeof name##_), ::ascendsim::operators::UpdateCopies(); \
    } \
    Type* get_##name() { return name##_; } \
    Type name##_[count] = {ASCENDSIM_NEW_FIELD(Type, name, count)};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    alignas(8) Type name = (::ascendsim::operators::DescribeField(RecordName_(), #Type, #name, -1), Type());
#define END_TILING_DATA_DEF \
    } \
    ;
#define REGISTER_TILING_DATA_CLASS(operatorType, Name) \
    __attribute__((unused)) static const int operatorType##Name##_described = \
        ::ascendsim::operators::DescribeRecord<Name>(#operatorType);
