// An AllGather in two levels: first among the ranks at the same place in each server, and then inside the server.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "hccl/hccl.h"
#include "hccl/hccl_rank_graph.h"
#include "hccl/hcomm_primitives.h"

#define CHECK(call) \
    if (int status = (call)) printf("line %d: status %d\n", __LINE__, status), exit(1)

constexpr uint32_t COUNT = 5, BYTES = COUNT * sizeof(int32_t);
HcclComm comm;
uint32_t rank, size;

struct Peer {
    uint32_t rank;
    ChannelHandle channel;
    char* staging;
};

// Over the link in the lowest layer.
std::vector<Peer> Connect(const std::vector<uint32_t>& ranks, uint32_t each)
{
    uint32_t *layers, layerCount;
    std::vector<HcclChannelDesc> wanted;
    CHECK(HcclRankGraphGetLayers(comm, &layers, &layerCount));
    for (uint32_t peer : ranks) {
        CommLink* links;
        uint32_t count = 0;
        for (uint32_t at = 0; at < layerCount && !count; ++at) CHECK(HcclRankGraphGetLinks(comm, layers[at], rank, peer, &links, &count));
        if (!count) continue;
        CHECK(links->dstEndpointDesc.loc.device.serverIdx != peer / each || links->dstEndpointDesc.loc.device.devPhyId != peer % each);
        HcclChannelDescInit(&wanted.emplace_back(), 1);
        wanted.back().remoteRank = peer;
        wanted.back().channelProtocol = links->linkAttr.linkProtocol;
        wanted.back().notifyNum = 2;
    }
    std::vector<ChannelHandle> channels(wanted.size());
    CHECK(HcclChannelAcquire(comm, COMM_ENGINE_CPU_TS, wanted.data(), wanted.size(), channels.data()));
    std::vector<Peer> peers;
    for (size_t index = 0; index < wanted.size(); ++index) {
        void* staging;
        uint64_t bytes;
        CHECK(HcclChannelGetHcclBuffer(comm, channels[index], &staging, &bytes));
        peers.push_back({wanted[index].remoteRank, channels[index], static_cast<char*>(staging)});
    }
    return peers;
}

void Meet(ThreadHandle thread, const std::vector<Peer>& peers)
{
    for (const Peer& peer : peers) HcommChannelNotifyRecordOnThread(thread, peer.channel, 0);
    for (const Peer& peer : peers) HcommChannelNotifyWaitOnThread(thread, peer.channel, 0, 0);
}

int main(int, char** argv)
{
    bool isDirect = strcmp(argv[1], "direct") == 0;
    rank = atoi(getenv("RANK"));
    aclInit(nullptr);
    uint32_t local = atoi(getenv("LOCAL_RANK")), *inside, each, *sizes, servers;
    if (!getenv("ASCENDSIM_SERVERS") || atoi(getenv("ASCENDSIM_SERVERS")) == 1) local %= 2;  // as a table's device_id
    CHECK(aclrtSetDevice(local));
    CHECK(HcclCommInitClusterInfo(argv[2], rank, &comm));
    HcclGetRankSize(comm, &size);
    CommTopo above;
    CHECK(HcclRankGraphGetRanksByLayer(comm, 0, &inside, &each));
    CHECK(HcclRankGraphGetInstSizeListByLayer(comm, 0, &sizes, &servers) || servers * each != size);
    CHECK(HcclRankGraphGetTopoTypeByLayer(comm, 1, &above) || above != COMM_TOPO_CLOS);
    std::vector<uint32_t> across;
    for (uint32_t server = 0; server < servers; ++server) across.push_back(server * each + local);
    std::vector<Peer> far = Connect(across, each), near = Connect({inside, inside + each}, each);

    aclrtStream stream;
    ThreadHandle thread;
    void* buffer;
    uint64_t bytes;
    aclrtCreateStream(&stream);
    HcclThreadAcquireWithStream(comm, COMM_ENGINE_CPU_TS, stream, 0, &thread);
    HcclGetHcclBuffer(comm, &buffer, &bytes);
    char *staging = static_cast<char*>(buffer), *own = staging + rank * BYTES;
    std::vector<int32_t> expected(size * COUNT), got(expected.size());
    for (size_t index = 0; index < expected.size(); ++index) expected[index] = index * index - 1000;
    aclrtMemcpy(own, BYTES, &expected[rank * COUNT], BYTES, ACL_MEMCPY_HOST_TO_DEVICE);

    for (const Peer& peer : far) {
        if (!isDirect) HcommWriteOnThread(thread, peer.channel, peer.staging + rank * BYTES, own, BYTES);
        else HcommLocalCopyOnThread(thread, peer.staging + rank * BYTES, own, BYTES);  //~ direct: out-of-bounds
    }
    Meet(thread, far);
    for (const Peer& peer : near) {
        for (uint32_t from : across) HcommLocalCopyOnThread(thread, peer.staging + from * BYTES, staging + from * BYTES, BYTES);
    }
    Meet(thread, near);
    CHECK(aclrtSynchronizeStream(stream));
    aclrtMemcpy(got.data(), size * BYTES, staging, size * BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("RESULT %s\n", got == expected ? "RIGHT" : "WRONG");
    HcclCommDestroy(comm);
    aclrtDestroyStream(stream);
    aclFinalize();
}
