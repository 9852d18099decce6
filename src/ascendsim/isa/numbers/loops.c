// Native loops for the common formulas that are no single NumPy ufunc. Each is the second body of a Python formula,
// which names it with `Lowered`. tests/executor/test_native_loops.py holds the two together, bit for bit.
#include <Python.h>
#include <math.h>
#include <stdbool.h>

#include "../../machine/native_loop.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

#define LOOP(name) static void name##_loop(char** at, const intptr_t* count, const intptr_t* strides, void* unused)
#define ITEM(type, operand) (*(type*)(at[operand] + i * strides[operand]))

// `expression` of `a`, and for BINARY of `b`. The contiguous case stands apart so that it is vectorised.
#define UNARY(name, A, Result, expression) \
    WIDEST_VECTORS LOOP(name) \
    { \
        const A* source = (const A*)at[0]; \
        Result* result = (Result*)at[1]; \
        const intptr_t n = *count; \
        A a; \
        if (strides[0] == sizeof(A) && strides[1] == sizeof(Result)) \
            for (intptr_t i = 0; i < n; ++i) a = source[i], result[i] = (expression); \
        else \
            for (intptr_t i = 0; i < n; ++i) a = ITEM(A, 0), ITEM(Result, 1) = (expression); \
    } \
    static const NativeLoop name = {name##_loop, kMaps, {sizeof(A), sizeof(Result)}};

#define BINARY(name, A, B, Result, expression) \
    WIDEST_VECTORS LOOP(name) \
    { \
        const A* first = (const A*)at[0]; \
        const B* second = (const B*)at[1]; \
        Result* result = (Result*)at[2]; \
        const intptr_t n = *count; \
        const bool isContiguous = strides[0] == sizeof(A) && strides[2] == sizeof(Result); \
        A a; \
        B b = *second; \
        if (isContiguous && strides[1] == sizeof(B)) \
            for (intptr_t i = 0; i < n; ++i) a = first[i], b = second[i], result[i] = (expression); \
        else if (isContiguous && strides[1] == 0) \
            for (intptr_t i = 0; i < n; ++i) a = first[i], result[i] = (expression); \
        else \
            for (intptr_t i = 0; i < n; ++i) a = ITEM(A, 0), b = ITEM(B, 1), ITEM(Result, 2) = (expression); \
    } \
    static const NativeLoop name = {name##_loop, kMaps, {sizeof(A), sizeof(B), sizeof(Result)}};

#define LOOK_UP(name, Index, Item) \
    LOOP(name) \
    { \
        const Item* table = (const Item*)at[0]; \
        const char* index = at[1]; \
        char* result = at[2]; \
        const intptr_t n = *count, from = strides[1], to = strides[2]; \
        for (intptr_t i = 0; i < n; ++i) *(Item*)(result + i * to) = table[*(const Index*)(index + i * from)]; \
    } \
    static const NativeLoop name = {name##_loop, kLooksUp, {sizeof(Item), sizeof(Index), sizeof(Item)}};

static inline uint32_t BitsOf(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline float FloatOf(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// Halves, by the processor's own conversions.
#if defined(__x86_64__)
#define HAS_HALVES (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"))

__attribute__((target("avx2,f16c"))) LOOP(widen_half)
{
    const __m128i* source = (const __m128i*)at[0];
    float* result = (float*)at[1];
    intptr_t i = 0, whole = strides[0] == 2 && strides[1] == 4 ? *count - 7 : 0;
    for (; i < whole; i += 8) _mm256_storeu_ps(result + i, _mm256_cvtph_ps(_mm_loadu_si128(source++)));
    for (; i < *count; ++i) ITEM(float, 1) = _cvtsh_ss(ITEM(uint16_t, 0));
}

__attribute__((target("avx2,f16c"))) LOOP(narrow_to_half)
{
    const float* source = (const float*)at[0];
    __m128i* result = (__m128i*)at[1];
    intptr_t i = 0, whole = strides[0] == 4 && strides[1] == 2 ? *count - 7 : 0;
    for (; i < whole; i += 8) _mm_storeu_si128(result++, _mm256_cvtps_ph(_mm256_loadu_ps(source + i), 0));
    for (; i < *count; ++i) ITEM(uint16_t, 1) = _cvtss_sh(ITEM(float, 0), 0);
}

static const NativeLoop widen_half = {widen_half_loop, kMaps, {2, 4}};
static const NativeLoop narrow_to_half = {narrow_to_half_loop, kMaps, {4, 2}};
#else
#define HAS_HALVES true
UNARY(widen_half, __fp16, float, a)
UNARY(narrow_to_half, float, __fp16, a)
#endif

static inline uint16_t NearestBfloat(float number)
{
    uint32_t bits = BitsOf(number);
    return number != number ? (bits >> 16 & 0x8000) | 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Rounding to odd first, a later rounding to a narrower type gives what one rounding would.
static inline float OddFloat(double number)
{
    float nearest = (float)number;
    uint32_t bits = BitsOf(nearest) - (fabs(nearest) > fabs(number));
    return FloatOf(bits | (nearest != number && number == number));
}

static inline float Clamped(float number, float low, float high)
{
    return number != number ? 0 : number < low ? low : number > high ? high : number;
}

static inline float RoundedAway(float number)
{
    float whole = truncf(number);
    return fabsf(number - whole) >= 0.5f ? whole + copysignf(1, number) : whole;
}

UNARY(widen_bfloat, uint16_t, uint32_t, (uint32_t)a << 16)
UNARY(narrow_to_bfloat, float, uint16_t, NearestBfloat(a))
UNARY(widen_float, float, double, a)
UNARY(narrow_to_float, double, float, a)
UNARY(int32_to_float, int32_t, float, a)
UNARY(saturate_to_int16, float, int16_t, Clamped(a, INT16_MIN, INT16_MAX))
UNARY(saturate_to_int32, float, int32_t, a >= 0x1p31f ? INT32_MAX : (int32_t)Clamped(a, -0x1p31f, 0x1p31f - 128))
UNARY(round_away, float, float, RoundedAway(a))
UNARY(reciprocal_root, float, float, 1 / sqrt(a))
UNARY(flush_half, uint16_t, uint16_t, a & 0x7C00 ? a : a & 0x8000)
UNARY(flush_float, uint32_t, uint32_t, a & 0x7F800000 ? a : a & 0x80000000)
BINARY(scale_to_odd_float, int32_t, double, float, OddFloat(a* b))
// `a` is the larger or the smaller of two numbers, and `b` is one of them. +0 is above -0.
BINARY(larger_zero, uint32_t, uint32_t, uint32_t, (a | b) << 1 ? a : a & b)
BINARY(smaller_zero, uint32_t, uint32_t, uint32_t, (a | b) << 1 ? a : a | b)

LOOK_UP(look_up_1_1, uint8_t, uint8_t)
LOOK_UP(look_up_1_2, uint8_t, uint16_t)
LOOK_UP(look_up_1_4, uint8_t, uint32_t)
LOOK_UP(look_up_2_1, uint16_t, uint8_t)
LOOK_UP(look_up_2_2, uint16_t, uint16_t)
LOOK_UP(look_up_2_4, uint16_t, uint32_t)

#define EXPORT(name) Export(module, #name, &name)

static void Export(PyObject* module, const char* name, const NativeLoop* loop)
{
    PyObject* capsule = PyCapsule_New((void*)loop, NATIVE_LOOP_CAPSULE, NULL);
    PyModule_AddObjectRef(module, name, capsule);
    Py_XDECREF(capsule);
}

// One after another, as an accumulator adds.
LOOP(running_sum)
{
    float sum = *(float*)at[0];
    for (intptr_t i = 1; i < *count; ++i) sum += ITEM(float, 0);
    *(float*)at[1] = sum;
}
static const NativeLoop running_sum = {running_sum_loop, kReduces, {4, 4}};

PyMODINIT_FUNC PyInit_loops(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "loops", NULL, -1};
    PyObject* module = PyModule_Create(&definition);
    if (module == NULL) return NULL;
    if (HAS_HALVES) EXPORT(widen_half), EXPORT(narrow_to_half);
    EXPORT(widen_bfloat), EXPORT(narrow_to_bfloat), EXPORT(widen_float), EXPORT(narrow_to_float);
    EXPORT(int32_to_float), EXPORT(saturate_to_int16), EXPORT(saturate_to_int32), EXPORT(round_away);
    EXPORT(reciprocal_root), EXPORT(flush_half), EXPORT(flush_float), EXPORT(scale_to_odd_float);
    EXPORT(larger_zero), EXPORT(smaller_zero), EXPORT(running_sum);
    EXPORT(look_up_1_1), EXPORT(look_up_1_2), EXPORT(look_up_1_4);
    EXPORT(look_up_2_1), EXPORT(look_up_2_2), EXPORT(look_up_2_4);
    if (PyErr_Occurred()) Py_CLEAR(module);
    return module;
}
