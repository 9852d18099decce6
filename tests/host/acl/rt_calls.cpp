// Launches a kernel binary through the rt calls alone, and prints what each misuse returns.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include "experiment/runtime/runtime/rt.h"

#define SHOW(name, value) std::printf("%s %lld\n", name, (long long)(value))
#define MUST(call) if (rtError_t status = (call)) return SHOW(#call, status), 1

int main(int, char** argv)
{
    std::ifstream file(argv[1], std::ios::binary);
    std::string content(std::istreambuf_iterator<char>(file), {});
    char soc[32];
    int32_t devices, host[16];
    int64_t cubes, vectors;
    MUST(rtGetSocVersion(soc, sizeof soc));
    MUST(rtGetDeviceCount(&devices));
    MUST(rtGetDeviceInfo(0, RT_MODULE_TYPE_AICORE, 3, &cubes));
    MUST(rtGetDeviceInfo(0, RT_MODULE_TYPE_VECTOR_CORE, 3, &vectors));
    std::printf("machine %s %d %d %d\n", soc, devices, int(cubes), int(vectors));
    SHOW("unknown_information", rtGetDeviceInfo(0, RT_MODULE_TYPE_AICORE, 99, &cubes));
    SHOW("profiling", rtProfSetProSwitch(host, sizeof host));

    rtStream_t stream;
    void *binary, *data;
    static char stub, other;
    MUST(rtSetDevice(1));
    MUST(rtStreamCreate(&stream, 0));
    rtDevBinary_t description = {7, 0, content.data(), content.size()};
    SHOW("wrong_magic", rtDevBinaryRegister(&description, &binary));
    description.magic = RT_DEV_BINARY_MAGIC_ELF_AIVEC;
    MUST(rtDevBinaryRegister(&description, &binary));
    SHOW("unknown_kernel", rtFunctionRegister(binary, &other, "missing", "missing", 0));
    MUST(rtFunctionRegister(binary, &stub, "label", "scale", 0));
    for (int i = 0; i < 16; ++i) host[i] = i;
    MUST(rtMalloc(&data, sizeof host, RT_MEMORY_HBM | RT_MEMORY_POLICY_HUGE_PAGE_FIRST, 0));
    MUST(rtMemcpy(data, sizeof host, host, sizeof host, RT_MEMCPY_HOST_TO_DEVICE));
    struct { void* data; int64_t factor; } arguments = {data, 3};
    SHOW("unknown_stub", rtKernelLaunch(&other, 1, &arguments, sizeof arguments, nullptr, stream));
    SHOW("short_arguments", rtKernelLaunch(&stub, 1, &arguments, 8, nullptr, stream));
    MUST(rtKernelLaunch(&stub, 1, &arguments, sizeof arguments, nullptr, stream));
    MUST(rtStreamSynchronize(stream));
    MUST(rtKernelLaunch(&stub, 1, &arguments, sizeof arguments, nullptr, stream));
    MUST(rtStreamSynchronizeWithTimeout(stream, -1));
    MUST(rtDeviceSynchronize());
    MUST(rtMemcpy(host, sizeof host, data, sizeof host, RT_MEMCPY_DEFAULT));
    std::printf("result");
    for (int value : host) std::printf(" %d", value);
    std::puts("");
    MUST(rtDevBinaryUnRegister(binary));
    SHOW("unregistered", rtKernelLaunch(&stub, 1, &arguments, sizeof arguments, nullptr, stream));
    MUST(rtFree(data));
    MUST(rtStreamDestroy(stream));
    return rtDeviceReset(1);
}
