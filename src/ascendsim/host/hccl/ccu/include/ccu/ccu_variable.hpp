// The CCU's registers. Their operators add steps to the program that is being recorded, and compute nothing now.
#pragma once
#include <cstdint>

#include "ascendsim/ccu_recording.h"

namespace AscendC {
namespace ccu {

class Variable;
class Address;

namespace detail {

constexpr uint64_t FAILED = ~uint64_t{0};  // the handle of what could not be made

// Makes an object for a resource that exists already.
struct Existing {
    uint64_t handle;
};

inline uint64_t Allocate(HcommCcuResType kind, uint32_t count = 1)
{
    uint64_t first;
    return ascendsimCcuAllocate(kind, count, &first) == CCU_SUCCESS ? first : FAILED;
}

inline uint64_t Bind(HcommCcuResType kind, uint64_t reservation, uint32_t index, uint32_t count = 1)
{
    uint64_t first;
    return ascendsimCcuBind(kind, reservation, index, count, &first) == CCU_SUCCESS ? first : FAILED;
}

// The right side of an assignment to a `Target`.
template <typename Target> struct Expression {
    uint64_t left, right;
    const char* lacked;  // what the chip would need for it, or null

    void AssignTo(uint64_t target) const
    {
        lacked ? ascendsimCcuRefuse(lacked) : ascendsimCcuAssign(target, left, right, 0);
    }
};

}  // namespace detail

// Only CCU_IF and CCU_WHILE take it.
struct CondExpr {
    uint64_t variable, number;
    bool isEqual;
    const char* lacked;
};

// A copy names the same register, and so does the target of a move. Any other assignment is a step.
class Variable final {
    using Expression = detail::Expression<Variable>;

public:
    static constexpr HcommCcuResType KIND = HCOMM_CCU_RES_TYPE_VARIABLE;

    Variable() : handle(detail::Allocate(KIND)) {}
    explicit Variable(CcuVariableHandle varHandle, uint32_t index = 0) : handle(detail::Bind(KIND, varHandle, index)) {}
    explicit Variable(detail::Existing existing) : handle(existing.handle) {}
    Variable(const Variable&) = default;
    void operator=(Variable&& other) { handle = other.handle; }

    void operator=(const Variable& other) const { ascendsimCcuAssign(handle, other.handle, 0, 0); }
    void operator=(uint64_t immediate) const { ascendsimCcuAssign(handle, 0, 0, immediate); }
    void operator=(const Expression& value) const { value.AssignTo(handle); }
    void operator+=(const Variable& other) const { *this = *this + other; }
    Expression operator+(const Variable& other) const { return {handle, other.handle, nullptr}; }
    CondExpr operator==(uint64_t immediate) const { return {handle, immediate, true, nullptr}; }
    CondExpr operator!=(uint64_t immediate) const { return {handle, immediate, false, nullptr}; }

    // The rest is for a later chip. It compiles, and the registration fails.
#define ASCENDSIM_LACKED(symbol, Operand, what)                  \
    Expression operator symbol(Operand) const { return {0, 0, what}; } \
    void operator symbol##=(Operand) const { ascendsimCcuRefuse(what); }
    ASCENDSIM_LACKED(+, uint16_t, "addition of a number: assign the number to a Variable first")
    ASCENDSIM_LACKED(-, uint16_t, "subtraction")
    ASCENDSIM_LACKED(-, const Variable&, "subtraction")
    ASCENDSIM_LACKED(*, uint16_t, "multiplication")
    ASCENDSIM_LACKED(*, const Variable&, "multiplication")
    ASCENDSIM_LACKED(&, const Variable&, "operator &")
    ASCENDSIM_LACKED(|, const Variable&, "operator |")
    ASCENDSIM_LACKED(^, const Variable&, "operator ^")
    ASCENDSIM_LACKED(<<, const Variable&, "shift")
    ASCENDSIM_LACKED(>>, const Variable&, "shift")
#undef ASCENDSIM_LACKED
    Expression operator~() const { return {0, 0, "operator ~"}; }
    CondExpr operator==(const Variable&) const { return {0, 0, true, "comparison of two variables"}; }
    CondExpr operator!=(const Variable& other) const { return *this == other; }
    template <typename T> CondExpr operator<(const T&) const { return {0, 0, true, "comparison but == and !="}; }
    template <typename T> CondExpr operator>(const T& other) const { return *this < other; }
    template <typename T> CondExpr operator<=(const T& other) const { return *this < other; }
    template <typename T> CondExpr operator>=(const T& other) const { return *this < other; }

    CcuVariableHandle handle;
};

class Address final {
    using Expression = detail::Expression<Address>;

public:
    Address() : handle(detail::Allocate(HCOMM_CCU_RES_TYPE_ADDRESS)) {}
    Address(const Address&) = default;
    void operator=(Address&& other) { handle = other.handle; }

    void operator=(const Address& other) const { ascendsimCcuAssign(handle, other.handle, 0, 0); }
    void operator=(const Variable& other) const { ascendsimCcuAssign(handle, other.handle, 0, 0); }
    void operator=(uint64_t immediate) const { ascendsimCcuAssign(handle, 0, 0, immediate); }
    void operator=(const Expression& value) const { value.AssignTo(handle); }
    void operator+=(const Address& other) const { *this = *this + other; }
    void operator+=(const Variable& other) const { *this = *this + other; }
    Expression operator+(const Address& other) const { return {handle, other.handle, nullptr}; }
    Expression operator+(const Variable& other) const { return {handle, other.handle, nullptr}; }
    Expression operator+(uint16_t) const { return {0, 0, "addition of a number: assign the number to a Variable first"}; }
    friend Expression operator+(const Variable& left, const Address& right) { return right + left; }

    CcuAddressHandle handle;
};

// Memory, as an address and its token. They copy and move as their two registers do.
struct LocalAddr final {
    Address addr;
    Variable token;
};

struct RemoteAddr final {
    Address addr;
    Variable token;
};

}  // namespace ccu
}  // namespace AscendC
