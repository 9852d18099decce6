// Linux refuses to read or write a file from a protected page, and raises no signal. So these stand in front of the C
// library's functions, and tell the machine first. runtime/pinned.py says why pages are protected.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <sys/uio.h>

#include <cstdio>

#include "process.h"

using ascendsim::client::BeforeFileAccess;

#define ASCENDSIM_IN_FRONT extern "C" __attribute__((visibility("default")))
#define ASCENDSIM_NEXT(function, ...) \
    static auto* next = reinterpret_cast<decltype(function)*>(dlsym(RTLD_NEXT, #function)); \
    return next(__VA_ARGS__)

ASCENDSIM_IN_FRONT ssize_t read(int file, void* data, size_t size)
{
    BeforeFileAccess(data, size, true);
    ASCENDSIM_NEXT(read, file, data, size);
}

ASCENDSIM_IN_FRONT ssize_t pread(int file, void* data, size_t size, off_t offset)
{
    BeforeFileAccess(data, size, true);
    ASCENDSIM_NEXT(pread, file, data, size, offset);
}

ASCENDSIM_IN_FRONT size_t fread(void* data, size_t size, size_t count, FILE* file)
{
    BeforeFileAccess(data, size * count, true);
    ASCENDSIM_NEXT(fread, data, size, count, file);
}

ASCENDSIM_IN_FRONT ssize_t recv(int socket, void* data, size_t size, int flags)
{
    BeforeFileAccess(data, size, true);
    ASCENDSIM_NEXT(recv, socket, data, size, flags);
}

ASCENDSIM_IN_FRONT ssize_t write(int file, const void* data, size_t size)
{
    BeforeFileAccess(data, size, false);
    ASCENDSIM_NEXT(write, file, data, size);
}

ASCENDSIM_IN_FRONT ssize_t pwrite(int file, const void* data, size_t size, off_t offset)
{
    BeforeFileAccess(data, size, false);
    ASCENDSIM_NEXT(pwrite, file, data, size, offset);
}

ASCENDSIM_IN_FRONT ssize_t writev(int file, const iovec* pieces, int count)
{
    for (int i = 0; i < count; ++i) BeforeFileAccess(pieces[i].iov_base, pieces[i].iov_len, false);
    ASCENDSIM_NEXT(writev, file, pieces, count);
}

ASCENDSIM_IN_FRONT size_t fwrite(const void* data, size_t size, size_t count, FILE* file)
{
    BeforeFileAccess(data, size * count, false);
    ASCENDSIM_NEXT(fwrite, data, size, count, file);
}

ASCENDSIM_IN_FRONT ssize_t send(int socket, const void* data, size_t size, int flags)
{
    BeforeFileAccess(data, size, false);
    ASCENDSIM_NEXT(send, socket, data, size, flags);
}
