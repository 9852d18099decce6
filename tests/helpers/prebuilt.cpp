// Kernels that know nothing of ascendsim.
#include <unistd.h>

#include <cstdint>
#include <thread>

#include "aicpu_context.h"

struct Fill {
    int32_t* out;
    int32_t count, first;
};

extern "C" {

uint32_t Return(const uint32_t* code) { return *code; }

uint32_t Count(int32_t** out)
{
    static int32_t calls = 0;
    **out = ++calls;
    return 0;
}

// Each block counts up through its own share.
uint32_t FillShare(const Fill* fill)
{
    int32_t share = fill->count / aicpu::GetBlockNum(), start = share * aicpu::GetBlockIdx();
    for (int32_t i = start; i < start + share; ++i) fill->out[i] = fill->first + i;
    return 0;
}

uint32_t FillOnThread(const Fill* fill)
{
    std::thread([fill] { for (int32_t i = 0; i < fill->count; ++i) fill->out[i] = fill->first + i; }).join();
    return 0;
}

uint32_t AwaitWord(volatile int32_t** word)
{
    while (**word == 0) {}
    return 0;
}

uint32_t Sleep(const uint32_t* microseconds) { return usleep(*microseconds); }

uint32_t Crash(void*)
{
    __builtin_trap();
}

uint32_t Hang(void*)
{
    for (volatile bool goesOn = true; goesOn;) {}
    return 0;
}

uint32_t TFOperateAPI(const uint32_t* description) { return description[1]; }

}
