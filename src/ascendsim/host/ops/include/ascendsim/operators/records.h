// What tiling records need at run time.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace ascendsim {
namespace operators {

// The build of a package runs the host sources once with this variable, and reads the lines that they print.
inline bool IsDescribing()
{
    static const bool is = std::getenv("ASCENDSIM_DESCRIBING") != nullptr;
    return is;
}

// `count` is 0 for one number, and -1 for a record.
inline void DescribeField(const char* record, const char* type, const char* name, int count)
{
    if (IsDescribing()) std::printf("\nascendsim field [\"%s\", \"%s\", \"%s\", %d]\n", record, type, name, count);
}

template <class Record> int DescribeRecord(const char* operatorType)
{
    if (!IsDescribing()) return 0;
    delete new Record;
    return std::printf("\nascendsim record [\"%s\", \"%s\"]\n", operatorType, Record::RecordName_());
}

// A record holds its own fields, in the kernel's layout. After SetDataPtr it keeps a copy of them up to date.
struct Copy {
    const void* record;
    void* buffer;
    size_t size;
};
inline std::vector<Copy>& Copies()
{
    static thread_local auto* copies = new std::vector<Copy>;  // static records outlive a thread's objects
    return *copies;
}
inline void UpdateCopies()
{
    for (const Copy& copy : Copies()) std::memcpy(copy.buffer, copy.record, copy.size);
}
inline bool& IsTiling()
{
    static thread_local bool is = false;
    return is;
}
inline void EndCopy(const void* record)
{
    if (IsTiling()) UpdateCopies();  // elsewhere the buffer may have gone first
    std::vector<Copy>& copies = Copies();
    for (size_t i = copies.size(); i--;) {
        if (copies[i].record == record) copies.erase(copies.begin() + i);
    }
}

}  // namespace operators
}  // namespace ascendsim
