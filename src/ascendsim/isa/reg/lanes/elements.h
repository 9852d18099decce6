// Moves of a whole register's elements. Each loop has a fixed type and length, so that the compiler vectorises it.
#pragma once
#include <cstdint>
#include <cstring>

namespace ascendsim::lanes {

constexpr int kBytes = 256, kBlock = 32;

using Words = uint32_t __attribute__((vector_size(kBlock), aligned(1)));

// Calls `work` with a zero of the unsigned type that has `size` bytes.
template <typename Work> inline void WithSize(int size, Work work)
{
    size == 4 ? work(uint32_t{}) : size == 2 ? work(uint16_t{}) : size == 1 ? work(uint8_t{}) : work(uint64_t{});
}

// For each bit of a register's mask, a byte of ones or of zeros.
inline void BytesFromBits(const void* bits, void* bytes)
{
    for (int i = 0; i < kBytes / kBlock; ++i) {
        Words nibbles = (Words{} + static_cast<const uint32_t*>(bits)[i]) >> Words{0, 4, 8, 12, 16, 20, 24, 28} & 15;
        Words ones = nibbles * 0x00204081 & 0x01010101;
        static_cast<Words*>(bytes)[i] = (ones << 8) - ones;
    }
}

// For each byte of a register, whether it is not zero.
inline void BitsFromBytes(const void* bytes, void* bits)
{
    uint8_t ones[kBytes];
    for (int i = 0; i < kBytes; ++i) ones[i] = static_cast<const uint8_t*>(bytes)[i] != 0;
    for (int i = 0; i < kBytes / 8; ++i)
        static_cast<uint8_t*>(bits)[i] = reinterpret_cast<const uint64_t*>(ones)[i] * 0x0102040810204080 >> 56;
}

// For each element of four bytes that is not zero, the bit of its first byte.
inline void BitsFromWords(const void* words, void* bits)
{
    for (int i = 0; i < kBytes / kBlock; ++i) {
        Words set = Words(static_cast<const Words*>(words)[i] != 0);
#ifdef __AVX2__
        static_cast<uint32_t*>(bits)[i] =
            __builtin_ia32_pmovmskb256((char __attribute__((vector_size(kBlock))))set) & 0x11111111;
#else
        set &= 1 << Words{0, 4, 8, 12, 16, 20, 24, 28};
        static_cast<uint32_t*>(bits)[i] = set[0] | set[1] | set[2] | set[3] | set[4] | set[5] | set[6] | set[7];
#endif
    }
}

// Sets every bit of each element of `to` whose element in `from` is not zero.
template <typename T> inline void MarkNonZero(T* __restrict to, const T* __restrict from)
{
    for (size_t i = 0; i < kBytes / sizeof(T); ++i) to[i] |= from[i] ? T(~T{}) : 0;
}
inline void MarkNonZero(void* to, const void* from, int size)
{
    WithSize(size, [=](auto zero) {
        using T = decltype(zero);
        MarkNonZero<T>(static_cast<T*>(to), static_cast<const T*>(from));
    });
}

template <typename Narrow, typename Wide>
inline void PickParts(void* __restrict to, const void* __restrict from, int place)
{
    for (size_t i = 0; i < kBytes / sizeof(Wide); ++i)
        static_cast<Narrow*>(to)[i] = static_cast<const Wide*>(from)[i] >> 8 * int(sizeof(Narrow)) * place;
}

template <typename Narrow, typename Wide>
inline void PlaceParts(void* __restrict to, const void* __restrict from, int place)
{
    for (size_t i = 0; i < kBytes / sizeof(Wide); ++i)
        static_cast<Wide*>(to)[i] = Wide(static_cast<const Narrow*>(from)[i]) << 8 * int(sizeof(Narrow)) * place;
}

// Of a register's elements of `size` bytes, takes every `ratio`th from `place` on.
inline void Pick(void* to, const void* from, int size, int ratio, int place)
{
    if (ratio == 2 && size == 2) return PickParts<uint16_t, uint32_t>(to, from, place);
    if (ratio == 2 && size == 1) return PickParts<uint8_t, uint16_t>(to, from, place);
    if (ratio == 2 && size == 4) return PickParts<uint32_t, uint64_t>(to, from, place);
    if (ratio == 4 && size == 1) return PickParts<uint8_t, uint32_t>(to, from, place);
    for (int at = 0; at < kBytes / ratio; at += size)
        std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at * ratio + place * size, size);
}

// The opposite. The register's other elements become zero.
inline void Place(void* to, const void* from, int size, int ratio, int place)
{
    if (ratio == 2 && size == 2) return PlaceParts<uint16_t, uint32_t>(to, from, place);
    if (ratio == 2 && size == 1) return PlaceParts<uint8_t, uint16_t>(to, from, place);
    if (ratio == 2 && size == 4) return PlaceParts<uint32_t, uint64_t>(to, from, place);
    if (ratio == 4 && size == 1) return PlaceParts<uint8_t, uint32_t>(to, from, place);
    std::memset(to, 0, kBytes);
    for (int at = 0; at < kBytes / ratio; at += size)
        std::memcpy(static_cast<char*>(to) + at * ratio + place * size, static_cast<const char*>(from) + at, size);
}

// Two registers' elements in turn, and back again.
inline void Zip(uint8_t* to, const uint8_t* even, const uint8_t* odd, int size)
{
    uint8_t others[2 * kBytes];
    for (int half = 0; half < 2; ++half) {
        Place(to + half * kBytes, even + half * kBytes / 2, size, 2, 0);
        Place(others + half * kBytes, odd + half * kBytes / 2, size, 2, 1);
    }
    for (int i = 0; i < 2 * kBytes; ++i) to[i] |= others[i];
}
inline void Unzip(uint8_t* to, const uint8_t* from, int size, int place)
{
    for (int half = 0; half < 2; ++half) Pick(to + half * kBytes / 2, from + half * kBytes, size, 2, place);
}

}  // namespace ascendsim::lanes
