// Layouts: a shape and its strides, as tuples that may nest, and the index of a coordinate in them.
#pragma once
#include "ascendsim/std.h"

namespace AscendC {

template <typename... Sizes> using Shape = Std::tuple<Sizes...>;
template <typename... Steps> using Stride = Std::tuple<Steps...>;
template <typename... Places> using Coord = Std::tuple<Places...>;

template <typename... Sizes> constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes)
{
    return Shape<Sizes...>(sizes...);
}
template <typename... Steps> constexpr Stride<Steps...> MakeStride(const Steps&... steps)
{
    return Stride<Steps...>(steps...);
}
template <typename... Places> constexpr Coord<Places...> MakeCoord(const Places&... places)
{
    return Coord<Places...>(places...);
}

namespace detail_ {

template <typename T> constexpr bool kIsConstant = false;
template <typename T, T value> constexpr bool kIsConstant<Std::integral_constant<T, value>> = true;
template <typename... Items> constexpr bool kIsConstant<Std::tuple<Items...>> = (kIsConstant<Items> && ...);

template <typename Sizes> constexpr auto Volume(const Sizes& shape)
{
    if constexpr (Std::is_tuple_v<Sizes>)
        return std::apply([](const auto&... each) { return (Volume(each) * ... * 1); }, shape);
    else
        return +shape;
}

// From the axis `first` on. One number for several axes is spread over them, the first fastest; the last takes the
// rest.
template <size_t first = 0, typename Place, typename Sizes, typename Steps>
constexpr auto Index(const Place& coord, const Sizes& shape, const Steps& stride)
{
    if constexpr (!Std::is_tuple_v<Sizes>) {
        return coord * stride;
    } else {
        constexpr bool isLast = first + 1 == Std::tuple_size_v<Sizes>;
        const auto& size = Std::get<first>(shape);
        const auto& step = Std::get<first>(stride);
        if constexpr (Std::is_tuple_v<Place>) {
            static_assert(Std::tuple_size_v<Place> == Std::tuple_size_v<Sizes>,
                          "a coordinate must have its shape's axes");
            if constexpr (isLast)
                return Index(Std::get<first>(coord), size, step);
            else
                return Index(Std::get<first>(coord), size, step) + Index<first + 1>(coord, shape, stride);
        } else if constexpr (isLast) {
            return Index(coord, size, step);
        } else {
            return Index(coord % Volume(size), size, step) + Index<first + 1>(coord / Volume(size), shape, stride);
        }
    }
}

// Elements from the first to past the last: the longest of the axes, each taken with its stride.
template <typename Sizes, typename Steps> constexpr size_t Span(const Sizes& shape, const Steps& stride);
template <typename Sizes, typename Steps, size_t... axes>
constexpr size_t LongestSpan(const Sizes& shape, const Steps& stride, std::index_sequence<axes...>)
{
    size_t longest = 0;
    ((longest = Std::max(longest, Span(Std::get<axes>(shape), Std::get<axes>(stride)))), ...);
    return longest;
}
template <typename Sizes, typename Steps> constexpr size_t Span(const Sizes& shape, const Steps& stride)
{
    if constexpr (Std::is_tuple_v<Sizes>)
        return LongestSpan(shape, stride, std::make_index_sequence<Std::tuple_size_v<Sizes>>());
    else
        return size_t(shape) * size_t(stride);
}

}  // namespace detail_

// Constants give a constant.
template <typename Place, typename Sizes, typename Steps>
constexpr auto Crd2Idx(const Place& coord, const Sizes& shape, const Steps& stride)
{
    if constexpr (detail_::kIsConstant<Std::tuple<Place, Sizes, Steps>>)
        return Std::Int<detail_::Index(Place(), Sizes(), Steps())>();
    else
        return detail_::Index(coord, shape, stride);
}

template <typename Sizes, typename Steps> struct Layout {
    constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape_(shape), stride_(stride) {}

    static constexpr size_t size = detail_::Span(Sizes(), Steps());  // of a layout of constants
    constexpr size_t GetSize() const { return detail_::Span(shape_, stride_); }
    constexpr Layout& layout() { return *this; }
    constexpr const Layout& layout() const { return *this; }
    constexpr Sizes& GetShape() { return shape_; }
    constexpr const Sizes& GetShape() const { return shape_; }
    constexpr Steps& GetStride() { return stride_; }
    constexpr const Steps& GetStride() const { return stride_; }
    template <typename Place> constexpr auto operator()(const Place& coord) const
    {
        return Crd2Idx(coord, shape_, stride_);
    }

private:
    Sizes shape_;
    Steps stride_;
};

template <typename Sizes, typename Steps>
constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride)
{
    return {shape, stride};
}
template <typename Place, typename Sizes, typename Steps>
constexpr auto Crd2Idx(const Place& coord, const Layout<Sizes, Steps>& layout)
{
    return layout(coord);
}
template <typename T> struct is_layout : Std::false_type {};
template <typename Sizes, typename Steps> struct is_layout<Layout<Sizes, Steps>> : Std::true_type {};
template <typename T> constexpr bool is_layout_v = is_layout<T>::value;

}  // namespace AscendC
