// A host that uses pinned memory while a queued copy may still use it, and the ways to do so rightly.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <numeric>
#include <string>

#include "../../../examples/host.h"

constexpr size_t STEPS = 4;
std::string name;

struct Pinned {
    int* data = nullptr;
    explicit Pinned(size_t count) { Require(aclrtMallocHost(reinterpret_cast<void**>(&data), count * sizeof(int))); }
    ~Pinned() { aclrtFreeHost(data); }
};

void Upload(int* to, const int* from, size_t count, aclrtStream stream)
{
    Require(aclrtMemcpyAsync(to, 4 * count, from, 4 * count, ACL_MEMCPY_HOST_TO_DEVICE, stream));  //~ rewrite, rewrite_late, rewrite_replayed, rewrite_from_file, own_handler: race
}

void Download(int* to, const int* from, size_t count, aclrtStream stream)
{
    Require(aclrtMemcpyAsync(to, 4 * count, from, 4 * count, ACL_MEMCPY_DEVICE_TO_HOST, stream));  //~ read_early, read_late, read_small, write_file_early: race
}

std::vector<int> Ramp(size_t count)
{
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 1);
    return values;
}

// Each step fills one buffer again, or with "slots" the next few bytes of it.
bool Uploads(Session& session, size_t count)
{
    std::vector<int> want = Ramp(STEPS * count);
    Pinned pinned(STEPS * count);
    DeviceVector<int> device(STEPS * count);
    aclrtEvent copied;
    Require(aclrtCreateEvent(&copied));
    for (size_t step = 0; step < STEPS; ++step) {
        int* from = pinned.data + (name == "slots" ? step * count : 0);
        if (name == "same_bytes") std::copy_n(want.begin(), count, want.begin() + step * count);
        if (name == "rewrite_from_file") {
            int ends[2];
            if (pipe(ends) || write(ends[1], &want[step * count], 4 * count) < 0) return false;
            if (read(ends[0], from, 4 * count) != ssize_t(4 * count)) std::puts("read failed");  //~ rewrite_from_file: race
        } else {
            std::memcpy(from, &want[step * count], 4 * count);  //~ rewrite, rewrite_late: race
        }
        Upload(device.data() + step * count, from, count, session.stream);
        Require(aclrtRecordEvent(copied, session.stream));
        if (name == "rewrite_late") usleep(150'000);
        if (name == "event") Require(aclrtSynchronizeEvent(copied));
        for (auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY; name == "query" && !status;)
            Require(aclrtQueryEventStatus(copied, &status));
    }
    session.Wait();
    Require(aclrtDestroyEvent(copied));
    return device.ToHost() == want;
}

bool Downloads(Session& session, size_t count)
{
    std::vector<int> want = Ramp(count);
    Pinned pinned(count + 2000);
    DeviceVector<int> device(want), again(count);
    Download(pinned.data, device.data(), count, session.stream);
    if (name == "round_trip") Upload(again.data(), pinned.data, count, session.stream);
    if (name == "read_late") usleep(150'000);
    if (name == "waited" || name == "round_trip") session.Wait();
    FILE* file = std::tmpfile();
    size_t saved = count;
    if (name == "write_file_early") saved = std::fwrite(pinned.data, 4, count, file);  //~ write_file_early: race
    if (name == "neighbour") saved = count + write(fileno(file), pinned.data + count, 8) - 8, session.Wait();
    volatile int first = pinned.data[0];  //~ read_early, read_late, read_small: race
    session.Wait();
    if (saved != count) std::puts("write failed");
    return first == 1 && std::equal(want.begin(), want.end(), pinned.data) && (name != "round_trip" || again.ToHost() == want);
}

// All is queued at once, and host functions in the stream fill and read the buffer in their turn.
bool Callbacks(Session& session)
{
    static int step, sum, *buffer;
    Pinned pinned(1024);
    DeviceVector<int> device(1024);
    buffer = pinned.data;
    for (size_t i = 0; i < STEPS; ++i) {
        Require(aclrtLaunchHostFunc(session.stream, [](void*) { std::fill_n(buffer, 1024, ++step); }, nullptr));
        Upload(device.data(), buffer, 1024, session.stream);
        Download(buffer, device.data(), 1024, session.stream);
        Require(aclrtLaunchHostFunc(session.stream, [](void*) { sum += buffer[1000]; }, nullptr));
    }
    session.Wait();
    return sum == 10;
}

bool Replays(Session& session)
{
    Pinned pinned(1024);
    DeviceVector<int> device(1024);
    aclmdlRI graph;
    Require(aclmdlRICaptureBegin(session.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    Upload(device.data(), pinned.data, 1024, session.stream);
    Require(aclmdlRICaptureEnd(session.stream, &graph));
    for (int step = 0; step < 3; ++step) {
        for (int i = 0; i < 1024; ++i) pinned.data[i] = step;  //~ rewrite_replayed: race
        Require(aclmdlRIExecuteAsync(graph, session.stream));  //~ rewrite_replayed: race
        if (name == "replayed") session.Wait();
    }
    session.Wait();
    Require(aclmdlRIDestroy(graph));
    return device.ToHost() == std::vector<int>(1024, 2);
}

int main(int, char** argv)
{
    name = argv[1];
    Session session;
    if (name == "own_handler") signal(SIGSEGV, [](int) { _exit(3); });
    if (name == "callbacks") return Verdict(Callbacks(session));
    if (name == "replayed" || name == "rewrite_replayed") return Verdict(Replays(session));
    if (name == "read_small" || name == "neighbour") return Verdict(Downloads(session, 3));
    for (const char* each : {"waited", "round_trip", "read_early", "read_late", "write_file_early"}) {
        if (name == each) return Verdict(Downloads(session, 5000));
    }
    return Verdict(Uploads(session, name == "slots" ? 10 : 3000));
}
