// A worker's frames to the machine and back, as host/aicpu/daemon/link.py defines them. Safe in a signal handler.
#pragma once
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace ascendsim::aicpu {

enum Kind : uint8_t {
    ACCESSES = 20,
    CRASH = 22,
    OPEN = 34,
    BARRIER = 35,
    POLL = 36,
    CALL = 37,
    YIELD = 38,
    SETTLE = 39,
    ANSWER = 48,
    PEEK = 50,
    POKE = 51,
};
enum Flag : uint32_t { WRITES = 1, ATOMIC = 2, BULK = 4, REPEATED = 8, UNSEEN = 16, UPDATES = 32 };

struct Header {
    uint8_t version, kind;
    uint16_t detail;
    uint32_t pid, size;
};

// Return addresses, innermost first.
struct Site {
    uintptr_t frames[6];
};

// `count` pieces of `width` bytes.
struct Access {
    uint64_t address;
    uint32_t width, count, stride, flags;
    Site site;
};

struct Window {
    uint64_t start, readEnd, writeEnd;
};

// With the machine gone there is nothing left to do here.
template <typename Transfer, typename Byte> void TransferAll(Transfer transfer, int fd, Byte* data, size_t size)
{
    while (size > 0) {
        ssize_t done = transfer(fd, data, size);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0 && errno == EFAULT) static_cast<void>(*static_cast<const volatile char*>(data));
        if (done <= 0)
            for (;;) pause();  // the main thread ends the process
        data += done, size -= done;
    }
}

inline void Send(int fd, Kind kind, const void* head, size_t headSize, const void* rest = nullptr, size_t restSize = 0)
{
    Header header = {1, kind, 0, 0, static_cast<uint32_t>(headSize + restSize)};
    iovec parts[] = {
        {&header, sizeof header}, {const_cast<void*>(head), headSize}, {const_cast<void*>(rest), restSize}};
    ssize_t sent = writev(fd, parts, 3);
    size_t done = sent < 0 ? 0 : sent;
    for (const iovec& part : parts) {
        size_t skip = done < part.iov_len ? done : part.iov_len;
        TransferAll(write, fd, static_cast<const char*>(part.iov_base) + skip, part.iov_len - skip);
        done -= skip;
    }
}

inline void Receive(int fd, void* data, size_t size) { TransferAll(read, fd, static_cast<char*>(data), size); }

// Until the answer comes, the machine may read and write this process's memory.
inline void AwaitAnswer(int fd, void* answer)
{
    for (Header header; Receive(fd, &header, sizeof header), true;) {
        if (header.kind == ANSWER) return Receive(fd, answer, header.size);
        struct {
            char* address;
            size_t size;
        } range;
        Receive(fd, &range, sizeof range);
        if (header.kind == POKE) Receive(fd, range.address, range.size);
        Send(fd, ANSWER, range.address, header.kind == PEEK ? range.size : 0);
    }
}

}  // namespace ascendsim::aicpu
