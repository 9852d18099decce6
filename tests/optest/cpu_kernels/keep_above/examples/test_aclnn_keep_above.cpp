// The variable MISTAKE chooses a bug of the kernel. The exit status is 0 if the results are right.
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnn_keep_above.h"

template <class T> struct OnDevice {
    OnDevice(std::vector<T> given, std::vector<int64_t> shape, aclDataType type) : values(given)
    {
        aclrtMalloc(&data, Bytes(), ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(data, Bytes(), values.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE);
        tensor = aclCreateTensor(shape.data(), shape.size(), type, nullptr, 0, ACL_FORMAT_ND, shape.data(),
                                 shape.size(), data);
    }
    ~OnDevice() { aclDestroyTensor(tensor), aclrtFree(data); }
    size_t Bytes() const { return values.size() * sizeof(T); }
    std::vector<T> Fetch() { return aclrtMemcpy(values.data(), Bytes(), data, Bytes(), ACL_MEMCPY_DEVICE_TO_HOST), values; }

    std::vector<T> values;
    void* data;
    aclTensor* tensor;
};

static bool IsRight(aclrtStream stream)
{
    const int rows = 29, columns = 37;
    std::vector<float> values, above;
    std::vector<int32_t> expected(rows);
    for (int i = 0; i < rows * columns; ++i) {
        values.push_back(i * i % 101 - 50);
        if (values[i] > 12.5f) above.push_back(values[i]), ++expected[i / columns];
    }
    OnDevice<float> x(values, {rows, columns}, ACL_FLOAT), kept(values, {rows * columns}, ACL_FLOAT);
    OnDevice<int32_t> counts(std::vector<int32_t>(rows, -1), {rows}, ACL_INT32), total({-1}, {1}, ACL_INT32);
    uint64_t bytes, rank;
    aclOpExecutor* executor;
    void* workspace;
    const char* mistake = std::getenv("MISTAKE") ? std::getenv("MISTAKE") : "";
    if (aclnnKeepAboveGetWorkspaceSize(x.tensor, 12.5f, mistake, counts.tensor, total.tensor, kept.tensor, &bytes, &executor))
        return false;
    aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    const bool ran = !aclnnKeepAbove(workspace, bytes, executor, stream) && !aclrtSynchronizeStream(stream);
    aclrtFree(workspace);
    int64_t* dims;
    aclGetViewShape(kept.tensor, &dims, &rank);
    std::vector<float> listed = kept.Fetch();
    listed.resize(dims[0]);
    return ran && counts.Fetch() == expected && total.Fetch()[0] == above.size() && listed == above;
}

int main()
{
    aclrtStream stream;
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    const bool isRight = IsRight(stream);
    aclrtDestroyStream(stream), aclrtResetDevice(0), aclFinalize();
    return !isRight;
}
