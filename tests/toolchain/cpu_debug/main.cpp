#include <iomanip>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void div(GM_ADDR from, GM_ADDR to, int32_t waits);
extern "C" __global__ __aicore__ void count_cores(GM_ADDR marks);
extern "C" __global__ __aicore__ void show(int32_t limit);
extern "C" __global__ __aicore__ void use_heap(GM_ADDR out, int32_t mistake);
int Plain();
int Unrelated();

template <int factor> __global__ __aicore__ void by_key(GM_ADDR out, GM_ADDR workspace)
{
    auto* result = (__gm__ int32_t*)out;
    if (TILING_KEY_IS(7)) result[0] = 70 * factor;
    else if (TILING_KEY_LIST(8, 9)) result[0] = 80 * factor;
    result[1] = AscendC::GetUserWorkspace(workspace) == workspace && GetSysWorkSpacePtr() != nullptr;
}

__global__ __aicore__ void calls_a_kernel(GM_ADDR out, GM_ADDR workspace) { by_key<3>(out, workspace); }

void unmarked(GM_ADDR out) { ((__gm__ int32_t*)out)[16 * AscendC::GetBlockIdx()] = 5 + AscendC::GetBlockIdx(); }

static bool right = true;
#define EXPECT(condition) right &= (condition) || !std::printf("wrong at line %d\n", __LINE__)

static void Halve(const std::string& name)
{
    const int count = 3 * 64;
    auto* x = (float*)AscendC::GmAlloc(sizeof(float) * (count - (name == "past_end")));  //~ past_end: out-of-bounds
    auto* y = (float*)AscendC::GmAlloc(sizeof(float) * count);  //~ host_past_end: out-of-bounds; leak: warning leak
    for (int i = 0; i < count - 1; ++i) x[i] = i - 9;
    if (name == "host_past_end") y[count] = 1;
    if (name == "freed") AscendC::GmFree(x);  //~ freed: use-after-free
    const int waits = name == "race" ? 0 : name == "unwritten" ? 2 : 1;
    ICPU_RUN_KF(div, 3, (uint8_t*)x, (uint8_t*)y, waits);  //~ unwritten: warning uninitialized
    for (int i = 0; i < count - 1; ++i) EXPECT(name != "clean" || y[i] == (i - 9) / 2.0f);
    EXPECT(y[count - 1] == 0 || name != "clean");
    if (name != "freed") AscendC::GmFree(x);
    if (name != "leak") AscendC::GmFree(y);
    if (name == "foreign") AscendC::GmFree(&right);  //~ foreign: invalid-argument
}

__global__ __aicore__ void count_up(GM_ADDR counter)
{
    ((__gm__ int32_t*)counter)[0] += 1;  //~ needs_zeros: warning uninitialized
}

static void CountUp(bool clears)
{
    auto* counter = (int32_t*)AscendC::GmAlloc(64);  //~ needs_zeros: warning uninitialized
    auto* unusedWorkspace = AscendC::GmAlloc(1 << 20);
    if (clears) counter[0] = 0;
    ICPU_RUN_KF(count_up, 1, (uint8_t*)counter);
    EXPECT(counter[0] == 1);
    AscendC::GmFree(counter);
    AscendC::GmFree(unusedWorkspace);
}

// A bit for each core that ran: vector cores from bit 0, and cube cores from bit 8.
static int CoresOfTwoBlocks()
{
    auto* marks = (int32_t*)AscendC::GmAlloc(16 * 64);
    ICPU_RUN_KF(count_cores, 2, (uint8_t*)marks);
    int cores = 0;
    for (int i = 0; i < 16; ++i) cores |= (marks[16 * i] == 2) << i;
    AscendC::GmFree(marks);
    return cores;
}

static void CallInEveryWay()
{
    auto* out = (uint8_t*)AscendC::GmAlloc(128);
    auto* workspace = (uint8_t*)AscendC::GmAlloc(0);
    const int32_t* result = (int32_t*)out;
    ICPU_SET_TILING_KEY(7);
    ICPU_RUN_KF(by_key<1>, 1, out, workspace);
    EXPECT(result[0] == 70 && result[1] == 1);
    ICPU_SET_TILING_KEY(9);
    auto lambda = [](GM_ADDR a, GM_ADDR b) { ::by_key<2>(a, b); };
    ICPU_RUN_KF(lambda, 1, out, workspace);
    EXPECT(result[0] == 160);
    auto pointer = calls_a_kernel;
    ICPU_RUN_KF(pointer, 1, out, workspace);
    EXPECT(result[0] == 240);
    by_key<4>(out, workspace);
    EXPECT(result[0] == 320);
    ICPU_RUN_KF(unmarked, 2, out);
    EXPECT(result[0] == 5 && result[16] == 6);
    unmarked<<<1, nullptr, nullptr>>>(out + 64);
    aclrtSynchronizeDevice();
    EXPECT(result[16] == 5);
    AscendC::GmFree(out);
    AscendC::GmFree(workspace);
}

static void UseHeap(const std::string& name)
{
    const int mistake = name == "heap" ? 0 : name == "heap_past_end" ? 1 : name == "heap_freed" ? 2 : 3;
    auto* out = (int32_t*)AscendC::GmAlloc(128);
    ICPU_RUN_KF(use_heap, 2, (uint8_t*)out, mistake);
    for (int i = 0; i < 2; ++i) EXPECT(out[16 * i] == 36 && out[16 * i + 1] == 9801 + i && out[16 * i + 2] == 33);
    AscendC::GmFree(out);
}

int main(int, char** arguments)
{
    const std::string name = arguments[1];
    if (name == "modes") {
        EXPECT(CoresOfTwoBlocks() == 0x003);  // as on a card
        AscendC::SetKernelMode(KernelMode::MIX_MODE);
        EXPECT(CoresOfTwoBlocks() == 0x30f);
        AscendC::SetKernelMode(KernelMode::AIC_MODE);
        EXPECT(CoresOfTwoBlocks() == 0x300);
        AscendC::SetKernelMode(KernelMode::MIX_AIC_1_1);
        EXPECT(CoresOfTwoBlocks() == 0x303);
        AscendC::SetKernelMode(KernelMode::AIV_MODE);
        EXPECT(CoresOfTwoBlocks() == 0x003);
        CallInEveryWay();
        EXPECT(Plain() == 4 && Unrelated() == 3 && div(7, 2).quot == 3);
        EXPECT(std::string(aclrtGetSocName()) == "Ascend910B3");
    } else if (name == "show" || name == "assertion") {
        ICPU_RUN_KF(show, 1, name == "show" ? 4 : -1);  //~ assertion: api-misuse
    } else if (name.rfind("heap", 0) == 0) {
        UseHeap(name);
    } else if (name == "cleared" || name == "needs_zeros") {
        CountUp(name == "cleared");
    } else if (name == "no_kernel") {
        ICPU_RUN_KF([] {}, 1);  //~ no_kernel: api-misuse
    } else {
        Halve(name);
    }
    std::cout << std::hex << std::setw(6) << std::string("RESULT") << std::left;  // more than a kernel may write
    std::puts(right ? " RIGHT" : " WRONG");
}
