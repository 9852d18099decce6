// What the host code of communication operators calls.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "hccl/hccl.h"
#include "hcom/hcom_topo_info.h"
#include "tiling/tiling_api.h"

extern "C" bool IsTransposeLastTwoDims(const aclTensor* tensor);
extern "C" uint64_t NnopbaseMsprofSysTime();

bool right = true;
#define EXPECT(condition) \
    if (!(condition)) right = false, std::printf("line %d: %s\n", __LINE__, #condition)

uint32_t WordAt(const uint8_t* bytes, int offset)
{
    uint32_t word;
    return std::memcpy(&word, bytes + offset, 4), word;
}

void Tilings()
{
    struct {
        Mc2InitTiling init;
        Mc2CcTiling tasks[9];
    } data;
    EXPECT(sizeof data.init == 64 && sizeof data.tasks[0] == 512);
    AscendC::Mc2CcTilingConfig config("first", 2, "AllReduce=level0:doublering", 3);
    EXPECT(config.GetTiling(data.tasks[0]) != 0);
    EXPECT(config.SetOpType(0) && config.SetOpType(21) && config.SetReduceType(4) && config.SetDebugMode(5));
    EXPECT(config.SetSkipLocalRankCopy(2) && config.SetSkipBufferWindowCopy(3));
    EXPECT(config.SetGroupName(std::string(200, 'x')) && config.SetAlgConfig(std::string(200, 'x')));
    EXPECT(!config.SetQueueNum(2) && !config.SetCommBlockNum(5) && !config.SetStepSize(4));
    EXPECT(!config.GetTiling(data.init) && !config.GetTiling(data.tasks[0]));
    EXPECT(!config.SetGroupName("two") && !config.SetOpType(6));
    for (int task = 1; task < 9; ++task) EXPECT((config.GetTiling(data.tasks[task]) != 0) == (task == 8));
    const uint8_t *init = data.init.reserved, *first = data.tasks[0].reserved, *second = data.tasks[1].reserved;
    EXPECT(WordAt(init, 0) == 100 && WordAt(init, 4) == 8 && WordAt(init, 8) == 64 && WordAt(init, 12) == 576);
    EXPECT(WordAt(init, 42) == (2 | 5 << 16) && first[2] == 4 && WordAt(first, 272) == 2 && WordAt(first, 276) == 3);
    EXPECT(!std::memcmp(first + 16, "first", 6) && !std::memcmp(second + 16, "two", 4) && WordAt(second, 272) == 6);
}

void Groups(uint32_t algorithms)
{
    int32_t devices[] = {4, 2, 6};
    HcclComm comms[3], found;
    char name[128];
    EXPECT(!HcclCommInitAll(3, devices, comms) && !HcclGetCommName(comms[0], name) && !aclrtSetDevice(2));
    const std::string path = std::string(std::getenv("ASCEND_HOME_PATH")) + "/x86_64-linux/lib64/libhccl.so";
    auto byGroup = (decltype(&HcomGetCommHandleByGroup))dlsym(dlopen(path.c_str(), RTLD_NOW), "HcomGetCommHandleByGroup");
    EXPECT(byGroup && !byGroup(name, &found) && found == comms[1] && byGroup("no such group", &found));
    uint32_t *layers, count, size, rank;
    EXPECT(!CommGetNetLayers(comms[1], &layers, &count) && count == 1);
    EXPECT(!CommGetInstSizeByNetLayer(comms[1], layers[0], &size) && size == 3 && !HcomGetRankId(name, &rank) && rank == 1);
    ge::HcomTopoInfo::TopoInfo info;
    EXPECT(ge::HcomTopoInfo::Instance().TryGetGroupTopoInfo(name, info) && info.rank_size == 3);
    EXPECT(info.topo_level_descs[0].comm_sets == algorithms && info.local_window_size == 200 << 20);
    EXPECT(!aclrtSetDevice(0) && !ge::HcomTopoInfo::Instance().TopoInfoHasBeenSet(name));
}

bool IsTransposed(std::vector<int64_t> shape, std::vector<int64_t> strides)
{
    const int64_t stored = 1000;
    return IsTransposeLastTwoDims(
        aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, strides.data(), 0, ACL_FORMAT_ND, &stored, 1, nullptr));
}

int main(int, char** words)
{
    aclInit(nullptr);
    Tilings();
    Groups(std::strcmp(words[1], "mesh") ? ge::COMM_SWITCH | ge::COMM_RING : ge::COMM_MESH);
    EXPECT(IsTransposed({3, 5}, {1, 3}) && IsTransposed({2, 3, 5}, {15, 1, 3}) && !IsTransposed({3, 5}, {5, 1}));
    EXPECT(!IsTransposed({2, 3, 5}, {16, 1, 3}) && !IsTransposed({1, 1}, {1, 1}) && NnopbaseMsprofSysTime() == 0);
    std::puts(right ? "RESULT RIGHT" : "RESULT WRONG");
}
