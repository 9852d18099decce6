// AscendC::Std, the part of the standard library that kernels may use. Most of it is the host's own.
#pragma once
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ascendsim/numbers.h"

namespace AscendC {
namespace Std {

// A type of this namespace, so that the arithmetic below is found from anywhere.
template <typename T, T constant> struct integral_constant : std::integral_constant<T, constant> {
    using type = integral_constant;
};
template <bool truth> using bool_constant = integral_constant<bool, truth>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <size_t value> using Int = integral_constant<size_t, value>;

#define ASCENDSIM_ARITHMETIC(op) \
    template <auto one, auto other> constexpr Int<(one op other)> operator op(Int<one>, Int<other>) { return {}; }
ASCENDSIM_ARITHMETIC(+)
ASCENDSIM_ARITHMETIC(-)
ASCENDSIM_ARITHMETIC(*)
ASCENDSIM_ARITHMETIC(/)
ASCENDSIM_ARITHMETIC(%)
#undef ASCENDSIM_ARITHMETIC

using std::add_const, std::add_cv, std::add_lvalue_reference, std::add_pointer, std::add_rvalue_reference;
using std::add_const_t, std::add_cv_t, std::add_lvalue_reference_t, std::add_pointer_t, std::add_rvalue_reference_t;
using std::add_volatile, std::common_type, std::conditional, std::decay, std::enable_if, std::tuple_element;
using std::add_volatile_t, std::common_type_t, std::conditional_t, std::decay_t, std::enable_if_t, std::tuple_element_t;
using std::declval, std::forward, std::move;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple, std::tuple_size, std::tuple_size_v;
using std::remove_const, std::remove_cv, std::remove_extent, std::remove_pointer, std::remove_reference;
using std::remove_const_t, std::remove_cv_t, std::remove_extent_t, std::remove_pointer_t, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t, std::void_t;

template <typename T> using remove_cvref = remove_cv<remove_reference_t<T>>;
template <typename T> using remove_cvref_t = typename remove_cvref<T>::type;

// Unlike the standard's, this one names itself as `type`, and the tensor API relies on that.
template <typename T, T... values> struct IntegerSequence : std::integer_sequence<T, values...> {
    using type = IntegerSequence;
    using valueType = T;
};
template <typename T, T... values> IntegerSequence<T, values...> SequenceOf(std::integer_sequence<T, values...>);
template <typename T, T size>
using MakeIntegerSequence = decltype(Std::SequenceOf(std::make_integer_sequence<T, size>()));
template <size_t... values> using index_sequence = IntegerSequence<size_t, values...>;
template <size_t size> using make_index_sequence = MakeIntegerSequence<size_t, size>;

#define ASCENDSIM_PROPERTY(name) \
    using std::name##_v; \
    template <typename T> struct name : bool_constant<name##_v<T>> {}
#define ASCENDSIM_RELATION(name) \
    using std::name##_v; \
    template <typename T, typename U> struct name : bool_constant<name##_v<T, U>> {}
ASCENDSIM_PROPERTY(is_void);
ASCENDSIM_PROPERTY(is_const);
ASCENDSIM_PROPERTY(is_pointer);
ASCENDSIM_PROPERTY(is_reference);
ASCENDSIM_PROPERTY(is_lvalue_reference);
ASCENDSIM_PROPERTY(is_rvalue_reference);
ASCENDSIM_PROPERTY(is_array);
ASCENDSIM_PROPERTY(is_class);
ASCENDSIM_PROPERTY(is_function);
ASCENDSIM_PROPERTY(is_union);
ASCENDSIM_RELATION(is_same);
ASCENDSIM_RELATION(is_base_of);
ASCENDSIM_RELATION(is_convertible);
#undef ASCENDSIM_RELATION
#undef ASCENDSIM_PROPERTY
template <typename T, typename U> using IsSame = is_same<T, U>;

template <typename T, typename... Choices> constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <typename T, typename... Choices> struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};
template <typename T, T value, T... choices> constexpr bool is_one_of_value_v = ((value == choices) || ...);
template <typename T, T value, T... choices>
struct is_one_of_value : bool_constant<is_one_of_value_v<T, value, choices...>> {};

template <typename T> struct is_integral : bool_constant<std::is_integral_v<T>> {};
template <typename T, T value> struct is_integral<integral_constant<T, value>> : true_type {};
template <typename T> constexpr bool is_integral_v = is_integral<T>::value;
template <typename T>
constexpr bool is_floating_point_v = std::is_floating_point_v<T> || is_one_of_v<remove_cv_t<T>, half, bfloat16_t>;
template <typename T> struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <typename T> struct is_tuple : false_type {};
template <typename... Items> struct is_tuple<tuple<Items...>> : true_type {};
template <typename T> struct is_tuple<const T> : is_tuple<T> {};
template <typename T> constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <auto wanted, typename T> constexpr bool kEquals_ = false;
template <auto wanted, typename T, T value>
constexpr bool kEquals_<wanted, integral_constant<T, value>> = value == T(wanted);
template <auto wanted, typename T> struct is_constant : bool_constant<kEquals_<wanted, remove_cvref_t<T>>> {};

// It stands for any value, and for a type that is not given.
struct ignore_t {
    template <typename... Anything> constexpr ignore_t(const Anything&...) {}
    template <typename T> constexpr const ignore_t& operator=(const T&) const { return *this; }
};
inline constexpr ignore_t ignore;

template <typename T, typename U> constexpr auto min(const T& one, const U& other) { return other < one ? other : one; }
template <typename T, typename U> constexpr auto max(const T& one, const U& other) { return one < other ? other : one; }
template <typename T> constexpr T abs(T value) { return value < 0 ? T(-value) : value; }
template <typename T> inline T sqrt(T value) { return T(__builtin_sqrtl(value)); }
template <typename T, typename U> constexpr auto divide(const T& value, const U& unit) { return value / unit; }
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
