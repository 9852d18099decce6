// Conversions between element types. They follow isa/numbers/conversions.py, which the tests hold them against.
#include <cmath>
#ifdef __F16C__
#include <immintrin.h>
#endif

#include "../../numbers/include/ascendsim/numbers.h"
#include "whole.h"

namespace ascendsim::lanes {
namespace {

enum Rounding { kNone, kRint, kFloor, kCeil, kRound, kTrunc, kOdd, kHybrid };

inline float AsFloat(uint32_t bits) { return __builtin_bit_cast(float, bits); }
inline uint32_t BitsOf(float number) { return __builtin_bit_cast(uint32_t, number); }
inline double PowerOfTwo(int exponent) { return __builtin_bit_cast(double, uint64_t(exponent + 1023) << 52); }
inline int BitsIn(Type type) { return kNibbleTypes >> type & 1 ? 4 : 8 * kSizes[type]; }
inline uint16_t ToBfloat(float number)
{
    uint32_t bits = BitsOf(number);
    return number != number ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
#ifdef __F16C__
inline float FromHalf(uint16_t bits) { return _cvtsh_ss(bits); }
inline uint16_t ToHalf(float number) { return _cvtss_sh(number, 0); }
inline void FromEightHalves(const uint16_t* from, float* to)
{
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}
inline void ToEightHalves(const float* from, uint16_t* to)
{
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(_mm256_loadu_ps(from), 0));
}
#else
inline float FromHalf(uint16_t bits) { return half::FromBits(bits); }
inline uint16_t ToHalf(float number) { return half(number).bits_; }
inline void FromEightHalves(const uint16_t* from, float* to) { std::transform(from, from + 8, to, FromHalf); }
inline void ToEightHalves(const float* from, uint16_t* to) { std::transform(from, from + 8, to, ToHalf); }
#endif

using Halves = uint16_t __attribute__((vector_size(16), aligned(1)));
inline void FromEightBfloats(const uint16_t* from, float* to)
{
    *reinterpret_cast<Words*>(to) = __builtin_convertvector(*reinterpret_cast<const Halves*>(from), Words) << 16;
}
inline void ToEightBfloats(const float* from, uint16_t* to)
{
    Words bits = *reinterpret_cast<const Words*>(from), isNan = Words((bits & 0x7fffffff) > 0x7f800000);
    Words rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    *reinterpret_cast<Halves*>(to) = __builtin_convertvector((rounded & ~isNan) | (isNan & 0x7fff), Halves);
}

inline double Whole(double number, int mode)
{
    switch (mode) {
        case kFloor: return std::floor(number);
        case kCeil: return std::ceil(number);
        case kTrunc: return std::trunc(number);
        case kRound:
        case kHybrid: return std::trunc(number + std::copysign(0.49999999999999994, number));
        case kOdd: return std::trunc(number) == number ? number : 2 * std::floor(number / 2) + 1;
        default: return std::rint(number);
    }
}

inline double Decode(Type type, uint64_t bits)
{
    if (type == kFloat32) return AsFloat(bits);
    return type == kFloat16    ? FromHalf(bits)
           : type == kBfloat16 ? AsFloat(bits << 16)
                               : AsFloat(kFormats[type].values[bits]);
}

// `number` is one that the type holds.
inline uint64_t Encode(Type type, float number)
{
    if (kSizes[type] > 1)
        return type == kFloat32 ? BitsOf(number) : type == kFloat16 ? ToHalf(number) : ToBfloat(number);
    static uint8_t codes[kTypes][2048];  // by exponent and the three bits after it
    const uint32_t* values = kFormats[type].values;
    int sign = 1 << (BitsIn(type) - 1), one = BitsOf(1) >> 20;
    for (int code = codes[type][one] ? sign : 0; code < sign; ++code) codes[type][values[code] >> 20 & 2047] = code;
    if (number != number) return type == kHifloat8 ? 0x80 : 0x7f;
    int code = codes[type][BitsOf(number) >> 20 & 2047];
    return code | (std::signbit(number) && (code || type != kHifloat8) ? sign : 0);
}

struct Conversion {
    Shape from, to;
    int mode;
    bool saturates, keepsNan;

    uint64_t ToFloat(double number, uint64_t source) const
    {
        const Format& format = kFormats[to.type];
        if (number != number) return saturates && !keepsNan ? 0 : BitsIn(to.type) == 4 ? 0 : Encode(to.type, NAN);
        int exponent =
            std::clamp(int(__builtin_bit_cast(uint64_t, number) >> 52 & 2047) - 1023, format.leastExponent, 200);
        int distance = std::abs(exponent), fraction = format.fractionBits;
        if (to.type == kHifloat8) fraction -= (distance >= 4) + (distance >= 8) + (distance >= 16);
        double steps = number * PowerOfTwo(fraction - exponent), whole = Whole(steps, mode);
        if (mode == kHybrid && distance >= 4) {
            double threshold = from.size == 4 ? (source & 0x3fff) / 16384.0 : (source & 1) / 2.0 + 0.25;
            double rest = std::fabs(steps - std::trunc(steps));
            whole = std::trunc(steps) + std::copysign(rest > 0 && rest >= threshold, steps);
        }
        double rounded = whole * PowerOfTwo(exponent - fraction);
        if (std::fabs(rounded) > format.largest) {
            bool inward = mode == kTrunc || mode == kOdd || mode == (number > 0 ? kFloor : kCeil);
            rounded = std::copysign(saturates || (inward && std::isfinite(number)) ? format.largest : format.overflow,
                                    number);
        }
        return Encode(to.type, rounded);
    }

    uint64_t operator()(uint64_t bits) const
    {
        if (to.type == kFloat8E8m0) return std::min<uint64_t>(bits >> 7 & 255, (bits & 0x7fff) > 0x7f80 ? 255 : 254);
        int64_t high = ~0ull >> (64 - BitsIn(to.type) + to.IsSigned()), low = to.IsSigned() ? -high - 1 : 0;
        if (from.IsInteger()) {
            int64_t whole = from.type == kInt4 ? int8_t(bits << 4) >> 4 : Extended(bits, from);
            if (to.IsInteger()) return saturates || to.size > from.size ? std::clamp(whole, low, high) : whole;
            // Rounded to odd first if a double cannot hold it, so that the real rounding is right.
            if (whole >> 53 != 0 && whole >> 53 != -1 && whole & 2047) whole = (whole & ~int64_t{2047}) | 2048;
            return ToFloat(whole, bits);
        }
        double number = Decode(from.type, bits);
        if (!to.IsInteger()) return ToFloat(number, bits);
        double whole = Whole(number, mode);
        if (whole != whole) return 0;
        if (whole >= low && whole < high + 1.0) return int64_t(whole);
        if (saturates || std::isinf(whole)) return whole < 0 ? low : high;
        uint64_t magnitude = std::fmod(std::fabs(whole), 0x1p64);
        return whole < 0 ? -magnitude : magnitude;
    }
};

inline bool Saturates(uint64_t control, bool toInteger, bool asked)
{
    return control >> kGlobalSaturation & 1 ? !(control >> (toInteger ? kCastsWrap : kFloatsOverflow) & 1) : asked;
}

Conversion ConversionFor(const Step& step, int mode)
{
    Shape to = step.other;
    bool saturates = Saturates(step.call.control, to.IsInteger(), step.third);
    bool isFp8 = to.type == kFloat8E4m3 || to.type == kFloat8E5m2;
    return {step.shape, to, mode, saturates && to.type != kFloat32, isFp8 && step.Control(kKeepNan)};
}

// The loops below have fixed lengths, so that the compiler vectorises them.
constexpr int kFloats = kBytes / 4;

template <typename From, typename To> inline void ConvertEach(const void* __restrict from, void* __restrict to)
{
    for (int i = 0; i < kFloats; ++i) static_cast<To*>(to)[i] = To(static_cast<const From*>(from)[i]);
}

template <typename Change> inline void ChangeEach(float* numbers, Change change)
{
    for (int i = 0; i < kFloats; ++i) numbers[i] = change(numbers[i]);
}

inline bool IsNearest(int mode) { return mode <= kRint || mode > kHybrid; }

bool WidenIntegers(Type type, const void* from, int32_t* to)
{
    switch (type) {
        case kInt8: return ConvertEach<int8_t, int32_t>(from, to), true;
        case kUint8: return ConvertEach<uint8_t, int32_t>(from, to), true;
        case kInt16: return ConvertEach<int16_t, int32_t>(from, to), true;
        case kUint16: return ConvertEach<uint16_t, int32_t>(from, to), true;
        case kInt32: return CopyRegister(to, from), true;
        default: return false;
    }
}

bool RoundToIntegers(const Conversion& conversion, float* numbers, int32_t* whole)
{
    if (IsNearest(conversion.mode))
        ChangeEach(numbers, [](float x) { return std::rint(x); });
    else if (conversion.mode == kFloor)
        ChangeEach(numbers, [](float x) { return std::floor(x); });
    else if (conversion.mode == kCeil)
        ChangeEach(numbers, [](float x) { return std::ceil(x); });
    else if (conversion.mode == kRound)
        ChangeEach(numbers, [](float x) { return x + std::copysign(0.49999997f, x); });
    else if (conversion.mode != kTrunc)
        return false;
    float limit = conversion.saturates && conversion.to.size < 4 ? 0x1p20f : INFINITY;
    ChangeEach(numbers, [limit](float x) { return x != x ? 0 : x > limit ? limit : x < -limit ? -limit : x; });
    int tooLarge = 0;
    for (int i = 0; i < kFloats; ++i) tooLarge |= std::fabs(numbers[i]) >= 0x1p31f;
    if (!tooLarge) ConvertEach<float, int32_t>(numbers, whole);
    return !tooLarge;
}

void NarrowIntegers(const Conversion& conversion, int32_t* whole, void* result)
{
    Shape to = conversion.to;
    if (conversion.saturates || (conversion.from.IsInteger() && to.size > conversion.from.size)) {
        int32_t high = to.size == 4 ? INT32_MAX : (1 << (8 * to.size - to.IsSigned())) - 1;
        int32_t low = to.IsSigned() ? -high - 1 : 0;
        for (int i = 0; i < kFloats; ++i) whole[i] = whole[i] > high ? high : whole[i] < low ? low : whole[i];
    }
    WithSize(to.size, [=](auto zero) { ConvertEach<int32_t, decltype(zero)>(whole, result); });
}

inline void SaturateFloats(Type to, float* numbers)
{
    float most = kFormats[to].largest;
    ChangeEach(numbers, [most](float x) { return x != x ? 0 : x > most ? most : x < -most ? -most : x; });
}

bool NarrowFloats(const Conversion& conversion, float* numbers, void* result)
{
    Type to = conversion.to.type;
    bool nearest = IsNearest(conversion.mode);
    if (to == kFloat32) return CopyRegister(result, numbers), true;
    if ((to != kFloat16 && to != kBfloat16) || !(nearest || conversion.mode == kRound)) return false;
    if (conversion.saturates) {
        SaturateFloats(to, numbers);
    } else if (!nearest || conversion.from.type != kFloat32) {
        ChangeEach(numbers, [](float x) { return x != x ? NAN : x; });
    }
    // The lowest bit moves a tie away from zero, and no other number across a tie.
    if (!nearest) ChangeEach(numbers, [](float x) { return AsFloat(BitsOf(x) | (std::fabs(x) < INFINITY)); });
    Narrow(to, numbers, result, kFloats);
    return true;
}

// As `conversion` on each of kFloats elements. False if it is none of the common ones.
bool ConvertTogether(const Conversion& conversion, const void* source, void* result)
{
    Shape from = conversion.from, to = conversion.to;
    alignas(32) float numbers[kFloats];
    alignas(32) int32_t whole[kFloats];
    if (to.size > 4) return false;
    if (from.type == kFloat32 || from.type == kFloat16 || from.type == kBfloat16) {
        Widen(from.type, source, numbers, kFloats);
        if (to.IsInteger() && !RoundToIntegers(conversion, numbers, whole)) return false;
    } else if (!WidenIntegers(from.type, source, whole)) {
        return false;
    } else if (!to.IsInteger()) {
        if (from.size == 4 && (to.type != kFloat32 || !IsNearest(conversion.mode))) return false;
        ConvertEach<int32_t, float>(whole, numbers);
    }
    if (!to.IsInteger()) return NarrowFloats(conversion, numbers, result);
    return NarrowIntegers(conversion, whole, result), true;
}

// For whole bytes in single registers. `together(source, result)` may convert kFloats elements in one go.
template <typename Convert, typename Together>
void ConvertWholeBytes(Step& step, const uint8_t* bytes, const Active& active, Convert convert, Together together)
{
    Shape from = step.shape, to = step.other;
    int wide = std::max(from.size, to.size), count = std::min(from.lanes, to.lanes);
    int fromRatio = wide >> __builtin_ctz(from.size), toRatio = wide >> __builtin_ctz(to.size);
    int fromPlace = step.first & (fromRatio - 1), toPlace = step.first & (toRatio - 1);
    Bytes picked, converted, placed;
    if (fromRatio > 1) Pick(picked.at, bytes, from.size, fromRatio, fromPlace), bytes = picked.at;
    int done = 0;
    while (done + kFloats <= count && together(bytes + done * from.size, converted.at + done * to.size))
        done += kFloats;
    for (int i = done; i < count; ++i)
        Put(converted.at, to.size, i, active[i * fromRatio + fromPlace] ? convert(Get(bytes, from.size, i)) : 0);
    if (toRatio > 1) Place(placed.at, converted.at, to.size, toRatio, toPlace);
    Mask written = {};
    for (int i = 0; i < 4; ++i) {
        uint64_t lanes = active.bits[i] >> fromPlace * from.size & FirstBits(wide);
        written.bits[i] =
            step.flags & kMerges ? lanes * ((1 << to.size) - 1) << toPlace * to.size : lanes * ((1 << wide) - 1);
    }
    Active chosen(step, &written, 1);
    Result(step, step.Reg(0), to, toRatio > 1 ? placed.at : converted.at, &chosen);
}

// The wider type has every lane, and the narrower every `ratio`th from `step.first`. Nibbles go in pairs.
template <typename Convert, typename Together>
void ConvertLanes(Step& step, const uint8_t* bytes, const Active& active, Convert convert, Together together)
{
    Shape from = step.shape, to = step.other;
    int fromNibbles = BitsIn(from.type) == 4, toNibbles = BitsIn(to.type) == 4, unit = 1 + (fromNibbles | toNibbles);
    if (unit == 1 && !from.pair && !to.pair) return ConvertWholeBytes(step, bytes, active, convert, together);
    int fromUnits = (from.lanes << fromNibbles) / unit, toUnits = (to.lanes << toNibbles) / unit,
        units = std::min(fromUnits, toUnits);
    int fromRatio = fromUnits / units, toRatio = toUnits / units, fromPlace = step.first % fromRatio,
        toPlace = step.first % toRatio;
    Bytes scratch, result = {};
    if (step.flags & kMerges) std::memcpy(result.at, Source(step, step.Reg(0), to, kBytes, scratch), to.Bytes());
    for (int i = 0; i < units; ++i) {
        int source = i * fromRatio + fromPlace, target = i * toRatio + toPlace;
        if (!active[source << toNibbles]) continue;
        if (unit == 1)
            Put(result.at, to.size, target, convert(Get(bytes, from.size, source)));
        else if (fromNibbles)
            Put(result.at, 4, target, uint16_t(convert(bytes[source] & 15)) | convert(bytes[source] >> 4) << 16);
        else
            result.at[target] = (convert(Get(bytes, 2, 2 * source)) & 15) | convert(Get(bytes, 2, 2 * source + 1)) << 4;
    }
    Result(step, step.Reg(0), to, result.at);
}

}  // namespace

void Widen(Type type, const void* from, float* to, int count)
{
    const auto* halves = static_cast<const uint16_t*>(from);
    if (type == kFloat32 && count == kBytes / 4)
        CopyRegister(to, from);
    else if (type == kFloat32)
        std::memcpy(to, from, 4 * count);
    else if (type == kFloat16)
        for (int i = 0; i < count; i += 8) FromEightHalves(halves + i, to + i);
    else
        for (int i = 0; i < count; i += 8) FromEightBfloats(halves + i, to + i);
}

void Narrow(Type type, const float* from, void* to, int count)
{
    auto* halves = static_cast<uint16_t*>(to);
    if (type == kFloat32)
        std::memcpy(to, from, 4 * count);
    else if (type == kFloat16)
        for (int i = 0; i < count; i += 8) ToEightHalves(from + i, halves + i);
    else
        for (int i = 0; i < count; i += 8) ToEightBfloats(from + i, halves + i);
}

void FlushSubnormals(Type type, float* numbers, int count)
{
    uint32_t least = BitsOf(type == kFloat16 ? 0x1p-14f - 0x1p-25f : 0x1p-126f);  // that rounds to a normal number
    auto* bits = reinterpret_cast<uint32_t*>(numbers);
    for (auto *words = reinterpret_cast<Words*>(bits), *end = words + count / 8; words < end; ++words)
        *words &= Words((*words & 0x7fffffff) >= least) | 0x80000000;
}

void Cast(Step& step)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch;
    const uint8_t* bytes = Source(step, step.Reg(2), step.shape, active.top, scratch);
    Conversion conversion = ConversionFor(step, step.second);
    ConvertLanes(step, bytes, active, conversion,
                 [&](const void* source, void* result) { return ConvertTogether(conversion, source, result); });
}

// Between float and half or bfloat16, to the nearest.
bool WholeCast(const Request& it)
{
    auto from = Type(it.Part(kShapePart)), to = Type(it.Part(kOtherPart)), narrow = from == kFloat32 ? to : from;
    const Mask* mask = it.MaskAt(1);
    Register &source = it.Reg(2), &result = it.Reg(0);
    int place = it.Part(kFirstPart) & 1;
    if ((from != kFloat32 && to != kFloat32) || (narrow != kFloat16 && narrow != kBfloat16)) return false;
    if (mask == nullptr || it.Part(kFlagsPart) & kMerges || !IsSound(source)) return false;
    alignas(kBlock) uint16_t halves[kFloats];
    uint64_t after;
    if (to == kFloat32) {
        if (~(mask->bits[0] & mask->bits[1] & mask->bits[2] & mask->bits[3]) & FirstBits(4) << 2 * place) return false;
        after = UseSound(it.call, source, Bit(mask->bits, kBytes - 2) ? kBytes : kBytes - 2);
        PickParts<uint16_t, uint32_t>(halves, source.bytes, place);
        Widen(from, halves, reinterpret_cast<float*>(result.bytes), kFloats);
    } else {
        if (!IsFull(mask, 4) || !IsNearest(it.Part(kSecondPart))) return false;
        after = UseSound(it.call, source);
        alignas(kBlock) float numbers[kFloats];
        CopyRegister(numbers, source.bytes);
        if (Saturates(it.call.control, false, it.Part(kThirdPart))) SaturateFloats(to, numbers);
        Narrow(to, numbers, halves, kFloats);
        PlaceParts<uint16_t, uint32_t>(result.bytes, halves, place);
    }
    MarkSound(result, std::max(after, mask->after));
    return true;
}

void CastUndefined(Step& step)
{
    Bytes scratch;
    auto together = [&](const void* source, void* result) {
        int32_t any[kFloats];
        WithSize(step.shape.size, [&](auto zero) { ConvertEach<decltype(zero), int32_t>(source, any); });
        for (int32_t& each : any) each = each ? -1 : 0;
        WithSize(step.other.size, [&](auto zero) { ConvertEach<int32_t, decltype(zero)>(any, result); });
        return true;
    };
    ConvertLanes(
        step, Source(step, step.Reg(2), step.shape, 0, scratch), Active(step, step.At<Mask>(1), step.shape.stride),
        [](uint64_t bits) { return bits ? ~uint64_t{0} : 0; }, together);
}

void MulsCast(Step& step)
{
    Active active(step, step.At<Mask>(1), 4);
    Bytes scratch;
    Conversion conversion = ConversionFor(step, kRound);
    float factor = AsFloat(step.operands[3]);
    ConvertLanes(
        step, Source(step, step.Reg(2), kFloat32, active.top, scratch), active,
        [&](uint64_t bits) { return conversion.ToFloat(AsFloat(bits) * factor, bits); },
        [](const void*, void*) { return false; });
}

void Truncate(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch, result;
    float numbers[kBytes / 2];
    Widen(shape.type, Source(step, step.Reg(2), shape, active.top, scratch), numbers, shape.lanes);
    for (int i = 0; i < shape.lanes; ++i) numbers[i] = Whole(numbers[i], step.second);
    Narrow(shape.type, numbers, result.at, shape.lanes);
    Result(step, step.Reg(0), shape, result.at, &active);
}

}  // namespace ascendsim::lanes
