#include "mesh_reduce_scatter.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "hccl/hccl_rank_graph.h"
#include "mesh_layout.h"

#define TRY(call)                                                                 \
    do {                                                                          \
        if (auto status = (call)) {                                               \
            std::fprintf(stderr, "%s failed with %d\n", #call, int(status));      \
            return AsResult(status);                                              \
        }                                                                         \
    } while (false)

namespace {

constexpr const char* TAG = "mesh_reduce_scatter";
constexpr uint64_t BYTES_PER_BLOCK = 2048;  // a block is added for each 2 KiB of a slice
constexpr uint32_t TIMEOUT_MICROSECONDS = 1000 * 1000 * 1000;

HcclResult AsResult(HcclResult result) { return result; }
HcclResult AsResult(aclError) { return HCCL_E_RUNTIME; }

uint64_t ElementBytes(HcclDataType type)
{
    if (type == HCCL_DATA_TYPE_INT8) return 1;
    if (type == HCCL_DATA_TYPE_FP16) return 2;
    return type == HCCL_DATA_TYPE_INT32 || type == HCCL_DATA_TYPE_FP32 ? 4 : 0;
}

// The first link over which a vector core can reach the peer's memory.
HcclResult DescribeChannel(HcclComm comm, uint32_t rank, uint32_t peer, HcclChannelDesc& channel)
{
    uint32_t *listed = nullptr, count = 0;
    TRY(HcclRankGraphGetLayers(comm, &listed, &count));
    for (uint32_t layer : std::vector<uint32_t>(listed, listed + count)) {
        CommLink* links = nullptr;
        TRY(HcclRankGraphGetLinks(comm, layer, rank, peer, &links, &count));
        for (CommLink* link = links; link != links + count; ++link) {
            CommProtocol protocol = link->linkAttr.linkProtocol;
            if (protocol != COMM_PROTOCOL_UB_MEM && protocol != COMM_PROTOCOL_HCCS) continue;
            TRY(HcclChannelDescInit(&channel, 1));
            channel.remoteRank = peer;
            channel.channelProtocol = protocol;
            channel.localEndpoint = link->srcEndpointDesc;
            channel.remoteEndpoint = link->dstEndpointDesc;
            return HCCL_SUCCESS;
        }
    }
    return HCCL_E_NOT_FOUND;
}

HcclResult DescribePeer(HcclComm comm, ChannelHandle channel, mesh::Peer& peer)
{
    void* staging = nullptr;
    uint64_t size = 0;
    uint32_t count = 0;
    CommMem* shared = nullptr;
    char** tags = nullptr;
    TRY(HcclChannelGetHcclBuffer(comm, channel, &staging, &size));
    TRY(HcclChannelGetRemoteMems(comm, channel, &count, &shared, &tags));
    for (uint32_t i = 0; i < count; ++i) {
        if (std::strcmp(tags[i], TAG) != 0) continue;
        peer = {reinterpret_cast<uint64_t>(staging), reinterpret_cast<uint64_t>(shared[i].addr)};
        return HCCL_SUCCESS;
    }
    return HCCL_E_NOT_FOUND;
}

// The first call on a communicator: clear the flags, share them, and note where every rank keeps what.
HcclResult Connect(HcclComm comm, uint32_t rank, uint32_t ranks, void* staging, void*& context)
{
    uint64_t tableBytes = ranks * sizeof(mesh::Peer), size = mesh::FLAG_BYTES + tableBytes;
    TRY(HcclEngineCtxCreate(comm, TAG, COMM_ENGINE_AIV, size, &context));
    TRY(aclrtMemset(context, size, 0, mesh::FLAG_BYTES));
    CommMem memory{COMM_MEM_TYPE_DEVICE, context, size};
    HcclMemHandle registration = nullptr;
    TRY(HcclCommMemReg(comm, TAG, &memory, &registration));

    std::vector<HcclChannelDesc> wanted;
    for (uint32_t peer = 0; peer < ranks; ++peer) {
        if (peer == rank) continue;
        TRY(DescribeChannel(comm, rank, peer, wanted.emplace_back()));
        wanted.back().memHandles = &registration;
        wanted.back().memHandleNum = 1;
    }
    std::vector<ChannelHandle> channels(wanted.size());
    if (ranks > 1) TRY(HcclChannelAcquire(comm, COMM_ENGINE_AIV, wanted.data(), wanted.size(), channels.data()));

    std::vector<mesh::Peer> peers(ranks);
    peers[rank] = {reinterpret_cast<uint64_t>(staging), reinterpret_cast<uint64_t>(context)};
    for (size_t i = 0; i < wanted.size(); ++i) TRY(DescribePeer(comm, channels[i], peers[wanted[i].remoteRank]));
    void* table = static_cast<char*>(context) + mesh::FLAG_BYTES;
    TRY(aclrtMemcpy(table, tableBytes, peers.data(), tableBytes, ACL_MEMCPY_HOST_TO_DEVICE));
    return HCCL_SUCCESS;
}

// The kernel's binary is installed beside this library. Each device loads it once.
HcclResult FindKernel(aclrtFuncHandle& kernel)
{
    static std::mutex mutex;
    static std::map<int32_t, aclrtFuncHandle> loaded;
    std::lock_guard<std::mutex> lock(mutex);
    int32_t device = 0;
    TRY(aclrtGetDevice(&device));
    if (!loaded[device]) {
        Dl_info library;
        dladdr(reinterpret_cast<void*>(&MeshReduceScatter), &library);
        std::string path = library.dli_fname;
        path.resize(path.rfind('/') + 1);
        path += std::strstr(aclrtGetSocName(), "Ascend950") ? "mesh_kernel_c310.o" : "mesh_kernel_c220.o";
        aclrtBinHandle binary = nullptr;
        TRY(aclrtBinaryLoadFromFile(path.c_str(), nullptr, &binary));
        TRY(aclrtBinaryGetFunction(binary, "MeshReduceScatterKernel", &loaded[device]));
    }
    kernel = loaded[device];
    return HCCL_SUCCESS;
}

HcclResult Launch(mesh::Call& call, aclrtStream stream)
{
    aclrtFuncHandle kernel = nullptr;
    TRY(FindKernel(kernel));
    aclrtLaunchKernelAttr attributes[3] = {};
    attributes[0].id = ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE;
    attributes[0].value.schemMode = 1;  // all blocks start together, since each waits for its peers
    attributes[1].id = ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US;
    attributes[1].value.timeoutUs.timeoutLow = TIMEOUT_MICROSECONDS;
    attributes[2].id = ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE;
    attributes[2].value.engineType = ACL_RT_ENGINE_TYPE_AIV;
    aclrtLaunchKernelCfg config{attributes, 3};
    uint32_t blocks = std::min<uint64_t>(mesh::MOST_BLOCKS, (call.sliceBytes + BYTES_PER_BLOCK - 1) / BYTES_PER_BLOCK);
    TRY(aclrtLaunchKernelWithHostArgs(kernel, blocks, stream, &config, &call, sizeof call, nullptr, 0));
    return HCCL_SUCCESS;
}

}  // namespace

HcclResult MeshReduceScatter(void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType, HcclReduceOp op,
                             HcclComm comm, aclrtStream stream)
{
    if (!sendBuf || !recvBuf || !comm || !stream) return HCCL_E_PTR;
    if (!ElementBytes(dataType)) return HCCL_E_NOT_SUPPORT;
    if (op != HCCL_REDUCE_SUM && op != HCCL_REDUCE_MAX && op != HCCL_REDUCE_MIN) return HCCL_E_NOT_SUPPORT;
    if (!recvCount) return HCCL_SUCCESS;

    mesh::Call call{};
    void *staging = nullptr, *context = nullptr;
    uint64_t contextBytes = 0;
    TRY(HcclGetRankId(comm, &call.rank));
    TRY(HcclGetRankSize(comm, &call.ranks));
    TRY(HcclGetHcclBuffer(comm, &staging, &call.stagingBytes));
    if (HcclEngineCtxGet(comm, TAG, COMM_ENGINE_AIV, &context, &contextBytes) != HCCL_SUCCESS) {
        TRY(Connect(comm, call.rank, call.ranks, staging, context));
    }
    call.send = reinterpret_cast<uint64_t>(sendBuf);
    call.recv = reinterpret_cast<uint64_t>(recvBuf);
    call.context = reinterpret_cast<uint64_t>(context);
    call.sliceBytes = recvCount * ElementBytes(dataType);
    call.dataType = dataType;
    call.op = op;
    return Launch(call, stream);
}
