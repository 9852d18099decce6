// An AllGather that writes into its peers, an AllReduce with remote reductions, and the first with each wait left out.
#include <thread>

#include "ccu_host.h"

constexpr uint32_t RANKS = 3, COUNT = 70001, ROUNDS = 2;
constexpr uint16_t READY = 1, DONE = 4;
std::string mode;

int32_t Input(uint32_t rank, uint32_t round, uint32_t index) { return (rank + 1) * 1000003 + round * 77 - index * 31; }

// Takes the input, the output and the token, and swaps the last two with every peer.
struct Exchange {
    Exchange(const std::vector<ChannelHandle>& channels, uint64_t offset) : channels(channels), peers(channels.size())
    {
        Variable input, output;
        LoadArg(input, 0), LoadArg(output, 1), LoadArg(source.token, 2);
        source.addr = input;
        target.addr = output;
        target.token = source.token;
        Variable shift = Number(offset);
        target.addr += shift;
        for (ChannelHandle channel : channels) {
            WriteVariableWithNotify(channel, output, 0, 0, READY);        //~ no_first_wait: race
            WriteVariableWithNotify(channel, source.token, 1, 0, READY << 1);
        }
        for (size_t peer = 0; peer < channels.size(); ++peer) {
            if (mode != "no_first_wait") NotifyWait(channels[peer], 0, READY | READY << 1);
            const Variable address = GetResByChannel<Variable>(channels[peer], 0);
            const Variable token = GetResByChannel<Variable>(channels[peer], 1);
            peers[peer].addr = address;  //~ no_first_wait: race
            peers[peer].addr += shift;
            peers[peer].token = mode == "own_token" ? static_cast<const Variable&>(source.token) : token;
        }
    }

    void Finish(bool records = true) const
    {
        for (ChannelHandle channel : channels) {
            if (records) NotifyRecord(channel, 0, DONE);
        }
        for (ChannelHandle channel : channels) {
            if (mode != "no_last_wait") NotifyWait(channel, 0, DONE);  //~ no_record: deadlock
        }
    }

    std::vector<ChannelHandle> channels;
    std::vector<RemoteAddr> peers;
    LocalAddr source, target;
};

void AllGather(uint32_t rank, const std::vector<ChannelHandle>& channels)
{
    Exchange it(channels, rank * COUNT * sizeof(int32_t));
    Variable length = Number(COUNT * sizeof(int32_t));
    Event done;
    for (size_t peer = 0; peer < channels.size(); ++peer) {
        ChannelHandle channel = channels[mode == "wrong_channel" ? 0 : peer];
        uint16_t bit = mode == "shared_bit" ? 2 : 2 << peer;
        Write(channel, it.peers[peer], it.source, length, done, bit);  //~ no_event_wait, no_last_wait, shared_bit: race; shared_bit: warning flag-misuse; own_token, wrong_channel: invalid-argument
    }
    LocalCopy(it.target, it.source, length, done, 1);
    EventWait(done, mode == "no_event_wait" ? 1 : mode == "shared_bit" ? 3 : (1 << RANKS) - 1);
    it.Finish(mode != "no_record" || rank != 1);
}

// Every rank adds its input to all outputs at once, and then takes the maximum of its next peer's into its input.
void AllReduce(const std::vector<ChannelHandle>& channels)
{
    Exchange it(channels, 0);
    Variable length = Number(COUNT * sizeof(int32_t));
    Event done;
    for (size_t peer = 0; peer < channels.size(); ++peer) {
        WriteReduce(channels[peer], it.peers[peer], it.source, length, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, done, 2 << peer);
    }
    LocalReduce(it.target, it.source, length, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, done, 1);
    EventWait(done, (1 << RANKS) - 1);
    it.Finish();
    ReadReduce(channels[0], it.source, it.peers[0], length, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_MAX, done);
    EventWait(done);
    for (ChannelHandle channel : channels) NotifyRecord(channel, 7);
    for (ChannelHandle channel : channels) NotifyWait(channel, 7);
}

std::vector<ChannelHandle> Connect(HcclComm comm, uint32_t rank)
{
    std::vector<HcclChannelDesc> wanted(RANKS - 1);
    std::vector<ChannelHandle> channels(RANKS - 1);
    HcclChannelDescInit(wanted.data(), wanted.size());
    for (uint32_t peer = 0; peer < wanted.size(); ++peer) {
        wanted[peer].remoteRank = peer + (peer >= rank);
        wanted[peer].channelProtocol = COMM_PROTOCOL_UB_CTP;
    }
    HcclChannelAcquire(comm, COMM_ENGINE_CCU, wanted.data(), wanted.size(), channels.data());
    return channels;
}

void RunRank(const HcclRootInfo& root, uint32_t rank)
{
    Rank own(root, rank, RANKS);
    std::vector<ChannelHandle> channels = Connect(own.comm, rank);
    EXPECT(HcommChannelNotifyRecordOnThread(own.thread, channels[0], 0) == HCCL_E_NOT_SUPPORT);
    CcuKernelHandle gather, reduce;
    EXPECT(Register(own.instance, [&] { AllGather(rank, channels); }, gather) == CCU_SUCCESS);
    EXPECT(Register(own.instance, [&] { AllReduce(channels); }, reduce) == CCU_SUCCESS);
    for (uint32_t round = 0; round < (mode == "clean" ? ROUNDS : 1); ++round) {
        std::vector<int32_t> values(COUNT), all, sums(COUNT, 5), maxima(COUNT);
        for (uint32_t each = 0; each < RANKS; ++each) {
            for (uint32_t index = 0; index < COUNT; ++index) all.push_back(Input(each, round, index)), sums[index] += all.back();
        }
        for (uint32_t index = 0; index < COUNT; ++index) {
            values[index] = Input(rank, round, index);
            maxima[index] = std::max(values[index], sums[index]);
        }
        DeviceVector<int32_t> input(values), output(std::vector<int32_t>(RANKS * COUNT, -1)), copy(all);
        uint64_t given[] = {input.Address(), output.Address(), input.token};
        if (mode == "no_first_wait") HcclBarrier(own.comm, own.stream);  // so that only the variables race
        HcommCcuKernelLaunch(own.thread, gather, given, 3);
        size_t bytes = all.size() * sizeof(int32_t);
        aclrtMemcpyAsync(copy.data, bytes, output.data, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, own.stream);  //~ no_event_wait, no_last_wait, shared_bit: race
        HcclBarrier(own.comm, own.stream);
        if (aclrtSynchronizeStream(own.stream) || mode != "clean") return;
        EXPECT(copy.Read() == all);

        DeviceVector<int32_t> total(std::vector<int32_t>(COUNT, 5));
        given[1] = total.Address();
        HcommCcuKernelLaunch(own.thread, reduce, given, 3);
        aclrtSynchronizeStream(own.stream);
        EXPECT(total.Read() == sums && input.Read() == maxima);
    }
}

int main(int, char** argv)
{
    mode = argv[1];
    aclInit(nullptr);
    HcclRootInfo root = NewRoot();
    std::vector<std::thread> threads;
    for (uint32_t rank = 0; rank < RANKS; ++rank) threads.emplace_back(RunRank, root, rank);
    for (std::thread& thread : threads) thread.join();
    return Verdict();
}
