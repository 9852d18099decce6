// Kernels of one rank. In the case `mistakes`, each comment of the form "KIND: WORDS" is a finding on its line.
#include <cstring>
#include <numeric>

#include "ccu_host.h"

using Words = std::vector<uint64_t>;

// Gives the status of the registration, or else whether the run failed.
template <typename Body> int Run(Body body, std::vector<Words> launches = {{}})
{
    Rank own(NewRoot(), 0, 1);
    CcuKernelHandle kernel;
    if (CcuResult status = Register(own.instance, body, kernel)) return status;
    for (Words& given : launches) EXPECT(!HcommCcuKernelLaunch(own.thread, kernel, given.data(), given.size()));
    return aclrtSynchronizeStream(own.stream) ? -1 : 0;
}

std::vector<uint8_t> Pattern(size_t count)
{
    std::vector<uint8_t> bytes(count);
    for (size_t index = 0; index < count; ++index) bytes[index] = index * 7 + index / 251;
    return bytes;
}

Func storeDouble([](Variable address, Variable value) {
    value += value;
    Store(address, value);
});

void ControlFlow()
{
    DeviceVector<uint64_t> table(Words{10, 20, ~uint64_t{0}}), results(Words(16, 99));
    auto body = [&] {
        Variable out, choice, eight = Number(8), one = Number(1), sum = Number(0), turn = Number(0), chosen;
        auto put = [&](Variable value) { Store(out, value), out += eight; };
        LoadArg(out, 1), LoadArg(choice, 0);
        CCU_IF(choice == 0) { chosen = 100; }
        CCU_ELSE
        {
            CCU_IF(choice != 7) { chosen = 200; }
            CCU_ELSE { chosen = 300; }
        }
        put(chosen);
        CCU_WHILE(turn != 200) { turn += one, sum += turn; }
        put(sum);
        CCU_WHILE(turn != 200) { sum = 0; }
        CCU_DO { sum += choice; }
        CCU_WHILE(turn != 200);
        put(sum);
        Array<Variable> loaded(3);
        Load(table.Address(), loaded, 3);
        Variable alias = loaded[0], wrapped;
        alias += loaded[1];
        wrapped = loaded[0] + loaded[2];
        put(wrapped);
        CallFunc<storeDouble>(out, wrapped), out += eight;
        CallFunc<storeDouble>(out, chosen), out += eight;
        put(chosen);
    };
    EXPECT(Run(body, {{0, results.Address()}, {7, results.Address(8)}}) == 0);
    EXPECT(results.Read() == (Words{100, 20100, 20100, 29, 58, 200, 100, 99, 300, 20100, 20107, 29, 58, 600, 300, 99}));
}

void CopyThrough(const Array<CcuBuffer>& buffers, uint32_t index, LocalAddr to, LocalAddr from, Variable length, Event event)
{
    LocalCopy(buffers[index], from, length, event), EventWait(event);
    LocalCopy(to, buffers[index], length, event), EventWait(event);
}

// The first loop moves 100 bytes once. The second has 3 copies of 2 turns, each through two buffers.
void Loops()
{
    std::vector<uint8_t> bytes = Pattern(100 + 6 * 8192 + 50), expected = bytes;
    std::fill(expected.end() - 50, expected.end(), 0);
    DeviceVector<uint8_t> input(bytes), output(std::vector<uint8_t>(bytes.size()));
    EXPECT(Run([&] {
               Array<CcuBuffer> buffers(7);
               Array<Event> events(4);
               LocalAddr to[] = {output.At(), output.At(100)}, from[] = {input.At(), input.At(100)};
               Variable lengths[] = {Number(100), Number(8192)};
               Func head([&] { CopyThrough(buffers, 0, to[0], from[0], lengths[0], events[0]); });
               Func rest([&] { CopyThrough(buffers, 1, to[1], from[1], lengths[1], events[1]); });
               LoopGroup group({2, 1, 8192, 2, 1}, 4, {Loop({0, 1}, head), Loop({3 * 8192, 2}, rest)});
           }) == 0);
    EXPECT(output.Read() == expected);
}

template <typename Result, typename T>
std::vector<Result> Reduced(std::vector<T> rows, uint32_t count, HcclDataType type, HcclDataType resultType, HcclReduceOp op)
{
    size_t width = rows.size() / count;
    DeviceVector<T> input(rows);
    DeviceVector<Result> output{std::vector<Result>(width)};
    Run([&] {
        Array<CcuBuffer> buffers(8);
        Variable length = Number(width * sizeof(T));
        Event event;
        for (uint32_t row = 0; row < count; ++row) LocalCopy(buffers[row], input.At(row * width), length, event, 1 << row);
        EventWait(event, (1 << count) - 1);
        LocalReduce(buffers.data(), count, type, resultType, op, length, event), EventWait(event);
        LocalCopy(output.At(), buffers[0], Number(width * sizeof(Result)), event), EventWait(event);
    });
    return output.Read();
}

void Reductions()
{
    constexpr auto HALF = HCCL_DATA_TYPE_FP16, INT8 = HCCL_DATA_TYPE_INT8;
    // 2048 + 1 + 1 is 2050, but would stay 2048 if each step were rounded. 65504 + 65504 - 65504 would overflow.
    EXPECT((Reduced<uint16_t, uint16_t>({0x6800, 0x7BFF, 0x3C00, 0x7BFF, 0x3C00, 0xFBFF}, 3, HALF, HALF, HCCL_REDUCE_SUM) ==
            std::vector<uint16_t>{0x6801, 0x7BFF}));
    EXPECT((Reduced<int8_t, int8_t>({-128, 5, 127, -6}, 2, INT8, INT8, HCCL_REDUCE_MIN) == std::vector<int8_t>{-128, -6}));
    std::vector<int8_t> rows(2 * 4096);
    std::vector<float> sums(4096);
    for (size_t index = 0; index < rows.size(); ++index) sums[index % 4096] += rows[index] = index * 5 + index / 4096;
    EXPECT(Reduced<float>(rows, 2, INT8, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM) == sums);
}

// The consumer is launched first, on another stream.
void TwoKernels()
{
    Rank own(NewRoot(), 0, 1);
    DeviceVector<uint64_t> result(Words{0});
    aclrtStream stream;
    ThreadHandle thread;
    CcuVariableHandle variables;
    CcuEventHandle events;
    CcuKernelHandle consumer, producer;
    aclrtCreateStream(&stream);
    HcclThreadAcquireWithStream(own.comm, COMM_ENGINE_CCU, stream, 0, &thread);
    EXPECT(!HcommCcuVariableAlloc(own.instance, 0, 2, &variables) && !HcommCcuEventAlloc(own.instance, 0, 2, &events));
    Register(own.instance, [&] { EventWait("set"), EventWait(Event(events, 1), 6), Store(result.Address(), Variable(variables, 1)); }, consumer);
    Register(own.instance, [&] { Array<Variable>(variables, 2)[1] = 42, EventRecord("set"), EventRecord(Array<Event>(events, 2)[1], 6); }, producer);
    HcommCcuKernelLaunch(thread, consumer, nullptr, 0);
    HcommCcuKernelLaunch(own.thread, producer, nullptr, 0);
    EXPECT(!aclrtSynchronizeStream(stream) && !aclrtSynchronizeStream(own.stream) && result.Read()[0] == 42);
    aclrtDestroyStream(stream);
}

CcuResult Sized()
{
    Array<CcuBuffer> buffers(5);
    LocalAddr place;
    Variable argument;
    return LoadArg(argument, 0);
}

void Resources()
{
    Rank own(NewRoot(), 0, 1);
    HcommCcuResDescHandle description;
    CcuInsHandle instance, other;
    CcuKernelHandle kernel;
    uint32_t count;
    uint64_t words[2] = {};
    auto amount = [&](HcommCcuResType type) { return HcommCcuInsResDescQueryNum(description, type, &count), count; };
    EXPECT(HcommCcuInsResDescCreate(2, &description) == CCU_E_PARA && !HcommCcuInsResDescCreate(0, &description));
    EXPECT(!HcommCcuQueryRemainResDesc(description) && amount(HCOMM_CCU_RES_TYPE_CCU_BUF) == 1536 - 128);
    EXPECT(HcommCcuInsCreateDefault(nullptr, 0, &other) == CCU_E_UNAVAIL);
    EXPECT(!HcommCcuKernelQueryResReq(reinterpret_cast<void*>(Sized), nullptr, 0, description));
    EXPECT(amount(HCOMM_CCU_RES_TYPE_CCU_BUF) == 5 && amount(HCOMM_CCU_RES_TYPE_VARIABLE) == 2);
    EXPECT(!HcommCcuInsCreate(&description, 1, &instance));
    auto add = [&] { return HcommCcuKernelRegister(instance, 0, nullptr, reinterpret_cast<void*>(Sized), nullptr, 0, &kernel); };
    EXPECT(add() == CCU_E_INTERNAL && !HcommCcuKernelRegisterStart(instance) && !add() && add() == CCU_E_UNAVAIL);
    EXPECT(HcommCcuKernelLaunch(own.thread, kernel, words, 1) == CCU_E_INTERNAL && !HcommCcuKernelRegisterEnd(instance));
    EXPECT(!HcommCcuGetTaskArgsNum(kernel, &count) && count == 1);
    EXPECT(HcommCcuKernelLaunch(own.thread, kernel, words, sizeof words[0]) == CCU_E_INTERNAL);
    EXPECT(HcclCommQueryAssignedCcuIns(own.comm, &other, &count) == HCCL_E_UNAVAIL);
    EXPECT(!HcclCommAssignCcuIns(own.comm, instance) && HcclCommAssignCcuIns(own.comm, instance) == HCCL_E_PARA);
    EXPECT(!HcclCommQueryAssignedCcuIns(own.comm, &other, &count) && other == instance);
    EXPECT(HcommCcuInsDestroy(instance) == CCU_E_PARA && !HcommCcuInsResDescDestroy(description));
    EXPECT(HcommCcuGetMemToken(reinterpret_cast<uint64_t>(words), 8, words) == CCU_E_RUNTIME);

    HcclComm plain;
    HcclRootInfo root = NewRoot();
    HcclCommInitRootInfo(1, &root, 0, &plain);
    EXPECT(HcclCommQueryCcuIns(plain, &other, &count) == HCCL_E_UNAVAIL);
    HcclCommDestroy(plain);
}

// clang-format off
void RecordingMistakes()
{
    Variable early;  // invalid-argument: only in a kernel function
    EXPECT(Run([] { Variable a; a = a - a; }) == CCU_E_NOT_SUPPORT);  // invalid-argument: has no subtraction
    EXPECT(Run([] { Variable a; a += 1; }) == CCU_E_NOT_SUPPORT);  // invalid-argument: addition of a number
    EXPECT(Run([] { Variable a, b; CCU_IF(a != b) {} }) == CCU_E_NOT_SUPPORT);  // invalid-argument: two variables
    EXPECT(Run([] { Variable a; CCU_IF(a == 0) {} a = 1; CCU_ELSE {} }) > 0);  // invalid-argument: right after
    EXPECT(Run([] { Variable a; CCU_DO { a = 1; } }) > 0);  // invalid-argument: at once by its CCU_WHILE
    EXPECT(Run([] { Variable a; CCU_IF(a == 0) { return; } }) > 0);  // invalid-argument: left by return
    EXPECT(Run([] { Event e; Loop loop({0, 1}, Func([&] { EventRecord(e); })); }) > 0);  // invalid-argument: body of a Loop
    EXPECT(Run([] { Array<Event> e(2); EventWait(e[2]); }) == CCU_E_NOT_FOUND);  // invalid-argument: was not made
    EXPECT(Run([] { Array<Variable> v(2); Load(8, v, 3); }) == CCU_E_PARA);  // invalid-argument: must be 1 to 2
    EXPECT(Run([] { NotifyWait(12345, 0); }) > 0);  // invalid-argument: not a live channel
    EXPECT(Run([] { CallFunc<storeDouble>(Variable()); }) == CCU_E_PARA);  // invalid-argument: takes 2 variables
    EXPECT(Run([] { LocalAddr a; LocalReduce(a, a, a.token, HCCL_DATA_TYPE_INT64, HCCL_REDUCE_SUM, Event()); }) > 0);  // invalid-argument: not INT64
    EXPECT(Run([] { LoopGroup group({}, 1, {Loop({0, 8192}, Func([] {}))}); }) > 0);  // invalid-argument: below 8192
}

void RunningMistakes()
{
    DeviceVector<uint8_t> in(Pattern(1 << 16)), out(std::vector<uint8_t>(1 << 16)), spare(std::vector<uint8_t>(1 << 16));
    Run([&] { Event e; LocalCopy(out.At(), in.At(), Number(0), e), EventWait(e); });  // invalid-argument: length of ccu::LocalCopy is 0
    Run([&] { Event e; LocalCopy(in.At(8), in.At(), Number(16), e), EventWait(e); });  // invalid-argument: overlap
    Run([&] { LocalCopy(out.At(), in.At(), Variable(), Event()); });  // uninitialized: length of ccu::LocalCopy has no value
    Run([&] { LocalCopy(out.At(65000), in.At(), Number(4096), Event()); });  // out-of-bounds: 65536
    Run([&] { LocalCopy(CcuBuffer(), in.At(), Number(4097), Event()); });  // out-of-bounds: CcuBuffer 1 is used
    Run([&] { Event e; EventRecord(e, 1), EventWait(e, 3); });  // deadlock: nothing can go on
    Run([&] { Variable a = Number(1); CCU_WHILE(a != 0) { a = 2; } });  // deadlock: never ends
    Run([&] { Variable a = Number(0); CCU_WHILE(a == 0) { Load(spare.Address(), a); } });  // invalid-argument: polls memory
    Run([&] { LoopGroup group({}, 1, {Loop({0, 0}, Func([] {}))}); });  // invalid-argument: at least one turn
    Run([&] { LoopGroup group({3, 0, 0, 0, 0}, 2, {Loop({0, 1}, Func([] {}))}); });  // invalid-argument: runs 4 loops
    // Two copies of a loop, with too few buffers, and then with the same buffer.
    Run([&] {
        CcuBuffer buffer; Array<Event> e(2); LocalAddr from = in.At(); Variable length = Number(64);
        Func body([&] { LocalCopy(buffer, from, length, e[0]), EventWait(e[0]); });  // out-of-bounds: there is only 1
        LoopGroup group({1, 0, 64, 1, 1}, 2, {Loop({0, 1}, body)});
    });
    Run([&] {
        CcuBuffer buffer; Array<Event> e(2); LocalAddr from = in.At(); Variable length = Number(64);
        Func body([&] { LocalCopy(buffer, from, length, e[0]), EventWait(e[0]); });  // race: CcuBuffer
        LoopGroup group({1, 0, 64, 0, 1}, 2, {Loop({0, 1}, body)});
    });
    // With the same event, one copy may take the other's completion. Nothing then waits for the source, so it stays.
    Run([&] {
        Array<CcuBuffer> buffers(2); Event e; LocalAddr from = (new DeviceVector<uint8_t>(Pattern(128)))->At(); Variable length = Number(64);
        Func body([&] { LocalCopy(buffers[0], from, length, e), EventWait(e); });  // flag-misuse: set twice
        LoopGroup group({1, 0, 64, 1, 0}, 2, {Loop({0, 1}, body)});
    });
    Run([&] {
        CcuBuffer buffer; Event e; Variable length = Number(64);
        LocalCopy(buffer, in.At(), length, e, 1);
        LocalCopy(out.At(), buffer, length, e, 2), EventWait(e, 3);  // race: may still be writing
    });
}
// clang-format on

int main(int, char** argv)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    if (strcmp(argv[1], "mistakes") == 0) {
        RecordingMistakes(), RunningMistakes();
    } else {
        ControlFlow(), Loops(), Reductions(), TwoKernels(), Resources();
    }
    return Verdict();
}
