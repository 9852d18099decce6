// AscendC::Std, the part of the standard library that kernels may use. Here it is the host's own.
#pragma once
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace AscendC {
namespace Std {

#define ASCENDSIM_TRANSFORM(name) using std::name, std::name##_t;
#define ASCENDSIM_PREDICATE(name) using std::name, std::name##_v;
ASCENDSIM_TRANSFORM(enable_if)
ASCENDSIM_TRANSFORM(conditional)
ASCENDSIM_TRANSFORM(decay) ASCENDSIM_TRANSFORM(common_type) ASCENDSIM_TRANSFORM(add_const)
    ASCENDSIM_TRANSFORM(add_volatile) ASCENDSIM_TRANSFORM(add_cv) ASCENDSIM_TRANSFORM(add_pointer)
        ASCENDSIM_TRANSFORM(add_lvalue_reference) ASCENDSIM_TRANSFORM(add_rvalue_reference)
            ASCENDSIM_TRANSFORM(remove_const) ASCENDSIM_TRANSFORM(remove_volatile) ASCENDSIM_TRANSFORM(remove_cv)
                ASCENDSIM_TRANSFORM(remove_pointer) ASCENDSIM_TRANSFORM(remove_reference)
                    ASCENDSIM_TRANSFORM(remove_extent) ASCENDSIM_TRANSFORM(tuple_element) ASCENDSIM_PREDICATE(is_same)
                        ASCENDSIM_PREDICATE(is_base_of) ASCENDSIM_PREDICATE(is_convertible) ASCENDSIM_PREDICATE(is_void)
                            ASCENDSIM_PREDICATE(is_const) ASCENDSIM_PREDICATE(is_pointer)
                                ASCENDSIM_PREDICATE(is_reference) ASCENDSIM_PREDICATE(is_array)
                                    ASCENDSIM_PREDICATE(is_integral) ASCENDSIM_PREDICATE(is_class)
                                        ASCENDSIM_PREDICATE(is_function) ASCENDSIM_PREDICATE(is_union)
                                            ASCENDSIM_PREDICATE(is_lvalue_reference)
                                                ASCENDSIM_PREDICATE(is_rvalue_reference) ASCENDSIM_PREDICATE(tuple_size)
#undef ASCENDSIM_PREDICATE
#undef ASCENDSIM_TRANSFORM
                                                    using std::bool_constant,
    std::false_type, std::integral_constant, std::true_type, std::void_t;
using std::declval, std::forward, std::move, std::index_sequence, std::integer_sequence, std::make_index_sequence;
using std::forward_as_tuple, std::get, std::ignore, std::make_tuple, std::tie, std::tuple;

template <size_t value> using Int = integral_constant<size_t, value>;
template <typename T, typename U> using IsSame = is_same<T, U>;
template <typename T, T... values> using IntegerSequence = integer_sequence<T, values...>;
template <typename T, T size> using MakeIntegerSequence = std::make_integer_sequence<T, size>;
template <typename T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <typename T, typename... Choices> constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <typename T, typename... Choices> using is_one_of = bool_constant<is_one_of_v<T, Choices...>>;
template <typename T>
constexpr bool is_floating_point_v = std::is_floating_point_v<T> || is_one_of_v<remove_cv_t<T>, half, bfloat16_t>;
template <typename T> using is_floating_point = bool_constant<is_floating_point_v<T>>;
template <typename T> struct is_tuple : false_type {};
template <typename... Items> struct is_tuple<tuple<Items...>> : true_type {};
template <typename T> constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <typename T, typename U> constexpr auto min(const T& one, const U& other) { return other < one ? other : one; }
template <typename T, typename U> constexpr auto max(const T& one, const U& other) { return one < other ? other : one; }
template <typename T> constexpr T abs(T value) { return value < 0 ? T(-value) : value; }
template <typename T> inline T sqrt(T value) { return T(__builtin_sqrtl(value)); }
template <typename T, typename U> constexpr auto ceil_division(const T& value, const U& unit)
{
    return (value + unit - 1) / unit;
}
template <typename T, typename U> constexpr auto ceil_align(const T& value, const U& unit)
{
    return ceil_division(value, unit) * unit;
}

}  // namespace Std

template <bool condition, typename T, typename U> using Conditional = std::conditional<condition, T, U>;

}  // namespace AscendC
