// Integer arithmetic that notices overflow.
#pragma once

namespace ge {

template <class Target> struct IntegerChecker {
    template <class T> static bool Compat(T value)
    {
        Target converted;
        return !__builtin_add_overflow(value, 0, &converted);
    }
};
template <class A, class B, class Result> bool MulOverflow(A a, B b, Result& result)
{
    return __builtin_mul_overflow(a, b, &result);
}
template <class A, class B, class Result> bool AddOverflow(A a, B b, Result& result)
{
    return __builtin_add_overflow(a, b, &result);
}

}  // namespace ge
