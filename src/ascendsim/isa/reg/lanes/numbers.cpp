// Conversions between element types. They follow isa/numbers/conversions.py, which the tests hold them against.
#include <cmath>
#ifdef __F16C__
#include <immintrin.h>
#endif

#include "../../numbers/include/ascendsim/numbers.h"
#include "lanes.h"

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
#else
inline float FromHalf(uint16_t bits) { return half::FromBits(bits); }
inline uint16_t ToHalf(float number) { return half(number).bits_; }
#endif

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

Conversion ConversionFor(const Step& step, int mode)
{
    Shape to = step.other;
    bool saturates =
        step.Control(kGlobalSaturation) ? !step.Control(to.IsInteger() ? kCastsWrap : kFloatsOverflow) : step.third;
    bool isFp8 = to.type == kFloat8E4m3 || to.type == kFloat8E5m2;
    return {step.shape, to, mode, saturates && to.type != kFloat32, isFp8 && step.Control(kKeepNan)};
}

// The wider type has every lane, and the narrower every `ratio`th from `step.first`. Nibbles go in pairs.
template <typename Convert> void ConvertLanes(Step& step, const uint8_t* bytes, const Active& active, Convert convert)
{
    Shape from = step.shape, to = step.other;
    int fromNibbles = BitsIn(from.type) == 4, toNibbles = BitsIn(to.type) == 4, unit = 1 + (fromNibbles | toNibbles);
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
        std::transform(halves, halves + count, to, [](uint16_t bits) { return FromHalf(bits); });
    else
        std::transform(halves, halves + count, to, [](uint32_t bits) { return AsFloat(bits << 16); });
}

void Narrow(Type type, const float* from, void* to, int count)
{
    auto* halves = static_cast<uint16_t*>(to);
    if (type == kFloat32)
        std::memcpy(to, from, 4 * count);
    else if (type == kFloat16)
        std::transform(from, from + count, halves, [](float number) { return ToHalf(number); });
    else
        std::transform(from, from + count, halves, [](float number) { return ToBfloat(number); });
}

void FlushSubnormals(Type type, float* numbers, int count)
{
    uint32_t least = BitsOf(type == kFloat16 ? 0x1p-14f - 0x1p-25f : 0x1p-126f);  // that rounds to a normal number
    auto* bits = reinterpret_cast<uint32_t*>(numbers);
    for (int i = 0; i < count; ++i) bits[i] &= (bits[i] & 0x7fffffff) < least ? 0x80000000 : ~0u;
}

void Cast(Step& step)
{
    Type from = step.shape.type, to = step.other.type;
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch;
    const uint8_t* bytes = Source(step, step.Reg(2), step.shape, active.top, scratch);
    Conversion conversion = ConversionFor(step, step.second);
    bool plain = from == kFloat32 && (step.second <= kRint || step.second > kHybrid) && !conversion.saturates;
    if (from == kFloat16 && to == kFloat32)
        ConvertLanes(step, bytes, active, [](uint64_t bits) -> uint64_t { return BitsOf(FromHalf(bits)); });
    else if (from == kBfloat16 && to == kFloat32)
        ConvertLanes(step, bytes, active, [](uint64_t bits) { return bits << 16; });
    else if (plain && to == kFloat16)
        ConvertLanes(step, bytes, active, [](uint64_t bits) -> uint64_t { return ToHalf(AsFloat(bits)); });
    else if (plain && to == kBfloat16)
        ConvertLanes(step, bytes, active, [](uint64_t bits) -> uint64_t { return ToBfloat(AsFloat(bits)); });
    else
        ConvertLanes(step, bytes, active, conversion);
}

void CastUndefined(Step& step)
{
    Bytes scratch;
    ConvertLanes(step, Source(step, step.Reg(2), step.shape, 0, scratch),
                 Active(step, step.At<Mask>(1), step.shape.stride),
                 [](uint64_t bits) { return bits ? ~uint64_t{0} : 0; });
}

void MulsCast(Step& step)
{
    Active active(step, step.At<Mask>(1), 4);
    Bytes scratch;
    Conversion conversion = ConversionFor(step, kRound);
    float factor = AsFloat(step.operands[3]);
    ConvertLanes(step, Source(step, step.Reg(2), kFloat32, active.top, scratch), active,
                 [&](uint64_t bits) { return conversion.ToFloat(AsFloat(bits) * factor, bits); });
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
