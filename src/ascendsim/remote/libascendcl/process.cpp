// Joins the job's machine, keeps one connection for each thread, and leaves when the process ends.
#include "process.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "ascendsim/build_format.h"
#include "client.h"

namespace ascendsim::client {

MachineMemory memory;

namespace {

constexpr int USAGE_ERROR = 2;
constexpr int MACHINE_LOST = 1;
constexpr int JOIN_ATTEMPTS = 4;

// Never destroyed: programs make calls from their own static destructors.
struct Process {
    pid_t pid = getpid();
    uint64_t number = 0;
    std::string socketPath;
    Channel* lifeline = nullptr;
    std::vector<Channel*> channels;
    bool left = false;
};

Process* process;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_key_t channelKey;
char architecture[32];

struct Lock {
    Lock() { pthread_mutex_lock(&mutex); }
    ~Lock() { pthread_mutex_unlock(&mutex); }
};

// Runs remote/jobs.py, which decides what a job is, and returns what it prints.
std::string AskJobs(const char* request)
{
    const char* chosen = getenv("ASCENDSIM_PYTHON");
    const char* python = chosen && *chosen ? chosen : PYTHON;
    std::string pid = std::to_string(getpid());
    const char* command[] = {python, "-P", "-m", "ascendsim.remote.jobs", request, pid.c_str(), nullptr};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) Die(std::string("can't start the machine: ") + strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, python, &actions, nullptr, const_cast<char**>(command), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) Die(std::string("can't run ") + python + "; set ASCENDSIM_PYTHON to a Python that has ascendsim");
    std::string output;
    char buffer[256];
    for (ssize_t got; (got = read(ends[0], buffer, sizeof buffer)) > 0 || (got < 0 && errno == EINTR);) {
        output.append(buffer, std::max<ssize_t>(got, 0));
    }
    close(ends[0]);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {}
    return output;
}

Channel* Connect(const std::string& path)
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0) Die(std::string("can't reach the machine: ") + strerror(errno));
    int status;
    while ((status = connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address)) && errno == EINTR) {}
    if (status == 0) return new Channel(connection);
    close(connection);
    return nullptr;
}

// Device addresses stay inaccessible, so that a host faults on them as it would on hardware.
void ReserveMemory(uint64_t base, uint64_t size)
{
    bool inherited = memory.base == base && memory.size == size;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (inherited ? MAP_FIXED : MAP_FIXED_NOREPLACE);
    void* wanted = reinterpret_cast<void*>(base);
    if (mmap(wanted, size, PROT_NONE, flags, -1, 0) == wanted) return;
    if (errno != EEXIST) Die(std::string("can't reserve the addresses of device memory: ") + strerror(errno));
    Die("the addresses of device memory are taken. If this is a Python program with a machine of its own, load the "
        "compiled library before the first acl or asc call, or run it with `ascendsim run -n 1`");
}

// False if the machine has gone, as one does when its last host leaves.
bool TryToJoin(const std::string& path)
{
    Channel* channel = Connect(path);
    if (!channel) return false;
    Message message{Kind::JOIN, {uint64_t(getpid()), LANGUAGE, ASCENDSIM_BUILD_FORMAT}, {architecture, ""}};
    for (char** entry = environ; entry && *entry; ++entry) message.blobs[1].append(*entry, strlen(*entry) + 1);
    int file = -1;
    int errors = fcntl(STDERR_FILENO, F_GETFD) < 0 ? -1 : STDERR_FILENO;
    if (!channel->Send(message, errors) || !channel->Receive(message, &file)) {
        delete channel;
        return false;
    }
    if (message.kind == Kind::REFUSED) Die(message.blobs[0]);
    if (!message.words[4]) ReserveMemory(message.words[1], message.words[2]);
    memory = {file, message.words[1], message.words[2]};
    prctl(PR_SET_PTRACER, message.words[3]);  // so that the machine can see which threads are parked
    process = new Process;
    process->number = message.words[0];
    process->socketPath = path;
    process->lifeline = channel;
    return true;
}

void Join()
{
    const char* job = getenv("ASCENDSIM_JOB");
    if (job && *job && TryToJoin(std::string(job) + "/socket")) return;
    for (int attempt = 0; attempt < JOIN_ATTEMPTS; ++attempt) {
        std::string path = AskJobs("find");
        if (path.empty()) Die("found no machine for this program");
        if (TryToJoin(path)) return;
    }
    AskJobs("sweep");
    Die("the machine did not start; `ascendsim doctor` may say why");
}

// Call it with the lock.
Channel* OpenChannel(Kind kind)
{
    Channel* channel = Connect(process->socketPath);
    Message greeting{kind, {process->number, uint64_t(syscall(SYS_gettid)), Word(pthread_self()), LANGUAGE}};
    if (!channel || !channel->Send(greeting)) LoseMachine();
    process->channels.push_back(channel);
    pthread_setspecific(channelKey, channel);
    return channel;
}

// The service thread runs callbacks. It is also how a host that makes no call learns that its machine has gone.
void StartService()
{
    auto run = [](void*) -> void* {
        Channel* channel;
        {
            Lock lock;
            channel = OpenChannel(Kind::SERVICE);
        }
        AnswerRequests(*channel);
        LoseMachine();
    };
    // The program's signals stay with its own threads.
    sigset_t outside, before;
    sigfillset(&outside);
    sigdelset(&outside, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &outside, &before);
    pthread_t thread;
    int error = pthread_create(&thread, nullptr, run, nullptr);
    if (error) Die(std::string("can't start a thread for callbacks: ") + strerror(error));
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_detach(thread);
}

void EndThread(void* channel)
{
    Lock lock;
    auto& channels = process->channels;
    channels.erase(std::find(channels.begin(), channels.end(), channel));
    delete static_cast<Channel*>(channel);
}

// A child is a host of its own, and must not keep its parent's connections open.
void ForgetParent()
{
    if (process) {
        for (Channel* channel : process->channels) delete channel;
        delete process->lifeline;
        close(memory.file);
        process = nullptr;
        pthread_setspecific(channelKey, nullptr);
    }
    pthread_mutex_unlock(&mutex);
}

void Prepare()
{
    pthread_key_create(&channelKey, EndThread);
    pthread_atfork([] { pthread_mutex_lock(&mutex); }, [] { pthread_mutex_unlock(&mutex); }, ForgetParent);
}

// A library's destructor runs after the program's own, which exiting from an atexit handler would skip.
__attribute__((destructor)) void Leave()
{
    if (!process || process->pid != getpid()) return;
    __atomic_store_n(&process->left, true, __ATOMIC_SEQ_CST);
    process->lifeline->Send({Kind::LEAVE, {false}});
    std::optional<Message> farewell = AnswerRequests(*process->lifeline);
    if (!farewell) {
        process->left = false;
        LoseMachine();
    }
    if (int status = farewell->words[0]) {
        fflush(nullptr);
        _exit(status);
    }
}

int ListModule(dl_phdr_info* module, size_t, void* message)
{
    uint64_t start = UINT64_MAX, end = 0;
    for (auto* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
        if (segment->p_type != PT_LOAD) continue;
        start = std::min<uint64_t>(start, module->dlpi_addr + segment->p_vaddr);
        end = std::max<uint64_t>(end, module->dlpi_addr + segment->p_vaddr + segment->p_memsz);
    }
    if (char* path = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", nullptr)) {
        auto& [kind, words, blobs] = *static_cast<Message*>(message);
        words.insert(words.end(), {module->dlpi_addr, start, end});
        blobs.push_back(path);
        free(path);
    }
    return 0;
}

int CountLoads(dl_phdr_info* module, size_t, void* count)
{
    *static_cast<unsigned long long*>(count) = module->dlpi_adds;
    return 1;
}

}  // namespace

Channel* ThreadChannel()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, Prepare);
    if (void* channel = pthread_getspecific(channelKey)) {
        return __atomic_load_n(&process->left, __ATOMIC_SEQ_CST) ? nullptr : static_cast<Channel*>(channel);
    }
    Lock lock;
    if (!process) {
        Join();
        WatchForFaults();
        StartService();
    }
    return process->left ? nullptr : OpenChannel(Kind::THREAD);
}

void SendModules(Channel& channel)
{
    static thread_local struct {
        Channel* channel;
        unsigned long long loads;
        pid_t pid;
    } sent;
    unsigned long long loads = 0;
    dl_iterate_phdr(CountLoads, &loads);
    if (sent.channel == &channel && sent.loads == loads && sent.pid == process->pid) return;
    RefuseOtherBuildFormats();
    sent = {&channel, loads, process->pid};
    Message message{Kind::MODULES};
    dl_iterate_phdr(ListModule, &message);
    if (!channel.Send(message)) LoseMachine();
}

void LoseMachine()
{
    static bool said;
    // Another thread is already ending the process.
    while (process->left || __atomic_exchange_n(&said, true, __ATOMIC_SEQ_CST)) pause();
    fflush(stdout);
    fprintf(stderr, "ascendsim: the machine has ended, so process %d can't go on\n", getpid());
    AskJobs("sweep");
    _exit(MACHINE_LOST);
}

void Die(const std::string& why)
{
    fflush(stdout);
    fprintf(stderr, "ascendsim: %s\n", why.c_str());
    _exit(USAGE_ERROR);
}

}  // namespace ascendsim::client

// Each host pass calls this before main, so that the machine can pick a chip that runs the program.
extern "C" void ascendsimBuiltFor(const char* name)
{
    snprintf(ascendsim::client::architecture, sizeof ascendsim::client::architecture, "%s", name);
}
