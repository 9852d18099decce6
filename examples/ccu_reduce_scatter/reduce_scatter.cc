// A ReduceScatter on the CCU. Each rank reads its slice from every rank into CcuBuffers, and reduces it there.
#include "reduce_scatter.h"

#include <algorithm>
#include <string>
#include <vector>

#include "ccu/ccu_launch.h"
#include "ccu/ccu_primitives.hpp"
#include "ccu/ccu_res.h"
#include "hccl/hccl_ccu_res.h"
#include "hccl/hccl_rank_graph.h"

#define CHECK(call)                                                  \
    do {                                                             \
        if (int status = (call)) return static_cast<HcclResult>(status); \
    } while (0)

namespace {

namespace ccu = AscendC::ccu;

constexpr uint64_t PIECE = 4096;  // the bytes of one CcuBuffer
constexpr uint64_t MOST_RANKS = 8, MOST_COPIES = 8, MOST_TURNS = 8191;
enum Argument { INPUT, OUTPUT, TOKEN, SOURCE_OFFSET, LOOP_WORD, PARALLEL_WORD, LENGTH, ARGUMENTS };
enum Bit { ADDRESS_SENT = 1, TOKEN_SENT = 2, DONE_READING = 4 };

// What is fixed when the kernel is recorded.
struct Plan {
    uint32_t rank, ranks;
    HcclDataType dataType;
    HcclReduceOp op;
    std::vector<ChannelHandle> channels;  // to the other ranks, in their order
};

// This runs once, in the host. It records the program that the CCU runs at each launch.
CcuResult Kernel(CcuKernelArg argument)
{
    const Plan& plan = *static_cast<Plan*>(argument);
    ccu::Array<ccu::Variable> given(ARGUMENTS);
    for (uint32_t index = 0; index < ARGUMENTS; ++index) ccu::LoadArg(given[index], index);

    // Sending the address also tells a peer that the input is ready.
    for (ChannelHandle channel : plan.channels) {
        ccu::WriteVariableWithNotify(channel, given[INPUT], 0, 0, ADDRESS_SENT);
        ccu::WriteVariableWithNotify(channel, given[TOKEN], 1, 0, TOKEN_SENT);
    }
    std::vector<ccu::RemoteAddr> peers(plan.channels.size());
    for (size_t peer = 0; peer < peers.size(); ++peer) {
        ccu::NotifyWait(plan.channels[peer], 0, ADDRESS_SENT | TOKEN_SENT);
        const ccu::Variable address = ccu::GetResByChannel<ccu::Variable>(plan.channels[peer], 0);
        const ccu::Variable token = ccu::GetResByChannel<ccu::Variable>(plan.channels[peer], 1);
        peers[peer].addr = address;
        peers[peer].addr += given[SOURCE_OFFSET];
        peers[peer].token = token;
    }
    ccu::LocalAddr own, output;
    own.addr = given[INPUT];
    own.addr += given[SOURCE_OFFSET];
    own.token = given[TOKEN];
    output.addr = given[OUTPUT];
    output.token = given[TOKEN];

    // The body is written for the first piece. Each copy of the loop gets the next piece, buffers and event.
    ccu::Array<ccu::CcuBuffer> buffers(MOST_COPIES * MOST_RANKS);
    ccu::Array<ccu::Event> events(MOST_COPIES);
    ccu::Func body([&] {
        ccu::LocalCopy(buffers[plan.rank], own, given[LENGTH], events[0], 1 << plan.rank);
        for (size_t peer = 0; peer < peers.size(); ++peer) {
            uint32_t rank = peer + (peer >= plan.rank);
            ccu::Read(plan.channels[peer], buffers[rank], peers[peer], given[LENGTH], events[0], 1 << rank);
        }
        ccu::EventWait(events[0], (1 << plan.ranks) - 1);
        ccu::LocalReduce(buffers.data(), plan.ranks, plan.dataType, plan.dataType, plan.op, given[LENGTH], events[0]);
        ccu::EventWait(events[0]);
        ccu::LocalCopy(output, buffers[0], given[LENGTH], events[0]);
        ccu::EventWait(events[0]);
    });
    ccu::Variable offsetWord;
    offsetWord = PIECE << 21 | MOST_RANKS << 10 | 1;
    ccu::LoopGroup group(given[PARALLEL_WORD], offsetWord, MOST_COPIES, {ccu::Loop(given[LOOP_WORD], body)});

    // The input may change only after every peer has read it.
    for (ChannelHandle channel : plan.channels) ccu::NotifyRecord(channel, 0, DONE_READING);
    for (ChannelHandle channel : plan.channels) ccu::NotifyWait(channel, 0, DONE_READING);
    return CCU_SUCCESS;
}

// Two ranks are linked in one layer: the first if they share a server.
HcclResult Describe(HcclComm comm, uint32_t rank, uint32_t peer, HcclChannelDesc& channel)
{
    uint32_t *layers, layerCount;
    CHECK(HcclRankGraphGetLayers(comm, &layers, &layerCount));
    for (uint32_t layer : std::vector<uint32_t>(layers, layers + layerCount)) {
        CommLink* links;
        uint32_t count;
        CHECK(HcclRankGraphGetLinks(comm, layer, rank, peer, &links, &count));
        for (CommLink* link = links; link < links + count; ++link) {
            if (link->linkAttr.linkProtocol != COMM_PROTOCOL_UB_CTP) continue;
            CHECK(HcclChannelDescInit(&channel, 1));
            channel.remoteRank = peer;
            channel.channelProtocol = link->linkAttr.linkProtocol;
            channel.localEndpoint = link->srcEndpointDesc;
            channel.remoteEndpoint = link->dstEndpointDesc;
            channel.notifyNum = 1;
            return HCCL_SUCCESS;
        }
    }
    return HCCL_E_NOT_SUPPORT;
}

HcclResult GetInstance(HcclComm comm, CcuInsHandle& instance)
{
    uint32_t count;
    if (HcclCommQueryAssignedCcuIns(comm, &instance, &count) == HCCL_SUCCESS) return HCCL_SUCCESS;
    CHECK(HcommCcuInsCreateDefault(nullptr, 0, &instance));
    return HcclCommAssignCcuIns(comm, instance);
}

// There is a kernel for each type and reduction. The communicator keeps its handle.
HcclResult GetKernel(HcclComm comm, Plan plan, CcuKernelHandle& kernel)
{
    std::string tag = "reduce_scatter_" + std::to_string(plan.dataType) + "_" + std::to_string(plan.op);
    void* kept;
    uint64_t size;
    if (HcclEngineCtxGet(comm, tag.c_str(), COMM_ENGINE_CCU, &kept, &size) == HCCL_SUCCESS) {
        kernel = *static_cast<CcuKernelHandle*>(kept);
        return HCCL_SUCCESS;
    }
    std::vector<HcclChannelDesc> wanted(plan.ranks - 1);
    for (uint32_t peer = 0; peer < wanted.size(); ++peer) {
        CHECK(Describe(comm, plan.rank, peer + (peer >= plan.rank), wanted[peer]));
    }
    plan.channels.resize(wanted.size());
    CHECK(HcclChannelAcquire(comm, COMM_ENGINE_CCU, wanted.data(), wanted.size(), plan.channels.data()));

    CcuInsHandle instance;
    const void* arguments[] = {&plan};
    CHECK(GetInstance(comm, instance));
    CHECK(HcommCcuKernelRegisterStart(instance));
    CHECK(HcommCcuKernelRegister(instance, 0, tag.c_str(), reinterpret_cast<void*>(Kernel), arguments, 1, &kernel));
    CHECK(HcommCcuKernelRegisterEnd(instance));
    CHECK(HcclEngineCtxCreate(comm, tag.c_str(), COMM_ENGINE_CCU, sizeof kernel, &kept));
    *static_cast<CcuKernelHandle*>(kept) = kernel;
    return HCCL_SUCCESS;
}

}  // namespace

HcclResult CcuReduceScatter(void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType, HcclReduceOp op,
                            HcclComm comm, aclrtStream stream)
{
    Plan plan{0, 0, dataType, op, {}};
    CHECK(HcclGetRankId(comm, &plan.rank));
    CHECK(HcclGetRankSize(comm, &plan.ranks));
    bool isShort = dataType == HCCL_DATA_TYPE_FP16 || dataType == HCCL_DATA_TYPE_BFP16;
    bool isLong = dataType == HCCL_DATA_TYPE_FP32 || dataType == HCCL_DATA_TYPE_INT32;
    if (plan.ranks < 2 || plan.ranks > MOST_RANKS || !(isShort || isLong) || op == HCCL_REDUCE_PROD) {
        return HCCL_E_NOT_SUPPORT;
    }
    CcuKernelHandle kernel;
    ThreadHandle thread;
    CHECK(GetKernel(comm, plan, kernel));
    CHECK(HcclThreadAcquireWithStream(comm, COMM_ENGINE_CCU, stream, 0, &thread));

    // Whole rounds of all copies come first, then fewer copies, and then what is less than a piece.
    uint64_t bytes = recvCount * (isShort ? 2 : 4), given[ARGUMENTS];
    for (uint64_t done = 0; done < bytes;) {
        uint64_t length = std::min(bytes - done, PIECE);
        uint64_t copies = std::min((bytes - done) / length, MOST_COPIES);
        uint64_t turns = std::min((bytes - done) / (copies * length), MOST_TURNS);
        given[INPUT] = reinterpret_cast<uint64_t>(sendBuf);
        given[OUTPUT] = reinterpret_cast<uint64_t>(recvBuf) + done;
        CHECK(HcommCcuGetMemToken(given[INPUT], bytes * plan.ranks, &given[TOKEN]));
        given[SOURCE_OFFSET] = plan.rank * bytes + done;
        given[LOOP_WORD] = copies * length << 13 | turns;
        given[PARALLEL_WORD] = (copies - 1) << 55 | uint64_t{1} << 41;
        given[LENGTH] = length;
        CHECK(HcommCcuKernelLaunch(thread, kernel, given, ARGUMENTS));
        done += turns * copies * length;
    }
    return HCCL_SUCCESS;
}
