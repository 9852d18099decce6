// Host calls only: what the client and the job's machine must do for a C++ program.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "acl/acl.h"

#define REQUIRE(condition)                                             \
    do {                                                               \
        if (!(condition)) {                                            \
            std::printf("RESULT WRONG at line %d\n", __LINE__);        \
            std::exit(1);                                              \
        }                                                              \
    } while (0)
#define OK(call) REQUIRE((call) == ACL_SUCCESS)

static std::vector<uint32_t> Pattern(size_t count, uint32_t salt)
{
    std::vector<uint32_t> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = i * 2654435761u + salt;
    return values;
}

static void RoundTrip(size_t count, uint32_t salt)
{
    std::vector<uint32_t> sent = Pattern(count, salt), received(count);
    void* device;
    OK(aclrtMalloc(&device, 4 * count, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemcpy(device, 4 * count, sent.data(), 4 * count, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtMemcpy(received.data(), 4 * count, device, 4 * count, ACL_MEMCPY_DEVICE_TO_HOST));
    REQUIRE(sent == received);
    OK(aclrtFree(device));
}

static void Values()
{
    REQUIRE(std::string(aclrtGetSocName()) == "Ascend910B1");
    REQUIRE(aclrtSetDevice(-1) == ACL_ERROR_RT_INVALID_DEVICEID);
    REQUIRE(std::strstr(aclGetRecentErrMsg(), "-1"));
    void* device;
    OK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    REQUIRE(aclrtMemcpy(device, 64, reinterpret_cast<void*>(4096), 64, ACL_MEMCPY_HOST_TO_DEVICE) != ACL_SUCCESS);
    OK(aclrtFree(device));
    RoundTrip(5 << 20, 1);
}

static void Pinned()
{
    constexpr size_t COUNT = 3000, BYTES = 4 * COUNT;
    void *from, *device, *to;
    aclrtStream stream;
    OK(aclrtCreateStream(&stream));
    OK(aclrtMallocHost(&from, BYTES));
    OK(aclrtMallocHost(&to, BYTES));
    OK(aclrtMalloc(&device, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    std::memcpy(from, Pattern(COUNT, 2).data(), BYTES);
    OK(aclrtMemcpyAsync(device, BYTES, from, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    OK(aclrtMemcpyAsync(to, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(aclrtSynchronizeStream(stream));
    REQUIRE(std::memcmp(to, Pattern(COUNT, 2).data(), BYTES) == 0);
    OK(aclrtFreeHost(from));
    OK(aclrtFreeHost(to));
    OK(aclrtFree(device));
    OK(aclrtDestroyStream(stream));
}

static void Threads()
{
    std::vector<std::thread> threads;
    for (int device = 0; device < 8; ++device) {
        threads.emplace_back([device] {
            OK(aclrtSetDevice(device));
            for (int round = 0; round < 5; ++round) RoundTrip(1000, device * 10 + round);
            int32_t current;
            OK(aclrtGetDevice(&current));
            REQUIRE(current == device);
        });
    }
    for (std::thread& thread : threads) thread.join();
}

static void Callback()
{
    aclrtStream stream;
    OK(aclrtCreateStream(&stream));
    uint32_t devices = 0;
    OK(aclrtLaunchHostFunc(stream, [](void* count) { aclrtGetDeviceCount(static_cast<uint32_t*>(count)); }, &devices));
    OK(aclrtSynchronizeStream(stream));
REQUIRE(devices == 8);
    OK(aclrtDestroyStream(stream));
}

static void Fork()
{
    if (fork() == 0) {
        OK(aclInit(nullptr));
        OK(aclrtSetDevice(1));
        RoundTrip(100, 3);
        std::exit(0);
    }
    RoundTrip(100, 4);
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
    REQUIRE(wait(&status) < 0);  // the machine is not this program's child
    RoundTrip(100, 5);
}

static void FreeTwice()
{
    void* device;
    OK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtFree(device));
    aclrtFree(device);  //~ free_twice: use-after-free
}

static void FreeTwiceKnowingly()
{
    void* device;
    OK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtFree(device));
    aclrtFree(device);  // ascendsim: ignore api-misuse, use-after-free
}

static void TouchDevice()
{
    void* device;
    OK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));  //~ device_pointer: api-misuse
    *static_cast<volatile int*>(device) = 1;                  //~ device_pointer: api-misuse
}

static void TouchFreedPinned()
{
    void* pinned;
    OK(aclrtMallocHost(&pinned, 64));
    OK(aclrtFreeHost(pinned));                //~ freed_pinned: use-after-free
    *static_cast<volatile int*>(pinned) = 1;  //~ freed_pinned: use-after-free
}

// Prints the address of an allocation, which differs between hosts only if they share a machine, and holds it until
// `count` hosts have put a file in `folder`.
static void Meet(const std::string& folder, int count)
{
    void* device;
    OK(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    std::printf("address %p\n", device);
    std::fflush(stdout);
    int mine = 0;
    while (!std::fopen((folder + "/" + std::to_string(mine)).c_str(), "wx")) ++mine;
    while (access((folder + "/" + std::to_string(count - 1)).c_str(), F_OK)) usleep(10000);
    OK(aclrtFree(device));
}

static struct Farewell {
    ~Farewell() { std::puts("destructors ran"); }
} farewell;

int main(int argc, char** argv)
{
    std::string name = argc > 1 ? argv[1] : "calls";
    OK(aclInit(nullptr));
    OK(aclrtSetDevice(0));
    if (name == "calls") {
        Values();
        Pinned();
        Threads();
        Callback();
    }
    if (name == "fork") Fork();
    if (name == "free_twice" || name == "hang") FreeTwice();
    if (name == "suppressed") FreeTwiceKnowingly();
    if (name == "device_pointer") TouchDevice();
    if (name == "freed_pinned") TouchFreedPinned();
    if (name == "meet") Meet(argv[2], std::atoi(argv[3]));
    if (name == "hang") {
        std::printf("ready %d\n", getpid());
        std::fflush(stdout);
        sleep(600);
    }
    OK(aclrtResetDevice(0));
    OK(aclFinalize());
    std::puts("RESULT RIGHT");
    return name == "status" ? 7 : 0;
}
