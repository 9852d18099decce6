#include <cxxabi.h>

#include <memory>
#include <sstream>

#include "kernel_operator.h"

using namespace AscendC;

constexpr int TILE = 64;

// The C library has a function of this name too.
extern "C" __global__ __aicore__ void div(GM_ADDR from, GM_ADDR to, int32_t waits)
{
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)from + GetBlockIdx() * TILE);
    y.SetGlobalBuffer((__gm__ float*)to + GetBlockIdx() * TILE);
    LocalTensor<float> in(TPosition::VECIN, 0, TILE), out(TPosition::VECOUT, 256, TILE);
    DataCopy(in, x, TILE);  //~ race: race; past_end: out-of-bounds
    if (waits) {
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    }
    Muls(out, in, 0.5f, waits == 2 ? TILE / 2 : TILE);  //~ race: race
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(y, out, TILE);
}

#if __CCE_AICORE__ >= 220
extern "C" __global__ __aicore__ void count_cores(GM_ADDR marks)
{
    ((__gm__ int32_t*)marks)[16 * (GetBlockIdx() + (g_coreType == AIC ? 8 : 0))] = GetBlockNum();
}
#endif

template <typename T> std::string TypeName()
{
    char* letters = abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr);
    std::string name = letters;
    std::free(letters);
    return name;
}

extern "C" __global__ __aicore__ void use_heap(GM_ADDR out, int32_t mistake)
{
    std::vector<int32_t> squares;
    for (int i = 0; i < 100; ++i) squares.push_back(i * i + GetBlockIdx());
    static std::map<std::string, int32_t> lengths;
    std::ostringstream text;
    text << TypeName<std::pair<unsigned, float> >() << ' ' << 42;
    lengths[text.str()] = text.str().size();
    auto shared = std::make_shared<int32_t>(5);
    auto* numbers = (int32_t*)std::calloc(2, sizeof(int32_t));
    numbers[1] = 11;
    numbers = (int32_t*)std::realloc(numbers, 3 * sizeof(int32_t));
    numbers[mistake == 1 ? 3 : 2] = 20;  //~ heap_past_end: out-of-bounds
    if (mistake >= 2) std::free(numbers);
    if (mistake == 3) std::free(numbers);  //~ heap_freed_twice: out-of-bounds
    auto* result = (__gm__ int32_t*)out + 16 * GetBlockIdx();
    result[0] = numbers[0] + numbers[1] + numbers[2] + *shared;  //~ heap_freed: out-of-bounds
    result[1] = squares[99];
    result[2] = lengths["std::pair<unsigned int, float> 42"];
    printf("%s\n", text.str().c_str());
    std::free(numbers);
}

static void Say(int32_t limit) { std::cout << "limit " << limit << ' ' << half(1.5f) << std::endl; }

extern "C" __global__ __aicore__ void show(int32_t limit)
{
    LocalTensor<int32_t> numbers(TPosition::VECCALC, 0, 10);
    for (int i = 0; i < 10; ++i) numbers.SetValue(i, i * i);
    numbers.Print();
    Say(limit);
    printf("written %d\n", numbers.ToFile("squares.bin"));
    ASCENDC_ASSERT(limit > 0, { KERNEL_LOG(KERNEL_ERROR, "limit is %d", limit); });
}
