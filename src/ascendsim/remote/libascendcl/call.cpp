// Sends a call, and does what the machine asks of the host until the call returns.
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <set>

#include "client.h"
#include "process.h"

namespace ascendsim::client {
namespace {

constexpr int DEEPEST_BACKTRACE = 16;
constexpr uint64_t MOST_SENT_AHEAD = 1 << 16;
constexpr uint64_t STRING_STEP = 256;  // divides the page size, so a step never runs into an unmapped page

std::atomic<bool> hasProtected;
thread_local bool isServing;  // a request, but for a callback

void* Pointer(uint64_t address) { return reinterpret_cast<void*>(address); }

// Reads through the kernel, so that a wild pointer fails the call and not the process.
bool Read(uint64_t address, uint64_t size, std::string& data)
{
    size_t start = data.size();
    data.resize(start + size);
    iovec to{data.data() + start, size}, from{Pointer(address), size};
    ssize_t got = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    if (got >= 0 || errno == EFAULT) return got == ssize_t(size);
    std::memcpy(to.iov_base, from.iov_base, size);  // some containers forbid the call
    return true;
}

// With its final null.
bool ReadString(uint64_t address, std::string& text)
{
    size_t end;
    while ((end = text.find('\0')) == std::string::npos) {
        uint64_t next = address + text.size();
        if (!Read(next, STRING_STEP - next % STRING_STEP, text)) return false;
    }
    text.resize(end + 1);
    return true;
}

bool Copy(bool toMachine, uint64_t host, uint64_t machine, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        off_t offset = machine - memory.base + done;
        ssize_t moved = toMachine ? pwrite(memory.file, Pointer(host + done), size - done, offset)
                                  : pread(memory.file, Pointer(host + done), size - done, offset);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        done += moved;
    }
    return true;
}

void Map(uint64_t address, uint64_t size, bool accessible)
{
    int access = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    void* mapped = mmap(Pointer(address), size, access, MAP_SHARED | MAP_FIXED, memory.file, address - memory.base);
    if (mapped != Pointer(address)) Die(std::string("can't map pinned memory: ") + strerror(errno));
}

void ReportFault(int number, siginfo_t* fault, void*);

void Protect(uint64_t address, uint64_t size, int access)
{
    if (!(access & PROT_WRITE)) {
        struct sigaction action{};
        sigaction(SIGSEGV, nullptr, &action);
        if (action.sa_sigaction != ReportFault) return;  // the program handles faults itself
        hasProtected = true;
    }
    mprotect(Pointer(address), size, access);
}

uint64_t RunCallback(std::vector<uint64_t> words)
{
    // Arguments travel in registers, so a function that takes fewer never sees the rest.
    using Function = uint64_t (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
    words.resize(7);
    return reinterpret_cast<Function>(words[0])(words[1], words[2], words[3], words[4], words[5], words[6]);
}

// Whether the request needs `answer`.
bool Serve(const Message& request, Message& answer)
{
    const auto& [kind, words, blobs] = request;
    uint64_t& succeeded = answer.words[0];
    switch (kind) {
        case Kind::WRITE: std::memcpy(Pointer(words[0]), blobs[0].data(), blobs[0].size()); return false;
        case Kind::MAP: Map(words[0], words[1], words[2]); return false;
        case Kind::PROTECT: Protect(words[0], words[1], words[2]); return false;
        case Kind::READ: succeeded = Read(words[0], words[1], answer.blobs[0]); return true;
        case Kind::READ_STRING: succeeded = ReadString(words[0], answer.blobs[0]); return true;
        case Kind::COPY_TO_MACHINE: succeeded = Copy(true, words[0], words[1], words[2]); return true;
        case Kind::COPY_FROM_MACHINE: succeeded = Copy(false, words[0], words[1], words[2]); return true;
        case Kind::CALLBACK: answer.words[1] = RunCallback(words); return true;
        case Kind::PRINT:
            fwrite(blobs[0].data(), 1, blobs[0].size(), words[0] == STDERR_FILENO ? stderr : stdout);
            fflush(stdout);
            return true;
        case Kind::REFUSED: Die(blobs[0]);
        default: Die("the machine sent a message that this libascendcl.so does not know; rebuild the program");
    }
}

Message Exchange(Channel& channel, const Message& message)
{
    SendModules(channel);
    std::optional<Message> reply = channel.Send(message) ? AnswerRequests(channel) : std::nullopt;
    if (!reply) LoseMachine();
    return std::move(*reply);
}

void ReportFault(int number, siginfo_t* fault, void*)
{
    constexpr int FAULTING_FRAME = 2;  // after this handler and the kernel's trampoline
    int programErrno = errno;
    uint64_t address = reinterpret_cast<uint64_t>(fault->si_addr);
    if (Channel* channel = fault->si_code > 0 && memory.Holds(address) ? ThreadChannel() : nullptr) {
        void* frames[DEEPEST_BACKTRACE];
        int depth = backtrace(frames, DEEPEST_BACKTRACE);
        Message message{Kind::FAULT, {address}};
        // The faulting instruction is made to look like a return address, which points just past its call.
        for (int i = FAULTING_FRAME; i < depth; ++i) message.words.push_back(Word(frames[i]) + (i == FAULTING_FRAME));
        bool opened = Exchange(*channel, message).words[0];
        errno = programErrno;
        if (opened) return;
    }
    signal(number, SIG_DFL);
    if (fault->si_code <= 0) raise(number);  // sent by a process, so returning would not repeat it
}

}  // namespace

std::optional<Message> AnswerRequests(Channel& channel)
{
    for (Message request; channel.Receive(request);) {
        if (request.kind == Kind::RETURN) return request;
        Message answer{Kind::ANSWER, {true, 0}, {""}};
        isServing = request.kind != Kind::CALLBACK;
        bool needsAnswer = Serve(request, answer);
        isServing = false;
        if (needsAnswer && !channel.Send(answer)) break;
    }
    return std::nullopt;
}

Result Call(const char* name, void* caller, std::initializer_list<uint64_t> words, std::initializer_list<Ahead> ahead)
{
    int programErrno = errno;
    Channel* channel = ThreadChannel();
    if (!channel) return {};
    Message message{Kind::CALL, {words.size()}, {name}};
    message.words.insert(message.words.end(), words);
    for (auto [address, size] : ahead) {
        std::string data;
        if (address == 0) continue;
        if (size == WHOLE_STRING ? ReadString(address, data) : size <= MOST_SENT_AHEAD && Read(address, size, data)) {
            message.words.push_back(address);
            message.blobs.push_back(std::move(data));
        }
    }
    void* frames[DEEPEST_BACKTRACE];
    void** end = frames + backtrace(frames, DEEPEST_BACKTRACE);
    void** first = std::find(frames, end, caller);
    if (first == end) message.words.push_back(Word(caller));
    for (; first != end; ++first) message.words.push_back(Word(*first));

    message = Exchange(*channel, message);
    errno = programErrno;
    if (message.blobs.empty()) return {message.words[0], nullptr};
    static thread_local auto* data = new std::string;
    *data = std::move(message.blobs[0]);
    return {message.words[0], data->c_str()};
}

const char* Keep(const char* text)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static auto* kept = new std::set<std::string>;
    if (!text) return nullptr;
    pthread_mutex_lock(&mutex);
    const char* copy = kept->insert(text).first->c_str();
    pthread_mutex_unlock(&mutex);
    return copy;
}

void BeforeFileAccess(const void* data, size_t size, bool written)
{
    if (!hasProtected || !memory.Holds(Word(data)) || isServing) return;
    int programErrno = errno;
    if (Channel* channel = ThreadChannel()) {
        void* frames[DEEPEST_BACKTRACE];
        int depth = backtrace(frames, DEEPEST_BACKTRACE);
        Message message{Kind::FILE_ACCESS, {Word(data), size, written}};
        for (int i = 0; i < depth; ++i) message.words.push_back(Word(frames[i]));
        Exchange(*channel, message);
    }
    errno = programErrno;
}

void WatchForFaults()
{
    struct sigaction action{};
    sigaction(SIGSEGV, nullptr, &action);
    if (action.sa_handler != SIG_DFL) return;
    action.sa_sigaction = ReportFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace ascendsim::client
