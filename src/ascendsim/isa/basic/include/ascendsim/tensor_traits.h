// TensorTrait: an element type that also carries a tensor's position and layout.
#pragma once
#include "ascendsim/layout.h"

namespace AscendC {

enum class TPosition : uint8_t;

template <typename T, TPosition pos = TPosition(0), typename LayoutType = Layout<Shape<>, Stride<>>>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = pos;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}
    constexpr LayoutType& GetLayout() { return layout_; }
    constexpr const LayoutType& GetLayout() const { return layout_; }
    constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
    constexpr decltype(auto) GetShape() const { return layout_.GetShape(); }
    constexpr decltype(auto) GetStride() const { return layout_.GetStride(); }

private:
    LayoutType layout_;
};

template <typename T, TPosition pos, typename LayoutType> constexpr auto MakeTensorTrait(const LayoutType& layout)
{
    return TensorTrait<T, pos, LayoutType>(layout);
}

template <typename T> struct is_tensorTrait : Std::false_type {};
template <typename T, TPosition pos, typename LayoutType>
struct is_tensorTrait<TensorTrait<T, pos, LayoutType>> : Std::true_type {};
template <typename T> constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;

}  // namespace AscendC

namespace ascendsim {

struct NoTrait {};
template <typename T> struct Primitive {
    using Type = T;
    using Trait = NoTrait;
};
template <typename T, AscendC::TPosition pos, typename Layout> struct Primitive<AscendC::TensorTrait<T, pos, Layout>> {
    using Type = T;
    using Trait = AscendC::TensorTrait<T, pos, Layout>;
};

}  // namespace ascendsim

// The members that both kinds of tensor have for their trait. With a plain element type it takes no room.
#define ASCENDSIM_TRAIT_MEMBERS(T) \
    using Trait_ = typename ascendsim::Primitive<T>::Trait; \
    Trait_& GetTensorTrait() { return trait_; } \
    const Trait_& GetTensorTrait() const { return trait_; } \
    void SetTensorTrait(const Trait_& trait) { trait_ = trait; } \
    decltype(auto) GetLayout() const { return trait_.GetLayout(); } \
    decltype(auto) GetShape() const { return trait_.GetShape(); } \
    decltype(auto) GetStride() const { return trait_.GetStride(); } \
    [[no_unique_address]] Trait_ trait_ = {}
