// Stands before the C library's <assert.h> in Ascend C sources, so that including that again never undoes this.
#include_next <assert.h>

#if defined(ASCENDSIM_DEVICE) && defined(ASCENDSIM_DEVICE_ASSERT)
#undef assert
#define assert(...) ASCENDSIM_DEVICE_ASSERT(__VA_ARGS__)
#elif !defined(ASCENDSIM_DEVICE)
// The host pass preprocesses device code too, where a message may follow the condition.
#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(condition, ...) \
    ((condition) ? static_cast<void>(0) : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#endif
