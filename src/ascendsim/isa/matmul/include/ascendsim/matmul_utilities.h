// Helpers of the Matmul library that kernels call themselves.
#pragma once
#include "adv_api/matmul/matmul_config.h"

namespace AscendC {

template <typename T, typename U> constexpr bool IsSameTypeV = std::is_same_v<T, U>;
template <typename T, typename... Choices> constexpr bool IsTypeOneOfV = (std::is_same_v<T, Choices> || ...);

constexpr bool PhyPosIsGM(TPosition position) { return GetPhyType(position) == Hardware::GM; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return GetPhyType(position) == Hardware::L0C; }

// Elements in 32 bytes.
template <typename T> constexpr int32_t AuxGetC0Size() { return 256 / ascendsim::kBits<T>; }
template <typename T> constexpr T CeilAlign(T value, T unit) { return Ceil(value, unit) * unit; }

// Templates, so that a function of the program that fits as well is chosen.
template <int = 0> constexpr uint16_t CeilDiv(uint16_t value, uint16_t unit) { return (value + unit - 1) / unit; }
template <int = 0> constexpr uint16_t CeilAlign(uint16_t value, uint16_t unit) { return CeilDiv(value, unit) * unit; }

// The element type of an operand once it is in L0A or L0B.
template <typename T, bool hasScales = false> struct GetL0DataType {
    using Type = T;
};
template <> struct GetL0DataType<fp8_e4m3fn_t, true> {
    using Type = mx_fp8_e4m3_t;
};
template <> struct GetL0DataType<fp8_e5m2_t, true> {
    using Type = mx_fp8_e5m2_t;
};

enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

}  // namespace AscendC
