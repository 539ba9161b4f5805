#pragma once

// Arithmetic on terms computes nothing. It builds a formula, which evaluation.h then runs in one
// pass over memory. Tensors broadcast against each other.
//
// A portable op is a formula of terms, and not a kernel. So there are few kernels to compile and to
// check on a GPU, and a norm or a fused optimizer still passes over memory once for each sum and
// result.

#include <ATen/core/ivalue.h>

#include "kernels/portable/formula.h"

namespace twinrun::probe::portable {

using kernels::portable::Opcode;

class Term {
public:
    struct Node {
        Opcode opcode = Opcode::constant;
        double constant = 0;
        at::Tensor tensor;
        std::array<std::shared_ptr<const Node>, 3> inputs;
    };

    Term(double constant);
    /// One number on the CPU becomes a constant, so it can meet tensors of any device.
    Term(const at::Tensor& tensor);
    /// Takes an op's argument that is a tensor or a number.
    static Term of(const c10::IValue& argument);

    Term(Opcode opcode, std::initializer_list<Term> inputs);

    [[nodiscard]] const Node& node() const { return *node_; }

private:
    std::shared_ptr<const Node> node_;
};

inline Term operator+(const Term& a, const Term& b) {
    return {Opcode::add, {a, b}};
}
inline Term operator-(const Term& a, const Term& b) {
    return {Opcode::subtract, {a, b}};
}
inline Term operator*(const Term& a, const Term& b) {
    return {Opcode::multiply, {a, b}};
}
inline Term operator/(const Term& a, const Term& b) {
    return {Opcode::divide, {a, b}};
}
inline Term operator-(const Term& x) {
    return {Opcode::negate, {x}};
}
inline Term operator<(const Term& a, const Term& b) {
    return {Opcode::less, {a, b}};
}
inline Term operator>(const Term& a, const Term& b) {
    return b < a;
}
inline Term operator<=(const Term& a, const Term& b) {
    return {Opcode::less_or_equal, {a, b}};
}
inline Term equals(const Term& a, const Term& b) {
    return {Opcode::equal, {a, b}};
}

inline Term where(const Term& condition, const Term& if_true, const Term& if_false) {
    return {Opcode::select, {condition, if_true, if_false}};
}

/// a * b + c, rounded once.
inline Term fma(const Term& a, const Term& b, const Term& c) {
    return {Opcode::fma, {a, b, c}};
}
inline Term copysign(const Term& size, const Term& sign) {
    return {Opcode::copysign, {size, sign}};
}
inline Term pow(const Term& base, const Term& power) {
    return {Opcode::pow, {base, power}};
}

template <Opcode Code>
struct Unary {
    Term operator()(const Term& x) const { return {Code, {x}}; }
};

inline constexpr Unary<Opcode::abs> abs;
inline constexpr Unary<Opcode::sqrt> sqrt;
inline constexpr Unary<Opcode::floor> floor;
inline constexpr Unary<Opcode::rint> rint;
inline constexpr Unary<Opcode::exp> exp;
inline constexpr Unary<Opcode::expm1> expm1;
inline constexpr Unary<Opcode::log> log;
inline constexpr Unary<Opcode::log1p> log1p;
inline constexpr Unary<Opcode::sin> sin;
inline constexpr Unary<Opcode::cos> cos;
inline constexpr Unary<Opcode::atan> atan;
inline constexpr Unary<Opcode::tanh> tanh;
inline constexpr Unary<Opcode::erf> erf;
inline constexpr Unary<Opcode::erfc> erfc;
inline constexpr Unary<Opcode::erfinv> erfinv;

inline Term square(const Term& x) {
    return x * x;
}
inline Term sigmoid(const Term& x) {
    return 1 / (1 + exp(-x));
}

/// These two keep a NaN in x, but not one in the bound.
inline Term at_least(const Term& x, const Term& bound) {
    return where(x < bound, bound, x);
}
inline Term at_most(const Term& x, const Term& bound) {
    return where(bound < x, bound, x);
}

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace twinrun::probe::portable
