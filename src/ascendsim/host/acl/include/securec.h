/* The bounds-checked string and memory functions that CANN ships, for C and C++. They need no library. */
#ifndef ASCENDSIM_SECUREC_H
#define ASCENDSIM_SECUREC_H

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int errno_t;

#ifndef EOK
#define EOK 0
#endif
/* The "reset" codes say that the destination was also cleared. */
#define EINVAL_AND_RESET 150
#define ERANGE_AND_RESET 162
#define EOVERLAP_AND_RESET 182
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

static inline errno_t ascendsim_check_destination(const void* dest, size_t destMax)
{
    if (destMax == 0 || destMax > SECUREC_MEM_MAX_LEN) return ERANGE;
    return dest ? EOK : EINVAL;
}

static inline int ascendsim_overlap(const void* a, const void* b, size_t count)
{
    uintptr_t first = (uintptr_t)a, second = (uintptr_t)b;
    return first != second && (first < second ? second - first : first - second) < count;
}

static inline size_t ascendsim_bounded_length(const char* text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length]) ++length;
    return length;
}

static inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count)
{
    errno_t error = ascendsim_check_destination(dest, destMax);
    if (error) return error;
    if (!src || count > destMax) {
        memset(dest, 0, destMax);
        return src ? ERANGE_AND_RESET : EINVAL_AND_RESET;
    }
    memmove(dest, src, count);
    return EOK;
}

static inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count)
{
    if (!ascendsim_check_destination(dest, destMax) && src && count <= destMax && ascendsim_overlap(dest, src, count)) {
        memset(dest, 0, destMax);
        return EOVERLAP_AND_RESET;
    }
    return memmove_s(dest, destMax, src, count);
}

static inline errno_t memset_s(void* dest, size_t destMax, int c, size_t count)
{
    errno_t error = ascendsim_check_destination(dest, destMax);
    if (error) return error;
    memset(dest, c, count > destMax ? destMax : count);
    return count > destMax ? ERANGE_AND_RESET : EOK;
}

/* Puts at most `count` characters of `src` at `dest + start`. */
static inline errno_t ascendsim_place_string(char* dest, size_t destMax, size_t start, const char* src, size_t count)
{
    errno_t error = EINVAL_AND_RESET;
    if (src && start < destMax) {
        size_t room = destMax - start, length = ascendsim_bounded_length(src, count < room ? count : room);
        error = length == room                                     ? ERANGE_AND_RESET
                : ascendsim_overlap(dest + start, src, length + 1) ? EOVERLAP_AND_RESET
                                                                   : EOK;
        if (!error) {
            memmove(dest + start, src, length);
            dest[start + length] = '\0';
        }
    }
    if (error) dest[0] = '\0';
    return error;
}

static inline errno_t strncpy_s(char* strDest, size_t destMax, const char* strSrc, size_t count)
{
    errno_t error = ascendsim_check_destination(strDest, destMax);
    return error ? error : ascendsim_place_string(strDest, destMax, 0, strSrc, count);
}

static inline errno_t strcpy_s(char* strDest, size_t destMax, const char* strSrc)
{
    return strncpy_s(strDest, destMax, strSrc, destMax);
}

static inline errno_t strncat_s(char* strDest, size_t destMax, const char* strSrc, size_t count)
{
    errno_t error = ascendsim_check_destination(strDest, destMax);
    if (error) return error;
    return ascendsim_place_string(strDest, destMax, ascendsim_bounded_length(strDest, destMax), strSrc, count);
}

static inline errno_t strcat_s(char* strDest, size_t destMax, const char* strSrc)
{
    return strncat_s(strDest, destMax, strSrc, destMax);
}

/* -1 if the text was cut: to `count` characters, or to nothing if even those don't fit. */
__attribute__((format(printf, 4, 0))) static inline int vsnprintf_s(char* strDest, size_t destMax, size_t count,
                                                                    const char* format, va_list arguments)
{
    size_t room = count < destMax ? count + 1 : destMax;
    int length;
    if (ascendsim_check_destination(strDest, destMax)) return -1;
    length = format ? vsnprintf(strDest, room, format, arguments) : -1;
    if (length >= 0 && (size_t)length < room) return length;
    if (length < 0 || count >= destMax) strDest[0] = '\0';
    return -1;
}

__attribute__((format(printf, 3, 0))) static inline int vsprintf_s(char* strDest, size_t destMax, const char* format,
                                                                   va_list arguments)
{
    return vsnprintf_s(strDest, destMax, destMax, format, arguments);
}

__attribute__((format(printf, 4, 5))) static inline int snprintf_s(char* strDest, size_t destMax, size_t count,
                                                                   const char* format, ...)
{
    va_list arguments;
    int length;
    va_start(arguments, format);
    length = vsnprintf_s(strDest, destMax, count, format, arguments);
    va_end(arguments);
    return length;
}

__attribute__((format(printf, 3, 4))) static inline int sprintf_s(char* strDest, size_t destMax, const char* format,
                                                                  ...)
{
    va_list arguments;
    int length;
    va_start(arguments, format);
    length = vsprintf_s(strDest, destMax, format, arguments);
    va_end(arguments);
    return length;
}

#endif
